//go:build linux

package e2e

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/components"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/must"
)

const hubSpec = `
  kubernetesVersion: "%s"
  management: {mode: self}
  controlPlane: {count: %d}
  workers: [{name: md, count: %d}]`

// TestManagementCluster is the life of a one-node cluster that manages itself and one other.
func TestManagementCluster(t *testing.T) {
	l := newLab(t)
	t.Cleanup(func() { l.run("delete", "cluster", "--all", "-A", "--yes") })

	l.step("a create that is killed in mid-move finishes, and leaves no embedded plane", func(t *testing.T, l *lab) {
		file := l.spec("hub", hubSpec, "1.34", 1, 0)
		create := l.start("create", "cluster", "-f", file)
		create.awaitOutput("Copying them")
		create.signal(syscall.SIGKILL)
		l.must("create", "cluster", "-f", file)
		l.readyNodes("hub", 1)
		if _, err := os.Stat(filepath.Join(l.home(), "clusters", "hub", "plane")); !errors.Is(err, os.ErrNotExist) {
			t.Fatalf("the embedded plane is left: %v", err)
		}
		must.Contain(t, l.must("version").stdout, l.cluster("hub").Status.ManagementComponentsVersion+" (")
		must.Equal(t, "the plan of the resolved spec", l.plan(filepath.Join(l.home(), "clusters", "hub", "cluster.yaml")).Empty(), true)
		l.fails(1, kubectlArgs("hub", "delete", "swc", "hub"), "slipway delete cluster hub")
	})

	l.step("kubectl alone makes a workload cluster", func(t *testing.T, l *lab) {
		l.kubectl("hub", "create", "namespace", "team")
		l.kubectl("hub", "apply", "-n", "team", "-f", l.spec("web", " {workers: [{name: md, count: 1}]}"))
		l.awaitWorkload()
		must.Contain(t, l.kubectl("hub", "get", "swc", "-A"), "MACHINES", "2/2")
		must.Contain(t, l.kubectl("hub", "get", "events", "-n", "team"), "cluster/web")
		must.Contain(t, l.kubectl("hub", "get", "--raw", "/api/v1/namespaces/"+components.Namespace+"/pods/"+l.leader()+":8080/proxy/metrics"),
			`slipway_cluster_ready{cluster="web",cluster_namespace="team"} 1`, "controller_runtime_reconcile_total")
		l.fails(1, []string{"delete", "cluster", "hub", "--yes"}, "team/web")

		l.must("generate", "support-bundle", "--cluster", "web", "-n", "team", "-o", "web.tar.gz")
		log := testkit.Unpack(t, filepath.Join(l.dir, "web.tar.gz"))["web-support/plane/"+l.leader()+".log"]
		must.Contain(t, log, `"team/web"`)
		must.Equal(t, "whether its support bundle tells of the other cluster", strings.Contains(log, `Cluster="default/hub"`), false)
	})

	l.step("a rollout outlives the leader", func(t *testing.T, l *lab) {
		workers := func() []string {
			return strings.Fields(l.kubectl("hub", "get", "swm", "-n", "team", "-l", v1alpha1.GroupLabel+"=md", "-o", "name"))
		}
		before, leader := workers(), l.leader()
		victims := l.managerProcesses(leader)
		l.kubectl("hub", "patch", "swc", "web", "-n", "team", "--type=merge", "-p", `{"spec":{"workers":[{"name":"md","count":1,"machine":{"memory":"3Gi"}}]}}`)
		testkit.Eventually(t, patience, func() error {
			if len(workers()) < 2 {
				return errors.New("the rollout has not begun")
			}
			return nil
		})
		for _, pid := range victims {
			must.Succeed(t, syscall.Kill(pid, syscall.SIGKILL))
		}
		l.awaitWorkload()
		if after := workers(); len(after) != 1 || slices.Equal(after, before) {
			t.Fatalf("the workers went from %v to %v", before, after)
		}
		must.Contain(t, l.kubectl("hub", "get", "pod", leader, "-n", components.Namespace, "-o", "jsonpath={..lastState.terminated.exitCode}"), "137")
	})

	l.step("a second administrator reaches the machines, and nothing else reaches the endpoint", func(t *testing.T, l *lab) {
		second := newLab(t)
		second.file("kubeconfig", l.must("get", "kubeconfig", "hub").stdout)
		web := strings.Fields(second.must("get", "machines", "--cluster", "web", "-n", "team").stdout)[6]
		r := second.withInput([]byte("hello")).run("exec", web, "--cluster", "web", "-n", "team", "--", "sh", "-c", "cat; exit 3")
		must.Equal(t, "what the command gave", fmt.Sprint(r.stdout, r.code), "hello3")

		access := l.kubectl("hub", "get", "secret", "slipway-endpoint", "-n", components.Namespace, "-o", `go-template={{index .data "data.json" | base64decode}}`)
		_, address, _ := strings.Cut(access, `"address":"`)
		address, _, _ = strings.Cut(address, `"`)
		// The endpoint answers plain HTTP with an error page, which shows who has reached it.
		host, port, err := net.SplitHostPort(address)
		must.Succeed(t, err)
		knock := []string{"--", "bash", "-c", fmt.Sprintf(`exec 3<>/dev/tcp/%s/%s && printf 'GET / HTTP/1.0\r\n\r\n' >&3 && cat <&3`, host, port)}
		must.Contain(t, l.run(append([]string{"exec", l.machines("hub")[0].Name, "--cluster", "hub"}, knock...)...).stdout, "HTTPS server")
		must.Contain(t, l.run(append([]string{"exec", web, "--cluster", "web", "-n", "team"}, knock...)...).stderr, "refused")
		fromHost, _ := exec.Command(knock[1], knock[2:]...).Output() // It is hung up on.
		must.Equal(t, "what this computer hears", string(fromHost), "")
	})

	l.step("it scales itself, and deletes the workload cluster", func(t *testing.T, l *lab) {
		web := l.kubectl("hub", "get", "swc", "web", "-n", "team", "-o", `jsonpath={.metadata.annotations.slipway\.dev/id}`)
		l.kubectl("hub", "delete", "swc", "web", "-n", "team", "--timeout=3m")
		must.Equal(t, "what the namespace still has", l.kubectl("hub", "get", "cluster-api,secrets", "-n", "team", "-o", "name"), "")
		must.Equal(t, "the workload cluster's processes", processesIn(web), nil)
		l.must("delete", "cluster", "web", "-n", "team", "--yes")
		l.must("scale", "cluster", "hub", "--workers", "1")
		l.readyNodes("hub", 2)
	})

	l.deleteWithoutTrace("hub")
}

// TestManagementUpgrades has a one-node cluster replace its only machine, and then its manager.
func TestManagementUpgrades(t *testing.T) {
	testkit.OnlyFull(t)
	l := newLab(t)
	l.must("create", "cluster", "-f", l.spec("hub", hubSpec, "1.33", 1, 0))

	l.step("it upgrades itself", func(_ *testing.T, l *lab) {
		l.must("apply", "-f", l.spec("hub", hubSpec, "1.34", 1, 0), "--yes")
		l.allAtDefaultVersion("hub", 1)
	})

	l.step("a new manager replaces no machine", func(t *testing.T, l *lab) {
		machines := func() string { return l.kubectl("hub", "get", "swm", "-A", "-o", "jsonpath={..uid}") }
		before, newer := machines(), l.withVersion("v99.0.0")
		must.Contain(t, newer.must("upgrade", "plan", "management-components").stdout, "to v99.0.0", "default/hub", "No machine is replaced")
		newer.must("upgrade", "management-components")
		must.Equal(t, "the manager's version", l.cluster("hub").Status.ManagementComponentsVersion, "v99.0.0")
		must.Equal(t, "the machines", machines(), before)
		l.withVersion("v98.0.0").fails(1, []string{"upgrade", "management-components"}, "too old")
	})

	l.deleteWithoutTrace("hub")
}

// TestManagementRecovery takes a self-managed cluster through what only the command line can do for it.
func TestManagementRecovery(t *testing.T) {
	testkit.OnlyFull(t)
	l := newLab(t)
	l.must("create", "cluster", "-f", l.spec("hub", hubSpec, "1.34", 1, 0), "-f", l.spec("web", " {management: {cluster: hub}}"))
	web := l.machines("web").Names()
	canManage := func(l *lab, workers int) {
		l.must("scale", "cluster", "web", "--workers", fmt.Sprint(workers), "--yes")
		l.readyNodes("web", 1+workers)
		must.Equal(l.t, "web's control plane", l.machines("web").InGroup(v1alpha1.ControlPlaneGroup).Names(), web)
	}
	l.step("a loss of power", func(_ *testing.T, l *lab) {
		l.kill("hub")
		l.fails(1, []string{"scale", "cluster", "web", "--workers", "1"}, "slipway start cluster hub")
		l.must("start", "cluster", "hub")
		canManage(l, 1)
	})
	l.step("stop and start", func(t *testing.T, l *lab) {
		l.must("stop", "cluster", "hub")
		must.Equal(t, "the phase", l.cluster("hub").Status.Phase, v1alpha1.ClusterStopped)
		l.must("start", "cluster", "hub")
		l.readyNodes("hub", 1)
	})
	l.step("a restore", func(t *testing.T, l *lab) {
		l.must("backup", "hub", "-o", "hub.backup")
		must.Contain(t, l.must("restore", "hub.backup", "--yes").stderr, `the workload cluster "web" is paused`)
		l.kubectl("hub", "annotate", "swc", "web", v1alpha1.PausedAnnotation+"-")
		canManage(l, 0)
	})
	l.step("a killed move", func(_ *testing.T, l *lab) {
		for _, to := range []string{"embedded", "hub"} {
			move := l.start("move", "web", "--to", to)
			move.awaitOutput("Handing the machines over")
			move.signal(syscall.SIGKILL)
			l.must("move", "web", "--to", to)
		}
		canManage(l, 0)
	})
	l.step("a delete with the manager gone", func(t *testing.T, l *lab) {
		id := l.id("web")
		l.kill("hub")
		l.fails(1, []string{"delete", "cluster", "hub", "--yes"}, "web --id "+id)
		l.fails(1, []string{"delete", "cluster", "web", "--yes"}, "web --id "+id)
		l.must("delete", "cluster", "web", "--id", id, "--yes")
		must.Equal(t, "what is left", l.traces("web", id), nil)
	})
	l.deleteWithoutTrace("hub")
}

// TestManagementHighlyAvailable has the manager replace the machines that its own replicas run on.
func TestManagementHighlyAvailable(t *testing.T) {
	testkit.OnlyFull(t)
	l := newLab(t)
	l.must("create", "cluster", "-f", l.spec("hub", hubSpec, "1.33", 1, 1))
	l.must("apply", "-f", l.spec("hub", hubSpec, "1.33", 3, 1))
	l.must("apply", "-f", l.spec("hub", hubSpec, "1.34", 3, 1), "--yes")
	l.allAtDefaultVersion("hub", 4)

	id := l.id("hub")
	must.Succeed(t, os.RemoveAll(filepath.Join(l.home(), "clusters")))
	file := filepath.Join(l.dir, "hub.yaml")
	l.fails(1, []string{"delete", "cluster", "-f", file, "--yes"}, "nothing was deleted", "--id "+id, "hub-md-")
	l.must("delete", "cluster", "-f", file, "--id", id, "--yes")
	must.Equal(t, "what is left", l.traces("hub", id), nil)
}

func (l *lab) awaitWorkload() {
	l.t.Helper()
	l.kubectl("hub", "wait", "--for=condition=Ready", "--timeout=4m", "-n", "team", "swc/web")
}

// leader returns the name of the manager's pod that leads.
func (l *lab) leader() string {
	l.t.Helper()
	lease, err := l.api("hub").CoordinationV1().Leases(components.Namespace).Get(l.t.Context(), "slipway-manager", metav1.GetOptions{})
	must.Succeed(l.t, err)
	pod, _, _ := strings.Cut(*lease.Spec.HolderIdentity, "_")
	return pod
}

func (l *lab) managerProcesses(pod string) []int {
	l.t.Helper()
	pids := slices.DeleteFunc(processesIn(l.id("hub")), func(pid int) bool {
		environment, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid)) // It may have ended.
		return !strings.Contains(string(environment), "HOSTNAME="+pod+"\x00")
	})
	if len(pids) == 0 {
		l.t.Fatalf("nothing runs in %s", pod)
	}
	return pids
}

// withVersion returns the same lab with another build of Slipway.
func (l *lab) withVersion(version string) *lab {
	l.t.Helper()
	other := *l
	other.binary = filepath.Join(l.dir, "slipway-"+version)
	_, err := testkit.Go("", nil, "build", "-ldflags=-s -w -X slipway.dev/slipway/internal/release.version="+version, "-o", other.binary, "slipway.dev/slipway/cmd/slipway")
	must.Succeed(l.t, err)
	return &other
}

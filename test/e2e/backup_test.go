//go:build linux

package e2e

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"filippo.io/age"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/backup"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/must"
)

// memento is what a user has of a cluster from before its backup.
type memento struct {
	cluster      *v1alpha1.Cluster
	machines     []string
	admin, robot kubernetes.Interface
}

// remember puts an object in the cluster, and keeps two kinds of credentials that can read it.
func (l *lab) remember(cluster string) memento {
	l.t.Helper()
	l.kubectl(cluster, "create", "configmap", "note", "--from-literal=text=before")
	l.kubectl(cluster, "create", "rolebinding", "robot", "--clusterrole=view", "--serviceaccount=default:default")
	config := rest.AnonymousClientConfig(l.config(cluster))
	config.BearerToken = strings.TrimSpace(l.kubectl(cluster, "create", "token", "default"))
	robot, err := kubernetes.NewForConfig(config)
	must.Succeed(l.t, err)
	return memento{cluster: l.cluster(cluster), machines: l.machines(cluster).Names(), admin: l.api(cluster), robot: robot}
}

// requireRestored checks at once, with no waiting, that the cluster is back on new machines and with nothing of the old ones.
func (l *lab) requireRestored(m memento, nodeCount int) {
	t, name, all := l.t, m.cluster.Name, metav1.ListOptions{}
	t.Helper()
	for _, api := range []kubernetes.Interface{m.admin, m.robot, l.api(name)} {
		note, err := api.CoreV1().ConfigMaps("default").Get(t.Context(), "note", metav1.GetOptions{})
		must.Succeed(t, err)
		must.Equal(t, "the note", note.Data["text"], "before")
	}
	cluster := l.cluster(name)
	must.Equal(t, "the spec", cluster.Spec, m.cluster.Spec)
	must.Equal(t, "the ID", l.id(name), m.cluster.Annotations[v1alpha1.IDAnnotation])
	must.Equal(t, "the picked ports", cluster.Status.PortMappings, m.cluster.Status.PortMappings)

	nodes := l.readyNodes(name, nodeCount)
	pods, err := m.admin.CoreV1().Pods("").List(t.Context(), all)
	must.Succeed(t, err)
	leases, err := m.admin.CoordinationV1().Leases(corev1.NamespaceNodeLease).List(t.Context(), all)
	must.Succeed(t, err)
	traces := l.machines(name).Names()
	for _, pod := range pods.Items {
		traces = append(traces, pod.Spec.NodeName)
	}
	for _, lease := range leases.Items {
		traces = append(traces, lease.Name)
	}
	must.Equal(t, "the traces of old machines", slices.DeleteFunc(traces, func(node string) bool { return !slices.Contains(m.machines, node) }), nil)

	var addresses []string
	for node := range nodes {
		addresses = append(addresses, nodes[node].Status.Addresses[0].Address)
	}
	endpoints, err := m.admin.DiscoveryV1().EndpointSlices("default").Get(t.Context(), "kubernetes", metav1.GetOptions{})
	must.Succeed(t, err)
	for _, endpoint := range endpoints.Endpoints {
		if !slices.Contains(addresses, endpoint.Addresses[0]) {
			t.Fatalf("the Service kubernetes leads to %s, which is not among %v", endpoint.Addresses[0], addresses)
		}
	}
}

// TestLocalRecovery takes one cluster through the loss of every machine, and then the expiry of every certificate.
func TestLocalRecovery(t *testing.T) {
	const name = "phoenix"
	l := newLab(t)
	file := l.spec(name, `
  workers: [{name: md-0, count: 1, portMappings: [{machinePort: 30080}]}]
  addons: [{name: extra, secretRef: {name: extra}}]
---
apiVersion: v1
kind: Secret
metadata: {name: extra}
stringData: {extra.yaml: "{apiVersion: v1, kind: Namespace, metadata: {name: extra}}"}`)
	l.must("create", "cluster", "-f", file)
	must.Contain(t, l.must("describe", "cluster", name).stdout, "364 days left")
	l.loadApp(name)
	l.runKeeper(name)
	before := l.remember(name)
	key, err := age.GenerateX25519Identity()
	must.Succeed(t, err)
	restore := []string{"restore", "phoenix.backup", "--identity", l.file("key.txt", key.String())}

	l.step("a backup is taken while the API is down", func(_ *testing.T, l *lab) {
		l.inMachine(name, before.machines[0], "rm", "/etc/kubernetes/manifests/kube-apiserver.yaml")
		l.awaitRefusal(name, "")
		take := []string{"backup", "cluster", name, "-o", "phoenix.backup", "--recipient", key.Recipient().String()}
		l.must(take...)
		l.fails(1, take, "phoenix.backup exists")
	})

	l.step("a restore that cannot go on touches nothing", func(t *testing.T, l *lab) {
		l.fails(1, restore[:2], "it is encrypted", "--identity")
		l.fails(2, restore, "delete 2 machines", "--yes")
		l.inMachine(name, before.machines[1], "true")

		l.kill(name)
		squatter, err := net.Listen("tcp", before.cluster.Status.Endpoint)
		must.Succeed(t, err)
		defer squatter.Close()
		l.fails(1, append(restore, "--yes"), "nothing was changed", before.cluster.Status.Endpoint+" is in use")
	})

	l.step("with every machine destroyed, a restore brings it back", func(t *testing.T, l *lab) {
		disks, _ := filepath.Glob(filepath.Join(l.home(), "local", "*", "machines", "*"))
		must.Equal(t, "the number of disks", len(disks), 2)
		for _, disk := range disks {
			must.Succeed(t, os.RemoveAll(disk))
		}
		must.Contain(t, l.must(append(restore, "--yes")...).stderr, "default/data")
		l.requireRestored(before, 2)
		if p := l.plan(file); !p.Empty() {
			t.Fatalf("the cluster's own file plans %+v", p)
		}
		l.kubectl(name, "-n", "kube-system", "rollout", "status", "deployment/coredns", "--timeout="+patience.String())
	})

	l.step("one command recovers it after every certificate has expired", func(t *testing.T, l *lab) {
		machines := l.machines(name).Names()
		l.letYearPass(name)
		l.fails(1, []string{"start", "cluster", name}, "expired on", "slipway renew certificates "+name)
		must.Contain(t, l.must("describe", "cluster", name).stdout, "slipway renew certificates "+name)

		l.must("renew", "certificates", name)
		l.readyNodes(name, 2)
		must.Equal(t, "the machines", l.machines(name).Names(), machines)
		must.Contain(t, l.must("describe", "cluster", name).stdout, "364 days left")
		// This takes the scheduler, the controller manager, the worker's kubelet and the API's way to it.
		l.loadApp(name)
		l.kubectl(name, "create", "deployment", "after", "--image="+appImageName)
		l.kubectlUntil(name, "serving as after-", "logs", "deployment/after")
		if p := l.plan(file); !p.Empty() {
			t.Fatalf("the cluster's own file plans %+v", p)
		}
	})
}

// awaitRefusal returns once the user's kubectl fails, saying text.
func (l *lab) awaitRefusal(cluster, text string) {
	l.t.Helper()
	testkit.Eventually(l.t, patience, func() error {
		if r := l.run(kubectlArgs(cluster, "--request-timeout=2s", "get", "--raw=/api")...); r.code == 0 || !strings.Contains(r.stderr, text) {
			return fmt.Errorf("the API does not refuse with %q: %s", text, r)
		}
		return nil
	})
}

func TestLocalRestoreKilledAfterDelete(t *testing.T) {
	testkit.OnlyFull(t)
	const name = "three"
	l := newLab(t)
	l.must("create", "cluster", name, "--control-planes", "3")
	before := l.remember(name)
	l.must("backup", name, "-o", "three.backup")
	l.deleteWithoutTrace(name)
	must.Succeed(t, os.RemoveAll(l.home()))

	restore := []string{"restore", "cluster", name, "--from", "three.backup", "--yes"}
	killAt := func(step string) {
		running := l.start(restore...)
		running.awaitOutput(step)
		running.signal(syscall.SIGKILL)
	}
	killAt("Starting the API")
	l.fails(1, []string{"scale", "cluster", name, "--control-planes", "1", "--yes"}, "`slipway restore` was begun")
	killAt("Creating the other machines")
	// The cluster serves by now, so the last run must keep what is written to it.
	l.kubectl(name, "create", "configmap", "later")
	l.must(restore...)
	l.kubectl(name, "get", "configmap", "later")
	l.requireRestored(before, 3)
}

func TestLocalRestoreFromBeforeUpgrade(t *testing.T) {
	testkit.OnlyFull(t)
	const name = "back"
	l := newLab(t)
	l.must("create", "cluster", "-f", l.spec(name, ` {kubernetesVersion: "1.33"}`))
	before := l.remember(name)

	upgrade := []string{"apply", "-f", l.spec(name, ` {kubernetesVersion: "1.34"}`), "--yes"}
	interrupted := l.start(upgrade...)
	interrupted.awaitOutput("Booting")
	said := interrupted.signal(syscall.SIGKILL).stderr
	l.must(append([]string{"upgrade", "cluster"}, upgrade[1:]...)...)
	files, _ := filepath.Glob(filepath.Join(l.home(), "clusters", name, "backups", "*"))
	must.Equal(t, "the number of backups", len(files), 1)
	must.Contain(t, said, files[0])

	l.start("serve").awaitOutput(name + ": served")
	l.must("restore", files[0], "--yes")
	l.requireRestored(before, 1)
	must.Equal(t, "the version", l.cluster(name).Status.KubernetesVersion, before.cluster.Status.KubernetesVersion)
	kept, err := backup.Open(files[0], nil)
	must.Succeed(t, err)
	must.Succeed(t, kept.Close())
}

package local_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"slipway.dev/slipway/internal/bootdata"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/image"
	"slipway.dev/slipway/internal/kubeversion"
	"slipway.dev/slipway/internal/testkit"
)

const (
	joinToken = "abcdef.0123456789abcdef"
	kubectl   = "kubectl --kubeconfig=/etc/kubernetes/admin.conf "
)

func (r *rig) kubeadmMachine(name, verb, config string, settings bootdata.Settings) driver.Machine {
	machine := r.machine(name)
	files := []bootdata.File{
		bootdata.NewFile("/run/kubeadm/kubeadm.yaml", []byte(config)),
		bootdata.NewFile("/etc/cni/net.d/10-test.conflist", []byte(`{"cniVersion": "1.0.0", "name": "test", "plugins":
			[{"type": "ptp", "ipam": {"type": "host-local", "subnet": "10.244.0.0/24"}}]}`)),
	}
	machine.BootData = bootData(r.t, settings, files, "kubeadm "+verb+" --config /run/kubeadm/kubeadm.yaml && "+succeed)
	return machine
}

func (r *rig) initConfig(apiServerArgs string) string {
	return fmt.Sprintf(`apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
bootstrapTokens: [{token: %s}]
nodeRegistration: {criSocket: "unix:///run/containerd/containerd.sock"}
skipPhases: [preflight, addon/coredns, addon/kube-proxy]
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: v%s
controlPlaneEndpoint: %s
apiServer: {extraArgs: [%s]}
etcd: {local: {imageRepository: %s, imageTag: %q}}
---
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
cgroupDriver: cgroupfs
failSwapOn: false
imageGCHighThresholdPercent: 100
evictionHard: {nodefs.available: 0%%, nodefs.inodesFree: 0%%, imagefs.available: 0%%}
resolvConf: /etc/resolv.conf
`, joinToken, kubeversion.Default(), r.network.Endpoint, apiServerArgs, image.Repository, image.EtcdTag)
}

func TestLocalKubeadmMakesAClusterThatSurvivesARestart(t *testing.T) {
	testkit.OnlyFull(t)
	began := time.Now()
	lap := func(what string) {
		t.Logf("%s: %s", what, time.Since(began).Round(10*time.Millisecond))
		began = time.Now()
	}
	r := newRig(t).up()
	lap("network")
	controlPlane := r.kubeadmMachine("cp", "init", r.initConfig(""), bootdata.Settings{})
	worker := r.kubeadmMachine("worker", "join", fmt.Sprintf(`apiVersion: kubeadm.k8s.io/v1beta4
kind: JoinConfiguration
discovery: {bootstrapToken: {apiServerEndpoint: %q, token: %s, unsafeSkipCAVerification: true}}
nodeRegistration: {criSocket: "unix:///run/containerd/containerd.sock"}
skipPhases: [preflight]
`, r.network.Endpoint, joinToken), bootdata.Settings{KubeletArgs: []string{"--node-labels=tier=web"}})
	worker.Spec.Group = "md-0"
	worker.Spec.Machine.CPUs = 1
	worker.Spec.Machine.Memory, worker.Spec.Machine.Disk = new(resource.MustParse("1Gi")), new(resource.MustParse("2Gi"))

	r.must(r.Prepare(t.Context(), r.owner, controlPlane.Spec.Bundle))
	lap("prepare")
	r.ensure(controlPlane)
	lap("power on")
	r.boot(controlPlane)
	lap("kubeadm init")
	address := r.boot(worker).Address
	lap("kubeadm join")
	r.expect("cp", kubectl+`get nodes -o jsonpath='{.items[*].status.conditions[?(@.type=="Ready")].status}'`, "True True")
	lap("nodes ready")

	node := strings.Fields(r.sh("cp", kubectl+`get node worker -o jsonpath='{.metadata.labels.tier} {.status.addresses[0].address} '`+
		`'{.status.allocatable.cpu} {.status.allocatable.memory} {.status.allocatable.ephemeral-storage}'`))
	if node[0] != "web" || node[1] != address.String() {
		t.Errorf("the worker's label and address are %q, want web and %s", node[:2], address)
	}
	for i, want := range []string{"1", "1Gi", "2Gi"} {
		if !resource.MustParse(node[2+i]).Equal(resource.MustParse(want)) {
			t.Errorf("the worker offers %s, want %s", node[2+i], want)
		}
	}
	if log := r.sh("cp", "cat /var/log/boot.log"); strings.Contains(log, joinToken) || !strings.Contains(log, "--token abcdef.[redacted]") {
		t.Errorf("the token is not redacted:\n%s", log)
	}
	for line := range strings.Lines(r.sh("worker", "ctr -n k8s.io images list")) {
		if strings.HasPrefix(line, image.Repository) && !strings.Contains(line, "pinned=pinned") {
			t.Errorf("not pinned: %s", line)
		}
	}
	r.expect("cp", kubectl+"run privileged --privileged --image="+image.Pause, "pod/privileged created")
	const podState = kubectl + `get pod privileged -o jsonpath='{.status.containerStatuses[0].ready} {.status.containerStatuses[0].restartCount}'`
	r.expect("cp", podState, "true 0")
	lap("privileged pod")

	for _, name := range []string{"worker", "cp"} {
		r.must(r.Stop(t.Context(), r.owner, name))
		lap("stop " + name)
	}
	for _, name := range []string{"cp", "worker"} {
		r.must(r.Start(t.Context(), r.owner, name))
	}
	r.expect("cp", podState, "true 1")
	lap("start")
	r.destroy()
	lap("destroy")
}

func TestLocalCrashingAPIServerFailsTheBootWithItsLog(t *testing.T) {
	testkit.OnlyFull(t)
	for name, test := range map[string]struct{ argument, message, log string }{
		"a refused flag": {"{name: no-such-flag, value: x}", "kube-apiserver does not take its arguments", "unknown flag: --no-such-flag"},
		"a missing file": {"{name: token-auth-file, value: /no-such-file}", "kube-apiserver keeps exiting", "/no-such-file"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t).up()
			r.ensure(r.kubeadmMachine("cp", "init", r.initConfig(test.argument), bootdata.Settings{}))
			wantFailure(t, r.outcome("cp"), test.message, test.log)
		})
	}
}

func wantFailure(t *testing.T, boot driver.Boot, message, log string) {
	t.Helper()
	if boot.State != driver.BootFailed || !strings.Contains(boot.Message, message) || !strings.Contains(boot.Log, log) {
		t.Errorf("the boot is %s: %s\n%s\nwant a failure with %q and %q in its log", boot.State, boot.Message, boot.Log, message, log)
	}
}

//go:build linux

package e2e

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/inventory"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/must"
)

func TestLocalDeleteAfterKilledCreate(t *testing.T) {
	moments := []string{"Starting the management plane", "is Booting"}
	if testkit.Full() {
		moments = append(moments, "Creating the machines", "is Pending", "is NotReady", "is Ready")
	}
	for _, moment := range moments {
		t.Run(moment, func(t *testing.T) {
			l := newLab(t)
			create := l.start("create", "cluster", "killed", "--workers", "1")
			create.awaitOutput(moment)
			create.signal(syscall.SIGKILL)
			l.deleteWithoutTrace("killed")
		})
	}
}

func TestLocalInterruptedCreate(t *testing.T) {
	l := newLab(t)
	args := []string{"create", "cluster", "resumed", "--workers", "1"}

	l.step("Ctrl-C says how to go on", func(t *testing.T, l *lab) {
		create := l.start(args...)
		create.awaitOutput("Creating the machines")
		r := create.signal(syscall.SIGINT)
		must.Equal(t, "the exit status", r.code, 1)
		must.Contain(t, r.stderr, "interrupted", "same command again", "slipway delete cluster resumed")
		must.Contain(t, l.must("describe", "cluster", "resumed").stdout, "Unfinished")
	})

	l.step("a second command waits for the first, and finishes it when that is killed", func(t *testing.T, l *lab) {
		first := l.start(args...)
		first.awaitOutput("is Booting")
		second := l.start(args...)
		second.awaitOutput("Waiting for `slipway create cluster`")
		first.signal(syscall.SIGKILL)
		if r := second.wait(); r.code != 0 {
			t.Fatal(r)
		}
		l.readyNodes("resumed", 2)
	})

	l.step("with the state folder gone, delete takes only the ID that it is given", func(t *testing.T, l *lab) {
		id := l.id("resumed")
		must.Succeed(t, os.RemoveAll(filepath.Join(l.home(), "clusters")))
		t.Cleanup(func() { l.run("delete", "cluster", "resumed", "--id", id, "--yes") })
		must.Contain(t, l.must("delete", "cluster", "resumed", "--yes").stderr, "--id "+id)
		if len(processesIn(id)) == 0 {
			t.Fatal("a cluster that the state folder does not know was deleted unasked")
		}
		l.must("delete", "cluster", "resumed", "--id", id, "--yes")
		must.Equal(t, "what is left", l.traces("resumed", id), nil)
	})
}

func TestLocalFailedBootstrap(t *testing.T) {
	for name, test := range map[string]struct {
		controlPlane, log string
		full              bool
	}{
		"kubeadm":        {`{kubeadmPatches: [{target: ClusterConfiguration, patch: "featureGates: {NoSuchGate: true}"}]}`, "NoSuchGate", false},
		"kubelet":        {`{kubelet: {extraArgs: {no-such-flag: "1"}}}`, "no-such-flag", true},
		"kube-apiserver": {`{apiServer: {extraArgs: {no-such-flag: "1"}}}`, "no-such-flag", true},
	} {
		t.Run(name, func(t *testing.T) {
			if test.full {
				testkit.OnlyFull(t)
			}
			l := newLab(t)
			file := l.spec("broken", "\n  controlPlane: %s", test.controlPlane)
			t.Log(l.fails(1, []string{"create", "cluster", "-f", file}, test.log, "'s log:", "kept for inspection"))

			must.Equal(t, "the phase", l.cluster("broken").Status.Phase, v1alpha1.ClusterFailed)
			machine := l.machines("broken")[0]
			must.Equal(t, "the machine's phase", machine.Phase, inventory.Failed)
			must.Contain(t, l.inMachine("broken", machine.Name, "ls", "/var/log"), "containerd.log")
			evidence := testkit.Unpack(t, filepath.Join(l.home(), "clusters", "broken", "support.tar.gz"))
			must.Contain(t, evidence["broken-support/SUMMARY.txt"], "`slipway create cluster` failed", machine.Name+" is Failed")
			must.Contain(t, evidence["broken-support/machines/"+machine.Name+".log"], test.log)
			if test.full {
				return
			}

			// A mended file starts over. With no pod network, only a registered Node is waited for.
			r := l.must("apply", "-f", l.spec("broken", "\n  network: {cni: none}"))
			must.Contain(t, r.stdout, "no pod network")
			must.Contain(t, l.kubectl("broken", "get", "nodes"), "NotReady")
			l.deleteWithoutTrace("broken")
		})
	}
}

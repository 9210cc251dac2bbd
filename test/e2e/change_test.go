//go:build linux

package e2e

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/inventory"
	"slipway.dev/slipway/internal/plan"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/must"
)

// applyAsPlanned applies a file, and checks that the machines changed as its plan said and no plan is left.
func (l *lab) applyAsPlanned(cluster, file string) *plan.Plan {
	l.t.Helper()
	before, p := l.machines(cluster), l.plan(file)
	l.must("apply", "-f", file, "--yes")
	after := l.machines(cluster)

	gone := before.Where(func(m inventory.Machine) bool { return !slices.Contains(after.Names(), m.Name) })
	must.Equal(l.t, "the machines that went", slices.Sorted(slices.Values(gone.Names())), slices.Sorted(slices.Values(p.Machines(plan.Replace, plan.Delete))))
	must.Equal(l.t, "the number of machines", len(after), len(before)+p.Count(plan.Create)-p.Count(plan.Delete))
	l.must("plan", "-f", file, "--detailed-exitcode")
	return p
}

// awaitReplacement returns once a machine is gone, and the cluster is Ready without it.
func (l *lab) awaitReplacement(cluster, machine string) {
	l.t.Helper()
	testkit.Eventually(l.t, 2*patience, func() error {
		if machines := l.machines(cluster); slices.Contains(machines.Names(), machine) || l.cluster(cluster).Status.Phase != v1alpha1.ClusterReady {
			return fmt.Errorf("%s has not been replaced: %+v", machine, machines)
		}
		return nil
	})
}

// TestLocalWorkers changes one cluster's workers, with `slipway serve` running for most of it.
func TestLocalWorkers(t *testing.T) {
	const name = "day2"
	l := newLab(t)
	workers := func(fields string) string {
		return l.spec(name, "\n  workers:\n  - {name: pool, healthCheck: {unhealthyTimeout: 5s}, %s}", fields)
	}
	const resized = "machine: {cpus: 1, memory: 1536Mi, disk: 5Gi}"
	l.must("apply", "-f", workers("count: 1"))
	controlPlane := l.machines(name).InGroup(v1alpha1.ControlPlaneGroup).Names()
	pool := func(l *lab) inventory.Machines { return l.machines(name).InGroup("pool") }
	first := pool(l)[0]

	l.step("1 to 3 to 1 keeps the template and leaves no Node", func(t *testing.T, l *lab) {
		l.must("scale", "cluster", name, "--workers", "3")
		l.readyNodes(name, 4)
		for _, machine := range pool(l) {
			must.Equal(t, "the template of "+machine.Name, machine.Template, first.Template)
		}
		l.fails(2, []string{"scale", "cluster", name, "--workers", "1"}, "delete 2 machines", "--yes")
		l.applyAsPlanned(name, workers("count: 1"))
		l.readyNodes(name, 2)
		must.Equal(t, "the workers", pool(l).Names(), []string{first.Name})
	})

	serve := l.start("serve")
	serve.awaitOutput(name + ": served")

	l.step("labels and taints change in place", func(t *testing.T, l *lab) {
		p := l.applyAsPlanned(name, workers("count: 1, labels: {tier: web}, taints: [{key: slow, effect: PreferNoSchedule}]"))
		must.Equal(t, "the plan", p.Changes, []plan.Change{
			{Action: plan.Update, Group: "pool", Machine: first.Name, Reasons: []string{"spec.workers[0].labels", "spec.workers[0].taints"}},
		})
		node := l.readyNodes(name, 2)[first.Name]
		must.Equal(t, "the label", node.Labels["tier"], "web")
		must.Equal(t, "the taint", hasTaint(node, "slow", corev1.TaintEffectPreferNoSchedule), true)

		l.applyAsPlanned(name, workers("count: 1"))
		node = l.readyNodes(name, 2)[first.Name]
		must.Equal(t, "the label", node.Labels["tier"], "")
		must.Equal(t, "the taint", hasTaint(node, "slow", corev1.TaintEffectPreferNoSchedule), false)
	})

	l.step("what cannot change is refused, by the command line and by admission", func(_ *testing.T, l *lab) {
		l.fails(2, []string{"apply", "-f", l.spec(name, "\n  network: {pods: 10.99.0.0/16}"), "--yes"}, "spec.network.pods")
		l.fails(2, []string{"apply", "-f", l.spec(name, "\n  kubernetesVersion: 1.33"), "--yes"}, "downgrade")
		plane := l.file("plane.kubeconfig", l.must("get", "kubeconfig", name, "--management").stdout)
		l.fails(1, kubectlArgs(name, "--kubeconfig", plane, "patch", "swc", name, "--type=merge", "-p", `{"spec":{"network":{"pods":"10.99.0.0/16"}}}`),
			"spec.network.pods")
	})

	l.step("one edit of size and count, held up by a disruption budget", func(t *testing.T, l *lab) {
		l.loadApp(name)
		l.runKeeper(name)
		l.kubectl(name, "create", "poddisruptionbudget", "keep", "--selector=app=keeper", "--min-available=1")
		l.kubectlUntil(name, "1", "get", "pdb", "keep", "-o", "jsonpath={.status.currentHealthy}")

		file := workers("count: 2, " + resized)
		p := l.plan(file)
		must.Equal(t, "the plan", p.Changes, []plan.Change{
			{Action: plan.Replace, Group: "pool", Machine: first.Name, Reasons: []string{
				"spec.workers[0].machine.cpus", "spec.workers[0].machine.disk", "spec.workers[0].machine.memory",
			}},
			{Action: plan.Create, Group: "pool", Reasons: []string{"spec.workers[0].count"}},
		})
		must.Equal(t, "the budgets", p.BlockingBudgets, []plan.BlockingBudget{{Budget: "default/keep", Pod: "default/keeper", Machine: first.Name}})
		l.fails(3, []string{"plan", "-f", file, "--detailed-exitcode"}, "LOST", "claim default/data")
		l.fails(1, []string{"apply", "-f", file, "--no-replace", "--yes"}, "--no-replace forbids")
		l.fails(1, []string{"apply", "-f", file, "--yes", "--timeout=3s"}, "--timeout", "Nothing is lost")

		apply := l.start("apply", "-f", file, "--yes")
		apply.awaitOutput("No progress for")
		_, explanation, _ := strings.Cut(apply.stderr.String(), "No progress for")
		must.Contain(t, explanation, "default/keeper", "disruption budget keep")
		l.must("generate", "support-bundle", "-o", "stuck.tar.gz")
		must.Contain(t, testkit.Unpack(t, filepath.Join(l.dir, "stuck.tar.gz"))[name+"-support/SUMMARY.txt"], "`slipway apply` has not finished", "default/keeper")
		l.kubectl(name, "delete", "pdb", "keep")
		if r := apply.wait(); r.code != 0 {
			t.Fatal(r)
		}

		nodes := l.readyNodes(name, 3)
		for _, machine := range pool(l) {
			size := nodes[machine.Name].Status.Allocatable
			must.Equal(t, "the size of "+machine.Name, []string{size.Cpu().String(), size.Memory().String()}, []string{"1", "1536Mi"})
			must.Equal(t, "its disk in MiB", size.StorageEphemeral().Value()>>20, 5<<10)
			must.Equal(t, "it has the old template", machine.Template == first.Template, false)
		}
		must.Equal(t, "the control plane", l.machines(name).InGroup(v1alpha1.ControlPlaneGroup).Names(), controlPlane)
	})

	l.step("a bad template leaves the old machines serving", func(t *testing.T, l *lab) {
		good := pool(l).Names()
		t.Log(l.fails(1, []string{"apply", "--yes", "-f", workers(`count: 2, kubelet: {extraArgs: {no-such-flag: "1"}}, ` + resized)}, "no-such-flag"))
		must.Equal(t, "the Ready workers", pool(l).InPhase(inventory.Ready).Names(), good)
		l.applyAsPlanned(name, workers("count: 2, "+resized))
		must.Equal(t, "the workers", pool(l).Names(), good)
		l.readyNodes(name, 3)
	})

	l.step("a killed worker is replaced", func(_ *testing.T, l *lab) {
		victim := pool(l)[0].Name
		l.kill(name, victim)
		l.awaitReplacement(name, victim)
		l.readyNodes(name, 3)
	})

	l.step("delete takes the cluster from serve", func(_ *testing.T, l *lab) { l.deleteWithoutTrace(name) })
}

func TestLocalWorkerGroups(t *testing.T) {
	testkit.OnlyFull(t)
	const name = "groups"
	l := newLab(t)
	l.must("apply", "-f", l.spec(name, "\n  workers: [{name: blue}]"))

	l.applyAsPlanned(name, l.spec(name, "\n  workers: [{name: green, kubernetesVersion: 1.33}]"))
	green := l.machines(name).InGroup("green")[0].Name
	must.Equal(t, "its version", l.readyNodes(name, 2)[green].Status.NodeInfo.KubeletVersion, "v1.33.4")

	// With no workers left, the control plane takes the pods.
	l.applyAsPlanned(name, l.spec(name, "\n  workers: [{name: green, kubernetesVersion: 1.33, count: 0}]"))
	l.readyNodes(name, 1)
	l.loadApp(name)
	l.runPod(name, "work", "")
}

func TestLocalStartWithABrokenWorker(t *testing.T) {
	testkit.OnlyFull(t)
	const name = "limping"
	l := newLab(t)
	workers := func(check string) string { return l.spec(name, "\n  workers: [{healthCheck: %s}]", check) }
	l.must("apply", "-f", workers("{unhealthyTimeout: 1s}"))
	worker := l.machines(name)[1].Name
	l.inMachine(name, worker, "rm", "/var/lib/kubelet/config.yaml")
	l.must("stop", "cluster", name)

	start := l.start("start", "cluster", name)
	start.awaitOutput(worker + " is NotReady: Kubelet stopped")
	start.awaitOutput("`slipway apply` then plans its replacement")
	start.signal(syscall.SIGINT)
	l.fails(1, []string{"create", "cluster", "-f", workers("{unhealthyTimeout: 1s}")}, "would lose "+worker)

	// The manager must not heal by the old spec on its way to the new one.
	spared := l.start("apply", "-f", workers("{disabled: true}"), "--no-replace")
	spared.awaitOutput("No progress for")
	spared.signal(syscall.SIGINT)
	must.Equal(t, "the worker's phase", l.machines(name)[1].Phase, inventory.NotReady)

	p := l.applyAsPlanned(name, workers("{unhealthyTimeout: 1s}"))
	must.Equal(t, "the plan", p.Changes, []plan.Change{{Action: plan.Replace, Group: "md-0", Machine: worker, Reasons: []string{plan.ReasonUnhealthy}}})
	l.readyNodes(name, 2)
}

func TestLocalControlPlanes(t *testing.T) {
	const name = "quorum"
	if testkit.Full() {
		testkit.ClaimCores(t) // For five control planes.
	}
	l := newLab(t)
	controlPlanes := func(count int) string {
		return l.spec(name, "\n  controlPlane: {count: %d, healthCheck: {unhealthyTimeout: 5s}}", count)
	}
	resize := func(count int) func(*testing.T, *lab) {
		return func(t *testing.T, l *lab) {
			l.applyAsPlanned(name, controlPlanes(count))
			l.readyNodes(name, count)
			l.requireMembers(name, v1alpha1.ControlPlaneGroup, count)
			must.Equal(t, "the data", l.kubectl(name, "get", "configmap", "note", "-o", "jsonpath={.data.text}"), "kept")
		}
	}
	l.must("create", "cluster", "-f", controlPlanes(1))
	l.kubectl(name, "create", "configmap", "note", "--from-literal=text=kept")

	if testkit.Full() {
		l.step("a second machine that is taken back while it joins leaves the majority", func(t *testing.T, l *lab) {
			l.start("serve").awaitOutput(name + ": served")
			members := l.etcdOn(name, l.machines(name)[0])
			grow := l.start("apply", "-f", controlPlanes(3))
			testkit.Eventually(t, patience, func() error {
				list, err := members.MemberList(t.Context())
				if err == nil && (len(list.Members) < 2 || list.Members[0].Name == "" || list.Members[1].Name == "") {
					err = errors.New("no second member has started")
				}
				return err
			})
			grow.signal(syscall.SIGKILL)
			resize(1)(t, l)
		})
	}
	l.step("1 to 3", resize(3))
	l.step("a killed one is replaced", func(_ *testing.T, l *lab) {
		l.start("serve").awaitOutput(name + ": served")
		victim := l.machines(name)[0].Name
		l.kill(name, victim)
		l.awaitReplacement(name, victim)
		l.readyNodes(name, 3)
		l.requireMembers(name, v1alpha1.ControlPlaneGroup, 3)
	})
	if testkit.Full() {
		l.step("one that never starts its kubelet leaves no etcd member", func(t *testing.T, l *lab) {
			bad := l.spec(name, "\n  controlPlane: {count: 3, kubelet: {extraArgs: {no-such-flag: \"1\"}}}")
			l.fails(1, []string{"apply", "--yes", "-f", bad}, "no-such-flag")
			resize(3)(t, l)
		})
		l.step("3 to 5", resize(5))
		l.step("5 to 3", resize(3))
	}
	l.step("3 to 1", resize(1))
}

func TestLocalKillBetweenAMemberAndItsMachine(t *testing.T) {
	testkit.OnlyFull(t)
	const name = "halfway"
	l := newLab(t)
	l.must("create", "cluster", name, "--control-planes", "3")
	scale := []string{"scale", "cluster", name, "--control-planes", "1", "--yes"}
	shrink := l.start(scale...)
	shrink.awaitOutput("is Deleting")
	shrink.signal(syscall.SIGKILL)
	leaving := regexp.MustCompile(`(\S+) is Deleting`).FindStringSubmatch(shrink.stderr.String())[1]
	l.expel(name, leaving)
	l.must(scale...)
	l.readyNodes(name, 1)
	l.requireMembers(name, v1alpha1.ControlPlaneGroup, 1)
}

//go:build linux

package sim

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/inventory"
	"slipway.dev/slipway/internal/plan"
	"slipway.dev/slipway/internal/testkit/must"
	"slipway.dev/slipway/internal/testkit/specs"
)

// randomEdit returns a valid edit for specs.Edit.
func randomEdit(random *rand.Rand, spec v1alpha1.ClusterSpec) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	ofGroup := []string{
		"labels=" + pick("{}", "{tier: a}", "{tier: b, zone: z}"),
		"taints=" + pick("[]", "[{key: a, effect: NoSchedule}]", "[{key: a, value: b, effect: NoSchedule}, {key: c, effect: NoExecute}]"),
		"machine.cpus=" + pick("2", "3"),
		"machine.memory=" + pick("4Gi", "4096Mi", "6Gi"),
		"kubelet.extraArgs=" + pick("{}", `{v: "2"}`),
		"healthCheck.unhealthyTimeout=" + pick("5m", "7m"),
	}
	switch kind := random.IntN(20); {
	case kind < 2:
		return "controlPlane.count=" + pick("1", "2", "3")
	case kind < 5:
		return "controlPlane." + pick(append(ofGroup, "certSANs="+pick("[]", "[api.example.test]"))...)
	case kind < 6:
		return "etcd." + pick("count="+pick("1", "3"), "machine.cpus="+pick("1", "2"))
	case kind < 7:
		return "featureGates=" + pick("{}", "{ContainerStopSignals: true}")
	case kind < 9 || len(spec.Workers) == 0:
		name := pick("red", "green", "blue")
		if i := slices.IndexFunc(spec.Workers, func(w v1alpha1.WorkerGroup) bool { return w.Name == name }); i >= 0 {
			return fmt.Sprintf("workers.%d=null", i)
		}
		return fmt.Sprintf("workers.0={name: %s, count: %d}", name, random.IntN(3))
	case kind < 13:
		return fmt.Sprintf("workers.%d.count=%d", random.IntN(len(spec.Workers)), random.IntN(5))
	default:
		return fmt.Sprintf("workers.%d.%s", random.IntN(len(spec.Workers)), pick(append(ofGroup,
			"kubernetesVersion="+pick(`"`+spec.KubernetesVersion+`"`, `""`),
			"rollout="+pick("{}", "{maxSurge: 0, maxUnavailable: 1}", "{maxSurge: 2}"))...))
	}
}

// walk takes the cluster through random specs, each a few edits from the last, and upgrades it halfway.
func (s *simulation) walk(t *testing.T, seed uint64, steps int) {
	random := rand.New(rand.NewPCG(seed, 0))
	for step := range steps {
		wanted := s.cluster(t)
		var edits []string
		// Edits that change nothing come along, and do not count.
		for changes := 1 + random.IntN(3); changes > 0; {
			edits = append(edits, randomEdit(random, wanted.Spec))
			before := wanted
			if wanted = specs.Edit(t, wanted, edits[len(edits)-1]); len(plan.Differences(before, wanted)) > 0 {
				changes--
			}
		}
		if step == steps/2 {
			edits, wanted.Spec.KubernetesVersion = append(edits, "upgrade"), "1.34"
		}
		t.Logf("seed %d, step %d: %q", seed, step, edits)
		s.applyAsPlanned(t, wanted)
	}
}

// applyAsPlanned holds the plan to what then happens at the driver and on the Nodes.
func (s *simulation) applyAsPlanned(t *testing.T, wanted *v1alpha1.Cluster) *plan.Plan {
	t.Helper()
	instances := func() (names []string) {
		all, err := s.List(t.Context(), driver.OwnerOf(wanted))
		must.Succeed(t, err)
		for _, instance := range all {
			names = append(names, instance.Name)
		}
		return names
	}
	before, nodesBefore, made := instances(), s.nodes(t), s.made.Load()
	p := s.plan(t, wanted)
	s.apply(t, wanted)
	after, nodes := instances(), s.nodes(t)

	must.Match(t, "the machines that went", slices.DeleteFunc(before, func(name string) bool { return slices.Contains(after, name) }),
		p.Machines(plan.Replace, plan.Delete))
	must.Match(t, "the number of machines made", int(s.made.Load()-made), p.Count(plan.Create, plan.Replace))
	var updated []string
	for name, node := range nodes {
		if old, stayed := nodesBefore[name]; stayed && (!maps.Equal(old.Labels, node.Labels) || !sameTaints(old, node)) {
			updated = append(updated, name)
		}
	}
	must.Match(t, "the Nodes that changed in place", updated, p.Machines(plan.Update))
	must.Match(t, "the Nodes", slices.Collect(maps.Keys(nodes)),
		s.inventory(t).Where(func(m inventory.Machine) bool { return m.Group != v1alpha1.EtcdGroup }).Names())
	if second := s.plan(t, wanted); !second.Empty() {
		t.Fatalf("a second plan has %+v", second)
	}
	return p
}

// sameTaints looks only at the taints that a spec can set.
func sameTaints(a, b corev1.Node) bool {
	own := func(node corev1.Node) (taints []string) {
		for _, taint := range node.Spec.Taints {
			if taint.Key != corev1.TaintNodeNotReady {
				taints = append(taints, taint.ToString())
			}
		}
		return slices.Sorted(slices.Values(taints))
	}
	return slices.Equal(own(a), own(b))
}

package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/intstr"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/inventory"
	"slipway.dev/slipway/internal/render"
)

// group is one group as the new spec wants it.
type group struct {
	name string
	// path is the group's own field, and countPath and versionPath those that decide its count and version.
	path, countPath, versionPath string
	count                        int
	template                     *v1alpha1.SlipwayMachineTemplate
	maxSurge                     *intstr.IntOrString
	// healable is how many sick machines may be replaced.
	healable int
	// check says when a running machine is sick, and ownNetwork that being not Ready is no sickness.
	check      v1alpha1.HealthCheck
	ownNetwork bool
	// recounted is true if the new spec changes the count.
	recounted bool
	// inPlace lists the changed fields that reach a machine without replacing it.
	inPlace []string
}

func etcdGroup(in Input, template *v1alpha1.SlipwayMachineTemplate) group {
	g := group{
		name: v1alpha1.EtcdGroup, path: "spec.etcd", countPath: "spec.etcd.count", versionPath: "spec.kubernetesVersion",
		count: int(*in.New.Spec.Etcd.Count), template: template, maxSurge: new(intstr.FromInt32(1)),
	}
	if !in.New.Spec.ControlPlane.HealthCheck.Disabled {
		g.healable = (len(in.Machines.InGroup(g.name)) - 1) / 2
	}
	return g
}

func controlPlaneGroup(in Input, rendered render.Group) group {
	cp := in.New.Spec.ControlPlane
	g := newGroup("spec.controlPlane", *cp.Count, cp.NodeGroup, rendered)
	// Healing keeps a majority of a stacked etcd, and otherwise one machine.
	spare := len(in.Machines.InGroup(g.name)) - 1
	if in.New.Spec.Etcd == nil {
		spare /= 2
	}
	g.healable = min(g.healable, spare)
	if in.Old == nil {
		return g
	}
	old := in.Old.Spec.ControlPlane
	g.inPlace = changedInPlace(g.path, old.NodeGroup, cp.NodeGroup)
	if equality.Semantic.DeepEqual(old.Taints, cp.Taints) &&
		!equality.Semantic.DeepEqual(render.ControlPlaneTaints(in.Old), render.ControlPlaneTaints(in.New)) {
		// Unless it is set, schedulable follows whether there are workers.
		cause := "spec.workers"
		if !equality.Semantic.DeepEqual(old.Schedulable, cp.Schedulable) {
			cause = g.path + ".schedulable"
		}
		g.inPlace = append(g.inPlace, cause)
	}
	return g
}

func workerGroup(in Input, index int, rendered render.Group) group {
	wanted := in.New.Spec.Workers[index]
	path := fmt.Sprintf("spec.workers[%d]", index)
	count, countPath := *wanted.Count, path+".count"
	statuses := in.New.Status.Workers
	if i := slices.IndexFunc(statuses, func(s v1alpha1.WorkerGroupStatus) bool { return s.Name == wanted.Name }); i >= 0 && wanted.Autoscaling != nil {
		count, countPath = min(max(statuses[i].Desired, wanted.Autoscaling.MinCount), wanted.Autoscaling.MaxCount), path+".autoscaling"
	}
	g := newGroup(path, count, wanted.NodeGroup, rendered)
	g.countPath = countPath

	old := workersNamed(in.Old, wanted.Name)
	if wanted.KubernetesVersion != "" || old != nil && old.KubernetesVersion != "" {
		g.versionPath = path + ".kubernetesVersion"
	}
	if old != nil {
		g.inPlace = changedInPlace(path, old.NodeGroup, wanted.NodeGroup)
	} else if in.Old != nil {
		g.countPath = path
	}
	return g
}

func workersNamed(cluster *v1alpha1.Cluster, name string) *v1alpha1.WorkerGroup {
	if cluster == nil {
		return nil
	}
	if i := slices.IndexFunc(cluster.Spec.Workers, func(w v1alpha1.WorkerGroup) bool { return w.Name == name }); i >= 0 {
		return &cluster.Spec.Workers[i]
	}
	return nil
}

func newGroup(path string, count int32, wanted v1alpha1.NodeGroup, rendered render.Group) group {
	g := group{
		name: rendered.Name, path: path, countPath: path + ".count", versionPath: "spec.kubernetesVersion",
		count: int(count), template: rendered.Template, maxSurge: wanted.Rollout.MaxSurge, check: wanted.HealthCheck,
	}
	if !wanted.HealthCheck.Disabled {
		g.healable, _ = intstr.GetScaledValueFromIntOrPercent(render.Brake(wanted.HealthCheck.MaxUnhealthy, count), g.count, false) // Validated.
	}
	return g
}

func changedInPlace(path string, old, updated v1alpha1.NodeGroup) []string {
	var changed []string
	if !equality.Semantic.DeepEqual(old.Labels, updated.Labels) {
		changed = append(changed, path+".labels")
	}
	if !equality.Semantic.DeepEqual(old.Taints, updated.Taints) {
		changed = append(changed, path+".taints")
	}
	return changed
}

// changes says what happens to each of the group's machines. One that is
// already being deleted is no longer the plan's to decide.
func (g group) changes(machines inventory.Machines, now time.Time) []Change {
	machines = machines.Where(func(m inventory.Machine) bool { return m.Phase != inventory.Deleting })
	surplus := g.surplus(machines, now)
	sick := machines.Where(func(m inventory.Machine) bool { return g.isSick(m, now) && !slices.Contains(surplus, m.Name) })

	var changes []Change
	add := func(action Action, machine string, reasons ...string) {
		changes = append(changes, Change{Action: action, Group: g.name, Machine: machine, Reasons: reasons})
	}
	for _, m := range machines {
		outdated := m.Template != g.template.Name
		switch {
		case slices.Contains(surplus, m.Name) && outdated && !g.recounted:
			add(Delete, m.Name, g.differences(m)...) // Its successor exists already.
		case slices.Contains(surplus, m.Name):
			add(Delete, m.Name, g.countPath)
		case outdated:
			add(Replace, m.Name, g.differences(m)...)
		case m.Phase == inventory.Failed:
			add(Replace, m.Name, ReasonFailed)
		case g.isSick(m, now) && len(sick) <= g.healable:
			add(Replace, m.Name, ReasonUnhealthy)
		case m.NeedsRenewal(now):
			add(Replace, m.Name, ReasonCertificates)
		case len(g.inPlace) > 0:
			add(Update, m.Name, g.inPlace...)
		}
	}
	for range g.count - len(machines) {
		add(Create, "", g.countPath)
	}
	return changes
}

// isSick reports whether a machine will fail its health check.
func (g group) isSick(m inventory.Machine, now time.Time) bool {
	switch {
	case m.Phase == inventory.Stopped:
		return true
	case m.Group == v1alpha1.EtcdGroup:
		return m.Unhealthy
	case m.SickSince != nil:
		return m.SickSince.IsZero() || !g.ownNetwork && now.Sub(*m.SickSince) > render.NotReadyTimeout(g.check)
	default:
		limit := g.check.StartupTimeout.Duration // Zero is no limit.
		return m.Phase == inventory.NotReady && m.Node == "" && limit > 0 && now.Sub(m.Created.Time) > limit
	}
}

// surplus picks the machines that the count does without: those that do not work,
// then the outdated, then those that are on their way, then the newest, which hold the least.
func (g group) surplus(machines inventory.Machines, now time.Time) []string {
	worth := func(m inventory.Machine) int {
		outdated := m.Template != g.template.Name || m.NeedsRenewal(now)
		switch {
		case m.Phase == inventory.Failed || g.isSick(m, now):
			return 0
		case outdated && m.Phase != inventory.Ready:
			return 1
		case outdated:
			return 2
		case m.Phase == inventory.Pending || m.Phase == inventory.Booting:
			return 3
		case m.Phase != inventory.Ready:
			return 4
		default:
			return 5
		}
	}
	ranked := slices.Clone(machines)
	slices.SortFunc(ranked, func(a, b inventory.Machine) int {
		return cmp.Or(cmp.Compare(worth(a), worth(b)), b.Created.Compare(a.Created.Time), cmp.Compare(b.Name, a.Name))
	})
	return ranked[:max(len(ranked)-g.count, 0)].Names()
}

// differences returns the fields in which a machine's template differs from the group's.
func (g group) differences(machine inventory.Machine) []string {
	changed := machine.Inputs.Changed(render.InputsOf(g.template))
	if machine.Inputs == nil || len(changed) == 0 {
		return []string{ReasonTemplate}
	}
	var reasons []string
	for _, input := range changed {
		switch {
		case input == render.InputVersion:
			reasons = append(reasons, g.versionPath)
		case input == render.InputBundle:
			if !slices.Contains(changed, render.InputVersion) {
				reasons = append(reasons, ReasonBundle)
			}
		case strings.HasPrefix(input, "spec."):
			reasons = append(reasons, input)
		default:
			reasons = append(reasons, g.path+"."+input)
		}
	}
	slices.Sort(reasons)
	return reasons
}

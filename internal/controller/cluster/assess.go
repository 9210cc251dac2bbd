package cluster

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/inventory"
	"slipway.dev/slipway/internal/render"
)

// verdict is how one part of a cluster stands. With neither message, it is as specified.
type verdict struct {
	waiting string
	failed  string
	counts  v1alpha1.MachineCounts
}

func (v verdict) ok() bool { return v.waiting == "" && v.failed == "" }

// assess compares a group's machines with what was rendered for it.
func (s *scope) assess(group render.Group) verdict {
	machines := s.machines.InGroup(group.Name)
	v := verdict{counts: v1alpha1.MachineCounts{Desired: s.desiredCount(group.Name), Current: int32(len(machines))}}
	// Which workers stay is not known until a scale-down has picked. A control plane's may be blocked by its failed machine.
	shrinking := group.Name != v1alpha1.ControlPlaneGroup && machines.Exceed(group.Template.Name, v.counts.Desired)
	var sick, unsynced string
	for _, machine := range machines {
		upToDate := machine.Template == group.Template.Name
		if upToDate {
			v.counts.UpToDate++
		}
		// A failed machine of an earlier template is on its way out.
		if machine.Phase == inventory.Failed && (upToDate || s.isStep(machine)) && s.isFresh(machine) && !shrinking {
			v.failed = cmp.Or(v.failed, machine.Name+" failed: "+machine.Message)
		}
		if problem := s.notServing(machine); problem != "" {
			sick = cmp.Or(sick, problem)
			continue
		}
		v.counts.Ready++
		if !nodeMatches(s.nodes[machine.Node], group) {
			unsynced = cmp.Or(unsynced, "updating the labels and taints of "+machine.Name)
		}
	}
	if brake := s.brake(group.Name); sick != "" && brake != "" {
		sick += "; " + brake
	}
	v.waiting = cmp.Or(sick, s.held[group.Name], s.rolloutProgress(group.Name, v.counts), unsynced)
	return v
}

// brake says that a group's sick machines are too many to be replaced, if they are.
// Cluster API also brakes for machines that are merely new, which is worth no word.
func (s *scope) brake(group string) string {
	sick := s.machines.InGroup(group).Where(func(m inventory.Machine) bool {
		// While it brakes, Cluster API may never get round to calling a machine unhealthy.
		node := s.nodes[m.Node]
		return m.Unhealthy || m.Off || node != nil && inventory.ReadyCondition(node).Status == corev1.ConditionUnknown
	})
	for _, check := range s.healthChecks {
		if len(sick) > 0 && check.Labels[v1alpha1.GroupLabel] == group &&
			meta.IsStatusConditionFalse(check.Status.Conditions, clusterv1.MachineHealthCheckRemediationAllowedCondition) {
			return fmt.Sprintf("healing is held back, because more of the group %s is sick than its healthCheck.maxUnhealthy of %s allows: "+
				"mend the machines, or raise it", group, check.Spec.Remediation.TriggerIf.UnhealthyLessThanOrEqualTo)
		}
	}
	return ""
}

// mayMakeOutdated reports whether Cluster API may yet make one of a group's machines from another template.
// The machines do not show it: between one that went and its replacement, they are all as specified.
func (s *scope) mayMakeOutdated(workers render.Workers) bool {
	isOther := func(template clusterv1.MachineTemplateSpec) bool {
		return template.Spec.InfrastructureRef.Name != workers.Template.Name
	}
	live := s.deployments[workers.Name]
	return live == nil || isOther(live.Spec.Template) || slices.ContainsFunc(s.machineSets, func(set clusterv1.MachineSet) bool {
		return set.Labels[clusterv1.MachineDeploymentNameLabel] == live.Name && isOther(set.Spec.Template) && !isRetired(set)
	})
}

// isRetired reports whether a MachineSet's own controller has seen that it is to have no machines, and found none.
func isRetired(set clusterv1.MachineSet) bool {
	return set.DeletionTimestamp != nil ||
		ptr.Deref(set.Spec.Replicas, 0) == 0 && set.Status.ObservedGeneration >= set.Generation && ptr.Deref(set.Status.Replicas, 0) == 0
}

func (s *scope) isStep(machine inventory.Machine) bool {
	return s.step.Template != nil && machine.Template == s.step.Template.Name
}

// isFresh reports whether a machine has been looked at since the last request.
// Until then its status may date from the last time that a manager ran.
func (s *scope) isFresh(machine inventory.Machine) bool {
	return machine.HandledRequest == s.cluster.Annotations[v1alpha1.RequestAnnotation]
}

// notServing says why a machine is not a working node, if it is not.
func (s *scope) notServing(machine inventory.Machine) string {
	switch node := s.nodes[machine.Node]; {
	case !machine.Booted || machine.Phase == inventory.Deleting:
		return machine.Describe()
	case !s.isFresh(machine):
		return "checking " + machine.Name
	case s.nodes == nil:
		return errNoAPI.Error()
	case node == nil:
		return machine.Name + " has booted, and its Node has not registered"
	default:
		if problem := s.nodeProblem(node); problem != "" {
			return machine.Name + " is NotReady: " + problem
		}
		if machine.Phase != inventory.Ready && s.cluster.Spec.Network.CNI != v1alpha1.CNINone && s.power() == "" {
			return machine.Describe()
		}
		return ""
	}
}

func (s *scope) nodeProblem(node *corev1.Node) string {
	ready := inventory.ReadyCondition(node)
	switch {
	case ready.Status == corev1.ConditionTrue:
		return ""
	case ready.Status == corev1.ConditionFalse && s.cluster.Spec.Network.CNI == v1alpha1.CNINone:
		return "" // Only the user's own pod network can make it Ready.
	default:
		return inventory.NodeProblem(ready.Message)
	}
}

// nodeMatches reports whether a Node has the group's labels and taints, and no
// longer has those that the group has given up.
func nodeMatches(node *corev1.Node, group render.Group) bool {
	for key, value := range group.Labels {
		if have, ok := node.Labels[key]; !ok || have != value {
			return false
		}
	}
	for _, key := range listed(node, clusterv1.LabelsFromMachineAnnotation) {
		if _, wanted := group.Labels[key]; !wanted && !isClusterAPILabel(key) {
			return false
		}
	}
	wanted := sets.New[string]()
	for _, taint := range group.Taints {
		wanted.Insert(taint.Key + ":" + string(taint.Effect))
		if !slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool {
			return t.Key == taint.Key && t.Value == taint.Value && t.Effect == taint.Effect
		}) {
			return false
		}
	}
	return wanted.HasAll(listed(node, clusterv1.TaintsFromMachineAnnotation)...)
}

func isClusterAPILabel(key string) bool {
	return strings.Contains(key, clusterv1.GroupVersion.Group+"/") || key == clusterv1.MachineDeploymentUniqueLabel
}

func listed(node *corev1.Node, annotation string) []string {
	return strings.FieldsFunc(node.Annotations[annotation], func(r rune) bool { return r == ',' })
}

// rolloutProgress describes a group whose machines are all well, and too few, too many or too old.
func (s *scope) rolloutProgress(group string, counts v1alpha1.MachineCounts) string {
	var progress string
	switch {
	case counts.UpToDate < counts.Current:
		progress = fmt.Sprintf("%s: %d of %d machines are up to date", group, counts.UpToDate, counts.Current)
	case counts.Current != counts.Desired:
		progress = fmt.Sprintf("%s has %d of %d machines", group, counts.Current, counts.Desired)
	case group == v1alpha1.ControlPlaneGroup && s.renewingCertificates():
		progress = "replacing control-plane machines whose certificates are about to expire"
	default:
		return ""
	}
	if problem := s.controlPlaneHealth(); problem != "" && s.controlPlane != nil && counts.Current > 0 {
		return progress + "; " + problem
	}
	if unfit := s.machines.InGroup(group).Where(func(m inventory.Machine) bool { return m.Unfit != "" }); len(unfit) > 0 {
		newest := unfit[len(unfit)-1]
		return progress + "; " + newest.Name + " is not available: " + newest.Unfit
	}
	return progress
}

func (s *scope) renewingCertificates() bool {
	return slices.ContainsFunc(s.machines.InGroup(v1alpha1.ControlPlaneGroup), func(m inventory.Machine) bool {
		return m.NeedsRenewal(s.now)
	})
}

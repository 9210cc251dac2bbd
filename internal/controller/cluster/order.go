package cluster

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/inventory"
	"slipway.dev/slipway/internal/render"
)

// A change goes to external etcd, to the control plane, one minor at a time, to
// the add-ons, and to the workers. Each waits until those before it are healthy.
// Workers do not wait for add-ons to succeed: an add-on may need them to.

// controlPlaneHold says why the control plane may not move to its next version
// yet. Other changes are never held: they may be what mends it.
func (s *scope) controlPlaneHold() string {
	next := s.step.KubeadmControlPlane.Spec.Version
	if s.controlPlane == nil && s.etcd != nil && !s.etcd.Serves {
		return "waiting for etcd"
	}
	if s.controlPlane == nil || s.controlPlane.Spec.Version == next {
		return ""
	}
	if !s.assessEtcd().ok() {
		return "the upgrade to " + next + " waits for etcd"
	}
	if problem := s.controlPlaneHealth(); problem != "" {
		return "the upgrade to " + next + " waits for a healthy control plane: " + problem
	}
	return ""
}

// workersHold says why a group's machines may not be made anew yet.
func (s *scope) workersHold(workers render.Workers) string {
	live := s.deployments[workers.Name]
	switch {
	case live == nil && s.cluster.Status.ReadyGeneration == 0:
		return "" // In a new cluster, Cluster API lets workers join as soon as they can.
	case live != nil && live.DeletionTimestamp != nil:
		return "the group's earlier machines are still being removed"
	case live != nil && live.Spec.Template.Spec.InfrastructureRef.Name == workers.Template.Name:
		return ""
	}
	return s.awaitControlPlane()
}

// addonsHold says why add-ons may not be applied yet: they may need the new version's APIs.
func (s *scope) addonsHold() string {
	running := s.cluster.Status.KubernetesVersion
	if running == "" || running == s.target.ControlPlane.Template.Spec.Template.Spec.KubernetesVersion {
		return ""
	}
	return s.awaitControlPlane()
}

func (s *scope) awaitControlPlane() string {
	if !s.assess(s.target.ControlPlane.Group).ok() {
		return "waiting for the control plane to be up to date"
	}
	if problem := s.controlPlaneHealth(); problem != "" {
		return "waiting for a healthy control plane: " + problem
	}
	return ""
}

// canRemoveGroups reports whether the pods of a removed group have somewhere to
// go: a group that takes its place is whole first.
func (s *scope) canRemoveGroups() bool {
	return !slices.ContainsFunc(s.target.Workers, func(w render.Workers) bool {
		return s.assess(w.Group).counts.Ready < s.desiredCount(w.Name)
	})
}

// controlPlaneHealth says what ails the control plane as it now is, if anything.
func (s *scope) controlPlaneHealth() string {
	if s.controlPlane == nil {
		return "it does not exist"
	}
	for _, machine := range s.machines.InGroup(v1alpha1.ControlPlaneGroup) {
		if problem := s.notServing(machine); problem != "" {
			return problem
		}
	}
	if s.controlPlane.Status.ObservedGeneration < s.controlPlane.Generation {
		return "it has not been checked since it last changed"
	}
	checks := []string{controlplanev1.KubeadmControlPlaneControlPlaneComponentsHealthyCondition}
	if s.cluster.Spec.Etcd == nil {
		checks = append(checks, controlplanev1.KubeadmControlPlaneEtcdClusterHealthyCondition)
	}
	for _, check := range checks {
		switch condition := meta.FindStatusCondition(s.controlPlane.Status.Conditions, check); {
		case condition == nil:
			return "it has not been checked"
		case condition.Status != metav1.ConditionTrue:
			return check + ": " + inventory.OneLine(condition.Message)
		}
	}
	return ""
}

// desiredCount returns how many machines a group should have.
func (s *scope) desiredCount(group string) int32 {
	if group == v1alpha1.ControlPlaneGroup {
		return *s.cluster.Spec.ControlPlane.Count
	}
	i := slices.IndexFunc(s.cluster.Spec.Workers, func(w v1alpha1.WorkerGroup) bool { return w.Name == group })
	wanted, live := s.cluster.Spec.Workers[i], s.deployments[group]
	if bounds := wanted.Autoscaling; bounds != nil && live != nil && live.Spec.Replicas != nil {
		return min(max(*live.Spec.Replicas, bounds.MinCount), bounds.MaxCount)
	}
	return *wanted.Count
}

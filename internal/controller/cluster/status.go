package cluster

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/inventory"
	"slipway.dev/slipway/internal/kubeversion"
)

// status derives the Cluster's status from what was seen and done.
func (s *scope) status() v1alpha1.ClusterStatus {
	status := *s.cluster.Status.DeepCopy()
	status.ObservedGeneration = s.cluster.Generation
	status.HandledRequest = s.cluster.Annotations[v1alpha1.RequestAnnotation]
	status.KubernetesVersion = cmp.Or(s.runningVersion(), status.KubernetesVersion)
	if s.network != nil {
		status.Endpoint, status.PortMappings = s.network.Published, s.network.PortMappings
	}

	// The first part that is not ready speaks for the whole.
	whole := verdictOf(s.problem)
	if s.target != nil {
		controlPlane := s.assessControlPlane()
		status.ControlPlane = controlPlane.counts
		var workers verdict
		workers, status.Workers = s.assessWorkers()
		addons := verdictOf(s.addonsErr)
		s.setCondition(&status, v1alpha1.ControlPlaneReadyCondition, controlPlane)
		s.setCondition(&status, v1alpha1.WorkersReadyCondition, workers)
		s.setCondition(&status, v1alpha1.AddonsReadyCondition, addons)
		members := s.assessEtcd()
		if s.etcd != nil {
			status.Etcd = &members.counts
			s.setCondition(&status, v1alpha1.EtcdReadyCondition, members)
		}
		whole = firstOf(whole, members, controlPlane, workers, addons)
		status.Machines = inventory.Tally(status)
	}
	if err := s.machines.CheckCertificates(s.cluster.Name, s.now); err != nil && s.nodes == nil {
		whole.failed = err.Error()
	}

	if phase, reason, message := s.outOfService(); phase != "" {
		status.Phase = phase
		s.setReason(&status, v1alpha1.ReadyCondition, reason, message)
		return status
	}
	s.setCondition(&status, v1alpha1.ReadyCondition, whole)
	if whole.ok() {
		status.ReadyGeneration = s.cluster.Generation
	}
	status.Phase = phaseOf(whole, status)
	return status
}

// isNoNews reports whether a status differs from a Ready one only because a new manager has not
// connected yet. Without this, each change of leader would call every cluster Degraded for a moment.
func (s *scope) isNoNews(status v1alpha1.ClusterStatus) bool {
	last := s.cluster.Status
	return s.now.Before(s.memory.connectBy) && last.Phase == v1alpha1.ClusterReady && last.HandledRequest == status.HandledRequest &&
		status.Phase == v1alpha1.ClusterDegraded && meta.FindStatusCondition(status.Conditions, v1alpha1.ReadyCondition).Message == errNoAPI.Error()
}

func phaseOf(whole verdict, status v1alpha1.ClusterStatus) v1alpha1.ClusterPhase {
	switch {
	case whole.ok():
		return v1alpha1.ClusterReady
	case whole.failed != "":
		return v1alpha1.ClusterFailed
	case status.ReadyGeneration == 0:
		return v1alpha1.ClusterCreating
	case status.ReadyGeneration != status.ObservedGeneration:
		return v1alpha1.ClusterUpdating
	default:
		return v1alpha1.ClusterDegraded
	}
}

// outOfService describes a cluster that is not meant to be Ready. The phase is empty for any other.
func (s *scope) outOfService() (phase v1alpha1.ClusterPhase, reason, message string) {
	switch {
	case s.leaving() && s.problem != nil:
		return v1alpha1.ClusterPaused, v1alpha1.WaitingReason, s.problem.Error()
	case s.leaving():
		return v1alpha1.ClusterPaused, v1alpha1.MovingReason, "it is being moved; if no `slipway move` runs, run that again"
	case s.paused():
		return v1alpha1.ClusterPaused, v1alpha1.PausedReason, "remove the annotation " + v1alpha1.PausedAnnotation + " to resume"
	case s.cluster.DeletionTimestamp != nil:
		problem := verdictOf(s.problem)
		return v1alpha1.ClusterDeleting, v1alpha1.DeletingReason, cmp.Or(problem.failed, problem.waiting, "deleting the machines")
	case s.power() == v1alpha1.PowerOff:
		if running := s.machines.Where(func(m inventory.Machine) bool {
			return m.ProviderID != "" && (!s.isFresh(m) || !m.Off && m.Phase != inventory.Failed)
		}); len(running) > 0 {
			return v1alpha1.ClusterUpdating, v1alpha1.WaitingReason, "stopping " + running[0].Name
		}
		return v1alpha1.ClusterStopped, v1alpha1.StoppedReason, "its machines are powered off"
	case s.power() == v1alpha1.PowerOn:
		return v1alpha1.ClusterUpdating, v1alpha1.WaitingReason, cmp.Or(verdictOf(s.problem).waiting, "healing is off for work on the machines")
	case s.power() != "":
		problem := verdictOf(s.problem)
		return v1alpha1.ClusterUpdating, v1alpha1.WaitingReason, cmp.Or(problem.failed, problem.waiting, s.startPending, "starting")
	default:
		return "", "", ""
	}
}

func (s *scope) assessEtcd() verdict {
	if s.etcd == nil {
		return verdict{}
	}
	v := verdict{waiting: s.etcd.Waiting, failed: s.etcd.Failed, counts: s.etcd.Counts}
	// Only what a machine's driver has said since the last request is worth giving up for.
	if stale := s.machines.InGroup(v1alpha1.EtcdGroup).Where(func(m inventory.Machine) bool {
		return m.Phase != inventory.Deleting && !s.isFresh(m)
	}); len(stale) > 0 {
		v.waiting, v.failed = cmp.Or(v.waiting, "checking "+stale[0].Name), ""
	}
	return v
}

func (s *scope) assessControlPlane() verdict {
	v := s.assess(s.target.ControlPlane.Group)
	stopped := s.machines.InGroup(v1alpha1.ControlPlaneGroup).InPhase(inventory.Stopped)
	fewest, inWords := int32(3), "three"
	if s.cluster.Spec.Etcd != nil {
		fewest, inWords = 2, "two"
	}
	if len(stopped) > 0 && v.counts.Current < fewest && s.power() == "" && s.isFresh(stopped[0]) {
		v.failed = fmt.Sprintf("%s; a control plane of fewer than %s machines cannot heal: start the cluster, or restore a backup",
			stopped[0].Describe(), inWords)
	}
	// Until the first creation ends, Ready nodes are enough. After that a change is
	// done only when etcd and the components are healthy again.
	if v.ok() && s.cluster.Status.ReadyGeneration > 0 && s.cluster.Status.ReadyGeneration != s.cluster.Generation {
		v.waiting = s.controlPlaneHealth()
	}
	return v
}

func (s *scope) assessWorkers() (verdict, []v1alpha1.WorkerGroupStatus) {
	var all verdict
	var groups []v1alpha1.WorkerGroupStatus
	for _, workers := range s.target.Workers {
		v := s.assess(workers.Group)
		if v.ok() && s.mayMakeOutdated(workers) {
			v.waiting = "updating the group " + workers.Name
		}
		all = firstOf(all, v)
		groups = append(groups, v1alpha1.WorkerGroupStatus{Name: workers.Name, MachineCounts: v.counts})
	}
	wanted := func(group string) bool {
		return slices.ContainsFunc(groups, func(g v1alpha1.WorkerGroupStatus) bool { return g.Name == group })
	}
	for _, machine := range s.machines {
		if machine.IsWorker() && !wanted(machine.Group) {
			all = firstOf(all, verdict{waiting: "removing the group " + machine.Group + ": " + machine.Describe()})
		}
	}
	for group := range s.deployments {
		if !wanted(group) {
			all = firstOf(all, verdict{waiting: "removing a group"})
		}
	}
	return all, groups
}

// runningVersion returns the oldest version among the control-plane machines that have joined.
func (s *scope) runningVersion() string {
	var versions []kubeversion.Version
	for _, machine := range s.machines.InGroup(v1alpha1.ControlPlaneGroup) {
		if version, err := kubeversion.Parse(machine.KubernetesVersion); err == nil && machine.Node != "" {
			versions = append(versions, version)
		}
	}
	if len(versions) == 0 {
		return ""
	}
	return slices.MinFunc(versions, kubeversion.Version.Compare).String()
}

func verdictOf(err error) verdict {
	switch {
	case err == nil:
		return verdict{}
	case driver.IsRefused(err):
		return verdict{failed: inventory.OneLine(err.Error())}
	default:
		return verdict{waiting: inventory.OneLine(err.Error())}
	}
}

func firstOf(verdicts ...verdict) verdict {
	var first verdict
	for _, v := range verdicts {
		first.failed, first.waiting = cmp.Or(first.failed, v.failed), cmp.Or(first.waiting, v.waiting)
	}
	return first
}

func (s *scope) setCondition(status *v1alpha1.ClusterStatus, conditionType string, v verdict) {
	switch {
	case v.failed != "":
		s.setReason(status, conditionType, v1alpha1.FailedReason, v.failed)
	case v.waiting != "":
		s.setReason(status, conditionType, v1alpha1.WaitingReason, v.waiting)
	default:
		s.setReason(status, conditionType, v1alpha1.ReadyReason, "")
	}
}

func (s *scope) setReason(status *v1alpha1.ClusterStatus, conditionType, reason, message string) {
	const maxMessage = 4096
	condition := metav1.Condition{
		Type: conditionType, Status: metav1.ConditionFalse, ObservedGeneration: s.cluster.Generation,
		Reason: reason, Message: message[:min(len(message), maxMessage)],
	}
	if reason == v1alpha1.ReadyReason {
		condition.Status = metav1.ConditionTrue
	}
	meta.SetStatusCondition(&status.Conditions, condition)
}

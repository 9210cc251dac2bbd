package cluster

import (
	"context"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/inventory"
)

// finishStart lets healing resume once every machine that was a node is one
// again. Before that, Cluster API would see Nodes that have been silent for as
// long as the cluster was off, and replace them with their volumes.
func (r *Reconciler) finishStart(ctx context.Context, s *scope) error {
	if s.power() != v1alpha1.PowerStarting {
		s.memory.startingSince = time.Time{}
		return nil
	}
	if s.memory.startingSince.IsZero() {
		s.memory.startingSince = s.now
	}
	if s.startPending = s.awaitStart(r.heartbeats(ctx, s)); s.startPending != "" {
		return nil
	}
	if err := r.patch(ctx, s.cluster, func() { delete(s.cluster.Annotations, v1alpha1.PowerAnnotation) }); err != nil {
		return err
	}
	return r.applyCluster(ctx, s)
}

// awaitStart names a machine that is not back yet. A Node's status is as it was
// before the power went, so only a newer heartbeat counts.
func (s *scope) awaitStart(heartbeats map[string]time.Time) string {
	for _, machine := range s.machines {
		if machine.Node == "" || machine.Lost || machine.Phase == inventory.Deleting {
			continue // Only Cluster API can help these, once it is running again.
		}
		if problem := s.notServing(machine); problem != "" {
			return problem
		}
		if heartbeats[machine.Node].Before(s.memory.startingSince) {
			return "waiting for the kubelet of " + machine.Name + " to report"
		}
	}
	return ""
}

// heartbeats returns when each kubelet last renewed its lease, or nothing if that cannot be read.
func (r *Reconciler) heartbeats(ctx context.Context, s *scope) map[string]time.Time {
	beats := map[string]time.Time{}
	remote, err := r.Remotes.GetUncachedClient(ctx, s.key())
	if err != nil {
		return beats
	}
	var leases coordinationv1.LeaseList
	if err := remote.List(ctx, &leases, client.InNamespace(corev1.NamespaceNodeLease)); err != nil {
		return beats
	}
	for _, lease := range leases.Items {
		if lease.Spec.RenewTime != nil {
			beats[lease.Name] = lease.Spec.RenewTime.Time
		}
	}
	return beats
}

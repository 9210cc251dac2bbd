package cluster

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"slipway.dev/slipway/internal/driver"
)

// delete takes down a Cluster that was deleted through the API. Cluster API
// drains nothing in a cluster that is going, so no disruption budget blocks it.
// The garbage collector removes the templates and Secrets afterwards.
func (r *Reconciler) delete(ctx context.Context, s *scope) error {
	if s.capiCluster != nil {
		if s.capiCluster.DeletionTimestamp == nil {
			return client.IgnoreNotFound(r.Client.Delete(ctx, s.capiCluster))
		}
		// Only now is it safe to resume: nothing is healed in a cluster that is going.
		return client.IgnoreNotFound(r.pauseClusterAPI(ctx, s, false))
	}
	if err := driver.Destroy(ctx, s.driver, driver.OwnerOf(s.cluster)); err != nil {
		return err
	}
	r.memory.forget(s.cluster)
	return r.patch(ctx, s.cluster, func() { controllerutil.RemoveFinalizer(s.cluster, finalizer) })
}

package tenancy

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/virtual"
)

// finishPower ends a sleep's last pods, and a start once the cluster is back.
func (r *reconciler) finishPower(ctx context.Context, s *scope) error {
	if !s.asleep() {
		if s.cluster.Annotations[v1alpha1.PowerAnnotation] == "" || s.status().Phase != v1alpha1.ClusterReady {
			return nil
		}
		return r.patch(ctx, s.cluster, func() { delete(s.cluster.Annotations, v1alpha1.PowerAnnotation) })
	}
	// An agent would take the end of a tenant's pod for an eviction.
	if len(s.pods) > 0 {
		return fmt.Errorf("waiting for %s to stop", s.pods[0].Name)
	}
	left, err := r.sweep(ctx, &corev1.Pod{}, s.parts(virtual.RoleWorkload))
	if len(left) > 0 {
		err = errors.Join(err, fmt.Errorf("waiting for the %s to stop", left[0]))
	}
	return err
}

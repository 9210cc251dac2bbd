package tenancy

import (
	"context"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"slipway.dev/slipway/internal/usersecret"
)

// delete removes all that the host has of a cluster, and returns nil once that is done.
// It goes by the label alone, and so works whatever state the tenant's API is in.
func (r *reconciler) delete(ctx context.Context, s *scope) error {
	// Each stage would make the next one's objects again. The fence outlasts the pods,
	// and the record, by which all this is found, goes last.
	for _, stage := range [][]client.Object{
		{&appsv1.StatefulSet{}, &appsv1.DaemonSet{}},
		{&corev1.Pod{}},
		slices.Concat(appliedKinds(), []client.Object{
			&corev1.PersistentVolumeClaim{}, &coordinationv1.Lease{}, &discoveryv1.EndpointSlice{}, &schedulingv1.PriorityClass{},
		}),
		{&corev1.ConfigMap{}},
	} {
		var left []string
		for _, kind := range stage {
			found, err := r.sweep(ctx, kind, s.parts(), client.GracePeriodSeconds(1))
			if err != nil {
				return err
			}
			left = append(left, found...)
		}
		if len(left) > 0 {
			return fmt.Errorf("waiting for %d objects to go, such as the %s", len(left), left[0])
		}
	}
	if err := usersecret.Release(ctx, r.client, r.client, s.cluster); err != nil {
		return err
	}
	r.memory.forget(s.cluster.UID)
	return r.patch(ctx, s.cluster, func() { controllerutil.RemoveFinalizer(s.cluster, finalizer) })
}

// sweep deletes the selected objects of a kind, and names those that there were.
func (r *reconciler) sweep(ctx context.Context, kind client.Object, selected []client.ListOption, options ...client.DeleteOption) (names []string, err error) {
	found, err := r.list(ctx, r.client, kind, selected)
	for i := range found {
		names = append(names, found[i].Kind+" "+found[i].Name)
		if found[i].DeletionTimestamp == nil || len(options) > 0 && found[i].DeletionGracePeriodSeconds != nil && *found[i].DeletionGracePeriodSeconds > 1 {
			err = errors.Join(err, r.remove(ctx, &found[i], options...))
		}
	}
	return names, err
}

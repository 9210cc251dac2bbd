package machine

import (
	"context"
	"errors"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
)

// releasePatience is short, since a lease that is not released runs out by itself.
const releasePatience = 3 * time.Second

// releaseLeases frees the leaders' places that a control-plane machine held when it went, so that the cluster
// is not without a scheduler and controllers until they run out. Only a machine that is gone is sure to lead no more.
func (r *Reconciler) releaseLeases(ctx context.Context, s scope) {
	if s.cluster.DeletionTimestamp != nil || s.machine.Spec.Group != v1alpha1.ControlPlaneGroup {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, releasePatience)
	defer cancel()
	remote, err := r.Remotes.GetUncachedClient(ctx, client.ObjectKeyFromObject(s.cluster))
	if err == nil {
		err = errors.Join(release(ctx, remote, "kube-controller-manager", s.machine.Name), release(ctx, remote, "kube-scheduler", s.machine.Name))
	}
	if err != nil {
		ctrl.LoggerFrom(ctx).Info("The machine's leases are left to run out", "err", err.Error())
	}
}

func release(ctx context.Context, api client.Client, name, machine string) error {
	lease := &coordinationv1.Lease{}
	if err := api.Get(ctx, client.ObjectKey{Namespace: metav1.NamespaceSystem, Name: name}, lease); err != nil {
		return client.IgnoreNotFound(err)
	}
	// A holder calls itself by its host's name and a UUID.
	if !strings.HasPrefix(ptr.Deref(lease.Spec.HolderIdentity, ""), machine+"_") {
		return nil
	}
	lease.Spec.HolderIdentity = new("")
	return api.Update(ctx, lease) // This fails if another has taken it meanwhile.
}

package components

import (
	"context"
	"errors"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/home"
	"slipway.dev/slipway/internal/driver/remote"
)

// upkeep keeps the components true to what changes after they are installed.
type upkeep struct {
	client client.Client
	// machines is nil for VMs, which need no bundles.
	machines *remote.Client
	home     home.Home
}

func (u upkeep) run(ctx context.Context) error {
	return errors.Join(u.recordBundles(ctx), u.tolerateTaints(ctx))
}

func (u upkeep) recordBundles(ctx context.Context) error {
	if u.machines == nil {
		return nil
	}
	cached, err := u.machines.Bundles(ctx)
	if err != nil {
		return err
	}
	if recorded, err := ReadBundles(ctx, u.client); err == nil && maps.Equal(recorded, cached) {
		return nil
	}
	return u.client.Update(ctx, configMap(bundlesName, cached))
}

// tolerateTaints keeps a new taint on the control plane from leaving the manager nowhere to run.
func (u upkeep) tolerateTaints(ctx context.Context) error {
	cluster, deployment := &v1alpha1.Cluster{}, &appsv1.Deployment{ObjectMeta: metaOf(managerName)}
	if err := u.client.Get(ctx, client.ObjectKey{Namespace: u.home.Namespace, Name: u.home.Name}, cluster); err != nil {
		return client.IgnoreNotFound(err)
	}
	if err := u.client.Get(ctx, client.ObjectKeyFromObject(deployment), deployment); err != nil {
		return err
	}
	before, pod := deployment.DeepCopy(), &deployment.Spec.Template.Spec
	for _, toleration := range tolerations(cluster) {
		if !slices.Contains(pod.Tolerations, toleration) {
			pod.Tolerations = append(pod.Tolerations, toleration)
		}
	}
	if len(pod.Tolerations) == len(before.Spec.Template.Spec.Tolerations) {
		return nil
	}
	return u.client.Patch(ctx, deployment, client.MergeFrom(before))
}

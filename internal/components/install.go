package components

import (
	"context"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller"
	"slipway.dev/slipway/internal/controller/crd"
)

// Install makes or updates the components. It does not wait for the manager. applied is told of each object.
func Install(ctx context.Context, c client.Client, spec Spec, applied func(name string)) error {
	if _, err := crd.Install(ctx, c); err != nil {
		return err
	}
	return applyAll(ctx, c, spec.objects(), applied)
}

func applyAll(ctx context.Context, c client.Client, objects []client.Object, applied func(name string)) error {
	for _, object := range objects {
		kind, err := c.GroupVersionKindFor(object)
		if err != nil {
			return err
		}
		object.GetObjectKind().SetGroupVersionKind(kind)
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
		if err == nil {
			err = c.Apply(ctx, client.ApplyConfigurationFromUnstructured(&unstructured.Unstructured{Object: fields}),
				client.FieldOwner("slipway"), client.ForceOwnership)
		}
		if err != nil {
			return fmt.Errorf("install the %s %s: %w", kind.Kind, object.GetName(), err)
		}
		applied(kind.Kind + "/" + object.GetName())
	}
	return nil
}

// Halt removes the manager and its webhooks, and leaves the objects that it managed.
func Halt(ctx context.Context, c client.Client) error {
	return errors.Join(
		client.IgnoreNotFound(c.Delete(ctx, &appsv1.Deployment{ObjectMeta: metaOf(managerName)})),
		client.IgnoreNotFound(c.Delete(ctx, &coordinationv1.Lease{ObjectMeta: metaOf(managerName)})),
		controller.RemoveWebhooks(ctx, c),
	)
}

// Uninstall removes the components from a cluster that no longer manages any.
// The CRDs stay: removing one would take whatever has been written since with it.
func Uninstall(ctx context.Context, c client.Client, cluster *v1alpha1.Cluster) error {
	for _, object := range slices.Backward(Spec{Cluster: cluster}.objects()) {
		// The namespace stays too, since nothing could be installed again until it had gone.
		if _, isNamespace := object.(*corev1.Namespace); isNamespace {
			object = &corev1.Secret{ObjectMeta: metaOf(webhooksName)}
		}
		if err := c.Delete(ctx, object); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("remove %s: %w", object.GetName(), err)
		}
	}
	return nil
}

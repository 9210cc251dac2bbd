// Package admission holds a Cluster written by kubectl or Flux to the same
// rules as one given to the command line.
package admission

import (
	"context"
	"encoding/json"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/identity"
	"slipway.dev/slipway/internal/pins"
	"slipway.dev/slipway/internal/spec"
)

// Register serves the Cluster's webhooks.
func Register(mgr ctrl.Manager) error {
	return ctrl.NewWebhookManagedBy(mgr, &v1alpha1.Cluster{}).WithDefaulter(clusters{}).WithValidator(clusters{}).Complete()
}

type clusters struct{}

func (clusters) Default(ctx context.Context, cluster *v1alpha1.Cluster) error {
	request, err := admission.RequestFromContext(ctx)
	if err != nil {
		return err
	}
	if raw := request.OldObject.Raw; len(raw) > 0 {
		old := &v1alpha1.Cluster{}
		if err := json.Unmarshal(raw, old); err != nil {
			return err
		}
		identity.Inherit(cluster, old)
	}
	identity.Assign(cluster)
	spec.Default(cluster)
	return nil
}

func (clusters) ValidateCreate(_ context.Context, cluster *v1alpha1.Cluster) (admission.Warnings, error) {
	return nil, invalid(cluster, problems(cluster))
}

func (clusters) ValidateUpdate(_ context.Context, old, updated *v1alpha1.Cluster) (admission.Warnings, error) {
	errs := slices.Concat(spec.ValidateUpdate(old, updated), pins.Downgrades(old, updated))
	// A rule that is newer than the object must not keep it from being paused or deleted.
	if !equality.Semantic.DeepEqual(old.Spec, updated.Spec) {
		errs = append(errs, problems(updated)...)
	}
	return nil, invalid(updated, errs)
}

func (clusters) ValidateDelete(context.Context, *v1alpha1.Cluster) (admission.Warnings, error) {
	return nil, nil
}

func problems(cluster *v1alpha1.Cluster) field.ErrorList {
	return slices.Concat(spec.Validate(cluster), identity.Validate(cluster), spec.Blockers(cluster), spec.Unavailable(cluster))
}

func invalid(cluster *v1alpha1.Cluster, errs field.ErrorList) error {
	if len(errs) == 0 {
		return nil
	}
	return apierrors.NewInvalid(v1alpha1.GroupVersion.WithKind(v1alpha1.ClusterKind).GroupKind(), cluster.Name, errs)
}

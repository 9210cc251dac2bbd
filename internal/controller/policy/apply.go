package policy

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
)

// apply returns the result of each step. A refused quota does not hold back the Pod Security level.
func (r *reconciler) apply(ctx context.Context, namespace *corev1.Namespace, g *goal) []error {
	results := []error{r.keepQuota(ctx, namespace.Name, g.quota), r.keepLimitRange(ctx, namespace.Name, g.limitRange)}
	// A namespace keeps its marks until it is rid of the objects, which keeps a deleted policy there to say why.
	if g.namespace.Annotations[appliedAnnotation] == "" && errors.Join(results...) != nil {
		return results
	}
	return append(results, r.keepNamespace(ctx, namespace, g.namespace))
}

func (r *reconciler) keepNamespace(ctx context.Context, have, want *corev1.Namespace) error {
	if equality.Semantic.DeepEqual(have.ObjectMeta, want.ObjectMeta) {
		return nil
	}
	// Without the lock, a stale copy could make a policy's level pass for the namespace's own.
	return r.client.Patch(ctx, want, client.MergeFromWithOptions(have, client.MergeFromWithOptimisticLock{}))
}

func (r *reconciler) keepQuota(ctx context.Context, namespace string, want *corev1.ResourceQuota) error {
	return keep(ctx, r, namespace, want, func(next *corev1.ResourceQuota) bool {
		scopes := sets.New(next.Spec.Scopes...) // They cannot be edited.
		next.Spec = want.Spec
		return scopes.Equal(sets.New(want.Spec.Scopes...))
	})
}

func (r *reconciler) keepLimitRange(ctx context.Context, namespace string, want *corev1.LimitRange) error {
	return keep(ctx, r, namespace, want, func(next *corev1.LimitRange) bool {
		next.Spec = want.Spec
		return true
	})
}

// keep gives a namespace its one object of a kind, or with nil takes that away.
// edit carries the spec over, and reports whether an update can do so.
func keep[T any, P interface {
	*T
	client.Object
}](ctx context.Context, r *reconciler, namespace string, want P, edit func(next P) bool) error {
	have := P(new(T))
	err := r.cache.Get(ctx, client.ObjectKey{Namespace: namespace, Name: objectName}, have)
	switch {
	case client.IgnoreNotFound(err) != nil:
		return err
	case want == nil:
		return r.removeOwn(ctx, have)
	case err != nil:
		return r.client.Create(ctx, want)
	}
	next := have.DeepCopyObject().(P)
	if !edit(next) {
		return r.replace(ctx, have, want)
	}
	next.SetLabels(labels.Merge(next.GetLabels(), want.GetLabels()))
	if equality.Semantic.DeepEqual(have, next) {
		return nil
	}
	return r.client.Update(ctx, next)
}

// replace keeps the old object if the API server would refuse the new one.
func (r *reconciler) replace(ctx context.Context, have, want client.Object) error {
	trial := want.DeepCopyObject().(client.Object)
	if err := r.client.Create(ctx, trial, client.DryRunAll); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	if err := r.remove(ctx, have); err != nil {
		return err
	}
	return r.client.Create(ctx, want)
}

// removeOwn spares an object of the same name that no policy made.
func (r *reconciler) removeOwn(ctx context.Context, have client.Object) error {
	if policyOf(have) == "" {
		return nil
	}
	return r.remove(ctx, have)
}

func (r *reconciler) remove(ctx context.Context, have client.Object) error {
	return client.IgnoreNotFound(r.client.Delete(ctx, have, client.Preconditions{UID: new(have.GetUID())}))
}

func policyOf(object client.Object) string { return object.GetLabels()[v1alpha1.PolicyLabel] }

package tenancy

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/virtual"
)

// appliedKinds are those that the controller keeps as rendered, and prunes.
func appliedKinds() []client.Object {
	return []client.Object{
		&appsv1.StatefulSet{}, &appsv1.DaemonSet{}, &corev1.Secret{}, &corev1.Service{}, &corev1.ServiceAccount{}, &networkingv1.Ingress{},
		&networkingv1.NetworkPolicy{}, &policyv1.PodDisruptionBudget{}, &rbacv1.RoleBinding{}, &rbacv1.ClusterRoleBinding{},
	}
}

type objectKey struct{ kind, name string }

// appliedVersion tells that neither the wanted object nor the host's has changed since it was applied.
type appliedVersion struct {
	digest  [sha256.Size]byte
	version string
}

// versionOf leaves out changes of status, where a kind tells them apart.
func versionOf(object metav1.Object) string {
	if generation := object.GetGeneration(); generation > 0 {
		return string(object.GetUID()) + "/" + strconv.FormatInt(generation, 10)
	}
	return object.GetResourceVersion()
}

// metadataOf returns an empty object of the same kind, for reading metadata into.
func (r *reconciler) metadataOf(object client.Object) *metav1.PartialObjectMetadata {
	kind, _ := r.client.GroupVersionKindFor(object) // The scheme has every built-in kind.
	partial := &metav1.PartialObjectMetadata{}
	partial.SetGroupVersionKind(kind)
	return partial
}

// apply makes the host's objects as rendered. It writes nothing while they are.
func (r *reconciler) apply(ctx context.Context, s *scope, objects ...client.Object) error {
	for _, object := range objects {
		live := r.metadataOf(object)
		key := objectKey{live.Kind, object.GetName()}
		s.applied[key] = true
		data, _ := json.Marshal(object) // API types always encode.
		err := r.cache.Get(ctx, client.ObjectKeyFromObject(object), live)
		if s.memory.applied[key] == (appliedVersion{sha256.Sum256(data), versionOf(live)}) {
			continue
		}
		version, err := r.write(ctx, object, err != nil || live.Labels[virtual.TenantLabel] != s.id())
		if err != nil {
			return err
		}
		s.memory.applied[key] = appliedVersion{sha256.Sum256(data), version}
	}
	return nil
}

// write applies one object, and returns its version. One that may be new must not take the place of somebody else's.
func (r *reconciler) write(ctx context.Context, object client.Object, mayBeNew bool) (string, error) {
	live := r.metadataOf(object)
	kind := live.GroupVersionKind()
	if mayBeNew {
		switch err := r.client.Get(ctx, client.ObjectKeyFromObject(object), live); {
		case client.IgnoreNotFound(err) != nil:
			return "", err
		case err == nil && live.Labels[virtual.TenantLabel] != object.GetLabels()[virtual.TenantLabel]:
			return "", driver.Refusef("the %s %s exists, and is not this cluster's; remove it, or give the cluster another name", kind.Kind, object.GetName())
		}
	}
	object.GetObjectKind().SetGroupVersionKind(kind)
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return "", err
	}
	delete(fields, "status")
	applied := &unstructured.Unstructured{Object: fields}
	err = r.client.Apply(ctx, client.ApplyConfigurationFromUnstructured(applied), client.FieldOwner(virtual.ControllerName), client.ForceOwnership)
	if apierrors.IsInvalid(err) {
		return "", driver.Refusef("the host refuses the %s %s: %v", kind.Kind, object.GetName(), err)
	} else if err != nil {
		return "", fmt.Errorf("write the %s %s: %w", kind.Kind, object.GetName(), err)
	}
	return versionOf(applied), nil
}

// list returns the metadata of one kind of object.
func (r *reconciler) list(ctx context.Context, from client.Reader, kind client.Object, options []client.ListOption) ([]metav1.PartialObjectMetadata, error) {
	gvk := r.metadataOf(kind).GroupVersionKind()
	if namespaced, err := r.client.IsObjectNamespaced(kind); err != nil {
		return nil, err
	} else if !namespaced {
		options = append(options, client.InNamespace(""))
	}
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(gvk.GroupVersion().WithKind(gvk.Kind + "List"))
	err := from.List(ctx, list, options...)
	for i := range list.Items {
		list.Items[i].SetGroupVersionKind(gvk)
	}
	return list.Items, err
}

// remove deletes just the object that was seen, and no successor of its name.
func (r *reconciler) remove(ctx context.Context, object client.Object, options ...client.DeleteOption) error {
	err := r.client.Delete(ctx, object, append(options, client.Preconditions{UID: new(object.GetUID())})...)
	if apierrors.IsConflict(err) {
		return nil
	}
	return client.IgnoreNotFound(err)
}

// prune deletes what an earlier spec had, and this reconcile has not applied.
func (r *reconciler) prune(ctx context.Context, s *scope) error {
	var errs []error
	for _, kind := range appliedKinds() {
		found, err := r.list(ctx, r.cache, kind, s.parts(virtual.RoleServer, virtual.RoleAgent))
		for i := range found {
			if key := (objectKey{found[i].Kind, found[i].Name}); !s.applied[key] {
				delete(s.memory.applied, key)
				err = errors.Join(err, r.remove(ctx, &found[i]))
			}
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// prunePriorities deletes the copies that the agents have lost the right to delete themselves.
func (r *reconciler) prunePriorities(ctx context.Context, s *scope) error {
	if s.in.SyncsPriorities() {
		s.memory.hasNoPriorities = false
	} else if !s.memory.hasNoPriorities {
		found, err := r.sweep(ctx, &schedulingv1.PriorityClass{}, s.parts())
		s.memory.hasNoPriorities = err == nil && len(found) == 0
		return err
	}
	return nil
}

func (r *reconciler) applyRules(ctx context.Context, s *scope) error {
	return r.apply(ctx, s, append(append(s.in.Network(), s.in.AgentRights()...), s.servers().Budget())...)
}

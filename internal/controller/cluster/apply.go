package cluster

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/render"
)

const fieldOwner = client.FieldOwner("slipway")

// apply makes objects as rendered, in order. An object that neither Slipway nor
// anyone else has changed since the last time costs no request.
func (r *Reconciler) apply(ctx context.Context, s *scope, objects ...client.Object) error {
	for _, object := range objects {
		kind := object.GetObjectKind().GroupVersionKind().Kind
		if err := r.applyOne(ctx, s, object); err != nil {
			err = fmt.Errorf("apply the %s %s: %w", kind, object.GetName(), err)
			if apierrors.IsInvalid(err) {
				return &driver.RefusedError{Err: err}
			}
			return err
		}
	}
	return nil
}

func (r *Reconciler) applyOne(ctx context.Context, s *scope, object client.Object) error {
	object.SetOwnerReferences(render.OwnedBy(s.cluster))
	gvk := object.GetObjectKind().GroupVersionKind()
	id := gvk.GroupKind().String() + "/" + object.GetName()
	digest, err := digestOf(object)
	if err != nil {
		return err
	}

	live := object.DeepCopyObject().(client.Object)
	err = r.Cache.Get(ctx, client.ObjectKeyFromObject(object), live)
	if _, isSecret := object.(*corev1.Secret); isSecret && apierrors.IsNotFound(err) {
		err = r.Live.Get(ctx, client.ObjectKeyFromObject(object), live) // A user's own are not cached.
	}
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	if err == nil {
		// The cluster "a" with a group "b-c" and the cluster "a-b" with a group "c" render the same name.
		if other := live.GetLabels()[clusterv1.ClusterNameLabel]; other != s.cluster.Name {
			return driver.Refusef("it exists and does not belong to this cluster; rename the group or the cluster")
		}
		if last := s.memory.applied[id]; last.digest == digest && last.uid == live.GetUID() && live.GetGeneration() <= last.generation {
			return nil
		}
	}

	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return err
	}
	applied := &unstructured.Unstructured{Object: fields}
	if err := r.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(applied), fieldOwner, client.ForceOwnership); err != nil {
		return err
	}
	s.memory.applied[id] = appliedRecord{digest: digest, uid: applied.GetUID(), generation: applied.GetGeneration()}
	return nil
}

func digestOf(value any) (string, error) {
	data, err := json.Marshal(value)
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:]), err
}

package tenancy

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/internal/virtual/keys"
	"slipway.dev/slipway/internal/virtual/objects"
)

// filesAnnotation on a pod is the digest of its Secret. A change of the pod has kubelet update its volumes at once.
const filesAnnotation = "slipway.dev/files"

func (r *reconciler) announceFiles(ctx context.Context, s *scope, g *group, files keys.Files) error {
	data, _ := json.Marshal(files) // Bytes always encode.
	digest := fmt.Sprintf("%.8x", sha256.Sum256(data))
	for _, pod := range s.podsOf(g.Name) {
		if err := r.annotate(ctx, &pod, filesAnnotation, digest); err != nil {
			return err
		}
	}
	return nil
}

func (r *reconciler) annotate(ctx context.Context, pod *corev1.Pod, key, value string) error {
	if pod.Annotations[key] == value {
		return nil
	}
	annotated := pod.DeepCopy()
	metav1.SetMetaDataAnnotation(&annotated.ObjectMeta, key, value)
	return client.IgnoreNotFound(r.client.Patch(ctx, annotated, client.MergeFrom(pod)))
}

// statefulSet returns a group's as it is, or nil.
func (r *reconciler) statefulSet(ctx context.Context, g *group) (*appsv1.StatefulSet, error) {
	live := &appsv1.StatefulSet{}
	if err := r.client.Get(ctx, client.ObjectKey{Namespace: g.Meta.Namespace, Name: g.Meta.Name}, live); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return live, nil
}

func replicasOf(set *appsv1.StatefulSet) int {
	if set == nil {
		return 0
	}
	return int(ptr.Deref(set.Spec.Replicas, 0))
}

// applySet keeps a group's StatefulSet, and replaces those of its pods that may go now. live is the set as it was, or nil.
func (r *reconciler) applySet(ctx context.Context, s *scope, g *group, live *appsv1.StatefulSet, replicas int, steady bool) error {
	wanted := s.in.StatefulSet(g.Group, int32(replicas))
	if live != nil && len(live.Spec.VolumeClaimTemplates) > 0 && len(wanted.Spec.VolumeClaimTemplates) > 0 {
		// This cannot change, so the claims themselves are resized.
		wanted.Spec.VolumeClaimTemplates[0].Spec.Resources = live.Spec.VolumeClaimTemplates[0].Spec.Resources
	}
	if err := r.apply(ctx, s, wanted); err != nil {
		return err
	}
	// Until the host's controller has seen the template, it would make the pod again as it was.
	if g.set = wanted; live == nil || live.Status.ObservedGeneration != live.Generation || live.Spec.Template.Annotations[objects.DigestAnnotation] != g.Digest() {
		return nil
	}
	going := toReplace(s.views(g), replicas, steady)
	for i := range s.pods {
		if pod := &s.pods[i]; slices.Contains(going, pod.Name) {
			if err := r.remove(ctx, pod); err != nil {
				return err
			}
			pod.DeletionTimestamp = &metav1.Time{Time: s.now}
		}
	}
	return nil
}

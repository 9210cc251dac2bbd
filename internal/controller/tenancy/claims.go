package tenancy

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/virtual"
	"slipway.dev/slipway/internal/virtual/objects"
)

// tendClaims deletes those of the pods that have gone for good, and gives the rest the spec's size.
func (r *reconciler) tendClaims(ctx context.Context, s *scope) error {
	size := s.in.Cluster.Spec.Provider.Virtual.Storage.Size
	if size == nil || s.asleep() || s.restoring() {
		return nil
	}
	var claims corev1.PersistentVolumeClaimList
	errs := []error{r.client.List(ctx, &claims, s.parts(virtual.RoleServer, virtual.RoleAgent)...)}
	for i := range claims.Items {
		claim := &claims.Items[i]
		user := slices.IndexFunc(s.pods, func(pod corev1.Pod) bool { return objects.ClaimName(pod.Name) == claim.Name })
		switch {
		case claim.DeletionTimestamp != nil:
		case user < 0 && !s.wants(claim.Labels[v1alpha1.GroupLabel], ordinalOf(claim.Name)):
			errs = append(errs, r.remove(ctx, claim))
		case s.isStranded(claim):
			pod := &s.pods[user]
			r.events.Eventf(s.cluster, nil, corev1.EventTypeNormal, "Stranded", "Replace", "%s starts afresh, since its volume is on a node that takes no pods", pod.Name)
			errs = append(errs, r.remove(ctx, claim), r.remove(ctx, pod))
		case claim.Spec.Resources.Requests.Storage().Cmp(*size) > 0:
			return driver.Refusef("the claim %s cannot shrink to %s; put storage.size back to %s", claim.Name, size, claim.Spec.Resources.Requests.Storage())
		case claim.Status.Phase == corev1.ClaimBound && claim.Spec.Resources.Requests.Storage().Cmp(*size) < 0:
			before := claim.DeepCopy()
			claim.Spec.Resources.Requests[corev1.ResourceStorage] = *size
			if err := r.client.Patch(ctx, claim, client.MergeFrom(before)); apierrors.IsForbidden(err) || apierrors.IsInvalid(err) {
				return driver.Refusef("the host cannot grow the claim %s to %s; put storage.size back: %v", claim.Name, size, err)
			} else if err != nil {
				return err
			}
		}
	}
	return errors.Join(errs...)
}

// isStranded reports whether a server cannot be placed because of where its claim is, and the others can give it etcd's data again.
func (s *scope) isStranded(claim *corev1.PersistentVolumeClaim) bool {
	home := claim.Annotations[virtual.SelectedNodeAnnotation]
	i := slices.IndexFunc(s.hostNodes, func(node corev1.Node) bool { return node.Name == home })
	// In virtual mode it also holds the tenant's volumes, and a drained node may come back.
	if home == "" || i >= 0 && (!s.hostNodes[i].Spec.Unschedulable || !s.shared()) {
		return false
	}
	var stuck bool
	var serving int
	for _, pod := range s.podsOf(v1alpha1.ControlPlaneGroup) {
		if objects.ClaimName(pod.Name) == claim.Name {
			stuck = slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Reason == corev1.PodReasonUnschedulable })
		} else if state := s.members[pod.Name]; pod.DeletionTimestamp == nil && state.HasLeader && slices.Contains(state.Members, pod.Name) {
			serving++
		}
	}
	return stuck && 2*serving > s.memberCount
}

// wants reports whether a StatefulSet is to have a pod at this step.
func (s *scope) wants(group string, ordinal int) bool {
	g := s.group(group)
	if g == nil {
		return false
	}
	count := int(g.Count)
	if g.IsServers() {
		count = s.memberCount
	}
	return ordinal < max(count, replicasOf(g.set))
}

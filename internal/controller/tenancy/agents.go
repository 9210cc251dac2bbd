package tenancy

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
)

func (r *reconciler) tendAgents(ctx context.Context, s *scope) error {
	tend := r.tendNodeAgents
	if s.shared() {
		tend = r.tendSharedAgents
	}
	for _, g := range s.groups[1:] {
		held, err := r.secret(ctx, s, g.Meta.Name)
		if err == nil {
			err = tend(ctx, s, g, held)
		}
		if err != nil {
			return err
		}
	}
	// A group that has left the spec stays until its nodes are drained.
	for _, pod := range s.pods {
		name := pod.Labels[v1alpha1.GroupLabel]
		if s.group(name) != nil || s.shared() {
			continue
		}
		drained, err := r.drain(ctx, s, pod.Name, nil)
		if err != nil {
			return err
		}
		if !drained {
			s.applied[objectKey{"StatefulSet", s.names().Group(name)}], s.applied[objectKey{"Secret", s.names().Group(name)}] = true, true
		}
	}
	return nil
}

func (r *reconciler) tendSharedAgents(ctx context.Context, s *scope, g *group, held *corev1.Secret) error {
	if err := r.applyFiles(ctx, s, g, held, 0, nil); err != nil || s.asleep() || s.restoring() {
		return err // Not applied, the DaemonSet is pruned.
	}
	if err := r.apply(ctx, s, g.DaemonSet()); err != nil {
		return err
	}
	g.daemon = &appsv1.DaemonSet{}
	return r.client.Get(ctx, client.ObjectKey{Namespace: g.Meta.Namespace, Name: g.Meta.Name}, g.daemon)
}

func (r *reconciler) tendNodeAgents(ctx context.Context, s *scope, g *group, held *corev1.Secret) error {
	live, err := r.statefulSet(ctx, g)
	if err != nil {
		return err
	}
	replicas := int(g.Count)
	for ordinal := replicas; ordinal < replicasOf(live); ordinal++ {
		if drained, err := r.drain(ctx, s, g.PodName(ordinal), g.Spec.Rollout.DrainTimeout); err != nil {
			return err
		} else if !drained {
			replicas = ordinal + 1
		}
	}
	if err := r.applyFiles(ctx, s, g, held, replicas, nil); err != nil {
		return err
	}
	if s.asleep() || s.restoring() {
		replicas = 0
	}
	serversDone := !slices.ContainsFunc(s.views(s.servers()), func(pod podView) bool { return !pod.ready || !pod.upToDate || pod.deleting })
	return r.applySet(ctx, s, g, live, replicas, serversDone && s.nodes != nil)
}

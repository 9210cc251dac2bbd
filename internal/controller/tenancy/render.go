package tenancy

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/virtual"
	"slipway.dev/slipway/internal/virtual/fit"
	"slipway.dev/slipway/internal/virtual/objects"
)

func (r *reconciler) render(ctx context.Context, s *scope) (err error) {
	s.in.Secrets = map[string]*corev1.Secret{}
	for _, mirror := range s.in.Cluster.Spec.RegistryMirrors {
		if ref := mirror.CredentialsRef; ref != nil {
			if s.in.Secrets[ref.Name], err = r.secret(ctx, s, ref.Name); err != nil {
				return err
			}
		}
	}
	agentsLag := slices.ContainsFunc(s.pods, func(pod corev1.Pod) bool {
		return pod.Labels[virtual.RoleLabel] == virtual.RoleAgent && fit.Lags(s.in.Cluster, pod.Labels[v1alpha1.GroupLabel], pod.Annotations[objects.VersionAnnotation])
	})
	if s.in.Versions, err = fit.VersionsNow(s.in.Cluster, agentsLag); err != nil {
		return &driver.RefusedError{Err: err}
	}
	groups, err := s.in.Groups()
	if err != nil {
		return &driver.RefusedError{Err: err}
	}
	for _, g := range groups {
		s.groups = append(s.groups, &group{Group: g})
	}
	s.checkFence()
	return nil
}

// checkFence refuses to call a tenant isolated whose fence is around other addresses than the host's pods have.
func (s *scope) checkFence() {
	for _, pod := range s.pods {
		address, err := netip.ParseAddr(pod.Status.PodIP)
		if err == nil && s.in.Fence != nil && !s.in.Fence.Closes(address) {
			s.refusal = errors.Join(s.refusal, fmt.Errorf("the tenant is not isolated, since the host has pods outside the ranges of its Nodes, as at %s; "+
				"name their ranges with `slipway prepare host --pod-range`", address))
			return
		}
	}
}

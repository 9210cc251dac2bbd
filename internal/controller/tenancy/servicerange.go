package tenancy

import (
	"context"
	"fmt"
	"net/netip"
	"regexp"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/virtual"
)

var validRange = regexp.MustCompile(`range of valid IPs is (\S+/\d+)`)

// hostServiceRange asks a host that is older than the ServiceCIDR API for a Service that it cannot have, and reads the refusal.
func (r *reconciler) hostServiceRange(ctx context.Context, s *scope) (netip.Prefix, error) {
	ranges := &networkingv1.ServiceCIDR{}
	if err := r.client.Get(ctx, client.ObjectKey{Name: "kubernetes"}, ranges); err == nil {
		return netip.ParsePrefix(ranges.Spec.CIDRs[0])
	} else if !meta.IsNoMatchError(err) && client.IgnoreNotFound(err) != nil {
		return netip.Prefix{}, err
	}
	refusal := r.client.Create(ctx, &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: virtual.SystemNamespace, Name: "range-of-" + s.names().API()},
		Spec:       corev1.ServiceSpec{ClusterIP: "192.0.2.1", Ports: []corev1.ServicePort{{Port: 1}}},
	})
	if found := validRange.FindStringSubmatch(fmt.Sprint(refusal)); found != nil {
		return netip.ParsePrefix(found[1])
	}
	if refusal != nil && !apierrors.IsInvalid(refusal) && !apierrors.IsForbidden(refusal) && !apierrors.IsAlreadyExists(refusal) {
		return netip.Prefix{}, fmt.Errorf("ask the host for the range of its Services: %w", refusal)
	}
	return netip.Prefix{}, driver.Refusef("the host does not tell the range of its Services (%v); it needs Kubernetes 1.33, or the gate MultiCIDRServiceAllocator off", refusal)
}

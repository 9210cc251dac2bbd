package translate

import (
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

var (
	// DNSService is the Service of the tenant's DNS.
	DNSService = types.NamespacedName{Namespace: metav1.NamespaceSystem, Name: "kube-dns"}

	apiService = types.NamespacedName{Namespace: metav1.NamespaceDefault, Name: "kubernetes"}
)

func keyOf(object metav1.Object) types.NamespacedName {
	return types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}
}

// HasAddress reports whether a Service has a cluster IP.
func HasAddress(service *corev1.Service) bool {
	return service.Spec.ClusterIP != "" && service.Spec.ClusterIP != corev1.ClusterIPNone
}

// copiesService leaves out ExternalName, which the tenant's DNS serves, and which
// would lead the host's ingress controller to any name that the tenant likes.
func (t Tenant) copiesService(in *corev1.Service) bool {
	return keyOf(in) != apiService && in.Spec.Type != corev1.ServiceTypeExternalName &&
		(keyOf(in) == DNSService || covers(t.Sync.Services, in))
}

// Service returns a Service's copy, or nil if it is not to have one, and what the copy has to do without.
func (t Tenant) Service(in *corev1.Service) (out *corev1.Service, withheld []string) {
	if !t.copiesService(in) {
		return nil, nil
	}
	out = &corev1.Service{Spec: *in.Spec.DeepCopy()}
	out.ObjectMeta, withheld = t.annotatedMeta(in, []string{corev1.AnnotationTopologyMode})
	// Only a load balancer's controller would have read them.
	if in.Spec.Type != corev1.ServiceTypeLoadBalancer {
		withheld = nil
	}
	if len(in.Spec.Selector) > 0 {
		out.Spec.Selector = t.podLabels(in.Namespace, in.Spec.Selector)
	}
	out.Spec.HealthCheckNodePort = 0
	if len(in.Spec.ExternalIPs) > 0 && !t.privileged() {
		out.Spec.ExternalIPs, withheld = nil, append(withheld, "externalIPs")
		if in.Spec.Type == corev1.ServiceTypeClusterIP {
			out.Spec.ExternalTrafficPolicy = ""
		}
	}
	return out, withheld
}

// EndpointSlice returns the copy of a slice of a Service without a selector, or nil if it is not to have
// one, and the addresses that the copy has to do without. own holds those of the tenant's pods.
func (t Tenant) EndpointSlice(in *discoveryv1.EndpointSlice, service *corev1.Service, own []string) (out *discoveryv1.EndpointSlice, withheld []string) {
	if !t.copiesService(service) || len(service.Spec.Selector) > 0 || !HasAddress(service) || in.AddressType == discoveryv1.AddressTypeFQDN {
		return nil, nil
	}
	out = &discoveryv1.EndpointSlice{ObjectMeta: t.meta(in), AddressType: in.AddressType, Ports: in.Ports}
	out.Labels[discoveryv1.LabelServiceName] = t.Name(service.Namespace, service.Name)
	out.Labels[discoveryv1.LabelManagedBy] = "tenant.slipway.dev"
	for _, endpoint := range in.Endpoints {
		if i := slices.IndexFunc(endpoint.Addresses, func(a string) bool { return !slices.Contains(own, a) && !t.mayLeadTo(a) }); i >= 0 {
			withheld = append(withheld, "address "+endpoint.Addresses[i])
			continue
		}
		out.Endpoints = append(out.Endpoints, discoveryv1.Endpoint{Addresses: endpoint.Addresses, Conditions: endpoint.Conditions, NodeName: endpoint.NodeName})
	}
	return out, withheld
}

// mayLeadTo reports whether an endpoint may have an address that is not one of the tenant's pods.
func (t Tenant) mayLeadTo(address string) bool {
	if t.Fence == nil {
		return true
	}
	// An ingress controller is outside the fence, and would follow an endpoint to any Service of the host.
	if Enabled(t.Sync.Ingresses) {
		return false
	}
	parsed, err := netip.ParseAddr(address)
	return err == nil && parsed.Is4() && !t.Fence.Closes(parsed)
}

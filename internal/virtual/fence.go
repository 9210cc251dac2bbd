package virtual

import (
	"net/netip"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Fence is what keeps a tenant's pods from the host's other pods.
type Fence struct {
	// Closed are the ranges that no rule may open by address: the host's pods, and link-local addresses.
	Closed []netip.Prefix `json:"closed"`
}

// Closes reports whether an address is in one of the closed ranges.
func (f Fence) Closes(address netip.Addr) bool {
	return slices.ContainsFunc(f.Closed, func(closed netip.Prefix) bool { return closed.Contains(address) })
}

// Own is the peer of all of a tenant's pods, servers and agents.
func Own(id string) networkingv1.NetworkPolicyPeer {
	return networkingv1.NetworkPolicyPeer{PodSelector: &metav1.LabelSelector{MatchLabels: map[string]string{TenantLabel: id}}}
}

// Landlord is the peer of the host's pods that are no tenant's, such as its ingress controller.
func Landlord() networkingv1.NetworkPolicyPeer {
	return networkingv1.NetworkPolicyPeer{
		NamespaceSelector: &metav1.LabelSelector{},
		PodSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: TenantLabel, Operator: metav1.LabelSelectorOpDoesNotExist},
		}},
	}
}

// Outside is the peer of every IPv4 address that is not closed.
func (f Fence) Outside() networkingv1.NetworkPolicyPeer {
	block := &networkingv1.IPBlock{CIDR: "0.0.0.0/0"}
	for _, closed := range f.Closed {
		block.Except = append(block.Except, closed.String())
	}
	return networkingv1.NetworkPolicyPeer{IPBlock: block}
}

// Sources returns everybody who may call a tenant's pod.
func (f Fence) Sources(id string) []networkingv1.NetworkPolicyPeer {
	return []networkingv1.NetworkPolicyPeer{Own(id), Landlord(), f.Outside()}
}

// Targets returns everybody whom a tenant's pod may call.
func (f Fence) Targets(id string) []networkingv1.NetworkPolicyPeer {
	return []networkingv1.NetworkPolicyPeer{Own(id), f.Outside()}
}

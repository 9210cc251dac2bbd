package translate

import (
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	netutils "k8s.io/utils/net"
	"k8s.io/utils/ptr"

	"slipway.dev/slipway/internal/virtual"
)

type peer = networkingv1.NetworkPolicyPeer

// guard returns the value of a pod's label for one direction.
func guard(pod *corev1.Pod, policies []networkingv1.NetworkPolicy, direction networkingv1.PolicyType) string {
	for _, policy := range policies {
		if policy.Namespace == pod.Namespace && slices.Contains(policy.Spec.PolicyTypes, direction) && matches(&policy.Spec.PodSelector, pod.Labels) {
			return virtual.Guarded
		}
	}
	return virtual.Open
}

// NetworkPolicy returns a policy's copy, which opens nothing that the fence closes.
func (t Tenant) NetworkPolicy(in *networkingv1.NetworkPolicy, namespaces []corev1.Namespace) *networkingv1.NetworkPolicy {
	out := &networkingv1.NetworkPolicy{ObjectMeta: t.meta(in), Spec: networkingv1.NetworkPolicySpec{
		PodSelector: *t.selectorIn(in.Namespace, &in.Spec.PodSelector),
		PolicyTypes: in.Spec.PolicyTypes,
	}}
	var sources, targets []peer
	if t.Fence != nil {
		sources, targets = t.Fence.Sources(t.ID), t.Fence.Targets(t.ID)
	}
	// A rule whose peers have all gone must go too: without peers it would allow everybody.
	peers := func(own, everybody []peer) (out []peer, keep bool) {
		if len(own) == 0 {
			return everybody, true
		}
		for _, p := range own {
			if p.IPBlock != nil {
				out = append(out, t.addressPeers(p.IPBlock)...)
			} else {
				out = append(out, t.podPeers(p, in.Namespace, namespaces)...)
			}
		}
		return out, len(out) > 0
	}
	for _, rule := range in.Spec.Ingress {
		if from, keep := peers(rule.From, sources); keep {
			out.Spec.Ingress = append(out.Spec.Ingress, networkingv1.NetworkPolicyIngressRule{Ports: rule.Ports, From: from})
		}
	}
	for _, rule := range in.Spec.Egress {
		if to, keep := peers(rule.To, targets); keep {
			out.Spec.Egress = append(out.Spec.Egress, networkingv1.NetworkPolicyEgressRule{Ports: rule.Ports, To: to})
		}
		// The host judges a connection by the port of the server, not by that of its Service.
		if t.API.Port() != virtual.APIPort && slices.ContainsFunc(rule.Ports, t.holdsAPIPort) &&
			(len(rule.To) == 0 || slices.ContainsFunc(rule.To, func(p peer) bool { return t.holdsAPI(p.IPBlock) })) {
			out.Spec.Egress = append(out.Spec.Egress, networkingv1.NetworkPolicyEgressRule{
				Ports: []networkingv1.NetworkPolicyPort{{Port: new(intstr.FromInt32(virtual.APIPort))}}, To: []peer{t.servers()},
			})
		}
	}
	return out
}

func (t Tenant) podPeers(p peer, home string, namespaces []corev1.Namespace) []peer {
	if p.NamespaceSelector == nil {
		return []peer{{PodSelector: t.selectorIn(home, p.PodSelector)}}
	}
	selector := t.selector(p.PodSelector)
	if len(p.NamespaceSelector.MatchLabels)+len(p.NamespaceSelector.MatchExpressions) == 0 {
		return []peer{{PodSelector: selector}}
	}
	var names []string
	for _, namespace := range namespaces {
		if matches(p.NamespaceSelector, namespace.Labels) {
			names = append(names, namespace.Name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	slices.Sort(names)
	selector.MatchExpressions = append(selector.MatchExpressions, metav1.LabelSelectorRequirement{
		Key: namespaceLabel, Operator: metav1.LabelSelectorOpIn, Values: names,
	})
	return []peer{{PodSelector: selector}}
}

func (t Tenant) addressPeers(block *networkingv1.IPBlock) []peer {
	prefix := parsePrefix(block.CIDR)
	var except []netip.Prefix
	for _, text := range block.Except {
		except = append(except, parsePrefix(text))
	}
	var peers []peer
	if t.holdsAPI(block) {
		peers = append(peers, t.servers())
	}
	if t.Fence == nil {
		return append(peers, peer{IPBlock: block})
	}
	if !prefix.Addr().Is4() {
		return peers
	}
	for _, closed := range t.Fence.Closed {
		switch {
		case !closed.Overlaps(prefix), slices.Contains(except, closed):
		case closed.Bits() <= prefix.Bits():
			return peers
		default:
			except = append(except, closed)
		}
	}
	cut := &networkingv1.IPBlock{CIDR: prefix.String()}
	for _, p := range except {
		cut.Except = append(cut.Except, p.String())
	}
	return append(peers, peer{IPBlock: cut})
}

// servers are outside to the tenant, though on the host they are pods.
func (t Tenant) servers() peer {
	return peer{PodSelector: &metav1.LabelSelector{MatchLabels: map[string]string{virtual.TenantLabel: t.ID, virtual.RoleLabel: virtual.RoleServer}}}
}

func (t Tenant) holdsAPI(block *networkingv1.IPBlock) bool {
	holds := func(text string) bool { return parsePrefix(text).Contains(t.API.Addr()) }
	return block != nil && holds(block.CIDR) && !slices.ContainsFunc(block.Except, holds)
}

func (t Tenant) holdsAPIPort(p networkingv1.NetworkPolicyPort) bool {
	port := int32(t.API.Port())
	return ptr.Deref(p.Protocol, corev1.ProtocolTCP) == corev1.ProtocolTCP && p.Port != nil &&
		p.Port.IntVal <= port && port <= ptr.Deref(p.EndPort, p.Port.IntVal)
}

// parsePrefix reads a range as leniently as the API server does. What it cannot read contains nothing.
func parsePrefix(text string) netip.Prefix {
	_, network, err := netutils.ParseCIDRSloppy(text)
	if err != nil {
		return netip.Prefix{}
	}
	prefix, _ := netip.ParsePrefix(network.String())
	return prefix
}

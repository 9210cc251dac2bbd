package podnet

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"slipway.dev/slipway/internal/node/agent/netpol"
)

type flow struct {
	from, to netip.Addr
	protocol corev1.Protocol
	port     int32
}

// reference judges one flow at a time, straight from the NetworkPolicy specification.
type reference netpol.State

func (r reference) allows(f flow) bool {
	return r.sideAllows(networkingv1.PolicyTypeEgress, f.from, f.to, f) && r.sideAllows(networkingv1.PolicyTypeIngress, f.to, f.from, f)
}

func (r reference) sideAllows(side networkingv1.PolicyType, own, other netip.Addr, f flow) bool {
	if !r.PodRange.Contains(own) {
		return true
	}
	pod, isolated := r.podAt(own), false
	for _, policy := range r.Policies {
		if !slices.Contains(policy.Spec.PolicyTypes, side) {
			continue
		}
		if pod == nil {
			return false
		}
		if pod.Namespace != policy.Namespace || !selects(&policy.Spec.PodSelector, pod.Labels) {
			continue
		}
		isolated = true
		for _, rule := range policy.Spec.Ingress {
			if side == networkingv1.PolicyTypeIngress && r.hasPeer(rule.From, policy.Namespace, other) && r.hasPort(rule.Ports, f) {
				return true
			}
		}
		for _, rule := range policy.Spec.Egress {
			if side == networkingv1.PolicyTypeEgress && r.hasPeer(rule.To, policy.Namespace, other) && r.hasPort(rule.Ports, f) {
				return true
			}
		}
	}
	return !isolated
}

func (r reference) podAt(address netip.Addr) *corev1.Pod {
	for _, pod := range r.Pods {
		if pod.Status.PodIPs[0].IP == address.String() {
			return pod
		}
	}
	return nil
}

func selects(selector *metav1.LabelSelector, labels map[string]string) bool {
	return selector == nil || selector.MatchLabels == nil || selector.MatchLabels["k"] == labels["k"]
}

func (r reference) hasPeer(peers []networkingv1.NetworkPolicyPeer, namespace string, address netip.Addr) bool {
	inside := func(cidr string) bool { return netip.MustParsePrefix(cidr).Contains(address) }
	return len(peers) == 0 || slices.ContainsFunc(peers, func(peer networkingv1.NetworkPolicyPeer) bool {
		if peer.IPBlock != nil {
			return inside(peer.IPBlock.CIDR) && !slices.ContainsFunc(peer.IPBlock.Except, inside)
		}
		pod := r.podAt(address)
		if pod == nil || !selects(peer.PodSelector, pod.Labels) {
			return false
		}
		if peer.NamespaceSelector == nil {
			return pod.Namespace == namespace
		}
		return slices.ContainsFunc(r.Namespaces, func(n *corev1.Namespace) bool {
			return n.Name == pod.Namespace && selects(peer.NamespaceSelector, n.Labels)
		})
	})
}

func (r reference) hasPort(ports []networkingv1.NetworkPolicyPort, f flow) bool {
	return len(ports) == 0 || slices.ContainsFunc(ports, func(p networkingv1.NetworkPolicyPort) bool {
		switch {
		case *p.Protocol != f.protocol:
			return false
		case p.Port == nil:
			return true
		case p.Port.Type == intstr.String:
			pod := r.podAt(f.to)
			return pod != nil && pod.Spec.Containers[0].Ports[0] == corev1.ContainerPort{Name: p.Port.StrVal, Protocol: f.protocol, ContainerPort: f.port}
		case p.EndPort != nil:
			return p.Port.IntVal <= f.port && f.port <= *p.EndPort
		default:
			return p.Port.IntVal == f.port
		}
	})
}

var (
	protocols = []corev1.Protocol{corev1.ProtocolTCP, corev1.ProtocolUDP, corev1.ProtocolSCTP}
	ports     = []int32{80, 81, 82}
)

func pick[T any](r *rand.Rand, options ...T) T { return options[r.IntN(len(options))] }

func upTo[T any](r *rand.Rand, most int, one func() T) []T {
	var list []T
	for range r.IntN(most + 1) {
		list = append(list, one())
	}
	return list
}

func randomState(r *rand.Rand, podAddresses []string) netpol.State {
	labels := func() map[string]string { return map[string]string{"k": pick(r, "x", "y")} }
	selector := func() *metav1.LabelSelector { return &metav1.LabelSelector{MatchLabels: pick(r, labels(), nil)} }
	meta := func() metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: pick(r, "a", "b"), Name: fmt.Sprint(r.Int()), Labels: labels()}
	}
	peer := func() networkingv1.NetworkPolicyPeer {
		except := upTo(r, 2, func() string { return pick(r, "10.244.0.2/31", "10.244.0.3/32", "10.244.1.0/24") })
		return pick(r, []networkingv1.NetworkPolicyPeer{
			{PodSelector: selector()}, {NamespaceSelector: selector()}, {PodSelector: selector(), NamespaceSelector: selector()},
			{IPBlock: &networkingv1.IPBlock{CIDR: pick(r, "0.0.0.0/0", "10.244.0.0/16", "10.0.0.0/8"), Except: except}},
		}...)
	}
	port := func() networkingv1.NetworkPolicyPort {
		p := pick(r, []networkingv1.NetworkPolicyPort{
			{}, {Port: new(intstr.FromInt32(pick(r, ports...)))}, {Port: new(intstr.FromString("web"))},
			{Port: new(intstr.FromInt32(pick[int32](r, 80, 81))), EndPort: new(int32(81))},
		}...)
		p.Protocol = new(pick(r, protocols...))
		return p
	}

	state := netpol.State{PodRange: nodeRange}
	for _, name := range []string{"a", "b"} {
		state.Namespaces = append(state.Namespaces, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels()}})
	}
	for _, address := range podAddresses {
		declared := corev1.ContainerPort{Name: pick(r, "web", "web", "db"), Protocol: pick(r, protocols...), ContainerPort: pick(r, ports...)}
		state.Pods = append(state.Pods, &corev1.Pod{
			ObjectMeta: meta(),
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Ports: []corev1.ContainerPort{declared}}}},
			Status:     corev1.PodStatus{PodIPs: []corev1.PodIP{{IP: address}}},
		})
	}
	state.Policies = upTo(r, 5, func() *networkingv1.NetworkPolicy {
		return &networkingv1.NetworkPolicy{ObjectMeta: meta(), Spec: networkingv1.NetworkPolicySpec{
			PodSelector: *selector(),
			PolicyTypes: pick(r, [][]networkingv1.PolicyType{{"Ingress"}, {"Egress"}, {"Ingress", "Egress"}}...),
			Ingress: upTo(r, 2, func() networkingv1.NetworkPolicyIngressRule {
				return networkingv1.NetworkPolicyIngressRule{From: upTo(r, 2, peer), Ports: upTo(r, 2, port)}
			}),
			Egress: upTo(r, 2, func() networkingv1.NetworkPolicyEgressRule {
				return networkingv1.NetworkPolicyEgressRule{To: upTo(r, 2, peer), Ports: upTo(r, 2, port)}
			}),
		}}
	})
	return state
}

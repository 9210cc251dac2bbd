package netpol

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	netutils "k8s.io/utils/net"
)

// Rules judge the first packet of a connection, after any Service address has
// been translated. Each list returns for what it allows and drops the rest; an
// empty one allows all. They hold only parsed addresses, numbers and fixed
// words, so no text of a user's reaches nft.
type Rules struct {
	// Ingress is for packets to this node's pods, and Egress for packets from them.
	Ingress, Egress []string
}

// Compile returns a node's rules. The order of the state's lists does not matter.
func Compile(state State) Rules {
	c := compiler{
		policies:   slices.SortedFunc(slices.Values(state.Policies), compareNames),
		endpoints:  endpointsOf(state.Pods),
		namespaces: map[string]labels.Set{},
	}
	c.local = filter(c.endpoints, func(e endpoint) bool { return state.PodRange.Contains(e.address) })
	for _, namespace := range state.Namespaces {
		c.namespaces[namespace.Name] = namespace.Labels
	}
	return Rules{
		Ingress: c.chain(direction{networkingv1.PolicyTypeIngress, "ip daddr", "ip saddr"}),
		Egress:  c.chain(direction{networkingv1.PolicyTypeEgress, "ip saddr", "ip daddr"}),
	}
}

type compiler struct {
	policies         []*networkingv1.NetworkPolicy
	namespaces       map[string]labels.Set
	endpoints, local []endpoint
}

// direction says which field of a packet holds the pod that a policy selects, and which its peer.
type direction struct {
	policyType    networkingv1.PolicyType
	subject, peer string
}

// allowance is an ingress or an egress rule.
type allowance struct {
	peers []networkingv1.NetworkPolicyPeer
	ports []networkingv1.NetworkPolicyPort
}

func (d direction) allowances(policy *networkingv1.NetworkPolicy) []allowance {
	var all []allowance
	if d.policyType == networkingv1.PolicyTypeIngress {
		for _, rule := range policy.Spec.Ingress {
			all = append(all, allowance{rule.From, rule.Ports})
		}
		return all
	}
	for _, rule := range policy.Spec.Egress {
		all = append(all, allowance{rule.To, rule.Ports})
	}
	return all
}

func (c compiler) chain(d direction) []string {
	var allowed []string
	inUse, isolated := false, map[netip.Addr]bool{}
	for _, policy := range c.policies {
		// The API server fills in policyTypes.
		if !slices.Contains(policy.Spec.PolicyTypes, d.policyType) {
			continue
		}
		inUse = true
		selector := selectorOf(&policy.Spec.PodSelector)
		subjects := filter(c.local, func(e endpoint) bool {
			return e.Namespace == policy.Namespace && selector.Matches(labels.Set(e.Labels))
		})
		if len(subjects) == 0 {
			continue
		}
		for _, subject := range subjects {
			isolated[subject.address] = true
		}
		for _, a := range d.allowances(policy) {
			allowed = append(allowed, c.allow(d, policy.Namespace, subjects, a)...)
		}
	}
	if !inUse {
		return nil
	}

	// Listing the pods that are free, and not those that are isolated, makes a
	// new pod wait until it is known.
	var rules, toItself []string
	if free := filter(c.local, func(e endpoint) bool { return !isolated[e.address] }); len(free) > 0 {
		rules = append(rules, among(d.subject, free)+" return")
	}
	for _, e := range filter(c.local, func(e endpoint) bool { return isolated[e.address] }) {
		toItself = append(toItself, fmt.Sprintf("%s . %[1]s", e.address))
	}
	if len(toItself) > 0 {
		// A pod may always reach itself, also by way of a Service.
		rules = append(rules, "ip saddr . ip daddr "+set(toItself)+" return")
	}
	return slices.Concat(rules, allowed, []string{"drop"})
}

func (c compiler) allow(d direction, namespace string, subjects []endpoint, a allowance) []string {
	destinations := subjects
	if d.policyType == networkingv1.PolicyTypeEgress {
		destinations = c.endpoints
	}
	var rules []string
	ports := portMatches(a.ports, destinations)
	for _, peer := range c.peerMatches(d.peer, namespace, a.peers) {
		for _, port := range ports {
			parts := []string{among(d.subject, subjects), peer, port, "return"}
			rules = append(rules, strings.Join(slices.DeleteFunc(parts, func(p string) bool { return p == anything }), " "))
		}
	}
	return rules
}

// anything is the match that every packet passes.
const anything = ""

// peerMatches returns matches of which a packet must pass one.
func (c compiler) peerMatches(field, namespace string, peers []networkingv1.NetworkPolicyPeer) []string {
	if len(peers) == 0 {
		return []string{anything}
	}
	var matches []string
	for _, peer := range peers {
		if peer.IPBlock != nil {
			if match, ok := blockMatch(field, peer.IPBlock); ok {
				matches = append(matches, match)
			}
		} else if pods := c.selectPeers(namespace, peer); len(pods) > 0 {
			matches = append(matches, among(field, pods))
		}
	}
	return matches
}

func (c compiler) selectPeers(namespace string, peer networkingv1.NetworkPolicyPeer) []endpoint {
	if peer.PodSelector == nil && peer.NamespaceSelector == nil {
		return nil // A kind of peer that is newer than this code allows nothing.
	}
	pods, namespaces := selectorOf(peer.PodSelector), selectorOf(peer.NamespaceSelector)
	return filter(c.endpoints, func(e endpoint) bool {
		inScope := e.Namespace == namespace
		if peer.NamespaceSelector != nil {
			namespaceLabels, known := c.namespaces[e.Namespace]
			inScope = known && namespaces.Matches(namespaceLabels)
		}
		return inScope && pods.Matches(labels.Set(e.Labels))
	})
}

func blockMatch(field string, block *networkingv1.IPBlock) (string, bool) {
	var parts []string
	for i, cidr := range slices.Concat([]string{block.CIDR}, block.Except) {
		// The API server accepts leading zeros, which net/netip does not.
		_, network, err := netutils.ParseCIDRSloppy(cidr)
		if err != nil || network.IP.To4() == nil {
			return "", false
		}
		if i == 0 {
			parts = append(parts, field, network.String())
		} else {
			parts = append(parts, field, "!=", network.String())
		}
	}
	return strings.Join(parts, " "), true
}

// portMatches returns matches of which a packet must pass one. A port's name
// stands for a number on each destination that declares it.
func portMatches(ports []networkingv1.NetworkPolicyPort, destinations []endpoint) []string {
	if len(ports) == 0 {
		return []string{anything}
	}
	var matches []string
	for _, port := range ports {
		protocol := corev1.ProtocolTCP
		if port.Protocol != nil {
			protocol = *port.Protocol
		}
		if !slices.Contains([]corev1.Protocol{corev1.ProtocolTCP, corev1.ProtocolUDP, corev1.ProtocolSCTP}, protocol) {
			continue
		}
		keyword := strings.ToLower(string(protocol))
		switch {
		case port.Port == nil:
			matches = append(matches, "meta l4proto "+keyword)
		case port.Port.Type == intstr.String:
			if targets := namedPort(port.Port.StrVal, protocol, destinations); len(targets) > 0 {
				matches = append(matches, fmt.Sprintf("ip daddr . %s dport %s", keyword, set(targets)))
			}
		case port.EndPort != nil && *port.EndPort > port.Port.IntVal:
			matches = append(matches, fmt.Sprintf("%s dport %d-%d", keyword, port.Port.IntVal, *port.EndPort))
		default:
			matches = append(matches, fmt.Sprintf("%s dport %d", keyword, port.Port.IntVal))
		}
	}
	return matches
}

func namedPort(name string, protocol corev1.Protocol, destinations []endpoint) []string {
	var targets []string
	for _, e := range destinations {
		for _, port := range containerPorts(e.Pod) {
			if port.Name == name && cmp.Or(port.Protocol, corev1.ProtocolTCP) == protocol {
				targets = append(targets, fmt.Sprintf("%s . %d", e.address, port.ContainerPort))
			}
		}
	}
	slices.Sort(targets)
	return slices.Compact(targets)
}

func among(field string, endpoints []endpoint) string {
	addresses := make([]string, len(endpoints))
	for i, e := range endpoints {
		addresses[i] = e.address.String()
	}
	return field + " " + set(addresses)
}

func set(elements []string) string { return "{ " + strings.Join(elements, ", ") + " }" }

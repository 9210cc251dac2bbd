package podnet

import (
	"net/netip"

	corev1 "k8s.io/api/core/v1"
)

// peer is a node as the pod network sees it. A field is invalid until the Node has it.
type peer struct {
	name    string
	address netip.Addr
	pods    netip.Prefix
}

func peerOf(node *corev1.Node) peer {
	p := peer{name: node.Name}
	for _, cidr := range node.Spec.PodCIDRs {
		if prefix, err := netip.ParsePrefix(cidr); err == nil && prefix.Addr().Is4() {
			p.pods = prefix.Masked()
		}
	}
	for _, a := range node.Status.Addresses {
		if address, err := netip.ParseAddr(a.Address); err == nil && address.Is4() && a.Type == corev1.NodeInternalIP {
			p.address = address
			break
		}
	}
	return p
}

// splitPeers returns this node, and the others that can be routed to.
func splitPeers(nodes []*corev1.Node, name string) (self peer, others []peer) {
	for _, node := range nodes {
		if p := peerOf(node); p.name == name {
			self = p
		} else if p.address.IsValid() && p.pods.IsValid() {
			others = append(others, p)
		}
	}
	return self, others
}

package spec

import (
	"net/netip"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"slipway.dev/slipway/api/v1alpha1"
)

func (c *clusterChecker) network(path *field.Path) {
	n := c.spec.Network
	pods := c.cidr(path.Child("pods"), n.Pods)
	services := c.cidr(path.Child("services"), n.Services)
	if pods.Overlaps(services) {
		c.invalid(path.Child("services"), n.Services, "must not overlap the pod range %s", n.Pods)
	}
	// The bounds are kube-apiserver's, and kubeadm's need of ten addresses.
	if services.IsValid() && (services.Bits() < 12 || services.Bits() > 28) {
		c.invalid(path.Child("services"), n.Services, "must be between a /12 and a /28")
	}
	if bits := int32(pods.Bits()); pods.IsValid() && n.NodePrefixLength != 0 {
		if n.NodePrefixLength < bits || n.NodePrefixLength > min(bits+16, 30) {
			c.invalid(path.Child("nodePrefixLength"), n.NodePrefixLength,
				"each node's part of the pod range %s must be between a /%d and a /%d", n.Pods, bits, min(bits+16, 30))
		}
	}
	if p := c.spec.Provider.Local; p != nil {
		c.machineSubnet(specPath("provider", "local", "subnet"), p.Subnet, pods, services)
	}
	if p := c.spec.Provider.Docker; p != nil {
		c.machineSubnet(specPath("provider", "docker", "subnet"), p.Subnet, pods, services)
	}
	c.objectName(path.Child("dnsDomain"), n.DNSDomain)
	oneOf(&c.checker, path.Child("cni"), n.CNI, v1alpha1.CNIBuiltin, v1alpha1.CNINone)
	oneOf(&c.checker, path.Child("kubeProxy"), n.KubeProxy, v1alpha1.KubeProxyNFTables, v1alpha1.KubeProxyIPTables, v1alpha1.KubeProxyNone)

	c.onlyVMs(path.Child("addressPools"), len(n.AddressPools) > 0)
	names := map[string]bool{}
	for i, pool := range n.AddressPools {
		c.unique(path.Child("addressPools").Index(i).Child("name"), names, pool.Name)
		c.addressPool(path.Child("addressPools").Index(i), pool)
	}
}

func (c *checker) machineSubnet(path *field.Path, value string, pods, services netip.Prefix) {
	switch subnet := c.cidr(path, value); {
	case subnet.Overlaps(pods) || subnet.Overlaps(services):
		c.invalid(path, value, "must not overlap the pod range %s or the service range %s", pods, services)
	case subnet.Bits() > 29:
		c.invalid(path, value, "must be a /29 or larger")
	}
}

func (c *checker) addressPool(path *field.Path, pool v1alpha1.AddressPool) {
	c.dnsLabel(path.Child("name"), pool.Name)
	c.between(path.Child("prefixLength"), pool.PrefixLength, 1, 30)
	gateway, err := netip.ParseAddr(pool.Gateway)
	if err != nil || !gateway.Is4() {
		c.invalid(path.Child("gateway"), pool.Gateway, "must be an IPv4 address")
	}
	subnet := netip.PrefixFrom(gateway, int(pool.PrefixLength)).Masked()
	c.require(path.Child("addresses"), len(pool.Addresses) > 0, "at least one address, range or CIDR")
	for i, entry := range pool.Addresses {
		if !withinSubnet(entry, netip.PrefixFrom(netip.IPv4Unspecified(), 0)) {
			c.invalid(path.Child("addresses").Index(i), entry, "must be an IPv4 address, a range such as 192.0.2.10-192.0.2.30, or a CIDR")
		} else if subnet.IsValid() && !withinSubnet(entry, subnet) {
			c.invalid(path.Child("addresses").Index(i), entry, "must lie in the gateway's subnet, %s", subnet)
		}
	}
	for i, server := range pool.Nameservers {
		c.ip(path.Child("nameservers").Index(i), server)
	}
}

// withinSubnet reports whether entry is an address, range or CIDR inside subnet.
func withinSubnet(entry string, subnet netip.Prefix) bool {
	if prefix, err := netip.ParsePrefix(entry); err == nil {
		return subnet.Contains(prefix.Addr()) && prefix.Bits() >= subnet.Bits()
	}
	from, to, isRange := strings.Cut(entry, "-")
	if !isRange {
		to = from
	}
	first, _ := netip.ParseAddr(from) // No subnet contains an address that failed to parse.
	last, _ := netip.ParseAddr(to)
	return subnet.Contains(first) && subnet.Contains(last) && !last.Less(first)
}

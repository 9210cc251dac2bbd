// Package hostnet makes the host's side of a cluster's network: its subnet, its
// bridge, a link for each machine, and its firewall.
package hostnet

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"slipway.dev/slipway/api/v1alpha1"
)

// Every bridge's name starts with bridgePrefix, and no other link's does.
const bridgePrefix = "slw"

// BridgeName returns the name of the bridge of the cluster with this ID.
func BridgeName(id string) string { return bridgePrefix + id }

// PortName returns the name of the host's end of a machine's link.
func PortName(id, machine string) string {
	sum := sha256.Sum256([]byte(id + "/" + machine))
	return fmt.Sprintf("slv%x", sum[:6])
}

// Claim is a range that a new subnet must not overlap.
type Claim struct {
	Range netip.Prefix
	// By completes the sentence "It overlaps RANGE, …".
	By string
}

// RangesOf returns a spec's own ranges. One that does not parse is invalid, and overlaps nothing.
func RangesOf(spec *v1alpha1.ClusterSpec) (pods, services netip.Prefix) {
	pods, _ = netip.ParsePrefix(spec.Network.Pods)
	services, _ = netip.ParsePrefix(spec.Network.Services)
	return pods, services
}

// ClusterClaims returns the claims of a spec's own ranges.
func ClusterClaims(spec *v1alpha1.ClusterSpec) []Claim {
	pods, services := RangesOf(spec)
	return []Claim{{Range: pods, By: "the cluster's pod range"}, {Range: services, By: "the cluster's service range"}}
}

// parseSubnet reads the subnet that a spec asks for.
func parseSubnet(text string) (netip.Prefix, error) {
	subnet, err := netip.ParsePrefix(text)
	if err != nil || !subnet.Addr().Is4() || subnet != subnet.Masked() || subnet.Bits() < 8 || subnet.Bits() > 29 {
		return netip.Prefix{}, fmt.Errorf("the subnet %q is not an IPv4 range from /8 to /29, such as 10.213.0.0/24", text)
	}
	return subnet, nil
}

// ChooseSubnet returns the wanted subnet if no claim overlaps it. If wanted is
// empty, it returns the first free /24 of some ranges that Docker, libvirt and
// home routers seldom use.
func ChooseSubnet(wanted string, claims []Claim) (netip.Prefix, error) {
	return ChooseSubnetIn(wanted, claims, 24, "10.213.0.0/16", "172.29.0.0/16", "192.168.192.0/18")
}

// ChooseSubnetIn is ChooseSubnet with other ranges, and another length of prefix.
func ChooseSubnetIn(wanted string, claims []Claim, bits int, pools ...string) (netip.Prefix, error) {
	overlap := func(subnet netip.Prefix) int {
		return slices.IndexFunc(claims, func(c Claim) bool { return c.Range.Overlaps(subnet) })
	}
	if wanted != "" {
		subnet, err := parseSubnet(wanted)
		if i := overlap(subnet); i >= 0 {
			return netip.Prefix{}, fmt.Errorf("the subnet %s overlaps %s, %s", subnet, claims[i].Range, claims[i].By)
		}
		return subnet, err
	}
	for _, pool := range pools {
		pool := netip.MustParsePrefix(pool)
		for start := pool.Addr(); pool.Contains(start); start = Offset(start, 1<<(32-bits)) {
			if subnet := netip.PrefixFrom(start, bits); overlap(subnet) < 0 {
				return subnet, nil
			}
		}
	}
	return netip.Prefix{}, errors.New("every subnet that Slipway tries overlaps a route or address of this computer")
}

// GatewayAddress returns the bridge's own address.
func GatewayAddress(subnet netip.Prefix) netip.Addr { return subnet.Addr().Next() }

// Capacity returns how many machines a subnet holds.
func Capacity(subnet netip.Prefix) int { return 1<<(32-subnet.Bits()) - 3 }

// NextAddress returns the first free address after last, going round the subnet.
// So a freed address rests while etcd, ARP caches and conntrack forget it.
func NextAddress(subnet netip.Prefix, last netip.Addr, used []netip.Addr) (netip.Addr, bool) {
	for range Capacity(subnet) {
		if last = last.Next(); !subnet.Contains(last.Next()) {
			last = Offset(subnet.Addr(), 2)
		}
		if !slices.Contains(used, last) {
			return last, true
		}
	}
	return netip.Addr{}, false
}

// Offset returns a later IPv4 address.
func Offset(address netip.Addr, by uint32) netip.Addr {
	bytes := address.As4()
	binary.BigEndian.PutUint32(bytes[:], binary.BigEndian.Uint32(bytes[:])+by)
	return netip.AddrFrom4(bytes)
}

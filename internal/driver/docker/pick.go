package docker

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"net/netip"
	"slices"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver/local/hostnet"
	"slipway.dev/slipway/internal/driver/publish"
)

// Picks follow from a name. So callers that do not know of each other seldom
// collide, and a container that is made again mostly gets what it had.

// probe returns the first of size numbers that is free, going round from a place that the key decides.
func probe(key string, size uint32, free func(uint32) bool) (uint32, bool) {
	sum := sha256.Sum256([]byte(key))
	first := binary.BigEndian.Uint32(sum[:]) % size
	for i := range size {
		if n := (first + i) % size; free(n) {
			return n, true
		}
	}
	return 0, false
}

// guestRange is the start of a subnet, from which the engine serves containers that are not Slipway's.
func guestRange(subnet netip.Prefix) netip.Prefix {
	return netip.PrefixFrom(subnet.Addr(), min(subnet.Bits()+3, 30))
}

func sizeOf(prefix netip.Prefix) uint32 { return 1 << (32 - prefix.Bits()) }

// capacity is how many of Slipway's containers a subnet holds.
func capacity(subnet netip.Prefix) uint32 { return sizeOf(subnet) - sizeOf(guestRange(subnet)) - 1 }

// pickAddress returns an invalid address if none is free.
func pickAddress(subnet netip.Prefix, key string, taken map[netip.Addr]bool) netip.Addr {
	nth := func(n uint32) netip.Addr { return hostnet.Offset(subnet.Addr(), sizeOf(guestRange(subnet))+n) }
	if n, ok := probe(key, capacity(subnet), func(n uint32) bool { return !taken[nth(n)] }); ok {
		return nth(n)
	}
	return netip.Addr{}
}

// pickPorts gives every port its number. The engine would pick anew at every start.
func pickPorts(ports []publish.Port, key string, taken []int32) []publish.Port {
	const first, count = 20000, 10000 // Below the ports of outgoing connections, and of NodePorts.
	ports, taken = slices.Clone(ports), slices.Clone(taken)
	for i, p := range ports {
		ports[i].Bound = cmp.Or(p.Bound, p.HostPort)
		taken = append(taken, ports[i].Bound)
	}
	for i, p := range ports {
		if p.Bound == 0 {
			n, _ := probe(key+p.Route, count, func(n uint32) bool { return !slices.Contains(taken, first+int32(n)) })
			ports[i].Bound = first + int32(n)
			taken = append(taken, ports[i].Bound)
		}
	}
	return ports
}

const subnetRemedy = "set spec.provider.docker.subnet to a free range"

// surroundings are what decides a new cluster's subnet.
type surroundings struct {
	// managers is the subnet of the cluster's manager, if it has one.
	managers netip.Prefix
	// own are the subnets of Slipway's networks, and shared those among them that no spec asked for.
	own, shared []netip.Prefix
	claims      []hostnet.Claim
}

func wantedSubnet(spec *v1alpha1.ClusterSpec) string {
	if spec.Provider.Docker == nil {
		return ""
	}
	return spec.Provider.Docker.Subnet
}

// chooseSubnet puts clusters on one network where it can: the engine keeps two
// apart, and any cluster may come to manage another.
func chooseSubnet(spec *v1alpha1.ClusterSpec, around surroundings) (netip.Prefix, error) {
	pods, services := hostnet.RangesOf(spec)
	clashes := func(subnet netip.Prefix) bool { return subnet.Overlaps(pods) || subnet.Overlaps(services) }
	wanted := wantedSubnet(spec)
	if subnet := around.managers; subnet.IsValid() {
		if wanted != "" && wanted != subnet.String() || clashes(subnet) {
			return netip.Prefix{}, fmt.Errorf("the cluster must share its manager's subnet %s: "+
				"leave spec.provider.docker.subnet out, and keep spec.network clear of that range", subnet)
		}
		return subnet, nil
	}
	for _, subnet := range around.own {
		if (wanted == subnet.String() || wanted == "" && slices.Contains(around.shared, subnet)) && !clashes(subnet) {
			return subnet, nil
		}
	}
	claims := append(hostnet.ClusterClaims(spec), around.claims...)
	return hostnet.ChooseSubnetIn(wanted, claims, 22, "10.214.0.0/16", "172.30.0.0/16", "192.168.128.0/18")
}

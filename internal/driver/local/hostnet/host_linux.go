package hostnet

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"syscall"

	"github.com/vishvananda/netlink"
)

// HostClaims returns the ranges that the host uses, apart from those on one bridge.
func HostClaims(exceptBridge string) ([]Claim, error) {
	links, linksErr := consistently(netlink.LinkList)
	addresses, addressesErr := consistently(func() ([]netlink.Addr, error) { return netlink.AddrList(nil, netlink.FAMILY_V4) })
	routes, routesErr := routes()
	if err := errors.Join(linksErr, addressesErr, routesErr); err != nil {
		return nil, fmt.Errorf("list this computer's addresses and routes: %w", err)
	}
	names := map[int]string{}
	for _, link := range links {
		names[link.Attrs().Index] = link.Attrs().Name
	}
	var claims []Claim
	for _, address := range addresses {
		if name := names[address.LinkIndex]; name != exceptBridge {
			claims = append(claims, Claim{prefixOf(address.IPNet), "the network of the link " + name})
		}
	}
	for _, route := range routes {
		// Anything wider than /8 is a default route, which a VPN may have split in halves.
		if destination := prefixOf(route.Dst); destination.Bits() >= 8 && names[route.LinkIndex] != exceptBridge {
			claims = append(claims, Claim{destination, "a route of this computer"})
		}
	}
	for _, server := range nameservers(strings.Join(hostResolvConfs(), "\n")) {
		claims = append(claims, Claim{netip.PrefixFrom(server, 32), "a nameserver of this computer"})
	}
	return claims, nil
}

// Marks returns the aliases of all links and the names of all firewall tables.
func Marks() ([]string, error) {
	links, err := consistently(netlink.LinkList)
	if err != nil {
		return nil, fmt.Errorf("list the links: %w", err)
	}
	marks, err := tableNames()
	for _, link := range links {
		marks = append(marks, link.Attrs().Alias)
	}
	return slices.DeleteFunc(marks, func(mark string) bool { return mark == "" }), err
}

// Probe makes one of everything that a network needs, and returns the kernel
// features that failed. Call it on a thread in a throwaway network namespace.
func Probe() []string {
	prefix := netip.MustParsePrefix("192.0.2.0/24")
	n := Network{Mark: "probe", Bridge: "probe", Subnet: prefix, Pods: prefix, Services: prefix}
	var missing []string
	if n.EnsureBridge() != nil {
		missing = append(missing, "bridge")
	}
	if netlink.LinkAdd(&netlink.Veth{LinkAttrs: netlink.LinkAttrs{Name: "near"}, PeerName: "far"}) != nil {
		missing = append(missing, "veth")
	}
	if n.ensureTable() != nil {
		missing = append(missing, "nf_tables")
	}
	return missing
}

// uplinkMTU returns the MTU of the default route, which a VPN or a cloud often lowers.
func uplinkMTU() int {
	mtu := 1500
	routes, _ := routes()
	for _, route := range routes {
		if prefixOf(route.Dst).Bits() > 1 {
			continue
		}
		if link, err := netlink.LinkByIndex(route.LinkIndex); err == nil {
			mtu = min(mtu, link.Attrs().MTU)
		}
		if route.MTU > 0 {
			mtu = min(mtu, route.MTU)
		}
	}
	return mtu
}

// routes returns those of every table. The local table has one for each of the host's addresses.
func routes() ([]netlink.Route, error) {
	return consistently(func() ([]netlink.Route, error) {
		return netlink.RouteListFiltered(netlink.FAMILY_V4, &netlink.Route{Table: syscall.RT_TABLE_UNSPEC}, netlink.RT_FILTER_TABLE)
	})
}

// consistently repeats a listing that a concurrent change spoiled.
func consistently[T any](list func() ([]T, error)) (items []T, err error) {
	for range 20 {
		if items, err = list(); !errors.Is(err, netlink.ErrDumpInterrupted) {
			break
		}
	}
	return items, err
}

func prefixOf(network *net.IPNet) netip.Prefix {
	if network == nil {
		return netip.Prefix{}
	}
	address, _ := netip.AddrFromSlice(network.IP)
	bits, _ := network.Mask.Size()
	return netip.PrefixFrom(address.Unmap(), bits).Masked()
}

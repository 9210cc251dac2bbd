package hostnet

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"syscall"

	"github.com/vishvananda/netlink"
)

// Network is one cluster's network.
type Network struct {
	// Mark names the owner. It is the bridge's alias and the firewall table's name.
	Mark   string
	Bridge string

	Subnet, Pods, Services netip.Prefix
	// APIPort is where the gateway listens on the bridge.
	APIPort int
	// EndpointPort is where the cluster's own manager reaches this computer, or 0.
	EndpointPort int
}

// HasBridge reports whether the bridge exists.
func (n Network) HasBridge() bool {
	_, err := netlink.LinkByName(n.Bridge)
	return err == nil
}

// EnsureBridge makes or mends the bridge.
func (n Network) EnsureBridge() error {
	gateway := GatewayAddress(n.Subnet)
	if !n.HasBridge() {
		// Without an address of its own, a bridge borrows one from a port, and changes it as machines go.
		attrs := netlink.NewLinkAttrs()
		attrs.Name, attrs.HardwareAddr, attrs.MTU = n.Bridge, hardwareAddress(gateway), uplinkMTU()
		if err := netlink.LinkAdd(&netlink.Bridge{LinkAttrs: attrs}); err != nil {
			return fmt.Errorf("make the bridge %s: %w", n.Bridge, err)
		}
	}
	bridge, err := netlink.LinkByName(n.Bridge)
	if err != nil {
		return err
	}
	address := &netlink.Addr{IPNet: &net.IPNet{IP: gateway.AsSlice(), Mask: net.CIDRMask(n.Subnet.Bits(), 32)}}
	if err := netlink.AddrAdd(bridge, address); err != nil && !errors.Is(err, syscall.EEXIST) {
		return fmt.Errorf("give the bridge %s its address: %w", n.Bridge, err)
	}
	if bridge.Attrs().Alias == n.Mark && bridge.Attrs().Flags&net.FlagUp != 0 {
		return nil
	}
	return errors.Join(netlink.LinkSetAlias(bridge, n.Mark), netlink.LinkSetUp(bridge))
}

// Attach gives a process's network namespace an eth0 on the bridge.
func (n Network) Attach(port string, address netip.Addr, pid int) error {
	bridge, err := netlink.LinkByName(n.Bridge)
	if err != nil {
		return fmt.Errorf("find the bridge %s: %w", n.Bridge, err)
	}
	attrs := netlink.NewLinkAttrs()
	attrs.Name, attrs.MTU, attrs.MasterIndex, attrs.Flags = port, uplinkMTU(), bridge.Attrs().Index, net.FlagUp
	veth := netlink.NewVeth(attrs)
	veth.PeerName, veth.PeerHardwareAddr, veth.PeerNamespace = "eth0", hardwareAddress(address), netlink.NsPid(pid)
	if err := netlink.LinkAdd(veth); err != nil {
		return fmt.Errorf("make the link %s: %w", port, err)
	}
	return netlink.LinkSetAlias(veth, n.Mark)
}

// DeleteLink removes a link. A missing one is no error.
func DeleteLink(name string) error {
	link, err := netlink.LinkByName(name)
	if err == nil {
		err = netlink.LinkDel(link)
	}
	if _, missing := errors.AsType[netlink.LinkNotFoundError](err); err != nil && !missing && !errors.Is(err, syscall.ENODEV) {
		return fmt.Errorf("delete the link %s: %w", name, err)
	}
	return nil
}

// hardwareAddress follows from the IP address, so neighbours' ARP caches stay right across a restart.
func hardwareAddress(address netip.Addr) net.HardwareAddr {
	return append(net.HardwareAddr{0x02, 0x53}, address.AsSlice()...)
}

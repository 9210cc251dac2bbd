package podnet

import (
	"fmt"
	"net/netip"
	"os"
	"runtime"
	"testing"

	"github.com/vishvananda/netlink"
	"github.com/vishvananda/netns"

	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/must"
)

// The tests' own network namespace stands for the node.
func TestMain(m *testing.M) { os.Exit(testkit.RunIsolated(m, nil)) }

var (
	clusterRange = netip.MustParsePrefix("10.244.0.0/16")
	nodeRange    = netip.MustParsePrefix("10.244.0.0/24")
	gateway      = netip.MustParseAddr("10.244.0.1")
)

// host is a network namespace wired to the node as the ptp plugin wires a pod.
type host struct {
	address netip.Addr
	ns      netns.NsHandle
}

func newHost(t *testing.T, address string) host {
	t.Helper()
	must.Succeed(t, enableForwarding("/proc/sys/net"))
	h := host{address: netip.MustParseAddr(address)}
	must.Succeed(t, onOwnThread(func() (err error) {
		h.ns, err = netns.New()
		return err
	}))
	link := &netlink.Veth{
		LinkAttrs: netlink.LinkAttrs{Name: fmt.Sprintf("veth%x", h.address.AsSlice()), MTU: 1400},
		PeerName:  "eth0", PeerNamespace: netlink.NsFd(h.ns),
	}
	must.Succeed(t, netlink.LinkAdd(link))
	t.Cleanup(func() {
		must.Succeed(t, netlink.LinkDel(link))
		must.Succeed(t, h.ns.Close())
	})
	must.Succeed(t, connect(link.Name, gateway, h.address))
	h.do(t, func() error {
		if err := connect("eth0", h.address, gateway); err != nil {
			return err
		}
		return netlink.RouteAdd(&netlink.Route{Gw: gateway.AsSlice()})
	})
	return h
}

func connect(name string, own, other netip.Addr) error {
	link, err := netlink.LinkByName(name)
	if err != nil {
		return err
	}
	if err := netlink.LinkSetUp(link); err != nil {
		return err
	}
	return netlink.AddrAdd(link, &netlink.Addr{IPNet: ipNet(netip.PrefixFrom(own, 32)), Peer: ipNet(netip.PrefixFrom(other, 32))})
}

// do runs f in the host's namespace. Sockets that f opens stay there.
func (h host) do(t *testing.T, f func() error) {
	t.Helper()
	must.Succeed(t, onOwnThread(func() error {
		if err := netns.Set(h.ns); err != nil {
			return err
		}
		return f()
	}))
}

// onOwnThread runs f on a thread that is never used again.
func onOwnThread(f func() error) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		done <- f()
	}()
	return <-done
}

// Locking the main thread keeps onOwnThread off it, as /proc/self follows that thread.
func init() { runtime.LockOSThread() }

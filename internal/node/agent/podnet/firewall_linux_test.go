package podnet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/netip"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/internal/node/agent/netpol"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/must"
)

func nft(t *testing.T, script string) string {
	t.Helper()
	out, err := exec.Command("nft", "--handle", script).CombinedOutput()
	if err != nil {
		t.Fatalf("nft %s: %v\n%s", script, err, out)
	}
	return string(out)
}

func enforcer(t *testing.T) func(netpol.State) {
	f, err := newFirewall()
	must.Succeed(t, err)
	t.Cleanup(func() { nft(t, "flush ruleset") })
	return func(state netpol.State) {
		t.Helper()
		must.Succeed(t, f.apply(t.Context(), clusterRange, paths{self: peer{pods: nodeRange}}, netpol.Compile(state)))
	}
}

// Raw sockets carry the probes, so that a kernel without SCTP serves too and no probe has to time out.
func TestRandomPoliciesAgreeWithTheSpecification(t *testing.T) {
	enforce := enforcer(t)
	pods := []string{"10.244.0.2", "10.244.0.3", "10.244.0.4", "10.244.1.2", "10.244.1.3"}
	const unknownPod, outsider = "10.244.0.9", "192.0.2.9"
	type socket struct {
		address  netip.Addr
		protocol corev1.Protocol
	}
	sockets := map[socket]int{}
	for _, address := range append(slices.Clone(pods), unknownPod, outsider) {
		h := newHost(t, address)
		for protocol, number := range map[corev1.Protocol]int{"TCP": unix.IPPROTO_TCP, "UDP": unix.IPPROTO_UDP, "SCTP": unix.IPPROTO_SCTP} {
			h.do(t, func() error {
				fd, err := unix.Socket(unix.AF_INET, unix.SOCK_RAW|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, number)
				sockets[socket{h.address, protocol}] = fd
				t.Cleanup(func() { _ = unix.Close(fd) })
				return err
			})
		}
	}

	var sent []flow // A probe carries its index here.
	allowed := 0
	for seed := range uint64(100) {
		state := randomState(rand.New(rand.NewPCG(seed, 0)), pods)
		enforce(state)
		awaited := map[uint32]bool{}
		for from, fd := range sockets {
			for to := range sockets {
				if to.protocol != from.protocol || to == from {
					continue
				}
				for _, port := range ports {
					f, id := flow{from.address, to.address, from.protocol, port}, uint32(len(sent))
					sent = append(sent, f)
					if reference(state).allows(f) {
						awaited[id] = true
					}
					probe := make([]byte, 24)
					binary.BigEndian.PutUint16(probe[2:], uint16(port))
					binary.BigEndian.PutUint32(probe[20:], id)
					must.Succeed(t, unix.Sendto(fd, probe, 0, &unix.SockaddrInet4{Addr: to.address.As4()}))
				}
			}
		}
		allowed += len(awaited)
		testkit.Eventually(t, 20*time.Second, func() error {
			packet := make([]byte, 100)
			for _, fd := range sockets {
				for n, err := unix.Read(fd, packet); err == nil; n, err = unix.Read(fd, packet) {
					id := binary.BigEndian.Uint32(packet[n-4:])
					if !awaited[id] {
						t.Fatalf("seed %d: %v got through\n%s", seed, sent[id], nft(t, "list ruleset"))
					}
					delete(awaited, id)
				}
			}
			for id := range awaited {
				return fmt.Errorf("seed %d: %v was dropped\n%s", seed, sent[id], nft(t, "list ruleset"))
			}
			return nil
		})
	}
	t.Logf("%d of %d probes were allowed", allowed, len(sent))
}

// serve answers each connection with the caller's address.
func serve(t *testing.T) error {
	listener, err := net.Listen("tcp4", ":80")
	if err != nil {
		return err
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			fmt.Fprint(conn, conn.RemoteAddr().(*net.TCPAddr).IP)
			conn.Close()
		}
	}()
	return nil
}

const dropped = ""

// call checks which address the server sees, or that it sees none.
func call(address, want string) func() error {
	return func() error {
		timeout := 20 * time.Second
		if want == dropped {
			timeout = 200 * time.Millisecond
		}
		var seen []byte
		conn, err := net.DialTimeout("tcp4", address+":80", timeout)
		if err == nil {
			defer conn.Close()
			seen, err = io.ReadAll(conn)
		}
		if string(seen) != want || err != nil && !strings.Contains(err.Error(), "timeout") {
			return fmt.Errorf("%s saw %q, want %q (error: %w)", address, seen, want, err)
		}
		return nil
	}
}

func TestConnections(t *testing.T) {
	enforce := enforcer(t)
	const service, node = "10.96.0.5", "10.244.0.1"
	web, friend, stranger := newHost(t, "10.244.0.2"), newHost(t, "10.244.0.3"), newHost(t, "10.244.0.4")
	remote, outside := newHost(t, "10.244.1.2"), newHost(t, "192.0.2.9")
	state := netpol.State{PodRange: nodeRange}
	for name, h := range map[string]host{"web": web, "friend": friend, "stranger": stranger, "remote": remote} {
		state.Pods = append(state.Pods, &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"app": name}},
			Status:     corev1.PodStatus{PodIPs: []corev1.PodIP{{IP: h.address.String()}}},
		})
	}
	for _, h := range []host{web, remote, outside} {
		h.do(t, func() error { return serve(t) })
	}
	must.Succeed(t, serve(t))
	// What kube-proxy does for a Service with one endpoint.
	nft(t, `table ip proxy {
		chain services { type nat hook prerouting priority dstnat; ip daddr 10.96.0.5 dnat to 10.244.0.2; }
		chain hairpin { type nat hook postrouting priority srcnat; ip saddr 10.244.0.2 ip daddr 10.244.0.2 masquerade; }
	}`)

	enforce(state)
	stranger.do(t, call(service, "10.244.0.4"))
	web.do(t, call("10.244.1.2", "10.244.0.2"))
	web.do(t, call("192.0.2.9", node))
	web.do(t, call(node, "10.244.0.2"))

	app := func(name string) *metav1.LabelSelector {
		return &metav1.LabelSelector{MatchLabels: map[string]string{"app": name}}
	}
	state.Policies = []*networkingv1.NetworkPolicy{{Spec: networkingv1.NetworkPolicySpec{
		PodSelector: *app("web"),
		PolicyTypes: []networkingv1.PolicyType{"Ingress", "Egress"},
		Ingress:     []networkingv1.NetworkPolicyIngressRule{{From: []networkingv1.NetworkPolicyPeer{{PodSelector: app("friend")}}}},
	}}}
	enforce(state)
	friend.do(t, call(service, "10.244.0.3"))
	stranger.do(t, call(service, dropped))
	remote.do(t, call("10.244.0.2", dropped))
	web.do(t, call("192.0.2.9", dropped))
	web.do(t, call(node, dropped))
	web.do(t, call(service, node))
	must.Succeed(t, call("10.244.0.2", node)())
	must.Succeed(t, call(node, node)())

	before := nft(t, "list ruleset")
	enforce(state)
	if nft(t, "list ruleset") != before {
		t.Error("unchanged rules were written again")
	}

	state.Policies = nil
	enforce(state)
	stranger.do(t, call(service, "10.244.0.4"))
}

func TestRoutesFollowThePeers(t *testing.T) {
	a, b := newHost(t, "192.0.2.11"), newHost(t, "192.0.2.12")
	first, second := netip.MustParsePrefix("10.244.1.0/24"), netip.MustParsePrefix("10.244.2.0/24")
	must.Succeed(t, netlink.RouteAdd(&netlink.Route{Dst: ipNet(netip.MustParsePrefix("10.244.9.0/24")), Gw: a.address.AsSlice()}))
	wantVia := func(destination, want string) {
		t.Helper()
		got := dropped
		if routes, err := netlink.RouteGet(net.ParseIP(destination)); err == nil {
			got = routes[0].Gw.String()
		}
		if got != want {
			t.Errorf("%s goes via %q, want %q", destination, got, want)
		}
	}
	must.Succeed(t, netlink.RouteAdd(&netlink.Route{Gw: b.address.AsSlice()}))

	route := func(peers ...peer) error {
		paths, err := findPaths(peer{}, nil, peers, false)
		return errors.Join(err, syncRoutes(clusterRange, paths))
	}

	must.Succeed(t, route(peer{address: a.address, pods: first}, peer{address: b.address, pods: second}))
	wantVia("10.244.1.5", "192.0.2.11")
	wantVia("10.244.2.5", "192.0.2.12")

	far := peer{name: "far", address: netip.MustParseAddr("198.51.100.1"), pods: netip.MustParsePrefix("10.244.3.0/24")}
	if err := route(far, peer{address: b.address, pods: first}); err == nil || !strings.Contains(err.Error(), "the tunnel to far needs") {
		t.Errorf("a peer on another subnet of a node with no address gave: %v", err)
	}
	wantVia("10.244.1.5", "192.0.2.12")
	wantVia("10.244.2.5", dropped)
	wantVia("10.244.9.5", "192.0.2.11")

	own, err := linkOf(peer{address: gateway})
	must.Succeed(t, err)
	if paths, err := findPaths(peer{address: gateway}, own, nil, false); paths.podMTU() != 1400 {
		t.Errorf("the MTU is %d (error: %v), want 1400", paths.podMTU(), err)
	}
}

func TestAPodMayUseOnlyItsOwnAddress(t *testing.T) {
	enforcer(t)(netpol.State{PodRange: nodeRange})
	sender, receiver, neighbour := newHost(t, "10.244.0.2"), newHost(t, "10.244.0.3"), newHost(t, "10.244.0.4")
	var inbox net.PacketConn
	receiver.do(t, func() (err error) {
		inbox, err = net.ListenPacket("udp4", ":80")
		return err
	})
	defer inbox.Close()
	sender.do(t, func() error { return connect("eth0", neighbour.address, gateway) })
	for _, source := range []netip.Addr{neighbour.address, sender.address} {
		sender.do(t, func() error {
			conn, err := net.DialUDP("udp4", &net.UDPAddr{IP: source.AsSlice()}, &net.UDPAddr{IP: receiver.address.AsSlice(), Port: 80})
			if err != nil {
				return err
			}
			defer conn.Close()
			_, err = conn.Write([]byte{0})
			return err
		})
	}
	must.Succeed(t, inbox.SetDeadline(time.Now().Add(20*time.Second)))
	if _, from, err := inbox.ReadFrom(make([]byte, 1)); err != nil || !from.(*net.UDPAddr).IP.Equal(sender.address.AsSlice()) {
		t.Errorf("the first packet came from %v (error: %v), want %s", from, err, sender.address)
	}
}

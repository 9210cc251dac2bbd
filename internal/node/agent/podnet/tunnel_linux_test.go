package podnet

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/vishvananda/netns"

	"slipway.dev/slipway/internal/node/agent/netpol"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/must"
)

// run runs a command in the host's namespace.
func (h host) run(t *testing.T, stdin, name string, args ...string) (output string) {
	t.Helper()
	h.do(t, func() error {
		command := exec.Command(name, args...)
		command.Stdin = strings.NewReader(stdin)
		out, err := command.CombinedOutput()
		if output = string(out); err != nil {
			return fmt.Errorf("%s %v %s: %w\n%s", name, args, stdin, err, out)
		}
		return nil
	})
	return output
}

func (h host) ip(t *testing.T, format string, args ...any) string {
	t.Helper()
	return h.run(t, fmt.Sprintf(format, args...)+"\n", "ip", "-batch", "-")
}

// bareHost drops what comes in by another way than its reply would leave.
func bareHost(t *testing.T, address string) host {
	h := host{address: netip.MustParseAddr(address)}
	must.Succeed(t, onOwnThread(func() (err error) {
		if h.ns, err = netns.New(); err != nil {
			return err
		}
		return errors.Join(
			os.WriteFile("/proc/sys/net/ipv4/conf/all/rp_filter", []byte("1"), 0),
			os.WriteFile("/proc/sys/net/ipv4/conf/default/rp_filter", []byte("1"), 0))
	}))
	t.Cleanup(func() { must.Succeed(t, h.ns.Close()) })
	h.ip(t, "link set lo up")
	return h
}

// wire joins a new host's eth0 to h, and returns the name of h's end.
func (h host) wire(t *testing.T, other host, mtu int) string {
	name := fmt.Sprintf("veth%x", other.address.AsSlice())
	h.ip(t, "link add %s up mtu %d type veth peer eth0 mtu %[2]d netns /proc/%d/fd/%d", name, mtu, os.Getpid(), int(other.ns))
	other.ip(t, "link set eth0 up")
	return name
}

// site is a router between 192.0.2.0/24 and 198.51.100.0/24. It knows no pod's address.
type site struct{ host }

func newSite(t *testing.T) site {
	router := bareHost(t, "192.0.2.1")
	router.ip(t, "link add lan192 up type bridge\naddr add 192.0.2.1/24 dev lan192\nlink add lan198 up type bridge\naddr add 198.51.100.1/24 dev lan198")
	router.do(t, func() error { return enableForwarding("/proc/sys/net") })
	return site{router}
}

func (s site) machine(t *testing.T, address string, earlier ...string) host {
	h := bareHost(t, address)
	s.ip(t, "link set %s master lan%d", s.wire(t, h, 1500), h.address.As4()[0])
	for _, a := range append(earlier, address+"/24") {
		h.ip(t, "addr add %s dev eth0", a)
	}
	h.ip(t, "route add default via %s", netip.PrefixFrom(h.address, 24).Masked().Addr().Next())
	h.do(t, func() error { return serve(t) })
	return h
}

type node struct {
	host
	self  peer
	agent *network
}

func newNode(t *testing.T, h host, pods string) node {
	n := node{host: h, self: peer{name: h.address.String(), address: h.address, pods: netip.MustParsePrefix(pods)}}
	n.agent = &network{Options: Options{ClusterRange: clusterRange, CNIDir: t.TempDir(), SysctlDir: "/proc/sys/net"}}
	h.do(t, func() (err error) {
		n.agent.firewall, err = newFirewall()
		return err
	})
	return n
}

func (n node) sync(t *testing.T, rules netpol.Rules, others ...node) {
	t.Helper()
	var peers []peer
	for _, other := range others {
		peers = append(peers, other.self)
	}
	n.do(t, func() error { return n.agent.connect(t.Context(), n.self, peers, rules) })
}

// pod does what the ptp plugin does with the node's CNI file.
func (n node) pod(t *testing.T, address string, wantMTU int) host {
	t.Helper()
	config, err := os.ReadFile(filepath.Join(n.agent.CNIDir, cniFile))
	must.Succeed(t, err)
	if !bytes.Contains(config, fmt.Appendf(nil, `"mtu": %d`, wantMTU)) {
		t.Fatalf("the MTU is not %d in:\n%s", wantMTU, config)
	}
	pod, gateway := bareHost(t, address), n.self.pods.Addr().Next()
	n.ip(t, "addr add %s peer %s dev %s", gateway, address, n.wire(t, pod, wantMTU))
	pod.ip(t, "addr add %s peer %s dev eth0\nroute add default via %[2]s", address, gateway)
	pod.do(t, func() error { return serve(t) })
	return pod
}

func (h host) inbox(t *testing.T, port int) (conn net.PacketConn) {
	h.do(t, func() (err error) {
		conn, err = net.ListenPacket("udp4", fmt.Sprint(":", port))
		return err
	})
	t.Cleanup(func() { conn.Close() })
	return conn
}

func (h host) send(t *testing.T, to netip.Addr, port int, payload []byte) {
	h.do(t, func() error {
		conn, err := net.Dial("udp4", fmt.Sprint(to, ":", port))
		if err != nil {
			return err
		}
		defer conn.Close()
		_, err = conn.Write(payload)
		return err
	})
}

func receive(conn net.PacketConn, timeout time.Duration) ([]byte, error) {
	packet := make([]byte, 1<<16)
	_ = conn.SetDeadline(time.Now().Add(timeout))
	n, _, err := conn.ReadFrom(packet)
	return packet[:n], err
}

// exchange sends a megabyte each way.
func exchange(t *testing.T, from, to host) {
	t.Helper()
	var listener net.Listener
	to.do(t, func() (err error) {
		listener, err = net.Listen("tcp4", ":0")
		return err
	})
	defer listener.Close()
	go func() {
		if conn, err := listener.Accept(); err == nil {
			defer conn.Close()
			_, _ = io.Copy(conn, conn)
		}
	}()
	from.do(t, func() error {
		conn, err := net.DialTimeout("tcp4", fmt.Sprint(to.address, ":", listener.Addr().(*net.TCPAddr).Port), 20*time.Second)
		if err != nil {
			return err
		}
		defer conn.Close()
		_ = conn.SetDeadline(time.Now().Add(20 * time.Second))
		go func() { _, _ = conn.Write(make([]byte, 1<<20)) }()
		_, err = io.CopyN(io.Discard, conn, 1<<20)
		return err
	})
}

func TestPodsAcrossSubnets(t *testing.T) {
	s, open := newSite(t), netpol.Rules{}
	// The first node holds a virtual IP, which a DHCP renewal has left ahead of its own address.
	const virtualIP = "192.0.2.200"
	a := newNode(t, s.machine(t, "192.0.2.11", virtualIP+"/32"), "10.244.0.0/24")
	b := newNode(t, s.machine(t, "192.0.2.12"), "10.244.1.0/24")
	far := newNode(t, s.machine(t, "198.51.100.13"), "10.244.2.0/24")
	outsider := s.machine(t, "198.51.100.99")
	noTunnel := func() {
		t.Helper()
		if state := a.ip(t, "link") + a.run(t, "", "nft", "list ruleset"); strings.Contains(state, tunnelName) {
			t.Errorf("nodes that share a link have a tunnel:\n%s", state)
		}
	}

	a.sync(t, open, b)
	b.sync(t, open, a)
	far.sync(t, open)
	noTunnel()
	oldA, oldB, oldFar := a.pod(t, "10.244.0.2", 1500), b.pod(t, "10.244.1.2", 1500), far.pod(t, "10.244.2.2", 1500)
	a.sync(t, open, b, far)
	b.sync(t, open, a, far)
	far.sync(t, open, a, b)
	newA, newFar := a.pod(t, "10.244.0.3", 1450), far.pod(t, "10.244.2.3", 1450)

	t.Run("sources", func(t *testing.T) {
		oldA.do(t, call("10.244.1.2", "10.244.0.2"))
		oldA.do(t, call("10.244.2.2", "10.244.0.2"))
		newFar.do(t, call("10.244.1.2", "10.244.2.3"))
		a.do(t, call("10.244.1.2", "192.0.2.11"))
		a.do(t, call("10.244.2.2", "10.244.0.0"))
		oldA.do(t, call("198.51.100.13", "192.0.2.11"))
		oldA.do(t, call("198.51.100.99", "192.0.2.11"))
		// A Service with a pod on the other subnet, called by the node and through it.
		a.run(t, "", "nft", `table ip proxy {
			chain own { type nat hook output priority -100; ip daddr 10.96.0.5 dnat to 10.244.2.2; }
			chain others { type nat hook prerouting priority dstnat; ip daddr 192.0.2.200 tcp dport 80 dnat to 10.244.2.2; }
		}`)
		a.do(t, call("10.96.0.5", "10.244.0.0"))
		outsider.do(t, call(virtualIP, "10.244.0.0"))
	})

	t.Run("large packets", func(t *testing.T) {
		// TCP does not depend on ICMP.
		oldA.run(t, "", "nft", "table ip deaf { chain input { type filter hook input priority 0; ip protocol icmp drop; }; }")
		exchange(t, oldA, oldFar)
		exchange(t, newFar, oldA)
		exchange(t, oldB, newA)
		inbox := oldFar.inbox(t, 53)
		for _, size := range []int{1472, 9000} {
			testkit.Eventually(t, 20*time.Second, func() error {
				oldB.send(t, oldFar.address, 53, make([]byte, size))
				packet, err := receive(inbox, 100*time.Millisecond)
				if len(packet) != size {
					return fmt.Errorf("got %d of %d bytes: %w", len(packet), size, err)
				}
				return nil
			})
		}
	})

	t.Run("policy", func(t *testing.T) {
		far.sync(t, netpol.Rules{Ingress: []string{"ip saddr 10.244.0.3 return", "drop"}}, a, b)
		defer far.sync(t, open, a, b)
		newA.do(t, call("10.244.2.2", "10.244.0.3"))
		oldA.do(t, call("10.244.2.2", dropped))
		oldFar.do(t, call("10.244.0.2", "10.244.2.2"))
	})

	t.Run("only nodes send into the tunnel", func(t *testing.T) {
		// A packet that the tunnel takes in is one that passes the agent's input chain.
		a.run(t, "", "nft", "table ip seen { chain input { type filter hook input priority 10; udp dport 4789 udp length 9 counter; }; }")
		marker := a.inbox(t, 53)
		for _, c := range []struct {
			name string
			from host
			to   netip.Addr
			want int
		}{
			{"another machine", outsider, a.address, 0},
			{"a pod of the node", oldA, a.address, 0},
			{"a pod on the same subnet", oldB, a.address, 0},
			{"a pod on the other subnet", oldFar, a.address, 0},
			{"a pod, to the node's other address", oldFar, netip.MustParseAddr(virtualIP), 0},
			{"a node", far.host, a.address, 1},
		} {
			c.from.send(t, c.to, tunnelPort, []byte{0})
			c.from.send(t, c.to, 53, []byte{0})
			_, err := receive(marker, 20*time.Second)
			must.Succeed(t, err)
			if seen := a.run(t, "", "nft", "list table ip seen"); !strings.Contains(seen, fmt.Sprintf("packets %d ", c.want)) {
				t.Errorf("from %s, want %d packets in:\n%s", c.name, c.want, seen)
			}
		}
	})

	t.Run("changes", func(t *testing.T) {
		before := a.ip(t, "link show %s\nroute", tunnelName)
		a.sync(t, open, far, b)
		if after := a.ip(t, "link show %s\nroute", tunnelName); after != before {
			t.Errorf("the same peers changed\n%s\ninto\n%s", before, after)
		}
		a.ip(t, "link del %s", tunnelName)
		a.sync(t, open, b, far)
		oldA.do(t, call("10.244.2.2", "10.244.0.2"))

		// Another machine is given the pod range of one that left.
		next := newNode(t, s.machine(t, "198.51.100.14"), "10.244.2.0/24")
		next.sync(t, open, a)
		a.sync(t, open, b, next)
		next.pod(t, "10.244.2.9", 1450)
		oldA.do(t, call("10.244.2.9", "10.244.0.2"))

		a.sync(t, open, b)
		noTunnel()
		oldA.do(t, call("10.244.1.2", "10.244.0.2"))
	})
}

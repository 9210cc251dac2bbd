package local_test

import (
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/vishvananda/netlink"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootdata"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/driver/local/hostnet"
	"slipway.dev/slipway/internal/testkit"
)

// serve tells each TCP and UDP client on port 6443 who answers, and whom it sees.
func serve([]string) error {
	name, _ := os.Hostname()
	answer := func(client net.Addr) []byte {
		return fmt.Appendf(nil, "%s sees %s", name, netip.MustParseAddrPort(client.String()).Addr())
	}
	udp, err := net.ListenPacket("udp4", ":6443")
	if err != nil {
		return err
	}
	go func() {
		for {
			if _, client, err := udp.ReadFrom(make([]byte, 1)); err == nil {
				_, _ = udp.WriteTo(answer(client), client)
			}
		}
	}()
	tcp, err := net.Listen("tcp4", ":6443")
	for err == nil {
		var conn net.Conn
		if conn, err = tcp.Accept(); err == nil {
			_, _ = conn.Write(answer(conn.RemoteAddr()))
			conn.Close()
		}
	}
	return err
}

// dial prints the answer from an address, or how asking failed.
func dial(args []string) error {
	answer, err := ask("tcp", args[0]+":6443")
	switch {
	case os.IsTimeout(err):
		answer = "dropped"
	case err != nil && strings.Contains(err.Error(), "refused"):
		answer = "refused"
	case err != nil:
		return err
	}
	fmt.Println(answer)
	return nil
}

func ask(network, address string) (string, error) {
	conn, err := net.DialTimeout(network, address, 500*time.Millisecond)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(time.Second))
	if network == "udp" {
		_, _ = conn.Write([]byte("?"))
	}
	answer := make([]byte, 100)
	n, err := io.ReadAtLeast(conn, answer, 1)
	return string(answer[:n]), err
}

func wantAnswer(t *testing.T, network, address, want string) {
	t.Helper()
	testkit.Eventually(t, patience/2, func() error {
		got, err := ask(network, address)
		if err == nil && got != want {
			err = fmt.Errorf("%s answered %q, want %q", address, got, want)
		}
		return err
	})
}

// server is a machine that runs serve, and has this test binary at /probe.
func (r *rig) server(name, group string) driver.Machine {
	self, err := os.Executable()
	r.must(err)
	machine := r.machine(name)
	if group != "" {
		machine.Spec.Group = group
	}
	machine.Spec.Machine.Mounts = []v1alpha1.Mount{{HostPath: self, MachinePath: "/probe", ReadOnly: true}}
	services := []bootdata.Service{{Name: "probe", Command: []string{"/probe", "serve"}}}
	machine.BootData = bootData(r.t, bootdata.Settings{NoKubernetes: true, Services: services}, nil, succeed)
	return machine
}

func TestLocalPublishesPorts(t *testing.T) {
	r := newRig(t)
	r.cluster.Spec.Workers = []v1alpha1.WorkerGroup{{Name: "web", NodeGroup: v1alpha1.NodeGroup{PortMappings: []v1alpha1.PortMapping{
		{HostAddress: "127.0.0.1", MachinePort: 6443, Protocol: "TCP"},
		{HostAddress: "127.0.0.1", MachinePort: 6443, Protocol: "UDP"},
	}}}}
	r.up()
	deaf := r.machine("deaf")
	deaf.Spec.Group = "web"
	for _, machine := range []driver.Machine{r.server("cp", ""), deaf, r.server("web", "web")} {
		r.boot(machine)
	}
	sees := " sees " + r.network.Endpoint.Addr().String()
	wantAnswer(t, "tcp", r.network.Published, "cp"+sees)
	r.expect("web", "/probe dial "+r.network.Endpoint.Addr().String(), "cp"+sees)
	for _, mapping := range r.network.PortMappings {
		network, address := strings.ToLower(string(mapping.Protocol)), fmt.Sprint("127.0.0.1:", mapping.HostPort)
		wantAnswer(t, network, address, "web"+sees)
		for range 4 { // Every other one goes first to the machine that refuses.
			if got, err := ask(network, address); got != "web"+sees {
				t.Errorf("%s %s answered %q, %v", network, address, got, err)
			}
		}
	}

	rival := newRig(t)
	rival.cluster.Spec.ControlPlane.Endpoint = r.network.Published
	_, err := rival.EnsureNetwork(t.Context(), driver.NetworkRequest{Cluster: rival.cluster})
	if !driver.IsRefused(err) || !strings.Contains(err.Error(), r.network.Published) {
		t.Errorf("EnsureNetwork on a port in use: %v, want a refusal that names it", err)
	}
	if findings := rival.Check(t.Context(), rival.cluster); len(findings) != 1 || findings[0].Check != "port" {
		t.Errorf("Check on a port in use = %v", findings)
	}
	r.cluster.Spec.ControlPlane.Endpoint = r.network.Published
	if findings := r.Check(t.Context(), r.cluster); len(findings) > 0 {
		t.Errorf("Check holds the cluster's own port against it: %v", findings)
	}
}

func TestLocalFirewall(t *testing.T) {
	r, other := newRig(t).up(), newRig(t).up()
	a, b := r.boot(r.server("a", "")).Address.String(), r.boot(r.server("b", "")).Address.String()
	peer := other.boot(other.server("peer", "")).Address.String()

	// The outside world is a machine moved off its bridge and onto an uplink of this network namespace.
	other.boot(other.server("outside", ""))
	uplink, err := netlink.LinkByName(hostnet.PortName(other.owner.ID, "outside"))
	r.must(err)
	r.must(netlink.LinkSetNoMaster(uplink))
	address, _ := netlink.ParseAddr("192.0.2.1/24")
	r.must(netlink.AddrAdd(uplink, address))
	r.must(netlink.RouteAdd(&netlink.Route{Gw: net.IPv4(192, 0, 2, 2)}))
	other.sh("outside", `ip address flush dev eth0; ip route flush default
		for a in 192.0.2.2/24 10.96.0.1/32 10.244.9.9/32; do ip address add $a dev eth0; done
		ip route add default via 192.0.2.1
		nft 'add table ip t; add chain ip t c { type filter hook input priority 0; }; add rule ip t c iif eth0 ip saddr 10.244.0.0/16 counter'`)

	r.expect("a", "/probe dial 192.0.2.2", "outside sees 192.0.2.1")
	r.expect("a", "/probe dial "+peer, "peer sees "+a)
	r.expect("a", "/probe dial 10.96.0.1", "refused")
	r.expect("a", "/probe dial 10.244.9.9", "refused")
	other.expect("outside", "/probe dial "+a, "dropped")
	other.expect("outside", "/probe dial "+r.network.Endpoint.Addr().String(), "dropped")

	r.sh("a", "ip address add 10.244.0.5/32 dev lo; ip route add 10.244.1.0/24 via "+b+" src 10.244.0.5")
	r.sh("b", "ip address add 10.244.1.5/32 dev lo; ip route add 10.244.0.0/24 via "+a)
	r.expect("a", "/probe dial 10.244.1.5", "b sees 10.244.0.5")
	r.sh("a", "ip route add 192.0.2.2 via "+r.network.Endpoint.Addr().String()+" src 10.244.0.5")
	r.expect("a", "/probe dial 192.0.2.2", "dropped")
	if counted := other.sh("outside", "nft list table ip t"); !strings.Contains(counted, "packets 0 ") {
		t.Errorf("a pod's address reached the outside:\n%s", counted)
	}
}

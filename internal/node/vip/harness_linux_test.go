package vip

import (
	"context"
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/vishvananda/netns"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/cluster-api/util/certs"
	"sigs.k8s.io/cluster-api/util/secret"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/kit"
	"slipway.dev/slipway/internal/testkit/must"
)

func TestMain(m *testing.M) { os.Exit(testkit.RunIsolated(m, kit.PrepareAPIServer)) }

// Locking the main thread keeps host.do off it, as /proc/self follows that thread.
func init() { runtime.LockOSThread() }

var virtualIP = netip.MustParseAddr("192.0.2.200")

// cluster is a real API server that trusts, and as "kubernetes" is signed by, a CA like Cluster API's.
type cluster struct {
	admin          kubernetes.Interface
	server, pkiDir string
}

func newCluster(t *testing.T) cluster {
	c, serverDir := cluster{pkiDir: t.TempDir()}, t.TempDir()
	generated := &secret.Certificate{Purpose: secret.ClusterCA}
	must.Succeed(t, generated.Generate())
	ca, err := tls.X509KeyPair(generated.KeyPair.Cert, generated.KeyPair.Key)
	must.Succeed(t, err)
	key, err := certs.NewPrivateKey()
	must.Succeed(t, err)
	serving, err := (&certs.Config{
		CommonName: "kube-apiserver", AltNames: certs.AltNames{DNSNames: []string{"kubernetes"}}, Usages: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}).NewSignedCert(key, ca.Leaf, ca.PrivateKey.(crypto.Signer))
	must.Succeed(t, err)
	for name, content := range map[string][]byte{
		"ca.crt": generated.KeyPair.Cert, "ca.key": generated.KeyPair.Key, "api.crt": certs.EncodeCertPEM(serving), "api.key": certs.EncodePrivateKeyPEM(key),
	} {
		must.Succeed(t, os.WriteFile(filepath.Join(c.pkiDir, name), content, 0o600))
	}
	config := kit.APIServer(t, func(server *envtest.APIServer) {
		server.CertDir = serverDir
		server.Configure().Set("tls-sni-cert-key", fmt.Sprintf("%s/api.crt,%[1]s/api.key", c.pkiDir))
	})
	// The server reads this file again when it changes.
	clientCAs, err := os.OpenFile(filepath.Join(serverDir, "client-cert-auth-ca.crt"), os.O_APPEND|os.O_WRONLY, 0)
	must.Succeed(t, err)
	_, err = clientCAs.Write(generated.KeyPair.Cert)
	must.Succeed(t, errors.Join(err, clientCAs.Close()))
	server, err := url.Parse(config.Host)
	must.Succeed(t, err)
	c.admin, c.server = kubernetes.NewForConfigOrDie(config), server.Host
	return c
}

// host is a network namespace.
type host struct{ ns netns.NsHandle }

func newHost(t *testing.T) host {
	var h host
	must.Succeed(t, onOwnThread(func() (err error) {
		h.ns, err = netns.New()
		return err
	}))
	t.Cleanup(func() { must.Succeed(t, h.ns.Close()) })
	return h
}

func onOwnThread(f func() error) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		done <- f()
	}()
	return <-done
}

// do runs f in the host's namespace. Goroutines that f starts are outside it.
func (h host) do(f func() error) error {
	return onOwnThread(func() error {
		if err := netns.Set(h.ns); err != nil {
			return err
		}
		return f()
	})
}

func (h host) ip(t *testing.T, format string, args ...any) string {
	t.Helper()
	var out []byte
	command := exec.Command("ip", "-batch", "-")
	command.Stdin = strings.NewReader(fmt.Sprintf(format, args...) + "\n")
	if err := h.do(func() (err error) { out, err = command.CombinedOutput(); return err }); err != nil {
		t.Fatalf("ip %s: %v\n%s", format, err, out)
	}
	return string(out)
}

// segment is one Ethernet. The host with its bridge is a client of the virtual IP.
type segment struct {
	host
	cluster
	lease    string
	machines int
}

func newSegment(t *testing.T, c cluster, lease string) *segment {
	s := &segment{host: newHost(t), cluster: c, lease: lease}
	s.ip(t, "link add lan up address 02:00:00:00:00:01 type bridge\naddr add 192.0.2.1/24 dev lan")
	// The client never asks twice, so only gratuitous ARP can move it.
	must.Succeed(t, s.do(func() error {
		return os.WriteFile("/proc/sys/net/ipv4/neigh/lan/base_reachable_time_ms", []byte("3600000"), 0)
	}))
	return s
}

// call connects to the virtual IP, and returns the name of the machine that answers.
func (s *segment) call() (conn net.Conn, name string, err error) {
	err = s.do(func() (err error) {
		conn, err = net.DialTimeout("tcp4", virtualIP.String()+":443", 500*time.Millisecond)
		return err
	})
	if err != nil {
		return nil, "", err
	}
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	_, err = fmt.Fscanln(conn, &name)
	return conn, name, err
}

// await waits until the machine answers, and no other has the address.
func (s *segment) await(t *testing.T, holder *machine, others ...*machine) {
	t.Helper()
	testkit.Eventually(t, time.Minute, func() error {
		conn, name, err := s.call()
		if conn != nil {
			conn.Close()
		}
		if name != holder.node {
			return fmt.Errorf("%q answers, want %s (error: %w)", name, holder.node, err)
		}
		for _, other := range others {
			if other.has(t) {
				return fmt.Errorf("%s has the address too", other.node)
			}
		}
		return nil
	})
}

type machine struct {
	host
	options
	api *relay
}

func (s *segment) machine(t *testing.T, name string) *machine {
	s.machines++
	m := &machine{host: newHost(t), api: newRelay(t, s.server)}
	m.options = options{address: virtualIP, node: name, lease: s.lease, apiPort: m.api.port, pkiDir: s.pkiDir}
	s.ip(t, "link add %s up master lan type veth peer eth1 netns /proc/%d/fd/%d", name, os.Getpid(), int(m.ns))
	m.ip(t, "link add eth0 up type bridge\naddr add 198.51.100.2/24 dev eth0\nlink set eth1 up\naddr add 192.0.2.%d/24 dev eth1", 10+s.machines)
	var listener net.Listener
	must.Succeed(t, m.do(func() (err error) {
		listener, err = net.Listen("tcp", ":443")
		return err
	}))
	accept(t, listener, func(conn net.Conn) {
		fmt.Fprintln(conn, name)
		_, _ = io.Copy(io.Discard, conn)
	})
	return m
}

// start runs the service until stop is called or the test ends.
func (m *machine) start(t *testing.T) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- m.do(func() error { return run(ctx, m.options) }) }()
	stop = sync.OnceFunc(func() {
		cancel()
		must.Succeed(t, <-done)
	})
	t.Cleanup(stop)
	return stop
}

func (m *machine) has(t *testing.T) bool {
	return strings.Contains(m.ip(t, "addr show dev eth1"), virtualIP.String()+"/32")
}

// relay stands for one machine's API server, which can be down or stand still.
type relay struct {
	port int
	// calls counts connections, and sent what clients wrote to them.
	calls, sent atomic.Int64
	down        atomic.Bool
	still       sync.RWMutex
}

func newRelay(t *testing.T, to string) *relay {
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	must.Succeed(t, err)
	r := &relay{port: listener.Addr().(*net.TCPAddr).Port}
	accept(t, listener, func(client net.Conn) {
		r.calls.Add(1)
		server, err := net.Dial("tcp4", to)
		if err != nil {
			return
		}
		defer server.Close()
		go func() { _, _ = io.Copy(client, server) }()
		data := make([]byte, 1<<16)
		for n, err := client.Read(data); err == nil && !r.down.Load(); n, err = client.Read(data) {
			r.still.RLock()
			_, _ = server.Write(data[:n])
			r.still.RUnlock()
			r.sent.Add(1)
		}
	})
	return r
}

func accept(t *testing.T, listener net.Listener, serve func(net.Conn)) {
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				serve(conn)
			}()
		}
	}()
}

// meanwhile holds check to be true until the counter has grown by n.
func meanwhile(t *testing.T, counter *atomic.Int64, n int64, check func()) {
	t.Helper()
	goal := counter.Load() + n
	testkit.Eventually(t, time.Minute, func() error {
		if check(); counter.Load() < goal {
			return errors.New("the machine has stopped asking its API server")
		}
		return nil
	})
}

package member

import (
	"bytes"
	"context"
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/google/renameio/v2"
	"github.com/miekg/dns"
	clientv3 "go.etcd.io/etcd/client/v3"

	"slipway.dev/slipway/internal/etcdclient"
	"slipway.dev/slipway/internal/node/record"
	"slipway.dev/slipway/internal/pki"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/virtual"
)

const (
	// podVar makes the test binary a member's container: "ROOT,DATA,ADDRESS,NAMESERVER".
	podVar       = "SLIPWAY_TEST_POD"
	testPatience = time.Second
	hang         = time.Minute
)

func TestMain(m *testing.M) {
	if settings := os.Getenv(podVar); settings != "" {
		if err := playContainer(strings.Split(settings, ",")); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	os.Exit(testkit.RunIsolated(m, nil))
}

func playContainer(settings []string) error {
	log.SetFlags(log.Lmicroseconds)
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return (&net.Dialer{}).DialContext(ctx, "udp", settings[3])
	}}
	p := pod{
		configDir: settings[0], credentialsDir: settings[0], dataDir: settings[1], listen: settings[2], loopback: settings[2],
		heartbeat: 50 * time.Millisecond, patience: testPatience,
	}
	if testkit.Full() {
		p.heartbeat, p.patience = heartbeat, patience
	}
	return p.main(os.Args[1:])
}

var subnets atomic.Int32

// set stands in for a StatefulSet, with its ConfigMap, Secret and DNS. Each pod has a new address.
type set struct {
	*testing.T
	root      string
	config    virtual.MemberConfig
	authority etcdclient.Authority
	subnet    int32
	started   int
	pods      map[int]*process

	// records maps a DNS name to an address.
	records sync.Map
	lookups atomic.Int32
}

type process struct {
	*exec.Cmd
	address, logFile string
	ended            chan struct{}
}

func newSet(t *testing.T, count int) *set {
	t.Parallel()
	return anotherSet(t, count)
}

func anotherSet(t *testing.T, count int) *set {
	s := &set{T: t, root: t.TempDir(), subnet: subnets.Add(1), pods: map[int]*process{}}
	s.config = virtual.MemberConfig{Prefix: "server", Domain: fmt.Sprintf("servers.set%d.test", s.subnet)}
	s.setCount(count)
	var err error
	s.authority, err = etcdclient.NewAuthority()
	s.must(err)
	s.writeCredentials()

	socket, err := net.ListenPacket("udp", s.nameserver())
	s.must(err)
	t.Cleanup(func() { socket.Close() })
	go func() { _ = dns.ActivateAndServe(nil, socket, s) }()
	return s
}

func (s *set) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *set) nameserver() string { return fmt.Sprintf("127.%d.0.53:53", s.subnet) }

func (s *set) ServeDNS(w dns.ResponseWriter, query *dns.Msg) {
	s.lookups.Add(1)
	question, reply := query.Question[0], new(dns.Msg).SetReply(query)
	reply.Authoritative = true
	if address, known := s.records.Load(strings.TrimSuffix(question.Name, ".")); !known {
		reply.Rcode = dns.RcodeNameError
	} else if question.Qtype == dns.TypeA {
		reply.Answer = []dns.RR{&dns.A{Hdr: dns.RR_Header{Name: question.Name, Rrtype: dns.TypeA, Class: dns.ClassINET}, A: net.ParseIP(address.(string))}}
	}
	_ = w.WriteMsg(reply)
}

// writeCredentials signs everything with one CA, as a user may.
func (s *set) writeCredentials() {
	files := map[string][]byte{virtual.EtcdCA + ".crt": s.authority.Cert, virtual.EtcdPeerCA + ".crt": s.authority.Cert}
	for name, host := range map[string]string{virtual.EtcdServer: "localhost", virtual.EtcdClient: "client", virtual.EtcdPeer: "*." + s.config.Domain} {
		issued := s.issue(name, host)
		files[name+".crt"], files[name+".key"] = issued.Cert, issued.Key
	}
	for name, content := range files {
		s.must(renameio.WriteFile(filepath.Join(s.root, name), content, 0o600))
	}
}

func (s *set) issue(name, host string) etcdclient.Credentials {
	issued, err := pki.Pair{Cert: s.authority.Cert, Key: s.authority.Key}.Issue(&x509.Certificate{
		Subject: pkix.Name{CommonName: virtual.CommonName(name)}, DNSNames: []string{host}, NotAfter: time.Now().Add(time.Hour),
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth, x509.ExtKeyUsageServerAuth},
	})
	s.must(err)
	return etcdclient.Credentials{CA: s.authority.Cert, Cert: issued.Cert, Key: issued.Key}
}

func (s *set) credentials() etcdclient.Credentials {
	credentials, err := pod{credentialsDir: s.root}.credentials()
	s.must(err)
	return credentials
}

func (s *set) setCount(count int) {
	s.config.Count = count
	s.must(record.Write(filepath.Join(s.root, virtual.MemberFile), s.config))
}

func (s *set) volume(ordinal int) string { return filepath.Join(s.root, s.config.Name(ordinal)) }

func (s *set) command(ordinal int, address, arg string) *exec.Cmd {
	cmd := exec.Command("/proc/self/exe", arg)
	cmd.Env = append(os.Environ(), podVar+"="+strings.Join([]string{s.root, s.volume(ordinal), address, s.nameserver()}, ","))
	return cmd
}

func (s *set) start(ordinals ...int) {
	for _, ordinal := range ordinals {
		address := fmt.Sprintf("127.%d.1.%d", s.subnet, s.started+1)
		s.records.Store(s.config.Host(ordinal), address)
		s.startAt(ordinal, address)
	}
}

// startAt leaves DNS as it is.
func (s *set) startAt(ordinal int, address string) {
	s.started++
	output, err := os.CreateTemp(s.root, "log")
	s.must(err)
	defer output.Close()
	p := &process{Cmd: s.command(ordinal, address, "--name="+s.config.Name(ordinal)), address: address, logFile: output.Name(), ended: make(chan struct{})}
	p.Stderr = output
	s.must(testkit.StartTied(p.Cmd))
	go func() {
		_ = p.Wait()
		close(p.ended)
	}()
	s.pods[ordinal] = p
	s.Cleanup(func() {
		_ = p.Process.Kill()
		<-p.ended
		if s.Failed() || testing.Verbose() {
			s.Logf("%s at %s:\n%s", s.config.Name(ordinal), address, p.log())
		}
	})
}

func (p *process) log() string {
	content, _ := os.ReadFile(p.logFile)
	return string(content)
}

func (s *set) signal(signal syscall.Signal, ordinals ...int) {
	for _, ordinal := range ordinals {
		s.must(s.pods[ordinal].Process.Signal(signal))
	}
}

func (s *set) awaitEnd(ordinal int) *os.ProcessState {
	s.Helper()
	p := s.pods[ordinal]
	select {
	case <-p.ended:
	case <-time.After(hang):
		s.Fatalf("%s does not end", s.config.Name(ordinal))
	}
	delete(s.pods, ordinal)
	s.records.Delete(s.config.Host(ordinal))
	return p.ProcessState
}

func (s *set) stop(ordinals ...int) {
	s.Helper()
	s.signal(syscall.SIGTERM, ordinals...)
	for _, ordinal := range ordinals {
		if end := s.awaitEnd(ordinal); !end.Success() {
			s.Fatalf("%s ended with %s", s.config.Name(ordinal), end)
		}
	}
}

func (s *set) kill(ordinals ...int) {
	s.signal(syscall.SIGKILL, ordinals...)
	for _, ordinal := range ordinals {
		s.awaitEnd(ordinal)
	}
}

func (s *set) wipe(ordinals ...int) {
	for _, ordinal := range ordinals {
		s.must(os.RemoveAll(s.volume(ordinal)))
	}
}

// exec runs a command in a member's container.
func (s *set) exec(ordinal int, arg string, stdin []byte) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := s.command(ordinal, s.pods[ordinal].address, arg)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(stdin), &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return stdout, fmt.Errorf("%w: %s", err, &stderr)
	}
	return stdout, nil
}

func (s *set) await(ordinal int, what string, holds func(State) bool) (state State) {
	s.Helper()
	testkit.Eventually(s, hang, func() (err error) {
		if closed(s.pods[ordinal].ended) {
			s.Fatalf("%s ended with %s", s.config.Name(ordinal), s.pods[ordinal].ProcessState)
		}
		if state, err = Ask(s.Context(), s.credentials(), s.pods[ordinal].address); err == nil && !holds(state) {
			err = fmt.Errorf("want %s, got %+v", what, state)
		}
		return err
	})
	return state
}

func (s *set) awaitWaiting(ordinal int, text string) State {
	s.Helper()
	return s.await(ordinal, "a wait for "+text, func(state State) bool { return strings.Contains(state.Waiting, text) })
}

// settle waits until the members are exactly those of the count, and ready, and returns their cluster's ID.
func (s *set) settle() (cluster uint64) {
	s.Helper()
	var names []string
	for ordinal := range s.config.Count {
		names = append(names, s.config.Name(ordinal))
	}
	for ordinal := range s.config.Count {
		state := s.await(ordinal, fmt.Sprint("ready among ", names), func(state State) bool {
			return state.Waiting == "" && state.HasLeader && state.Count == len(names) && slices.Equal(state.Members, names) && len(state.Learners) == 0
		})
		if ordinal > 0 && state.ClusterID != cluster {
			s.Fatalf("%s is in a second cluster", state.Name)
		}
		cluster = state.ClusterID
	}
	return cluster
}

// scale goes about it as the controller does.
func (s *set) scale(count int) {
	s.Helper()
	for s.config.Count < count {
		s.setCount(s.config.Count + 1)
		s.start(s.config.Count - 1)
		s.settle()
	}
	for s.config.Count > count {
		s.setCount(s.config.Count - 1)
		s.stop(s.config.Count)
		s.settle()
	}
}

func (s *set) readyz(ordinal int) (int, string) {
	response, err := (&http.Client{Transport: &http.Transport{DisableKeepAlives: true}}).Get("http://" + hostPort(s.pods[ordinal].address, virtual.HealthPort) + "/readyz")
	s.must(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	s.must(err)
	return response.StatusCode, string(body)
}

func (s *set) client(ordinal int) *clientv3.Client {
	client, err := etcdclient.New(s.credentials(), s.pods[ordinal].address)
	s.must(err)
	s.Cleanup(func() { client.Close() })
	return client
}

func (s *set) retry(do func(context.Context) error) {
	s.Helper()
	testkit.Eventually(s, hang, func() error {
		ctx, cancel := context.WithTimeout(s.Context(), time.Second)
		defer cancel()
		return do(ctx)
	})
}

func (s *set) put(ordinal int, keys ...string) {
	s.Helper()
	client := s.client(ordinal)
	for _, key := range keys {
		s.retry(func(ctx context.Context) error {
			_, err := client.Put(ctx, key, "")
			return err
		})
	}
}

// wantKeys checks that every member has just these keys, and returns the revision.
func (s *set) wantKeys(want ...string) (revision int64) {
	s.Helper()
	for ordinal := range s.config.Count {
		var got []string
		client := s.client(ordinal)
		s.retry(func(ctx context.Context) error {
			response, err := client.Get(ctx, "", clientv3.WithPrefix())
			if err == nil {
				for _, pair := range response.Kvs {
					got = append(got, string(pair.Key))
				}
				revision = response.Header.Revision
			}
			return err
		})
		if !slices.Equal(got, want) {
			s.Fatalf("%s has the keys %v, want %v", s.config.Name(ordinal), got, want)
		}
	}
	return revision
}

// keepWriting writes through one member until the function that it returns is called for the keys.
func (s *set) keepWriting(ordinal int) func() []string {
	client := s.client(ordinal)
	finish, written := make(chan struct{}), make(chan []string, 1)
	go func() {
		var keys []string
		for failed := false; (failed || !closed(finish)) && sleep(s.Context(), 5*time.Millisecond); {
			key := fmt.Sprintf("key%06d", len(keys))
			ctx, cancel := context.WithTimeout(s.Context(), time.Second)
			_, err := client.Put(ctx, key, "")
			cancel()
			if failed = err != nil; !failed {
				keys = append(keys, key)
			}
		}
		written <- keys
	}()
	return func() []string {
		close(finish)
		select {
		case keys := <-written:
			if len(keys) == 0 {
				s.Fatal("no write succeeded")
			}
			return keys
		case <-time.After(hang):
			s.Fatal("writes no longer succeed")
			return nil
		}
	}
}

func (s *set) makeLeader(ordinal int) {
	s.Helper()
	id := s.await(ordinal, "a leader", func(state State) bool { return state.HasLeader }).ID
	s.retry(func(ctx context.Context) (err error) {
		for other := range s.pods {
			if _, err = s.client(other).MoveLeader(ctx, id); err == nil {
				break
			}
		}
		return err
	})
}

// wantUndisturbed checks that a founder's etcd has run without a break.
func (s *set) wantUndisturbed(ordinal int) {
	s.Helper()
	for _, sign := range []string{"taking over", "starting etcd", "discarding"} {
		if strings.Contains(s.pods[ordinal].log(), sign) {
			s.Errorf("%s logged %q", s.config.Name(ordinal), sign)
		}
	}
}

func (s *set) hasData(ordinal int) bool {
	entries, err := os.ReadDir(disk(filepath.Join(s.volume(ordinal), "etcd")).data())
	s.must(err)
	return len(entries) > 0
}

// running returns a settled cluster that has the key "kept". Its pods start at once.
func running(t *testing.T, count int) *set {
	s := newSet(t, count)
	for ordinal := range count {
		s.start(ordinal)
	}
	s.settle()
	s.put(0, "kept")
	s.wantKeys("kept")
	return s
}

func (s *set) awaitReady(ordinal int) State {
	s.Helper()
	return s.await(ordinal, "ready", func(state State) bool { return state.Waiting == "" })
}

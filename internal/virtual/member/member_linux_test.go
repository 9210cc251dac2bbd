package member

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/embed"

	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/virtual"
)

func TestACampaignNeedsNoElectionTimeout(t *testing.T) {
	s := newSet(t, 1)
	address := fmt.Sprintf("127.%d.1.1", s.subnet)
	// This makes etcd's longest timeout, which outlasts the wait below.
	m, err := newMember(pod{configDir: s.root, credentialsDir: s.root, dataDir: s.volume(0), listen: address, heartbeat: 5 * time.Second}, "server-0")
	s.must(err)
	config := m.etcdConfig(s.config)
	config.ClusterState, config.InitialElectionTickAdvance = embed.ClusterStateFlagNew, false
	e, err := startEtcd(t.Context(), config)
	s.must(err)
	defer e.stop()
	testkit.Eventually(t, 45*time.Second, func() error {
		if e.serves() {
			return nil
		}
		return errors.Join(errors.New("it does not serve"), e.campaign(t.Context()))
	})
}

func TestLoneMemberNeedsNoDNS(t *testing.T) {
	s := running(t, 1)
	s.stop(0)
	s.start(0)
	s.settle()
	s.wantKeys("kept")
	if lookups := s.lookups.Load(); lookups > 0 {
		t.Errorf("it made %d DNS queries", lookups)
	}
}

func TestGrowsAndShrinksUnderWrites(t *testing.T) {
	for _, count := range []int{3, 5} {
		t.Run(strconv.Itoa(count), func(t *testing.T) {
			if count > 3 {
				testkit.OnlyFull(t)
			}
			s := newSet(t, 1)
			s.start(0)
			s.settle()
			written := s.keepWriting(0)
			s.scale(count)
			for leaver := count - 1; leaver > 0; leaver-- {
				if leaver%2 == 1 {
					s.makeLeader(leaver)
				}
				s.scale(leaver)
				if s.hasData(leaver) {
					t.Errorf("server-%d has left and kept its data", leaver)
				}
			}
			s.wantKeys(written()...)
			s.wantUndisturbed(0)
		})
	}
}

func TestAllStopAndStart(t *testing.T) {
	s := running(t, 3)
	cluster := s.settle()
	s.stop(0, 1, 2)
	s.start(2, 1, 0)
	s.settle()
	s.kill(0, 1, 2)
	s.start(0, 1, 2)
	if s.settle() != cluster {
		t.Error("it is another cluster")
	}
	s.wantKeys("kept")
}

func TestAllWipedComeBackEmptyButNotOnSilence(t *testing.T) {
	s := running(t, 3)
	s.stop(0, 1, 2)
	s.wipe(0, 1, 2)
	s.start(0, 1)
	s.awaitWaiting(0, "an answer from server-2")
	if code, body := s.readyz(0); code != http.StatusServiceUnavailable || !strings.Contains(body, "server-2") {
		t.Errorf("/readyz gives %d %q", code, body)
	}
	s.start(2)
	s.settle()
	s.put(2, "new")
	s.wantKeys("new")
	if code, body := s.readyz(0); code != http.StatusOK {
		t.Errorf("/readyz gives %d %q", code, body)
	}
}

func TestOneWipedRejoins(t *testing.T) {
	s := running(t, 3)
	s.stop(0)
	s.wipe(0)
	s.start(0)
	s.settle()
	s.wantKeys("kept")
}

func TestSurvivorTakesOverOnlyWhenTheOthersSayTheyAreEmpty(t *testing.T) {
	s := running(t, 3)
	// An API server's watch must not hold up the restart.
	<-s.client(2).Watch(t.Context(), "kept", clientv3.WithCreatedNotify())
	s.kill(0, 1)
	s.wipe(0, 1)
	s.start(0)
	if state := s.awaitWaiting(2, "an answer from server-1"); len(state.Members) != 3 {
		t.Fatalf("on silence, the members became %v", state.Members)
	}
	s.start(1)
	s.settle()
	s.wantKeys("kept")
}

func TestKilledLeaverIsRemovedAndRejoinsAfresh(t *testing.T) {
	s := running(t, 3)
	s.setCount(2)
	s.kill(2)
	s.settle()
	s.wantUndisturbed(0)
	s.put(0, "later")
	s.scale(3)
	s.wantKeys("kept", "later")
}

func TestKilledLeaverOfTwo(t *testing.T) {
	testkit.OnlyFull(t)
	s := running(t, 2)
	s.makeLeader(1)
	s.put(1, "last")
	s.setCount(1)
	s.kill(1)
	s.settle()
	s.wantKeys("kept", "last")
	s.scale(2)
	s.wantKeys("kept", "last")
}

func TestFreshestOfFiveTakesOver(t *testing.T) {
	testkit.OnlyFull(t)
	s := running(t, 5)
	s.kill(1)
	s.put(4, "later")
	s.kill(0, 2, 3)
	s.wipe(0, 2, 3)
	s.start(0, 1, 2, 3)
	s.settle()
	s.wantKeys("kept", "later")
}

func TestOldPodsOverlapNewOnes(t *testing.T) {
	testkit.OnlyFull(t)
	s := running(t, 3)
	api, err := net.Listen("tcp", hostPort(s.pods[2].address, virtual.APIPort))
	s.must(err)
	defer api.Close()
	s.signal(syscall.SIGTERM, 2)
	s.stop(0, 1)
	s.wipe(0, 1)
	s.start(0, 1)
	s.awaitWaiting(0, "server-2")
	// The API server never stops, and the member does not wait for ever.
	if end := s.awaitEnd(2); !end.Success() {
		t.Fatalf("it ended with %s", end)
	}
	s.wipe(2)
	s.start(2)
	s.settle()
	s.wantKeys()
}

func TestStaleDNSLosesNothing(t *testing.T) {
	testkit.OnlyFull(t)
	s := running(t, 3)
	addresses := []string{s.pods[0].address, s.pods[1].address, s.pods[2].address}
	s.kill(0, 1, 2)
	s.wipe(0)
	for ordinal := range 3 {
		s.records.Store(s.config.Host(ordinal), addresses[ordinal])
		s.startAt(ordinal, addresses[(ordinal+1)%3])
	}
	s.awaitWaiting(0, "an answer from server-1, server-2")
	awaitLog := func(ordinal int, text string) {
		t.Helper()
		testkit.Eventually(t, hang, func() error {
			if !strings.Contains(s.pods[ordinal].log(), text) {
				return fmt.Errorf("%s has not logged %q", s.config.Name(ordinal), text)
			}
			return nil
		})
	}
	// What server-1 sends to server-2 comes back to itself.
	awaitLog(1, "message to mismatch member")
	// etcd means to answer that with 403, which the sender takes for its own removal. The linked one answers 500.
	stop := s.forbidAt(addresses[1])
	awaitLog(2, "will be started again")
	stop()
	for ordinal, p := range s.pods {
		s.records.Store(s.config.Host(ordinal), p.address)
	}
	s.settle()
	s.wantKeys("kept")
}

// forbidAt plays a peer that refuses every message, until it is stopped.
func (s *set) forbidAt(address string) (stop func()) {
	issued := s.issue(virtual.EtcdPeer, "*."+s.config.Domain)
	certificate, err := tls.X509KeyPair(issued.Cert, issued.Key)
	s.must(err)
	listener, err := tls.Listen("tcp", net.JoinHostPort(address, strconv.Itoa(virtual.EtcdPeerPort)), &tls.Config{Certificates: []tls.Certificate{certificate}})
	s.must(err)
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) })}
	go func() { _ = server.Serve(listener) }()
	stop = func() { _ = server.Close() }
	s.Cleanup(stop)
	return stop
}

func TestLeavesWithoutDNS(t *testing.T) {
	testkit.OnlyFull(t)
	s := running(t, 2)
	s.makeLeader(1)
	s.records.Clear()
	s.scale(1)
	s.wantKeys("kept")
	s.wantUndisturbed(0)
}

func TestAbandonedLearnerMakesWay(t *testing.T) {
	testkit.OnlyFull(t)
	s := running(t, 1)
	s.setCount(3)
	_, err := s.client(0).MemberAddAsLearner(t.Context(), []string{peerURL(s.config, 1)})
	s.must(err)
	s.start(2)
	s.awaitWaiting(2, "server-1 is joining")
	s.awaitReady(2)
	s.start(1)
	s.settle()
	s.wantKeys("kept")
}

func TestOutlastsItsAPIServer(t *testing.T) {
	s := running(t, 2)
	api, err := net.Listen("tcp", hostPort(s.pods[1].address, virtual.APIPort))
	s.must(err)
	defer api.Close()
	s.setCount(1)
	s.signal(syscall.SIGTERM, 1)
	s.await(1, "stopping", func(state State) bool { return state.Stopping })
	for range 2 {
		conn, err := api.Accept()
		s.must(err)
		conn.Close()
	}
	s.put(1, "withdrawn")
	api.Close()
	if end := s.awaitEnd(1); !end.Success() {
		t.Fatalf("it ended with %s", end)
	}
	s.settle()
	s.wantKeys("kept", "withdrawn")
	s.wantUndisturbed(0)
}

func TestAdmitsOnlyItsOwnCertificatesAndRenewsThem(t *testing.T) {
	s := running(t, 1)
	s.writeCredentials()
	for port, admitted := range map[int][]string{
		virtual.MemberPort:     {virtual.EtcdClient, virtual.EtcdServer},
		virtual.EtcdClientPort: {virtual.EtcdClient, virtual.EtcdServer},
		virtual.EtcdPeerPort:   {virtual.EtcdPeer},
	} {
		for _, name := range []string{virtual.EtcdClient, virtual.EtcdServer, virtual.EtcdPeer, virtual.Agent} {
			config, err := clientTLS(s.issue(name, "localhost"))
			s.must(err)
			served := virtual.EtcdServer
			if port == virtual.EtcdPeerPort {
				served, config.ServerName, config.VerifyConnection = virtual.EtcdPeer, s.config.Host(0), nil
			}
			// In this version the handshake itself tells the client that it is refused.
			config.MaxVersion = tls.VersionTLS12
			conn, err := tls.Dial("tcp", hostPort(s.pods[0].address, port), config)
			if (err == nil) != slices.Contains(admitted, name) {
				t.Errorf("%s at port %d: got %v", name, port, err)
			}
			if err != nil {
				continue
			}
			renewed, err := tls.LoadX509KeyPair(filepath.Join(s.root, served+".crt"), filepath.Join(s.root, served+".key"))
			s.must(err)
			if !conn.ConnectionState().PeerCertificates[0].Equal(renewed.Leaf) {
				t.Errorf("port %d serves the old certificate", port)
			}
			conn.Close()
		}
	}
}

func TestKeepsTheLastGoodConfiguration(t *testing.T) {
	s := running(t, 1)
	s.setCount(0)
	if state := s.awaitReady(0); state.Count != 1 {
		t.Errorf("it took the count %d", state.Count)
	}
	s.must(os.Remove(filepath.Join(s.root, virtual.MemberFile)))
	s.stop(0)
	if !s.hasData(0) {
		t.Error("its data is gone")
	}
}

package vip

import (
	"errors"
	"net/netip"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"slipway.dev/slipway/internal/testkit/must"
)

func TestVirtualIP(t *testing.T) {
	c := newCluster(t)
	var stories sync.WaitGroup
	// The stories mostly wait, so they run together whatever -parallel says.
	for name, story := range map[string]func(*testing.T, *segment){
		"killed": testHolderIsKilled, "deaf": testHoldersAPIIsDown, "still": testAPIStandsStill, "rollout": testRollout, "misplaced": testMisplacedAddress,
	} {
		stories.Go(func() { t.Run(name, func(t *testing.T) { story(t, newSegment(t, c, name)) }) })
	}
	stories.Wait()
}

// pair returns a holder, and a machine that has seen its Lease.
func pair(t *testing.T, s *segment) (first, second *machine) {
	first, second = s.machine(t, s.lease+"-1"), s.machine(t, s.lease+"-2")
	first.start(t)
	s.await(t, first)
	second.start(t)
	meanwhile(t, &second.api.sent, 6, func() {})
	s.await(t, first, second)
	return first, second
}

func testHolderIsKilled(t *testing.T, s *segment) {
	first, second := pair(t, s)
	s.ip(t, "link set %s nomaster", first.node)
	first.api.down.Store(true)
	killed := time.Now()
	// It was etcd's leader too, so the other's API fails for a while.
	second.api.down.Store(true)
	meanwhile(t, &second.api.calls, 6, func() {})
	second.api.down.Store(false)
	s.await(t, second)
	t.Logf("the address answered again after %s", time.Since(killed).Round(100*time.Millisecond))

	// It was only cut off, and comes back still holding the address.
	s.ip(t, "link set %s master lan", first.node)
	s.await(t, second, first)
}

func testHoldersAPIIsDown(t *testing.T, s *segment) {
	first, second := pair(t, s)
	first.api.down.Store(true)
	s.await(t, second, first)
	first.api.down.Store(false)
	meanwhile(t, &first.api.sent, 6, func() {})
	s.await(t, second, first)
}

func testAPIStandsStill(t *testing.T, s *segment) {
	first, second := pair(t, s)
	unmoved := func() {
		if !first.has(t) || second.has(t) {
			t.Fatal("the address has left its holder")
		}
	}
	func() {
		for _, m := range []*machine{first, second} {
			m.api.still.Lock()
			defer m.api.still.Unlock()
		}
		// Each call follows a request that timed out, and together they outlast the Lease.
		meanwhile(t, &second.api.calls, int64(leaseDuration/requestTimeout)+1, unmoved)
	}()
	meanwhile(t, &second.api.sent, 10, unmoved)
}

func testRollout(t *testing.T, s *segment) {
	nodes := s.admin.CoreV1().Nodes()
	register := func(m *machine, cordoned bool) {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: m.node, Finalizers: []string{"slipway.dev/test"}}, Spec: corev1.NodeSpec{Unschedulable: cordoned}}
		_, err := nodes.Create(t.Context(), node, metav1.CreateOptions{})
		must.Succeed(t, err)
	}
	cordon := func(m *machine, value string) {
		_, err := nodes.Patch(t.Context(), m.node, types.MergePatchType, []byte(`{"spec":{"unschedulable":`+value+`}}`), metav1.PatchOptions{})
		must.Succeed(t, err)
	}
	old, next := s.machine(t, "old"), s.machine(t, "next")

	// What a killed process left goes at the start, and comes back only with the API.
	old.ip(t, "addr add %s/32 dev eth1", virtualIP)
	old.api.down.Store(true)
	stopOld := old.start(t)
	meanwhile(t, &old.api.calls, 2, func() {})
	if old.has(t) {
		t.Fatal("the address is there before the API")
	}
	old.api.down.Store(false)
	s.await(t, old)

	// As a DHCP client may.
	old.ip(t, "addr flush dev eth1\naddr add 192.0.2.11/24 dev eth1")
	s.await(t, old)

	// Neither a machine that is still joining nor a cordoned one relieves a cordoned holder.
	register(old, true)
	stopNext := next.start(t)
	unmoved := func() {
		if !old.has(t) || next.has(t) {
			t.Fatal("the address has left the only machine that can hold it")
		}
	}
	meanwhile(t, &next.api.sent, 10, unmoved)
	register(next, true)
	meanwhile(t, &next.api.sent, 10, unmoved)

	watch, _, err := s.call()
	must.Succeed(t, err)
	defer watch.Close()
	cordon(next, "false")
	s.await(t, next, old)
	if _, err := watch.Read(make([]byte, 1)); !errors.Is(err, syscall.ECONNRESET) {
		t.Errorf("an idle connection to the old holder ended with %v, want a reset", err)
	}

	cordon(old, "false")
	must.Succeed(t, nodes.Delete(t.Context(), next.node, metav1.DeleteOptions{}))
	s.await(t, old, next)

	stopNext()
	stopOld()
	lease, err := s.admin.CoordinationV1().Leases(metav1.NamespaceSystem).Get(t.Context(), s.lease, metav1.GetOptions{})
	must.Succeed(t, err)
	if old.has(t) || lease.Spec.HolderIdentity != nil || *lease.Spec.LeaseTransitions != 2 {
		t.Errorf("after the stop the address is held: %t, and the Lease is %v", old.has(t), lease.Spec.String())
	}
}

func testMisplacedAddress(t *testing.T, s *segment) {
	m := s.machine(t, "misplaced")
	for address, want := range map[string]string{
		"203.0.113.5": "on none of this machine's subnets",
		"192.0.2.11":  "this machine's own address",
	} {
		m.address = netip.MustParseAddr(address)
		if err := m.do(func() error { return run(t.Context(), m.options) }); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", address, err, want)
		}
	}
	if addresses := m.ip(t, "addr"); !strings.Contains(addresses, "192.0.2.11/24") {
		t.Errorf("the machine has lost its own address:\n%s", addresses)
	}
}

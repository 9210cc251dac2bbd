package etcdproxy

import (
	"context"
	"log"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"slipway.dev/slipway/internal/bootdata"
	"slipway.dev/slipway/internal/etcdclient"
	"slipway.dev/slipway/internal/node/record"
)

const (
	checkInterval = 500 * time.Millisecond
	// checkTimeout outlasts an election, during which no member answers.
	checkTimeout = 2500 * time.Millisecond
)

// members is what the proxy knows of etcd. Only follow changes it.
type members struct {
	root string
	// saved is the addresses in the seed file.
	saved []string

	mu        sync.Mutex
	byAddress map[string]*member
}

type member struct {
	route
	cut              context.CancelFunc
	healthy, learner bool
	// client is nil after a failed check, so that the next one does not wait out gRPC's back-off.
	client *clientv3.Client
}

// route is the way to one member. Its connections last while open does.
type route struct {
	address string
	open    context.Context
}

func loadMembers(ctx context.Context, root string) (*members, error) {
	seed, err := record.Read[bootdata.EtcdSeed](os.DirFS(root), bootdata.EtcdSeedPath[1:])
	if err != nil {
		return nil, err
	}
	ms := &members{root: root, saved: seed.Members, byAddress: map[string]*member{}}
	for _, address := range seed.Members {
		ms.ensure(ctx, address)
	}
	return ms, nil
}

func (ms *members) ensure(ctx context.Context, address string) *member {
	if ms.byAddress[address] == nil {
		m := &member{route: route{address: address}}
		m.open, m.cut = context.WithCancel(ctx)
		ms.byAddress[address] = m
	}
	return ms.byAddress[address]
}

// candidates returns the healthy members in random order, then the other voters as a last resort.
func (ms *members) candidates() []route {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	var healthy, others []route
	for _, m := range ms.byAddress {
		if m.healthy {
			healthy = append(healthy, m.route)
		} else if !m.learner {
			others = append(others, m.route)
		}
	}
	rand.Shuffle(len(healthy), func(i, j int) { healthy[i], healthy[j] = healthy[j], healthy[i] })
	return append(healthy, others...)
}

// follow checks the members until ctx ends.
func (ms *members) follow(ctx context.Context) {
	for ctx.Err() == nil {
		if list := ms.checkAll(ctx); list != nil {
			ms.adopt(ctx, list)
			ms.save()
		}
		select {
		case <-ctx.Done():
		case <-time.After(checkInterval):
		}
	}
	for _, m := range ms.byAddress {
		m.disconnect()
	}
}

// checkAll asks every member for the member list. Only a voter that is in touch
// with a quorum answers. It returns the last answer, or nil if there was none.
func (ms *members) checkAll(ctx context.Context) (latest *clientv3.MemberListResponse) {
	var checks sync.WaitGroup
	for _, m := range ms.byAddress {
		checks.Go(func() {
			list, err := m.ask(ctx, ms.root)
			ms.mu.Lock()
			defer ms.mu.Unlock()
			switch {
			case err == nil && !m.healthy:
				log.Printf("%s is healthy", m.address)
			case err != nil && m.healthy:
				log.Printf("%s is not healthy: %v", m.address, err)
			}
			if m.healthy = err == nil; m.healthy {
				latest = list
			}
		})
	}
	checks.Wait()
	return latest
}

func (m *member) ask(ctx context.Context, root string) (list *clientv3.MemberListResponse, err error) {
	if m.client == nil {
		// They are read each time, because they are renewed in place.
		credentials, err := etcdclient.ReadCredentials(filepath.Join(root, bootdata.EtcdCAPath),
			filepath.Join(root, bootdata.EtcdClientCertPath), filepath.Join(root, bootdata.EtcdClientKeyPath))
		if err != nil {
			return nil, err
		}
		if m.client, err = etcdclient.New(credentials, m.address); err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	if list, err = m.client.MemberList(ctx); err != nil {
		m.disconnect()
	}
	return list, err
}

func (m *member) disconnect() {
	if m.client != nil {
		m.client.Close()
		m.client = nil
	}
}

// adopt takes over a healthy member's list. Since there is somewhere better to
// go, it hangs up on the clients of the members that are sick or gone.
func (ms *members) adopt(ctx context.Context, list *clientv3.MemberListResponse) {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	gone := maps.Clone(ms.byAddress)
	for _, listed := range list.Members {
		// A learner is remembered too: it may soon be the only member.
		m := ms.ensure(ctx, etcdclient.AddressOf(listed))
		delete(gone, m.address)
		if m.learner = listed.IsLearner; !m.healthy {
			m.cut()
			m.open, m.cut = context.WithCancel(ctx)
		}
	}
	for address, m := range gone {
		// A sole member may list itself under another address than the one that works.
		if m.healthy {
			continue
		}
		m.cut()
		m.disconnect()
		delete(ms.byAddress, address)
	}
}

// save keeps the addresses for the next boot, by when those of the first may all be gone.
func (ms *members) save() {
	addresses := slices.Sorted(maps.Keys(ms.byAddress))
	if slices.Equal(addresses, ms.saved) {
		return
	}
	if err := record.Write(filepath.Join(ms.root, bootdata.EtcdSeedPath), bootdata.EtcdSeed{Members: addresses}); err != nil {
		log.Printf("save the member list: %v", err)
		return
	}
	log.Printf("the members are now %v", addresses)
	ms.saved = addresses
}

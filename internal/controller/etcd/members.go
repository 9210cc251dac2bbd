package etcd

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"

	"slipway.dev/slipway/internal/etcdclient"
)

const (
	// probeTimeout outlasts an election, during which no member answers.
	probeTimeout  = 2500 * time.Millisecond
	changeTimeout = 10 * time.Second
)

// probe asks every running machine for the member list, which only a voter in
// touch with a majority can give. It returns nil if none does.
func probe(ctx context.Context, authority etcdclient.Authority, machines []machine) []member {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	var (
		asking  sync.WaitGroup
		mu      sync.Mutex
		answers = map[string]bool{}
		latest  []*etcdserverpb.Member
	)
	for _, m := range machines {
		if m.Address == "" || m.Off {
			continue
		}
		asking.Go(func() {
			list, err := authority.Members(ctx, m.Address)
			mu.Lock()
			defer mu.Unlock()
			if err == nil {
				answers[m.Address], latest = true, list
			}
		})
	}
	asking.Wait()
	if latest == nil {
		return nil
	}
	var members []member
	for _, listed := range latest {
		address := etcdclient.AddressOf(listed)
		members = append(members, member{id: listed.ID, address: address, learner: listed.IsLearner, healthy: answers[address] && !listed.IsLearner})
	}
	return members
}

// changeMembers makes a move on etcd itself, through members that stay.
func changeMembers(ctx context.Context, authority etcdclient.Authority, members []member, next move) error {
	ctx, cancel := context.WithTimeout(ctx, changeTimeout)
	defer cancel()
	others := slices.DeleteFunc(slices.Clone(members), func(m member) bool { return !m.healthy || m.address == next.member.address })
	if len(others) == 0 {
		return errors.New("no other member of etcd answers")
	}
	client, err := authority.Connect(others[0].address)
	if err != nil {
		return err
	}
	defer client.Close()

	switch next.verb {
	case addLearner:
		_, err = client.MemberAddAsLearner(ctx, []string{etcdclient.PeerURL(next.member.address)})
	case promote:
		_, err = client.MemberPromote(ctx, next.member.id)
	default:
		if err = handOverLead(ctx, authority, next.member, others[0]); err == nil {
			_, err = client.MemberRemove(ctx, next.member.id)
		}
	}
	return err
}

// handOverLead spares the cluster the pause of an election when its leader leaves.
func handOverLead(ctx context.Context, authority etcdclient.Authority, leaving, successor member) error {
	if !leaving.healthy {
		return nil
	}
	client, err := authority.Connect(leaving.address)
	if err != nil {
		return err
	}
	defer client.Close()
	status, err := client.Status(ctx, etcdclient.ClientURL(leaving.address))
	if err == nil && status.Leader == leaving.id {
		_, err = client.MoveLeader(ctx, successor.id)
	}
	return err
}

package etcd

import (
	"context"
	"errors"
	"slices"

	"slipway.dev/slipway/internal/etcdclient"
	"slipway.dev/slipway/internal/inventory"
)

// Expel makes sure that a stacked etcd has no member at an address, by asking those at the others.
//
// Cluster API removes a member by its Node's name, and so misses that of a machine
// which is still joining. As one of two voters, it would take the majority with it.
func Expel(ctx context.Context, authority etcdclient.Authority, address string, others []string) error {
	var machines []machine
	for _, other := range others {
		machines = append(machines, machine{Machine: inventory.Machine{Address: other}})
	}
	members := probe(ctx, authority, machines)
	if members == nil {
		return errors.New("no majority of etcd answers")
	}
	i := slices.IndexFunc(members, func(m member) bool { return m.address == address })
	if i < 0 {
		return nil
	}
	return changeMembers(ctx, authority, members, move{verb: removeMember, member: members[i]})
}

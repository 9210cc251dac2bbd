package etcdmember

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"slices"
	"strings"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/server/v3/embed"

	"slipway.dev/slipway/internal/bootdata"
	"slipway.dev/slipway/internal/etcdclient"
)

const (
	askInterval = 200 * time.Millisecond
	askTimeout  = 2 * time.Second
)

// place is how a member with no data enters its cluster.
type place struct {
	address string
	// cluster and state are etcd's initial-cluster and initial-cluster-state.
	cluster, state string
}

// awaitPlace asks the other members until they expect this machine.
func (m Machine) awaitPlace(ctx context.Context, seed bootdata.EtcdSeed) (place, error) {
	if len(seed.Members) == 0 {
		return place{}, fmt.Errorf("%s is empty and this machine knows no other member; it has to be replaced", bootdata.EtcdDataDir)
	}
	credentials, err := etcdclient.ReadCredentials(m.path(bootdata.EtcdCAPath), m.path(bootdata.EtcdMemberCertPath), m.path(bootdata.EtcdMemberKeyPath))
	if err != nil {
		return place{}, err
	}
	client, err := etcdclient.New(credentials, seed.Members...)
	if err != nil {
		return place{}, err
	}
	defer client.Close()

	for said := ""; ; {
		ask, cancel := context.WithTimeout(ctx, askTimeout)
		list, err := client.MemberList(ask)
		cancel()
		if err == nil {
			if found, ok := placeAmong(list.Members, seed.Name, m.Addresses); ok {
				return found, nil
			}
			err = errors.New("they do not list this machine yet")
		}
		if err.Error() != said {
			said = err.Error()
			log.Printf("waiting to be added to the members at %s: %s", strings.Join(seed.Members, ", "), said)
		}
		select {
		case <-ctx.Done():
			return place{}, context.Cause(ctx)
		case <-time.After(askInterval):
		}
	}
}

// placeAmong finds the member that was added for one of these addresses. One
// that has a name has run before, and may not start again without its data.
func placeAmong(members []*etcdserverpb.Member, name string, addresses []string) (place, bool) {
	found := place{state: embed.ClusterStateFlagExisting}
	var entries []string
	for _, member := range members {
		address, label := etcdclient.AddressOf(member), fmt.Sprintf("%x", member.ID)
		if member.Name == "" && slices.Contains(addresses, address) {
			found.address, label = address, name
		}
		for _, peer := range member.PeerURLs {
			entries = append(entries, label+"="+peer)
		}
	}
	found.cluster = strings.Join(entries, ",")
	return found, found.address != ""
}

// ownAddresses lists the machine's IPv4 addresses. A founder takes the first.
func ownAddresses() ([]string, error) {
	all, err := net.InterfaceAddrs()
	if err != nil {
		return nil, err
	}
	var addresses []string
	for _, address := range all {
		if network, ok := address.(*net.IPNet); ok && network.IP.To4() != nil && network.IP.IsGlobalUnicast() {
			addresses = append(addresses, network.IP.String())
		}
	}
	if len(addresses) == 0 {
		return nil, errors.New("the machine has no IPv4 address yet")
	}
	return addresses, nil
}

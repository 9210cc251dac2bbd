package docker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/driver/local/hostnet"
)

// networkLabel marks Slipway's networks, which belong to no one cluster.
const (
	networkLabel   = "slipway.dev/network"
	sharedNetwork  = "shared"
	namedNetwork   = "named"
	bridgeMTUField = "com.docker.network.driver.mtu"
)

func networkName(subnet netip.Prefix) string {
	return "slipway-" + strings.Replace(subnet.String(), "/", "-", 1)
}

// subnetOf returns the subnet that a cluster's containers are on, if it has any.
func subnetOf(all boxes) (netip.Prefix, error) {
	placed := all.ofPart(gatewayPart, machinePart)
	if len(placed) == 0 {
		return netip.Prefix{}, nil
	}
	orders, err := placed[0].orders()
	return orders.Subnet, err
}

func (s site) subnet(ctx context.Context) (netip.Prefix, error) {
	all, err := s.boxes(ctx)
	if err != nil {
		return netip.Prefix{}, err
	}
	return subnetOf(all)
}

// CheckReach implements driver.Partitioned.
func (d *Driver) CheckReach(ctx context.Context, manager, cluster driver.Owner) error {
	s, err := d.site(cluster)
	if err != nil {
		return err
	}
	own, ownErr := s.subnet(ctx)
	managers, managersErr := s.of(manager).subnet(ctx)
	if err := errors.Join(ownErr, managersErr); err != nil || own == managers || !own.IsValid() || !managers.IsValid() {
		return err
	}
	return driver.Refusef("%q is on the subnet %s and %q on %s, which Docker keeps apart: create it again as a workload cluster",
		cluster.Name, own, manager.Name, managers)
}

func (s site) survey(ctx context.Context) (around surroundings, err error) {
	trust, _, err := s.readTrust(ctx)
	if err != nil {
		return around, err
	}
	if trust.Manager != (driver.Owner{}) {
		if around.managers, err = s.of(trust.Manager).subnet(ctx); err != nil {
			return around, err
		}
	}
	networks, err := s.allNetworks(ctx)
	if err != nil {
		return around, err
	}
	slices.SortFunc(networks, func(a, b engineNetwork) int { return a.Created.Compare(b.Created) })
	for _, n := range networks {
		for _, pool := range n.IPAM.Config {
			subnet, _ := netip.ParsePrefix(pool.Subnet) // One that is not valid overlaps nothing.
			around.claims = append(around.claims, hostnet.Claim{Range: subnet, By: "the Docker network " + n.Name})
			if n.Labels[networkLabel] != "" {
				around.own = append(around.own, subnet)
			}
			if n.Labels[networkLabel] == sharedNetwork {
				around.shared = append(around.shared, subnet)
			}
		}
	}
	host, err := hostnet.HostClaims("")
	around.claims = append(around.claims, host...)
	return around, err
}

// ensureSubnet returns the cluster's subnet, once the engine has a network for it.
func (s site) ensureSubnet(ctx context.Context, spec *v1alpha1.ClusterSpec, all boxes) (netip.Prefix, error) {
	subnet, err := subnetOf(all)
	if err != nil || slices.ContainsFunc(all.ofPart(gatewayPart), box.running) {
		return subnet, err
	}
	if !subnet.IsValid() {
		around, err := s.survey(ctx)
		if err != nil {
			return subnet, err
		}
		if subnet, err = chooseSubnet(spec, around); err != nil && around.managers.IsValid() {
			return subnet, &driver.RefusedError{Err: err}
		} else if err != nil {
			return subnet, driver.Refusef("%w: %s", err, subnetRemedy)
		}
	}
	kind := sharedNetwork
	if wantedSubnet(spec) != "" {
		kind = namedNetwork
	}
	if err := s.createNetwork(ctx, subnet, kind); err != nil {
		return subnet, fmt.Errorf("make the network %s: %w", networkName(subnet), err)
	}
	return subnet, nil
}

func (s site) createNetwork(ctx context.Context, subnet netip.Prefix, kind string) error {
	networks, err := s.allNetworks(ctx)
	if err != nil {
		return err
	}
	options := map[string]string{}
	for _, n := range networks {
		switch {
		case n.Name == networkName(subnet) && n.Labels[networkLabel] == "":
			return driver.Refusef("another program has made one of that name: remove it, or %s", subnetRemedy)
		case n.Name == networkName(subnet):
			return nil
		case n.Name == network.NetworkBridge && n.Options[bridgeMTUField] != "" && n.Options[bridgeMTUField] != "1500":
			// The engine's MTU setting reaches only its default network. Without one, its options for new networks count.
			options[bridgeMTUField] = n.Options[bridgeMTUField]
		}
	}
	_, err = s.api.NetworkCreate(ctx, networkName(subnet), client.NetworkCreateOptions{
		Driver: "bridge", Options: options, Labels: map[string]string{networkLabel: kind}, EnableIPv6: new(false),
		IPAM: &network.IPAM{Config: []network.IPAMConfig{{Subnet: subnet, IPRange: guestRange(subnet), Gateway: hostnet.GatewayAddress(subnet)}}},
	})
	if errdefs.IsConflict(err) {
		return nil
	}
	return err
}

// removeIdleNetworks removes those of Slipway's networks that no container is on, not even a stopped one.
// A cluster that was about to join one makes it again.
func (s site) removeIdleNetworks(ctx context.Context) error {
	networks, err := s.api.NetworkList(ctx, client.NetworkListOptions{Filters: labelled(networkLabel)})
	for _, n := range networks.Items {
		users, listErr := listBoxes(ctx, s.api, client.Filters{}.Add("network", n.Name))
		if listErr != nil || len(users) > 0 {
			err = errors.Join(err, listErr)
			continue
		}
		// The engine denies the removal if a container has started meanwhile.
		if _, removeErr := s.api.NetworkRemove(ctx, n.ID, client.NetworkRemoveOptions{}); !errdefs.IsPermissionDenied(removeErr) {
			err = errors.Join(err, ignoreNotFound(removeErr))
		}
	}
	return err
}

// engineNetwork is anybody's network. The SDK's own type cannot be decoded from what some engines say of one with IPv6.
type engineNetwork struct {
	Name            string
	Created         time.Time
	Labels, Options map[string]string
	IPAM            struct{ Config []struct{ Subnet string } }
}

func (s site) allNetworks(ctx context.Context) (all []engineNetwork, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://docker/v"+s.api.ClientVersion()+"/networks", nil)
	if err != nil {
		return nil, err
	}
	carrier := &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) { return s.api.Dialer()(ctx) }}
	response, err := carrier.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("list the networks: %s", response.Status)
	}
	err = json.NewDecoder(response.Body).Decode(&all)
	return all, err
}

package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"
	"reflect"
	"syscall"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/driver/local/hostnet"
	"slipway.dev/slipway/internal/driver/publish"
	"slipway.dev/slipway/internal/node/record"
)

const networkFile = "network.json"

var errNoNetwork = errors.New("the cluster's network is not up yet")

// networkRecord is what must stay the same from one EnsureNetwork to the next,
// and what other calls need to keep the gateway's routes current.
type networkRecord struct {
	Subnet   netip.Prefix `json:"subnet"`
	Pods     netip.Prefix `json:"pods"`
	Services netip.Prefix `json:"services"`
	// LastAddress is the one most recently given to a machine.
	LastAddress netip.Addr     `json:"lastAddress"`
	Ports       []publish.Port `json:"ports,omitempty"`
	Leaving     []string       `json:"leaving,omitempty"`
	// EndpointPort is set once the cluster has had a manager of its own.
	EndpointPort int `json:"endpointPort,omitempty"`
}

func readNetwork(dir string) (networkRecord, error) {
	stored, err := record.Read[networkRecord](os.DirFS(dir), networkFile)
	if errors.Is(err, fs.ErrNotExist) {
		err = errNoNetwork
	}
	return stored, err
}

func (s *site) readNetwork() (networkRecord, error) { return readNetwork(s.dir) }

func (s *site) writeNetwork(stored networkRecord) error {
	return record.Write(filepath.Join(s.dir, networkFile), stored)
}

func (s *site) network(stored networkRecord) hostnet.Network {
	return hostnet.Network{
		Mark:     markOf(s.owner),
		Bridge:   hostnet.BridgeName(s.owner.ID),
		Subnet:   stored.Subnet,
		Pods:     stored.Pods,
		Services: stored.Services,
		APIPort:  publish.APIPort,

		EndpointPort: stored.EndpointPort,
	}
}

// EnsureNetwork makes or mends a cluster's bridge, firewall and gateway.
func (d *Driver) EnsureNetwork(ctx context.Context, request driver.NetworkRequest) (driver.Network, error) {
	s, err := d.site(driver.OwnerOf(request.Cluster))
	if err != nil {
		return driver.Network{}, err
	}
	ports, err := publish.PortsOf(&request.Cluster.Spec)
	if err != nil {
		return driver.Network{}, &driver.RefusedError{Err: err}
	}
	unlock, err := s.lock(ctx, networkLock)
	if err != nil {
		return driver.Network{}, err
	}
	defer unlock()
	before, err := s.ensureBridge(ctx, &request.Cluster.Spec)
	if err != nil {
		return driver.Network{}, err
	}
	if err := s.network(before).EnsureFirewall(ctx); err != nil {
		return driver.Network{}, err
	}

	stored := before
	stored.Ports, stored.Leaving = publish.KeepPicked(publish.AskAgain(ports, request.Cluster), before.Ports), append([]string(nil), request.Leaving...)
	bindings, err := s.ensureGateway(ctx, stored)
	if err != nil {
		return driver.Network{}, err
	}
	// What did open is recorded even if something else did not, so that it keeps its port.
	refusal := recordBindings(stored.Ports, stored.Subnet, bindings)
	if !reflect.DeepEqual(stored, before) {
		if err := s.writeNetwork(stored); err != nil {
			return driver.Network{}, err
		}
	}
	if refusal != nil {
		return driver.Network{}, &driver.RefusedError{Err: refusal}
	}
	return publish.Describe(stored.Subnet, bridgeEndpoint(stored.Subnet), stored.Ports), nil
}

// ensureBridge returns the network's record, which it makes on the first call.
func (s *site) ensureBridge(ctx context.Context, spec *v1alpha1.ClusterSpec) (networkRecord, error) {
	stored, err := s.readNetwork()
	isNew := errors.Is(err, errNoNetwork)
	if err != nil && !isNew {
		return stored, err
	}
	if s.network(stored).HasBridge() {
		if isNew {
			return stored, driver.Refusef("%s is gone, though the cluster's bridge is still up: delete the cluster and create it again", s.dir)
		}
		return stored, s.network(stored).EnsureBridge()
	}

	// Until the bridge has its address, a cluster with another state folder could pick the same subnet.
	unlock, err := lock(ctx, "subnets")
	if err != nil {
		return stored, err
	}
	defer unlock()
	claims, err := s.claims(spec)
	if err != nil {
		return stored, err
	}
	if !isNew {
		if _, err := hostnet.ChooseSubnet(stored.Subnet.String(), claims); err != nil {
			return stored, driver.Refusef("%w, and a cluster cannot change its addresses: take that network down first", err)
		}
		return stored, s.network(stored).EnsureBridge()
	}
	if stored, err = planNetwork(spec, claims); err != nil {
		return stored, &driver.RefusedError{Err: err}
	}
	if err := s.makeDir("."); err != nil {
		return stored, err
	}
	if err := s.writeNetwork(stored); err != nil {
		return stored, err
	}
	return stored, s.network(stored).EnsureBridge()
}

func planNetwork(spec *v1alpha1.ClusterSpec, claims []hostnet.Claim) (stored networkRecord, err error) {
	stored.Pods, stored.Services = hostnet.RangesOf(spec)
	if !stored.Pods.Addr().Is4() || !stored.Services.Addr().Is4() {
		return stored, fmt.Errorf("spec.network.pods and services must be IPv4 ranges, not %q and %q", spec.Network.Pods, spec.Network.Services)
	}
	if stored.Subnet, err = hostnet.ChooseSubnet(wantedSubnet(spec), claims); err != nil {
		return stored, fmt.Errorf("%w: %s", err, subnetRemedy)
	}
	return stored, nil
}

// claims returns the ranges that this cluster's subnet must keep clear of.
func (s *site) claims(spec *v1alpha1.ClusterSpec) ([]hostnet.Claim, error) {
	claims := hostnet.ClusterClaims(spec)
	// A cluster has no bridge after a reboot, and still owns its subnet. A record
	// that cannot be read is its own cluster's trouble, and must not stop this one.
	home := filepath.Dir(s.dir)
	marks, _ := folderNames(home)
	for _, mark := range marks {
		other, ok := parseMark(mark)
		if stored, err := readNetwork(filepath.Join(home, mark)); err == nil && ok && other != s.owner {
			claims = append(claims, hostnet.Claim{Range: stored.Subnet, By: "the subnet of the cluster " + other.Name})
		}
	}
	host, err := hostnet.HostClaims(hostnet.BridgeName(s.owner.ID))
	return append(claims, host...), err
}

// allocateAddress needs the network's lock.
func (s *site) allocateAddress() (netip.Addr, error) {
	stored, err := s.readNetwork()
	if err != nil {
		return netip.Addr{}, err
	}
	instances, err := s.instances()
	if err != nil {
		return netip.Addr{}, err
	}
	var used []netip.Addr
	for _, instance := range instances {
		used = append(used, instance.Address)
	}
	var ok bool
	if stored.LastAddress, ok = hostnet.NextAddress(stored.Subnet, stored.LastAddress, used); !ok {
		// Not a refusal: in a rollout, an old machine is about to free one.
		return netip.Addr{}, fmt.Errorf("the subnet %s has no free address: remove a machine first", stored.Subnet)
	}
	return stored.LastAddress, s.writeNetwork(stored)
}

// DeleteNetwork removes everything that is left of a cluster.
func (d *Driver) DeleteNetwork(ctx context.Context, owner driver.Owner) error {
	s, err := d.site(owner)
	if err != nil {
		return err
	}
	for _, name := range []string{basesLock, networkLock} {
		unlock, err := s.lock(ctx, name)
		if err != nil {
			return err
		}
		defer unlock()
	}
	if instances, err := s.instances(); err != nil {
		return err
	} else if len(instances) > 0 {
		return fmt.Errorf("the machine %s still uses the network: delete it first", instances[0].Name)
	}
	if err := s.cgroup().Destroy(ctx); err != nil {
		return err
	}
	network := s.network(networkRecord{})
	// Each step leaves a mark by which a later run finds what remains.
	if err := hostnet.DeleteLink(network.Bridge); err != nil {
		return err
	}
	if err := network.DeleteFirewall(ctx); err != nil {
		return err
	}
	// Renamed first, so that a half-removed base is never taken for a whole one.
	trash := filepath.Join(s.dir, "trash")
	if err := os.RemoveAll(trash); err != nil {
		return err
	}
	if err := os.Rename(filepath.Join(s.dir, "bases"), trash); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.RemoveAll(s.dir); err != nil {
		return err
	}
	if err := s.removeTrust(); err != nil {
		return err
	}
	_ = syscall.Rmdir(filepath.Dir(s.dir)) // It stays while it holds another cluster.
	return nil
}

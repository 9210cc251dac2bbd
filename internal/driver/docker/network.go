package docker

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/moby/moby/client"

	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/driver/docker/inside"
	"slipway.dev/slipway/internal/driver/local/hostnet"
	"slipway.dev/slipway/internal/driver/publish"
)

// EnsureNetwork makes or mends a cluster's network and gateways.
//
// A container's published ports cannot change. So the port mappings have a gateway
// of their own, which can be replaced, or fail to start, while the API's serves on.
func (d *Driver) EnsureNetwork(ctx context.Context, request driver.NetworkRequest) (driver.Network, error) {
	s, err := d.site(driver.OwnerOf(request.Cluster))
	if err != nil {
		return driver.Network{}, err
	}
	ports, err := publish.PortsOf(&request.Cluster.Spec)
	if err != nil {
		return driver.Network{}, &driver.RefusedError{Err: err}
	}
	ports = publish.AskAgain(ports, request.Cluster)
	unlock, err := d.locks.take(ctx, s.partName(gatewayPart))
	if err != nil {
		return driver.Network{}, err
	}
	defer unlock()

	all, err := s.boxes(ctx)
	if err != nil {
		return driver.Network{}, err
	}
	var common inside.Orders
	common.Pods, common.Services = hostnet.RangesOf(&request.Cluster.Spec)
	if common.Subnet, err = s.ensureSubnet(ctx, &request.Cluster.Spec, all); err != nil {
		return driver.Network{}, err
	}
	api, mappings := common, common
	api.Ports, mappings.Ports = ports[:1], ports[1:]
	// A gateway that is made again must be where its machines look for it.
	if machines := all.ofPart(machinePart); len(machines) > 0 {
		theirs, err := machines[0].orders()
		if err != nil {
			return driver.Network{}, err
		}
		api.Address = theirs.Gateway
	}
	if api, err = s.ensureGateway(ctx, gatewayPart, api, all); err != nil {
		return driver.Network{}, err
	}
	mappings, err = s.ensureGateway(ctx, portsPart, mappings, all)
	if err := errors.Join(err, s.tellGateways(ctx, inside.Leaving(request.Leaving))); err != nil {
		return driver.Network{}, err
	}
	return publish.Describe(common.Subnet, netip.AddrPortFrom(api.Address, publish.APIPort), slices.Concat(api.Ports, mappings.Ports)), nil
}

// DeleteNetwork removes everything that is left of a cluster.
func (d *Driver) DeleteNetwork(ctx context.Context, owner driver.Owner) error {
	s, err := d.site(owner)
	if err != nil {
		return err
	}
	all, err := s.boxes(ctx)
	if err != nil {
		return err
	}
	if machines := all.ofPart(machinePart); len(machines) > 0 {
		return fmt.Errorf("the machine %s still uses the network: delete it first", machines[0].Labels[machineLabel])
	}
	for _, b := range all {
		if err := s.remove(ctx, b.ID); err != nil {
			return err
		}
	}
	if err := s.removeIdleNetworks(ctx); err != nil {
		return err
	}
	volumes, err := s.api.VolumeList(ctx, client.VolumeListOptions{Filters: s.marked()})
	for _, volume := range volumes.Items {
		// The trust goes last, since a manager needs it to come back for the rest.
		if part(volume.Labels[partLabel]) != trustPart {
			err = errors.Join(err, s.removeVolume(ctx, volume.Name))
		}
	}
	if err != nil {
		return err
	}
	return s.removeTrusts(ctx, "")
}

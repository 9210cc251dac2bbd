package docker

import (
	"context"
	"fmt"

	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"

	"slipway.dev/slipway/internal/driver"
)

// Start powers on a stopped or dead machine, with its disk and address.
func (d *Driver) Start(ctx context.Context, owner driver.Owner, name string) error {
	s, b, err := d.machine(ctx, owner, name)
	if err != nil || b.halfMade() { // Only Ensure has a half-made machine's boot data.
		return err
	}
	if err := s.restart(ctx, b); err != nil {
		return fmt.Errorf("start machine %s: %w", name, err)
	}
	return s.refreshGateways(ctx)
}

// Stop shuts a machine down, and keeps its disk and address.
func (d *Driver) Stop(ctx context.Context, owner driver.Owner, name string) error {
	s, b, err := d.machine(ctx, owner, name)
	if err != nil {
		return err
	}
	if _, err = s.api.ContainerStop(ctx, b.ID, client.ContainerStopOptions{}); err == nil {
		// The engine answers before its list shows the change, but an inspection waits for that.
		_, err = s.api.ContainerInspect(ctx, b.ID, client.ContainerInspectOptions{})
	}
	if err != nil {
		return fmt.Errorf("stop machine %s: %w", name, err)
	}
	return s.refreshGateways(ctx)
}

// restart starts a container that may have run before. It first puts back one that has lost its network:
// that may have been pruned and made anew, and some engines forget it when a start fails on a port.
func (s site) restart(ctx context.Context, b box) error {
	orders, err := b.orders()
	if err != nil || b.running() {
		return err
	}
	name := networkName(orders.Subnet)
	present, err := s.api.NetworkInspect(ctx, name, client.NetworkInspectOptions{})
	if err != nil {
		return err
	}
	seen, err := s.api.ContainerInspect(ctx, b.ID, client.ContainerInspectOptions{})
	if err != nil {
		return err
	}
	joined := seen.Container.NetworkSettings.Networks[name]
	isStale := joined != nil && joined.NetworkID != "" && joined.NetworkID != present.Network.ID
	if isStale {
		if _, err := s.api.NetworkDisconnect(ctx, name, client.NetworkDisconnectOptions{Container: b.ID, Force: true}); err != nil {
			return err
		}
	}
	if isStale || joined == nil {
		settings := &network.EndpointSettings{IPAMConfig: &network.EndpointIPAMConfig{IPv4Address: b.address()}}
		if _, err := s.api.NetworkConnect(ctx, name, client.NetworkConnectOptions{Container: b.ID, EndpointConfig: settings}); err != nil {
			return err
		}
	}
	return s.start(ctx, b.ID)
}

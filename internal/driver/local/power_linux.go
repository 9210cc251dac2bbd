package local

import (
	"context"
	"fmt"
	"net/netip"
	"syscall"
	"time"

	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/driver/local/cgroup"
	"slipway.dev/slipway/internal/driver/local/container"
	"slipway.dev/slipway/internal/driver/local/hostnet"
)

// shutdownTimeout is how long init has to stop the machine before it is killed.
const shutdownTimeout = 20 * time.Second

// Start powers on a stopped or dead machine, with its disk and address.
func (d *Driver) Start(ctx context.Context, owner driver.Owner, name string) error {
	return d.withMachine(ctx, owner, name, func(m machine) error {
		stored, err := m.read()
		if err != nil {
			return err
		}
		if !m.hasBooted() {
			return nil // It is half made, and only Ensure has its boot data.
		}
		if !m.running() {
			if err := m.kill(ctx); err != nil {
				return err
			}
			if err := m.powerOn(ctx, stored); err != nil {
				return fmt.Errorf("start machine %s: %w", name, err)
			}
		}
		return m.refreshGateway(ctx)
	})
}

// Stop shuts a machine down, and keeps its disk and address.
func (d *Driver) Stop(ctx context.Context, owner driver.Owner, name string) error {
	return d.withMachine(ctx, owner, name, func(m machine) error {
		if _, err := m.read(); err != nil {
			return err
		}
		for deadline := time.Now().Add(shutdownTimeout); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
			pid, running := container.FindInit(m.group())
			if !running {
				break
			}
			if err := ctx.Err(); err != nil {
				return err
			}
			// Repeated, because process 1 loses a signal that comes before it has a handler.
			_ = syscall.Kill(pid, syscall.SIGTERM)
		}
		if err := m.kill(ctx); err != nil {
			return err
		}
		return m.refreshGateway(ctx)
	})
}

// kill removes all that the kernel holds of a machine.
func (m machine) kill(ctx context.Context) error {
	if err := m.group().Destroy(ctx); err != nil {
		return err
	}
	// The link would go with the network namespace, but only some time later.
	return hostnet.DeleteLink(hostnet.PortName(m.owner.ID, m.name))
}

func (m machine) powerOn(ctx context.Context, stored machineRecord) error {
	layout, err := m.readNetwork()
	if err != nil {
		return err
	}
	network := m.network(layout)
	if !network.HasBridge() {
		return errNoNetwork
	}
	for _, mount := range stored.Mounts {
		if err := prepareMount(mount); err != nil {
			return err
		}
	}
	if err := m.group().Create(cgroup.Limits{CPUs: stored.Size.CPUs, Memory: stored.Size.Memory}); err != nil {
		return err
	}
	base := m.base(stored.Bundle)
	exited, err := container.Start(ctx, base.Binary(), container.Spec{
		Root:       base.Root(),
		Disk:       m.disk(),
		Hostname:   m.name,
		Address:    netip.PrefixFrom(stored.Address, network.Subnet.Bits()),
		Gateway:    hostnet.GatewayAddress(network.Subnet),
		ResolvConf: network.ResolvConf(),
		Cgroups:    m.cgroups,
		Mounts:     stored.Mounts,
	}, func(pid int) error {
		if err := m.group().Add(pid); err != nil {
			return err
		}
		return network.Attach(hostnet.PortName(m.owner.ID, m.name), stored.Address, pid)
	})
	if err != nil {
		return err
	}
	for !m.hasBooted() {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case err := <-exited:
			return fmt.Errorf("init ended at once (%w): see %s", err, m.disk().InitLog())
		case <-time.After(5 * time.Millisecond):
		}
	}
	return nil
}

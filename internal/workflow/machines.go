package workflow

import (
	"context"
	"fmt"
	"slices"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/components"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/spec"
	"slipway.dev/slipway/internal/state"
)

// hasMachines reports whether this state folder's own drivers have the cluster's machines.
func (o *operation) hasMachines() bool {
	return !o.isVirtual() && (o.manager == nil || o.own(o.manager.Owner) != nil)
}

func (o *operation) onVMs() bool { return o.record != nil && spec.OnVMs(o.record.Cluster) }

// reachesMachines reports whether a command can work on them with no manager's help. Any computer can on VMs.
func (o *operation) reachesMachines() bool { return o.onVMs() || o.hasMachines() }

// asksProvider reports whether to look at the machines themselves, and not go by a manager that runs.
func (o *operation) asksProvider() bool {
	if o.onVMs() {
		return o.manager == nil || o.down != nil
	}
	return o.hasMachines()
}

// requireMachines refuses what only the machines' own computer can do.
func (o *operation) requireMachines() error {
	if o.reachesMachines() {
		return nil
	}
	return fmt.Errorf("`slipway %s` must run on the computer, and with the state folder, that made the management cluster %q: its machines are there",
		o.command, o.manager.Name)
}

// driver returns the way to the cluster's machines, which leads through its manager if they are elsewhere.
func (o *operation) driver(ctx context.Context) (driver.Driver, error) {
	return o.driverOf(ctx, o.record.Cluster)
}

func (o *operation) driverOf(ctx context.Context, cluster *v1alpha1.Cluster) (driver.Driver, error) {
	if spec.IsVirtual(cluster) {
		return nil, fmt.Errorf("the virtual cluster %q has no machines", cluster.Name)
	}
	if o.hasMachines() || spec.OnVMs(cluster) {
		return o.driverIn(o.folder, cluster)
	}
	if o.relayed == nil {
		if err := o.connect(ctx); err != nil {
			return nil, err
		}
		relayed, err := components.Machines(ctx, o.plane.Config, o.plane.Client)
		if err != nil {
			return nil, err
		}
		o.relayed = relayed
	}
	return o.relayed, nil
}

// entrust gives a management cluster, and no other, the cluster's machines.
func (o *operation) entrust(ctx context.Context, cluster *v1alpha1.Cluster, manager *state.Manager) error {
	if host, ok := o.Site.Drivers[cluster.Spec.Provider.Name()].(driver.Host); ok && o.hasMachines() {
		return host.Entrust(ctx, cluster, manager.Mark())
	}
	return nil
}

func (o *operation) instances(ctx context.Context) ([]driver.Instance, error) {
	d, err := o.driver(ctx)
	if err != nil {
		return nil, err
	}
	return d.List(ctx, driver.OwnerOf(o.record.Cluster))
}

func (o *operation) runningIn(ctx context.Context, group string) ([]driver.Instance, error) {
	instances, err := o.instances(ctx)
	return slices.DeleteFunc(instances, func(i driver.Instance) bool { return i.Group != group || !i.Running || !i.Address.IsValid() }), err
}

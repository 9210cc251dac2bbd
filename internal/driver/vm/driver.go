package vm

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootdata"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/driver/remote"
	"slipway.dev/slipway/internal/vmaccess"
)

// Driver is one cluster's.
type Driver struct {
	*connection

	cluster *v1alpha1.Cluster
	access  vmaccess.Access
	images  Images
}

var _ interface {
	Platform
	driver.CreationAwaiter
	driver.Networker
	driver.BootReporter
	driver.Executor
} = (*Driver)(nil)

// Ensure implements driver.Driver.
func (d *Driver) Ensure(ctx context.Context, machine driver.Machine) (driver.Instance, error) {
	if d.images == nil {
		return driver.Instance{}, errors.New("only a manager makes VMs")
	}
	offer, err := d.images.Offer(ctx, d.cluster, d.access)
	if err != nil {
		return driver.Instance{}, fmt.Errorf("offer Slipway's image: %w", err)
	}
	if machine.BootData, err = seal(&d.cluster.Spec, machine, d.access, offer); err != nil {
		return driver.Instance{}, &driver.RefusedError{Err: err}
	}
	defer d.changed()
	return d.Platform.Ensure(ctx, machine)
}

// EnsureNetwork makes nothing: the network is the site's, and the endpoint the spec's. It
// is where a cluster learns that its provider will not talk to it.
func (d *Driver) EnsureNetwork(ctx context.Context, request driver.NetworkRequest) (driver.Network, error) {
	cluster := request.Cluster
	if f := judgeEndpoint(&cluster.Spec); len(f) > 0 {
		return driver.Network{}, driver.Refusef("%s; %s", f[0].Problem, f[0].Remedy)
	}
	err := d.lastRefusal()
	if isNew := cluster.Status.Endpoint == ""; isNew {
		limited, cancel := context.WithTimeoutCause(ctx, 15*time.Second, fmt.Errorf("%s does not answer", platformName(cluster)))
		defer cancel()
		_, err = d.List(limited, driver.OwnerOf(cluster))
	}
	if err == nil && d.images != nil && !isSettled(cluster) {
		// A VM from an earlier run may still be asking.
		_, _ = d.images.Offer(ctx, cluster, d.access) // Ensure reports what is wrong.
	}
	return driver.Network{Published: cluster.Spec.ControlPlane.Endpoint}, err
}

func isSettled(cluster *v1alpha1.Cluster) bool {
	return cluster.Status.Phase == v1alpha1.ClusterReady || cluster.Annotations[v1alpha1.PowerAnnotation] != ""
}

func platformName(cluster *v1alpha1.Cluster) string {
	if provider := cluster.Spec.Provider.VSphere; provider != nil {
		return "the vCenter " + provider.Server
	}
	return "the Prism Central " + cluster.Spec.Provider.Nutanix.Server
}

// DeleteNetwork has nothing to remove.
func (*Driver) DeleteNetwork(context.Context, driver.Owner) error { return nil }

// Boot asks the machine's console. Until that runs, all that can be said is what it waits for.
func (d *Driver) Boot(ctx context.Context, owner driver.Owner, name string) (driver.Boot, error) {
	waiting := func(message string) (driver.Boot, error) {
		return driver.Boot{State: driver.BootRunning, Message: message}, nil
	}
	console, err := d.console(ctx, owner, name)
	if unreachable, ok := errors.AsType[noConsoleError](err); ok {
		return waiting(string(unreachable))
	} else if err != nil {
		return driver.Boot{}, err
	}
	limited, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	if boot, err := console.Boot(limited, owner, name); err == nil || ctx.Err() != nil {
		return boot, err
	}
	source := "its manager"
	if d.images != nil {
		if offer, err := d.images.Offer(ctx, d.cluster, d.access); err == nil {
			source = offer.Addresses[0]
		}
	}
	return waiting(fmt.Sprintf("waiting for it to fetch Slipway's image from %s, and then to answer on port %d", source, bootdata.ConsolePort))
}

// Exec implements driver.Executor.
func (d *Driver) Exec(ctx context.Context, owner driver.Owner, name string, command driver.Command) error {
	console, err := d.console(ctx, owner, name)
	if err != nil {
		return fmt.Errorf("reach %s: %w", name, err)
	}
	return console.Exec(ctx, owner, name, command)
}

// noConsoleError says why a machine that exists cannot be asked.
type noConsoleError string

func (e noConsoleError) Error() string { return string(e) }

func (d *Driver) console(ctx context.Context, owner driver.Owner, name string) (remote.Console, error) {
	instances, err := d.List(ctx, owner)
	i := slices.IndexFunc(instances, func(instance driver.Instance) bool { return instance.Name == name })
	switch {
	case err != nil:
		return nil, err
	case i < 0:
		return nil, driver.ErrNotFound
	case !instances[i].Running:
		return nil, noConsoleError("it is powered off")
	case !instances[i].Address.IsValid():
		return nil, noConsoleError("it has reported no address yet; that takes DHCP or an address pool, and on vSphere VMware Tools")
	case d.access.ConsoleKey == nil:
		return nil, noConsoleError("the key to its console is only in the Secret " + vmaccess.SecretName(owner.Name))
	}
	address := netip.AddrPortFrom(instances[i].Address, bootdata.ConsolePort).String()
	return remote.NewConsoleClient(address, d.access.ManagerKey().Only(d.access.MachineKey(name).Pin())), nil
}

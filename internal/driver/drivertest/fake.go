package drivertest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"sync"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/preflight"
)

// Fake is a driver whose machines live in memory. They boot at once and with
// success, unless a test says otherwise. It is safe for concurrent use.
type Fake struct {
	mu          sync.Mutex
	machines    map[machineKey]*fakeMachine
	networks    map[driver.Owner]*fakeNetwork
	failures    map[Method][]error
	lasting     map[Method]error
	calls       map[Method]int
	firstBoot   driver.Boot
	lastAddress netip.Addr
	lastPort    int32
}

var _ interface {
	driver.Driver
	driver.Networker
	driver.BootReporter
	driver.PowerSwitch
	driver.Finder
} = (*Fake)(nil)

type machineKey struct {
	owner driver.Owner
	name  string
}

type fakeMachine struct {
	request   driver.Machine
	instance  driver.Instance
	poweredOn bool
	boot      driver.Boot
}

type fakeNetwork struct {
	request driver.NetworkRequest
	ports   map[any]int32
}

// NewFake returns a Fake with no machines.
func NewFake() *Fake {
	return &Fake{
		machines:    map[machineKey]*fakeMachine{},
		networks:    map[driver.Owner]*fakeNetwork{},
		failures:    map[Method][]error{},
		lasting:     map[Method]error{},
		calls:       map[Method]int{},
		firstBoot:   driver.Boot{State: driver.BootSucceeded},
		lastAddress: netip.MustParseAddr("127.1.0.1"), // Loopback, so that whatever dials one stays on this computer.
		lastPort:    20000,
	}
}

// call runs work under the lock, unless ctx has ended or a failure is due.
func (f *Fake) call(ctx context.Context, method Method, work func() error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.calls[method]++
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := f.nextFailure(method); err != nil {
		return err
	}
	return work()
}

func (f *Fake) callOn(ctx context.Context, method Method, key machineKey, work func(*fakeMachine)) error {
	return f.call(ctx, method, func() error {
		machine := f.machines[key]
		if machine == nil {
			return fmt.Errorf("machine %s: %w", key.name, driver.ErrNotFound)
		}
		work(machine)
		return nil
	})
}

// Check finds nothing.
func (*Fake) Check(context.Context, *v1alpha1.Cluster) preflight.Findings { return nil }

// Ensure makes a machine. As with a real Networker, EnsureNetwork must come first.
func (f *Fake) Ensure(ctx context.Context, request driver.Machine) (instance driver.Instance, err error) {
	err = f.call(ctx, Ensure, func() error {
		if f.networks[request.Owner] == nil {
			return errors.New("the cluster's network is not up yet")
		}
		key := machineKey{request.Owner, request.Name}
		if f.machines[key] == nil {
			f.lastAddress = f.lastAddress.Next()
			f.machines[key] = &fakeMachine{boot: driver.Boot{State: driver.BootRunning}, instance: driver.Instance{
				Name:       request.Name,
				Group:      request.Spec.Group,
				ProviderID: "slipway://fake/" + request.Owner.ID + "/" + request.Name,
				Address:    f.lastAddress,
			}}
		}
		machine := f.machines[key]
		if !machine.poweredOn {
			if err := f.nextFailure(PowerOn); err != nil {
				return err
			}
			machine.request, machine.boot = request, f.firstBoot
			machine.poweredOn, machine.instance.Running = true, true
		}
		instance = machine.instance
		return nil
	})
	return instance, err
}

// Delete forgets a machine.
func (f *Fake) Delete(ctx context.Context, owner driver.Owner, name string) error {
	return f.call(ctx, Delete, func() error {
		delete(f.machines, machineKey{owner, name})
		return nil
	})
}

// List returns a cluster's machines in name order.
func (f *Fake) List(ctx context.Context, owner driver.Owner) (instances []driver.Instance, err error) {
	err = f.call(ctx, List, func() error {
		for key, machine := range f.machines {
			if key.owner == owner {
				instances = append(instances, machine.instance)
			}
		}
		return nil
	})
	slices.SortFunc(instances, func(a, b driver.Instance) int { return cmp.Compare(a.Name, b.Name) })
	return instances, err
}

// EnsureNetwork returns a network at which nothing listens.
func (f *Fake) EnsureNetwork(ctx context.Context, request driver.NetworkRequest) (network driver.Network, err error) {
	err = f.call(ctx, EnsureNetwork, func() error {
		owner := driver.OwnerOf(request.Cluster)
		if f.networks[owner] == nil {
			f.networks[owner] = &fakeNetwork{ports: map[any]int32{}}
		}
		state := f.networks[owner]
		state.request = driver.NetworkRequest{Cluster: request.Cluster.DeepCopy(), Leaving: slices.Clone(request.Leaving)}
		pick := func(purpose any) int32 {
			if state.ports[purpose] == 0 {
				f.lastPort++
				state.ports[purpose] = f.lastPort
			}
			return state.ports[purpose]
		}
		network = driver.Network{
			Subnet:    netip.MustParsePrefix("127.1.0.0/16"),
			Endpoint:  netip.AddrPortFrom(netip.MustParseAddr("127.1.0.1"), uint16(pick("endpoint"))),
			Published: fmt.Sprintf("127.0.0.1:%d", pick("published")),
		}
		publish := func(group string, mappings []v1alpha1.PortMapping) {
			for _, mapping := range mappings {
				published := v1alpha1.GroupPortMapping{Group: group, PortMapping: mapping}
				published.HostPort = cmp.Or(mapping.HostPort, pick(published))
				network.PortMappings = append(network.PortMappings, published)
			}
		}
		publish(v1alpha1.ControlPlaneGroup, request.Cluster.Spec.ControlPlane.PortMappings)
		for _, workers := range request.Cluster.Spec.Workers {
			publish(workers.Name, workers.PortMappings)
		}
		return nil
	})
	return network, err
}

// DeleteNetwork forgets a network, and refuses while machines use it.
func (f *Fake) DeleteNetwork(ctx context.Context, owner driver.Owner) error {
	return f.call(ctx, DeleteNetwork, func() error {
		for key := range f.machines {
			if key.owner == owner {
				return fmt.Errorf("the machine %s still uses the network: delete it first", key.name)
			}
		}
		delete(f.networks, owner)
		return nil
	})
}

// Boot reports a machine's boot.
func (f *Fake) Boot(ctx context.Context, owner driver.Owner, name string) (boot driver.Boot, err error) {
	err = f.callOn(ctx, Boot, machineKey{owner, name}, func(m *fakeMachine) { boot = m.boot })
	return boot, err
}

// Stop powers a machine off. A boot that was still running has then failed.
func (f *Fake) Stop(ctx context.Context, owner driver.Owner, name string) error {
	return f.callOn(ctx, Stop, machineKey{owner, name}, func(m *fakeMachine) {
		if m.instance.Running && m.boot.State == driver.BootRunning {
			m.boot = driver.Boot{State: driver.BootFailed, Message: "the machine stopped before its bootstrap had finished"}
		}
		m.instance.Running = false
	})
}

// Start powers a machine on again.
func (f *Fake) Start(ctx context.Context, owner driver.Owner, name string) error {
	return f.callOn(ctx, Start, machineKey{owner, name}, func(m *fakeMachine) { m.instance.Running = m.poweredOn })
}

// Owners returns the clusters of a name. Each has a network, since machines need one.
func (f *Fake) Owners(ctx context.Context, name string) (owners []driver.Owner, err error) {
	err = f.call(ctx, Owners, func() error {
		owners = slices.DeleteFunc(slices.Collect(maps.Keys(f.networks)), func(o driver.Owner) bool { return o.Name != name })
		return nil
	})
	slices.SortFunc(owners, func(a, b driver.Owner) int { return cmp.Compare(a.ID, b.ID) })
	return owners, err
}

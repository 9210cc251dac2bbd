package drivertest

import "slipway.dev/slipway/internal/driver"

// Method is a place where a Fake can be made to fail.
type Method string

// The methods of a Fake. Each fails before it has changed anything.
const (
	Ensure        Method = "Ensure"
	Delete        Method = "Delete"
	List          Method = "List"
	EnsureNetwork Method = "EnsureNetwork"
	DeleteNetwork Method = "DeleteNetwork"
	Boot          Method = "Boot"
	Stop          Method = "Stop"
	Start         Method = "Start"
	Owners        Method = "Owners"
)

// PowerOn is the middle of Ensure. Failing there leaves a half-made machine.
const PowerOn Method = "PowerOn"

// FailNext makes a method's next calls return these errors, one each. A nil lets its call through.
func (f *Fake) FailNext(method Method, errs ...error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.failures[method] = append(f.failures[method], errs...)
}

// KeepFailing makes a method return err once FailNext's errors are used up, until it is given nil.
func (f *Fake) KeepFailing(method Method, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.lasting[method] = err
}

func (f *Fake) nextFailure(method Method) error {
	queue := f.failures[method]
	if len(queue) == 0 {
		return f.lasting[method]
	}
	f.failures[method] = queue[1:]
	return queue[0]
}

// Calls returns how often a method has been called, failures included.
func (f *Fake) Calls(method Method) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.calls[method]
}

// SetFirstBoot sets the boot that machines powered on from now on report.
func (f *Fake) SetFirstBoot(boot driver.Boot) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.firstBoot = boot
}

// Machine returns the request that a machine was powered on with.
func (f *Fake) Machine(owner driver.Owner, name string) (driver.Machine, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if machine, ok := f.machines[machineKey{owner, name}]; ok && machine.poweredOn {
		return machine.request, true
	}
	return driver.Machine{}, false
}

// Network returns the latest request for a cluster's network.
func (f *Fake) Network(owner driver.Owner) (driver.NetworkRequest, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if network, ok := f.networks[owner]; ok {
		return network.request, true
	}
	return driver.NetworkRequest{}, false
}

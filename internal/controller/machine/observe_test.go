package machine

import (
	"context"
	"errors"
	"testing"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver"
)

func TestJudge(t *testing.T) {
	for _, test := range []struct {
		running bool
		boot    driver.BootState
		want    string
	}{
		{true, driver.BootRunning, v1alpha1.MachineBootingReason},
		{true, driver.BootSucceeded, v1alpha1.ReadyReason},
		{true, driver.BootFailed, v1alpha1.MachineBootFailedReason},
		{false, driver.BootRunning, v1alpha1.MachineStoppedReason},
		{false, driver.BootSucceeded, v1alpha1.MachineStoppedReason},
		{false, driver.BootFailed, v1alpha1.MachineBootFailedReason},
	} {
		machine := &v1alpha1.SlipwayMachine{Status: v1alpha1.SlipwayMachineStatus{BootLog: "stale"}}
		judge(&driver.Instance{Running: test.running}, driver.Boot{State: test.boot, Log: "log"}).applyTo(machine)
		ready := machine.Status.Conditions[0]
		wantLog := map[driver.BootState]string{driver.BootFailed: "log"}[test.boot]
		if ready.Reason != test.want || (ready.Status == "True") != (test.want == v1alpha1.ReadyReason) || machine.Status.BootLog != wantLog {
			t.Errorf("%+v: got %+v", test, machine.Status)
		}
	}
}

// stuck is a provider whose one machine can be neither stopped nor started.
type stuck struct {
	driver.Driver
	running bool
}

var errStuck = errors.New("the provider is busy")

func (s stuck) List(context.Context, driver.Owner) ([]driver.Instance, error) {
	return []driver.Instance{{Running: s.running}}, nil
}

func (stuck) Stop(context.Context, driver.Owner, string) error  { return errStuck }
func (stuck) Start(context.Context, driver.Owner, string) error { return errStuck }

func TestOnlyAMachineThatIsOffIsCalledStopped(t *testing.T) {
	for power, running := range map[string]bool{v1alpha1.PowerOff: true, v1alpha1.PowerStarting: false} {
		s := scope{machine: &v1alpha1.SlipwayMachine{}, cluster: &v1alpha1.Cluster{}, driver: stuck{running: running}}
		s.machine.Spec.ProviderID, s.cluster.Annotations = "made", map[string]string{v1alpha1.PowerAnnotation: power}
		seen, err := (&Reconciler{}).observe(t.Context(), s)
		if !errors.Is(err, errStuck) || (seen.reason == v1alpha1.MachineStoppedReason) == running {
			t.Errorf("for %q: got the reason %q and the error %v", power, seen.reason, err)
		}
	}
}

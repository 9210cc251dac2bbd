package machine

import (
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

package drivertest_test

import (
	"errors"
	"testing"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/driver/drivertest"
)

func request(_ testing.TB, cluster *v1alpha1.Cluster, name string) driver.Machine {
	return driver.Machine{Owner: driver.OwnerOf(cluster), Name: name, Spec: v1alpha1.SlipwayMachineSpec{Group: "md-0"}}
}

func TestFakeConforms(t *testing.T) {
	fake := drivertest.NewFake()
	drivertest.Conformance(t, drivertest.Subject{
		Driver:  fake,
		Machine: request,
		Crash: func(t testing.TB, machine driver.Machine, point int) bool {
			points, crash := []drivertest.Method{drivertest.Ensure, drivertest.PowerOn}, errors.New("crash")
			if point >= len(points) {
				return false
			}
			fake.FailNext(points[point], crash)
			if _, err := fake.Ensure(t.Context(), machine); !errors.Is(err, crash) {
				t.Fatalf("Ensure: %v, want the injected failure", err)
			}
			return true
		},
	})
}

func TestFakeFailsABootThatIsStopped(t *testing.T) {
	fake, cluster := drivertest.NewFake(), drivertest.NewCluster("demo")
	owner := driver.OwnerOf(cluster)
	fake.SetFirstBoot(driver.Boot{State: driver.BootRunning})
	_, networkErr := fake.EnsureNetwork(t.Context(), driver.NetworkRequest{Cluster: cluster})
	_, ensureErr := fake.Ensure(t.Context(), request(t, cluster, "a"))
	if err := errors.Join(networkErr, ensureErr, fake.Stop(t.Context(), owner, "a")); err != nil {
		t.Fatal(err)
	}
	if boot, err := fake.Boot(t.Context(), owner, "a"); err != nil || boot.State != driver.BootFailed {
		t.Errorf("Boot = %+v, %v; want a failure", boot, err)
	}
}

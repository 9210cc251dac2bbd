package lab_test

import (
	"context"
	"fmt"
	"net/netip"
	"os"
	"strings"
	"testing"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/driver/nutanix"
	"slipway.dev/slipway/internal/driver/vsphere"
	"slipway.dev/slipway/internal/identity"
	"slipway.dev/slipway/internal/spec"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/must"
	"slipway.dev/slipway/test/lab"
	"slipway.dev/slipway/test/lab/network"
)

// patience bounds every wait. It catches a hang, and asserts no speed.
const patience = 5 * time.Minute

var platforms = []lab.Platform{lab.VSphere, lab.Nutanix}

func TestMain(m *testing.M) { os.Exit(testkit.RunIsolated(m, lab.Prepare)) }

// vm is a control-plane machine, and the real driver that makes it.
type vm struct {
	*testing.T
	lab     *lab.Lab
	driver  driver.Driver
	request driver.Machine
	address netip.Addr
}

func newDriver(l *lab.Lab, provider v1alpha1.Provider) driver.Driver {
	if provider.VSphere != nil {
		return vsphere.New(provider.VSphere, l.Login(lab.VSphere))
	}
	return nutanix.New(provider.Nutanix, l.Login(lab.Nutanix))
}

func defaulted(c lab.Cluster) *v1alpha1.Cluster {
	cluster := c.Object()
	spec.Default(cluster)
	identity.Assign(cluster)
	return cluster
}

// launch powers on a VM named after the cluster, and does not wait for its guest.
func launch(t *testing.T, l *lab.Lab, c lab.Cluster, bootData string, edits ...func(*vm)) *vm {
	cluster := defaulted(c)
	v := &vm{T: t, lab: l, driver: newDriver(l, cluster.Spec.Provider), request: driver.Machine{
		Owner: driver.OwnerOf(cluster), Name: c.Name, BootData: []byte(bootData),
		Spec: v1alpha1.SlipwayMachineSpec{Group: v1alpha1.ControlPlaneGroup, KubernetesVersion: c.Version.String(), Machine: cluster.Spec.ControlPlane.Machine},
	}}
	if subnet := network.Subnets[c.ControlPlane.Subnet]; c.StaticPool {
		first, _ := c.Pool(c.ControlPlane.Subnet)
		v.request.Lease = &driver.Lease{Address: netip.PrefixFrom(first, subnet.Bits()), Gateway: subnet.Gateway(), Nameservers: []netip.Addr{subnet.Gateway()}}
	}
	for _, edit := range edits {
		edit(v)
	}
	v.instance()
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(l.Logs(context.Background(), c.Name))
		}
	})
	return v
}

func (v *vm) instance() driver.Instance {
	v.Helper()
	instance, err := v.driver.Ensure(v.Context(), v.request)
	must.Succeed(v.T, err)
	return instance
}

// await waits until the driver knows the address and cloud-init has ended.
func (v *vm) await() {
	v.Helper()
	testkit.Eventually(v, patience, func() error {
		if v.address = v.instance().Address; !v.address.IsValid() {
			return fmt.Errorf("%s has no address", v.request.Name)
		}
		return nil
	})
	v.want("until [ -s /run/cloud-init/result.json ]; do sleep 0.2; done; cat /run/cloud-init/result.json", `"errors": []`)
}

func (v *vm) sh(script string) string {
	v.Helper()
	ctx, cancel := context.WithTimeout(v.Context(), patience)
	defer cancel()
	output, err := v.lab.Exec(ctx, v.request.Name, "sh", "-ec", script)
	must.Succeed(v.T, err)
	return strings.TrimSpace(output)
}

func (v *vm) want(script, part string) {
	v.Helper()
	if output := v.sh(script); !strings.Contains(output, part) {
		v.Errorf("on %s, `%s` printed\n%s\nwant %q in it", v.request.Name, script, output, part)
	}
}

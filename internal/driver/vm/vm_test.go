package vm

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootdata"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/driver/drivertest"
	"slipway.dev/slipway/internal/testkit/must"
	"slipway.dev/slipway/internal/testkit/specs"
	"slipway.dev/slipway/internal/vmaccess"
	"slipway.dev/slipway/internal/vmimage"
)

const onNutanix = `
provider: {nutanix: {server: prism.test}}
controlPlane:
  count: 3
  endpoint: 192.0.2.5
  machine: &machine {addressPool: main, nutanix: {image: {name: i}, cluster: {name: c}, subnets: [{name: s}]}}
workers: [{name: md, count: 2, machine: *machine}]
network: {addressPools: [{name: main, addresses: [192.0.2.10-192.0.2.16], gateway: 192.0.2.1, prefixLength: 24}]}`

// platform counts on the fake driver for all that a test of this package needs.
type platform struct{ *drivertest.Fake }

func (platform) CheckBootData(driver.Machine) error { return nil }
func (platform) TemplateVersion(_ context.Context, m v1alpha1.Machine, _ string) (string, error) {
	return strings.TrimPrefix(m.Nutanix.Image.Name, "i"), nil
}

type offers struct{}

func (offers) Offer(_ context.Context, _ *v1alpha1.Cluster, access vmaccess.Access) (vmimage.Offer, error) {
	return longestOffer(access), nil
}

func fakeDrivers() (*Drivers, *[]*drivertest.Fake) {
	dialled := &[]*drivertest.Fake{}
	return &Drivers{Images: offers{}, Dial: func(*v1alpha1.Cluster, driver.Login) Platform {
		*dialled = append(*dialled, drivertest.NewFake())
		return platform{(*dialled)[len(*dialled)-1]}
	}}, dialled
}

func TestAConnectionLastsAsLongAsItsLogin(t *testing.T) {
	drivers, dialled := fakeDrivers()
	one, other := specs.Pinned(t, onNutanix), specs.Pinned(t, onNutanix)
	login := func(password string) vmaccess.Access {
		return vmaccess.Access{Login: driver.Login{Username: "u", Password: password}}
	}
	for _, tc := range []struct {
		what    string
		cluster *v1alpha1.Cluster
		access  vmaccess.Access
		dials   int
	}{
		{"the first use", one, login("a"), 1},
		{"another count", specs.Edit(t, one, "workers.0.count=1"), login("a"), 1},
		{"another cluster", other, login("a"), 2},
		{"a new password", one, login("b"), 3},
		{"other trust", specs.Edit(t, one, "provider.nutanix.insecureSkipVerify=true"), login("b"), 4},
	} {
		if drivers.For(tc.cluster, tc.access); len(*dialled) != tc.dials {
			t.Fatalf("after %s there are %d connections, want %d", tc.what, len(*dialled), tc.dials)
		}
	}
}

func TestListIsSharedButNeverOlderThanAChange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		drivers, dialled := fakeDrivers()
		cluster := specs.Pinned(t, onNutanix)
		d, owner := drivers.For(cluster, must.Value(vmaccess.New("demo"))), driver.OwnerOf(cluster)
		fake := (*dialled)[0]
		must.Value(fake.EnsureNetwork(t.Context(), driver.NetworkRequest{Cluster: cluster}))
		expect := func(machines, calls int) {
			t.Helper()
			var callers sync.WaitGroup
			for range 10 {
				callers.Go(func() {
					if got := must.Value(d.List(t.Context(), owner)); len(got) != machines {
						t.Errorf("got %v, want %d machines", got, machines)
					}
				})
			}
			if callers.Wait(); fake.Calls(drivertest.List) != calls {
				t.Fatalf("the platform was asked %d times, want %d", fake.Calls(drivertest.List), calls)
			}
		}
		expect(0, 1)
		must.Value(d.Ensure(t.Context(), driver.Machine{Owner: owner, Name: "m"}))
		expect(1, 2)
		<-time.After(listLife)
		expect(1, 3)
		if err := d.Delete(t.Context(), owner, "m"); err != nil {
			t.Fatal(err)
		}
		expect(0, 4)
	})
}

func TestARunningClusterHearsOnlyOfRefusals(t *testing.T) {
	drivers, dialled := fakeDrivers()
	cluster := specs.Pinned(t, onNutanix)
	d := drivers.For(cluster, must.Value(vmaccess.New("demo")))
	silence, refusal := errors.New("no answer"), driver.Refusef("wrong password")
	for _, tc := range []struct {
		endpoint      string
		failure, want error
	}{{"", silence, silence}, {"made", silence, nil}, {"made", refusal, refusal}, {"made", silence, refusal}, {"made", nil, nil}} {
		if d.changed(); tc.failure != nil {
			(*dialled)[0].FailNext(drivertest.List, tc.failure)
		}
		_, _ = d.List(t.Context(), driver.OwnerOf(cluster))
		cluster.Status.Endpoint = tc.endpoint
		if _, err := d.EnsureNetwork(t.Context(), driver.NetworkRequest{Cluster: cluster}); !errors.Is(err, tc.want) {
			t.Errorf("%+v: got %v", tc, err)
		}
	}
}

func TestJudgeAddresses(t *testing.T) {
	for _, tc := range []struct{ edit, want string }{
		{"workers.0.count=2", ""},
		{"workers.0.count=3", "address-pool: the pool main has 7 addresses, and its groups need 8"},
		{"workers.0.autoscaling={minCount: 1, maxCount: 9}", "its groups need 14"},
		{"network.addressPools.0.addresses=[192.0.2.0/28]", "endpoint: the endpoint 192.0.2.5 is in the address pool main"},
		{"controlPlane.endpoint=198.51.100.5", "endpoint: the virtual IP 198.51.100.5 is outside the control plane's subnet 192.0.2.0/24"},
		{"controlPlane.endpoint=api.test", "endpoint: the endpoint api.test:6443 cannot be a virtual IP"},
		{"network.services=192.0.2.128/25", "overlaps the service range"},
	} {
		s := &specs.Edit(t, specs.Defaulted(t, onNutanix), tc.edit).Spec
		findings := judgePools(s)
		findings = append(findings, judgeEndpoint(s)...)
		if len(findings) != min(len(tc.want), 1) || !strings.Contains(findings.Error(), tc.want) {
			t.Errorf("with %s, want %q: %v", tc.edit, tc.want, findings)
		}
	}
}

func TestTemplateVersions(t *testing.T) {
	drivers, _ := fakeDrivers()
	cluster := specs.Edit(t, specs.Defaulted(t, onNutanix), `kubernetesVersion="1.34"`, "controlPlane.machine.nutanix.image.name=i1.34.1",
		`workers.0.kubernetesVersion="1.33"`, "workers.0.machine.nutanix.image.name=i1.33.7")
	if got := must.Value(drivers.For(cluster, vmaccess.Access{}).TemplateVersions(t.Context())).String(); got != "1.33.7, 1.34.1" {
		t.Errorf("got %s", got)
	}
}

func TestSealKeepsTextAsItIs(t *testing.T) {
	awkward := []string{"{{ ds.meta_data }} $(reboot) `id`\n", "  no\n\n\ttab \r\n", "\x00\xff é", "0600", "yes", "a: b\n- c", " ", "x \n y\n\n"}
	inner := bootdata.CloudConfig{RunCmd: []string{"kubeadm init"}}
	for i, text := range awkward {
		inner.WriteFiles = append(inner.WriteFiles, bootdata.NewFile(fmt.Sprint("/f", i), []byte(text)))
	}
	machine := driver.Machine{Name: "demo-md-abcde", BootData: must.Value(inner.Marshal())}
	machine.Spec.Machine = v1alpha1.Machine{NTPServers: []string{"ntp.test"}, Users: []v1alpha1.User{{Name: "no", SSHAuthorizedKeys: []string{"ssh-rsa AAAA " + awkward[0]}}}}
	access := must.Value(vmaccess.New("demo"))
	sealed := must.Value(seal(&specs.Defaulted(t, onNutanix).Spec, machine, access, longestOffer(access)))

	var outer cloudConfig
	if err := yaml.UnmarshalStrict(sealed, &outer); err != nil || !bytes.HasPrefix(sealed, []byte("#cloud-config\n")) {
		t.Fatalf("%v:\n%s", err, sealed)
	}
	if user := outer.Users[0]; user.Name != "no" || !slices.Equal(user.Keys, machine.Spec.Machine.Users[0].SSHAuthorizedKeys) || outer.NTP.Servers[0] != "ntp.test" {
		t.Errorf("the user or the time server has changed:\n%s", sealed)
	}
	pending := outer.WriteFiles[slices.IndexFunc(outer.WriteFiles, func(f bootdata.File) bool { return f.Path == bootdata.PendingPath })]
	unpacked := must.Value(bootdata.Parse(must.Value(io.ReadAll(must.Value(gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(pending.Content))))))))
	var got []string
	for _, file := range unpacked.WriteFiles {
		got = append(got, string(must.Value(file.Bytes())))
	}
	if diff := cmp.Diff(awkward, got); diff != "" || !slices.Equal(unpacked.RunCmd, inner.RunCmd) {
		t.Errorf("the bootstrap data has changed (-want +got):\n%s%q", diff, unpacked.RunCmd)
	}
}

func TestOnlyControlPlanesServeAndHold(t *testing.T) {
	access := must.Value(vmaccess.New("demo"))
	for _, tc := range []struct {
		edit, group, services string
		servesImages          bool
	}{
		{"controlPlane.endpoint=192.0.2.5:443", v1alpha1.ControlPlaneGroup, "[{virtual-ip [/usr/local/bin/slipway role virtual-ip --address=192.0.2.5 --api-port=443]}]", true},
		{"controlPlane.loadBalancer=external", v1alpha1.ControlPlaneGroup, "[]", true},
		{"controlPlane.loadBalancer=builtin", "md", "[]", false},
	} {
		machine := driver.Machine{Name: "m", Spec: v1alpha1.SlipwayMachineSpec{Group: tc.group}}
		self := describe(&specs.Edit(t, specs.Defaulted(t, onNutanix), tc.edit).Spec, machine, access, vmimage.Image{})
		if fmt.Sprint(self.Services) != tc.services || (self.ImageKey != nil) != tc.servesImages {
			t.Errorf("%+v: got %v", tc, self.Services)
		}
	}
}

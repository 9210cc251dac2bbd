// Package hardware runs the drivers' conformance suite on a real vCenter or Prism Central.
package hardware

import (
	"cmp"
	"context"
	"flag"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/config"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/driver/drivertest"
	"slipway.dev/slipway/internal/driver/nutanix"
	"slipway.dev/slipway/internal/driver/vsphere"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/must"
	"slipway.dev/slipway/test/lab/prism"
)

// A flag and not a variable, so that no other run of the tests can inherit it.
var file = flag.String("cluster", "", "the file of a cluster on whose platform real VMs will be made")

func TestMain(m *testing.M) {
	if flag.Parse(); *file != "" {
		os.Exit(m.Run())
	}
	os.Exit(testkit.RunIsolated(m, nil))
}

// TestConformance takes the same way to a simulator when it is given no file.
func TestConformance(t *testing.T) {
	path := *file
	if path == "" {
		path = simulate(t)
	}
	loaded, err := config.Load([]string{path}, config.Options{})
	must.Succeed(t, err)
	if len(loaded.Clusters) != 1 {
		t.Fatalf("%s holds %d clusters; give one", path, len(loaded.Clusters))
	}
	cluster := loaded.Clusters[0]
	d, failureDomain := connect(t, loaded, cluster)
	if findings := d.Check(t.Context(), cluster); len(findings) > 0 {
		t.Fatalf("preflight: %v", findings)
	}
	drivertest.Conformance(t, drivertest.VMs(d, cluster, failureDomain))
}

func connect(t *testing.T, loaded *config.Result, cluster *v1alpha1.Cluster) (d driver.Driver, failureDomain string) {
	var domains []string
	switch p := cluster.Spec.Provider; {
	case p.VSphere != nil:
		vcenter := vsphere.New(p.VSphere, login(t, loaded, cluster, p.VSphere.CredentialsRef))
		t.Cleanup(func() { must.Succeed(t, vcenter.Close(context.Background())) })
		d = vcenter
		for _, domain := range p.VSphere.FailureDomains {
			domains = append(domains, domain.Name)
		}
	case p.Nutanix != nil:
		d = nutanix.New(p.Nutanix, login(t, loaded, cluster, p.Nutanix.CredentialsRef))
		for _, domain := range p.Nutanix.FailureDomains {
			domains = append(domains, domain.Name)
		}
	default:
		t.Fatalf("the provider is %s; give a cluster on vsphere or nutanix", p.Name())
	}
	return d, cmp.Or(slices.Concat(cluster.Spec.ControlPlane.FailureDomains, domains)...)
}

func login(t *testing.T, loaded *config.Result, cluster *v1alpha1.Cluster, ref *v1alpha1.SecretReference) driver.Login {
	secrets, err := config.FillSecrets(loaded, cluster, os.Getenv)
	for _, secret := range secrets {
		if ref != nil && secret.Name == ref.Name {
			return driver.Login{Username: string(secret.Data["username"]), Password: string(secret.Data["password"]), APIKey: string(secret.Data["apiKey"])}
		}
	}
	must.Succeed(t, err)
	t.Fatal("there is no login; set the provider's variables, as docs/providers/vms.md describes")
	return driver.Login{}
}

// simulate returns the file of a cluster on a simulated Prism Central.
func simulate(t *testing.T) string {
	inventory := prism.Sample("1.34")
	inventory.Subnets[0].Managed = netip.MustParsePrefix("127.2.0.0/24")
	server, err := prism.Start(prism.Config{Inventory: inventory, Login: prism.Login{Username: "admin", Password: "secret"}})
	must.Succeed(t, err)
	t.Cleanup(server.Close)
	t.Setenv("SLIPWAY_NUTANIX_USERNAME", "admin")
	t.Setenv("SLIPWAY_NUTANIX_PASSWORD", "secret")
	t.Setenv("SLIPWAY_NUTANIX_API_KEY", "")

	cluster := v1alpha1.Cluster{}
	cluster.APIVersion, cluster.Kind, cluster.Name = v1alpha1.GroupVersion.String(), "Cluster", "model"
	cluster.Spec.KubernetesVersion, cluster.Spec.ControlPlane.Endpoint = "1.34", "127.2.0.200"
	cluster.Spec.Provider.Nutanix = &v1alpha1.NutanixProvider{
		Server: server.Address(), CABundle: server.CABundle(), CredentialsRef: &v1alpha1.SecretReference{Name: "login"},
		FailureDomains: []v1alpha1.NutanixFailureDomain{{Name: "one", NutanixPlacement: v1alpha1.NutanixPlacement{
			Cluster: v1alpha1.NutanixReference{Name: "pe"}, Subnets: []v1alpha1.NutanixReference{{Name: "vlan"}},
		}}},
	}
	cluster.Spec.ControlPlane.Machine.Nutanix = &v1alpha1.NutanixMachine{Image: v1alpha1.NutanixReference{Name: "ubuntu-kube-1.34"}}
	text, err := yaml.Marshal(cluster)
	must.Succeed(t, err)
	path := filepath.Join(t.TempDir(), "cluster.yaml")
	must.Succeed(t, os.WriteFile(path, text, 0o600))
	return path
}

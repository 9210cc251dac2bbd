package spec

import (
	"cmp"
	"regexp"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/kubeversion"
)

func (c *clusterChecker) providers(path *field.Path) {
	p := c.spec.Provider
	var names []string
	for _, provider := range []struct {
		name  string
		isSet bool
	}{{"local", p.Local != nil}, {"docker", p.Docker != nil}, {"vsphere", p.VSphere != nil}, {"nutanix", p.Nutanix != nil}, {"virtual", p.Virtual != nil}} {
		if provider.isSet {
			names = append(names, provider.name)
		}
	}
	if len(names) > 1 {
		c.invalid(path, names, "set exactly one provider")
	}
	switch c.provider {
	case v1alpha1.ProviderVSphere:
		c.vSphere(path.Child("vsphere"), p.VSphere)
	case v1alpha1.ProviderNutanix:
		c.nutanix(path.Child("nutanix"), p.Nutanix)
	case v1alpha1.ProviderVirtual:
		c.virtual(path.Child("virtual"), p.Virtual)
	}
	seen := map[string]bool{}
	for i, name := range failureDomainNames(p) {
		at := path.Child(string(c.provider), "failureDomains").Index(i).Child("name")
		c.require(at, name != "", "the failure domain's name")
		c.labelValue(at, name)
		c.unique(at, seen, name)
	}
}

func failureDomainNames(p v1alpha1.Provider) []string {
	var names []string
	switch p.Name() {
	case v1alpha1.ProviderVSphere:
		for _, domain := range p.VSphere.FailureDomains {
			names = append(names, domain.Name)
		}
	case v1alpha1.ProviderNutanix:
		for _, domain := range p.Nutanix.FailureDomains {
			names = append(names, domain.Name)
		}
	}
	return names
}

func (c *checker) vSphere(path *field.Path, p *v1alpha1.VSphereProvider) {
	c.hostPort(path.Child("server"), p.Server, 1)
	c.require(path.Child("datacenter"), p.Datacenter != "", "the datacenter's name or path")
	c.certificates(path.Child("caBundle"), p.CABundle)
	c.forbid(path.Child("insecureSkipVerify"), p.InsecureSkipVerify && (p.Thumbprint != "" || p.CABundle != ""),
		"would ignore the thumbprint or caBundle; set one or the other")
	c.secretRef(path.Child("credentialsRef"), p.CredentialsRef)
	for i, domain := range p.FailureDomains {
		c.require(path.Child("failureDomains").Index(i).Child("computeCluster"), domain.ComputeCluster != "", "the compute cluster's name or path")
	}
}

func (c *checker) vSphereMachine(path *field.Path, m *v1alpha1.VSphereMachine, placed bool) {
	m = cmp.Or(m, &v1alpha1.VSphereMachine{})
	oneOf(c, path.Child("cloneMode"), m.CloneMode, v1alpha1.CloneFull, v1alpha1.CloneLinked)
	for _, minor := range sortedKeys(m.UpgradeTemplates) {
		c.minor(path.Child("upgradeTemplates").Key(minor), minor)
		c.require(path.Child("upgradeTemplates").Key(minor), m.UpgradeTemplates[minor] != "", "a template's name or path")
	}
	for i, network := range m.Networks {
		c.require(path.Child("networks").Index(i), network != "", "a network's name or path")
	}
	if !placed {
		c.require(path.Child("resourcePool"), m.ResourcePool != "", "the resource pool's name or path")
		c.require(path.Child("datastore"), m.Datastore != "" || m.StoragePolicy != "", "the datastore's name or path")
		c.require(path.Child("networks"), len(m.Networks) > 0, "a network's name or path")
	}
}

func (c *checker) minor(path *field.Path, text string) {
	if v, err := kubeversion.Parse(text); err != nil || v.MinorOnly().String() != text {
		c.invalid(path, text, "the key must be a minor version such as %q", kubeversion.Default().MinorOnly())
	}
}

func (c *checker) nutanix(path *field.Path, p *v1alpha1.NutanixProvider) {
	c.hostPort(path.Child("server"), p.Server, 1)
	c.certificates(path.Child("caBundle"), p.CABundle)
	c.secretRef(path.Child("credentialsRef"), p.CredentialsRef)
	for i, domain := range p.FailureDomains {
		c.nutanixPlacement(path.Child("failureDomains").Index(i), domain.NutanixPlacement, true)
	}
}

func (c *checker) nutanixMachine(path *field.Path, machine *v1alpha1.Machine, placed bool) {
	m := cmp.Or(machine.Nutanix, &v1alpha1.NutanixMachine{})
	c.nutanixReference(path.Child("image"), m.Image, true)
	for _, minor := range sortedKeys(m.UpgradeImages) {
		c.minor(path.Child("upgradeImages").Key(minor), minor)
		c.nutanixReference(path.Child("upgradeImages").Key(minor), m.UpgradeImages[minor], true)
	}
	if m.CoresPerSocket < 0 || m.CoresPerSocket > 0 && machine.CPUs%m.CoresPerSocket != 0 {
		c.invalid(path.Child("coresPerSocket"), m.CoresPerSocket, "must divide the machine's %d CPUs evenly", machine.CPUs)
	}
	c.nutanixReference(path.Child("project"), m.Project, false)
	for i, category := range m.Categories {
		c.require(path.Child("categories").Index(i).Child("key"), category.Key != "", "the category's key")
		c.require(path.Child("categories").Index(i).Child("value"), category.Value != "", "the category's value")
	}
	for i, gpu := range m.GPUs {
		c.require(path.Child("gpus").Index(i), (gpu.Name != "") != (gpu.DeviceID != nil), "exactly one of name and deviceID")
	}
	oneOf(c, path.Child("bootType"), m.BootType, v1alpha1.BootLegacy, v1alpha1.BootUEFI)
	c.nutanixPlacement(path, m.NutanixPlacement, !placed)
}

func (c *checker) nutanixPlacement(path *field.Path, p v1alpha1.NutanixPlacement, required bool) {
	c.nutanixReference(path.Child("cluster"), p.Cluster, required)
	c.require(path.Child("subnets"), len(p.Subnets) > 0 || !required, "at least one subnet")
	for i, subnet := range p.Subnets {
		c.nutanixReference(path.Child("subnets").Index(i), subnet, true)
	}
}

var uuidSyntax = regexp.MustCompile(`^[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$`)

func (c *checker) nutanixReference(path *field.Path, ref v1alpha1.NutanixReference, required bool) {
	c.require(path, ref != v1alpha1.NutanixReference{} || !required, "a name or uuid")
	c.forbid(path, ref.Name != "" && ref.UUID != "", "set name or uuid, not both")
	if ref.UUID != "" && !uuidSyntax.MatchString(ref.UUID) {
		c.invalid(path.Child("uuid"), ref.UUID, "must be a UUID such as 00000000-0000-4000-8000-000000000000")
	}
}

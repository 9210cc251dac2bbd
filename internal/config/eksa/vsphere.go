package eksa

import (
	"cmp"
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/config/source"
)

type vSphereDatacenter struct {
	Server         string  `json:"server"`
	Datacenter     string  `json:"datacenter"`
	Network        string  `json:"network"`
	Thumbprint     string  `json:"thumbprint"`
	Insecure       bool    `json:"insecure"`
	DisableCSI     *bool   `json:"disableCSI"`
	IPPool         *ipPool `json:"ipPool"`
	FailureDomains []struct {
		vSpherePlacement `json:",inline"`
		Name             string `json:"name"`
		ComputeCluster   string `json:"computeCluster"`
		Network          string `json:"network"`
	} `json:"failureDomains"`
}

type ipPool struct {
	Name        string   `json:"name"`
	Addresses   []string `json:"addresses"`
	Prefix      int32    `json:"prefix"`
	Gateway     string   `json:"gateway"`
	Nameservers []string `json:"nameservers"`
}

type vSpherePlacement struct {
	ResourcePool string `json:"resourcePool"`
	Datastore    string `json:"datastore"`
	Folder       string `json:"folder"`
}

type vSphereMachine struct {
	vSpherePlacement  `json:",inline"`
	NumCPUs           int32    `json:"numCPUs"`
	MemoryMiB         int32    `json:"memoryMiB"`
	DiskGiB           int32    `json:"diskGiB"`
	OSFamily          string   `json:"osFamily"`
	StoragePolicyName string   `json:"storagePolicyName"`
	Template          string   `json:"template"`
	CloneMode         string   `json:"cloneMode"`
	Networks          []string `json:"networks"`
	Users             []user   `json:"users"`
	Tags              []string `json:"tags"`
	HostOS            hostOS   `json:"hostOSConfiguration"`
}

type hostOS struct {
	NTP *struct {
		Servers []string `json:"servers"`
	} `json:"ntpConfiguration"`
	Bottlerocket opaque `json:"bottlerocketConfiguration"`
	CertBundles  []struct {
		Name string `json:"name"`
		Data string `json:"data"`
	} `json:"certBundles"`
}

func (c *converter) vSphere(datacenter *object) {
	out, in := &v1alpha1.VSphereProvider{}, &vSphereDatacenter{}
	c.Spec.Provider.VSphere, c.machineKind = out, kindVSphereMachine
	c.convertMachine = func(native string, config *object) v1alpha1.Machine {
		return c.vSphereMachine(native, config.doc.At("spec"), config.spec.(*vSphereMachine), in)
	}
	if datacenter == nil {
		return
	}
	in = datacenter.spec.(*vSphereDatacenter)
	at := datacenter.doc.At("spec")
	c.Copied("spec.provider.vsphere", at)
	at.Child("network").Require(in.Network != "", "the VM network's name or path")
	out.Server, out.Datacenter, out.InsecureSkipVerify = in.Server, in.Datacenter, in.Insecure
	if !in.Insecure {
		out.Thumbprint = in.Thumbprint
	} else if in.Thumbprint != "" {
		at.Child("thumbprint").Notef("is left out, because insecure is true")
	}
	if in.DisableCSI != nil {
		at.Child("disableCSI").Notef("is left out; Slipway installs no vSphere CSI driver")
	}
	if pool := in.IPPool; pool != nil {
		c.Copied("spec.network.addressPools[0]", at.Child("ipPool"))
		c.From("spec.network.addressPools[0].prefixLength", at.Child("ipPool.prefix"))
		c.Spec.Network.AddressPools = []v1alpha1.AddressPool{{
			Name: pool.Name, Addresses: pool.Addresses, PrefixLength: pool.Prefix, Gateway: pool.Gateway, Nameservers: pool.Nameservers,
		}}
	}
	for i, domain := range in.FailureDomains {
		at := at.Child("failureDomains").Index(i)
		at.Child("folder").Require(domain.Folder != "", "the VM folder's path")
		at.Child("network").Require(domain.Network != "", "the VM network's name or path")
		out.FailureDomains = append(out.FailureDomains, v1alpha1.VSphereFailureDomain{
			Name: domain.Name, ComputeCluster: domain.ComputeCluster, VSpherePlacement: in.placement(at, domain.vSpherePlacement, domain.Network),
		})
	}
	if len(in.FailureDomains) > 0 && !c.overrides.Rehearsal {
		at.Child("failureDomains").Notef("Slipway spreads the control plane over these too")
	}
}

func (d *vSphereDatacenter) placement(at source.Place, in vSpherePlacement, networks ...string) v1alpha1.VSpherePlacement {
	at.Child("resourcePool").Require(in.ResourcePool != "", "the resource pool's name or path")
	at.Child("datastore").Require(in.Datastore != "", "the datastore's name or path")
	out := v1alpha1.VSpherePlacement{ResourcePool: in.ResourcePool, Datastore: in.Datastore, Folder: in.Folder}
	for _, network := range networks {
		if !strings.HasPrefix(network, "/") {
			network = path.Join("/", d.Datacenter, "network", network)
		}
		out.Networks = append(out.Networks, network)
	}
	return out
}

func (c *converter) vSphereMachine(native string, at source.Place, in *vSphereMachine, datacenter *vSphereDatacenter) v1alpha1.Machine {
	c.Copied(native+".vsphere", at)
	c.From(native+".cpus", at.Child("numCPUs"))
	c.From(native+".memory", at.Child("memoryMiB"))
	c.From(native+".disk", at.Child("diskGiB"))
	source.OneOf(at.Child("cloneMode"), in.CloneMode, "fullClone", "linkedClone")
	networks := in.Networks
	if len(networks) == 0 {
		networks = []string{datacenter.Network}
	} else if len(networks) > 2 {
		at.Child("networks").Errorf("holds %d networks, and may hold 2", len(networks))
	}
	out := v1alpha1.Machine{
		CPUs:   in.NumCPUs,
		Memory: raised(at.Child("memoryMiB"), cmp.Or(in.MemoryMiB, 8192), 2048, 1<<20),
		Disk:   raised(at.Child("diskGiB"), cmp.Or(in.DiskGiB, 25), 20, 1<<30),
		VSphere: &v1alpha1.VSphereMachine{
			Template: in.Template, StoragePolicy: in.StoragePolicyName, Tags: in.Tags,
			CloneMode:        v1alpha1.CloneMode(strings.TrimSuffix(in.CloneMode, "Clone")),
			VSpherePlacement: datacenter.placement(at, in.vSpherePlacement, networks...),
		},
	}
	if datacenter.IPPool != nil {
		out.AddressPool = datacenter.IPPool.Name
	}
	c.vSphereGuest(native, at, in, &out)
	return out
}

// raised returns a size, raised to EKS Anywhere's minimum as it would be there.
func raised(at source.Place, size, least int32, unit int64) *resource.Quantity {
	if size < least {
		at.Notef("%d is raised to the minimum, %d", size, least)
	}
	return resource.NewQuantity(int64(max(size, least))*unit, resource.BinarySI)
}

func (c *converter) vSphereGuest(native string, at source.Place, in *vSphereMachine, out *v1alpha1.Machine) {
	const bottlerocketUser = "ec2-user"
	family, host := at.Child("osFamily"), at.Child("hostOSConfiguration")
	c.From(native+".osFamily", family)
	source.OneOf(family, in.OSFamily, "bottlerocket", "ubuntu", "redhat")
	if cmp.Or(in.OSFamily, "bottlerocket") == "bottlerocket" {
		family.UnsupportedUnless(c.overrides.Rehearsal, "Slipway does not run Bottlerocket, which is also EKS Anywhere's default; use ubuntu or redhat, with a template of that system")
		out.Users = c.users(native, at.Child("users"), in.Users, bottlerocketUser)
		if name := out.Users[0].Name; name != bottlerocketUser {
			at.Child("users[0].name").Errorf("Invalid value: %q: must be %s on Bottlerocket", name, bottlerocketUser)
		}
		if in.HostOS.Bottlerocket != nil {
			host.Child("bottlerocketConfiguration").UnsupportedUnless(c.overrides.Rehearsal, "Slipway does not run Bottlerocket")
		}
	} else {
		out.OSFamily, out.Users = v1alpha1.OSFamily(in.OSFamily), c.users(native, at.Child("users"), in.Users, "capv")
		if in.HostOS.Bottlerocket != nil {
			host.Child("bottlerocketConfiguration").Errorf("is only for the osFamily bottlerocket")
		}
		if len(in.HostOS.CertBundles) > 0 {
			host.Child("certBundles").Errorf("is only for the osFamily bottlerocket")
		}
	}
	if ntp := in.HostOS.NTP; ntp != nil {
		c.Copied(native+".ntpServers", host.Child("ntpConfiguration.servers"))
		host.Child("ntpConfiguration.servers").Require(len(ntp.Servers) > 0, "at least one server")
		out.NTPServers = ntp.Servers
	}
	c.From(native+".caBundle", host.Child("certBundles"))
	for i, bundle := range in.HostOS.CertBundles {
		host.Child("certBundles").Index(i).Child("name").Require(bundle.Name != "", "the bundle's name")
		out.CABundle += strings.TrimSpace(bundle.Data) + "\n"
	}
}

package eksa

import (
	"cmp"
	"math"
	"net"
	"strconv"

	"k8s.io/apimachinery/pkg/api/resource"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/config/source"
)

type nutanixID struct {
	Type string `json:"type"`
	Name string `json:"name"`
	UUID string `json:"uuid"`
}

type nutanixDatacenter struct {
	Endpoint              string `json:"endpoint"`
	Port                  int32  `json:"port"`
	AdditionalTrustBundle string `json:"additionalTrustBundle"`
	Insecure              bool   `json:"insecure"`
	CredentialRef         *ref   `json:"credentialRef"`
	FailureDomains        []struct {
		Name                string      `json:"name"`
		Cluster             nutanixID   `json:"cluster"`
		Subnets             []nutanixID `json:"subnets"`
		WorkerMachineGroups []string    `json:"workerMachineGroups"`
	} `json:"failureDomains"`
	CCMExcludeNodeIPs []string `json:"ccmExcludeNodeIPs"`
}

type nutanixMachine struct {
	OSFamily             string                     `json:"osFamily"`
	VCPUsPerSocket       int32                      `json:"vcpusPerSocket"`
	VCPUSockets          int32                      `json:"vcpuSockets"`
	MemorySize           resource.Quantity          `json:"memorySize"`
	SystemDiskSize       resource.Quantity          `json:"systemDiskSize"`
	Users                []user                     `json:"users"`
	Image                nutanixID                  `json:"image"`
	Cluster              nutanixID                  `json:"cluster"`
	Subnet               nutanixID                  `json:"subnet"`
	Project              *nutanixID                 `json:"project"`
	AdditionalCategories []v1alpha1.NutanixCategory `json:"additionalCategories"`
	GPUs                 []nutanixGPU               `json:"gpus"`
	BootType             string                     `json:"bootType"`
}

type nutanixGPU struct {
	Type     string `json:"type"`
	Name     string `json:"name"`
	DeviceID *int64 `json:"deviceID"`
}

func (c *converter) nutanix(datacenter *object) {
	out := &v1alpha1.NutanixProvider{}
	c.Spec.Provider.Nutanix, c.machineKind, c.convertMachine = out, kindNutanixMachine, c.nutanixMachine
	if datacenter == nil {
		return
	}
	const native = "spec.provider.nutanix"
	in, at := datacenter.spec.(*nutanixDatacenter), datacenter.doc.At("spec")
	c.Copied(native, at)
	c.From(native+".server", at.Child("endpoint"))
	c.From(native+".caBundle", at.Child("additionalTrustBundle"))
	c.Copied(native+".credentialsRef", at.Child("credentialRef"))
	at.Child("endpoint").Require(in.Endpoint != "", "Prism Central's host")
	port := strconv.Itoa(int(in.Port))
	if !isPort(port) {
		at.Child("port").Errorf("Invalid value: %s: must be Prism Central's port, normally 9440", port)
		port = "9440"
	}
	credentials := cmp.Or(in.CredentialRef, &ref{Kind: "Secret", Name: "nutanix-credentials"})
	at.Child("credentialRef.kind").Require(credentials.Kind != "", "Secret")
	source.OneOf(at.Child("credentialRef.kind"), credentials.Kind, "Secret")
	out.Server, out.CABundle, out.InsecureSkipVerify = net.JoinHostPort(in.Endpoint, port), in.AdditionalTrustBundle, in.Insecure
	out.CredentialsRef = &v1alpha1.SecretReference{Name: credentials.Name}

	c.domainsOf = map[string][]string{}
	for i, domain := range in.FailureDomains {
		at := at.Child("failureDomains").Index(i)
		converted := v1alpha1.NutanixFailureDomain{Name: domain.Name}
		converted.Cluster = domain.Cluster.convert(at.Child("cluster"))
		for j, subnet := range domain.Subnets {
			converted.Subnets = append(converted.Subnets, subnet.convert(at.Child("subnets").Index(j)))
		}
		for _, group := range domain.WorkerMachineGroups {
			c.domainsOf[group] = append(c.domainsOf[group], domain.Name)
		}
		out.FailureDomains = append(out.FailureDomains, converted)
	}
	if len(in.CCMExcludeNodeIPs) > 0 {
		at.Child("ccmExcludeNodeIPs").Notef("is left out, because Slipway runs no cloud controller")
	}
}

func (id nutanixID) convert(at source.Place) (out v1alpha1.NutanixReference) {
	switch id.Type {
	case "name":
		at.Child("name").Require(id.Name != "", "a name, because the type is name")
		out.Name = id.Name
	case "uuid":
		at.Child("uuid").Require(id.UUID != "", "a UUID, because the type is uuid")
		out.UUID = id.UUID
	default:
		at.Child("type").Errorf("Invalid value: %q: must be name or uuid", id.Type)
	}
	if out == (v1alpha1.NutanixReference{}) {
		at.Silence()
	} else if id.Name != "" && id.UUID != "" {
		at.Notef("has a name and a uuid; only the %s is used", id.Type)
	}
	return out
}

func (c *converter) nutanixMachine(native string, config *object) v1alpha1.Machine {
	in, at := config.spec.(*nutanixMachine), config.doc.At("spec")
	c.Copied(native+".nutanix", at)
	c.Copied(native+".nutanix.categories", at.Child("additionalCategories"))
	c.Copied(native+".nutanix.subnets[0]", at.Child("subnet"))
	c.From(native+".nutanix.coresPerSocket", at.Child("vcpusPerSocket"))
	c.From(native+".osFamily", at.Child("osFamily"))
	c.From(native+".cpus", at.Child("vcpuSockets"))
	c.From(native+".memory", at.Child("memorySize"))
	c.From(native+".disk", at.Child("systemDiskSize"))

	atLeast := func(name string, value resource.Quantity, least string) {
		if value.Cmp(resource.MustParse(least)) < 0 {
			at.Child(name).Errorf("Invalid value: %s: must be at least %s", value.String(), least)
		}
	}
	atLeast("vcpusPerSocket", *resource.NewQuantity(int64(in.VCPUsPerSocket), resource.DecimalSI), "1")
	atLeast("vcpuSockets", *resource.NewQuantity(int64(in.VCPUSockets), resource.DecimalSI), "2")
	atLeast("memorySize", in.MemorySize, "4Gi")
	atLeast("systemDiskSize", in.SystemDiskSize, "40Gi")

	vm := &v1alpha1.NutanixMachine{
		Image: in.Image.convert(at.Child("image")), CoresPerSocket: in.VCPUsPerSocket,
		Categories: in.AdditionalCategories, BootType: v1alpha1.BootType(in.BootType),
	}
	vm.Cluster, vm.Subnets = in.Cluster.convert(at.Child("cluster")), []v1alpha1.NutanixReference{in.Subnet.convert(at.Child("subnet"))}
	if in.Project != nil {
		vm.Project = in.Project.convert(at.Child("project"))
	}
	for i, gpu := range in.GPUs {
		at := at.Child("gpus").Index(i)
		at.Child("type").Require(gpu.Type != "", "name or deviceID")
		source.OneOf(at.Child("type"), gpu.Type, "name", "deviceID")
		if gpu.Name != "" && gpu.DeviceID != nil {
			at.Notef("has a name and a deviceID; only the %s is used", gpu.Type)
		}
		if gpu.Type == "deviceID" {
			vm.GPUs = append(vm.GPUs, v1alpha1.NutanixGPU{DeviceID: gpu.DeviceID})
		} else {
			vm.GPUs = append(vm.GPUs, v1alpha1.NutanixGPU{Name: gpu.Name})
		}
	}
	return v1alpha1.Machine{
		CPUs:   int32(min(int64(max(in.VCPUsPerSocket, 1))*int64(max(in.VCPUSockets, 2)), math.MaxInt32)),
		Memory: new(in.MemorySize), Disk: new(in.SystemDiskSize), OSFamily: v1alpha1.OSFamily(in.OSFamily),
		Users: c.users(native, at.Child("users"), in.Users, "eksa"), Nutanix: vm,
	}
}

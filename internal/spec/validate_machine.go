package spec

import (
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"slipway.dev/slipway/api/v1alpha1"
)

// ControlPlaneCPUs is the fewest CPUs on which kubeadm sets up a control plane.
const ControlPlaneCPUs = 2

var loginName = regexp.MustCompile(`^[A-Za-z_][\w.-]{0,31}$`)

// machine checks a group's machines. placed says that failure domains place them.
func (c *clusterChecker) machine(at *field.Path, m *v1alpha1.Machine, placed bool) {
	const mostCPUs = 1024
	isControlPlane := m == &c.spec.ControlPlane.Machine
	switch {
	case c.provider == v1alpha1.ProviderVirtual:
		c.between(at.Child("cpus"), m.CPUs, 0, mostCPUs)
	case isControlPlane:
		c.between(at.Child("cpus"), m.CPUs, ControlPlaneCPUs, mostCPUs)
	default:
		c.between(at.Child("cpus"), m.CPUs, 1, mostCPUs)
	}
	c.size(at.Child("memory"), m.Memory, "128Mi")
	c.size(at.Child("disk"), m.Disk, "1Gi")
	c.certificates(at.Child("caBundle"), m.CABundle)
	c.guest(at, m)
	c.onlyContainers(at.Child("mounts"), len(m.Mounts) > 0)
	c.mounts(at.Child("mounts"), m.Mounts)

	c.onlyOn(at.Child("vsphere"), m.VSphere != nil, v1alpha1.ProviderVSphere)
	c.onlyOn(at.Child("nutanix"), m.Nutanix != nil, v1alpha1.ProviderNutanix)
	c.onlyOn(at.Child("virtual"), m.Virtual != nil, v1alpha1.ProviderVirtual)
	placed = placed || isControlPlane && len(failureDomainNames(c.spec.Provider)) > 0
	switch c.provider {
	case v1alpha1.ProviderVSphere:
		c.vSphereMachine(at.Child("vsphere"), m.VSphere, placed)
	case v1alpha1.ProviderNutanix:
		c.nutanixMachine(at.Child("nutanix"), m, placed)
	case v1alpha1.ProviderVirtual:
		c.virtualMachine(at.Child("virtual"), m.Virtual)
	}
}

// size catches a number without its unit, which would be bytes.
func (c *checker) size(at *field.Path, q *resource.Quantity, least string) {
	if q != nil && (q.Cmp(resource.MustParse(least)) < 0 || q.Cmp(resource.MustParse("1Pi")) > 0) {
		c.invalid(at, q.String(), "must be between %s and 1Pi, with a unit, as in 4Gi", least)
	}
}

// guest checks the settings of a VM's operating system.
func (c *clusterChecker) guest(at *field.Path, m *v1alpha1.Machine) {
	c.onlyVMs(at.Child("osFamily"), m.OSFamily != "")
	oneOf(&c.checker, at.Child("osFamily"), m.OSFamily, v1alpha1.OSUbuntu, v1alpha1.OSRedHat)
	c.onlyVMs(at.Child("users"), len(m.Users) > 0)
	names := map[string]bool{}
	for i, user := range m.Users {
		at := at.Child("users").Index(i)
		c.unique(at.Child("name"), names, user.Name)
		if !loginName.MatchString(user.Name) {
			c.invalid(at.Child("name"), user.Name, "must be a login name: a letter, then at most 31 letters, digits, '-', '_' and '.'")
		}
		for j, key := range user.SSHAuthorizedKeys {
			if key = strings.TrimSpace(key); key == "" || strings.Contains(key, "\n") || strings.Contains(key, "PRIVATE KEY") {
				c.invalid(at.Child("sshAuthorizedKeys").Index(j), field.OmitValueType{}, "must be one public key, on one line")
			}
		}
	}
	c.onlyVMs(at.Child("ntpServers"), len(m.NTPServers) > 0)
	for i, server := range m.NTPServers {
		if !isHost(server) {
			c.invalid(at.Child("ntpServers").Index(i), server, "must be a DNS name or IP address")
		}
	}
	c.onlyVMs(at.Child("addressPool"), m.AddressPool != "")
	isPool := func(pool v1alpha1.AddressPool) bool { return pool.Name == m.AddressPool }
	if MakesVMs(c.provider) && m.AddressPool != "" && !slices.ContainsFunc(c.spec.Network.AddressPools, isPool) {
		c.invalid(at.Child("addressPool"), m.AddressPool, "must name an entry of spec.network.addressPools")
	}
}

func (c *checker) mounts(at *field.Path, mounts []v1alpha1.Mount) {
	targets := map[string]bool{}
	for i, mount := range mounts {
		at := at.Index(i)
		c.absolute(at.Child("hostPath"), mount.HostPath)
		if c.absolute(at.Child("machinePath"), mount.MachinePath) {
			c.unique(at.Child("machinePath"), targets, path.Clean(mount.MachinePath))
			c.forbid(at.Child("machinePath"), path.Clean(mount.MachinePath) == "/", "a mount cannot hide the machine's whole file system")
		}
		oneOf(c, at.Child("propagation"), mount.Propagation,
			corev1.MountPropagationNone, corev1.MountPropagationHostToContainer, corev1.MountPropagationBidirectional)
	}
}

func (c *checker) absolute(at *field.Path, name string) bool {
	ok := path.IsAbs(name) && !strings.ContainsRune(name, 0)
	if c.require(at, name != "", "a path") && !ok {
		c.invalid(at, name, "must be an absolute path")
	}
	return ok
}

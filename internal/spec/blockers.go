package spec

import (
	"net"
	"net/netip"
	"regexp"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/kubeversion"
)

const (
	maxSkew = 3 // How many minors a kubelet may be behind its API server.
	// oldestSelfManaged is the oldest minor that Cluster API's controllers run on.
	oldestSelfManaged = 33
)

// Blockers returns what keeps a valid Cluster from working. The formats that
// Slipway reads call such a file valid, so validate and convert only warn;
// create, apply and admission refuse it, and no flag overrides that.
func Blockers(cluster *v1alpha1.Cluster) field.ErrorList {
	c, s := &checker{}, &cluster.Spec
	c.skew(s)
	c.podRangeHoldsNodes(s)
	c.forbid(specPath("gitOps"), s.GitOps != nil && s.Management.Mode == v1alpha1.ManagementEmbedded,
		"needs a self-managed or a workload cluster, since the embedded plane runs only while a command does; set spec.management.mode: self")
	count := ptr.Deref(s.ControlPlane.Count, 1)
	if surge := s.ControlPlane.Rollout.MaxSurge; surge != nil && surge.IntValue() == 0 && count < 3 {
		c.invalid(specPath("controlPlane", "rollout", "maxSurge"), surge, "must be 1 for a control plane of fewer than 3 machines")
	}
	host, _, _ := net.SplitHostPort(s.ControlPlane.Endpoint)
	address, _ := netip.ParseAddr(host) // No range contains a DNS name.
	for _, r := range []struct{ name, cidr string }{{"pod", s.Network.Pods}, {"service", s.Network.Services}} {
		if prefix, err := netip.ParsePrefix(r.cidr); err == nil && prefix.Contains(address) {
			c.invalid(specPath("controlPlane", "endpoint"), host, "lies inside the %s range %s; change one of them", r.name, r.cidr)
		}
	}
	if p := s.Provider.VSphere; p != nil {
		c.vSphereBlockers(s, p)
	}
	if s.Provider.Virtual != nil {
		c.virtualBlockers(s)
	}
	return c.errs
}

func (c *checker) skew(s *v1alpha1.ClusterSpec) {
	version, err := kubeversion.Parse(s.KubernetesVersion)
	if err != nil {
		return
	}
	if s.Management.Mode == v1alpha1.ManagementSelf && version.Minor < oldestSelfManaged {
		c.invalid(specPath("kubernetesVersion"), s.KubernetesVersion, "a cluster that manages itself needs 1.%d or newer", oldestSelfManaged)
	}
	for i, w := range s.Workers {
		path := specPath("workers").Index(i).Child("kubernetesVersion")
		switch own, err := kubeversion.Parse(w.KubernetesVersion); {
		case err != nil:
		case own.Compare(version) > 0 && !version.Admits(own):
			c.invalid(path, w.KubernetesVersion, "must not be newer than the control plane's %s", version)
		case own.Minor < version.Minor-maxSkew:
			c.invalid(path, w.KubernetesVersion, "may be at most %d minors behind the control plane's %s", maxSkew, version)
		}
	}
}

func (c *checker) podRangeHoldsNodes(s *v1alpha1.ClusterSpec) {
	pods, err := netip.ParsePrefix(s.Network.Pods)
	spare := int(s.Network.NodePrefixLength) - pods.Bits()
	if err != nil || spare < 0 || spare > 30 || s.Network.CNI != v1alpha1.CNIBuiltin || s.Provider.Virtual != nil && s.Provider.Virtual.Mode == v1alpha1.VirtualModeShared {
		return
	}
	nodes := int(ptr.Deref(s.ControlPlane.Count, 1))
	for _, w := range s.Workers {
		nodes += int(ptr.Deref(w.Count, 0))
	}
	if room := 1 << spare; nodes > room {
		c.invalid(specPath("network", "pods"), s.Network.Pods, "each node takes a /%d of it, which is enough for %d of the %d nodes; "+
			"use a wider range, or a longer nodePrefixLength", s.Network.NodePrefixLength, room, nodes)
	}
}

var thumbprint = regexp.MustCompile(`^[[:xdigit:]]{2}((:?[[:xdigit:]]{2}){19}|(:?[[:xdigit:]]{2}){31})$`)

func (c *checker) vSphereBlockers(s *v1alpha1.ClusterSpec, p *v1alpha1.VSphereProvider) {
	if p.Thumbprint != "" && !thumbprint.MatchString(p.Thumbprint) {
		c.invalid(specPath("provider", "vsphere", "thumbprint"), p.Thumbprint, "must be a SHA-1 or SHA-256 fingerprint, such as AB:CD:…")
	}
	hasTemplate := func(path *field.Path, m *v1alpha1.VSphereMachine) {
		c.require(path.Child("machine", "vsphere", "template"), m != nil && m.Template != "", "the template to clone; Slipway imports none")
	}
	for _, g := range groups(s) {
		hasTemplate(g.path, g.Machine.VSphere)
	}
	if s.Etcd != nil {
		hasTemplate(specPath("etcd"), s.Etcd.Machine.VSphere)
	}
}

func (c *checker) virtualBlockers(s *v1alpha1.ClusterSpec) {
	const mostAgents = 300 // A group's certificates share one Secret.
	v := s.Provider.Virtual
	c.members(specPath("controlPlane", "count"), ptr.Deref(s.ControlPlane.Count, 1), true)
	c.require(specPath("controlPlane", "certSANs"), v.Expose.Type != v1alpha1.ExposeIngress || hasDNSName(s.ControlPlane.CertSANs),
		"a DNS name, for the Ingress's host")
	for i, w := range s.Workers {
		c.forbid(specPath("workers").Index(i).Child("autoscaling"), w.Autoscaling != nil, "cluster-autoscaler cannot resize a virtual cluster; give a count")
		if v.Mode == v1alpha1.VirtualModeVirtual {
			c.between(specPath("workers").Index(i).Child("count"), ptr.Deref(w.Count, 0), 0, mostAgents)
		}
	}
	if v.Mode == v1alpha1.VirtualModeShared {
		const hostPulls = "the host's nodes pull the images in shared mode; set it there, or use virtual mode"
		c.forbid(specPath("workers"), len(s.Workers) > 1, "shared mode has one group of agents, with one on each host node; keep one")
		c.forbid(specPath("registryMirrors"), len(s.RegistryMirrors) > 0, hostPulls)
		c.forbid(specPath("containerdPatches"), len(s.ContainerdPatches) > 0, hostPulls)
		c.forbid(specPath("proxy"), s.Proxy != nil, hostPulls)
	}
}

// Package vmgroup is a spec's groups of machines, as the checks of vSphere and Nutanix see them.
package vmgroup

import (
	"cmp"

	"k8s.io/utils/ptr"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/spec"
)

// The least, in bytes, that a stock template needs to run Kubernetes.
const (
	LeastMemory = 2 << 30
	LeastDisk   = 20 << 30
)

// Group is the control plane, etcd or a group of workers.
type Group struct {
	Name, KubernetesVersion string
	Machine                 v1alpha1.Machine
	Count                   int
	// Domains is just "" for a group outside the failure domains.
	Domains []string
}

// All returns the groups of a spec, the control plane first.
func All(s *v1alpha1.ClusterSpec) (groups []Group) {
	add := func(name, version string, machine v1alpha1.Machine, count *int32) {
		domains := spec.FailureDomains(s, name)
		if len(domains) == 0 {
			domains = []string{""}
		}
		groups = append(groups, Group{name, cmp.Or(version, s.KubernetesVersion), machine, int(ptr.Deref(count, 1)), domains})
	}
	add(v1alpha1.ControlPlaneGroup, "", s.ControlPlane.Machine, s.ControlPlane.Count)
	if s.Etcd != nil {
		add(v1alpha1.EtcdGroup, "", s.Etcd.Machine, s.Etcd.Count)
	}
	for _, workers := range s.Workers {
		add(workers.Name, workers.KubernetesVersion, workers.Machine, workers.Count)
	}
	return groups
}

// Share is how many of some machines an even spread puts in the domain with this index.
func (g Group) Share(machines, domain int) int {
	return (max(machines, 0) + len(g.Domains) - 1 - domain) / len(g.Domains)
}

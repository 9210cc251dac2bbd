package config

import (
	"iter"
	"maps"
	"strings"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/config/source"
	"slipway.dev/slipway/internal/spec"
)

// override applies the command line to a Cluster that is not yet defaulted.
func (l *loader) override(c source.Cluster) {
	s := &c.Spec
	flag := func(native, name string) { c.From(native, source.Flag(&l.report, name)) }
	if l.Name != "" && l.Name != c.Name {
		c.Name = l.Name
		forgetIdentity(c.Cluster)
		flag("metadata.name", "NAME")
	}
	if l.KubernetesVersion != "" {
		s.KubernetesVersion = l.KubernetesVersion
		flag("spec.kubernetesVersion", "--kubernetes-version")
		for i := range s.Workers {
			if own := &s.Workers[i].KubernetesVersion; *own != "" {
				c.Locate(workerPath(i)+".kubernetesVersion").Notef("--kubernetes-version replaces this group's own version, %s, too", *own)
				*own = ""
			}
		}
	}
	if l.ControlPlanes != nil {
		s.ControlPlane.Count = new(*l.ControlPlanes)
		flag("spec.controlPlane.count", "--control-planes")
	}
	if l.Workers != nil && (*l.Workers != 0 || len(s.Workers) > 0) {
		if len(s.Workers) == 0 {
			s.Workers = []v1alpha1.WorkerGroup{{}}
		}
		s.Workers[0].Count = new(*l.Workers)
		flag("spec.workers[0].count", "--workers")
	}
	l.overrideProvider(c)
	switch {
	case l.Manager == "" || s.Management != v1alpha1.Management{}:
	case l.Manager == c.Name:
		s.Management.Mode = v1alpha1.ManagementSelf
	default:
		s.Management.Cluster = l.Manager
	}
}

func (l *loader) overrideProvider(c source.Cluster) {
	flag := source.Flag(&l.report, "--provider")
	switch {
	case spec.MakesContainers(l.Provider):
		rehearse(c, l.Provider)
	case l.Provider == "" || l.Provider == c.Spec.Provider.Name():
	case spec.MakesVMs(l.Provider):
		flag.Errorf("%s needs settings that only a file can give; start one with slipway generate clusterconfig NAME --provider %[1]s", l.Provider)
	case l.Provider == v1alpha1.ProviderVirtual:
		c.Spec.Provider, c.Spec.Management.Mode = emptyProvider(l.Provider), ""
		c.From("spec.provider", flag)
	default:
		source.OneOf(flag, l.Provider, spec.ProviderNames()...)
	}
}

func emptyProvider(name v1alpha1.ProviderName) v1alpha1.Provider {
	return map[v1alpha1.ProviderName]v1alpha1.Provider{
		v1alpha1.ProviderLocal:   {Local: &v1alpha1.LocalProvider{}},
		v1alpha1.ProviderDocker:  {Docker: &v1alpha1.DockerProvider{}},
		v1alpha1.ProviderVSphere: {VSphere: &v1alpha1.VSphereProvider{}},
		v1alpha1.ProviderNutanix: {Nutanix: &v1alpha1.NutanixProvider{}},
		v1alpha1.ProviderVirtual: {Virtual: &v1alpha1.VirtualProvider{}},
	}[name]
}

// forgetIdentity keeps a copy of a running cluster's object from passing for that cluster.
func forgetIdentity(c *v1alpha1.Cluster) {
	maps.DeleteFunc(c.Annotations, func(key, _ string) bool { return strings.HasPrefix(key, v1alpha1.GroupName+"/") })
}

// machines yields each group's machine and its path.
func machines(s *v1alpha1.ClusterSpec) iter.Seq2[string, *v1alpha1.Machine] {
	return func(yield func(string, *v1alpha1.Machine) bool) {
		more := yield("spec.controlPlane.machine", &s.ControlPlane.Machine)
		if more && s.Etcd != nil {
			more = yield("spec.etcd.machine", &s.Etcd.Machine)
		}
		for i := 0; more && i < len(s.Workers); i++ {
			more = yield(workerPath(i)+".machine", &s.Workers[i].Machine)
		}
	}
}

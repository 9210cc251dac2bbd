// Package spec holds the rules of the native API: its defaults, what is valid,
// and what may change. The command line and admission both use it, so they always agree.
package spec

import (
	"cmp"
	"net"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/kubeversion"
)

// FirstGroupName is the name of a first worker group that has none.
const FirstGroupName = "md-0"

// Default fills in what a Cluster leaves out. Doing it twice changes nothing.
func Default(cluster *v1alpha1.Cluster) {
	cluster.APIVersion, cluster.Kind = v1alpha1.GroupVersion.String(), v1alpha1.ClusterKind
	s := &cluster.Spec
	provider := s.Provider.Name()

	s.KubernetesVersion = cmp.Or(strings.TrimPrefix(s.KubernetesVersion, "v"), kubeversion.Default().MinorOnly().String())
	defaultProvider(&s.Provider, cluster.Name)
	defaultManagement(&s.Management, provider)
	defaultControlPlane(&s.ControlPlane, provider)
	if s.Etcd != nil {
		fill(&s.Etcd.Count, 3)
		defaultMachine(&s.Etcd.Machine, provider)
	}
	for i := range s.Workers {
		defaultWorkers(&s.Workers[i], provider)
	}
	if len(s.Workers) > 0 {
		s.Workers[0].Name = cmp.Or(s.Workers[0].Name, FirstGroupName)
	}
	defaultNetwork(&s.Network, s.Provider)
	defaultPatches(s.KubeadmPatches)
	for i := range s.RegistryMirrors {
		s.RegistryMirrors[i].Registry = cmp.Or(s.RegistryMirrors[i].Registry, v1alpha1.AllRegistries)
	}
	if s.GitOps != nil && (s.GitOps.NamesRepository() || s.Management.Cluster == "") {
		defaultGitOps(s.GitOps, cmp.Or(s.Management.Cluster, cluster.Name))
	}
}

// DefaultPolicy fills in what a ClusterPolicy leaves out.
func DefaultPolicy(policy *v1alpha1.ClusterPolicy) {
	policy.APIVersion, policy.Kind = v1alpha1.GroupVersion.String(), v1alpha1.ClusterPolicyKind
	policy.Spec.AllowedMode = cmp.Or(policy.Spec.AllowedMode, v1alpha1.VirtualModeShared)
	policy.Spec.NetworkIsolation = cmp.Or(policy.Spec.NetworkIsolation, v1alpha1.NetworkIsolated)
}

func defaultProvider(p *v1alpha1.Provider, cluster string) {
	if p.Name() == v1alpha1.ProviderLocal {
		fill(&p.Local, v1alpha1.LocalProvider{})
	}
	login := v1alpha1.SecretReference{Name: strings.TrimPrefix(cluster+"-credentials", "-")} // A missing name is one error, not two.
	if p.VSphere != nil {
		fill(&p.VSphere.CredentialsRef, login)
	}
	if p.Nutanix != nil {
		fill(&p.Nutanix.CredentialsRef, login)
		p.Nutanix.Server = withPort(p.Nutanix.Server, "9440")
	}
	if v := p.Virtual; v != nil {
		v.Mode = cmp.Or(v.Mode, v1alpha1.VirtualModeShared)
		v.Expose.Type = cmp.Or(v.Expose.Type, v1alpha1.ExposeClusterIP)
		v.Storage.Type = cmp.Or(v.Storage.Type, v1alpha1.StoragePersistent)
		if v.Storage.Type == v1alpha1.StoragePersistent {
			fill(&v.Storage.Size, resource.MustParse("2Gi"))
		}
	}
}

func defaultManagement(m *v1alpha1.Management, provider v1alpha1.ProviderName) {
	switch {
	case *m != v1alpha1.Management{}:
	case MakesVMs(provider):
		m.Mode = v1alpha1.ManagementSelf
	case MakesContainers(provider):
		m.Mode = v1alpha1.ManagementEmbedded
	}
}

func defaultControlPlane(cp *v1alpha1.ControlPlane, provider v1alpha1.ProviderName) {
	fill(&cp.Count, 1)
	cp.Endpoint = withPort(cp.Endpoint, "6443")
	if MakesContainers(provider) {
		cp.Endpoint = cmp.Or(cp.Endpoint, "127.0.0.1:0")
	}
	if MakesVMs(provider) {
		cp.LoadBalancer = cmp.Or(cp.LoadBalancer, v1alpha1.LoadBalancerBuiltin)
	}
	defaultGroup(&cp.NodeGroup, provider, "100%")
}

func defaultWorkers(w *v1alpha1.WorkerGroup, provider v1alpha1.ProviderName) {
	if w.Autoscaling != nil {
		fill(&w.Count, w.Autoscaling.MinCount)
	}
	fill(&w.Count, 1)
	w.KubernetesVersion = strings.TrimPrefix(w.KubernetesVersion, "v")
	if provider != v1alpha1.ProviderVirtual {
		fill(&w.Rollout.MaxUnavailable, intstr.FromInt32(0))
	}
	defaultGroup(&w.NodeGroup, provider, "40%")
}

func defaultGroup(g *v1alpha1.NodeGroup, provider v1alpha1.ProviderName, maxUnhealthy string) {
	defaultPatches(g.KubeadmPatches)
	for i := range g.PortMappings {
		mapping := &g.PortMappings[i]
		mapping.HostAddress = cmp.Or(mapping.HostAddress, "127.0.0.1")
		mapping.Protocol = cmp.Or(mapping.Protocol, corev1.ProtocolTCP)
	}
	if provider == v1alpha1.ProviderVirtual {
		return // Pods have no size of their own, and their host heals them.
	}
	defaultMachine(&g.Machine, provider)
	fill(&g.Rollout.MaxSurge, intstr.FromInt32(1))
	fill(&g.HealthCheck.StartupTimeout, metav1.Duration{Duration: 10 * time.Minute})
	fill(&g.HealthCheck.UnhealthyTimeout, metav1.Duration{Duration: 5 * time.Minute})
	fill(&g.HealthCheck.MaxUnhealthy, intstr.FromString(maxUnhealthy))
}

func defaultMachine(m *v1alpha1.Machine, provider v1alpha1.ProviderName) {
	m.CPUs = cmp.Or(m.CPUs, 2)
	if MakesVMs(provider) {
		m.OSFamily = cmp.Or(m.OSFamily, v1alpha1.OSUbuntu)
	}
	if provider == v1alpha1.ProviderVSphere {
		fill(&m.Memory, resource.MustParse("8Gi"))
		fill(&m.Disk, resource.MustParse("25Gi"))
	}
	if provider == v1alpha1.ProviderNutanix {
		fill(&m.Disk, resource.MustParse("40Gi"))
	}
	fill(&m.Memory, resource.MustParse("4Gi"))
	if m.Nutanix != nil {
		m.Nutanix.CoresPerSocket = cmp.Or(m.Nutanix.CoresPerSocket, 1)
		m.Nutanix.BootType = cmp.Or(m.Nutanix.BootType, v1alpha1.BootLegacy)
	}
	for i := range m.Mounts {
		m.Mounts[i].Propagation = cmp.Or(m.Mounts[i].Propagation, corev1.MountPropagationNone)
	}
}

func defaultNetwork(n *v1alpha1.Network, provider v1alpha1.Provider) {
	n.DNSDomain = cmp.Or(n.DNSDomain, "cluster.local")
	if v := provider.Virtual; v != nil {
		if v.Mode == v1alpha1.VirtualModeShared {
			return // Its pods and Services take the host's addresses.
		}
		// Its nodes are the host's pods, so its ranges must differ from the usual ones.
		n.Pods = cmp.Or(n.Pods, "10.52.0.0/16")
		n.Services = cmp.Or(n.Services, "10.53.0.0/16")
	}
	n.Pods = cmp.Or(n.Pods, "10.244.0.0/16")
	n.Services = cmp.Or(n.Services, "10.96.0.0/16")
	n.NodePrefixLength = cmp.Or(n.NodePrefixLength, 24)
	n.CNI = cmp.Or(n.CNI, v1alpha1.CNIBuiltin)
	n.KubeProxy = cmp.Or(n.KubeProxy, v1alpha1.KubeProxyNFTables)
}

func defaultPatches(patches []v1alpha1.KubeadmPatch) {
	for i := range patches {
		patches[i].Type = cmp.Or(patches[i].Type, v1alpha1.PatchMerge)
	}
}

func defaultGitOps(g *v1alpha1.GitOps, managementCluster string) {
	g.Branch = cmp.Or(g.Branch, "main")
	g.Path = cmp.Or(g.Path, "clusters/"+managementCluster)
	g.Flux.Namespace = cmp.Or(g.Flux.Namespace, "flux-system")
	if len(g.Flux.Components) == 0 {
		g.Flux.Components = []string{"source-controller", "kustomize-controller", "helm-controller", "notification-controller"}
	}
	if g.GitHub != nil {
		g.GitHub.Host = cmp.Or(g.GitHub.Host, "github.com")
	}
}

// withPort adds a port to a bare host. Anything else is left for validation to judge.
func withPort(host, port string) string {
	if host == "" || strings.ContainsAny(host, ":/") {
		return host
	}
	return net.JoinHostPort(host, port)
}

func fill[T any](field **T, value T) {
	if *field == nil {
		*field = &value
	}
}

package spec

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/kubeadmpatch"
)

const (
	maxMembers = 99   // Of a control plane or etcd: far past what is sensible, and short of a typo.
	maxWorkers = 5000 // Kubernetes' own limit.
	maxTaints  = 64   // Cluster API's limit.
)

// group is the control plane or a worker group, and its path.
type group struct {
	*v1alpha1.NodeGroup
	path *field.Path
}

func groups(s *v1alpha1.ClusterSpec) []group {
	all := []group{{&s.ControlPlane.NodeGroup, specPath("controlPlane")}}
	for i := range s.Workers {
		all = append(all, group{&s.Workers[i].NodeGroup, specPath("workers").Index(i)})
	}
	return all
}

func (c *checker) members(path *field.Path, count int32, mustBeOdd bool) {
	c.between(path, count, 1, maxMembers)
	if mustBeOdd && count > 0 && count < maxMembers && count%2 == 0 {
		c.invalid(path, count, "must be odd, because etcd needs a majority of its members: use %d or %d", count-1, count+1)
	}
}

func (c *clusterChecker) controlPlane(path *field.Path) {
	cp := &c.spec.ControlPlane
	c.members(path.Child("count"), ptr.Deref(cp.Count, 1), c.spec.Etcd == nil && c.provider != v1alpha1.ProviderVirtual)
	c.endpoint(path.Child("endpoint"), cp.Endpoint)
	oneOf(&c.checker, path.Child("loadBalancer"), cp.LoadBalancer, v1alpha1.LoadBalancerBuiltin, v1alpha1.LoadBalancerExternal)
	c.onlyVMs(path.Child("loadBalancer"), cp.LoadBalancer != "")

	c.atMost(path.Child("certSANs"), len(cp.CertSANs), kubeadmpatch.MaxItems-slipwaysItems)
	for i, name := range cp.CertSANs {
		if !isHost(strings.TrimPrefix(name, "*.")) {
			c.invalid(path.Child("certSANs").Index(i), name, "must be a DNS name or IP address")
		}
	}
	c.apiServer(path.Child("apiServer"), cp.APIServer)
	c.arguments(path.Child("controllerManager"), cp.ControllerManager)
	c.arguments(path.Child("scheduler"), cp.Scheduler)
	c.group(path, &cp.NodeGroup)

	rollout := path.Child("rollout")
	c.forbid(rollout.Child("maxUnavailable"), cp.Rollout.MaxUnavailable != nil, "is only for workers")
	if surge := cp.Rollout.MaxSurge; surge != nil && *surge != intstr.FromInt32(0) && *surge != intstr.FromInt32(1) {
		c.invalid(rollout.Child("maxSurge"), surge, "must be 0 or 1 for the control plane")
	}
}

func (c *clusterChecker) endpoint(path *field.Path, endpoint string) {
	switch {
	case MakesContainers(c.provider):
		before := len(c.errs)
		c.hostPort(path, endpoint, 0)
		if host, _, _ := net.SplitHostPort(endpoint); len(c.errs) == before && host != "localhost" && net.ParseIP(host) == nil {
			c.invalid(path, endpoint, "must be an IP address of this computer, such as 127.0.0.1; put DNS names in the certificate's SANs")
		}
	case MakesVMs(c.provider) || endpoint != "":
		c.hostPort(path, endpoint, 1)
	}
}

func (c *clusterChecker) etcd(path *field.Path) {
	if etcd := c.spec.Etcd; etcd != nil {
		c.notVirtual(path, true)
		c.members(path.Child("count"), ptr.Deref(etcd.Count, 3), true)
		c.machine(path.Child("machine"), &etcd.Machine, false)
	}
}

func (c *clusterChecker) workers(path *field.Path) {
	names := map[string]bool{}
	for i := range c.spec.Workers {
		w, path := &c.spec.Workers[i], path.Index(i)
		c.dnsLabel(path.Child("name"), w.Name)
		c.unique(path.Child("name"), names, w.Name)
		if w.Name == v1alpha1.ControlPlaneGroup || w.Name == v1alpha1.EtcdGroup {
			c.invalid(path.Child("name"), w.Name, "is the name of Slipway's own group; choose another")
		}
		least, most := int32(0), int32(maxWorkers)
		if a := w.Autoscaling; a != nil {
			c.between(path.Child("autoscaling", "minCount"), a.MinCount, 0, maxWorkers)
			c.between(path.Child("autoscaling", "maxCount"), a.MaxCount, max(a.MinCount, 0), maxWorkers)
			if 0 <= a.MinCount && a.MinCount <= a.MaxCount {
				least, most = a.MinCount, a.MaxCount
			}
		}
		c.between(path.Child("count"), ptr.Deref(w.Count, least), least, most)
		if w.KubernetesVersion != "" {
			c.version(path.Child("kubernetesVersion"), w.KubernetesVersion)
		}
		c.group(path, &w.NodeGroup)

		surge := c.intOrPercent(path.Child("rollout", "maxSurge"), w.Rollout.MaxSurge)
		unavailable := c.intOrPercent(path.Child("rollout", "maxUnavailable"), w.Rollout.MaxUnavailable)
		if surge == 0 && unavailable == 0 {
			c.invalid(path.Child("rollout", "maxSurge"), w.Rollout.MaxSurge, "maxSurge and maxUnavailable must not both be 0")
		}
	}
}

func (c *clusterChecker) group(path *field.Path, g *v1alpha1.NodeGroup) {
	isControlPlane := g == &c.spec.ControlPlane.NodeGroup
	c.machine(path.Child("machine"), &g.Machine, len(g.FailureDomains) > 0)
	c.labels(path.Child("labels"), g.Labels)
	for _, key := range sortedKeys(g.Labels) {
		c.forbid(path.Child("labels").Key(key), key == v1alpha1.GroupLabel || strings.HasPrefix(key, "cluster.x-k8s.io/"), "Slipway sets this label")
	}
	c.taints(path.Child("taints"), g.Taints, isControlPlane)
	c.kubelet(path.Child("kubelet"), g.Kubelet)
	c.patches(path.Child("kubeadmPatches"), c.spec.KubeadmPatches, g.KubeadmPatches)
	for i, patch := range g.KubeadmPatches {
		forAll := patch.Target == v1alpha1.PatchClusterConfiguration || patch.Target == v1alpha1.PatchKubeProxyConfiguration
		if !isControlPlane && (forAll || patch.Target == v1alpha1.PatchInitConfiguration) {
			c.invalid(path.Child("kubeadmPatches").Index(i).Child("target"), patch.Target, "workers read only JoinConfiguration and KubeletConfiguration")
		}
	}
	c.onlyContainers(path.Child("portMappings"), len(g.PortMappings) > 0)

	known, seen := failureDomainNames(c.spec.Provider), map[string]bool{}
	for i, name := range g.FailureDomains {
		c.unique(path.Child("failureDomains").Index(i), seen, name)
		if !slices.Contains(known, name) {
			c.invalid(path.Child("failureDomains").Index(i), name, "must be one of the provider's failure domains: %q", known)
		}
	}
	c.duration(path.Child("rollout", "drainTimeout"), g.Rollout.DrainTimeout)
	health := path.Child("healthCheck")
	c.duration(health.Child("unhealthyTimeout"), g.HealthCheck.UnhealthyTimeout)
	c.intOrPercent(health.Child("maxUnhealthy"), g.HealthCheck.MaxUnhealthy)
	if t := g.HealthCheck.StartupTimeout; t != nil && t.Duration != 0 && t.Duration < 30*time.Second {
		c.invalid(health.Child("startupTimeout"), t.Duration.String(), "must be at least 30s, or 0s for no limit")
	}
}

// intOrPercent checks a number or percentage and returns its number, or -1.
func (c *checker) intOrPercent(path *field.Path, value *intstr.IntOrString) int {
	if value == nil {
		return -1
	}
	digits, isPercent := strings.CutSuffix(value.String(), "%")
	n, err := strconv.Atoi(digits)
	if err != nil || n < 0 || isPercent != (value.Type == intstr.String) || isPercent && n > 100 {
		c.invalid(path, value, "must be a number from 0 up, without quotes, or a percentage up to 100%%")
		return -1
	}
	return n
}

// ControlPlaneTaint is the key of the taint that keeps pods off the control plane.
const ControlPlaneTaint = "node-role.kubernetes.io/control-plane"

// ReservedTaint reports whether only Kubernetes or Cluster API may set taints with this key.
func ReservedTaint(key string) bool {
	switch key {
	case "node.kubernetes.io/out-of-service":
		return false
	case "node-role.kubernetes.io/master", "node.cluster.x-k8s.io/uninitialized", "node.cluster.x-k8s.io/outdated-revision":
		return true
	}
	return strings.HasPrefix(key, "node.kubernetes.io/") || strings.HasPrefix(key, "node.cloudprovider.kubernetes.io/")
}

func (c *checker) taints(path *field.Path, taints []v1alpha1.Taint, isControlPlane bool) {
	c.atMost(path, len(taints), maxTaints)
	seen := map[string]bool{}
	for i, taint := range taints {
		path := path.Index(i)
		c.labelKey(path.Child("key"), taint.Key)
		c.labelValue(path.Child("value"), taint.Value)
		c.require(path.Child("effect"), taint.Effect != "", "NoSchedule, PreferNoSchedule or NoExecute")
		oneOf(c, path.Child("effect"), taint.Effect, corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute)
		c.unique(path, seen, taint.Key+":"+string(taint.Effect))
		if ReservedTaint(taint.Key) || taint.Key == ControlPlaneTaint && !isControlPlane {
			c.invalid(path.Child("key"), taint.Key, "is reserved for Kubernetes' own use; choose a key such as example.com/dedicated")
		}
	}
}

func (c *clusterChecker) portMappings() {
	taken := map[string][]netip.Addr{} // By port and protocol.
	if endpoint, err := netip.ParseAddrPort(c.spec.ControlPlane.Endpoint); err == nil {
		taken[fmt.Sprint(endpoint.Port(), corev1.ProtocolTCP)] = []netip.Addr{endpoint.Addr()}
	}
	for _, g := range groups(c.spec) {
		for i, m := range g.PortMappings {
			path := g.path.Child("portMappings").Index(i)
			c.ip(path.Child("hostAddress"), m.HostAddress)
			c.between(path.Child("hostPort"), m.HostPort, 0, 65535)
			c.between(path.Child("machinePort"), m.MachinePort, 1, 65535)
			oneOf(&c.checker, path.Child("protocol"), m.Protocol, corev1.ProtocolTCP, corev1.ProtocolUDP)
			address, err := netip.ParseAddr(m.HostAddress)
			if err != nil || m.HostPort == 0 {
				continue
			}
			port := fmt.Sprint(m.HostPort, m.Protocol)
			if slices.ContainsFunc(taken[port], func(other netip.Addr) bool {
				return other == address || other.IsUnspecified() || address.IsUnspecified()
			}) {
				c.invalid(path.Child("hostPort"), m.HostPort, "another mapping or the API listens on this port; choose another")
				continue
			}
			taken[port] = append(taken[port], address)
		}
	}
}

// Package fit says whether a host can run a virtual cluster, and at which versions.
// Preflight and the controller both ask it, and so agree.
package fit

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	psa "k8s.io/pod-security-admission/api"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/preflight"
	"slipway.dev/slipway/internal/spec"
	"slipway.dev/slipway/internal/virtual"
)

// Site is a namespace of a host.
type Site struct {
	Host      *virtual.Host
	Namespace string
	// Level is the Pod Security level that the namespace itself enforces, if any.
	Level v1alpha1.PodSecurityLevel
	// PolicyName is empty for a namespace that is not bound. Policy is zero then, and if there is no such policy.
	PolicyName string
	Policy     v1alpha1.ClusterPolicySpec
	// PolicyFaults is what keeps the policy from being applied.
	PolicyFaults error
	Nodes        []corev1.Node
	Classes      []storagev1.StorageClass
	// ServiceRange is the host's. Survey leaves it to the caller.
	ServiceRange netip.Prefix
	Now          time.Time
}

// Survey reads a Site. The namespace need not exist.
func Survey(ctx context.Context, c client.Reader, namespace string, host *virtual.Host) (Site, error) {
	var (
		own     corev1.Namespace
		nodes   corev1.NodeList
		classes storagev1.StorageClassList
	)
	err := errors.Join(client.IgnoreNotFound(c.Get(ctx, client.ObjectKey{Name: namespace}, &own)), c.List(ctx, &nodes), c.List(ctx, &classes))
	site := Site{
		Host: host, Namespace: namespace, Nodes: nodes.Items, Classes: classes.Items, Now: time.Now(),
		Level: v1alpha1.PodSecurityLevel(own.Labels[psa.EnforceLevelLabel]), PolicyName: own.Labels[v1alpha1.PolicyLabel],
	}
	if err != nil || site.PolicyName == "" {
		return site, err
	}
	policy := &v1alpha1.ClusterPolicy{}
	if err := c.Get(ctx, client.ObjectKey{Name: site.PolicyName}, policy); apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
		return site, nil
	} else if err != nil {
		return site, err
	}
	spec.DefaultPolicy(policy)
	site.Policy, site.PolicyFaults = policy.Spec, spec.ValidatePolicy(policy).ToAggregate()
	return site, nil
}

// TenantLevel is the most that a shared-mode tenant's pods may ask of the host. Where nobody has said, that is no privilege.
func (s Site) TenantLevel() v1alpha1.PodSecurityLevel {
	return cmp.Or(s.Policy.PodSecurityLevel, s.Level, v1alpha1.PodSecurityBaseline)
}

// podRanges returns the host's, or nothing if it does not tell.
func (s Site) podRanges() []netip.Prefix {
	if len(s.Host.PodRanges) > 0 {
		return s.Host.PodRanges
	}
	var ranges []netip.Prefix
	for _, node := range s.Nodes {
		for _, text := range node.Spec.PodCIDRs {
			if prefix, err := netip.ParsePrefix(text); err == nil && prefix.Addr().Is4() {
				ranges = append(ranges, prefix)
			}
		}
	}
	slices.SortFunc(ranges, netip.Prefix.Compare)
	return ranges
}

// Fence returns nil if the policy turns isolation off. Where the host's pods may have any private address, all of those are closed.
func (s Site) Fence() *virtual.Fence {
	if s.Policy.NetworkIsolation == v1alpha1.NetworkIsolationNone {
		return nil
	}
	closed := s.podRanges()
	if len(closed) == 0 {
		for _, private := range []string{"10.0.0.0/8", "100.64.0.0/10", "172.16.0.0/12", "192.168.0.0/16"} {
			closed = append(closed, netip.MustParsePrefix(private))
		}
	}
	return &virtual.Fence{Closed: append(slices.Clone(closed), netip.MustParsePrefix("169.254.0.0/16"))}
}

// Check returns all that keeps a defaulted virtual Cluster from running here.
func (s Site) Check(cluster *v1alpha1.Cluster, isNew bool) (findings preflight.Findings) {
	provider := cluster.Spec.Provider.Virtual
	switch level := cmp.Or(s.Policy.PodSecurityLevel, s.Level, v1alpha1.PodSecurityPrivileged); {
	case s.PolicyName != "" && s.Policy.AllowedMode == "":
		findings.Addf("policy", "create it, or remove the namespace's label "+v1alpha1.PolicyLabel,
			"the namespace %s is bound to the ClusterPolicy %s, which does not exist", s.Namespace, s.PolicyName)
	case s.PolicyName != "" && s.Policy.AllowedMode != provider.Mode:
		findings.Addf("policy", "use that mode, or another namespace",
			"the ClusterPolicy %s allows only %s mode in the namespace %s", s.PolicyName, s.Policy.AllowedMode, s.Namespace)
	case provider.Mode == v1alpha1.VirtualModeVirtual && level != v1alpha1.PodSecurityPrivileged:
		findings.Addf("policy", "use shared mode, or another namespace",
			"virtual mode needs privileged pods, and the namespace %s enforces the Pod Security level %s", s.Namespace, level)
	}
	if s.Policy.AllowedMode != "" && s.Policy.Sync.PriorityClasses.Enabled == nil && ptr.Deref(provider.Sync.PriorityClasses.Enabled, false) {
		findings.Addf("policy", "turn sync.priorityClasses off, or have the policy enable it",
			"priority classes belong to the whole host, and the ClusterPolicy %s does not allow them", s.PolicyName)
	}
	if !isNew {
		if HasExpired(Expires(cluster), s.Now) {
			findings.Addf("lifetime", "give a longer one, or run `slipway delete cluster`",
				"timeToLive counts from the cluster's creation, %s ago, and so would delete it at once", s.Now.Sub(cluster.CreationTimestamp.Time).Round(time.Second))
		}
		return findings // The rest cannot change, and has worked.
	}
	if s.PolicyFaults != nil {
		findings.Addf("policy", "mend it", "the ClusterPolicy %s is invalid, and so limits nothing: %v", s.PolicyName, s.PolicyFaults)
	}
	if provider.Storage.Type == v1alpha1.StoragePersistent {
		s.checkClass(&findings, provider.Storage.StorageClassName)
	}
	if provider.Mode == v1alpha1.VirtualModeVirtual {
		for _, own := range [][2]string{{"pods", cluster.Spec.Network.Pods}, {"services", cluster.Spec.Network.Services}} {
			prefix, _ := netip.ParsePrefix(own[1]) // An invalid one overlaps nothing.
			hosts := append(slices.Clone(s.podRanges()), s.ServiceRange)
			if i := slices.IndexFunc(hosts, prefix.Overlaps); i >= 0 {
				findings.Addf("network", "choose another spec.network."+own[0], "the range %s overlaps the host's %s", prefix, hosts[i])
			}
		}
	}
	return findings
}

func (s Site) checkClass(findings *preflight.Findings, wanted string) {
	var names []string
	for _, class := range s.Classes {
		if class.Name == wanted || wanted == "" && virtual.IsDefaultClass(class) {
			return
		}
		names = append(names, class.Name)
	}
	remedy := "set spec.provider.virtual.storage.type: ephemeral"
	if slices.Sort(names); len(names) > 0 {
		remedy += ", or name one of these in storage.storageClassName: " + strings.Join(names, ", ")
	}
	if wanted == "" {
		findings.Addf("storage", remedy, "the host has no default storage class")
	} else {
		findings.Addf("storage", remedy, "the host has no storage class %s", wanted)
	}
}

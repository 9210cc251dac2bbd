// Package objects turns a virtual Cluster into the objects that run it on its host. It is pure.
package objects

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/kubeversion"
	"slipway.dev/slipway/internal/render"
	"slipway.dev/slipway/internal/spec"
	"slipway.dev/slipway/internal/virtual"
	"slipway.dev/slipway/internal/virtual/keys"
)

// Annotations on the pods.
const (
	// DigestAnnotation sums up all that needs a new pod. Counts, labels, taints and certificates are not in it.
	DigestAnnotation = "slipway.dev/pod-digest"
	// VersionAnnotation is the Kubernetes version that the pod runs.
	VersionAnnotation = "slipway.dev/kubernetes-version"
)

// The containers of a server. In virtual mode an agent has just NodeContainer.
const (
	EtcdContainer = "etcd"
	APIContainer  = apiServer
	NodeContainer = "node"
)

// ServicePort is the port of the API's Service.
const ServicePort = 443

// Input is a Cluster, and all else that its objects depend on.
type Input struct {
	// Cluster is defaulted, and has its ID.
	Cluster *v1alpha1.Cluster
	// Policy is zero for a namespace that has none.
	Policy v1alpha1.ClusterPolicySpec
	// Versions has each group's Kubernetes version.
	Versions map[string]kubeversion.Version
	// Secrets are the user's, by name.
	Secrets map[string]*corev1.Secret

	Registry     string
	ServiceRange netip.Prefix
	// APIAddress is the cluster IP of the API's Service.
	APIAddress netip.Addr
	// Published is the host name or address at which users reach the API.
	Published        string
	PodSecurityLevel v1alpha1.PodSecurityLevel
	// Fence is nil if the tenant is not isolated.
	Fence *virtual.Fence
}

// Group is the servers, or a group of agents.
type Group struct {
	// Name is v1alpha1.ControlPlaneGroup, or a worker group's.
	Name string
	Spec v1alpha1.NodeGroup
	// Count means nothing for shared mode's agents, of which each host node has one.
	Count int32
	// Meta is that of its StatefulSet or DaemonSet, and of its Secret.
	Meta     metav1.ObjectMeta
	Template corev1.PodTemplateSpec
	// Files and Certificates go in the Secret.
	Files        keys.Files
	Certificates []keys.Request
	// Authorities names the files of the cluster's authorities that go there too.
	Authorities []string
}

// Digest returns the value of DigestAnnotation on an up-to-date pod.
func (g Group) Digest() string { return g.Template.Annotations[DigestAnnotation] }

// IsServers reports whether the group is the control plane.
func (g Group) IsServers() bool { return g.Name == v1alpha1.ControlPlaneGroup }

// PodName returns the name of a StatefulSet's pod, which in virtual mode is its Node's too.
func (g Group) PodName(ordinal int) string { return fmt.Sprintf("%s-%d", g.Meta.Name, ordinal) }

// IsShared reports whether a virtual Cluster's pods run as the host's.
func IsShared(cluster *v1alpha1.Cluster) bool {
	return cluster.Spec.Provider.Virtual.Mode == v1alpha1.VirtualModeShared
}

// Agents returns the groups of agents. Shared mode has one, whether the spec names it or not.
func Agents(cluster *v1alpha1.Cluster) []v1alpha1.WorkerGroup {
	if IsShared(cluster) && len(cluster.Spec.Workers) == 0 {
		return []v1alpha1.WorkerGroup{{Name: spec.FirstGroupName}}
	}
	return cluster.Spec.Workers
}

// Groups returns the servers, and then the agents.
func (in Input) Groups() ([]Group, error) {
	servers, err := in.servers()
	if err != nil {
		return nil, err
	}
	groups := []Group{servers}
	for _, workers := range Agents(in.Cluster) {
		build := in.nodeAgents
		if IsShared(in.Cluster) {
			build = in.sharedAgents
		}
		agents, err := build(workers)
		if err != nil {
			return nil, err
		}
		groups = append(groups, agents)
	}
	return groups, nil
}

func (in Input) names() virtual.Names { return virtual.NamesOf(in.Cluster.Name) }

func (in Input) id() string { return in.Cluster.Annotations[v1alpha1.IDAnnotation] }

func (in Input) provider() *v1alpha1.VirtualProvider { return in.Cluster.Spec.Provider.Virtual }

func (in Input) owner() metav1.OwnerReference {
	return render.OwnedBy(in.Cluster)[0]
}

func (in Input) labels(role string) map[string]string {
	return map[string]string{virtual.TenantLabel: in.id(), virtual.RoleLabel: role}
}

// Meta returns the metadata of an object that belongs to the cluster's servers.
func (in Input) Meta(name string) metav1.ObjectMeta { return in.meta(name, virtual.RoleServer) }

func (in Input) meta(name, role string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: in.Cluster.Namespace, Name: name, Labels: in.labels(role), OwnerReferences: []metav1.OwnerReference{in.owner()}}
}

func (in Input) newGroup(name, role string, nodes v1alpha1.NodeGroup, count *int32) Group {
	g := Group{Name: name, Spec: nodes, Count: ptr.Deref(count, 0), Meta: in.meta(in.names().Group(name), role), Files: keys.Files{}}
	g.Meta.Labels[v1alpha1.GroupLabel] = name
	return g
}

// seal marks the template with its digest. settings are those that the pod reads only as it starts.
func (in Input) seal(g *Group, settings ...any) {
	g.Template.Labels = g.Meta.Labels
	g.Template.Annotations = map[string]string{VersionAnnotation: in.Versions[g.Name].String()}
	data, _ := json.Marshal(slices.Concat([]any{g.Template}, settings)) // API types always encode.
	g.Template.Annotations[DigestAnnotation] = fmt.Sprintf("%.8x", sha256.Sum256(data))
}

// Taints returns those that a group's Nodes are to have. Servers run workloads unless the spec says otherwise.
func (in Input) Taints(g Group) []corev1.Taint {
	var taints []corev1.Taint
	for _, taint := range g.Spec.Taints {
		taints = append(taints, corev1.Taint{Key: taint.Key, Value: taint.Value, Effect: taint.Effect})
	}
	own := corev1.Taint{Key: spec.ControlPlaneTaint, Effect: corev1.TaintEffectNoSchedule}
	if g.IsServers() && !ptr.Deref(in.Cluster.Spec.ControlPlane.Schedulable, true) && !slices.ContainsFunc(taints, func(t corev1.Taint) bool { return t.MatchTaint(&own) }) {
		taints = append(taints, own)
	}
	return taints
}

// sync returns the rules in force: the policy's, else the cluster's, else the defaults.
func (in Input) sync() v1alpha1.VirtualSync {
	own, over := in.provider().Sync, in.Policy.Sync
	// Their copies belong to the whole host, so under a policy only that can ask for them.
	if in.Policy.AllowedMode != "" {
		own.PriorityClasses.Enabled = nil
	}
	rule := func(own, over v1alpha1.SyncRule, byDefault bool) v1alpha1.SyncRule {
		if len(over.MatchLabels) > 0 {
			own.MatchLabels = over.MatchLabels
		}
		own.Enabled = cmp.Or(over.Enabled, own.Enabled, &byDefault)
		return own
	}
	return v1alpha1.VirtualSync{
		Services:               rule(own.Services, over.Services, true),
		ConfigMaps:             rule(own.ConfigMaps, over.ConfigMaps, true),
		Secrets:                rule(own.Secrets, over.Secrets, true),
		PersistentVolumeClaims: rule(own.PersistentVolumeClaims, over.PersistentVolumeClaims, true),
		Ingresses:              rule(own.Ingresses, over.Ingresses, false),
		PriorityClasses:        rule(own.PriorityClasses, over.PriorityClasses, false),
		StorageClasses:         rule(own.StorageClasses, over.StorageClasses, false),
	}
}

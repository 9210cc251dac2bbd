package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// ControlPlane describes the control-plane machines and what runs on them.
type ControlPlane struct {
	// count is the number of machines. It must be odd unless etcd is external.
	// Default: 1.
	Count *int32 `json:"count,omitempty"`
	// endpoint is where clients reach the API, as host[:port]; the port is 6443
	// by default. On local and docker it is an address of this computer, port 0
	// picks a free port, and the default is 127.0.0.1:0. It cannot change.
	Endpoint string `json:"endpoint,omitempty"`
	// loadBalancer says what answers at the endpoint on vsphere and nutanix:
	// builtin, a virtual IP held by a control-plane machine, or external, a
	// load balancer of your own. Default there: builtin.
	LoadBalancer LoadBalancerMode `json:"loadBalancer,omitempty"`
	// certSANs are further DNS names and IP addresses for the API's certificate.
	// +listType=atomic
	CertSANs []string `json:"certSANs,omitempty"`
	// schedulable lets ordinary pods run on the control plane. When unset, they
	// may if the cluster has no workers.
	Schedulable *bool `json:"schedulable,omitempty"`
	// apiServer configures kube-apiserver.
	APIServer APIServer `json:"apiServer,omitempty,omitzero"`
	// controllerManager configures kube-controller-manager.
	ControllerManager Component `json:"controllerManager,omitempty,omitzero"`
	// scheduler configures kube-scheduler.
	Scheduler Component `json:"scheduler,omitempty,omitzero"`

	NodeGroup `json:",inline"`
}

// LoadBalancerMode says who provides the API endpoint of a cluster of VMs.
// +kubebuilder:validation:Enum=builtin;external
type LoadBalancerMode string

// The load balancer modes.
const (
	LoadBalancerBuiltin  LoadBalancerMode = "builtin"
	LoadBalancerExternal LoadBalancerMode = "external"
)

// Component configures one Kubernetes program.
type Component struct {
	// extraArgs are command-line flags, named without leading dashes.
	ExtraArgs map[string]string `json:"extraArgs,omitempty"`
}

// APIServer configures kube-apiserver.
type APIServer struct {
	Component `json:",inline"`

	// auditPolicy is an audit.k8s.io/v1 Policy. The log is written to
	// /var/log/kubernetes/audit/audit.log on each control-plane machine.
	// +kubebuilder:pruning:PreserveUnknownFields
	AuditPolicy *runtime.RawExtension `json:"auditPolicy,omitempty"`
	// oidc accepts tokens from an OpenID Connect issuer.
	OIDC *OIDC `json:"oidc,omitempty"`
}

// OIDC describes an OpenID Connect issuer whose tokens the API accepts.
type OIDC struct {
	// issuerURL is the issuer's https URL.
	// +required
	IssuerURL string `json:"issuerURL"`
	// clientID is the audience that tokens must be issued for.
	// +required
	ClientID string `json:"clientID"`
	// caBundle holds the PEM certificates that sign the issuer's own. Default:
	// the public authorities and the machine's caBundle.
	CABundle string `json:"caBundle,omitempty"`
	// usernameClaim is the claim that holds the user's name. Default: sub.
	UsernameClaim string `json:"usernameClaim,omitempty"`
	// usernamePrefix is put before user names; "-" means none.
	UsernamePrefix string `json:"usernamePrefix,omitempty"`
	// groupsClaim is the claim that holds the user's groups.
	GroupsClaim string `json:"groupsClaim,omitempty"`
	// groupsPrefix is put before group names.
	GroupsPrefix string `json:"groupsPrefix,omitempty"`
	// requiredClaims are claims that a token must carry, with their values.
	RequiredClaims map[string]string `json:"requiredClaims,omitempty"`
}

// Etcd describes etcd on machines of its own. They are healed by the timeouts
// of controlPlane.healthCheck.
type Etcd struct {
	// count is the number of members. It must be odd. Default: 3.
	Count *int32 `json:"count,omitempty"`
	// machine describes each member's machine.
	Machine Machine `json:"machine,omitempty,omitzero"`
}

// WorkerGroup is a set of like worker machines.
type WorkerGroup struct {
	// name identifies the group. It is a DNS label. In a file given to the
	// command line, the first group's name defaults to md-0.
	// +required
	Name string `json:"name"`
	// count is the number of machines, and may be 0. With autoscaling it is
	// only the initial number. Default: autoscaling.minCount, or else 1.
	Count *int32 `json:"count,omitempty"`
	// autoscaling hands the count to cluster-autoscaler, within these bounds.
	Autoscaling *Autoscaling `json:"autoscaling,omitempty"`
	// kubernetesVersion holds this group at a version of its own, at most three
	// minors behind the control plane. Default: the cluster's.
	KubernetesVersion string `json:"kubernetesVersion,omitempty"`

	NodeGroup `json:",inline"`
}

// Autoscaling bounds a group that cluster-autoscaler resizes.
type Autoscaling struct {
	// minCount is the fewest machines.
	// +optional
	MinCount int32 `json:"minCount"`
	// maxCount is the most machines.
	// +required
	MaxCount int32 `json:"maxCount"`
}

// NodeGroup is what the control plane and a worker group have in common.
type NodeGroup struct {
	// machine describes each machine. Changing it replaces the group's machines.
	Machine Machine `json:"machine,omitempty,omitzero"`
	// labels are kept on each Node. They change in place.
	Labels map[string]string `json:"labels,omitempty"`
	// taints are kept on each Node. They change in place.
	// +listType=atomic
	Taints []Taint `json:"taints,omitempty"`
	// kubelet configures each node's kubelet.
	Kubelet Kubelet `json:"kubelet,omitempty,omitzero"`
	// kubeadmPatches change this group's kubeadm configuration, after the cluster's.
	// +listType=atomic
	KubeadmPatches []KubeadmPatch `json:"kubeadmPatches,omitempty"`
	// portMappings publish ports of the group's machines on this computer, on
	// local and docker. They change in place.
	// +listType=atomic
	PortMappings []PortMapping `json:"portMappings,omitempty"`
	// failureDomains names the provider's failure domains that the group is
	// spread over. Default: all of them for the control plane, none for workers.
	// +listType=atomic
	FailureDomains []string `json:"failureDomains,omitempty"`
	// rollout paces the replacement of machines.
	Rollout Rollout `json:"rollout,omitempty,omitzero"`
	// healthCheck says when a machine is sick enough to be replaced.
	HealthCheck HealthCheck `json:"healthCheck,omitempty,omitzero"`
}

// Taint keeps pods that do not tolerate it away from a Node.
type Taint struct {
	// key is the taint's key.
	// +required
	Key string `json:"key"`
	// value is the taint's value.
	Value string `json:"value,omitempty"`
	// effect is what happens to pods that do not tolerate the taint.
	// +required
	// +kubebuilder:validation:Enum=NoSchedule;PreferNoSchedule;NoExecute
	Effect corev1.TaintEffect `json:"effect"`
}

// Kubelet configures a node's kubelet.
type Kubelet struct {
	Component `json:",inline"`

	// config holds fields of a kubelet.config.k8s.io/v1beta1
	// KubeletConfiguration, merged over Slipway's own.
	// +kubebuilder:pruning:PreserveUnknownFields
	Config *runtime.RawExtension `json:"config,omitempty"`
}

// KubeadmPatch changes one of the documents that kubeadm is given.
type KubeadmPatch struct {
	// target is the kind of document to change.
	// +required
	Target KubeadmPatchTarget `json:"target"`
	// type is merge, for a JSON merge patch (RFC 7386) in which lists of
	// arguments merge by name, or json, for a JSON patch (RFC 6902). Default: merge.
	Type PatchType `json:"type,omitempty"`
	// patch is the patch, as YAML or JSON text.
	// +required
	Patch string `json:"patch"`
}

// KubeadmPatchTarget is a kind of document that kubeadm reads.
// +kubebuilder:validation:Enum=ClusterConfiguration;InitConfiguration;JoinConfiguration;KubeletConfiguration;KubeProxyConfiguration
type KubeadmPatchTarget string

// The documents that can be patched.
const (
	PatchClusterConfiguration   KubeadmPatchTarget = "ClusterConfiguration"
	PatchInitConfiguration      KubeadmPatchTarget = "InitConfiguration"
	PatchJoinConfiguration      KubeadmPatchTarget = "JoinConfiguration"
	PatchKubeletConfiguration   KubeadmPatchTarget = "KubeletConfiguration"
	PatchKubeProxyConfiguration KubeadmPatchTarget = "KubeProxyConfiguration"
)

// PatchType is a patch format.
// +kubebuilder:validation:Enum=merge;json
type PatchType string

// The patch formats.
const (
	PatchMerge PatchType = "merge"
	PatchJSON  PatchType = "json"
)

// PortMapping publishes a port of a group's machines on this computer. Each
// connection goes to a machine of the group that accepts it.
type PortMapping struct {
	// hostAddress is the IP address to listen on. Default: 127.0.0.1.
	HostAddress string `json:"hostAddress,omitempty"`
	// hostPort is the port to listen on. 0 picks a free one, which status reports.
	HostPort int32 `json:"hostPort,omitempty"`
	// machinePort is the port on the machine.
	// +required
	MachinePort int32 `json:"machinePort"`
	// protocol is TCP or UDP. Default: TCP.
	// +kubebuilder:validation:Enum=TCP;UDP
	Protocol corev1.Protocol `json:"protocol,omitempty"`
}

// Rollout paces the replacement of a group's machines.
type Rollout struct {
	// maxSurge is how many machines may exist above the count, as a number or a
	// percentage. For the control plane it is 0 or 1. Default: 1.
	MaxSurge *intstr.IntOrString `json:"maxSurge,omitempty"`
	// maxUnavailable is how many workers may be missing from the count, as a
	// number or a percentage. Default: 0.
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`
	// drainTimeout is how long a drain may take before the machine is deleted
	// anyway. Default: no limit.
	DrainTimeout *metav1.Duration `json:"drainTimeout,omitempty"`
}

// HealthCheck says when a machine is sick enough to be replaced.
type HealthCheck struct {
	// disabled leaves sick machines as they are.
	Disabled bool `json:"disabled,omitempty"`
	// startupTimeout is how long a new machine may take to become a Node.
	// Default: 10m.
	StartupTimeout *metav1.Duration `json:"startupTimeout,omitempty"`
	// unhealthyTimeout is how long a Node may stay not Ready. Default: 5m.
	UnhealthyTimeout *metav1.Duration `json:"unhealthyTimeout,omitempty"`
	// maxUnhealthy is the brake: with more sick machines than this number or
	// percentage, none is replaced. A percentage above zero always allows one.
	// Default: 100% for the control plane, which keeps its quorum anyway, and
	// 40% for workers.
	MaxUnhealthy *intstr.IntOrString `json:"maxUnhealthy,omitempty"`
}

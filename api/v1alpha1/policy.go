package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ClusterPolicy constrains the virtual clusters in the host namespaces that
// carry its name in the label slipway.dev/policy.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=swcp,categories=slipway
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Mode",type=string,JSONPath=`.spec.allowedMode`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ClusterPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec holds the constraints.
	Spec ClusterPolicySpec `json:"spec,omitempty,omitzero"`
	// status is the policy as last observed.
	Status ClusterPolicyStatus `json:"status,omitempty,omitzero"`
}

// ClusterPolicyList is a list of ClusterPolicies.
//
// +kubebuilder:object:root=true
type ClusterPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ClusterPolicy `json:"items"`
}

// ClusterPolicySpec holds a policy's constraints.
type ClusterPolicySpec struct {
	// allowedMode is the only mode that clusters may have. Default: shared.
	AllowedMode VirtualMode `json:"allowedMode,omitempty"`
	// quota limits each bound namespace as a whole.
	Quota *corev1.ResourceQuotaSpec `json:"quota,omitempty"`
	// limitRange limits each pod, container and claim.
	LimitRange *corev1.LimitRangeSpec `json:"limitRange,omitempty"`
	// podSecurityLevel is the Pod Security level enforced on the namespace.
	// Default: the namespace's own.
	PodSecurityLevel PodSecurityLevel `json:"podSecurityLevel,omitempty"`
	// networkIsolation is isolated, to keep tenants from reaching pods in other
	// host namespaces, or none. Default: isolated.
	NetworkIsolation NetworkIsolation `json:"networkIsolation,omitempty"`
	// serverDefaults apply to servers that do not set their own.
	ServerDefaults PodSettings `json:"serverDefaults,omitempty,omitzero"`
	// agentDefaults apply to agents and tenant pods that do not set their own.
	AgentDefaults PodSettings `json:"agentDefaults,omitempty,omitzero"`
	// sync overrides the clusters' own sync settings.
	Sync VirtualSync `json:"sync,omitempty,omitzero"`
}

// PodSecurityLevel is one of the Pod Security Standards.
// +kubebuilder:validation:Enum=privileged;baseline;restricted
type PodSecurityLevel string

// The Pod Security levels.
const (
	PodSecurityPrivileged PodSecurityLevel = "privileged"
	PodSecurityBaseline   PodSecurityLevel = "baseline"
	PodSecurityRestricted PodSecurityLevel = "restricted"
)

// NetworkIsolation says whether tenants are kept from other host namespaces.
// +kubebuilder:validation:Enum=isolated;none
type NetworkIsolation string

// The kinds of network isolation.
const (
	NetworkIsolated      NetworkIsolation = "isolated"
	NetworkIsolationNone NetworkIsolation = "none"
)

// ClusterPolicyStatus is a policy as last observed.
type ClusterPolicyStatus struct {
	// observedGeneration is the generation that this status describes.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// conditions describe the policy's state.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

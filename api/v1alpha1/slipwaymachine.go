package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// SlipwayMachine is one machine of any provider. It is Cluster API's
// infrastructure machine, and also stands for an external etcd member, which
// has no Node. Slipway writes these; users do not.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=swm,categories=slipway;cluster-api
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Group",type=string,JSONPath=`.spec.group`
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=`.spec.kubernetesVersion`
// +kubebuilder:printcolumn:name="State",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Address",type=string,JSONPath=`.status.addresses[0].address`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type SlipwayMachine struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the machine that is wanted.
	// +required
	Spec SlipwayMachineSpec `json:"spec"`
	// status is the machine as last observed.
	Status SlipwayMachineStatus `json:"status,omitempty,omitzero"`
}

// SlipwayMachineList is a list of SlipwayMachines.
//
// +kubebuilder:object:root=true
type SlipwayMachineList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []SlipwayMachine `json:"items"`
}

// SlipwayMachineSpec is all that a driver needs to make a machine, but for its bootstrap data.
type SlipwayMachineSpec struct {
	// group is a worker group's name, control-plane or etcd.
	// +required
	Group string `json:"group"`
	// kubernetesVersion is the exact version.
	// +required
	KubernetesVersion string `json:"kubernetesVersion"`
	// bundle is the ID of the bundle that the machine boots from.
	Bundle string `json:"bundle,omitempty"`
	// machine is the machine's size and settings.
	Machine Machine `json:"machine,omitempty,omitzero"`
	// providerID identifies the machine to Cluster API and on its Node. It is
	// set once the machine exists.
	ProviderID string `json:"providerID,omitempty"`
}

// The reasons in a SlipwayMachine's Ready condition, besides ReadyReason and
// WaitingReason.
const (
	// MachineBootingReason means that the machine runs its bootstrap data.
	MachineBootingReason = "Booting"
	// MachineBootFailedReason means that the bootstrap data failed; see status.bootLog.
	MachineBootFailedReason = "BootFailed"
	// MachineRefusedReason means that the provider will not make the machine as specified.
	MachineRefusedReason = "Refused"
	// MachineStoppedReason means that the machine exists and does not run.
	MachineStoppedReason = "Stopped"
	// MachineLostReason means that the machine once existed and is gone.
	MachineLostReason = "Lost"
)

// SlipwayMachineStatus is a machine as last observed.
type SlipwayMachineStatus struct {
	// conditions holds Ready, which is true when the machine runs and has booted.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// initialization tells Cluster API that the machine exists.
	Initialization Initialization `json:"initialization,omitempty,omitzero"`
	// addresses are the machine's addresses.
	// +listType=atomic
	Addresses []MachineAddress `json:"addresses,omitempty"`
	// handledRequest is the last value of the Cluster's annotation
	// slipway.dev/request that this status takes into account.
	HandledRequest string `json:"handledRequest,omitempty"`
	// bootLog is the end of the machine's log, after a failed boot.
	BootLog string `json:"bootLog,omitempty"`
}

// Initialization tells Cluster API that something exists at its provider.
type Initialization struct {
	// provisioned is true once it has been made.
	Provisioned bool `json:"provisioned,omitempty"`
}

// MachineAddress is one address of a machine.
type MachineAddress struct {
	// type is InternalIP, ExternalIP or Hostname.
	// +required
	Type string `json:"type"`
	// address is the address.
	// +required
	Address string `json:"address"`
}

// SlipwayMachineTemplate is the pattern for a group's SlipwayMachines. It is
// named by its content and never changes.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=slipway;cluster-api
type SlipwayMachineTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec holds the pattern.
	// +required
	Spec SlipwayMachineTemplateSpec `json:"spec"`
}

// SlipwayMachineTemplateList is a list of SlipwayMachineTemplates.
//
// +kubebuilder:object:root=true
type SlipwayMachineTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []SlipwayMachineTemplate `json:"items"`
}

// SlipwayMachineTemplateSpec holds the pattern for SlipwayMachines.
type SlipwayMachineTemplateSpec struct {
	// template is the pattern.
	// +required
	Template SlipwayMachinePattern `json:"template"`
}

// SlipwayMachinePattern is the part of a SlipwayMachine that a template gives.
type SlipwayMachinePattern struct {
	// spec is each machine's spec.
	// +required
	Spec SlipwayMachineSpec `json:"spec"`
}

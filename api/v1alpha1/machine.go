package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Machine describes the machines of one group.
type Machine struct {
	// cpus is the number of CPUs. A control-plane machine needs 2. Default: 2.
	CPUs int32 `json:"cpus,omitempty"`
	// memory is the amount of memory. Default: 4Gi; 8Gi on vsphere.
	Memory *resource.Quantity `json:"memory,omitempty"`
	// disk is the size of the system disk. On local and docker, machines share
	// this computer's disk, and this is the ephemeral storage that a Node offers
	// to pods. Default: 25Gi on vsphere, 40Gi on nutanix, otherwise no limit.
	Disk *resource.Quantity `json:"disk,omitempty"`
	// osFamily is the operating system of a VM's template. Default: ubuntu.
	OSFamily OSFamily `json:"osFamily,omitempty"`
	// users are the accounts on a VM.
	// +listType=map
	// +listMapKey=name
	Users []User `json:"users,omitempty"`
	// ntpServers are a VM's time servers.
	// +listType=atomic
	NTPServers []string `json:"ntpServers,omitempty"`
	// caBundle holds PEM certificates that the machine trusts, besides the
	// public authorities.
	CABundle string `json:"caBundle,omitempty"`
	// addressPool names the entry of network.addressPools that gives a VM its
	// address. Default: DHCP.
	AddressPool string `json:"addressPool,omitempty"`
	// mounts show files or folders of this computer inside each machine, on
	// local and docker.
	// +listType=atomic
	Mounts []Mount `json:"mounts,omitempty"`
	// vsphere holds the settings of a vSphere VM.
	VSphere *VSphereMachine `json:"vsphere,omitempty"`
	// nutanix holds the settings of a Nutanix VM.
	Nutanix *NutanixMachine `json:"nutanix,omitempty"`
	// virtual holds the settings of a virtual cluster's pods.
	Virtual *VirtualMachine `json:"virtual,omitempty"`
}

// OSFamily is the operating system of a VM's template.
// +kubebuilder:validation:Enum=ubuntu;redhat
type OSFamily string

// The operating systems.
const (
	OSUbuntu OSFamily = "ubuntu"
	OSRedHat OSFamily = "redhat"
)

// User is an account on a VM, with sudo.
type User struct {
	// name is the login name.
	// +required
	Name string `json:"name"`
	// sshAuthorizedKeys are public keys that may log in.
	// +listType=atomic
	SSHAuthorizedKeys []string `json:"sshAuthorizedKeys,omitempty"`
}

// Mount shows a file or folder of this computer inside a machine.
type Mount struct {
	// hostPath is the path on this computer. In a file given to the command
	// line it may be relative to the working folder.
	// +required
	HostPath string `json:"hostPath"`
	// machinePath is the absolute path inside the machine.
	// +required
	MachinePath string `json:"machinePath"`
	// readOnly keeps the machine from writing to it.
	ReadOnly bool `json:"readOnly,omitempty"`
	// propagation says which way later mounts below it travel. Default: None.
	// +kubebuilder:validation:Enum=None;HostToContainer;Bidirectional
	Propagation corev1.MountPropagationMode `json:"propagation,omitempty"`
}

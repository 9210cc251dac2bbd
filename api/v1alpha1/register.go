// Package v1alpha1 holds the slipway.dev API: the Cluster that users write, the
// ClusterPolicy that constrains virtual clusters, and the machine kinds that
// Slipway gives to Cluster API.
//
// +kubebuilder:object:generate=true
// +groupName=slipway.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupName is the API group of every kind in this package.
const GroupName = "slipway.dev"

// The kinds in this package.
const (
	ClusterKind                = "Cluster"
	ClusterPolicyKind          = "ClusterPolicy"
	SlipwayInfrastructureKind  = "SlipwayInfrastructure"
	SlipwayMachineKind         = "SlipwayMachine"
	SlipwayMachineTemplateKind = "SlipwayMachineTemplate"
)

// GroupVersion is the group and version of every kind in this package.
var GroupVersion = schema.GroupVersion{Group: GroupName, Version: "v1alpha1"}

// AddToScheme registers this package's kinds.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(GroupVersion,
		&Cluster{}, &ClusterList{},
		&ClusterPolicy{}, &ClusterPolicyList{},
		&SlipwayInfrastructure{}, &SlipwayInfrastructureList{},
		&SlipwayMachine{}, &SlipwayMachineList{},
		&SlipwayMachineTemplate{}, &SlipwayMachineTemplateList{},
	)
	metav1.AddToGroupVersion(s, GroupVersion)
	return nil
}

package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// SlipwayInfrastructure is Cluster API's infrastructure cluster, without which
// its health checks judge no machine. Slipway writes one for each Cluster; users do not.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=cluster-api
type SlipwayInfrastructure struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// status is written with the object, once the cluster's network exists.
	Status SlipwayInfrastructureStatus `json:"status,omitempty,omitzero"`
}

// SlipwayInfrastructureList is a list of SlipwayInfrastructures.
//
// +kubebuilder:object:root=true
type SlipwayInfrastructureList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []SlipwayInfrastructure `json:"items"`
}

// SlipwayInfrastructureStatus is what Cluster API reads of a cluster's infrastructure.
type SlipwayInfrastructureStatus struct {
	// initialization tells Cluster API that machines can be made.
	Initialization Initialization `json:"initialization,omitempty,omitzero"`
}

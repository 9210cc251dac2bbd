package driver

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
)

// Ports are those that a cluster had in an earlier life, as its Network gave
// them. Where the spec leaves a port to be picked, a Networker picks these.
type Ports struct {
	Published    string                      `json:"published,omitempty"`
	PortMappings []v1alpha1.GroupPortMapping `json:"portMappings,omitempty"`
}

// EarlierPorts returns the ports that a Cluster asks to have again, if any.
func EarlierPorts(cluster *v1alpha1.Cluster) Ports {
	var ports Ports
	_ = json.Unmarshal([]byte(cluster.Annotations[v1alpha1.PortsAnnotation]), &ports) // Mostly there is none.
	return ports
}

// StoreIn makes a Cluster ask for the ports.
func (p Ports) StoreIn(cluster *v1alpha1.Cluster) {
	text, _ := json.Marshal(p) // API types always encode.
	metav1.SetMetaDataAnnotation(&cluster.ObjectMeta, v1alpha1.PortsAnnotation, string(text))
}

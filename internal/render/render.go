// Package render turns a Cluster into the Cluster API objects that realise it.
// It is pure.
//
// What it renders for a machine decides whether that machine is replaced, so the
// output for a given Version never changes: golden tests pin all of it.
package render

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/pins"
)

// Version numbers the rules of this package. A Cluster records the one it was made with.
const Version = "1"

// Objects is everything that depends on a Cluster's spec alone.
type Objects struct {
	// Etcd is the template of the etcd machines, and nil if etcd is stacked.
	Etcd         *v1alpha1.SlipwayMachineTemplate
	ControlPlane ControlPlane
	// Workers are in the spec's order.
	Workers []Workers
}

// Group is what every group of machines has.
type Group struct {
	Name string
	// Template is named by all that would need a new machine, so a machine is up
	// to date exactly when it was made from this one.
	Template *v1alpha1.SlipwayMachineTemplate
	// Files holds the content of the files that a machine boots with.
	Files *corev1.Secret
	// HealthCheck is nil when healing is off.
	HealthCheck *clusterv1.MachineHealthCheck
	// Labels and Taints are kept on each Node.
	Labels map[string]string
	Taints []clusterv1.MachineTaint
}

// ControlPlane is the objects of the control plane.
type ControlPlane struct {
	Group
	KubeadmControlPlane *controlplanev1.KubeadmControlPlane
}

// Workers is the objects of one worker group.
type Workers struct {
	Group
	Bootstrap  *bootstrapv1.KubeadmConfigTemplate
	Deployment *clusterv1.MachineDeployment
}

// Cluster renders a defaulted, valid and pinned Cluster. controlPlaneVersion is
// the spec's version, or a step on the way to it (see pins.Chain).
func Cluster(cluster *v1alpha1.Cluster, controlPlaneVersion string) (*Objects, error) {
	if v := cluster.Annotations[v1alpha1.RendererAnnotation]; v != Version {
		return nil, fmt.Errorf("the cluster was rendered by rules version %q and this Slipway has %q; use the Slipway that made it, or a newer one", v, Version)
	}
	pinned, err := pins.Of(cluster)
	if err != nil {
		return nil, err
	}
	pin, err := pinned.Get(controlPlaneVersion)
	if err != nil {
		return nil, err
	}
	objects := &Objects{}
	if objects.ControlPlane, err = controlPlane(cluster, pin); err != nil {
		return nil, fmt.Errorf("spec.controlPlane: %w", err)
	}
	if cluster.Spec.Etcd != nil {
		// etcd does not depend on Kubernetes, so it skips the steps of an upgrade.
		pin, err := pinned.Get(cluster.Spec.KubernetesVersion)
		if err != nil {
			return nil, err
		}
		objects.Etcd = etcdTemplate(cluster, pin)
	}
	for i, group := range cluster.Spec.Workers {
		pin, err := pinned.Get(pins.GroupVersion(cluster, group))
		if err != nil {
			return nil, err
		}
		rendered, err := workers(cluster, group, pin)
		if err != nil {
			return nil, fmt.Errorf("spec.workers[%d]: %w", i, err)
		}
		objects.Workers = append(objects.Workers, rendered)
	}
	return objects, nil
}

// Groups returns every group of nodes, the control plane first.
func (o *Objects) Groups() []Group {
	groups := []Group{o.ControlPlane.Group}
	for _, w := range o.Workers {
		groups = append(groups, w.Group)
	}
	return groups
}

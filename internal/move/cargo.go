package move

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/config"
	"slipway.dev/slipway/internal/inventory"
)

// Objects are carried untyped, so that they keep the fields of a newer manager.
type object = unstructured.Unstructured

var (
	capiClusterKind = clusterv1.GroupVersion.WithKind("Cluster")
	secretKind      = corev1.SchemeGroupVersion.WithKind("Secret")
)

// partKinds lists what a cluster consists of, each after the kinds that may own
// it. Cluster API's Cluster is first: its pause covers all that follows.
func partKinds() []schema.GroupVersionKind {
	return []schema.GroupVersionKind{
		capiClusterKind,
		v1alpha1.GroupVersion.WithKind(v1alpha1.SlipwayInfrastructureKind),
		controlplanev1.GroupVersion.WithKind("KubeadmControlPlane"),
		clusterv1.GroupVersion.WithKind("MachineDeployment"),
		clusterv1.GroupVersion.WithKind("MachineSet"),
		v1alpha1.GroupVersion.WithKind("SlipwayMachineTemplate"),
		bootstrapv1.GroupVersion.WithKind("KubeadmConfigTemplate"),
		clusterv1.GroupVersion.WithKind("Machine"),
		v1alpha1.GroupVersion.WithKind(v1alpha1.SlipwayMachineKind),
		bootstrapv1.GroupVersion.WithKind("KubeadmConfig"),
		clusterv1.GroupVersion.WithKind("MachineHealthCheck"),
		secretKind,
	}
}

// Cargo is all of one cluster on one plane.
type Cargo struct {
	Cluster *v1alpha1.Cluster
	// parts are the cluster's alone, owners first.
	parts []*object
	// shared are the Secrets that its spec names, and its namespace's drain rules.
	shared []*object
}

// Read collects a Cluster's objects.
func Read(ctx context.Context, c client.Reader, cluster *v1alpha1.Cluster) (*Cargo, error) {
	parts, err := readParts(ctx, c, client.ObjectKeyFromObject(cluster))
	if err != nil {
		return nil, err
	}
	cargo := &Cargo{Cluster: cluster, parts: withoutGarbage(cluster.UID, parts)}
	if cargo.shared, err = list(ctx, c, clusterv1.GroupVersion.WithKind("MachineDrainRule"), client.InNamespace(cluster.Namespace)); err != nil {
		return nil, err
	}
	for _, name := range config.SecretNames(&cluster.Spec) {
		secret, err := get(ctx, c, secretKind, client.ObjectKey{Namespace: cluster.Namespace, Name: name})
		if err != nil {
			return nil, err
		}
		if secret != nil && secret.GetLabels()[clusterv1.ClusterNameLabel] != cluster.Name {
			cargo.shared = append(cargo.shared, secret)
		}
	}
	return cargo, nil
}

// Names lists the objects in the order in which they are copied.
func (c *Cargo) Names() []string {
	names := []string{"Cluster." + v1alpha1.GroupName + "/" + c.Cluster.Name}
	for _, o := range slices.Concat(c.shared, c.parts) {
		names = append(names, nameOf(o))
	}
	return names
}

// Parts names what a plane has of a cluster, besides the Cluster itself.
// Unlike a Cargo it includes garbage, so that tests can see that a move left nothing.
func Parts(ctx context.Context, c client.Reader, cluster client.ObjectKey) ([]string, error) {
	parts, err := readParts(ctx, c, cluster)
	var names []string
	for _, o := range parts {
		names = append(names, nameOf(o))
	}
	return names, err
}

// Unsettled names an object that is being deleted, if there is one. That cannot be copied.
func (c *Cargo) Unsettled() string {
	for _, o := range c.parts {
		if o.GetDeletionTimestamp() != nil {
			return nameOf(o)
		}
	}
	return ""
}

func nameOf(o *object) string { return o.GroupVersionKind().GroupKind().String() + "/" + o.GetName() }

// withoutGarbage leaves out what the garbage collector has yet to remove. parts has owners first.
func withoutGarbage(cluster types.UID, parts []*object) []*object {
	alive := sets.New(cluster)
	return slices.DeleteFunc(parts, func(o *object) bool {
		owners := o.GetOwnerReferences()
		isGarbage := len(owners) > 0 && !slices.ContainsFunc(owners, func(ref metav1.OwnerReference) bool {
			return alive.Has(ref.UID) || !isOfCluster(ref)
		})
		if !isGarbage {
			alive.Insert(o.GetUID())
		}
		return isGarbage
	})
}

func isOfCluster(ref metav1.OwnerReference) bool {
	kind := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind)
	return kind.Group == v1alpha1.GroupName || slices.Contains(partKinds(), kind)
}

func readParts(ctx context.Context, c client.Reader, cluster client.ObjectKey) ([]*object, error) {
	var parts []*object
	for _, kind := range partKinds() {
		found, err := list(ctx, c, kind, inventory.Of(cluster)...)
		if err != nil {
			return nil, err
		}
		parts = append(parts, found...)
	}
	return parts, nil
}

func list(ctx context.Context, c client.Reader, kind schema.GroupVersionKind, options ...client.ListOption) ([]*object, error) {
	var found unstructured.UnstructuredList
	found.SetGroupVersionKind(kind)
	if err := c.List(ctx, &found, options...); err != nil {
		return nil, fmt.Errorf("list the %ss: %w", kind.Kind, err)
	}
	objects := make([]*object, len(found.Items))
	for i := range found.Items {
		objects[i] = &found.Items[i]
	}
	return objects, nil
}

// get returns nil if there is no such object.
func get(ctx context.Context, c client.Reader, kind schema.GroupVersionKind, key client.ObjectKey) (*object, error) {
	found := &object{}
	found.SetGroupVersionKind(kind)
	if err := c.Get(ctx, key, found); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return found, nil
}

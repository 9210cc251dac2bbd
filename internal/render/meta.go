package render

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"slipway.dev/slipway/api/v1alpha1"
)

// maxGroupName leaves room in a 63-character label for a template's hash.
const maxGroupName = 52

// GroupName returns the name of a group's KubeadmControlPlane or
// MachineDeployment, with which its machines' names begin.
func GroupName(cluster, group string) string {
	name := cluster + "-" + group
	if len(name) <= maxGroupName {
		return name
	}
	suffix := "-" + digest(name)[:6]
	return strings.TrimRight(name[:maxGroupName-len(suffix)], "-") + suffix
}

// registryAuthName returns the name of the Secret that RegistryAuth renders.
func registryAuthName(cluster string) string { return cluster + "-registry-auth" }

// digest returns a short hash of the values' JSON.
func digest(values ...any) string {
	data, err := json.Marshal(values)
	if err != nil {
		panic(fmt.Sprintf("render: an API type does not encode: %v", err))
	}
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:5])
}

func typeMeta(gv schema.GroupVersion, kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: gv.String(), Kind: kind}
}

func clusterMeta(cluster *v1alpha1.Cluster, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: cluster.Namespace,
		Name:      name,
		Labels:    map[string]string{clusterv1.ClusterNameLabel: cluster.Name},
	}
}

func groupMeta(cluster *v1alpha1.Cluster, group, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: cluster.Namespace, Name: name, Labels: groupLabels(cluster, group)}
}

func groupLabels(cluster *v1alpha1.Cluster, group string) map[string]string {
	return map[string]string{clusterv1.ClusterNameLabel: cluster.Name, v1alpha1.GroupLabel: group}
}

// OwnedBy returns the owners of an object that goes when the cluster does.
func OwnedBy(cluster *v1alpha1.Cluster) []metav1.OwnerReference {
	return []metav1.OwnerReference{{APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.ClusterKind, Name: cluster.Name, UID: cluster.UID}}
}

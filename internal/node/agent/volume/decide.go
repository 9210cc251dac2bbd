package volume

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/internal/node/agent/layout"
)

const (
	// The scheduler and kube-controller-manager set these on a claim.
	selectedNodeAnnotation = "volume.kubernetes.io/selected-node"
	provisionerAnnotation  = "volume.kubernetes.io/storage-provisioner"

	provisionedByAnnotation = "pv.kubernetes.io/provisioned-by"
	// nodeAnnotation names the Node that holds a volume's folder.
	nodeAnnotation = "slipway.dev/node"

	namePrefix = "pvc-"
)

// mustProvision reports whether a claim waits for this node.
func (o Options) mustProvision(claim *corev1.PersistentVolumeClaim) bool {
	return claim.Annotations[provisionerAnnotation] == layout.Provisioner &&
		claim.Annotations[selectedNodeAnnotation] == o.Node &&
		claim.Spec.VolumeName == "" && claim.DeletionTimestamp == nil
}

// mustDelete reports whether a volume was made here and its data is no longer wanted.
func (o Options) mustDelete(volume *corev1.PersistentVolume) bool {
	return volume.Annotations[provisionedByAnnotation] == layout.Provisioner &&
		volume.Annotations[nodeAnnotation] == o.Node &&
		strings.HasPrefix(volume.Name, namePrefix) &&
		volume.Spec.Local != nil && volume.Spec.Local.Path == filepath.Join(o.Dir, volume.Name) &&
		volume.Status.Phase == corev1.VolumeReleased &&
		volume.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimDelete
}

// checkSupported says why a folder on one node cannot serve a claim.
func checkSupported(claim corev1.PersistentVolumeClaimSpec) error {
	var problems []string
	if claim.VolumeMode != nil && *claim.VolumeMode != corev1.PersistentVolumeFilesystem {
		problems = append(problems, "it cannot be a block device (use volumeMode Filesystem)")
	}
	for _, mode := range claim.AccessModes {
		if mode != corev1.ReadWriteOnce && mode != corev1.ReadWriteOncePod {
			problems = append(problems, fmt.Sprintf("it cannot be %s (use ReadWriteOnce)", mode))
		}
	}
	if claim.Selector != nil {
		problems = append(problems, "it has no labels to select (remove spec.selector)")
	}
	if claim.DataSource != nil || claim.DataSourceRef != nil {
		problems = append(problems, "it starts empty (remove the data source)")
	}
	if len(problems) == 0 {
		return nil
	}
	return errors.New("a " + layout.Provisioner + " volume is a folder on one node: " + strings.Join(problems, "; "))
}

// volumeFor names the volume after the claim's UID, so that a second attempt makes the same one.
func (o Options) volumeFor(claim *corev1.PersistentVolumeClaim, class *storagev1.StorageClass, hostname string) *corev1.PersistentVolume {
	name := namePrefix + string(claim.UID)
	return &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{
			Name:        name,
			Annotations: map[string]string{provisionedByAnnotation: layout.Provisioner, nodeAnnotation: o.Node},
		},
		Spec: corev1.PersistentVolumeSpec{
			Capacity:                      corev1.ResourceList{corev1.ResourceStorage: claim.Spec.Resources.Requests[corev1.ResourceStorage]},
			AccessModes:                   claim.Spec.AccessModes,
			StorageClassName:              class.Name,
			MountOptions:                  class.MountOptions,
			PersistentVolumeReclaimPolicy: *class.ReclaimPolicy,
			PersistentVolumeSource:        corev1.PersistentVolumeSource{Local: &corev1.LocalVolumeSource{Path: filepath.Join(o.Dir, name)}},
			ClaimRef: &corev1.ObjectReference{
				APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID,
			},
			NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{
				NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{
					{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{hostname}},
				}}},
			}},
		},
	}
}

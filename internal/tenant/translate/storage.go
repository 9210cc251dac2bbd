package translate

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"slipway.dev/slipway/internal/virtual"
)

const (
	// Provisioner marks the tenant's classes and volumes that stand for the host's.
	Provisioner = "host.slipway.dev"
	// DefaultClass stands for the host's default class.
	DefaultClass = "standard"

	provisionedByAnnotation = "pv.kubernetes.io/provisioned-by"
)

// StorageClass returns the tenant's class of this name, or nil if the host offers none.
func (t Tenant) StorageClass(name string, onHost []storagev1.StorageClass) *storagev1.StorageClass {
	out := &storagev1.StorageClass{
		ObjectMeta:        metav1.ObjectMeta{Name: name},
		Provisioner:       Provisioner,
		ReclaimPolicy:     new(corev1.PersistentVolumeReclaimDelete),
		VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
	}
	i := slices.IndexFunc(onHost, func(class storagev1.StorageClass) bool {
		if name == DefaultClass {
			return virtual.IsDefaultClass(class)
		}
		return class.Name == name && covers(t.Sync.StorageClasses, &class)
	})
	if name == DefaultClass {
		out.Annotations = map[string]string{virtual.DefaultClassAnnotation: "true"}
	} else if i < 0 {
		return nil
	}
	out.AllowVolumeExpansion = new(i >= 0 && isTrue(onHost[i].AllowVolumeExpansion))
	return out
}

// VolumeName names the tenant's volume that stands for a claim's copy.
func VolumeName(claim *corev1.PersistentVolumeClaim) string { return "pvc-" + string(claim.UID) }

// VolumeNameOfCopy is VolumeName of the claim for which a copy was made.
func VolumeNameOfCopy(onHost *corev1.PersistentVolumeClaim) string {
	_, uid := Origin(onHost)
	return "pvc-" + string(uid)
}

// IsRetained reports whether the tenant wants a volume's data to outlast its claim.
func IsRetained(volume *corev1.PersistentVolume) bool {
	return volume.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRetain && volume.DeletionTimestamp == nil
}

// Claim returns a claim's copy, or a Refusal.
func (t Tenant) Claim(in *corev1.PersistentVolumeClaim, classes []storagev1.StorageClass) (*corev1.PersistentVolumeClaim, error) {
	class := ptr.Deref(in.Spec.StorageClassName, "")
	switch {
	case !covers(t.Sync.PersistentVolumeClaims, in):
		return nil, Refuse(ReasonNotSynced, "the cluster's sync settings keep claim %q from the host", in.Name)
	case in.Spec.VolumeName != "" && in.Spec.VolumeName != VolumeName(in), in.Spec.Selector != nil:
		return nil, Refuse(ReasonUnsupported, "claim %q chooses its own volume, and in shared mode only the host provides volumes", in.Name)
	case in.Spec.DataSource != nil, in.Spec.DataSourceRef != nil:
		return nil, Refuse(ReasonUnsupported, "claim %q has a data source, and in shared mode a volume starts empty", in.Name)
	case t.StorageClass(class, classes) == nil:
		return nil, Refuse(ReasonUnsupported, "the host does not offer storage class %q of claim %q", class, in.Name)
	}
	out := &corev1.PersistentVolumeClaim{ObjectMeta: t.meta(in), Spec: corev1.PersistentVolumeClaimSpec{
		AccessModes: in.Spec.AccessModes, VolumeMode: in.Spec.VolumeMode, Resources: in.Spec.Resources,
	}}
	if class != DefaultClass {
		out.Spec.StorageClassName = &class
	}
	out.Annotations[virtual.SelectedNodeAnnotation] = in.Annotations[virtual.SelectedNodeAnnotation]
	return out, nil
}

// Volume returns the tenant's volume for a claim whose copy is bound. It tells nothing of where
// the data is kept, only which nodes reach it. hostname is the label of the claim's selected node.
func (t Tenant) Volume(claim *corev1.PersistentVolumeClaim, onHost *corev1.PersistentVolume, hostname string) *corev1.PersistentVolume {
	affinity := onHost.Spec.NodeAffinity
	if !t.showsLabelsOf(affinity) {
		affinity = &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{hostname}}},
		}}}}
	}
	return &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: VolumeName(claim), Annotations: map[string]string{provisionedByAnnotation: Provisioner}},
		Spec: corev1.PersistentVolumeSpec{
			Capacity:                      onHost.Spec.Capacity,
			AccessModes:                   claim.Spec.AccessModes,
			VolumeMode:                    claim.Spec.VolumeMode,
			StorageClassName:              ptr.Deref(claim.Spec.StorageClassName, ""),
			PersistentVolumeReclaimPolicy: corev1.PersistentVolumeReclaimDelete,
			PersistentVolumeSource:        corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: Provisioner, VolumeHandle: string(claim.UID)}},
			ClaimRef:                      &corev1.ObjectReference{APIVersion: "v1", Kind: string(ClaimKind), Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID},
			NodeAffinity:                  affinity,
		},
	}
}

// IsVolume reports whether Volume made a tenant's volume.
func IsVolume(volume *corev1.PersistentVolume) bool {
	return volume.Annotations[provisionedByAnnotation] == Provisioner
}

func (t Tenant) showsLabelsOf(affinity *corev1.VolumeNodeAffinity) bool {
	if affinity == nil || affinity.Required == nil {
		return true
	}
	for _, term := range affinity.Required.NodeSelectorTerms {
		if slices.ContainsFunc(term.MatchExpressions, func(r corev1.NodeSelectorRequirement) bool { return !t.showsLabel(r.Key) }) {
			return false
		}
	}
	return true
}

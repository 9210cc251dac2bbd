package virtual

import storagev1 "k8s.io/api/storage/v1"

// Kubernetes' own annotations.
const (
	// SelectedNodeAnnotation is where a scheduler wants a claim's volume.
	SelectedNodeAnnotation = "volume.kubernetes.io/selected-node"
	// DefaultClassAnnotation is "true" on the class of the claims that name none.
	DefaultClassAnnotation = "storageclass.kubernetes.io/is-default-class"
)

// IsDefaultClass reports whether claims that name no class get this one.
func IsDefaultClass(class storagev1.StorageClass) bool {
	return class.Annotations[DefaultClassAnnotation] == "true"
}

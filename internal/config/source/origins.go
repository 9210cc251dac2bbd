package source

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/config/yamldoc"
)

// Origins says where the fields of a native object came from.
type Origins map[string]origin

type origin struct {
	Place
	sameShape bool
}

// newOrigins starts with a whole document as the origin of everything.
func newOrigins(doc *Document) Origins {
	o := Origins{}
	o.From("", doc.At(""))
	o.Copied("metadata", doc.At("metadata"))
	return o
}

// From records that a native field, and all below it, was made from a place.
func (o Origins) From(native string, p Place) { o[native] = origin{p, false} }

// Copied is From for a field whose children keep their names.
func (o Origins) Copied(native string, p Place) { o[native] = origin{p, true} }

// Locate returns the place that a native field came from.
func (o Origins) Locate(native string) Place {
	for prefix := native; ; prefix = yamldoc.Parent(prefix) {
		if origin, ok := o[prefix]; ok {
			if origin.sameShape {
				origin.Path += native[len(prefix):]
			}
			return origin.Place
		}
	}
}

// Report records what the native rules found, each at its origin.
func (o Origins) Report(class Class, errs field.ErrorList) {
	for _, err := range errs {
		message := err.ErrorBody()
		if err.Type == field.ErrorTypeForbidden {
			message = err.Detail
		}
		o.Locate(err.Field).Report(class, "%s", message)
	}
}

// Cluster is a native Cluster, not yet defaulted, and where its fields came from.
type Cluster struct {
	*v1alpha1.Cluster
	Origins
}

// NewCluster starts a Cluster for a document.
func NewCluster(doc *Document, meta metav1.ObjectMeta) Cluster {
	return Cluster{&v1alpha1.Cluster{ObjectMeta: UsersMeta(meta)}, newOrigins(doc)}
}

// Policy is a native ClusterPolicy, not yet defaulted, and where its fields came from.
type Policy struct {
	*v1alpha1.ClusterPolicy
	Origins
}

// NewPolicy starts a ClusterPolicy for a document.
func NewPolicy(doc *Document, meta metav1.ObjectMeta) Policy {
	if meta.Namespace != "" {
		doc.At("metadata.namespace").Notef("is left out, because a policy belongs to no namespace")
		meta.Namespace = ""
	}
	return Policy{&v1alpha1.ClusterPolicy{ObjectMeta: UsersMeta(meta)}, newOrigins(doc)}
}

// Overrides tells a converter what the command line replaces afterwards.
type Overrides struct {
	Rehearsal, Version, ControlPlanes bool
}

// Object is a Kubernetes object whose status is of no interest.
type Object[Spec any] struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        metav1.ObjectMeta    `json:"metadata"`
	Spec            Spec                 `json:"spec"`
	Status          runtime.RawExtension `json:"status"`
}

// UsersMeta returns metadata without what an API server or kubectl added.
func UsersMeta(meta metav1.ObjectMeta) metav1.ObjectMeta {
	delete(meta.Annotations, corev1.LastAppliedConfigAnnotation)
	return metav1.ObjectMeta{Name: meta.Name, Namespace: meta.Namespace, Labels: meta.Labels, Annotations: meta.Annotations}
}

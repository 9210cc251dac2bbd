package identity

import (
	"maps"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
)

func annotated(annotations map[string]string) *v1alpha1.Cluster {
	return &v1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Annotations: annotations}}
}

func TestAFileFromAnotherClusterTakesThisOnesIdentity(t *testing.T) {
	old := annotated(map[string]string{v1alpha1.PinsAnnotation: "{}"})
	Assign(old)
	file := annotated(map[string]string{
		v1alpha1.IDAnnotation: NewID(), v1alpha1.PinsAnnotation: "other", v1alpha1.RendererAnnotation: "0",
		v1alpha1.PowerAnnotation: v1alpha1.PowerOff, v1alpha1.RequestAnnotation: "x", "note": "mine",
	})
	Forget(file)
	Inherit(file, old)
	Assign(file)
	old.Annotations["note"] = "mine"
	if !maps.Equal(file.Annotations, old.Annotations) {
		t.Errorf("got %v, want %v", file.Annotations, old.Annotations)
	}
}

func TestAnIDIsSafeInAFileName(t *testing.T) {
	for id, valid := range map[string]bool{NewID(): true, "": false, "../../etc/": false, "ABCDEFGHIJ": false, "abcdefghij\n": false} {
		if errs := Validate(annotated(map[string]string{v1alpha1.IDAnnotation: id})); (len(errs) == 0) != valid {
			t.Errorf("%q: %v", id, errs)
		}
	}
}

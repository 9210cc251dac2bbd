package volume

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestCheckSupportedNamesWhatItCannotDo(t *testing.T) {
	for want, claim := range map[string]corev1.PersistentVolumeClaimSpec{
		"block device":  {VolumeMode: new(corev1.PersistentVolumeBlock)},
		"ReadOnlyMany":  {AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce, corev1.ReadOnlyMany}},
		"spec.selector": {Selector: &metav1.LabelSelector{}},
		"data source":   {DataSourceRef: &corev1.TypedObjectReference{}},
	} {
		if err := checkSupported(claim); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error about %s", err, want)
		}
	}
}

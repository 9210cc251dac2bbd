package crd_test

import (
	"os"
	"path/filepath"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/internal/controller"
	"slipway.dev/slipway/internal/controller/crd"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/kit"
	"slipway.dev/slipway/internal/testkit/must"
)

func TestMain(m *testing.M) { os.Exit(testkit.RunIsolated(m, kit.PrepareAPIServer)) }

// The fixtures are objects from the plane of a running cluster, less the metadata that a server assigns, and with no
// real token. The API server must keep all of each under today's CRDs, and so must the Go type that a controller edits.
func TestStoredObjectsOpen(t *testing.T) {
	c, err := client.New(kit.APIServer(t), client.Options{Scheme: controller.Scheme(), FieldValidation: metav1.FieldValidationStrict})
	must.Succeed(t, err)
	crds, err := crd.Install(t.Context(), c)
	must.Succeed(t, err)
	unseen := sets.New[schema.GroupKind]()
	for _, installed := range crds {
		unseen.Insert(schema.GroupKind{Group: installed.Spec.Group, Kind: installed.Spec.Names.Kind})
	}
	files, err := filepath.Glob("testdata/v1alpha1/*.json")
	must.Succeed(t, err)
	t.Run("each", func(t *testing.T) {
		for _, file := range files {
			stored := &unstructured.Unstructured{}
			must.Succeed(t, stored.UnmarshalJSON(testkit.Fixture(t, file)))
			unseen.Delete(stored.GroupVersionKind().GroupKind())
			t.Run(filepath.Base(file), func(t *testing.T) {
				t.Parallel() // For a while, an API server delays each create of a new kind.
				live := stored.DeepCopy()
				must.Succeed(t, c.Create(t.Context(), live))
				if status, has := stored.Object["status"]; has && live.Object["status"] == nil { // A create leaves a subresource out.
					live.Object["status"] = status
					must.Succeed(t, c.Status().Update(t.Context(), live))
				}
				testkit.OpenedWhole(t, file, live)

				typed, err := c.Scheme().New(live.GroupVersionKind())
				must.Succeed(t, err)
				must.Succeed(t, runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, typed))
				testkit.OpenedWhole(t, file, typed)
			})
		}
	})
	if unseen.Len() > 0 {
		t.Errorf("there is no fixture for %v", unseen.UnsortedList())
	}
}

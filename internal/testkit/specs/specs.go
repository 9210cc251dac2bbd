// Package specs makes Clusters for tests, as the command line would hand them on.
package specs

import (
	"encoding/json"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/identity"
	"slipway.dev/slipway/internal/kubeversion"
	"slipway.dev/slipway/internal/pins"
	"slipway.dev/slipway/internal/spec"
)

// Defaulted returns the Cluster "demo" with a spec given as YAML. It may be invalid.
func Defaulted(t testing.TB, text string) *v1alpha1.Cluster {
	t.Helper()
	cluster := &v1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "demo"}}
	if err := yaml.UnmarshalStrict([]byte(text), &cluster.Spec); err != nil {
		t.Fatal(err)
	}
	spec.Default(cluster)
	return cluster
}

// Pinned is Defaulted for a valid spec, with an identity and pins.
func Pinned(t testing.TB, text string) *v1alpha1.Cluster {
	t.Helper()
	cluster := Defaulted(t, text)
	identity.Assign(cluster)
	return Pin(t, cluster)
}

// Pin checks a Cluster, and pins its versions to imaginary bundles. The versions
// are a fixed set, so that a new patch release changes no golden file.
func Pin(t testing.TB, cluster *v1alpha1.Cluster) *v1alpha1.Cluster {
	t.Helper()
	if errs := append(spec.Validate(cluster), spec.Blockers(cluster)...); len(errs) > 0 {
		t.Fatalf("the test's spec is invalid: %v", errs)
	}
	old, err := pins.Of(cluster)
	if err != nil {
		t.Fatal(err)
	}
	chosen, err := pins.Choose(cluster, old, kubeversion.Set{
		{Minor: 31, Patch: 4}, {Minor: 32, Patch: 3}, {Minor: 33, Patch: 4}, {Minor: 34, Patch: 0}, {Minor: 34, Patch: 3},
	})
	if err == nil {
		err = chosen.Fill(func(v kubeversion.Version) (string, error) { return "bundle-" + v.String(), nil })
	}
	if err != nil {
		t.Fatal(err)
	}
	chosen.StoreIn(cluster)
	return cluster
}

// Edit returns a defaulted copy of a Cluster with fields of its spec set. Each
// edit is a path and a YAML value, such as "workers.0.machine.cpus=4". The value
// null removes a field, and the index "-" appends to a list.
func Edit(t testing.TB, cluster *v1alpha1.Cluster, edits ...string) *v1alpha1.Cluster {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatalf("editing %q: %v", edits, err)
		}
	}
	document, err := json.Marshal(cluster.Spec)
	check(err)
	options := jsonpatch.NewApplyOptions()
	options.EnsurePathExistsOnAdd = true
	for _, edit := range edits {
		field, text, _ := strings.Cut(edit, "=")
		value, err := yaml.YAMLToJSON([]byte(text))
		check(err)
		op := `"add"`
		if string(value) == "null" {
			op = `"remove"`
		}
		patch := jsonpatch.Patch{{
			"op":    new(json.RawMessage(op)),
			"path":  new(json.RawMessage(`"/` + strings.ReplaceAll(field, ".", "/") + `"`)),
			"value": new(json.RawMessage(value)),
		}}
		document, err = patch.ApplyWithOptions(document, options)
		check(err)
	}
	edited := cluster.DeepCopy()
	edited.Spec = v1alpha1.ClusterSpec{}
	check(yaml.UnmarshalStrict(document, &edited.Spec))
	spec.Default(edited)
	return edited
}

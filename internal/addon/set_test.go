package addon

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/testkit/must"
)

var secretAddon = v1alpha1.Addon{Name: "db", SecretRef: &v1alpha1.SecretReference{Name: "manifests"}}

func TestFromSpecKeepsOrderAndText(t *testing.T) {
	a := secretAddon
	a.Manifests = []runtime.RawExtension{{Raw: []byte(`{"apiVersion":"v1","kind":"Namespace","metadata":{"name":"first"}}`)}}
	set, err := fromSpec(a, &corev1.Secret{Data: map[string][]byte{
		"b": []byte("{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: Secret, metadata: {name: last}}]}"),
		"a": []byte("# only a comment\r\n--- # note\r\n{apiVersion: v1, kind: Service, metadata: {name: second}}\r\n--- \n" +
			"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: third}\ndata:\n  pem: |\n    -----BEGIN X-----\n    ---\n"),
	}})
	must.Succeed(t, err)
	var names []string
	for _, object := range set.Objects {
		names = append(names, object.GetName())
	}
	if diff := cmp.Diff([]string{"first", "second", "third", "last"}, names); diff != "" {
		t.Fatal(diff)
	}
	if diff := cmp.Diff(map[string]any{"pem": "-----BEGIN X-----\n---\n"}, set.Objects[2].Object["data"]); diff != "" {
		t.Error(diff)
	}
}

func TestFromSpecQuotesNoSecret(t *testing.T) {
	for _, text := range []string{
		"hunter2", "a: *hunter2", "--- hunter2", "[hunter2]", "password: hunter2",
		"{kind: List, items: hunter2}", "{kind: List, items: [hunter2]}", "{apiVersion: a/b/hunter2, kind: A, metadata: {name: a}}",
	} {
		_, err := fromSpec(secretAddon, &corev1.Secret{Data: map[string][]byte{"a.yaml": []byte(text)}})
		wantError(t, err, true, "add-on db: Secret manifests, key a.yaml: document 1")
	}
	_, err := fromSpec(secretAddon, nil)
	wantError(t, err, false, "Secret manifests is missing")
}

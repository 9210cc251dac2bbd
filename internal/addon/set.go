package addon

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
)

// Set is one add-on's objects.
type Set struct {
	Name    string
	Objects []*unstructured.Unstructured
	// Confidential keeps the API server's messages, which quote values, out of errors.
	Confidential bool
}

// Sets returns all of a cluster's add-ons: the built-in ones, then the spec's. secret returns nil for a missing Secret.
func Sets(builtin []client.Object, wanted []v1alpha1.Addon, secret func(*v1alpha1.SecretReference) (*corev1.Secret, error)) ([]Set, error) {
	own, err := FromObjects("slipway.builtin", builtin)
	if err != nil {
		return nil, err
	}
	sets := []Set{own}
	for _, a := range wanted {
		var found *corev1.Secret
		if a.SecretRef != nil {
			if found, err = secret(a.SecretRef); err != nil {
				return nil, err
			}
		}
		set, err := fromSpec(a, found)
		if err != nil {
			return nil, err
		}
		sets = append(sets, set)
	}
	return sets, nil
}

// FromObjects makes a Set of typed objects that have their TypeMeta set.
func FromObjects(name string, objs []client.Object) (Set, error) {
	set := Set{Name: name}
	for i, obj := range objs {
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj.DeepCopyObject())
		if err == nil {
			err = set.add(content)
		}
		if err != nil {
			return Set{}, fmt.Errorf("add-on %s: object %d: %w", name, i+1, err)
		}
	}
	return set, nil
}

// fromSpec makes a Set of an add-on's manifests, followed by the YAML documents
// in secret's values in the order of their keys. secret is nil for an add-on
// without a secretRef.
func fromSpec(a v1alpha1.Addon, secret *corev1.Secret) (Set, error) {
	set := Set{Name: a.Name, Confidential: a.SecretRef != nil}
	for i, manifest := range a.Manifests {
		document, err := manifest.MarshalJSON()
		if err == nil {
			err = set.addDocument(document)
		}
		if err != nil {
			return Set{}, permanentError{fmt.Errorf("add-on %s: manifests[%d]: %w", a.Name, i, err)}
		}
	}
	if a.SecretRef == nil {
		return set, nil
	}
	if secret == nil {
		return Set{}, fmt.Errorf("add-on %s: the Secret %s is missing; create it in the Cluster's namespace", a.Name, a.SecretRef.Name)
	}
	for _, key := range slices.Sorted(maps.Keys(secret.Data)) {
		if err := set.addStream(secret.Data[key]); err != nil {
			return Set{}, permanentError{fmt.Errorf("add-on %s: Secret %s, key %s: %w", a.Name, a.SecretRef.Name, key, err)}
		}
	}
	return set, nil
}

// errNotAnObject stands in for the parsers' errors, which quote their input.
var errNotAnObject = errors.New("it is not a Kubernetes object in valid YAML")

func (s *Set) addStream(stream []byte) error {
	reader := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(stream)))
	for number := 1; ; number++ {
		document, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("document %d: %w", number, errNotAnObject)
		}
		if err := s.addDocument(document); err != nil {
			return fmt.Errorf("document %d: %w", number, err)
		}
	}
}

func (s *Set) addDocument(document []byte) error {
	var content map[string]any
	if err := utilyaml.Unmarshal(document, &content); err != nil {
		return errNotAnObject
	}
	if len(content) == 0 {
		return nil
	}
	return s.add(content)
}

func (s *Set) add(content map[string]any) error {
	object := &unstructured.Unstructured{Object: content}
	if items, ok := content["items"]; ok && strings.HasSuffix(object.GetKind(), "List") {
		return s.addItems(items)
	}
	if object.GroupVersionKind().Version == "" || object.GetKind() == "" || object.GetName() == "" {
		return errors.New("an object needs an apiVersion, a kind and a metadata.name")
	}
	// These are the server's, and would make it refuse an object exported from another cluster.
	delete(content, "status")
	for _, field := range []string{"creationTimestamp", "generation", "managedFields", "resourceVersion", "uid"} {
		unstructured.RemoveNestedField(content, "metadata", field)
	}
	if annotations, _, _ := unstructured.NestedFieldNoCopy(content, "metadata", "annotations"); annotations == nil {
		unstructured.RemoveNestedField(content, "metadata", "annotations")
	}
	s.Objects = append(s.Objects, object)
	return nil
}

func (s *Set) addItems(items any) error {
	list, ok := items.([]any)
	if !ok && items != nil {
		return errors.New("a List's items must be a list")
	}
	for i, item := range list {
		content, _ := item.(map[string]any)
		if err := s.add(content); err != nil {
			return fmt.Errorf("items[%d]: %w", i, err)
		}
	}
	return nil
}

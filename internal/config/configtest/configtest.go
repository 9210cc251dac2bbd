// Package configtest holds the tests that every converter must pass.
package configtest

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	kubeyaml "sigs.k8s.io/yaml"

	"slipway.dev/slipway/internal/config"
	"slipway.dev/slipway/internal/config/yamldoc"
	"slipway.dev/slipway/internal/testkit"
)

// Load reads text as standard input, in an empty environment.
func Load(text string, o config.Options) (*config.Result, error) {
	o.Stdin, o.Getenv = strings.NewReader(text), func(string) string { return "" }
	return config.Load([]string{"-"}, o)
}

// Print returns a result's objects as convert prints them.
func Print(t testing.TB, r *config.Result) string {
	t.Helper()
	var out strings.Builder
	add := func(object any) {
		data, err := kubeyaml.Marshal(object)
		if err != nil {
			t.Fatal(err)
		}
		out.WriteString("---\n" + string(data))
	}
	for _, cluster := range r.Clusters {
		add(cluster)
	}
	for _, policy := range r.Policies {
		add(policy)
	}
	return out.String()
}

// Samples returns the text of the files in a folder that are not golden files, by path.
func Samples(t testing.TB, pattern string) map[string]string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("%s matches nothing: %v", pattern, err)
	}
	samples := map[string]string{}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if !strings.HasSuffix(path, ".native.yaml") {
			samples[path] = string(data)
		}
	}
	return samples
}

// Golden compares the conversion of each sample in testdata, and its warnings,
// with the file NAME.native.yaml. The samples write hunter2 for each secret.
func Golden(t *testing.T) {
	t.Helper()
	for path, text := range Samples(t, "testdata/*.yaml") {
		result, err := Load(text, config.Options{})
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		var out bytes.Buffer
		for _, warning := range result.Warnings {
			fmt.Fprintf(&out, "# %s: line %d: %s: %s\n", warning.Class, warning.Line, warning.Path, warning.Message)
		}
		if out.WriteString(Print(t, result)); strings.Contains(out.String(), "hunter2") {
			t.Errorf("%s: a secret is shown", path)
		}
		testkit.Golden(t, strings.TrimSuffix(path, ".yaml")+".native.yaml", out.Bytes())
	}
}

// Refusal is an edit that makes a sample invalid, and a part of the error that it must give.
type Refusal struct{ Old, New, Want string }

// Refuses checks that each edit of a sample gives exactly one error, the wanted one.
func Refuses(t *testing.T, path string, refusals []Refusal) {
	t.Helper()
	text := Samples(t, path)[path]
	for _, r := range refusals {
		if !strings.Contains(text, r.Old) {
			t.Fatalf("%s has no %q", path, r.Old)
		}
		_, err := Load(strings.Replace(text, r.Old, r.New, 1), config.Options{})
		if err == nil || !strings.Contains(err.Error(), r.Want) || strings.Contains(err.Error(), "\n") || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("with %q: got\n%v\nwant one error with %q", r.New, err, r.Want)
		}
	}
}

// Reading is a valid file, and what its warnings and its conversion must and must not hold.
// A warning is shown as its class, path and message.
type Reading struct {
	Text      string
	Want, Not []string
}

// Reads checks each Reading, after putting the header before it.
func Reads(t *testing.T, header string, readings map[string]Reading) {
	t.Helper()
	for name, r := range readings {
		t.Run(name, func(t *testing.T) {
			result, err := Load(header+r.Text, config.Options{})
			if err != nil {
				t.Fatal(err)
			}
			var out strings.Builder
			for _, warning := range result.Warnings {
				fmt.Fprintf(&out, "%s: %s: %s\n", warning.Class, warning.Path, warning.Message)
			}
			got := out.String() + Print(t, result)
			for _, part := range slices.Concat(r.Want, r.Not) {
				if want := slices.Contains(r.Want, part); strings.Contains(got, part) != want {
					t.Errorf("holding %q should be %t:\n%s", part, want, got)
				}
			}
		})
	}
}

// NothingDropped checks every field of a peer's types, which are given by kind.
// A sample in testdata must set it, and either a warning names it or changing
// it changes the outcome. exempt matches the fields that carry no meaning.
func NothingDropped(t *testing.T, root string, types map[string]reflect.Type, exempt *regexp.Regexp) {
	t.Helper()
	pending := map[string]bool{}
	for kind, typ := range types {
		for _, path := range leaves(typ, root) {
			if name := kind + " " + path; !exempt.MatchString(name) {
				pending[name] = true
			}
		}
	}
	for _, text := range Samples(t, "testdata/*.yaml") {
		documents, _ := new(yamldoc.Parser).Parse([]byte(text))
		before, warnings := outcome(t, documents)
		for _, document := range documents {
			kind := yamldoc.Text(document, "kind")
			walk(document, "", func(node *yaml.Node, path string) {
				name := kind + " " + anyIndex.ReplaceAllString(path, "[]")
				if !pending[name] {
					return
				}
				original := *node
				mutate(node)
				after, _ := outcome(t, documents)
				*node = original
				if after != before || namesField(warnings, kind, path) {
					delete(pending, name)
				}
			})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(pending)) {
		t.Errorf("%s is in no sample, or is dropped in silence", name)
	}
}

var anyIndex = regexp.MustCompile(`\[\d+\]`)

// leaves returns the paths of a type's fields. Kubernetes' own types are copied whole, so they count as one.
func leaves(t reflect.Type, path string) (paths []string) {
	switch {
	case t.Kind() == reflect.Pointer:
		return leaves(t.Elem(), path)
	case t.Kind() == reflect.Slice:
		return leaves(t.Elem(), path+"[]")
	case t.Kind() != reflect.Struct || t.NumField() == 0 || strings.HasPrefix(t.PkgPath(), "k8s.io/"):
		return []string{path}
	}
	for name, field := range yamldoc.Fields(t) {
		paths = append(paths, leaves(field.Type, yamldoc.Child(path, name))...)
	}
	return paths
}

func walk(node *yaml.Node, path string, visit func(*yaml.Node, string)) {
	visit(node, path)
	for key, value := range yamldoc.Pairs(node) {
		walk(value, yamldoc.Child(path, key.Value), visit)
	}
	if node.Kind == yaml.SequenceNode {
		for i, item := range node.Content {
			walk(item, yamldoc.Index(path, i), visit)
		}
	}
}

// mutate changes a value, to a valid one where it can: an error would only show that it is checked.
func mutate(node *yaml.Node) {
	switch node.ShortTag() {
	case "!!bool":
		node.Value = strconv.FormatBool(node.Value != "true")
	case "!!int":
		n, _ := strconv.Atoi(node.Value) // Any other number will do for 0400.
		node.Value = strconv.Itoa(n + 2)
	case "!!str", "!!float":
		if i := strings.LastIndexAny(node.Value, "012345678"); i >= 0 {
			node.Value = node.Value[:i] + string(node.Value[i]+1) + node.Value[i+1:]
		} else {
			node.Value += "x"
		}
	default:
		*node = yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null", Value: "null"}
	}
}

func outcome(t *testing.T, documents []*yaml.Node) (string, config.Diagnostics) {
	t.Helper()
	var text strings.Builder
	for _, document := range documents {
		text.WriteString("--- " + string(yamldoc.JSON(document)) + "\n")
	}
	result, err := Load(text.String(), config.Options{})
	if err != nil {
		return err.Error(), nil //nolint:nilerr // A refusal is an outcome too.
	}
	return Print(t, result) + result.Warnings.Error(), result.Warnings
}

// namesField reports whether a field, or the one that holds it, is reported as left out.
func namesField(warnings config.Diagnostics, kind, path string) bool {
	return slices.ContainsFunc(warnings, func(d config.Diagnostic) bool {
		named := strings.TrimPrefix(d.Path, kind+" ")
		isLeftOut := strings.HasPrefix(d.Message, "not supported") || strings.HasPrefix(d.Message, "is left out")
		return isLeftOut && (named == path || named == yamldoc.Parent(path))
	})
}

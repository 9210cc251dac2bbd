package kubeadmpatch

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"go.yaml.in/yaml/v3"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/config/yamldoc"
)

// step is a whole merge patch, or one operation of a JSON patch.
type step struct {
	merge object

	Op    string `json:"op"`
	Path  string `json:"path"`
	From  string `json:"from,omitempty"`
	Value any    `json:"value"`
}

func parse(patch v1alpha1.KubeadmPatch) ([]step, error) {
	node, err := yamldoc.ParseOne(patch.Patch)
	if err != nil {
		return nil, err
	}
	var steps []step
	if patch.Type == v1alpha1.PatchJSON {
		steps, err = parseOperations(node)
	} else {
		steps, err = parseMerge(node, patch.Target)
	}
	errs := []error{err}
	for _, step := range steps {
		errs = append(errs, checkOwned(patch.Target, step.touched()))
	}
	return steps, errors.Join(errs...)
}

func parseMerge(node *yaml.Node, target v1alpha1.KubeadmPatchTarget) ([]step, error) {
	merge, ok := yamldoc.Value(node).(object)
	if !ok {
		return nil, errors.New("a merge patch must be a mapping; a list of operations needs the type json")
	}
	if kind := yamldoc.Text(node, "kind"); kind != "" && kind != string(target) {
		return nil, fmt.Errorf("kind: is %q, but the patch's target is %s", kind, target)
	}
	for _, header := range []string{"apiVersion", "kind", "metadata"} {
		delete(merge, header)
	}
	return []step{{merge: merge}}, argumentsToMaps(merge)
}

func parseOperations(node *yaml.Node) ([]step, error) {
	if node.Kind != yaml.SequenceNode {
		return nil, errors.New("a JSON patch must be a list of operations, each with op and path")
	}
	if len(node.Content) > MaxItems {
		return nil, fmt.Errorf("a JSON patch has more than the limit of %d operations", MaxItems)
	}
	var steps []step
	for i, item := range node.Content {
		s := step{Op: yamldoc.Text(item, "op"), Path: yamldoc.Text(item, "path"), From: yamldoc.Text(item, "from")}
		value := yamldoc.Find(item, "value")
		if value != nil {
			s.Value = yamldoc.Value(value)
		}
		switch {
		case !slices.Contains([]string{"add", "remove", "replace", "move", "copy", "test"}, s.Op):
			return nil, fmt.Errorf("operation %d: op is %q; it must be add, remove, replace, move, copy or test", i, s.Op)
		case !strings.HasPrefix(s.Path, "/"):
			return nil, fmt.Errorf("operation %d: path is %q; it must start with /", i, s.Path)
		case value == nil && (s.Op == "add" || s.Op == "replace" || s.Op == "test"):
			return nil, fmt.Errorf("operation %d: %s needs a value", i, s.Op)
		}
		if err := s.addressByName(); err != nil {
			return nil, fmt.Errorf("operation %d: %w", i, err)
		}
		// Which fields Slipway has set already is not for the user to know.
		if keys := split(s.Path); s.Op == "replace" && !isIndex(keys[len(keys)-1]) {
			s.Op = "add"
		}
		steps = append(steps, s)
	}
	return steps, nil
}

// addressByName turns an operation on a v1beta4 list of arguments into one on the map.
func (s *step) addressByName() error {
	keys := split(s.Path)
	at := slices.IndexFunc(keys, isArguments)
	if at < 0 || at == len(keys)-1 || !isIndex(keys[at+1]) {
		return nil
	}
	name, value, ok := argument(s.Value)
	if !ok || s.Op != "add" || at != len(keys)-2 {
		return fmt.Errorf("%s: the order of arguments is not fixed; add {name, value}, or use the path %s/NAME", s.Path, join(keys[:at+1]))
	}
	s.Path, s.Value = join(append(keys[:at+1], name)), value
	return nil
}

// touched returns the step as a tree of the fields that it changes.
func (s step) touched() object {
	if s.merge != nil {
		return s.merge
	}
	tree := object{}
	if s.Op == "move" {
		set(tree, split(s.From), nil)
	}
	if s.Op != "test" {
		set(tree, split(s.Path), s.Value)
	}
	return tree
}

func (s step) apply(tree object) (object, error) {
	var data []byte
	var err error
	if s.merge != nil {
		data, err = jsonpatch.MergePatch(encode(tree), encode(s.merge))
	} else if data, err = s.operate(encode(tree)); err != nil {
		err = fmt.Errorf("%s %s: %w", s.Op, s.Path, err)
	}
	if err != nil {
		return nil, err
	}
	if tree, err = decode(data); err != nil {
		return nil, err
	}
	return tree, argumentsToMaps(tree)
}

func (s step) operate(doc []byte) ([]byte, error) {
	// The library pads a missing list up to the index.
	for _, key := range split(s.Path) {
		if n, ok := index(key); ok && (n < 0 || n >= yamldoc.MaxItems) {
			return nil, fmt.Errorf("the index %s is out of range", key)
		}
	}
	operation, err := jsonpatch.DecodePatch(encode([]step{s}))
	if err != nil {
		return nil, err
	}
	patched, err := operation.ApplyWithOptions(doc, &jsonpatch.ApplyOptions{EnsurePathExistsOnAdd: true, AllowMissingPathOnRemove: true})
	if len(patched) > yamldoc.MaxBytes {
		return nil, errors.New("the document grows too large")
	}
	return patched, err
}

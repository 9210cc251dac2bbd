package yamldoc

import (
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v3"
)

// Pairs yields a mapping's keys and values, and nothing for any other node.
func Pairs(node *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		if node == nil || node.Kind != yaml.MappingNode {
			return
		}
		for pair := range slices.Chunk(node.Content, 2) {
			if !yield(pair[0], pair[1]) {
				return
			}
		}
	}
}

// Pair returns a mapping's key of that name and its value, or nils.
func Pair(node *yaml.Node, name string) (key, value *yaml.Node) {
	for key, value := range Pairs(node) {
		if key.Value == name {
			return key, value
		}
	}
	return nil, nil
}

// Find follows keys down from a node. It returns nil when one is missing.
func Find(node *yaml.Node, keys ...string) *yaml.Node {
	for _, key := range keys {
		_, node = Pair(node, key)
	}
	return node
}

// Take removes and returns what the keys lead to, or nil. Mappings that this
// leaves empty go too.
func Take(node *yaml.Node, keys ...string) *yaml.Node {
	key, value := Pair(node, keys[0])
	taken := value
	if len(keys) > 1 {
		taken = Take(value, keys[1:]...)
	}
	if taken != nil && (taken == value || len(value.Content) == 0) {
		i := slices.Index(node.Content, key)
		node.Content = slices.Delete(node.Content, i, i+2)
	}
	return taken
}

// Text returns the scalar that the keys lead to, or "".
func Text(node *yaml.Node, keys ...string) string {
	if node = Find(node, keys...); IsNull(node) {
		return ""
	}
	return node.Value
}

// IsNull reports whether a node is absent or has no value.
func IsNull(node *yaml.Node) bool {
	return node == nil || node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null"
}

// Value returns a node as maps, lists and scalars that encode as JSON. Numbers
// keep their spelling, and the values of labels and annotations are text.
func Value(node *yaml.Node) any { return value(node, "") }

func value(node *yaml.Node, name string) any {
	switch node.Kind {
	case yaml.MappingNode:
		object := map[string]any{}
		for key, child := range Pairs(node) {
			switch {
			case holdsText(name) && child.Kind == yaml.ScalarNode:
				object[key.Value] = Text(child)
			case name == "metadata":
				object[key.Value] = value(child, "metadata."+key.Value)
			default:
				object[key.Value] = value(child, key.Value)
			}
		}
		return object
	case yaml.SequenceNode:
		list := make([]any, len(node.Content))
		for i, item := range node.Content {
			list[i] = value(item, "")
		}
		return list
	default:
		return scalar(node)
	}
}

// holdsText reports whether a mapping of this name holds labels or annotations,
// or selects by them.
func holdsText(name string) bool {
	return slices.Contains([]string{"metadata.labels", "metadata.annotations", "matchLabels", "nodeSelector", "selector"}, name)
}

func scalar(node *yaml.Node) any {
	switch node.ShortTag() {
	case "!!null":
		return nil
	case "!!bool":
		return strings.EqualFold(node.Value, "true")
	case "!!int", "!!float":
		if _, err := strconv.ParseFloat(node.Value, 64); err == nil && json.Valid([]byte(node.Value)) {
			return json.Number(node.Value)
		}
		var number any // Such as 0644 or .5, which JSON spells differently.
		if node.Decode(&number) == nil {
			if text, err := json.Marshal(number); err == nil {
				return json.Number(text)
			}
		}
	}
	return node.Value
}

// JSON returns a node's Value as JSON.
func JSON(node *yaml.Node) []byte {
	data, _ := json.Marshal(Value(node)) // Value makes nothing that JSON lacks.
	return data
}

// Child returns the path of a field. Paths are spelt as Kubernetes spells them.
func Child(path, name string) string {
	if path == "" {
		return name
	}
	return path + "." + name
}

// Index returns the path of a list's item or a map's value.
func Index[T int | string](path string, index T) string { return fmt.Sprintf("%s[%v]", path, index) }

// Parent returns a path without its last step.
func Parent(path string) string {
	separator := "."
	if strings.HasSuffix(path, "]") {
		separator = "["
	}
	return path[:max(strings.LastIndex(path, separator), 0)]
}

// Nearest returns the name that word is most likely a misspelling of, or "".
func Nearest(word string, names []string) string {
	word = strings.ToLower(brief(word))
	best, least := "", max(2, len(word)/3)+1
	for _, name := range names {
		lower := strings.ToLower(name)
		distance := levenshtein.ComputeDistance(word, lower)
		if len(word) > 3 && len(lower) > 3 && (strings.Contains(lower, word) || strings.Contains(word, lower)) {
			distance = min(distance, 2)
		}
		if distance < least && distance < len(word) {
			best, least = name, distance
		}
	}
	return best
}

// brief keeps a huge key or value from making huge messages.
func brief(text string) string {
	const longest = 256
	if len(text) <= longest {
		return text
	}
	return strings.ToValidUTF8(text[:longest], "") + "…"
}

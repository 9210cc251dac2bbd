package kubeadmpatch

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"
)

// object is a JSON object. Patches are untyped by nature; the result is decoded strictly.
type object = map[string]any

func encode(value any) []byte {
	data, _ := json.Marshal(value) // Trees come from JSON or from yamldoc.Value.
	return data
}

func decode(data []byte) (tree object, err error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	err = decoder.Decode(&tree)
	return tree, err
}

func get(tree object, keys []string) (any, bool) {
	value, ok := tree[keys[0]]
	if len(keys) == 1 {
		return value, ok
	}
	child, _ := value.(object)
	return get(child, keys[1:])
}

func set(tree object, keys []string, value any) {
	for _, key := range keys[:len(keys)-1] {
		child, ok := tree[key].(object)
		if !ok {
			child = object{}
			tree[key] = child
		}
		tree = child
	}
	tree[keys[len(keys)-1]] = value
}

// take removes a value, and the objects that this leaves empty.
func take(tree object, keys []string) any {
	value := tree[keys[0]]
	if len(keys) == 1 {
		delete(tree, keys[0])
		return value
	}
	child, ok := value.(object)
	if !ok {
		return nil
	}
	value = take(child, keys[1:])
	if len(child) == 0 {
		delete(tree, keys[0])
	}
	return value
}

// dropNulls removes unset fields, so that a patch can add below them.
func dropNulls(tree object) {
	for key, value := range tree {
		if child, ok := value.(object); ok {
			dropNulls(child)
		} else if value == nil {
			delete(tree, key)
		}
	}
}

func dotted(path string) []string { return strings.Split(path, ".") }

// split returns the keys of a JSON pointer.
func split(pointer string) []string {
	keys := strings.Split(strings.TrimPrefix(pointer, "/"), "/")
	for i, key := range keys {
		keys[i] = strings.NewReplacer("~1", "/", "~0", "~").Replace(key)
	}
	return keys
}

func join(keys []string) string {
	var pointer strings.Builder
	for _, key := range keys {
		pointer.WriteString("/" + strings.NewReplacer("/", "~1", "~", "~0").Replace(key))
	}
	return pointer.String()
}

func index(key string) (int, bool) {
	n, err := strconv.Atoi(key)
	return n, err == nil
}

func isIndex(key string) bool {
	_, ok := index(key)
	return ok || key == "-"
}

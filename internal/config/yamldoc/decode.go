package yamldoc

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// MaxItems is the limit on a list in a typed field.
const MaxItems = 1000

// Decoder fills Go values from nodes, by their json tags.
type Decoder struct {
	// FoldCase matches field names whatever their case, as encoding/json does.
	FoldCase bool
	// Confidential keeps values out of the faults.
	Confidential bool

	// Written holds each path that was read.
	Written map[string]Written
	// Faults holds what could not be read. Those fields are left empty.
	Faults []Fault
}

// Written is a field as it stands in a document.
type Written struct {
	// Line is that of its key, which may be above its value.
	Line  int
	Value *yaml.Node
}

// Decode fills what target points to.
func (d *Decoder) Decode(node *yaml.Node, target any) {
	d.Written = map[string]Written{"": {node.Line, node}}
	d.decode(node, reflect.ValueOf(target).Elem(), "")
}

// Unmarshal fills what target points to from JSON or YAML text, and returns all faults.
func Unmarshal(data []byte, target any) []Fault {
	node, err := ParseOne(string(data))
	if err != nil {
		return []Fault{{Message: err.Error()}}
	}
	var d Decoder
	d.Decode(node, target)
	return d.Faults
}

func (d *Decoder) decode(node *yaml.Node, out reflect.Value, path string) {
	if IsNull(node) {
		return
	}
	if out.Kind() == reflect.Pointer {
		target, before := reflect.New(out.Type().Elem()), len(d.Faults)
		d.decode(node, target.Elem(), path)
		if len(d.Faults) == before || node.Kind == yaml.MappingNode {
			out.Set(target)
		}
		return
	}
	if custom, ok := out.Addr().Interface().(json.Unmarshaler); ok {
		d.custom(node, custom, path)
		return
	}
	switch kind := out.Kind(); {
	case kind == reflect.Struct && node.Kind == yaml.MappingNode:
		d.object(node, out, path)
	case kind == reflect.Map && node.Kind == yaml.MappingNode:
		out.Set(reflect.MakeMap(out.Type()))
		for key, child := range Pairs(node) {
			item, at := reflect.New(out.Type().Elem()).Elem(), Index(path, brief(key.Value))
			d.Written[at] = Written{key.Line, child}
			d.decode(child, item, at)
			out.SetMapIndex(reflect.ValueOf(key.Value).Convert(out.Type().Key()), item)
		}
	case kind == reflect.Slice && len(node.Content) > MaxItems:
		d.Faults = append(d.Faults, Fault{Line: d.Written[path].Line, Path: path, Message: fmt.Sprintf("has more than the limit of %d items", MaxItems)})
	case kind == reflect.Slice && node.Kind == yaml.SequenceNode && out.Type() != reflect.TypeFor[[]byte]():
		out.Set(reflect.MakeSlice(out.Type(), len(node.Content), len(node.Content)))
		for i, child := range node.Content {
			d.Written[Index(path, i)] = Written{child.Line, child}
			d.decode(child, out.Index(i), Index(path, i))
		}
	case node.Kind == yaml.ScalarNode && setScalar(node, out):
	case out.CanInt() && node.ShortTag() == "!!int":
		d.mismatch(node, path, "a smaller whole number")
	default:
		d.mismatch(node, path, describe(out.Type()))
	}
}

func (d *Decoder) object(node *yaml.Node, out reflect.Value, path string) {
	fields := Fields(out.Type())
	names := slices.Sorted(maps.Keys(fields))
	homes := sync.OnceValue(func() map[string]string { return homesOf(node, fields) })
	for key, child := range Pairs(node) {
		i := slices.IndexFunc(names, func(name string) bool {
			return name == key.Value || d.FoldCase && strings.EqualFold(name, key.Value) && Find(node, name) == nil
		})
		if i < 0 {
			d.Faults = append(d.Faults, unknownField(key, path, names, homes()[key.Value]))
			continue
		}
		at := Child(path, names[i])
		d.Written[at] = Written{key.Line, child}
		d.decode(child, out.FieldByIndex(fields[names[i]].Index), at)
	}
}

// homesOf maps the name of each field one level down to the field that holds
// it, or to "" if several do, a list does, or it is written there already.
func homesOf(node *yaml.Node, fields map[string]reflect.StructField) map[string]string {
	homes := map[string]string{}
	for home, field := range fields {
		t := field.Type
		for ; t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice; t = t.Elem() {
			if t.Kind() == reflect.Slice {
				home = ""
			}
		}
		if t.Kind() != reflect.Struct {
			continue
		}
		written := Find(node, home)
		for name := range Fields(t) {
			if _, taken := homes[name]; taken || Find(written, name) != nil {
				homes[name] = ""
			} else {
				homes[name] = home
			}
		}
	}
	return homes
}

func unknownField(key *yaml.Node, path string, names []string, home string) Fault {
	const listed = 24
	fault := Fault{Line: key.Line, Path: Child(path, brief(key.Value)), Unknown: true}
	switch nearest := Nearest(key.Value, names); {
	case nearest != "":
		fault.Message, fault.Meant = fmt.Sprintf("unknown field; did you mean %q?", nearest), Child(path, nearest)
	case home != "":
		fault.Message, fault.Meant = fmt.Sprintf("unknown field; did you mean to indent it under %q?", home), Child(Child(path, home), key.Value)
	case len(names) == 0:
		fault.Message = "unknown field; this object takes none"
	case len(names) > listed:
		fault.Message = "unknown field; remove it or check its indentation"
	default:
		fault.Message = "unknown field; the fields here are " + strings.Join(names, ", ")
	}
	return fault
}

// Fields returns a struct's fields by JSON name, those of inlined structs included.
func Fields(t reflect.Type) map[string]reflect.StructField {
	fields := map[string]reflect.StructField{}
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case name == "" && field.Anonymous && field.Type.Kind() == reflect.Struct:
			for name, inner := range Fields(field.Type) {
				inner.Index = slices.Concat(field.Index, inner.Index)
				fields[name] = inner
			}
		case name != "" && name != "-":
			fields[name] = field
		}
	}
	return fields
}

// Arithmetic on a quantity takes time in proportion to its exponent.
var hugeExponent = regexp.MustCompile(`[eE][-+]?\d{3}|\d{40}`)

func (d *Decoder) custom(node *yaml.Node, out json.Unmarshaler, path string) {
	_, quantity := out.(*resource.Quantity)
	if quantity && hugeExponent.MatchString(node.Value) || out.UnmarshalJSON(JSON(node)) != nil {
		d.mismatch(node, path, describe(reflect.TypeOf(out).Elem()))
	}
}

func setScalar(node *yaml.Node, out reflect.Value) bool {
	number, _ := scalar(node).(json.Number)
	switch {
	case out.Kind() == reflect.String:
		out.SetString(node.Value)
		return true
	case out.Kind() == reflect.Bool:
		var truth bool
		err := node.Decode(&truth)
		out.SetBool(truth)
		return err == nil
	case out.CanInt():
		n, err := strconv.ParseInt(strings.TrimSuffix(number.String(), ".0"), 10, out.Type().Bits())
		if err == nil {
			out.SetInt(n)
		}
		return err == nil
	case out.CanUint(), out.CanFloat():
		return json.Unmarshal([]byte(number), out.Addr().Interface()) == nil
	case out.Type() == reflect.TypeFor[[]byte]():
		data, err := base64.StdEncoding.DecodeString(node.Value)
		out.SetBytes(data)
		return err == nil
	default:
		return false
	}
}

func (d *Decoder) mismatch(node *yaml.Node, path, want string) {
	got := strconv.Quote(brief(node.Value))
	switch {
	case node.Kind == yaml.MappingNode:
		got = "a mapping"
	case node.Kind == yaml.SequenceNode:
		got = "a list"
	case d.Confidential:
		got = "this value"
	case node.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0:
		got = "the quoted text " + got
	}
	d.Faults = append(d.Faults, Fault{Line: d.Written[path].Line, Path: path, Message: fmt.Sprintf("must be %s, not %s", want, got)})
}

func describe(t reflect.Type) string {
	switch t {
	case reflect.TypeFor[resource.Quantity]():
		return "a quantity such as 4Gi or 500m"
	case reflect.TypeFor[metav1.Duration]():
		return "a duration such as 90s or 10m"
	case reflect.TypeFor[metav1.Time]():
		return "a time such as 2026-01-02T15:04:05Z"
	case reflect.TypeFor[intstr.IntOrString]():
		return "a whole number or a percentage"
	case reflect.TypeFor[[]byte]():
		return "base64 text"
	}
	switch t.Kind() {
	case reflect.String:
		return "text"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "a list"
	case reflect.Struct, reflect.Map:
		return "a mapping"
	case reflect.Float32, reflect.Float64:
		return "a number"
	default:
		return "a whole number"
	}
}

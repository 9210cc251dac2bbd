package main

import (
	"encoding/json"
	"path"
	"reflect"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"slipway.dev/slipway/api/v1alpha1"
)

// schema is the part of JSON Schema draft 7 that is needed.
type schema struct {
	Dialect              string             `json:"$schema,omitempty"`
	Title                string             `json:"title,omitempty"`
	Description          string             `json:"description,omitempty"`
	Ref                  string             `json:"$ref,omitempty"`
	Type                 []string           `json:"type,omitempty"`
	Enum                 []any              `json:"enum,omitempty"`
	Pattern              string             `json:"pattern,omitempty"`
	Required             []string           `json:"required,omitempty"`
	Properties           map[string]*schema `json:"properties,omitempty"`
	AdditionalProperties any                `json:"additionalProperties,omitempty"`
	Items                *schema            `json:"items,omitempty"`
	AllOf                []*schema          `json:"allOf,omitempty"`
	If                   *schema            `json:"if,omitempty"`
	Then                 *schema            `json:"then,omitempty"`
	Definitions          map[string]*schema `json:"definitions,omitempty"`
}

// ofType allows null too, which the loader reads as unset.
func ofType(types ...string) *schema { return &schema{Type: append(types, "null")} }

func (all comments) schema() ([]byte, error) {
	root := &schema{
		Dialect: "http://json-schema.org/draft-07/schema#", Title: "Slipway cluster file",
		Type: []string{"object", "null"}, Required: []string{"apiVersion", "kind"}, Definitions: map[string]*schema{},
		Properties: map[string]*schema{"kind": {Enum: []any{v1alpha1.ClusterKind, v1alpha1.ClusterPolicyKind, "Secret", "List"}}},
	}
	when := func(kind string, then *schema) {
		isKind := &schema{Required: []string{"kind"}, Properties: map[string]*schema{"kind": {Enum: []any{kind}}}}
		root.AllOf = append(root.AllOf, &schema{If: isKind, Then: then})
	}
	for _, t := range []reflect.Type{reflect.TypeFor[v1alpha1.Cluster](), reflect.TypeFor[v1alpha1.ClusterPolicy]()} {
		when(t.Name(), all.schemaOf(t, root.Definitions))
		root.Definitions[t.Name()].Properties["apiVersion"] = &schema{Enum: []any{v1alpha1.GroupVersion.String()}}
	}
	when("List", &schema{Properties: map[string]*schema{"items": {Type: []string{"array"}, Items: &schema{Ref: "#"}}}})
	data, err := json.MarshalIndent(root, "", "  ")
	return append(data, '\n'), err
}

func (all comments) schemaOf(t reflect.Type, definitions map[string]*schema) *schema {
	switch t = pointee(t); t {
	case reflect.TypeFor[resource.Quantity]():
		return ofType("string", "number")
	case reflect.TypeFor[intstr.IntOrString]():
		return ofType("string", "integer")
	case reflect.TypeFor[metav1.Duration](), reflect.TypeFor[metav1.Time]():
		return ofType("string")
	case reflect.TypeFor[runtime.RawExtension]():
		return ofType("object", "string")
	case reflect.TypeFor[metav1.FieldsV1](), reflect.TypeFor[v1alpha1.ClusterStatus](), reflect.TypeFor[v1alpha1.ClusterPolicyStatus]():
		return ofType("object") // The loader reads past these.
	}
	switch t.Kind() {
	case reflect.String: // Any scalar is read as the text that was typed.
		return ofType("string", "number", "boolean")
	case reflect.Bool:
		s := ofType("boolean", "string")
		s.Pattern = "^([yYnN]|[yY]es|YES|[nN]o|NO|[oO]n|ON|[oO]ff|OFF)$"
		return s
	case reflect.Slice:
		s := ofType("array")
		s.Items = all.schemaOf(t.Elem(), definitions)
		return s
	case reflect.Map:
		s := ofType("object")
		s.AdditionalProperties = all.schemaOf(t.Elem(), definitions)
		return s
	case reflect.Struct:
		return all.define(t, definitions)
	default:
		return ofType("integer")
	}
}

func (all comments) define(t reflect.Type, definitions map[string]*schema) *schema {
	name := t.Name()
	if !isOurs(t) {
		name = path.Base(path.Dir(t.PkgPath())) + "." + name
	}
	if definitions[name] == nil {
		object := ofType("object")
		object.Description, object.Properties, object.AdditionalProperties = all[name].text, map[string]*schema{}, false
		definitions[name] = object
		for _, f := range all.fields(t) {
			object.Properties[f.name] = all.property(f, definitions)
			if f.required {
				object.Required = append(object.Required, f.name)
			}
		}
	}
	return &schema{Ref: "#/definitions/" + name}
}

func (all comments) property(f field, definitions map[string]*schema) *schema {
	s := all.schemaOf(f.typ, definitions)
	if s.Ref != "" && f.text != "" {
		s = &schema{AllOf: []*schema{s}} // Draft 7 ignores what stands beside a $ref.
	}
	s.Description = f.text
	for _, value := range f.enum {
		s.Enum = append(s.Enum, value)
	}
	if f.enum != nil && !f.required {
		s.Enum = append(s.Enum, "", nil)
	}
	return s
}

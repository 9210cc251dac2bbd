package main

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"slipway.dev/slipway/api/v1alpha1"
)

const referenceHead = `<!-- Generated from api/v1alpha1 by "go run ./hack/gendocs". Do not edit. -->

# Field reference

The fields of [Cluster](#cluster) and [ClusterPolicy](#clusterpolicy), in ` + "`slipway.dev/v1alpha1`" + `.
[Configuration](configuration.md) explains how files are read.
A quantity is written as 4Gi or 500m, and a duration as 90s or 10m.
`

func (all comments) reference() []byte {
	page := bytes.NewBufferString(referenceHead)
	var done []reflect.Type
	var section func(t reflect.Type)
	section = func(t reflect.Type) {
		if slices.Contains(done, t) {
			return
		}
		done = append(done, t)
		fmt.Fprintf(page, "\n## %s\n\n%s\n\n| Field | Type | Description |\n|---|---|---|\n", t.Name(), all[t.Name()].text)
		var below []reflect.Type
		for _, f := range all.fields(t) {
			if f.text == "" {
				continue // apiVersion, kind and metadata are Kubernetes' own.
			}
			kind := typeName(f.typ, &below)
			if f.enum != nil {
				kind = "`" + strings.Join(f.enum, "`, `") + "`"
			}
			if f.required {
				kind += ", required"
			}
			fmt.Fprintf(page, "| `%s` | %s | %s |\n", f.name, kind, strings.NewReplacer("|", `\|`, "*", `\*`).Replace(f.text))
		}
		for _, t := range below {
			section(t)
		}
	}
	section(reflect.TypeFor[v1alpha1.Cluster]())
	section(reflect.TypeFor[v1alpha1.ClusterPolicy]())
	return page.Bytes()
}

// typeName names a type for readers, and adds it to below if it needs a section.
func typeName(t reflect.Type, below *[]reflect.Type) string {
	t = pointee(t)
	switch t.Kind() {
	case reflect.Slice:
		return "list of " + typeName(t.Elem(), below)
	case reflect.Map:
		return "map of " + typeName(t.Elem(), below)
	case reflect.String:
		return "text"
	case reflect.Bool:
		return "boolean"
	case reflect.Struct:
	default:
		return "integer"
	}
	if isOurs(t) {
		*below = append(*below, t)
		return fmt.Sprintf("[%s](#%s)", t.Name(), strings.ToLower(t.Name()))
	}
	plain := map[string]string{"Quantity": "quantity", "Duration": "duration", "Time": "time", "IntOrString": "integer or percentage", "RawExtension": "object"}
	if name, ok := plain[t.Name()]; ok {
		return name
	}
	return "Kubernetes " + t.Name()
}

package eksa

import (
	"reflect"

	"go.yaml.in/yaml/v3"

	"slipway.dev/slipway/internal/config/source"
)

// SpecTypes returns the type of each kind's spec.
func SpecTypes() map[string]reflect.Type {
	types := map[string]reflect.Type{}
	for kind, read := range readers {
		types[kind] = reflect.TypeOf(read(source.NewDocument(&source.Report{}, "", "", &yaml.Node{Kind: yaml.MappingNode})).spec)
	}
	return types
}

package k3k

import "reflect"

// SpecTypes returns the type of each kind's spec.
func SpecTypes() map[string]reflect.Type {
	return map[string]reflect.Type{"Cluster": reflect.TypeFor[clusterSpec](), PolicyKind: reflect.TypeFor[policySpec]()}
}

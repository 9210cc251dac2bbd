package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
)

// args maps a flag's name to its value.
type args map[string]string

const featureGatesFlag = "feature-gates"

func featureGateArgs(gates map[string]bool) args {
	if len(gates) == 0 {
		return args{}
	}
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(gates)) {
		pairs = append(pairs, fmt.Sprintf("%s=%t", name, gates[name]))
	}
	return args{featureGatesFlag: strings.Join(pairs, ",")}
}

// mergeArgs lists a static pod's flags by name. A later layer's flag replaces an
// earlier one's, except that feature gates add up.
func mergeArgs(layers ...args) []bootstrapv1.Arg {
	merged := args{}
	for _, layer := range layers {
		for name, value := range layer {
			if name == featureGatesFlag && merged[name] != "" {
				value = merged[name] + "," + value
			}
			merged[name] = value
		}
	}
	var out []bootstrapv1.Arg
	for _, name := range slices.Sorted(maps.Keys(merged)) {
		out = append(out, bootstrapv1.Arg{Name: name, Value: new(escapeForKubelet(merged[name]))})
	}
	return out
}

// escapeForKubelet keeps kubelet from expanding $(NAME) in a container's command.
func escapeForKubelet(value string) string { return strings.ReplaceAll(value, "$", "$$") }

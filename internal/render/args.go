package render

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"

	"slipway.dev/slipway/api/v1alpha1"
)

// args maps a flag's name to its values. A few flags may be repeated.
type args map[string][]string

const featureGatesFlag = "feature-gates"

func userArgs(component v1alpha1.Component) args {
	out := args{}
	for name, value := range component.ExtraArgs {
		out[name] = []string{value}
	}
	return out
}

func featureGateArgs(gates map[string]bool) args {
	if len(gates) == 0 {
		return args{}
	}
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(gates)) {
		pairs = append(pairs, fmt.Sprintf("%s=%t", name, gates[name]))
	}
	return args{featureGatesFlag: {strings.Join(pairs, ",")}}
}

// mergeArgs lists a static pod's flags by name. A later layer's flag replaces an
// earlier one's, except that feature gates add up.
func mergeArgs(layers ...args) []bootstrapv1.Arg {
	merged := args{}
	for _, layer := range layers {
		for name, values := range layer {
			if name == featureGatesFlag {
				values = []string{strings.Join(slices.Concat(merged[name], values), ",")}
			}
			merged[name] = values
		}
	}
	var out []bootstrapv1.Arg
	for _, name := range slices.Sorted(maps.Keys(merged)) {
		for _, value := range merged[name] {
			out = append(out, bootstrapv1.Arg{Name: name, Value: new(escapeForKubelet(value))})
		}
	}
	return out
}

// expandable matches what kubelet would rewrite in a container's command: a run
// of dollar signs, or $(NAME) for a name that the container's environment may have.
var expandable = regexp.MustCompile(`\${2,}|\$\((?:[A-Z_][A-Z0-9_]*|[a-z]+_proxy)\)`)

// escapeForKubelet makes a value reach the program as it was written.
func escapeForKubelet(value string) string {
	return expandable.ReplaceAllStringFunc(value, func(match string) string {
		return strings.ReplaceAll(match, "$", "$$")
	})
}

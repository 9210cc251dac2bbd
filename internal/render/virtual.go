package render

import (
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootdata"
)

// These give a virtual cluster's pods the meaning that the same fields have on machines.

// PodNodeFiles returns the files of a node that is a pod, and so has no kubeadm. secrets hold the mirrors' logins, by name.
func PodNodeFiles(cluster *v1alpha1.Cluster, group v1alpha1.NodeGroup, secrets map[string]*corev1.Secret, services ...bootdata.Service) (map[string][]byte, error) {
	out, err := nodeFiles(cluster, group, services...)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(out, func(path string, _ []byte) bool { return strings.HasPrefix(path, patchDir) })
	auth, err := RegistryAuth(cluster, secrets)
	if auth != nil {
		out[registryAuthPath], err = base64.StdEncoding.AppendDecode(nil, auth.Data[registryAuthKey])
	}
	return out, err
}

// Flags returns a component's arguments: its own, the cluster's feature gates, and then the user's.
// Only its own may refer to the container's variables.
func Flags(own map[string]string, gates map[string]bool, users ...map[string]string) []string {
	layers := []args{own, featureGateArgs(gates)}
	for _, layer := range users {
		layers = append(layers, layer)
	}
	var flags []string
	for _, arg := range mergeArgs(layers...) {
		value := *arg.Value
		if value == escapeForKubelet(own[arg.Name]) {
			value = own[arg.Name]
		}
		flags = append(flags, "--"+arg.Name+"="+value)
	}
	return flags
}

// OIDCFlags returns kube-apiserver's arguments for an issuer, apart from its CA. repeated are whole arguments.
func OIDCFlags(oidc *v1alpha1.OIDC) (named map[string]string, repeated []string) {
	for _, claim := range slices.Sorted(maps.Keys(oidc.RequiredClaims)) {
		repeated = append(repeated, requiredClaimFlag(claim, oidc.RequiredClaims[claim]))
	}
	return oidcArgs(oidc), repeated
}

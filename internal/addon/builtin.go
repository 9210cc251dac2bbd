// Package addon renders the objects that make a cluster usable, and keeps them
// and the user's own add-ons in the cluster.
package addon

import (
	kubeproxyv1alpha1 "k8s.io/kube-proxy/config/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
)

// Builtin returns kube-proxy, CoreDNS, the node agent and the default
// StorageClass for a defaulted, valid cluster. endpoint is the API's host:port
// as nodes reach it. A nil kubeProxy leaves kube-proxy out.
func Builtin(cluster *v1alpha1.Cluster, endpoint string, kubeProxy *kubeproxyv1alpha1.KubeProxyConfiguration) []client.Object {
	objects := agentObjects(cluster.Spec.Network, endpoint)
	if kubeProxy != nil {
		objects = append(objects, kubeProxyObjects(kubeProxy, endpoint)...)
	}
	return append(objects, coreDNSObjects(cluster.Spec.Network)...)
}

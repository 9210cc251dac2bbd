// Package image names the container images that every node holds.
//
// The tags carry no Slipway version and no digest. A node runs the images that
// it was made with, so the same manifests serve old and new nodes during an
// upgrade without a registry, and a new Slipway changes nothing that is rendered.
package image

const (
	// Repository is the prefix of Slipway's own images. It is a name only, and is never pulled from.
	Repository = "slipway.dev"

	// Slipway holds /usr/local/bin/slipway, its entry point, and nft.
	Slipway = Repository + "/slipway:node"
	// KubeProxy is kube-proxy at the node's own Kubernetes version.
	KubeProxy = Repository + "/kube-proxy:node"
	// CoreDNS is Slipway's binary playing CoreDNS, tagged with the minor version that it links.
	CoreDNS = Repository + "/coredns:1.14"
	// EtcdTag is the minor version of the etcd that Slipway links.
	EtcdTag = "3.6"
	// Etcd is Slipway's binary playing etcd.
	Etcd = Repository + "/etcd:" + EtcdTag
	// Pause is the sandbox image.
	Pause = Repository + "/pause:node"
)

// Kubernetes returns the name under which kubeadm looks for a component, such
// as kube-apiserver, at an exact version without a leading "v".
func Kubernetes(component, version string) string {
	return "registry.k8s.io/" + component + ":v" + version
}

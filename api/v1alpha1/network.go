package v1alpha1

// Network holds a cluster's address ranges and its pod network.
type Network struct {
	// pods is the IPv4 range of pod addresses. Default: 10.244.0.0/16. It
	// cannot change.
	Pods string `json:"pods,omitempty"`
	// services is the IPv4 range of Service addresses. Default: 10.96.0.0/16.
	// It cannot change.
	Services string `json:"services,omitempty"`
	// nodePrefixLength is the length of each node's part of the pod range.
	// Default: 24. It cannot change.
	NodePrefixLength int32 `json:"nodePrefixLength,omitempty"`
	// dnsDomain is the cluster's DNS domain. Default: cluster.local. It cannot
	// change.
	DNSDomain string `json:"dnsDomain,omitempty"`
	// cni is builtin, for Slipway's pod network, which enforces NetworkPolicy,
	// or none, to install your own. Default: builtin. It cannot change.
	CNI CNI `json:"cni,omitempty"`
	// kubeProxy is kube-proxy's mode, or none to run without it. Default:
	// nftables. It cannot change.
	KubeProxy KubeProxyMode `json:"kubeProxy,omitempty"`
	// addressPools are static addresses for VMs.
	// +listType=map
	// +listMapKey=name
	AddressPools []AddressPool `json:"addressPools,omitempty"`
}

// CNI says who provides the pod network.
// +kubebuilder:validation:Enum=builtin;none
type CNI string

// The pod networks.
const (
	CNIBuiltin CNI = "builtin"
	CNINone    CNI = "none"
)

// KubeProxyMode says how Services are implemented.
// +kubebuilder:validation:Enum=nftables;iptables;none
type KubeProxyMode string

// The modes of kube-proxy.
const (
	KubeProxyNFTables KubeProxyMode = "nftables"
	KubeProxyIPTables KubeProxyMode = "iptables"
	KubeProxyNone     KubeProxyMode = "none"
)

// AddressPool is a set of static addresses for VMs.
type AddressPool struct {
	// name identifies the pool. It is a DNS label.
	// +required
	Name string `json:"name"`
	// addresses are single IPv4 addresses, ranges such as
	// 192.0.2.10-192.0.2.30, or CIDRs.
	// +required
	// +listType=atomic
	Addresses []string `json:"addresses"`
	// prefixLength is the length of the subnet's prefix.
	// +required
	PrefixLength int32 `json:"prefixLength"`
	// gateway is the subnet's default router.
	// +required
	Gateway string `json:"gateway"`
	// nameservers are the IP addresses of DNS servers.
	// +listType=atomic
	Nameservers []string `json:"nameservers,omitempty"`
}

// AllRegistries as a mirror's registry matches every registry that has no
// mirror of its own.
const AllRegistries = "*"

// RegistryMirror redirects image pulls from one registry.
type RegistryMirror struct {
	// registry is the host[:port] in image names, such as docker.io, or "*"
	// for every registry without a mirror of its own. Default: "*".
	Registry string `json:"registry,omitempty"`
	// url is the mirror's http or https URL. A path in it is put before each
	// repository's name.
	// +required
	URL string `json:"url"`
	// caBundle holds the PEM certificates that sign the mirror's own.
	CABundle string `json:"caBundle,omitempty"`
	// insecureSkipVerify accepts any certificate from the mirror.
	InsecureSkipVerify bool `json:"insecureSkipVerify,omitempty"`
	// credentialsRef names a Secret with the keys username and password. The
	// command line makes it from SLIPWAY_REGISTRY_USERNAME and
	// SLIPWAY_REGISTRY_PASSWORD when no file holds it.
	CredentialsRef *SecretReference `json:"credentialsRef,omitempty"`
}

// Proxy is the HTTP proxy through which the nodes reach the outside.
type Proxy struct {
	// httpProxy is the proxy's URL for http requests.
	HTTPProxy string `json:"httpProxy,omitempty"`
	// httpsProxy is the proxy's URL for https requests.
	HTTPSProxy string `json:"httpsProxy,omitempty"`
	// noProxy lists hosts, domains and CIDRs to reach directly. The cluster's
	// own ranges and names are always added.
	// +listType=atomic
	NoProxy []string `json:"noProxy,omitempty"`
}

// Package virtual holds what the parts of a virtual cluster agree on: the marks
// and names of its objects on the host, and the files that its pods are given.
package virtual

// Labels on the host's objects.
const (
	// TenantLabel is a virtual cluster's ID. All that the host has of the cluster carries it.
	TenantLabel = "slipway.dev/tenant"
	// RoleLabel says what the object is to that cluster.
	RoleLabel = "slipway.dev/role"

	// IngressLabel and EgressLabel are on the pods of RoleWorkload, and are Open or Guarded.
	// NetworkPolicies add up, so the rule that lets a tenant's pods talk among
	// themselves must leave out those that the tenant's own policies select.
	IngressLabel = "slipway.dev/ingress"
	EgressLabel  = "slipway.dev/egress"
)

// The values of IngressLabel and EgressLabel.
const (
	Open    = "open"
	Guarded = "guarded"
)

// The values of RoleLabel.
const (
	RoleServer = "server"
	RoleAgent  = "agent"
	// RoleWorkload marks the host's copy of a tenant's object in shared mode.
	RoleWorkload = "workload"
)

// The ports of a virtual cluster's pods.
const (
	APIPort        = 6443
	KubeletPort    = 10250
	EtcdClientPort = 2379
	EtcdPeerPort   = 2380
	// MemberPort serves a member's state, to its peers and the controller.
	MemberPort = 2381
	// HealthPort serves /readyz, in plain HTTP, for a member and for a shared-mode agent.
	HealthPort = 2382
)

// The roles that Slipway's binary plays for virtual clusters.
const (
	ControllerRole = "virtual-controller"
	MemberRole     = "virtual-etcd"
	KubeletRole    = "virtual-kubelet"
	NodeRole       = "virtual-node"
	TunnelRole     = "virtual-tunnel"
)

// The folders in a virtual cluster's containers.
const (
	// ConfigDir holds the files below, and follows their Secret while the pod runs.
	ConfigDir = "/etc/slipway/config"
	// CredentialsDir holds NAME.crt and NAME.key, which are renewed while the pod runs.
	CredentialsDir = "/etc/slipway/credentials"
	// DataDir is a member's own.
	DataDir = "/var/lib/slipway"
)

// The files in ConfigDir.
const (
	MemberFile  = "member.json"
	KubeletFile = "kubelet.json"
	NodeFile    = "node.json"
)

// The names in CredentialsDir. Of an authority only the certificate is there,
// but for the two whose keys the servers sign requests with.
const (
	ServerCA     = "server-ca"
	ClientCA     = "client-ca"
	FrontProxyCA = "front-proxy-ca"
	EtcdCA       = "etcd-ca"
	EtcdPeerCA   = "etcd-peer-ca"

	// EtcdServer is signed by EtcdCA, for the name localhost, to serve and to be a client.
	EtcdServer = "etcd-server"
	// EtcdClient is signed by EtcdCA, for kube-apiserver and the controller.
	EtcdClient = "etcd-client"
	// EtcdPeer is signed by EtcdPeerCA, for every member's DNS name.
	EtcdPeer = "etcd-peer"
	// KubeletServer is signed by ServerCA.
	KubeletServer = "kubelet-server"
	// KubeletClient is signed by ClientCA, and is how kube-apiserver calls a kubelet.
	KubeletClient = "kubelet-client"
	// Agent is signed by ClientCA, and may do anything in the tenant's API.
	Agent = "agent"
)

// CommonName returns the common name in the certificate that has this name in CredentialsDir.
func CommonName(credential string) string { return "slipway:" + credential }

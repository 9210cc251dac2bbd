package bootdata

// The roles that Slipway's binary plays in a cluster with external etcd.
const (
	// EtcdMemberRole runs etcd on an etcd machine.
	EtcdMemberRole = "etcd-member"
	// EtcdProxyRole leads from a control-plane machine's loopback to the members.
	EtcdProxyRole = "etcd-proxy"
)

// The files of external etcd.
const (
	// EtcdSeedPath holds an EtcdSeed as a record, on etcd and control-plane machines.
	EtcdSeedPath = "/etc/slipway/etcd.json"
	// EtcdCAPath is the CA's certificate, on both too. Its key is on neither.
	EtcdCAPath = "/etc/kubernetes/pki/etcd/ca.crt"

	EtcdMemberCertPath = "/etc/kubernetes/pki/etcd/member.crt"
	EtcdMemberKeyPath  = "/etc/kubernetes/pki/etcd/member.key"
	EtcdDataDir        = "/var/lib/etcd"

	EtcdClientCertPath = "/etc/kubernetes/pki/apiserver-etcd-client.crt"
	EtcdClientKeyPath  = "/etc/kubernetes/pki/apiserver-etcd-client.key"
)

// EtcdSeed tells a machine how to find etcd. It is in no template, so members
// come and go without replacing any other machine.
type EtcdSeed struct {
	// Members are the IP addresses of the members, as last known.
	Members []string `json:"members,omitempty"`
	// Name is the machine's own name as a member.
	Name string `json:"name,omitempty"`
	// Founder makes the machine start a new etcd cluster, once.
	Founder bool `json:"founder,omitempty"`
}

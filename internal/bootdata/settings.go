package bootdata

// Files that node init reads at every boot, before it starts anything. All are optional.
const (
	// SettingsPath holds Settings as JSON.
	SettingsPath = "/etc/slipway/node.json"
	// ContainerdPatchDir holds *.toml files, merged in name order into containerd's configuration.
	ContainerdPatchDir = "/etc/containerd/conf.d"
	// RegistryHostsDir is containerd's registry config_path.
	RegistryHostsDir = "/etc/containerd/certs.d"
	// TrustedCADir holds *.crt files that join the machine's trusted authorities.
	TrustedCADir = "/usr/local/share/ca-certificates"
	// TrustedCAPath is where a machine's caBundle goes.
	TrustedCAPath = TrustedCADir + "/slipway.crt"
)

// HoldPath is a file that, if the boot data writes it, keeps node init from starting
// anything until it is removed. It holds the reason, which is the boot's message.
const HoldPath = "/run/slipway/hold"

// AwaitingSnapshot is the reason for which a restore holds a machine.
const AwaitingSnapshot = "waiting for etcd's snapshot"

// SlipwayPath is Slipway's own binary on a machine and in its image.
const SlipwayPath = "/usr/local/bin/slipway"

// Settings tells node init what to run. Arguments and variables are lists that
// no shell reads, so users' text arrives unchanged.
type Settings struct {
	// KubeletArgs follow kubeadm's own arguments, and so override them.
	KubeletArgs []string `json:"kubeletArgs,omitempty"`
	// Env holds NAME=value pairs for containerd, kubelet and the bootstrap commands.
	Env []string `json:"env,omitempty"`
	// Services are kept running from before the bootstrap commands start.
	Services []Service `json:"services,omitempty"`
	// NoKubernetes leaves containerd and kubelet off, as on an etcd machine.
	NoKubernetes bool `json:"noKubernetes,omitempty"`
}

// Service is a program that node init keeps running. Its output goes to
// /var/log/NAME.log.
type Service struct {
	Name    string   `json:"name"`
	Command []string `json:"command"`
}

// RoleService returns the service in which Slipway's binary plays a role.
func RoleService(role string) Service {
	return Service{Name: role, Command: []string{SlipwayPath, "role", role}}
}

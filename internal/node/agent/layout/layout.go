// Package layout holds the names on which the node agent and its manifests agree.
package layout

const (
	// CNIDir is where the container runtime looks for the pod network's configuration.
	CNIDir = "/etc/cni/net.d"
	// NetSysctlDir is where the agent sees the node's /proc/sys/net, as its own is read-only.
	NetSysctlDir = "/host/proc/sys/net"
	// VolumeDir holds one folder for each volume. The node and the agent see it at the same path.
	VolumeDir = "/var/lib/slipway/volumes"
	// Provisioner is the agent's name in a StorageClass.
	Provisioner = "slipway.dev/local"
)

// Package container turns a process into a machine: it gives it namespaces, a
// root file system, devices and a network link, then runs node init in it.
//
// Every mount is made inside the new mount namespace, and so vanishes with the
// machine's last process.
package container

import (
	"net/netip"
	"path/filepath"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver/local/cgroup"
)

// Role is the name under which Slipway's binary sets a container up from inside.
const Role = "node-container"

// Spec describes a container.
type Spec struct {
	// Root is the read-only lower layer of the root file system.
	Root string `json:"root"`
	// Disk is the folder that takes everything the container writes.
	Disk     Disk   `json:"disk"`
	Hostname string `json:"hostname"`
	// Address is for eth0. If it is invalid, the container has loopback alone.
	Address netip.Prefix `json:"address"`
	Gateway netip.Addr   `json:"gateway"`
	// ResolvConf is the content of /etc/resolv.conf.
	ResolvConf string `json:"resolvConf"`
	// Cgroups, if any, are mounted with the container's own cgroup as their top.
	Cgroups cgroup.Layout    `json:"cgroups,omitempty"`
	Mounts  []v1alpha1.Mount `json:"mounts,omitempty"`
	// InitArgs are node init's arguments.
	InitArgs []string `json:"initArgs,omitempty"`
	// DiesWithParent ties the container to the thread that started it.
	DiesWithParent bool `json:"diesWithParent,omitempty"`
}

// Disk is a container's folder on the host.
type Disk string

// Var is the container's /var. It is kept out of the root's overlay because
// containerd's own overlays cannot stand on one.
func (d Disk) Var() string { return filepath.Join(string(d), "var") }

// InitLog takes the output of the container's first process.
func (d Disk) InitLog() string { return filepath.Join(d.Var(), "log", "init.log") }

func (d Disk) upper() string      { return filepath.Join(string(d), "upper") }
func (d Disk) work() string       { return filepath.Join(string(d), "work") }
func (d Disk) mountpoint() string { return filepath.Join(string(d), "root") }

// Package cgroup makes, limits and destroys cgroups, on v1, v2 and the hybrid of both.
package cgroup

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/moby/sys/mountinfo"
)

// Root is where the host and every machine mount their cgroups.
const Root = "/sys/fs/cgroup"

// initLeaf holds a machine's own processes on v2, where a cgroup that hands
// controllers down to pods may hold no process itself.
const initLeaf = "init"

// Hierarchy is one mounted cgroup tree.
type Hierarchy struct {
	Path string `json:"path"`
	V2   bool   `json:"v2,omitempty"`
	// Options select a v1 hierarchy when it is mounted: controllers, or a name. On v2 they are
	// settings of the whole host, such as nsdelegate, which a mount that left them out could clear.
	Options []string `json:"options,omitempty"`
}

// Layout is all of a host's hierarchies.
type Layout []Hierarchy

// Unified reports whether the host runs v2 alone.
func (l Layout) Unified() bool { return len(l) == 1 && l[0].V2 }

// layoutOf picks the hierarchies from a mount table. A later mount hides an earlier one.
func layoutOf(mounts []*mountinfo.Info) Layout {
	var layout Layout
	for _, mount := range mounts {
		if mount.Mountpoint != Root && filepath.Dir(mount.Mountpoint) != Root {
			continue
		}
		layout = slices.DeleteFunc(layout, func(h Hierarchy) bool { return mount.Mountpoint == Root || h.Path == mount.Mountpoint })
		if mount.FSType == "cgroup" || mount.FSType == "cgroup2" {
			options := slices.DeleteFunc(strings.Split(mount.VFSOptions, ","), func(option string) bool {
				return slices.Contains([]string{"rw", "ro", "seclabel", "clone_children"}, option) || strings.HasPrefix(option, "release_agent=")
			})
			layout = append(layout, Hierarchy{Path: mount.Mountpoint, V2: mount.FSType == "cgroup2", Options: options})
		}
	}
	// A VPN may mount v1's net_cls inside v2. As for runc, the file system at the top decides.
	if len(layout) > 1 && layout[0].V2 && layout[0].Path == Root {
		return layout[:1]
	}
	return layout
}

// layoutOfMembership returns the usual places for the hierarchies that /proc/self/cgroup lists.
func layoutOfMembership(table string) Layout {
	var layout Layout
	for _, line := range slices.Backward(strings.Fields(table)) {
		switch parts := strings.SplitN(line, ":", 3); {
		case len(parts) < 3:
		case parts[1] == "":
			layout = append(layout, Hierarchy{Path: filepath.Join(Root, "unified"), V2: true})
		default:
			layout = append(layout, Hierarchy{Path: filepath.Join(Root, strings.TrimPrefix(parts[1], "name=")), Options: strings.Split(parts[1], ",")})
		}
	}
	if layout.Unified() {
		layout[0].Path = Root
	}
	return layout
}

// Aliases returns the links that a hierarchy of several controllers, such as
// cpu,cpuacct, needs beside it, because programs look for each by its own name.
func (h Hierarchy) Aliases() []string {
	if names := strings.Split(filepath.Base(h.Path), ","); len(names) > 1 {
		return names
	}
	return nil
}

// Limits bound a cgroup. Zero is no limit.
type Limits struct {
	CPUs int64
	// Memory is in bytes.
	Memory int64
}

type setting struct{ file, value string }

// settings returns what to write in a cgroup of one hierarchy to limit it.
func (l Layout) settings(h Hierarchy, limits Limits) []setting {
	const period = 100_000 // µs, the kernel's default
	var settings []setting
	if quota := limits.CPUs * period; quota > 0 {
		if l.Unified() {
			settings = append(settings, setting{"cpu.max", fmt.Sprintf("%d %d", quota, period)})
		} else if slices.Contains(h.Options, "cpu") {
			settings = append(settings, setting{"cpu.cfs_quota_us", strconv.FormatInt(quota, 10)})
		}
	}
	if bytes := strconv.FormatInt(limits.Memory, 10); limits.Memory > 0 {
		if l.Unified() {
			settings = append(settings, setting{"memory.max", bytes})
		} else if slices.Contains(h.Options, "memory") {
			settings = append(settings, setting{"memory.limit_in_bytes", bytes})
		}
	}
	return settings
}

// delegation returns what to write to a v2 cgroup's cgroup.subtree_control so
// that its children get the controllers that kubelet uses. It is empty if they have them.
func delegation(available, enabled string) string {
	var changes []string
	for _, controller := range []string{"cpu", "cpuset", "hugetlb", "io", "memory", "pids"} {
		if slices.Contains(strings.Fields(available), controller) && !slices.Contains(strings.Fields(enabled), controller) {
			changes = append(changes, "+"+controller)
		}
	}
	return strings.Join(changes, " ")
}

// missing returns the controllers that a node needs and the host lacks.
// unified is the content of the root's cgroup.controllers on v2.
func (l Layout) missing(unified string) []string {
	needed, present := []string{"cpu", "cpuset", "memory", "pids"}, strings.Fields(unified)
	if !l.Unified() {
		needed, present = append(needed, "cpuacct", "devices", "freezer"), nil
		for _, h := range l {
			present = append(present, h.Options...)
		}
	}
	return slices.DeleteFunc(needed, func(controller string) bool { return slices.Contains(present, controller) })
}

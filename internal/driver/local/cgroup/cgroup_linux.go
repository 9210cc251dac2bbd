package cgroup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// MissingControllers returns the controllers that a node needs and the host lacks.
func (l Layout) MissingControllers() []string { return l.missing(read(Root, "cgroup.controllers")) }

// Crowded reports whether the top is a container's cgroup with processes of its own, which on v2 can share no controller.
func (l Layout) Crowded() bool {
	// The host's own top is exempt from that rule, and has no type.
	return l.Unified() && read(l[0].Path, "cgroup.type") != "" && read(l[0].Path, "cgroup.procs") != ""
}

// Group is the cgroup of one path in every hierarchy. It need not exist.
type Group struct {
	layout Layout
	path   string
}

// Top returns the root of every hierarchy.
func (l Layout) Top() Group { return Group{layout: l} }

// Child returns a group below g.
func (g Group) Child(name string) Group { return Group{g.layout, filepath.Join(g.path, name)} }

// Children returns the sorted names of the groups below g in any hierarchy.
func (g Group) Children() []string {
	var names []string
	for _, h := range g.layout {
		entries, _ := os.ReadDir(filepath.Join(h.Path, g.path))
		for _, entry := range entries {
			if entry.IsDir() {
				names = append(names, entry.Name())
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Create makes the group and those above it, or finishes doing so.
func (g Group) Create(limits Limits) error {
	for _, h := range g.layout {
		dir := h.Path
		for name := range strings.SplitSeq(g.path, "/") {
			if err := g.layout.makeChild(h, dir, name); err != nil {
				return fmt.Errorf("make the cgroup %s: %w", g.path, err)
			}
			dir = filepath.Join(dir, name)
		}
		for _, s := range g.layout.settings(h, limits) {
			if err := write(dir, s.file, s.value); err != nil {
				return fmt.Errorf("limit the cgroup %s: %w", g.path, err)
			}
		}
	}
	return nil
}

func (l Layout) makeChild(h Hierarchy, parent, name string) error {
	if l.Unified() {
		if err := delegate(parent); err != nil {
			return err
		}
	}
	dir := filepath.Join(parent, name)
	if err := os.Mkdir(dir, 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	if !slices.Contains(h.Options, "cpuset") {
		return nil
	}
	// A new v1 cpuset is empty, and takes no process.
	for _, file := range []string{"cpuset.cpus", "cpuset.mems"} {
		if read(dir, file) == "" {
			if err := write(dir, file, read(parent, file)); err != nil {
				return err
			}
		}
	}
	return nil
}

func delegate(dir string) error {
	changes := delegation(read(dir, "cgroup.controllers"), read(dir, "cgroup.subtree_control"))
	if changes == "" {
		return nil
	}
	err := write(dir, "cgroup.subtree_control", changes)
	if errors.Is(err, syscall.EBUSY) {
		return fmt.Errorf("%s holds processes, as in a container, and so cannot share its controllers: move them to a cgroup below it: %w", dir, err)
	}
	if errors.Is(err, syscall.EINVAL) {
		return fmt.Errorf("enable %s, which some kernels refuse while a real-time process runs: %w", changes, err)
	}
	return err
}

// Add moves a process into the group.
func (g Group) Add(pid int) error {
	for _, h := range g.layout {
		if err := write(filepath.Join(h.Path, g.path), "cgroup.procs", strconv.Itoa(pid)); err != nil {
			return fmt.Errorf("join the cgroup %s: %w", g.path, err)
		}
	}
	return nil
}

// Processes returns those in the group itself, and none from below it.
func (g Group) Processes() []int {
	// Add fills the hierarchies in order, so the first has every process.
	if len(g.layout) == 0 {
		return nil
	}
	return processesIn(filepath.Join(g.layout[0].Path, g.path))
}

func processesIn(dir string) []int {
	var pids []int
	for field := range strings.FieldsSeq(read(dir, "cgroup.procs")) {
		// A process of an unseen PID namespace shows as 0, which to kill(2) means our own group.
		if pid, err := strconv.Atoi(field); err == nil && pid > 0 {
			pids = append(pids, pid)
		}
	}
	return pids
}

// Destroy kills everything in and below the group, and removes it. A missing group is no error.
func (g Group) Destroy(ctx context.Context) error {
	if g.path == "" {
		return errors.New("the top cgroup cannot be destroyed")
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for {
		dirs := g.tree()
		for _, dir := range dirs {
			// On v2 since Linux 5.14, this outruns any fork, and reaches processes that have no ID here.
			if write(dir, "cgroup.kill", "1") == nil {
				continue
			}
			for _, pid := range processesIn(dir) {
				_ = syscall.Kill(pid, syscall.SIGKILL)
			}
		}
		thaw(dirs)
		var busy error
		for _, dir := range slices.Backward(dirs) {
			if err := syscall.Rmdir(dir); err != nil && !errors.Is(err, fs.ErrNotExist) && busy == nil {
				busy = fmt.Errorf("remove the cgroup %s: %w", dir, err)
			}
		}
		if !errors.Is(busy, syscall.EBUSY) {
			return busy
		}
		select {
		case <-ctx.Done():
			return errors.Join(busy, ctx.Err())
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// Thaw resumes what is frozen in and below the group. On v1, a killed process does not die until then.
func (g Group) Thaw() { thaw(g.tree()) }

func thaw(dirs []string) {
	for _, dir := range dirs {
		_ = write(dir, "freezer.state", "THAWED") // Only v1's freezer has the file.
	}
}

// tree lists the group's folders, parents first.
func (g Group) tree() []string {
	var dirs []string
	for _, h := range g.layout {
		_ = filepath.WalkDir(filepath.Join(h.Path, g.path), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				dirs = append(dirs, path)
			}
			return nil
		})
	}
	return dirs
}

// read returns nothing for a cgroup that has gone.
func read(dir, file string) string {
	data, _ := os.ReadFile(filepath.Join(dir, file))
	return strings.TrimSpace(string(data))
}

func write(dir, file, value string) error {
	f, err := os.OpenFile(filepath.Join(dir, file), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = f.WriteString(value)
	return errors.Join(err, f.Close())
}

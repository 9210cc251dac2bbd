//go:build linux

package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/google/nftables"
	"github.com/vishvananda/netlink"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/must"
)

func (l *lab) id(cluster string) string {
	l.t.Helper()
	id := l.cluster(cluster).Annotations[v1alpha1.IDAnnotation]
	if id == "" {
		l.t.Fatalf("the cluster %s has no ID", cluster)
	}
	return id
}

// processesIn returns the processes whose cgroup's path has every one of the marks.
func processesIn(marks ...string) []int {
	files, _ := filepath.Glob("/proc/[0-9]*/cgroup")
	var pids []int
	for _, file := range files {
		cgroups, _ := os.ReadFile(file)
		status, _ := os.ReadFile(filepath.Join(filepath.Dir(file), "status"))
		missing := slices.ContainsFunc(marks, func(mark string) bool { return !strings.Contains(string(cgroups), mark) })
		if !missing && !strings.Contains(string(status), "State:\tZ") {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(file)))
			pids = append(pids, pid)
		}
	}
	return pids
}

// kill ends every process of one of the lab's machines at once, as a loss of
// power would. With no machine named, it ends the whole cluster's, load balancer included.
func (l *lab) kill(cluster string, machine ...string) {
	l.t.Helper()
	marks := append([]string{l.id(cluster)}, machine...)
	if len(processesIn(marks...)) == 0 {
		l.t.Fatalf("nothing runs in %v", marks)
	}
	testkit.Eventually(l.t, patience, func() error {
		pids := processesIn(marks...)
		for _, pid := range pids {
			_ = syscall.Kill(pid, syscall.SIGKILL) // It may have gone with its init.
		}
		if len(pids) > 0 {
			return fmt.Errorf("%v still run", pids)
		}
		return nil
	})
}

// traces lists all on this computer that bears a cluster's name or ID.
func (l *lab) traces(cluster, id string) []string {
	l.t.Helper()
	var found []string
	add := func(kind string, what any) { found = append(found, fmt.Sprint(kind, ": ", what)) }

	for _, pid := range processesIn(id) {
		add("process", pid)
	}
	// The management plane's processes work in the cluster's folder.
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range links {
		if dir, _ := os.Readlink(link); strings.HasPrefix(dir, filepath.Join(l.home(), "clusters", cluster)+"/") {
			add("process", link)
		}
	}
	mounts, err := os.ReadFile("/proc/self/mountinfo")
	must.Succeed(l.t, err)
	for mount := range strings.Lines(string(mounts)) {
		if strings.Contains(mount, id) {
			add("mount", mount)
		}
	}
	for _, pattern := range []string{"/sys/fs/cgroup/*", "/sys/fs/cgroup/*/*"} {
		cgroups, _ := filepath.Glob(pattern + id + "*")
		for _, cgroup := range cgroups {
			add("cgroup", cgroup)
		}
	}
	for _, object := range networkObjects(l.t) {
		if strings.Contains(object, id) {
			found = append(found, object)
		}
	}
	must.Succeed(l.t, filepath.WalkDir(l.home(), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && path != l.home() && strings.HasPrefix(entry.Name(), cluster) {
			add("state", path)
			if entry.IsDir() {
				return fs.SkipDir
			}
		}
		return err
	}))
	if config, _ := os.ReadFile(l.kubeconfig()); strings.Contains(string(config), "slipway-"+cluster) {
		add("context", l.kubeconfig())
	}
	return found
}

// networkObjects lists the namespace's links, but for loopback, and its firewall tables.
func networkObjects(t *testing.T) []string {
	t.Helper()
	var objects []string
	links, err := netlink.LinkList()
	must.Succeed(t, err)
	for _, link := range links {
		if link.Type() == "bridge" || link.Type() == "veth" {
			objects = append(objects, "link: "+link.Attrs().Name+" "+link.Attrs().Alias)
		}
	}
	tables, err := (&nftables.Conn{}).ListTables()
	must.Succeed(t, err)
	for _, table := range tables {
		objects = append(objects, "firewall: "+table.Name)
	}
	return objects
}

// deleteWithoutTrace deletes the only cluster in the network namespace, and checks that nothing is left.
func (l *lab) deleteWithoutTrace(cluster string) {
	l.t.Helper()
	id := l.id(cluster)
	l.must("delete", "cluster", cluster, "--yes")
	must.Equal(l.t, "what is left of "+cluster, l.traces(cluster, id), nil)
	must.Equal(l.t, "what is left in the network namespace", networkObjects(l.t), nil)
}

// testHost is an address of this network namespace, which nodes reach through their gateway.
const testHost = "198.51.100.1"

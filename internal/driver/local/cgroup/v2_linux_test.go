package cgroup

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/must"
)

// These tests run on the kernel's v2 hierarchy, inside a cgroup of their own, and enable nothing above it.

const machineVar = "SLIPWAY_TEST_CGROUP_MACHINE"

// The namespace that a machine makes belongs to one thread, and in init that is the main one.
func init() {
	if os.Getenv(machineVar) == "" {
		return
	}
	layout := Layout{{Path: Root, V2: true}}
	for _, step := range []func() error{func() error { return unix.Unshare(unix.CLONE_NEWCGROUP) }, layout.Mount, layout.MakeRoomForPods} {
		if err := step(); err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
	}
	fmt.Println(syscall.Exec("/bin/grep", []string{"grep", "^0::", "/proc/self/cgroup"}, nil))
	os.Exit(1)
}

// sandbox returns a v2 layout whose top is a new cgroup, as a container's is.
func sandbox(t *testing.T) Layout {
	host, err := Discover()
	must.Succeed(t, err)
	i := slices.IndexFunc(host, func(h Hierarchy) bool { return h.V2 })
	if i < 0 || os.Geteuid() != 0 {
		t.Skip("this needs root, and cgroup v2 alone or in the hybrid layout")
	}
	own := host[i : i+1].Top().Child("slipway-test-" + rand.Text())
	must.Succeed(t, os.Mkdir(dirOf(own), 0o755))
	t.Cleanup(func() { must.Succeed(t, own.Destroy(context.Background())) })
	return Layout{{Path: dirOf(own), V2: true}}
}

func dirOf(g Group) string { return filepath.Join(g.layout[0].Path, g.path) }

// startIn runs a script, which begins only when it is in the group.
func startIn(t *testing.T, g Group, script string, namespaces uintptr) (*exec.Cmd, *strings.Builder) {
	t.Helper()
	cmd, output := exec.Command("sh", "-c", "read -r _; "+script, os.Args[0]), &strings.Builder{}
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = output, output, &syscall.SysProcAttr{Unshareflags: namespaces}
	input, err := cmd.StdinPipe()
	must.Succeed(t, errors.Join(err, cmd.Start()))
	must.Succeed(t, g.Add(cmd.Process.Pid))
	_, err = fmt.Fprintln(input)
	must.Succeed(t, err)
	return cmd, output
}

func TestAMachineEmptiesItsTopCgroup(t *testing.T) {
	layout := sandbox(t)
	machine := layout.Top().Child("cluster").Child("machine")
	must.Succeed(t, errors.Join(machine.Create(Limits{}), machine.Create(Limits{})))
	visitor, _ := startIn(t, machine, "exec cat", 0) // As from `docker exec`.

	first, output := startIn(t, machine, machineVar+`=1 exec "$0"`, syscall.CLONE_NEWNS)
	if err := first.Wait(); err != nil || output.String() != "0::/init\n" {
		t.Fatalf("the machine ended with %v, and said %q", err, output)
	}
	if top, inner := machine.Processes(), machine.Inner().Processes(); top != nil || !slices.Equal(inner, []int{visitor.Process.Pid}) {
		t.Errorf("the top holds %v and the leaf %v, want only %d in the leaf", top, inner, visitor.Process.Pid)
	}
	if withheld := delegation(read(layout[0].Path, "cgroup.controllers"), read(dirOf(machine.Inner()), "cgroup.controllers")); withheld != "" {
		t.Errorf("pods would lack %s", withheld)
	}
}

func TestDestroy(t *testing.T) {
	for name, c := range map[string]struct {
		script    string
		processes int
		// file is written in the deepest cgroup, once the processes are there.
		file, value string
	}{
		"frozen":   {"exec cat", 1, "cgroup.freeze", "1"},
		"forking":  {"while :; do cat /dev/null; done", 2, "cgroup.freeze", "0"},
		"threaded": {"exec cat", 1, "threads/cgroup.type", "threaded"},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := sandbox(t).Top().Child("cluster")
			machine, neighbour := cluster.Child("machine"), cluster.Child("machine-2")
			pod := machine.Child("kubepods").Child("pod")
			must.Succeed(t, errors.Join(pod.Create(Limits{}), neighbour.Create(Limits{}), os.Mkdir(dirOf(pod.Child("threads")), 0o755)))
			victim, _ := startIn(t, pod, c.script, 0)
			spared, _ := startIn(t, neighbour, "exec cat", 0)
			testkit.Eventually(t, time.Minute, func() error {
				if len(pod.Processes()) < c.processes {
					return errors.New("the script has not begun")
				}
				return write(dirOf(pod), c.file, c.value)
			})

			must.Succeed(t, errors.Join(machine.Destroy(t.Context()), machine.Destroy(t.Context())))
			if err := victim.Wait(); fmt.Sprint(err) != "signal: killed" {
				t.Errorf("the pod's process ended with %v", err)
			}
			if _, err := os.Stat(dirOf(machine)); !errors.Is(err, fs.ErrNotExist) {
				t.Errorf("the machine's cgroup is still there: %v", err)
			}
			if left := neighbour.Processes(); !slices.Equal(left, []int{spared.Process.Pid}) {
				t.Errorf("its neighbour holds %v, want %d", left, spared.Process.Pid)
			}
		})
	}
}

func TestTheLayoutIsKnownWithoutOurOwnMounts(t *testing.T) {
	sandbox(t)
	seen, err := Discover()
	must.Succeed(t, err)
	if hidden, err := hiddenLayout(); err != nil || fmt.Sprint(hidden) != fmt.Sprint(seen) {
		t.Errorf("got %v, %v, want %v", hidden, err, seen)
	}
}

func TestCrowded(t *testing.T) {
	layout := sandbox(t)
	resident, _ := startIn(t, layout.Top(), "exec cat", 0)
	if !layout.Crowded() {
		t.Error("a container's top cgroup holds a process, and is not crowded")
	}
	leaf := layout.Top().Inner()
	must.Succeed(t, errors.Join(os.Mkdir(dirOf(leaf), 0o755), leaf.Add(resident.Process.Pid)))
	if layout.Crowded() {
		t.Error("it is still crowded once the process has moved")
	}
}

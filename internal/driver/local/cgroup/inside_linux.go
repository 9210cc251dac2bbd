package cgroup

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// Inner returns where a machine in g keeps its own processes once it has called MakeRoomForPods.
func (g Group) Inner() Group {
	if g.layout.Unified() {
		return g.Child(initLeaf)
	}
	return g
}

// MakeRoomForPods is called by a machine's process 1, on its own mounts.
func (l Layout) MakeRoomForPods() error {
	if !l.Unified() {
		return nil
	}
	top := l[0].Path
	if err := os.MkdirAll(filepath.Join(top, initLeaf), 0o755); err != nil {
		return err
	}
	// Kubelet sets this on a node that is a pod, and one greedy process would then take the whole node with it.
	_ = write(top, "memory.oom.group", "0")

	// An engine's exec lands in the top cgroup until that has shared its controllers, so others may keep arriving.
	for deadline := time.Now().Add(10 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		for _, pid := range processesIn(top) {
			if err := l.Top().Inner().Add(pid); err != nil && !errors.Is(err, syscall.ESRCH) {
				return err
			}
		}
		if err := delegate(top); !errors.Is(err, syscall.EBUSY) || time.Now().After(deadline) {
			return err
		}
	}
}

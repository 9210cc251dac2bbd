package boot

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"
)

// reaper starts programs and waits for them. PID 1 must also collect every
// orphan, and that would take exit statuses away from os/exec.
type reaper struct {
	mu      sync.Mutex
	waiting map[int]chan syscall.WaitStatus
}

func newReaper() *reaper {
	r := &reaper{waiting: map[int]chan syscall.WaitStatus{}}
	exited := make(chan os.Signal, 1)
	signal.Notify(exited, syscall.SIGCHLD)
	go func() {
		for range exited {
			r.collect()
		}
	}()
	return r
}

func (r *reaper) collect() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for {
		var status syscall.WaitStatus
		pid, _ := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		if pid <= 0 {
			return
		}
		if done, ok := r.waiting[pid]; ok {
			done <- status
			delete(r.waiting, pid)
		}
	}
}

// run runs a program to its end. When ctx ends, it is asked to stop, then killed.
func (r *reaper) run(ctx context.Context, command, env []string, output *os.File) error {
	path, err := exec.LookPath(command[0])
	if err != nil {
		return err
	}
	done := make(chan syscall.WaitStatus, 1)
	r.mu.Lock()
	pid, err := syscall.ForkExec(path, command, &syscall.ProcAttr{
		Dir:   "/",
		Env:   env,
		Files: []uintptr{os.Stdin.Fd(), output.Fd(), output.Fd()},
		Sys:   &syscall.SysProcAttr{Setsid: true},
	})
	if err != nil {
		r.mu.Unlock()
		return fmt.Errorf("start %s: %w", path, err)
	}
	r.waiting[pid] = done
	r.mu.Unlock()

	select {
	case status := <-done:
		return exitError(status)
	case <-ctx.Done():
	}
	_ = syscall.Kill(-pid, syscall.SIGTERM)
	select {
	case <-done:
	case <-time.After(stopGrace):
		_ = syscall.Kill(-pid, syscall.SIGKILL)
		<-done
	}
	return context.Cause(ctx)
}

func exitError(status syscall.WaitStatus) error {
	switch {
	case status.Signaled():
		return fmt.Errorf("signal: %s", status.Signal())
	case status.ExitStatus() != 0:
		return fmt.Errorf("exit status %d", status.ExitStatus())
	}
	return nil
}

// stopGrace is how long a program has to exit after SIGTERM.
const stopGrace = 5 * time.Second

// stopEverything gives what is left, which is the pods, time to exit.
func stopEverything() {
	_ = syscall.Kill(-1, syscall.SIGTERM)
	for deadline := time.Now().Add(stopGrace); othersRun() && time.Now().Before(deadline); {
		time.Sleep(pollInterval)
	}
}

// othersRun ignores containerd's shims, which hold no data and outlast SIGTERM.
func othersRun() bool {
	names, _ := filepath.Glob("/proc/[0-9]*/comm")
	for _, path := range names {
		name, err := os.ReadFile(path)
		if err == nil && path != "/proc/1/comm" && !strings.HasPrefix(string(name), "containerd-shim") {
			return true
		}
	}
	return false
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}

package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"slipway.dev/slipway/internal/testkit"
)

// rig holds all that runs for one fleet. The first part to fail ends the others, and is the cause of its context.
type rig struct {
	ctx     context.Context
	fail    context.CancelCauseFunc
	dir     string
	running sync.WaitGroup
}

func newRig(ctx context.Context, dir string) (*rig, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	r := &rig{dir: dir}
	r.ctx, r.fail = context.WithCancelCause(ctx)
	return r, errors.Join(os.RemoveAll(dir), os.MkdirAll(r.scratch(), 0o700))
}

// close ends every part, and leaves only logs and metrics.
func (r *rig) close() error {
	r.fail(nil)
	r.running.Wait()
	return os.RemoveAll(r.scratch())
}

func (r *rig) path(name string) string { return filepath.Join(r.dir, name) }

// scratch returns a path for keys and data.
func (r *rig) scratch(names ...string) string {
	return filepath.Join(r.dir, "scratch", filepath.Join(names...))
}

// start runs a program until the rig ends, and returns its process ID.
func (r *rig) start(name string, env []string, path string, args ...string) (pid int, err error) {
	log, err := os.Create(r.path(name + ".log"))
	if err != nil {
		return 0, err
	}
	defer log.Close()
	cmd := exec.CommandContext(r.ctx, path, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append([]string{"HOME=" + r.scratch()}, env...), log, log
	if err := testkit.StartTied(cmd); err != nil {
		return 0, err
	}
	r.running.Go(func() {
		_ = cmd.Wait() // ProcessState says how.
		r.fail(fmt.Errorf("%s ended (%s); see %s", name, cmd.ProcessState, log.Name()))
	})
	return cmd.Process.Pid, nil
}

// serve runs a server until the rig ends.
func (r *rig) serve(listener net.Listener, serve func(net.Listener) error) {
	context.AfterFunc(r.ctx, func() { listener.Close() })
	r.running.Go(func() { r.fail(serve(listener)) })
}

func (r *rig) serveHTTPS(listener net.Listener, server *http.Server) {
	r.serve(listener, func(listener net.Listener) error {
		defer server.Close()
		return server.ServeTLS(listener, "", "")
	})
}

// await returns once check passes. The checks are far enough apart to cost the fleet little.
func (r *rig) await(what string, check func() error) error {
	var last error
	err := wait.PollUntilContextCancel(r.ctx, 500*time.Millisecond, true, func(context.Context) (bool, error) {
		last = check()
		return last == nil, nil
	})
	if err != nil {
		return fmt.Errorf("waiting for %s: %w", what, errors.Join(context.Cause(r.ctx), last))
	}
	return nil
}

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// slipway runs the binary as a user would, with a home folder of its own.
type slipway struct {
	binary, dir string
	env         []string
}

func (s slipway) home() string { return filepath.Join(s.dir, "state") }

// kubeconfig is the file to which a create adds its context.
func (s slipway) kubeconfig() string { return filepath.Join(s.dir, "kubeconfig") }

func contextOf(cluster string) string { return "slipway-" + cluster }

func (s slipway) with(variable string) slipway {
	s.env = append(slices.Clone(s.env), variable)
	return s
}

func (s slipway) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, s.binary, args...)
	cmd.Dir = s.dir
	cmd.Env = slices.Concat(os.Environ(), []string{"SLIPWAY_HOME=" + s.home(), "KUBECONFIG=" + s.kubeconfig(), "HOME=" + s.dir, "SUDO_UID=", "SUDO_USER="}, s.env)
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, time.Minute
	return cmd
}

func (s slipway) run(ctx context.Context, args ...string) error {
	cmd := s.command(ctx, args...)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s %s: %w\n%s", filepath.Base(cmd.Path), strings.Join(cmd.Args[1:], " "), err, output)
	}
	return nil
}

// deleteAll works after an interruption too.
func (s slipway) deleteAll(ctx context.Context) error {
	return s.run(context.WithoutCancel(ctx), "delete", "cluster", "--all", "--yes", "--timeout", patience.String())
}

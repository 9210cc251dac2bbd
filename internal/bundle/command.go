package bundle

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// command is a run of a package client.
type command struct {
	args  []string
	env   []string
	stdin string
}

// commandError is a failed command, with its output redacted.
type commandError struct {
	name   string
	cause  error
	output string
}

func (e *commandError) Error() string {
	lines := strings.Split(strings.TrimSpace(e.output), "\n")
	return fmt.Sprintf("%s failed (%v):\n    %s", e.name, e.cause, strings.Join(lines[max(0, len(lines)-15):], "\n    "))
}

// run runs the command in a process group that cannot outlive the context or
// this process. A parent-death signal would reach only the command itself, and
// not apt or tar below it, so the group's leader is a guard that kills the
// whole group when its input closes.
func (c command) run(ctx context.Context, o Options) error {
	guard := exec.Command("/bin/sh", "-c", "read -r _; kill -s KILL 0")
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := guard.StdinPipe()
	if err != nil {
		return err
	}
	if err := guard.Start(); err != nil {
		return err
	}
	defer guard.Wait() //nolint:errcheck // It always ends by its own signal.
	defer lifeline.Close()

	cmd := exec.CommandContext(ctx, c.args[0], c.args[1:]...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: guard.Process.Pid}
	cmd.Env = append(append(os.Environ(), o.proxyEnv()...), c.env...)
	cmd.Stdin = strings.NewReader(c.stdin)
	cmd.Cancel = lifeline.Close
	cmd.WaitDelay = 5 * time.Second
	output, err := cmd.CombinedOutput()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		return &commandError{name: c.args[0], cause: err, output: o.redact(string(output))}
	}
	return nil
}

package detach

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"slipway.dev/slipway/internal/node/record"
)

// Child describes a process to start. It inherits nothing else from the caller.
type Child struct {
	Binary string
	Role   string
	// Dir is the working folder.
	Dir string
	// Namespaces are the CLONE_NEW* flags of the namespaces that it gets.
	Namespaces uintptr
	// Stdin may be nil.
	Stdin io.Reader
	// Log is the file that its output is appended to.
	Log string
	// Place, which may be nil, runs while the child waits for its orders.
	Place func(pid int) error
	// Orders is what the child's Receive decodes.
	Orders any
}

// Start returns once the child has called Ready. The channel then yields the
// result of its exit; it need not be read. Ending ctx later does not affect the child.
func Start(ctx context.Context, child Child) (*os.Process, <-chan error, error) {
	orders, err := record.Marshal(child.Orders)
	if err != nil {
		return nil, nil, err
	}
	cmd, channel, err := spawn(child)
	if err != nil {
		return nil, nil, fmt.Errorf("start %s: %w", child.Role, err)
	}
	defer channel.Close()
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()

	keep := context.AfterFunc(ctx, func() { _ = cmd.Process.Kill() })
	if child.Place != nil {
		err = child.Place(cmd.Process.Pid)
	}
	if err == nil {
		err = handOver(channel, orders, child)
	}
	if !keep() {
		err = ctx.Err()
	}
	if err != nil {
		_ = cmd.Process.Kill()
		<-exited
		return nil, nil, err
	}
	return cmd.Process, exited, nil
}

func spawn(child Child) (*exec.Cmd, *os.File, error) {
	if err := hideInheritedFiles(); err != nil {
		return nil, nil, err
	}
	log, err := os.OpenFile(child.Log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, nil, err
	}
	defer log.Close()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), "child"), os.NewFile(uintptr(pair[1]), "parent")
	defer theirs.Close()

	cmd := exec.Command(child.Binary, "role", child.Role)
	cmd.Dir, cmd.Env = child.Dir, []string{}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = child.Stdin, log, log
	cmd.ExtraFiles = []*os.File{theirs}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Cloneflags: child.Namespaces}
	if err := cmd.Start(); err != nil {
		return nil, nil, errors.Join(err, ours.Close())
	}
	return cmd, ours, nil
}

func handOver(channel *os.File, orders []byte, child Child) error {
	// If the child is already dead, the missing reply says so.
	_, _ = channel.Write(append(orders, '\n'))
	reply, _ := io.ReadAll(channel)
	switch string(reply) {
	case readyReply:
		return nil
	case "":
		return fmt.Errorf("%s exited while starting: see %s", child.Role, child.Log)
	default:
		return errors.New(string(reply))
	}
}

// hideInheritedFiles keeps descriptors that this process was itself given, such
// as a wrapper script's lock or a CI job's pipe, from being held for a cluster's life.
func hideInheritedFiles() error {
	entries, err := os.ReadDir("/proc/self/fd")
	for _, entry := range entries {
		if fd, err := strconv.Atoi(entry.Name()); err == nil && fd > 2 {
			syscall.CloseOnExec(fd)
		}
	}
	return err
}

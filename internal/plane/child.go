package plane

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"gopkg.in/natefinch/lumberjack.v2"
)

// program is one part of a plane.
type program struct {
	name, path string
	args       []string
	// env is the whole environment. Without it, a user's ETCD_* or proxy variables cannot interfere.
	env       []string
	extraFile *os.File
	copyLog   io.Writer
}

type child struct {
	process *os.Process
	exited  chan struct{}
}

func (c *child) kill() { _ = c.process.Kill() } // It may have died already.

func (p *Plane) logPath(program string) string {
	return filepath.Join(p.options.Folder.LogDir(), program+".log")
}

// start runs a program until the plane is closed. If it ends sooner, the plane has died.
func (p *Plane) start(prog program) error {
	if err := os.MkdirAll(p.options.Folder.LogDir(), 0o700); err != nil {
		return err
	}
	log := &lumberjack.Logger{Filename: p.logPath(prog.name), MaxSize: 20, MaxBackups: 1}
	var output io.Writer = log
	if prog.copyLog != nil {
		output = io.MultiWriter(log, prog.copyLog)
	}
	cmd := exec.Command(prog.path, prog.args...)
	cmd.Dir, cmd.Env = p.options.Folder.PlaneDir(), append([]string{}, prog.env...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = output, output, time.Second
	cmd.SysProcAttr = childAttributes()
	// While any child lives, nobody else can start a plane on the same data.
	cmd.ExtraFiles = []*os.File{p.lock.File()}
	if prog.extraFile != nil {
		cmd.ExtraFiles = append(cmd.ExtraFiles, prog.extraFile)
	}

	var earlier int64
	if info, err := os.Stat(log.Filename); err == nil {
		earlier = info.Size()
	}
	started, exited := make(chan error), make(chan struct{})
	go func() {
		// The child is killed when the thread that started it ends, so that thread must last.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(exited)
		defer log.Close()
		err := cmd.Start()
		if started <- err; err != nil {
			return
		}
		_ = cmd.Wait() // Any exit is unexpected, and ProcessState describes it.
		p.died(fmt.Errorf("the management plane's %s ended (%s). The end of %s:\n%s",
			prog.name, cmd.ProcessState, log.Filename, lastWords(log.Filename, earlier)))
	}()
	if err := <-started; err != nil {
		return fmt.Errorf("start the management plane's %s: %w", prog.name, err)
	}
	p.children = append(p.children, &child{process: cmd.Process, exited: exited})
	return nil
}

// lastWords returns what says why a program ended. Its log's first bytes, as many as earlier, are of other runs.
// A panic gives its cause first, and a long stack after that.
func lastWords(path string, earlier int64) string {
	const n = 15
	data, err := os.ReadFile(path)
	if err != nil {
		return "(it is empty)"
	}
	if earlier > int64(len(data)) {
		earlier = 0 // It has been rotated.
	}
	if _, trace, panicked := strings.Cut("\n"+string(data[earlier:]), "\npanic: "); panicked {
		lines := strings.Split(strings.TrimSpace("panic: "+trace), "\n")
		return strings.Join(lines[:min(len(lines), n)], "\n")
	}
	lines := strings.Split(strings.TrimSpace(string(data[max(0, len(data)-16<<10):])), "\n")
	return strings.Join(lines[max(0, len(lines)-n):], "\n")
}

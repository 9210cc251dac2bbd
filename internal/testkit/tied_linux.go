package testkit

import (
	"os/exec"
	"runtime"
	"sync"
	"syscall"
)

// lastingThread runs what it is sent on a thread that ends only with the process.
var lastingThread = sync.OnceValue(func() chan<- func() {
	work := make(chan func())
	go func() {
		runtime.LockOSThread()
		for do := range work {
			do()
		}
	}()
	return work
})

// StartTied starts a program that is killed when this process ends, and no sooner. Pdeathsig alone
// would tie it to the caller's thread, which any goroutine may later lock and take with it.
func StartTied(cmd *exec.Cmd) error {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
	started := make(chan error)
	lastingThread() <- func() { started <- cmd.Start() }
	return <-started
}

// RunTied is StartTied, and then waits for the program's end.
func RunTied(cmd *exec.Cmd) error {
	if err := StartTied(cmd); err != nil {
		return err
	}
	return cmd.Wait()
}

package testkit

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"testing"
	"time"

	"slipway.dev/slipway/internal/testkit/must"
)

// The main thread never ends, so no test may land on it.
func init() { runtime.LockOSThread() }

func TestATiedProgramOutlivesTheThreadThatAskedForIt(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), "cat")
	input, err := cmd.StdinPipe()
	must.Succeed(t, err)
	var thread int
	started := make(chan error)
	go func() {
		runtime.LockOSThread()
		thread = syscall.Gettid()
		started <- StartTied(cmd)
	}()
	must.Succeed(t, <-started)
	Eventually(t, time.Minute, func() error {
		if _, err := os.Stat(fmt.Sprint("/proc/self/task/", thread)); err == nil {
			return errors.New("the thread still runs")
		}
		return nil
	})
	must.Succeed(t, errors.Join(input.Close(), cmd.Wait()))
}

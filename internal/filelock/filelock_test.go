package filelock_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"slipway.dev/slipway/internal/filelock"
)

func keepWaiting(*filelock.HeldError) error { return nil }

func TestOneHolderAtATime(t *testing.T) {
	path := filepath.Join(t.TempDir(), "locks", "demo")
	var holders, taken atomic.Int32
	var contenders sync.WaitGroup
	for range 8 {
		contenders.Go(func() {
			for range 500 {
				lock, err := filelock.Try(path, "test")
				if _, held := errors.AsType[*filelock.HeldError](err); held {
					continue
				} else if err != nil {
					t.Error(err)
					return
				}
				taken.Add(1)
				if holders.Add(1) > 1 {
					t.Error("two hold the lock")
				}
				_, _ = os.Stat(path) // Hold it across a system call.
				holders.Add(-1)
				lock.Release()
			}
		})
	}
	contenders.Wait()
	if taken.Load() == 0 {
		t.Error("nobody got the lock")
	}
	if _, err := os.Stat(path); err == nil {
		t.Error("the lock's file is left")
	}
}

func TestAKilledHolderIsNamedAndBlocksNobody(t *testing.T) {
	if path := os.Getenv("HOLD_LOCK"); path != "" {
		lock, err := filelock.Try(path, "create cluster")
		fmt.Println(err)
		_, _ = os.Stdin.Read(make([]byte, 1))
		lock.Release()
		return
	}
	path := filepath.Join(t.TempDir(), "demo")
	holder := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	holder.Env = append(os.Environ(), "HOLD_LOCK="+path)
	_, inErr := holder.StdinPipe()
	out, outErr := holder.StdoutPipe()
	if err := errors.Join(inErr, outErr, holder.Start()); err != nil {
		t.Fatal(err)
	}
	if line, _ := bufio.NewReader(out).ReadString('\n'); line != "<nil>\n" {
		t.Fatalf("the holder says %q", line)
	}

	ended, end := context.WithCancel(t.Context())
	end()
	_, err := filelock.Acquire(ended, path, "apply", keepWaiting)
	if want := fmt.Sprintf("`slipway create cluster` (process %d", holder.Process.Pid); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want it to name %s", err, want)
	}

	if err := holder.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	lock, err := filelock.Acquire(t.Context(), path, "apply", keepWaiting)
	if err != nil {
		t.Fatal(err)
	}
	lock.Release()
	_ = holder.Wait() // It was killed.
}

package testkit

import (
	"os"
	"testing"
	"time"
)

// Eventually calls check until it returns nil, and fails the test with its last
// error after the timeout. The timeout bounds a hang; it asserts no speed.
func Eventually(t testing.TB, timeout time.Duration, check func() error) {
	t.Helper()
	deadline := time.After(timeout)
	tick := time.NewTicker(100 * time.Millisecond)
	defer tick.Stop()
	for {
		err := check()
		if err == nil {
			return
		}
		select {
		case <-deadline:
			t.Fatalf("still failing after %s: %v", timeout, err)
		case <-tick.C:
		}
	}
}

// Full reports whether the long matrices of `make test-full` are wanted.
func Full() bool { return os.Getenv("SLIPWAY_TEST_FULL") != "" }

// OnlyFull skips a test outside `make test-full`.
func OnlyFull(t testing.TB) {
	t.Helper()
	if !Full() {
		t.Skip("runs in `make test-full`")
	}
}

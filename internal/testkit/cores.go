package testkit

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/gofrs/flock"

	"slipway.dev/slipway/internal/testkit/must"
)

// ClaimCores holds up every GiveWay, in any test binary on this computer, until the test ends.
// It is for a cluster too large to start in kubeadm's time beside a matrix that keeps the cores busy.
func ClaimCores(t testing.TB) {
	t.Helper()
	lock := coresLock()
	must.Succeed(t, lock.Lock())
	t.Cleanup(func() { must.Succeed(t, lock.Close()) })
}

// GiveWay waits until no test has claimed the cores. A long matrix calls it before each case.
func GiveWay(t testing.TB) {
	t.Helper()
	lock := coresLock()
	must.Succeed(t, lock.RLock())
	must.Succeed(t, lock.Close())
}

func coresLock() *flock.Flock {
	return flock.New(filepath.Join(os.TempDir(), "slipway-test-cores.lock"))
}

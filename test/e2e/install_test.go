//go:build linux

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/must"
)

// TestLocalInstalled installs the last commit as a user would, and makes three
// control planes with it once the clone is gone.
func TestLocalInstalled(t *testing.T) {
	l := newLab(t)
	root, err := testkit.ModuleRoot()
	must.Succeed(t, err)
	if _, err := os.Stat(filepath.Join(root, ".git")); err != nil {
		t.Skip("the source is not a git checkout")
	}
	clone, bin := filepath.Join(l.dir, "clone"), filepath.Join(l.dir, "bin")
	if output, err := exec.Command("git", "-c", "safe.directory=*", "clone", "--quiet", "--depth=1", "file://"+root, clone).CombinedOutput(); err != nil {
		t.Fatalf("git clone: %v\n%s", err, output)
	}
	must.Get(testkit.Go(clone, []string{"GOBIN=" + bin}, "install", "./cmd/slipway"))(t)
	must.Succeed(t, os.RemoveAll(clone))

	l.binary = filepath.Join(bin, "slipway")
	l.must("create", "cluster", "installed", "--control-planes", "3")
	l.readyNodes("installed", 3)
}

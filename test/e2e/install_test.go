//go:build linux

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"slipway.dev/slipway/internal/testkit/must"
)

// TestLocalInstalled installs the last commit as a user would, and makes three
// control planes with it once the clone is gone.
func TestLocalInstalled(t *testing.T) {
	l := newLab(t)
	root, err := filepath.Abs("../..")
	must.Succeed(t, err)
	if _, err := os.Stat(filepath.Join(root, ".git")); err != nil {
		t.Skip("the source is not a git checkout")
	}
	clone, bin := filepath.Join(l.dir, "clone"), filepath.Join(l.dir, "bin")
	for _, command := range [][]string{
		{"git", "-c", "safe.directory=*", "clone", "--quiet", "--depth=1", "file://" + root, clone},
		{"go", "-C", clone, "install", "./cmd/slipway"},
	} {
		cmd := exec.Command(command[0], command[1:]...)
		cmd.Env = append(os.Environ(), "GOBIN="+bin, "CGO_ENABLED=0")
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %v\n%s", command, err, output)
		}
	}
	must.Succeed(t, os.RemoveAll(clone))

	l.binary = filepath.Join(bin, "slipway")
	l.must("create", "cluster", "installed", "--control-planes", "3")
	l.readyNodes("installed", 3)
}

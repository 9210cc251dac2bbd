package githost

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"slipway.dev/slipway/internal/testkit/must"
)

// Clone is a colleague's, made with git's own program.
type Clone struct {
	t   testing.TB
	Dir string
}

// Clone returns a fresh one of a repository's branch, which may not exist yet.
func (h *Host) Clone(t testing.TB, repository, branch string) *Clone {
	t.Helper()
	c := &Clone{t: t, Dir: t.TempDir()}
	c.Git("clone", "--quiet", h.path(repository), ".")
	if c.Git("branch", "--remotes", "--list", "origin/"+branch) == "" {
		c.Git("checkout", "--quiet", "-B", branch)
	} else {
		c.Git("checkout", "--quiet", branch)
	}
	return c
}

// Git runs git in the clone, and returns its output.
func (c *Clone) Git(args ...string) string {
	c.t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=Colleague", "-c", "user.email=colleague@example.invalid"}, args...)...)
	cmd.Dir, cmd.Env = c.Dir, append(os.Environ(), "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1")
	output, err := cmd.CombinedOutput()
	if err != nil {
		c.t.Fatalf("git %v: %v\n%s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

// Read returns a file's text.
func (c *Clone) Read(name string) string {
	c.t.Helper()
	data, err := os.ReadFile(filepath.Join(c.Dir, name))
	must.Succeed(c.t, err)
	return string(data)
}

// Write makes or replaces a file.
func (c *Clone) Write(name, text string) *Clone {
	c.t.Helper()
	path := filepath.Join(c.Dir, name)
	must.Succeed(c.t, os.MkdirAll(filepath.Dir(path), 0o755))
	must.Succeed(c.t, os.WriteFile(path, []byte(text), 0o644))
	return c
}

// Replace changes a text that a file must hold.
func (c *Clone) Replace(name, old, with string) *Clone {
	c.t.Helper()
	if !strings.Contains(c.Read(name), old) {
		c.t.Fatalf("%q is missing from %s:\n%s", old, name, c.Read(name))
	}
	return c.Write(name, strings.Replace(c.Read(name), old, with, 1))
}

// Remove takes away a file or a folder.
func (c *Clone) Remove(name string) *Clone {
	c.Git("rm", "--quiet", "-r", name)
	return c
}

// Push commits every change, pushes it, and returns the commit.
func (c *Clone) Push() string {
	c.t.Helper()
	c.Git("add", "--all")
	c.Git("commit", "--quiet", "--message=By hand")
	c.Git("push", "--quiet", "origin", "HEAD")
	return c.Head()
}

// Head returns the newest commit.
func (c *Clone) Head() string { return c.Git("rev-parse", "HEAD") }

// Files lists the files that git has.
func (c *Clone) Files() []string { return strings.Fields(c.Git("ls-files")) }

// Subjects lists the commits' first lines, oldest first.
func (c *Clone) Subjects() []string {
	return strings.Split(c.Git("log", "--reverse", "--format=%s"), "\n")
}

// MustHoldNone fails the test if any commit has ever held a private key, or one of the secrets.
func (c *Clone) MustHoldNone(secrets ...string) {
	c.t.Helper()
	history := c.History()
	for _, secret := range append(secrets, "PRIVATE KEY-----") {
		if strings.Contains(history, secret) {
			c.t.Errorf("a commit holds %q", secret)
		}
	}
}

// History returns all that any commit has ever held.
func (c *Clone) History() string { return c.Git("log", "--all", "--patch", "--text") }

//go:build linux

package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"slipway.dev/slipway/internal/kubeversion"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/dockerd"
	"slipway.dev/slipway/internal/testkit/fluxkit"
	"slipway.dev/slipway/internal/testkit/kit"
	"slipway.dev/slipway/internal/testkit/must"
	vmlab "slipway.dev/slipway/test/lab"
)

// patience bounds every wait. It catches a hang, and asserts no speed.
const patience = 4 * time.Minute

func TestMain(m *testing.M) {
	os.Exit(testkit.RunIsolated(m, func() error {
		versions := []kubeversion.Version{kubeversion.Default(), {Minor: 33, Patch: 4}}
		if testkit.Full() {
			versions = append(versions, kubeversion.Version{Minor: 32, Patch: 3}, kubeversion.Version{Minor: 31, Patch: 4})
		}
		if _, err := kit.BuildSlipway(); err != nil {
			return err
		}
		if err := kit.UseCache(); err != nil {
			return err
		}
		// Flux compiles while the rest downloads.
		var group errgroup.Group
		group.Go(fluxkit.Build)
		group.Go(func() error { return errors.Join(kit.Bundles(versions...), vmlab.Prepare(), dockerd.Fetch()) })
		return group.Wait()
	}))
}

// lab is one user's computer: a state folder, a kubeconfig and a working folder.
// Whatever clusters it has are deleted when its test ends.
type lab struct {
	t      *testing.T
	dir    string
	binary string
	env    []string
	stdin  []byte
	// user is nil for root.
	user *syscall.Credential
}

func newLab(t *testing.T) *lab {
	l := &lab{t: t, dir: t.TempDir(), binary: kit.Slipway()}
	l.env = append(os.Environ(), "SLIPWAY_HOME="+l.home(), "KUBECONFIG="+l.kubeconfig(), "HOME="+l.dir, "SUDO_UID=", "SUDO_USER=")
	t.Cleanup(func() {
		if t.Failed() {
			l.report()
		}
		l.must("delete", "cluster", "--all", "--yes")
	})
	return l
}

// in returns the same lab for a subtest.
func (l *lab) in(t *testing.T) *lab {
	sub := *l
	sub.t = t
	return &sub
}

// withInput returns the same lab, whose commands read input.
func (l *lab) withInput(input []byte) *lab {
	sub := *l
	sub.stdin = input
	return &sub
}

// step runs a subtest that later ones build on, and so ends the test if it fails.
func (l *lab) step(name string, test func(t *testing.T, l *lab)) {
	l.t.Helper()
	if !l.t.Run(name, func(t *testing.T) { test(t, l.in(t)) }) {
		l.t.FailNow()
	}
}

func (l *lab) home() string       { return filepath.Join(l.dir, "state") }
func (l *lab) kubeconfig() string { return filepath.Join(l.dir, "kubeconfig") }

// file writes a file in the working folder, and returns its path.
func (l *lab) file(name, content string) string {
	l.t.Helper()
	path := filepath.Join(l.dir, name)
	must.Succeed(l.t, os.MkdirAll(filepath.Dir(path), 0o755))
	must.Succeed(l.t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

// process is a run of the binary.
type process struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdout, stderr lockedBuffer
	exited         chan struct{}
}

// start runs the binary in the background, until the test ends at the latest.
func (l *lab) start(args ...string) *process {
	l.t.Helper()
	p := &process{t: l.t, cmd: exec.Command(l.binary, args...), exited: make(chan struct{})}
	p.cmd.Dir, p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = l.dir, l.env, &p.stdout, &p.stderr
	p.cmd.Stdin, p.cmd.SysProcAttr = bytes.NewReader(l.stdin), &syscall.SysProcAttr{Credential: l.user}
	must.Succeed(l.t, p.cmd.Start())
	go func() {
		_ = p.cmd.Wait() // wait reports the status.
		close(p.exited)
	}()
	l.t.Cleanup(func() { p.signal(syscall.SIGKILL) })
	return p
}

// result is how a run of the binary ended.
type result struct {
	stdout, stderr string
	code           int
}

func (r result) String() string { return r.stdout + r.stderr }

func (p *process) wait() result {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(3 * patience):
		p.t.Fatalf("%v does not end:\n%s", p.cmd.Args[1:], p.stderr.String())
	}
	return result{stdout: p.stdout.String(), stderr: p.stderr.String(), code: p.cmd.ProcessState.ExitCode()}
}

// signal sends a signal and waits for the end.
func (p *process) signal(signal syscall.Signal) result {
	_ = p.cmd.Process.Signal(signal) // It may have ended already.
	return p.wait()
}

// awaitOutput returns once the process has printed text.
func (p *process) awaitOutput(text string) {
	p.t.Helper()
	testkit.Eventually(p.t, patience, func() error {
		var ended bool
		select {
		case <-p.exited:
			ended = true
		default:
		}
		output := p.stdout.String() + p.stderr.String()
		if strings.Contains(output, text) {
			return nil
		}
		if ended {
			p.t.Fatalf("%v ended without printing %q:\n%s", p.cmd.Args[1:], text, output)
		}
		return errors.New("it has not printed " + text + ":\n" + output)
	})
}

func (l *lab) run(args ...string) result {
	l.t.Helper()
	return l.start(args...).wait()
}

// must runs the binary, which must succeed. Its progress goes to the test's log.
func (l *lab) must(args ...string) result {
	l.t.Helper()
	r := l.run(args...)
	if r.code != 0 {
		l.t.Fatalf("slipway %s: exit status %d\n%s", strings.Join(args, " "), r.code, r)
	}
	if strings.Contains(r.stderr, "s] ") {
		l.t.Logf("slipway %s\n%s", strings.Join(args, " "), r.stderr)
	}
	return r
}

// fails runs the binary, which must exit with code and say each of the texts.
func (l *lab) fails(code int, args []string, texts ...string) result {
	l.t.Helper()
	r := l.run(args...)
	if r.code != code {
		l.t.Fatalf("slipway %s: exit status %d, want %d\n%s", strings.Join(args, " "), r.code, code, r)
	}
	must.Contain(l.t, r.String(), texts...)
	return r
}

// decode runs the binary with -o json.
func (l *lab) decode(into any, args ...string) {
	l.t.Helper()
	r := l.run(append(args, "-o", "json")...)
	if r.code != 0 {
		l.t.Fatalf("slipway %s: exit status %d\n%s", strings.Join(args, " "), r.code, r)
	}
	must.Succeed(l.t, json.Unmarshal([]byte(r.stdout), into))
}

// report logs what a person would look at after a failure.
func (l *lab) report() {
	folders, _ := filepath.Glob(filepath.Join(l.home(), "clusters", "*"))
	for _, folder := range folders {
		name := filepath.Base(folder)
		log, _ := os.ReadFile(filepath.Join(folder, "logs", "manager.log"))
		l.t.Logf("%s\n%s\nThe end of the manager's log:\n%s",
			l.run("describe", "cluster", name),
			l.run("kubectl", "--cluster", name, "--", "--request-timeout=10s", "get", "pods", "-A", "-o", "wide"),
			log[max(0, len(log)-6000):])
	}
}

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(data)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}

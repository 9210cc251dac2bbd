//go:build linux

package fleet

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"slipway.dev/slipway/internal/testkit/must"
)

// patience bounds every wait. It catches a hang, and asserts no speed:
// a command here shares two cores with another trial and another job's cluster.
const patience = 8 * time.Minute

// desk is one administrator's computer: a state folder and a kubeconfig.
type desk struct {
	*world

	t   *testing.T
	dir string
	env []string
}

func newFleet(t *testing.T) *desk {
	w := newWorld(t)
	doors, err := json.Marshal(w.openDoors())
	must.Succeed(t, err)
	return (&desk{world: w, env: append(os.Environ(), doorsVar+"="+string(doors), "SUDO_UID=", "SUDO_USER=", lazyCollection)}).another(t)
}

// another returns an empty desk in the same world.
func (d *desk) another(t *testing.T) *desk {
	dir, err := os.MkdirTemp(d.world.dir, "desk")
	must.Succeed(t, err)
	other := &desk{world: d.world, t: t, dir: dir, env: d.env}
	return other.with("SLIPWAY_HOME="+other.home(), "KUBECONFIG="+other.kubeconfig(), "HOME="+dir)
}

// in returns the same desk for a subtest.
func (d *desk) in(t *testing.T) *desk {
	same := *d
	same.t = t
	return &same
}

func (d *desk) subtest(test func(*desk)) func(*testing.T) {
	return func(t *testing.T) { test(d.in(t)) }
}

func (d *desk) with(env ...string) *desk {
	same := *d
	same.env = slices.Concat(d.env, env)
	return &same
}

func (d *desk) home() string       { return filepath.Join(d.dir, "state") }
func (d *desk) kubeconfig() string { return filepath.Join(d.dir, "kubeconfig") }

func (d *desk) file(name, content string) string {
	d.t.Helper()
	path := filepath.Join(d.dir, name)
	must.Succeed(d.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// spec writes a cluster's file. Its etcd is external, since Cluster API would probe a stacked one through a kubelet.
func (d *desk) spec(name, namespace string, fields ...string) string {
	d.t.Helper()
	return d.file(specFile(name, namespace), fmt.Sprintf("apiVersion: slipway.dev/v1alpha1\nkind: Cluster\nmetadata: {name: %s, namespace: %s}\nspec: {%s}\n",
		name, namespace, strings.Join(append(fields, "etcd: {count: 1}"), ", ")))
}

func specFile(name, namespace string) string { return name + "." + namespace + ".yaml" }

const selfManaged = "management: {mode: self}"

func managedBy(hub string) string { return "management: {cluster: " + hub + "}" }
func workers(count int) string    { return fmt.Sprintf("workers: [{name: md, count: %d}]", count) }

type result struct {
	output string
	// code is -1 for a program that was killed.
	code int
}

// start begins a program, and returns what waits for it.
func (d *desk) start(path string, args ...string) (wait func() result) {
	d.t.Helper()
	ctx, cancel := context.WithTimeout(d.t.Context(), patience)
	var output bytes.Buffer
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = d.dir, d.env, &output, &output, time.Second
	began, startErr := time.Now(), cmd.Start()
	return func() result {
		d.t.Helper()
		defer cancel()
		if err := errors.Join(startErr, cmd.Wait()); cmd.ProcessState == nil || ctx.Err() != nil {
			d.t.Fatalf("%v: %v\n%s%s", args, errors.Join(ctx.Err(), err), output.String(), d.managerErrors())
		}
		d.t.Logf("%s: %s", strings.ReplaceAll(strings.Join(args, " "), d.dir+"/", ""), time.Since(began).Round(100*time.Millisecond))
		return result{output.String(), cmd.ProcessState.ExitCode()}
	}
}

func (d *desk) exec(path string, args ...string) result {
	d.t.Helper()
	return d.start(path, args...)()
}

// managerErrors returns the last errors of each manager in a cluster.
func (d *desk) managerErrors() (text string) {
	logs, _ := filepath.Glob(filepath.Join(d.world.dir, "*-manager.log"))
	for _, path := range logs {
		log, _ := os.ReadFile(path)
		lines := slices.DeleteFunc(strings.Split(string(log), "\n"), func(line string) bool { return line == "" || line[0] == 'I' })
		text += fmt.Sprintf("\n%s:\n%s", filepath.Base(path), strings.Join(lines[max(0, len(lines)-3):], "\n"))
	}
	return text
}

func (d *desk) expect(r result, code int, texts ...string) string {
	d.t.Helper()
	if r.code != code {
		d.t.Fatalf("exit status %d, want %d:\n%s", r.code, code, r.output)
	}
	must.Contain(d.t, r.output, texts...)
	return r.output
}

func (d *desk) run(args ...string) result {
	d.t.Helper()
	return d.exec(d.binary, args...)
}

func (d *desk) must(args ...string) string {
	d.t.Helper()
	return d.expect(d.run(args...), 0)
}

// killedAt runs a command that must die at a checkpoint.
func (d *desk) killedAt(point string, args ...string) {
	d.t.Helper()
	d.expect(d.with(killVar+"="+point).run(args...), -1)
}

func (d *desk) tryKubectl(hub string, args ...string) result {
	d.t.Helper()
	return d.exec(d.bundle.Binary("kubectl"), append([]string{"--context", "slipway-" + hub}, args...)...)
}

func (d *desk) kubectl(hub string, args ...string) string {
	d.t.Helper()
	return d.expect(d.tryKubectl(hub, args...), 0)
}

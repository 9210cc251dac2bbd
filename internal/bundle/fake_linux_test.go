package bundle

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"slipway.dev/slipway/internal/kubeversion"
	"slipway.dev/slipway/internal/preflight"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/must"
)

// hang bounds a wait that should end at once.
const hang = time.Minute

var testVersion = kubeversion.Default()

// fakeBuilder makes a bundle of a few bytes.
type fakeBuilder struct {
	content string
	// during, if set, runs in the middle of each build.
	during func(ctx context.Context, j job) error
	builds atomic.Int32
}

func (*fakeBuilder) check() preflight.Findings { return nil }

func (f *fakeBuilder) fill(ctx context.Context, j job) error {
	f.builds.Add(1)
	b := j.bundle
	b.Source, b.Packages = sourceRelease, []Package{{"runc", "1.1"}}
	root := rootFS(b.RootFS())
	if err := errors.Join(
		makeDir(root.path("usr/bin"), 0o755),
		makeDir(root.path("tmp"), 0o777|os.ModeSticky),
		root.link("bin", "/usr/bin"),
		writeText(root.path("usr/bin/runc"), []byte("runc")),
		writeText(b.Binary("kubelet"), []byte("kubelet "+f.content)),
	); err != nil || f.during == nil {
		return err
	}
	return f.during(ctx, j)
}

func fakeStore(cache string, f *fakeBuilder) *Store {
	s := Open(cache, Options{})
	s.builder = f
	return s
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got the error %v, want one with %q", err, text)
	}
}

func wantNothingCached(t *testing.T, s *Store) {
	t.Helper()
	if bundles, err := s.List(); len(bundles) != 0 || err != nil {
		t.Errorf("the cache holds %v, %v", bundles, err)
	}
	wantNoWork(t, s)
}

func wantNoWork(t *testing.T, s *Store) {
	t.Helper()
	if left := must.Value(filepath.Glob(filepath.Join(s.dir, workRoot, "*"))); len(left) != 0 {
		t.Errorf("work folders are left: %v", left)
	}
}

// fakeCommand puts a shell script first on PATH.
func fakeCommand(t *testing.T, name, script string) {
	t.Helper()
	dir := t.TempDir()
	must.Succeed(t, os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script), 0o755))
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
}

func waitForFile(t *testing.T, path string) (content string) {
	t.Helper()
	testkit.Eventually(t, hang, func() error {
		data, _ := os.ReadFile(path)
		if content = string(data); !strings.HasSuffix(content, "\n") {
			return fmt.Errorf("%s is not written yet", path)
		}
		return nil
	})
	return strings.TrimSpace(content)
}

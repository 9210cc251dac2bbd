package bundle

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"slipway.dev/slipway/internal/kubeversion"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/must"
)

func TestStoreLifeCycle(t *testing.T) {
	f := &fakeBuilder{content: "one"}
	s := fakeStore(t.TempDir(), f)
	v := kubeversion.Version{Minor: kubeversion.NewestMinor, Patch: 7}

	first := must.Value(s.Ensure(t.Context(), v, nil))
	if again := must.Value(s.Ensure(t.Context(), v, nil)); again.ID != first.ID || f.builds.Load() != 1 {
		t.Errorf("a warm Ensure gave %s after %d builds, want %s after one", again.ID, f.builds.Load(), first.ID)
	}
	if !slices.Contains(s.Versions(), v) {
		t.Errorf("Versions() = %s lacks the cached %s", s.Versions(), v)
	}
	if same := must.Value(s.Build(t.Context(), v, nil)); !same.Created.Equal(first.Created) || f.builds.Load() != 2 {
		t.Errorf("building equal content gave %+v after %d builds, want the first bundle after two", same, f.builds.Load())
	}

	f.content = "two"
	second := must.Value(s.Build(t.Context(), v, nil))
	if got := must.Value(s.Ensure(t.Context(), v, nil)); second.ID == first.ID || got.ID != second.ID {
		t.Errorf("built %s and then %s, and Ensure gave %s", first.ID, second.ID, got.ID)
	}

	must.Succeed(t, s.Remove(second.ID))
	for _, id := range []string{second.ID, "", "..", workRoot} {
		if _, err := s.Get(id); !errors.Is(err, ErrNotFound) {
			t.Errorf("Get(%q) = %v", id, err)
		}
		if err := s.Remove(id); !errors.Is(err, ErrNotFound) {
			t.Errorf("Remove(%q) = %v", id, err)
		}
	}
	must.Succeed(t, s.Verify(t.Context(), must.Value(s.Get(first.ID))))
	wantNoWork(t, s)
}

func TestUnbuildableVersions(t *testing.T) {
	s := fakeStore(t.TempDir(), &fakeBuilder{})
	for _, v := range []kubeversion.Version{testVersion.MinorOnly(), {Minor: kubeversion.OldestMinor - 1}, {Minor: kubeversion.NewestMinor + 1}} {
		_, err := s.Ensure(t.Context(), v, nil)
		wantError(t, err, "name an exact patch")
		wantError(t, s.Check(v).Err(), testVersion.String())
	}
}

func TestFailedBuildLeavesNothing(t *testing.T) {
	s := fakeStore(t.TempDir(), &fakeBuilder{during: func(context.Context, job) error { return errors.New("no route") }})
	_, err := s.Ensure(t.Context(), testVersion, nil)
	wantError(t, err, "no route")
	wantNothingCached(t, s)
}

func TestOnlyAFailedFetchSuggestsAnImport(t *testing.T) {
	for cause, want := range map[error]bool{fetchFailed("no route"): true, errors.New("the disk is full"): false} {
		s := fakeStore(t.TempDir(), &fakeBuilder{during: func(context.Context, job) error { return fmt.Errorf("a part: %w", cause) }})
		_, err := s.Ensure(t.Context(), testVersion, nil)
		wantError(t, err, cause.Error())
		if got := strings.Contains(err.Error(), "slipway bundle import"); got != want {
			t.Errorf("suggests an import: %t, want %t, in: %v", got, want, err)
		}
	}
}

func TestDamagedBundleIsRebuilt(t *testing.T) {
	for name, harm := range map[string]func(b *Bundle) error{
		"overwritten":  func(b *Bundle) error { return writeText(b.Binary("kubelet"), []byte("KUBELET ")) },
		"truncated":    func(b *Bundle) error { return os.Truncate(b.Binary("kubelet"), 1) },
		"removed":      func(b *Bundle) error { return os.Remove(b.Binary("kubelet")) },
		"added":        func(b *Bundle) error { return writeText(b.Binary("kubeadm"), nil) },
		"made setuid":  func(b *Bundle) error { return os.Chmod(b.Binary("kubelet"), 0o644|os.ModeSetuid) },
		"relinked":     func(b *Bundle) error { return rootFS(b.RootFS()).link("bin", "tmp") },
		"no manifest":  func(b *Bundle) error { return os.Remove(filepath.Join(b.dir, manifestName)) },
		"bad manifest": func(b *Bundle) error { return os.Truncate(filepath.Join(b.dir, manifestName), 9) },
		"bad list":     func(b *Bundle) error { return writeText(filepath.Join(b.dir, inventoryName), []byte("[]")) },
	} {
		t.Run(name, func(t *testing.T) {
			f := &fakeBuilder{}
			s := fakeStore(t.TempDir(), f)
			b := must.Value(s.Ensure(t.Context(), testVersion, nil))
			must.Succeed(t, harm(b))
			if _, err := s.Get(b.ID); !errors.Is(err, ErrDamaged) {
				t.Fatalf("Get = %v", err)
			}
			must.Succeed(t, s.Verify(t.Context(), must.Value(s.Ensure(t.Context(), testVersion, nil))))
			if f.builds.Load() != 2 {
				t.Errorf("%d builds, want 2", f.builds.Load())
			}
		})
	}
}

func TestTouchedBundleIsSound(t *testing.T) {
	s := fakeStore(t.TempDir(), &fakeBuilder{})
	b := must.Value(s.Ensure(t.Context(), testVersion, nil))
	must.Succeed(t, os.Chtimes(b.Binary("kubelet"), time.Now(), time.Now()))
	_, err := s.Get(b.ID)
	must.Succeed(t, err)
}

func TestSilentDamageIsFoundByAFullPassAndRemembered(t *testing.T) {
	for name, pass := range map[string]func(*Store, *Bundle) error{
		"verify": func(s *Store, b *Bundle) error { return s.Verify(t.Context(), b) },
		"export": func(s *Store, b *Bundle) error { return s.Export(t.Context(), b, io.Discard) },
	} {
		t.Run(name, func(t *testing.T) {
			s := fakeStore(t.TempDir(), &fakeBuilder{})
			b := must.Value(s.Ensure(t.Context(), testVersion, nil))
			must.Succeed(t, writeText(b.Binary("kubelet"), []byte("KUBELET ")))
			must.Succeed(t, os.Chtimes(b.Binary("kubelet"), sealedAt(), sealedAt()))
			wantError(t, pass(s, b), "rootfs/usr/bin/kubelet has changed")
			_, err := s.Get(b.ID)
			wantError(t, err, "slipway bundle remove "+b.ID)
		})
	}
}

func TestTwoBuildsAtOnceMakeOneBundle(t *testing.T) {
	cache := t.TempDir()
	started, release := make(chan struct{}), make(chan struct{})
	slow := &fakeBuilder{during: func(context.Context, job) error { close(started); <-release; return nil }}
	built := make(chan *Bundle)
	go func() { built <- must.Value(fakeStore(cache, slow).Ensure(t.Context(), testVersion, nil)) }()
	<-started

	// Another version neither waits nor sweeps the running build away.
	must.Value(fakeStore(cache, &fakeBuilder{}).Ensure(t.Context(), kubeversion.Version{Minor: 33, Patch: 4}, nil))

	waiter := &fakeBuilder{content: "other"}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if _, err := fakeStore(cache, waiter).Ensure(ctx, testVersion, func(string) { cancel() }); !errors.Is(err, context.Canceled) {
		t.Errorf("an interrupted wait gave %v", err)
	}

	var said string
	b := must.Value(fakeStore(cache, waiter).Ensure(t.Context(), testVersion, func(line string) { said = line; close(release) }))
	if first := <-built; b.ID != first.ID || waiter.builds.Load() != 0 {
		t.Errorf("the waiter got %s after %d builds, want %s after none", b.ID, waiter.builds.Load(), first.ID)
	}
	if !strings.Contains(said, "Waiting for another build") || !strings.Contains(said, testVersion.String()) {
		t.Errorf("the waiter said %q", said)
	}
}

func TestOnlyEnsureReusesAJustBuiltRootFS(t *testing.T) {
	var donor *Bundle
	s := fakeStore(t.TempDir(), &fakeBuilder{during: func(_ context.Context, j job) error { donor = j.donor; return nil }})
	first := must.Value(s.Ensure(t.Context(), testVersion, nil))
	must.Value(s.Ensure(t.Context(), kubeversion.Version{Minor: 33, Patch: 4}, nil))
	if donor == nil || donor.ID != first.ID {
		t.Fatalf("Ensure's donor is %v, want %s", donor, first.ID)
	}

	next := &Bundle{dir: t.TempDir()}
	must.Succeed(t, linkRootFS(donor, next))
	if got := must.Value(rootFS(next.RootFS()).glob("bin/*")); !slices.Equal(got, []string{"bin/runc"}) {
		t.Errorf("the reused tree holds %v, want runc and no kubelet", got)
	}

	must.Value(s.Build(t.Context(), testVersion, nil))
	if donor != nil {
		t.Error("Build reused a root file system")
	}
}

// stuckStore's builds run a command whose child writes its PID to cache/pid and hangs.
func stuckStore(cache string) *Store {
	return fakeStore(cache, &fakeBuilder{during: func(ctx context.Context, _ job) error {
		return command{args: []string{"sh", "-c", `sleep 600 & echo $! >"$0"/pid; wait`, cache}}.run(ctx, Options{})
	}})
}

func wantProcessEnds(t *testing.T, pid string) {
	t.Helper()
	testkit.Eventually(t, hang, func() error {
		if stat, err := os.ReadFile("/proc/" + pid + "/stat"); err == nil && !strings.Contains(string(stat), ") Z ") {
			return fmt.Errorf("process %s still runs", pid)
		}
		return nil
	})
}

func TestKilledBuild(t *testing.T) {
	const victimVar = "SLIPWAY_TEST_VICTIM_CACHE"
	if cache := os.Getenv(victimVar); cache != "" {
		_, err := stuckStore(cache).Ensure(t.Context(), testVersion, nil)
		t.Fatalf("the build ended: %v", err)
	}
	cache := t.TempDir()
	victim := exec.CommandContext(t.Context(), "/proc/self/exe", "-test.run=^TestKilledBuild$")
	victim.Env = append(os.Environ(), victimVar+"="+cache)
	must.Succeed(t, victim.Start())
	pid := waitForFile(t, filepath.Join(cache, "pid"))
	must.Succeed(t, victim.Process.Kill())
	wantError(t, victim.Wait(), "killed")
	wantProcessEnds(t, pid)

	s := fakeStore(cache, &fakeBuilder{})
	left := must.Value(filepath.Glob(filepath.Join(s.dir, workRoot, "*")))
	if bundles := must.Value(s.List()); len(bundles) != 0 || len(left) != 1 {
		t.Fatalf("the kill left the bundles %v and the work folders %v", bundles, left)
	}
	must.Succeed(t, s.Verify(t.Context(), must.Value(s.Ensure(t.Context(), testVersion, nil))))
	wantNoWork(t, s)
}

func TestInterruptedBuild(t *testing.T) {
	cache := t.TempDir()
	s := stuckStore(cache)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	done := make(chan error, 1)
	go func() {
		_, err := s.Ensure(ctx, testVersion, nil)
		done <- err
	}()
	pid := waitForFile(t, filepath.Join(cache, "pid"))
	cancel()
	if err := <-done; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	wantProcessEnds(t, pid)
	wantNothingCached(t, s)
}

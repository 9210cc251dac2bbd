package bundle

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"slipway.dev/slipway/internal/kubeversion"
	"slipway.dev/slipway/internal/preflight"
)

// builder makes a bundle's content. The store does the locking, listing and publishing.
type builder interface {
	// check reports what the computer lacks for a build.
	check() preflight.Findings
	// fill puts the content in the bundle's folder, and sets its source and packages.
	fill(ctx context.Context, j job) error
}

// job is one build.
type job struct {
	bundle *Bundle
	work   workDir
	// donor, if not nil, is a sound bundle whose Debian packages are current.
	donor    *Bundle
	progress Progress
}

// fetchError is a source's failure to deliver.
type fetchError struct{ error }

func (e fetchError) Unwrap() error { return e.error }

func fetchFailed(format string, args ...any) error { return fetchError{fmt.Errorf(format, args...)} }

// donorLifetime is how long a root file system counts as just built.
const donorLifetime = 15 * time.Minute

// Ensure returns the newest undamaged bundle of an exact version, and builds one if there is none.
func (s *Store) Ensure(ctx context.Context, v kubeversion.Version, p Progress) (*Bundle, error) {
	if b := s.cached(ctx, v, nil); b != nil {
		return b, nil
	}
	return s.withVersionLock(ctx, v, p, func() (*Bundle, error) {
		if b := s.cached(ctx, v, p); b != nil {
			return b, nil
		}
		return s.build(ctx, v, s.donor(), p)
	})
}

// Build builds a bundle from what the sources hold now. If a cached bundle has
// the same content, it returns that one.
func (s *Store) Build(ctx context.Context, v kubeversion.Version, p Progress) (*Bundle, error) {
	return s.withVersionLock(ctx, v, p, func() (*Bundle, error) { return s.build(ctx, v, nil, p) })
}

func (s *Store) withVersionLock(ctx context.Context, v kubeversion.Version, p Progress, do func() (*Bundle, error)) (*Bundle, error) {
	if err := buildable(v); err != nil {
		return nil, err
	}
	lock, err := s.lock(ctx, v.String(), func() {
		p.say("Waiting for another build of the bundle for Kubernetes %s", v)
	})
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	return do()
}

func buildable(v kubeversion.Version) error {
	if !v.Exact() || !v.Supported() {
		return fmt.Errorf("there can be no bundle for Kubernetes %s: name an exact patch of 1.%d to 1.%d, such as %s",
			v, kubeversion.OldestMinor, kubeversion.NewestMinor, kubeversion.Default())
	}
	return nil
}

func (s *Store) build(ctx context.Context, v kubeversion.Version, donor *Bundle, p Progress) (*Bundle, error) {
	// Leftovers are swept first, as they may be what fills the disk.
	work, err := s.newWorkDir(ctx)
	if err != nil {
		return nil, err
	}
	defer work.remove() //nolint:errcheck // The next sweep takes what stays.
	if err := s.checkBuild(1).Err(); err != nil {
		return nil, err
	}

	p.say("Building the bundle for Kubernetes %s", v)
	b := &Bundle{KubernetesVersion: v, Arch: runtime.GOARCH, Created: time.Now().UTC(), dir: work.path("bundle")}
	b, err = s.finish(ctx, job{bundle: b, work: work, donor: donor, progress: p})
	if _, ok := errors.AsType[fetchError](err); ok {
		err = fmt.Errorf("%w\nWith no network, run `slipway bundle export` on a computer that has one, and `slipway bundle import` here", err)
	}
	if err != nil {
		return nil, fmt.Errorf("build the bundle for Kubernetes %s: %w", v, err)
	}
	if donor == nil {
		s.lastBuild.Store(&finishedBuild{id: b.ID, at: time.Now()})
	}
	p.say("Bundle %s is ready (%s)", b.ID, mebibytes(b.Size))
	return b, nil
}

func (s *Store) finish(ctx context.Context, j job) (*Bundle, error) {
	if err := makeDir(j.bundle.dir, 0o755); err != nil {
		return nil, err
	}
	if err := s.builder.fill(ctx, j); err != nil {
		return nil, err
	}
	j.progress.say("Recording checksums")
	files, err := scan(ctx, j.bundle.dir, nil)
	if err != nil {
		return nil, err
	}
	// What Import would refuse is not worth caching.
	if err := files.validate(); err != nil {
		return nil, err
	}
	if err := j.bundle.describe(files); err != nil {
		return nil, err
	}
	return s.publish(ctx, j.work, j.bundle, files)
}

// finishedBuild is a build that fetched Debian's packages.
type finishedBuild struct {
	id string
	at time.Time
}

// donor returns the bundle that this store has just built, if any. One from
// another process will not do: its mirror or its Slipway may have differed.
func (s *Store) donor() *Bundle {
	last := s.lastBuild.Load()
	if last == nil || time.Since(last.at) > donorLifetime {
		return nil
	}
	b, _ := s.Get(last.id) // If it is gone or damaged, the packages are fetched again.
	return b
}

func mebibytes(size int64) string { return fmt.Sprintf("%d MiB", size>>20) }

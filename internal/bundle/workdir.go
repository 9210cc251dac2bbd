package bundle

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"
)

const (
	locksDir = ".locks"
	workRoot = ".work"
	// storeLock is held briefly, to make or sweep work folders and to publish.
	storeLock = "store"
)

// lock takes a lock that ends with the process. It calls waiting, which may be
// nil, if someone else holds it.
func (s *Store) lock(ctx context.Context, name string, waiting func()) (*flock.Flock, error) {
	if err := os.MkdirAll(filepath.Join(s.dir, locksDir), 0o755); err != nil {
		return nil, fmt.Errorf("make the bundle cache: %w; set %s to a folder that you can write to", err, cacheVar)
	}
	lock := flock.New(filepath.Join(s.dir, locksDir, name))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		if waiting != nil {
			waiting()
		}
		_, err = lock.TryLockContext(ctx, 50*time.Millisecond)
	}
	if err != nil {
		return nil, fmt.Errorf("lock the bundle cache: %w", err)
	}
	return lock, nil
}

// workDir is a private folder on the cache's file system. It is locked while
// its owner lives, so one that can be locked is a leftover.
type workDir struct {
	dir  string
	lock *flock.Flock
}

func workDirAt(dir string) workDir { return workDir{dir, flock.New(filepath.Join(dir, "lock"))} }

func (w workDir) path(name string) string { return filepath.Join(w.dir, name) }

func (w workDir) remove() error { return errors.Join(os.RemoveAll(w.dir), w.lock.Unlock()) }

// newWorkDir also sweeps away what killed commands left.
func (s *Store) newWorkDir(ctx context.Context) (workDir, error) {
	lock, err := s.lock(ctx, storeLock, nil)
	if err != nil {
		return workDir{}, err
	}
	defer lock.Close()

	root := filepath.Join(s.dir, workRoot)
	if err := os.MkdirAll(root, 0o755); err != nil {
		return workDir{}, err
	}
	leftovers, err := os.ReadDir(root)
	if err != nil {
		return workDir{}, err
	}
	for _, e := range leftovers {
		old := workDirAt(filepath.Join(root, e.Name()))
		if abandoned, _ := old.lock.TryLock(); abandoned {
			_ = old.remove() // It only takes up space, and the next sweep tries again.
		}
	}

	dir, err := os.MkdirTemp(root, "")
	if err != nil {
		return workDir{}, err
	}
	work := workDirAt(dir)
	return work, work.lock.Lock()
}

// publish moves a finished bundle from its work folder into the store. A sound
// bundle with the same ID stays and is returned; a damaged one is replaced.
func (s *Store) publish(ctx context.Context, work workDir, b *Bundle, files inventory) (*Bundle, error) {
	if err := b.seal(ctx, files); err != nil {
		return nil, err
	}
	lock, err := s.lock(ctx, storeLock, nil)
	if err != nil {
		return nil, err
	}
	defer lock.Close()

	if existing, err := s.load(b.ID); err == nil && existing.checkFully(ctx) == nil {
		return existing, nil
	}
	if err := ctx.Err(); err != nil {
		return nil, err // An interrupted check proves no damage.
	}
	dir := filepath.Join(s.dir, b.ID)
	if err := os.Rename(dir, work.path("replaced")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if err := os.Rename(b.dir, dir); err != nil {
		return nil, err
	}
	if err := syncPath(s.dir); err != nil {
		return nil, err
	}
	return s.load(b.ID)
}

// seal stamps the files and flushes them, so that a power cut cannot leave a
// published bundle with holes.
func (b *Bundle) seal(ctx context.Context, files inventory) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(32) // The file system commits concurrent flushes together.
	for _, e := range append(inventory{{Path: "."}, {Path: manifestName}, {Path: inventoryName}}, files...) {
		if e.Type == typeLink {
			continue
		}
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			path := filepath.Join(b.dir, e.Path)
			return errors.Join(os.Chtimes(path, time.Time{}, sealedAt()), syncPath(path))
		})
	}
	return group.Wait()
}

// unseal makes the quick check hash a file that was found damaged. It is best
// effort, since the cache may be read-only.
func (b *Bundle) unseal(e entry) {
	_ = os.Chtimes(filepath.Join(b.dir, e.Path), time.Time{}, time.Now())
}

package bundle

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
)

// The values of Bundle.Source.
const (
	sourceConda   = "conda"
	sourceRelease = "release"
)

// packageBuilder builds from Debian's packages and Kubernetes' binaries.
type packageBuilder struct {
	options Options
}

func (pb packageBuilder) fill(ctx context.Context, j job) error {
	j.progress = serialized(j.progress)
	b, binaries := j.bundle, j.work.path("kubernetes")
	if err := makeDir(binaries, 0o755); err != nil {
		return err
	}

	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		b.Packages, err = pb.makeRootFS(groupCtx, j)
		return err
	})
	group.Go(func() (err error) {
		b.Source, err = pb.fetchKubernetes(groupCtx, j, binaries)
		return err
	})
	if err := group.Wait(); err != nil {
		return err
	}

	j.progress.say("Assembling the images")
	if err := b.buildImages(ctx, binaries); err != nil {
		return err
	}
	if err := makeDir(filepath.Join(b.dir, hostBinDir), 0o755); err != nil {
		return err
	}
	for _, name := range append(nodeBinaries(), hostBinaries()...) {
		if err := os.Rename(filepath.Join(binaries, name), b.Binary(name)); err != nil {
			return err
		}
	}
	return nil
}

func (pb packageBuilder) makeRootFS(ctx context.Context, j job) ([]Package, error) {
	if j.donor != nil {
		j.progress.say("Reusing the root file system of bundle %s", j.donor.ID)
		return j.donor.Packages, linkRootFS(j.donor, j.bundle)
	}
	j.progress.say("Fetching the root file system from Debian %s", debianSuite)
	packages, err := extractDebian(ctx, pb.options, j.bundle.RootFS(), j.work.dir)
	if err != nil {
		return nil, err
	}
	return packages, finishRootFS(j.bundle.RootFS())
}

// linkRootFS hard-links all of a bundle's root file system but Kubernetes.
func linkRootFS(from, to *Bundle) error {
	files, err := from.readInventory()
	if err != nil {
		return err
	}
	for _, e := range files {
		name, source := filepath.Base(e.Path), filepath.Join(from.dir, e.Path)
		switch {
		case !strings.HasPrefix(e.Path+"/", rootFSDir+"/"):
		case slices.Contains(nodeBinaries(), name) && source == from.Binary(name):
		case e.Type == typeFile:
			err = os.Link(source, filepath.Join(to.dir, e.Path))
		default:
			err = e.create(to.dir)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// fetchKubernetes puts every binary in dir, and says where they came from.
func (pb packageBuilder) fetchKubernetes(ctx context.Context, j job, dir string) (source string, err error) {
	v := j.bundle.KubernetesVersion
	if usesConda(pb.options) {
		j.progress.say("Fetching Kubernetes %s with micromamba", v)
		if err := fetchFromConda(ctx, pb.options, v, dir, j.work.path("conda")); !errors.Is(err, errNotInChannel) {
			return sourceConda, err
		}
		j.progress.say("The conda channel lacks Kubernetes %s; using the release downloads", v)
	}
	return sourceRelease, newDownloader(pb.options, j.progress).fetchRelease(ctx, v, dir)
}

func serialized(p Progress) Progress {
	var mu sync.Mutex
	return func(message string) {
		mu.Lock()
		defer mu.Unlock()
		p.say("%s", message)
	}
}

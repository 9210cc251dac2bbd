// Package kit gives tests real bundles and Slipway's own binary. It is apart
// from testkit, which the bundle package's own tests import.
package kit

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/gofrs/flock"

	"slipway.dev/slipway/internal/bundle"
	"slipway.dev/slipway/internal/kubeversion"
	"slipway.dev/slipway/internal/testkit"
)

const (
	cacheVar  = "SLIPWAY_CACHE"
	binaryVar = "SLIPWAY_TEST_BINARY"
)

// UseCache exports the test cache's path as SLIPWAY_CACHE.
func UseCache() error {
	dir, err := cacheDir()
	if err != nil {
		return err
	}
	return os.Setenv(cacheVar, dir)
}

// Bundles makes sure that the test cache holds these versions, and calls UseCache.
// It may need the network, so call it from the prepare argument of testkit.RunIsolated.
func Bundles(versions ...kubeversion.Version) error {
	dir, err := cacheDir()
	if err != nil {
		return err
	}
	store := bundle.Open(dir, bundle.OptionsFromEnv())
	for _, v := range versions {
		if _, err := store.Ensure(context.Background(), v, func(line string) { fmt.Fprintln(os.Stderr, line) }); err != nil {
			return err
		}
	}
	return UseCache()
}

// Bundle returns a bundle that Bundles has cached. It never builds one.
func Bundle(t testing.TB, v kubeversion.Version) *bundle.Bundle {
	t.Helper()
	dir, err := cacheDir()
	if err != nil {
		t.Fatal(err)
	}
	store := bundle.Open(dir, bundle.Options{})
	bundles, err := store.List()
	for _, listed := range bundles {
		if listed.KubernetesVersion != v {
			continue
		}
		var b *bundle.Bundle
		if b, err = store.Get(listed.ID); err == nil {
			return b
		}
	}
	t.Fatalf("%s has no sound bundle for Kubernetes %s (last error: %v): call kit.Bundles from TestMain", dir, v, err)
	return nil
}

func cacheDir() (string, error) {
	if os.Getenv(cacheVar) != "" {
		return bundle.DefaultCacheDir()
	}
	dir, err := os.UserCacheDir()
	return filepath.Join(dir, "slipway-test"), err
}

// BuildSlipway brings bin/slipway in the module's root up to date, and exports
// its path for Slipway.
func BuildSlipway() (path string, err error) {
	root, err := testkit.ModuleRoot()
	if err != nil {
		return "", err
	}
	path = filepath.Join(root, "bin", "slipway")
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}

	// Packages are tested side by side, and one link is enough.
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	if _, err := testkit.Go(root, nil, "build", "-o", path, "./cmd/slipway"); err != nil {
		return "", err
	}
	return path, os.Setenv(binaryVar, path)
}

// Slipway returns the path of the binary that BuildSlipway built.
func Slipway() string { return os.Getenv(binaryVar) }

package main

import (
	"context"
	"path/filepath"

	"slipway.dev/slipway/internal/bundle"
	"slipway.dev/slipway/internal/kubeversion"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/kit"
)

// prepare does all that may need the network.
func prepare() error {
	if err := kit.PrepareAPIServer(); err != nil {
		return err
	}
	_, err := testkit.Go(filepath.Join(filepath.Dir(kit.Slipway()), "..", "hack", "kwok"), nil, "build", "-ldflags=-s -w", "-o", kwokBinary(), "tool")
	return err
}

func kwokBinary() string { return filepath.Join(filepath.Dir(kit.Slipway()), "kwok") }

// preparedBundle returns the bundle that prepare has cached, and its store.
func preparedBundle(ctx context.Context) (*bundle.Bundle, *bundle.Store, error) {
	cache, err := bundle.DefaultCacheDir()
	if err != nil {
		return nil, nil, err
	}
	store := bundle.Open(cache, bundle.OptionsFromEnv())
	cached, err := store.Ensure(ctx, kubeversion.Default(), func(string) {})
	return cached, store, err
}

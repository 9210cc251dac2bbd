package workflow

import (
	"context"

	"slipway.dev/slipway/internal/bundle"
	"slipway.dev/slipway/internal/kubeversion"
	"slipway.dev/slipway/internal/pins"
	"slipway.dev/slipway/internal/plane"
)

// planeVersionFor returns the version of a new cluster's embedded API server:
// the cluster's own, which saves a second bundle, if that is recent enough.
func planeVersionFor(cluster kubeversion.Version) kubeversion.Version {
	if cluster.Minor < plane.OldestMinor {
		return kubeversion.Default()
	}
	return cluster
}

func (r *Runner) fillBundles(ctx context.Context, chosen pins.Pins) error {
	return chosen.Fill(func(version kubeversion.Version) (string, error) {
		found, err := r.Bundle(ctx, version)
		if err != nil {
			return "", err
		}
		return found.ID, nil
	})
}

// Bundle returns a version's bundle. It shows a step only if there is one to build.
func (r *Runner) Bundle(ctx context.Context, version kubeversion.Version) (*bundle.Bundle, error) {
	if err := r.Site.Bundles.Check(version).Err(); err != nil {
		return nil, err
	}
	began := false
	found, err := r.Site.Bundles.Ensure(ctx, version, func(message string) {
		if !began {
			began = true
			r.Display.Begin("Building the bundle for Kubernetes " + version.String())
		}
		r.Display.Detail(message)
	})
	if began {
		r.Display.End(err)
	}
	return found, err
}

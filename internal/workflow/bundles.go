package workflow

import (
	"context"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bundle"
	"slipway.dev/slipway/internal/components"
	"slipway.dev/slipway/internal/kubeversion"
	"slipway.dev/slipway/internal/pins"
	"slipway.dev/slipway/internal/plane"
	"slipway.dev/slipway/internal/spec"
)

// planeVersionFor returns the version of a new cluster's embedded API server: the
// cluster's own, which saves a second bundle, if it has one and that is recent enough.
func planeVersionFor(pin pins.Pin) kubeversion.Version {
	if pin.Bundle == pins.Template || pin.Version.Minor < plane.OldestMinor {
		return kubeversion.Default()
	}
	return pin.Version
}

// catalog returns the bundles that the cluster's machines can boot from without one being built.
func (o *operation) catalog(ctx context.Context) (kubeversion.Catalog, error) {
	if o.hasMachines() || o.isVirtual() {
		return o.Site.Bundles.Catalog(ctx)
	}
	return components.ReadBundles(ctx, o.plane.Client)
}

// knownVersions returns the exact versions from which a cluster's are chosen.
func (o *operation) knownVersions(ctx context.Context, cluster *v1alpha1.Cluster, catalog kubeversion.Catalog, afresh bool) kubeversion.Set {
	if spec.IsVirtual(cluster) {
		return o.hostVersions(cluster, catalog.Versions(), afresh)
	}
	if !spec.OnVMs(cluster) {
		return catalog.Versions()
	}
	if old, _ := pins.Of(cluster); !afresh && old.Covers(cluster) {
		return nil
	}
	d, err := o.vmsFor(ctx, cluster)
	if err != nil {
		return nil // Preflight says why the templates cannot be asked.
	}
	held, _ := d.TemplateVersions(ctx)
	return held
}

// fillBundles builds what is missing, if that can be done from here.
func (o *operation) fillBundles(ctx context.Context, cluster *v1alpha1.Cluster, chosen pins.Pins) error {
	if spec.IsVirtual(cluster) {
		return o.supplyHost(ctx, cluster, chosen)
	}
	return chosen.Fill(func(version kubeversion.Version) (string, error) {
		if !o.hasMachines() {
			recorded, err := o.catalog(ctx)
			if err != nil {
				return "", err
			}
			return components.BundleID(recorded, version)
		}
		found, err := o.Bundle(ctx, version)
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

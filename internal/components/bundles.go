package components

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/kubeversion"
)

// recordedBundles resolves versions from the bundle record. A manager builds no bundle.
type recordedBundles struct{ client client.Reader }

func (b recordedBundles) Catalog(ctx context.Context) (kubeversion.Catalog, error) {
	return ReadBundles(ctx, b.client)
}

func (b recordedBundles) EnsureID(ctx context.Context, version kubeversion.Version) (string, error) {
	catalog, err := b.Catalog(ctx)
	if err != nil {
		return "", err
	}
	return BundleID(catalog, version)
}

// BundleID returns a version's bundle from a management cluster's record.
func BundleID(recorded kubeversion.Catalog, version kubeversion.Version) (string, error) {
	if recorded[version] == "" {
		return "", driver.Refusef("the management cluster has no bundle for Kubernetes %s; "+
			"on the computer that has its machines, run `slipway bundle build --kubernetes-version %[1]s`", version)
	}
	return recorded[version], nil
}

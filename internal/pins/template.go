package pins

import (
	"fmt"

	"slipway.dev/slipway/internal/kubeversion"
)

// Template stands for the bundle of a VM, whose Kubernetes comes with its template.
const Template = "template"

// ofTemplate pins a version that no bundle has to match. held are the versions of
// the cluster's templates, as far as they tell; without one, the patch is a guess.
func ofTemplate(want kubeversion.Version, held kubeversion.Set) (Pin, error) {
	if !want.Supported() {
		return Pin{}, fmt.Errorf("this Slipway runs Kubernetes 1.%d to 1.%d, and not %s", kubeversion.OldestMinor, kubeversion.NewestMinor, want)
	}
	if want.Exact() {
		return Pin{Version: want, Bundle: Template}, nil
	}
	for _, candidates := range []kubeversion.Set{held, kubeversion.Known()} {
		if version, err := candidates.Resolve(want); err == nil {
			return Pin{Version: version, Bundle: Template}, nil
		}
	}
	return Pin{Version: kubeversion.Version{Minor: want.Minor}, Bundle: Template}, nil
}

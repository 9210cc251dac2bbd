package pins

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/kubeversion"
	"slipway.dev/slipway/internal/spec"
)

// Downgrades finds the versions in updated that are older than the patch that
// old was pinned to, which comparing the two specs alone cannot show.
func Downgrades(old, updated *v1alpha1.Cluster) field.ErrorList {
	was, err := Of(old)
	if err != nil {
		return nil // Nothing can be compared, and the controller reports the damage.
	}
	if spec.RollsBack(updated) {
		return nil
	}
	now, _ := Of(updated)
	var errs field.ErrorList
	check := func(path *field.Path, before, after string) {
		version, err := kubeversion.Parse(after)
		if pin, ok := now[after]; ok {
			version = pin.Version
		}
		pin, ok := was[before]
		if err == nil && ok && version.Exact() && version.Minor == pin.Version.Minor && version.Patch < pin.Version.Patch {
			errs = append(errs, field.Invalid(path, after, fmt.Sprintf(
				"this is a downgrade from %s, which Kubernetes does not support; use %s or newer", pin.Version, pin.Version)))
		}
	}
	check(field.NewPath("spec", "kubernetesVersion"), old.Spec.KubernetesVersion, updated.Spec.KubernetesVersion)
	for i, group := range updated.Spec.Workers {
		j := slices.IndexFunc(old.Spec.Workers, func(g v1alpha1.WorkerGroup) bool { return g.Name == group.Name })
		if j >= 0 && (group.KubernetesVersion != "" || old.Spec.Workers[j].KubernetesVersion != "") {
			check(field.NewPath("spec", "workers").Index(i).Child("kubernetesVersion"),
				GroupVersion(old, old.Spec.Workers[j]), GroupVersion(updated, group))
		}
	}
	return errs
}

// InForce returns a Cluster in which each version that could never be pinned has given way to one
// that was. An edit is judged against that, so that a version which was asked for by mistake can be taken back.
func InForce(cluster *v1alpha1.Cluster) *v1alpha1.Cluster {
	pinned, _ := Of(cluster) // The controller reports the damage.
	running, err := kubeversion.Parse(cluster.Status.KubernetesVersion)
	if len(pinned) == 0 || err != nil {
		return cluster
	}
	cluster = cluster.DeepCopy()
	oldestFirst := slices.SortedFunc(maps.Keys(pinned), func(a, b string) int { return pinned[a].Version.Compare(pinned[b].Version) })
	if _, ok := pinned[cluster.Spec.KubernetesVersion]; !ok {
		// The control plane may be on its way to any of the others.
		cluster.Spec.KubernetesVersion = oldestFirst[len(oldestFirst)-1]
		if pinned[cluster.Spec.KubernetesVersion].Version.Compare(running) < 0 {
			cluster.Spec.KubernetesVersion = running.String()
		}
	}
	for i, group := range cluster.Spec.Workers {
		if _, ok := pinned[group.KubernetesVersion]; !ok && group.KubernetesVersion != "" {
			cluster.Spec.Workers[i].KubernetesVersion = oldestFirst[0]
		}
	}
	return cluster
}

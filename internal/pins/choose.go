package pins

import (
	"cmp"
	"maps"
	"slices"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/kubeversion"
	"slipway.dev/slipway/internal/spec"
)

// Choose pins every version that a cluster needs: those in its spec, and the
// minors that an upgrade passes through. What old already covers is kept;
// the rest is resolved against known and has no bundle yet. For VMs, known are
// the versions that their templates hold.
func Choose(cluster *v1alpha1.Cluster, old Pins, known kubeversion.Set) (Pins, error) {
	wanted := Chain(cluster)
	for _, group := range cluster.Spec.Workers {
		wanted = append(wanted, GroupVersion(cluster, group))
	}
	chosen := Pins{}
	for _, text := range wanted {
		pin, err := choose(text, old, known, spec.OnVMs(cluster))
		if err != nil {
			return nil, err
		}
		chosen[text] = pin
	}
	return chosen, nil
}

func choose(text string, old Pins, known kubeversion.Set, onVMs bool) (Pin, error) {
	if pin, ok := old[text]; ok {
		return pin, nil
	}
	want, err := kubeversion.Parse(text)
	if err != nil {
		return Pin{}, err
	}
	// Spelling the same version another way must not move it.
	newestFirst := slices.SortedFunc(maps.Values(old), func(a, b Pin) int {
		return cmp.Or(b.Version.Compare(a.Version), cmp.Compare(a.Bundle, b.Bundle))
	})
	if i := slices.IndexFunc(newestFirst, func(p Pin) bool { return want.Admits(p.Version) }); i >= 0 {
		return newestFirst[i], nil
	}
	if onVMs {
		return ofTemplate(want, known)
	}
	version, err := known.Resolve(want)
	if err != nil {
		return Pin{}, err
	}
	if i := slices.IndexFunc(newestFirst, func(p Pin) bool { return p.Version == version }); i >= 0 {
		return newestFirst[i], nil
	}
	return Pin{Version: version}, nil
}

// Chain lists the versions that the control plane has yet to run, in order: each
// minor between its present one and the spec's, and then the spec's.
func Chain(cluster *v1alpha1.Cluster) []string {
	var chain []string
	running, runningErr := kubeversion.Parse(cluster.Status.KubernetesVersion)
	target, targetErr := kubeversion.Parse(cluster.Spec.KubernetesVersion)
	if runningErr == nil && targetErr == nil {
		for step := running.MinorOnly(); step.Minor+1 < target.Minor; {
			step.Minor++
			chain = append(chain, step.String())
		}
	}
	return append(chain, cluster.Spec.KubernetesVersion)
}

// GroupVersion returns a worker group's version as the spec writes it.
func GroupVersion(cluster *v1alpha1.Cluster, group v1alpha1.WorkerGroup) string {
	return cmp.Or(group.KubernetesVersion, cluster.Spec.KubernetesVersion)
}

// Covers reports whether the pins leave nothing to choose or build for a cluster.
func (p Pins) Covers(cluster *v1alpha1.Cluster) bool {
	chosen, err := Choose(cluster, p, nil)
	return err == nil && chosen.Within(p)
}

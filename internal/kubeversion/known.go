package kubeversion

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// The minors that a bundle can be built for.
const (
	OldestMinor = 31
	NewestMinor = 35
)

// Supported reports whether Slipway runs the version's minor.
func (v Version) Supported() bool { return OldestMinor <= v.Minor && v.Minor <= NewestMinor }

// Default is the newest version that has been run end to end.
func Default() Version { return Version{34, 3} }

// Set is a sorted list of exact versions.
type Set []Version

// Known returns the versions that Slipway builds a bundle for unasked, together
// with those that the user has built or imported.
func Known(cached ...Version) Set {
	set := append(Set{{31, 4}, {32, 3}, {33, 4}, {34, 0}, Default()}, cached...)
	slices.SortFunc(set, Version.Compare)
	return slices.Compact(set)
}

// Catalog has the ID of a bundle for each of some exact versions.
type Catalog map[Version]string

// Versions returns the known versions and the catalog's.
func (c Catalog) Versions() Set { return Known(slices.Collect(maps.Keys(c))...) }

// Resolve returns the newest patch for a minor, and the nearest patch of the
// same minor for an exact version. The caller can tell a substitution by
// !want.Admits(result).
func (s Set) Resolve(want Version) (Version, error) {
	var best Version
	found := false
	for _, v := range s {
		if v.Minor != want.Minor {
			continue
		}
		// The set is sorted, so a tie goes to the newer patch.
		if !found || !want.Exact() || distance(v, want) <= distance(best, want) {
			best, found = v, true
		}
	}
	if !found {
		return Version{}, fmt.Errorf("there is no bundle for Kubernetes %s; the known versions are %s", want, s)
	}
	return best, nil
}

func distance(a, b Version) int { return max(a.Patch-b.Patch, b.Patch-a.Patch) }

func (s Set) String() string {
	names := make([]string, len(s))
	for i, v := range s {
		names[i] = v.String()
	}
	return strings.Join(names, ", ")
}

// Package kubeversion reads Kubernetes versions and resolves them to those that
// Slipway has a bundle for.
package kubeversion

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
)

// Version is a 1.x Kubernetes version, with or without a patch.
type Version struct {
	Minor int
	// Patch is -1 when the version names only a minor.
	Patch int
}

var syntax = regexp.MustCompile(`^v?1\.(0|[1-9]\d{0,3})(?:\.(0|[1-9]\d{0,3}))?$`)

// Parse reads "1.34" or "1.34.3", with or without a leading "v".
func Parse(text string) (Version, error) {
	parts := syntax.FindStringSubmatch(text)
	if parts == nil {
		return Version{}, fmt.Errorf("%q is not a Kubernetes version: write a minor such as %q or a patch such as %q",
			text, Default().MinorOnly(), Default())
	}
	v := Version{Patch: -1}
	v.Minor, _ = strconv.Atoi(parts[1]) // The pattern admits only short numbers.
	if parts[2] != "" {
		v.Patch, _ = strconv.Atoi(parts[2])
	}
	return v, nil
}

// Exact reports whether the version names a patch.
func (v Version) Exact() bool { return v.Patch >= 0 }

// MinorOnly returns the version without its patch.
func (v Version) MinorOnly() Version { return Version{Minor: v.Minor, Patch: -1} }

// Admits reports whether an exact version is one that v asks for.
func (v Version) Admits(exact Version) bool {
	return v.Minor == exact.Minor && (!v.Exact() || v.Patch == exact.Patch)
}

// Compare orders versions. A bare minor comes before its patches.
func (v Version) Compare(other Version) int {
	return cmp.Or(cmp.Compare(v.Minor, other.Minor), cmp.Compare(v.Patch, other.Patch))
}

// String returns the version without a leading "v".
func (v Version) String() string {
	if !v.Exact() {
		return fmt.Sprintf("1.%d", v.Minor)
	}
	return fmt.Sprintf("1.%d.%d", v.Minor, v.Patch)
}

// MarshalText implements encoding.TextMarshaler.
func (v Version) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (v *Version) UnmarshalText(text []byte) (err error) {
	*v, err = Parse(string(text))
	return err
}

// Package release says which Slipway this is.
package release

import (
	"runtime/debug"
	"sync"

	"slipway.dev/slipway/internal/buildid"
)

const unversioned = "(devel)"

// version is set by the linker for a build that has no version control to ask.
var version string

// Version returns the version of this binary. Builds that have none are told apart by their content, where that is cheap.
var Version = sync.OnceValue(func() string {
	if version != "" {
		return version
	}
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" && build.Main.Version != unversioned {
		return build.Main.Version
	}
	if id, ok := buildid.Running(); ok {
		return "devel-" + id[:8]
	}
	return unversioned
})

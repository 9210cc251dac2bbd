package components

import (
	"fmt"

	"golang.org/x/mod/semver"

	"slipway.dev/slipway/internal/release"
	"slipway.dev/slipway/internal/virtual"
)

const (
	// Revision rises with every change to the CRDs' fields. A command line that is behind
	// would drop the new fields from each Cluster that it writes.
	Revision = 1
	// oldestRevision is the oldest manager that this command line can work with.
	oldestRevision = 1
)

// CheckSkew says so if this Slipway must not change the clusters of the installed manager.
func (r Record) CheckSkew() error {
	if r.Revision < oldestRevision {
		return fmt.Errorf("this Slipway, %s, is too new for the manager of %q, %s; run `slipway upgrade management-components --cluster %[2]s` first",
			release.Version(), r.Name, r.Version)
	}
	if r.Revision > Revision {
		return r.tooOld()
	}
	return nil
}

// CheckUpgrade refuses to put an older manager in the place of the installed one.
func (r Record) CheckUpgrade(version string) error {
	if r.Revision > Revision || semver.IsValid(version) && semver.Compare(r.Version, version) > 0 {
		return r.tooOld()
	}
	return nil
}

func (r Record) tooOld() error {
	return fmt.Errorf("this Slipway, %s, is too old for the manager of %q; use Slipway %s or newer", release.Version(), r.Name, r.Version)
}

// CheckHostSkew says so if this Slipway must not change a host's virtual clusters.
func CheckHostSkew(host *virtual.Host) error {
	if host.Revision > Revision {
		return fmt.Errorf("this Slipway is too old for the controller on %q; use Slipway %s or newer", host.Name, host.Release)
	}
	return nil
}

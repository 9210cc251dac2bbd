package nutanix

import (
	"errors"
	"slices"

	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/preflight"
)

// The names of the checks. Users skip checks by these, so they never change.
const (
	checkConnection   = "connection"
	checkCertificate  = "certificate"
	checkCredentials  = "credentials"
	checkPrivileges   = "privileges"
	checkAPIVersion   = "api-version"
	checkCluster      = "cluster"
	checkSubnet       = "subnet"
	checkImage        = "image"
	checkProject      = "project"
	checkCategory     = "category"
	checkGPU          = "gpu"
	checkImageVersion = "image-version"
	checkImageSize    = "image-size"
	checkMinimumSize  = "minimum-size"
	checkCapacity     = "capacity"
)

var errNoProjects = driver.Problemf(checkProject, "upgrade it, or remove machine.nutanix.project", "a VM in a project needs Prism Central pc.7.3 or later")

// report collects findings, each once.
type report struct {
	findings preflight.Findings
	// cutOff means that further requests would fail as the last did.
	cutOff bool
}

func (r *report) add(findings ...preflight.Finding) {
	for _, f := range findings {
		if !slices.Contains(r.findings, f) {
			r.findings = append(r.findings, f)
		}
	}
}

// ok adds the errors as findings, and reports whether there were none.
func (r *report) ok(errs ...error) bool {
	for _, err := range errs {
		if err == nil {
			continue
		}
		f := findingOf(err)
		r.add(f)
		r.cutOff = r.cutOff || !driver.IsRefused(err) || slices.Contains([]string{checkConnection, checkCertificate, checkCredentials}, f.Check)
	}
	return errors.Join(errs...) == nil
}

func findingOf(err error) preflight.Finding {
	if f, ok := driver.FindingIn(err); ok {
		return f
	}
	if isMissing(err) {
		return preflight.Finding{
			Check: checkAPIVersion, Problem: "the server lacks the v4 API: " + err.Error(),
			Remedy: "name a Prism Central, pc.2024.3 or later, in spec.provider.nutanix.server",
		}
	}
	return preflight.Finding{
		Check: checkConnection, Problem: err.Error(),
		Remedy: "check spec.provider.nutanix.server, the route to it and Prism Central's health",
	}
}

package vsphere

import (
	"slices"
	"strings"

	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/preflight"
)

// The names of the checks. Users skip checks by them, so they never change.
const (
	checkConnection      = "connection"
	checkCertificate     = "certificate"
	checkCredentials     = "credentials"
	checkPrivileges      = "privileges"
	checkDatacenter      = "datacenter"
	checkFailureDomain   = "failure-domain"
	checkComputeCluster  = "compute-cluster"
	checkResourcePool    = "resource-pool"
	checkDatastore       = "datastore"
	checkStoragePolicy   = "storage-policy"
	checkFolder          = "folder"
	checkNetwork         = "network"
	checkTag             = "tag"
	checkTemplate        = "template"
	checkTemplateVersion = "template-version"
	checkTemplateDisk    = "template-disk"
	checkCloneMode       = "clone-mode"
	checkMinimumSize     = "minimum-size"
	checkCapacity        = "capacity"
	checkAntiAffinity    = "anti-affinity"
)

// report gathers problems, so that one does not hide the next.
type report struct {
	findings preflight.Findings
	// failure is the first error that says nothing about the spec, such as a lost connection.
	failure error
}

// ok records an error, and reports whether there was none. What several groups share is listed once.
func (r *report) ok(err error) bool {
	if finding, isProblem := driver.FindingIn(err); isProblem {
		if !slices.Contains(r.findings, finding) {
			r.findings = append(r.findings, finding)
		}
	} else if r.failure == nil {
		r.failure = err
	}
	return err == nil
}

func (r *report) add(check, remedy, format string, args ...any) {
	r.ok(driver.Problemf(check, remedy, format, args...))
}

// err refuses with every problem, unless a failure has left the picture incomplete.
func (r *report) err() error {
	if r.failure != nil || len(r.findings) == 0 {
		return r.failure
	}
	var lines []string
	for _, finding := range r.findings {
		lines = append(lines, finding.Problem+": "+finding.Remedy)
	}
	return driver.Refusef("%s", strings.Join(lines, "; "))
}

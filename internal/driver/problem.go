package driver

import (
	"errors"
	"fmt"

	"slipway.dev/slipway/internal/preflight"
)

// problem is a finding as an error, so that Check and the other methods say the same.
type problem preflight.Finding

func (p *problem) Error() string { return p.Problem + ": " + p.Remedy }

// Problemf returns a RefusedError that a Check can list, by way of FindingIn.
func Problemf(check, remedy, format string, args ...any) error {
	return &RefusedError{Err: &problem{Check: check, Problem: fmt.Sprintf(format, args...), Remedy: remedy}}
}

// FindingIn returns the finding behind an error that came from Problemf.
func FindingIn(err error) (preflight.Finding, bool) {
	if p, ok := errors.AsType[*problem](err); ok {
		return preflight.Finding(*p), true
	}
	return preflight.Finding{}, false
}

//go:build !linux

package hostnet

import "errors"

// HostClaims needs Linux.
func HostClaims(string) ([]Claim, error) { return nil, errors.ErrUnsupported }

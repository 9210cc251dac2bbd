//go:build !linux

package container

import "errors"

// Main needs Linux.
func Main([]string) error { return errors.New(Role + " needs Linux") }

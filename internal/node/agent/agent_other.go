//go:build !linux

package agent

import "errors"

// Main needs Linux.
func Main([]string) error { return errors.New("the node agent needs Linux") }

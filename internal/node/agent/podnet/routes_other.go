//go:build !linux

package podnet

import (
	"errors"
	"net/netip"
)

var errNeedsLinux = errors.New("the pod network needs Linux")

func syncRoutes(netip.Prefix, []peer) error { return errNeedsLinux }

func podMTU(netip.Addr) (int, error) { return 0, errNeedsLinux }

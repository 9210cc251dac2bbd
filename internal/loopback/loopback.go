// Package loopback gives Slipway's own servers a port and a certificate.
package loopback

import (
	"fmt"
	mathrand "math/rand/v2"
	"net"
	"strconv"
)

// Host is the address to listen on.
const Host = "127.0.0.1"

// FreePort returns a port on which nothing listens. It lies below the ephemeral
// range, so that no outgoing connection takes it before its server does.
func FreePort() (int, error) {
	var err error
	for range 100 {
		port := 20000 + mathrand.IntN(10000)
		var listener net.Listener
		if listener, err = net.Listen("tcp", net.JoinHostPort(Host, strconv.Itoa(port))); err == nil {
			return port, listener.Close()
		}
	}
	return 0, fmt.Errorf("find a free port on %s: %w", Host, err)
}

package gateway

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"sync"
	"time"
)

const (
	dialTimeout = time.Second
	// A client of the API is kept waiting this long for a server that is starting.
	// Turned away, it would back off for longer than the server needs.
	startupPatience = 3 * time.Second
	retryInterval   = 50 * time.Millisecond
)

func serveTCP(listener *net.TCPListener, backends *pool) {
	for {
		client, err := listener.AcceptTCP()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			log.Print(err)
			time.Sleep(time.Second) // Out of descriptors, most likely.
			continue
		}
		go forwardTCP(client, backends)
	}
}

func forwardTCP(client *net.TCPConn, backends *pool) {
	defer client.Close()
	server, lifetime := dialAny(backends)
	if server == nil {
		return
	}
	defer server.Close()
	abort := func() {
		client.Close()
		server.Close()
	}
	defer context.AfterFunc(lifetime, abort)()
	relay := func(to, from *net.TCPConn) {
		// One side's end of file is passed on, and the other may still talk.
		if _, err := io.Copy(to, from); err != nil || to.CloseWrite() != nil {
			abort()
		}
	}
	var both sync.WaitGroup
	both.Go(func() { relay(server, client) })
	relay(client, server)
	both.Wait()
}

// dialAny returns nil if no backend accepts.
func dialAny(backends *pool) (*net.TCPConn, context.Context) {
	dialer := net.Dialer{Timeout: dialTimeout}
	for began := time.Now(); ; time.Sleep(retryInterval) {
		candidates := backends.candidates()
		for _, c := range candidates {
			if conn, err := dialer.DialContext(c.ctx, "tcp", c.address.String()); err == nil {
				return conn.(*net.TCPConn), c.ctx
			}
		}
		if backends.healthPath == "" || len(candidates) == 0 || time.Since(began) > startupPatience {
			return nil, nil
		}
	}
}

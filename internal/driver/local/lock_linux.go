package local

import (
	"context"
	"errors"
	"fmt"
	"net"
	"syscall"
	"time"
)

// The locks of a site. One that is listed earlier is taken earlier.
const (
	machineLock  = "machine/" // and the machine's name
	endpointLock = "endpoint"
	basesLock    = "bases"
	networkLock  = "network"
)

func (s *site) lock(ctx context.Context, name string) (unlock func(), err error) {
	return lock(ctx, s.owner.ID+"/"+name)
}

// lock holds a name in this network namespace. An abstract socket goes with its
// process, and leaves no file to clean up or to race over.
func lock(ctx context.Context, name string) (unlock func(), err error) {
	for ctx.Err() == nil {
		socket, err := net.ListenPacket("unixgram", "@slipway/"+name)
		if err == nil {
			return func() { socket.Close() }, nil
		}
		if !errors.Is(err, syscall.EADDRINUSE) {
			return nil, fmt.Errorf("take the lock %s: %w", name, err)
		}
		time.Sleep(5 * time.Millisecond)
	}
	return nil, fmt.Errorf("wait for the lock %s: %w", name, ctx.Err())
}

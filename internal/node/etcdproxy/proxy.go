// Package etcdproxy gives a control-plane machine one etcd endpoint that never
// changes. It passes TCP from loopback to a healthy member, and follows the
// member list, so that replacing a member replaces nothing else.
package etcdproxy

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"slipway.dev/slipway/internal/bootdata"
	"slipway.dev/slipway/internal/etcdclient"
)

const dialTimeout = time.Second

// Main runs the machine's proxy until SIGTERM.
func Main(args []string) error {
	if len(args) > 0 {
		return errors.New(bootdata.EtcdProxyRole + " takes no arguments; it reads " + bootdata.EtcdSeedPath)
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stop()
	return run(ctx, "/")
}

// run serves until ctx ends. root is the folder that bootdata's paths are under.
func run(ctx context.Context, root string) error {
	members, err := loadMembers(ctx, root)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", etcdclient.ClientPort))
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { listener.Close() })

	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() { members.follow(ctx) })
	for {
		client, err := listener.Accept()
		switch {
		case err == nil:
			running.Go(func() { forward(client, members.candidates()) })
		case errors.Is(err, net.ErrClosed):
			return nil
		default:
			log.Print(err)
			time.Sleep(time.Second) // Out of descriptors, most likely.
		}
	}
}

// forward joins a client to the first member that accepts, until either hangs up or the route is cut.
func forward(client net.Conn, routes []route) {
	defer client.Close()
	dialer := net.Dialer{Timeout: dialTimeout}
	for _, to := range routes {
		member, err := dialer.DialContext(to.open, "tcp", net.JoinHostPort(to.address, etcdclient.ClientPort))
		if err != nil {
			continue
		}
		defer member.Close()
		ctx, hangUp := context.WithCancel(to.open)
		for _, ends := range [][2]net.Conn{{member, client}, {client, member}} {
			go func() {
				defer hangUp()
				_, _ = io.Copy(ends[0], ends[1]) // Whatever ends it, the client connects again.
			}()
		}
		<-ctx.Done()
		hangUp()
		return
	}
}

//go:build linux

package fleet

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/rpc"
	"net/rpc/jsonrpc"
	"slices"

	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/driver/remote"
	"slipway.dev/slipway/internal/testkit/must"
)

// openDoors serves the world to other processes.
func (w *world) openDoors() doors {
	command, _ := w.serve(func(context.Context, remote.Intent) error { return nil })
	embedded, _ := w.serve(func(_ context.Context, intent remote.Intent) error {
		if manager := w.managerOf(intent.Owner); manager != (driver.Owner{}) {
			w.trespass(intent.Owner, fmt.Errorf("an embedded manager acted while %s had the cluster", manager.Name))
		}
		return nil
	})
	server, listener := rpc.NewServer(), w.listen()
	must.Succeed(w.t, server.RegisterName("Host", host{w}))
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go server.ServeCodec(jsonrpc.NewServerCodec(conn))
		}
	}()
	return doors{Command: command, Embedded: embedded, Host: listener.Addr().String()}
}

func (w *world) listen() net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	w.report(err)
	w.t.Cleanup(func() { listener.Close() })
	return listener
}

func (w *world) serve(admit func(context.Context, remote.Intent) error) (driver.Access, net.Listener) {
	keys, err := remote.NewKeys()
	w.report(err)
	listener := w.listen()
	go func() { _ = remote.Server{Machines: w, Bundles: w.bundles.Catalog, Admit: admit}.Serve(listener, keys) }() // It ends with its listener.
	return keys.Access(listener.Addr().String()), listener
}

func (w *world) managerOf(cluster driver.Owner) driver.Owner {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.trust[cluster]
}

// trespass records that a manager has acted on a cluster that was not its own.
func (w *world) trespass(cluster driver.Owner, what error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.trespasses[cluster.Name] = errors.Join(w.trespasses[cluster.Name], what)
}

// admit guards a manager's endpoint by the local driver's rules.
func (w *world) admit(ctx context.Context, manager driver.Owner, intent remote.Intent) error {
	namesakes, err := w.Owners(ctx, intent.Owner.Name)
	if err != nil {
		return err
	}
	if err := remote.Judge(manager, intent, remote.Trust{Manager: w.managerOf(intent.Owner)}, slices.Contains(namesakes, intent.Owner)); err != nil {
		w.trespass(intent.Owner, err)
		return err
	}
	if intent.Makes {
		return host{w}.Entrust([2]driver.Owner{intent.Owner, manager}, nil)
	}
	return nil
}

// host is the world's side of driver.Host and driver.Finder, in the form that net/rpc wants.
type host struct{ w *world }

type endpoint struct {
	access   driver.Access
	listener net.Listener
}

func (h host) Owners(name string, owners *[]driver.Owner) error {
	found, err := h.w.Owners(context.Background(), name)
	h.w.mu.Lock()
	defer h.w.mu.Unlock()
	for cluster := range h.w.trust {
		if cluster.Name == name && !slices.Contains(found, cluster) {
			found = append(found, cluster)
		}
	}
	*owners = append([]driver.Owner{}, found...)
	return err
}

func (h host) OpenEndpoint(manager driver.Owner, hosting *driver.Hosting) error {
	h.w.mu.Lock()
	defer h.w.mu.Unlock()
	if _, isOpen := h.w.endpoints[manager]; !isOpen {
		access, listener := h.w.serve(func(ctx context.Context, intent remote.Intent) error { return h.w.admit(ctx, manager, intent) })
		h.w.endpoints[manager] = endpoint{access, listener}
	}
	*hosting = driver.Hosting{ProgramDir: "/simulated", Access: h.w.endpoints[manager].access}
	return nil
}

func (h host) CloseEndpoint(manager driver.Owner, _ *bool) error {
	h.w.mu.Lock()
	defer h.w.mu.Unlock()
	if open, isOpen := h.w.endpoints[manager]; isOpen {
		delete(h.w.endpoints, manager)
		return open.listener.Close()
	}
	return nil
}

func (h host) Entrust(clusterAndManager [2]driver.Owner, _ *bool) error {
	h.w.mu.Lock()
	defer h.w.mu.Unlock()
	cluster, manager := clusterAndManager[0], clusterAndManager[1]
	if h.w.trust[cluster] = manager; manager == (driver.Owner{}) {
		delete(h.w.trust, cluster)
	}
	return nil
}

func (h host) Wards(manager driver.Owner, wards *[]driver.Owner) error {
	h.w.mu.Lock()
	defer h.w.mu.Unlock()
	*wards = []driver.Owner{}
	for cluster, trusted := range h.w.trust {
		if trusted == manager && cluster != manager {
			*wards = append(*wards, cluster)
		}
	}
	return nil
}

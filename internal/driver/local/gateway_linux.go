package local

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"slipway.dev/slipway/internal/driver/local/cgroup"
	"slipway.dev/slipway/internal/driver/local/detach"
	"slipway.dev/slipway/internal/driver/local/gateway"
)

const (
	// gatewayName names the gateway's folder and its cgroup.
	gatewayName   = "gateway"
	gatewaySocket = "control.sock"
)

func (s *site) gatewayDir() string          { return filepath.Join(s.dir, gatewayName) }
func (s *site) gatewayCgroup() cgroup.Group { return s.cgroup().Child(gatewayName) }
func (s *site) gatewayRuns() bool           { return len(s.gatewayCgroup().Processes()) > 0 }

// ensureGateway gives the gateway its routes, and first replaces one that is
// dead or does not answer. It needs the network's lock.
func (s *site) ensureGateway(ctx context.Context, stored networkRecord) (gateway.Bindings, error) {
	bindings, err := s.updateGateway(ctx, stored)
	if err == nil || ctx.Err() != nil {
		return bindings, err
	}
	if err := s.startGateway(ctx); err != nil {
		return nil, fmt.Errorf("start the gateway: %w", err)
	}
	return s.updateGateway(ctx, stored)
}

// refreshGateway tells the gateway which machines run now. A gateway in trouble
// must not keep a machine from being made or deleted, so that is left to
// EnsureNetwork to mend and report, and only the end of ctx is an error.
func (s *site) refreshGateway(ctx context.Context) error {
	unlock, err := s.lock(ctx, networkLock)
	if err != nil {
		return err
	}
	defer unlock()
	if stored, err := s.readNetwork(); err == nil {
		_, _ = s.updateGateway(ctx, stored)
	}
	return ctx.Err()
}

func (s *site) updateGateway(ctx context.Context, stored networkRecord) (gateway.Bindings, error) {
	instances, err := s.instances()
	if err != nil {
		return nil, err
	}
	// A socket's path is limited to 108 bytes, and the state folder's is not.
	dir, err := os.Open(s.gatewayDir())
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return gateway.Update(ctx, fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), gatewaySocket), routesOf(stored, instances))
}

func (s *site) startGateway(ctx context.Context) error {
	group, binary := s.gatewayCgroup(), filepath.Join(s.gatewayDir(), "slipway")
	if err := group.Destroy(ctx); err != nil {
		return err
	}
	if err := s.makeDir(gatewayName); err != nil {
		return err
	}
	if err := os.RemoveAll(binary); err != nil {
		return err
	}
	if err := s.cache.LinkBinary(ctx, binary); err != nil {
		return err
	}
	if err := group.Create(cgroup.Limits{}); err != nil {
		return err
	}
	_, _, err := detach.Start(ctx, detach.Child{
		Binary: binary,
		Role:   gateway.Role,
		Dir:    s.gatewayDir(),
		Log:    filepath.Join(s.gatewayDir(), "gateway.log"),
		Place:  group.Add,
		Orders: gateway.Orders{Socket: gatewaySocket},
	})
	return err
}

//go:build linux

package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/rpc/jsonrpc"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/driver/remote"
	"slipway.dev/slipway/internal/kubeversion"
	"slipway.dev/slipway/internal/plane"
	"slipway.dev/slipway/internal/role"
	"slipway.dev/slipway/internal/site"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/fluxkit"
	"slipway.dev/slipway/internal/testkit/kit"
	"slipway.dev/slipway/internal/workflow"
)

const (
	// doorsVar leads a command to the world, killVar names the checkpoint at which it dies, and traceVar a file for all that it passes.
	doorsVar = "FLEET_DOORS"
	killVar  = "FLEET_KILL"
	traceVar = "FLEET_TRACE"
	// providerVar names the provider that the world stands for, if that is not local.
	providerVar = "FLEET_PROVIDER"
	// remoteVar puts a command on a computer that has no provider.
	remoteVar = "FLEET_REMOTE"
)

// TestMain is also Slipway, with the world's driver in the place of the local one.
func TestMain(m *testing.M) {
	if len(os.Args) == 1 || strings.HasPrefix(os.Args[1], "-test.") {
		os.Exit(testkit.RunIsolated(m, func() error { return errors.Join(kit.Bundles(kubeversion.Default()), fluxkit.Build()) }))
	}
	play, args := role.Select(os.Args)
	if play == nil {
		points := &checkpoints{passed: map[string]int{}}
		os.Exit(cli.Main(os.Args[1:], cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}, func(r *workflow.Runner) {
			r.Site.Drivers, r.Checkpoint = worldDrivers(func(d doors) driver.Access { return d.Command }, points.inside), points.pass
			if os.Getenv(remoteVar) != "" {
				r.Site.Drivers = driver.Set{v1alpha1.ProviderLocal: absentDriver{}}
			}
		}))
	}
	if os.Args[2] == "manager" {
		play = func(args []string) error {
			here, err := site.FromEnv()
			if err != nil {
				return err
			}
			here.Drivers = worldDrivers(func(d doors) driver.Access { return d.Embedded }, func() {})
			return plane.RunManager(here, args)
		}
	}
	if err := play(args); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

// checkpoints numbers the points that a command passes, such as "inside copy 3".
type checkpoints struct {
	mu     sync.Mutex
	step   string
	passed map[string]int
}

func (c *checkpoints) pass(point string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, c.step, _ = strings.Cut(point, " ")
	c.passed[point]++
	point = fmt.Sprint(point, " ", c.passed[point])
	if trace, err := os.OpenFile(os.Getenv(traceVar), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
		fmt.Fprintln(trace, point)
		trace.Close()
	}
	if point == os.Getenv(killVar) {
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		select {}
	}
}

func (c *checkpoints) inside() {
	c.mu.Lock()
	step := c.step
	c.mu.Unlock()
	c.pass("inside " + step)
}

// absentDriver is the local provider as macOS has it.
type absentDriver struct{ driver.Driver }

func (absentDriver) Reachable(context.Context) bool { return false }

func (absentDriver) List(context.Context, driver.Owner) ([]driver.Instance, error) {
	return nil, errors.New("this computer has no provider")
}

// doors are the ways into the world: one for commands, one for embedded managers, and one for what only a host does.
type doors struct {
	Command, Embedded driver.Access
	Host              string
}

// worldDriver is the world as another process sees it.
type worldDriver struct {
	*remote.Client

	host    string
	deleted func()
}

var _ interface {
	driver.Host
	driver.Finder
} = worldDriver{}

func worldDrivers(choose func(doors) driver.Access, deleted func()) driver.Set {
	var d doors
	if err := json.Unmarshal([]byte(os.Getenv(doorsVar)), &d); err != nil {
		panic(err)
	}
	machines, err := remote.NewClient(choose(d), nil)
	if err != nil {
		panic(err)
	}
	return driver.Set{cmp.Or(v1alpha1.ProviderName(os.Getenv(providerVar)), v1alpha1.ProviderLocal): worldDriver{Client: machines, host: d.Host, deleted: deleted}}
}

func ask[T any](d worldDriver, method string, argument any) (reply T, err error) {
	host, err := jsonrpc.Dial("tcp", d.host)
	if err != nil {
		return reply, err
	}
	defer host.Close()
	err = host.Call("Host."+method, argument, &reply)
	return reply, err
}

func (d worldDriver) Delete(ctx context.Context, owner driver.Owner, name string) error {
	defer d.deleted()
	return d.Client.Delete(ctx, owner, name)
}

func (d worldDriver) Owners(_ context.Context, name string) ([]driver.Owner, error) {
	return ask[[]driver.Owner](d, "Owners", name)
}

func (d worldDriver) OpenEndpoint(_ context.Context, manager driver.Owner) (driver.Hosting, error) {
	return ask[driver.Hosting](d, "OpenEndpoint", manager)
}

func (worldDriver) ReopenEndpoint(context.Context, driver.Owner) error { return nil } // The world's never die.

func (d worldDriver) CloseEndpoint(_ context.Context, manager driver.Owner) error {
	_, err := ask[bool](d, "CloseEndpoint", manager)
	return err
}

func (d worldDriver) Entrust(_ context.Context, cluster *v1alpha1.Cluster, manager driver.Owner) error {
	_, err := ask[bool](d, "Entrust", [2]driver.Owner{driver.OwnerOf(cluster), manager})
	return err
}

func (d worldDriver) Wards(_ context.Context, manager driver.Owner) ([]driver.Owner, error) {
	return ask[[]driver.Owner](d, "Wards", manager)
}

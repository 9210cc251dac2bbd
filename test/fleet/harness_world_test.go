//go:build linux

package fleet

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bundle"
	"slipway.dev/slipway/internal/controller"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/driver/drivertest"
	"slipway.dev/slipway/internal/kubeversion"
	"slipway.dev/slipway/internal/loopback"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/guest"
	"slipway.dev/slipway/internal/testkit/kit"
	"slipway.dev/slipway/internal/testkit/must"
)

// world is the fake driver, whose machines do what their boot data would. It outlives the commands that are killed.
type world struct {
	*drivertest.Fake

	t       *testing.T
	dir     string
	binary  string
	bundle  *bundle.Bundle
	bundles *bundle.Store
	// etcd stores every simulated cluster's objects, each under its own prefix.
	etcd string

	mu         sync.Mutex
	clusters   map[driver.Owner]*simulated
	trust      map[driver.Owner]driver.Owner
	endpoints  map[driver.Owner]endpoint
	trespasses map[string]error
	// born counts by cluster name the machines that have ever booted.
	born map[string]int
}

// simulated is one cluster of the world.
type simulated struct {
	namespace string
	endpoint  netip.AddrPort
	// powerOff holds, by machine, what ends its work.
	powerOff map[string]func()
	// api is set before serving is closed.
	api     *apiServer
	serving chan struct{}
}

// serves reports whether the cluster has an API that runs. Until it has, api may not be read.
func (c *simulated) serves() bool {
	select {
	case <-c.serving:
		return c.api.powered.Err() == nil
	default:
		return false
	}
}

func newWorld(t *testing.T) *world {
	binary, err := os.Executable()
	must.Succeed(t, err)
	w := &world{
		Fake: drivertest.NewFake(), t: t, dir: t.TempDir(), binary: binary,
		bundle: kit.Bundle(t, kubeversion.Default()), bundles: bundle.Open(os.Getenv("SLIPWAY_CACHE"), bundle.Options{}),
		clusters: map[driver.Owner]*simulated{}, trust: map[driver.Owner]driver.Owner{}, endpoints: map[driver.Owner]endpoint{},
		trespasses: map[string]error{}, born: map[string]int{},
	}
	clients, clientsErr := loopback.FreePort()
	peers, peersErr := loopback.FreePort()
	must.Succeed(t, errors.Join(clientsErr, peersErr))
	w.etcd = fmt.Sprintf("http://127.0.0.1:%d", clients)
	etcd := w.command(t.Context(), "etcd", binary, "role", "etcd", "--data-dir="+filepath.Join(w.dir, "etcd"), "--unsafe-no-fsync",
		"--listen-client-urls="+w.etcd, "--advertise-client-urls="+w.etcd, fmt.Sprintf("--listen-peer-urls=http://127.0.0.1:%d", peers))
	must.Succeed(t, testkit.StartTied(etcd))
	t.Cleanup(func() {
		w.mu.Lock()
		owners := slices.Collect(maps.Keys(w.clusters))
		w.mu.Unlock()
		for _, owner := range owners {
			w.report(driver.Destroy(context.Background(), w, owner))
		}
		_ = etcd.Wait() // It was killed.
	})
	return w
}

// lazyCollection trades memory for time: these programs spend most of their short lives starting.
const lazyCollection = "GOGC=400"

// command returns a program that ends with ctx, and logs to the world's folder.
func (w *world) command(ctx context.Context, log, path string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, path, args...)
	file, err := os.OpenFile(filepath.Join(w.dir, log+".log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	w.report(err)
	context.AfterFunc(ctx, func() { file.Close() })
	cmd.Env = []string{lazyCollection}
	cmd.Stdout, cmd.Stderr = file, file
	return cmd
}

func (w *world) report(err error) {
	if err != nil {
		w.t.Errorf("the simulation failed: %v", err)
	}
}

func (w *world) cluster(owner driver.Owner) *simulated {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.clusters[owner]
}

func (w *world) EnsureNetwork(ctx context.Context, request driver.NetworkRequest) (driver.Network, error) {
	network, err := w.Fake.EnsureNetwork(ctx, request)
	network.Published = network.Endpoint.String()
	w.mu.Lock()
	defer w.mu.Unlock()
	if owner := driver.OwnerOf(request.Cluster); err == nil && w.clusters[owner] == nil {
		w.clusters[owner] = &simulated{
			namespace: request.Cluster.Namespace, endpoint: network.Endpoint,
			powerOff: map[string]func(){}, serving: make(chan struct{}),
		}
	}
	return network, err
}

func (w *world) DeleteNetwork(ctx context.Context, owner driver.Owner) error {
	if err := w.Fake.DeleteNetwork(ctx, owner); err != nil {
		return err
	}
	return host{w}.Entrust([2]driver.Owner{owner, {}}, nil)
}

func (*world) Exec(context.Context, driver.Owner, string, driver.Command) error {
	return errors.New("a simulated machine runs no commands")
}

func (w *world) Ensure(ctx context.Context, request driver.Machine) (driver.Instance, error) {
	// Only the manager that asks is sure to be running.
	if err := w.dateCertificates(ctx, request); err != nil {
		return driver.Instance{}, err
	}
	instance, err := w.Fake.Ensure(ctx, request)
	if err != nil {
		return instance, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	cluster := w.clusters[request.Owner]
	if cluster.powerOff[request.Name] != nil {
		return instance, nil
	}
	w.born[request.Owner.Name]++
	powered, powerOff := context.WithCancel(context.Background())
	var running sync.WaitGroup
	cluster.powerOff[request.Name] = func() { powerOff(); running.Wait() }
	running.Go(func() {
		if err := w.boot(powered, cluster, request, instance); powered.Err() == nil {
			w.report(err)
		}
	})
	return instance, nil
}

func (w *world) dateCertificates(ctx context.Context, request driver.Machine) error {
	cluster := w.cluster(request.Owner)
	if cluster == nil || request.Spec.Group != v1alpha1.ControlPlaneGroup {
		return nil
	}
	if manager := w.cluster(w.managerOf(request.Owner)); manager != nil {
		return guest.DateCertificates(ctx, manager.api.client, cluster.namespace, request)
	}
	planes, _ := filepath.Glob(filepath.Join(w.dir, "*", "state", "clusters", request.Owner.Name, "plane", "kubeconfig"))
	err := errors.New("no embedded plane runs")
	for _, path := range planes {
		var embedded client.Client
		if embedded, err = clientOf(path); err == nil {
			if err = guest.DateCertificates(ctx, embedded, cluster.namespace, request); err == nil {
				break
			}
		}
	}
	return err
}

func clientOf(kubeconfig string) (client.Client, error) {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return nil, err
	}
	config.QPS = -1
	return client.New(config, client.Options{Scheme: controller.Scheme()})
}

// boot runs a machine until its power goes. A cluster has one control-plane machine, and its API goes with that.
func (w *world) boot(powered context.Context, cluster *simulated, request driver.Machine, instance driver.Instance) error {
	root := filepath.Join(w.dir, request.Owner.ID+"-"+request.Name)
	defer os.RemoveAll(root)
	switch request.Spec.Group {
	case v1alpha1.EtcdGroup:
		stop, err := guest.RunEtcdMember(root, request, instance)
		if err != nil {
			return err
		}
		defer stop()
		<-powered.Done()
		return nil
	case v1alpha1.ControlPlaneGroup:
		return w.runControlPlane(powered, cluster, root, request)
	}
	select {
	case <-cluster.serving:
		err := guest.Join(powered, cluster.api.client, request)
		if cluster.api.powered.Err() != nil {
			return nil
		}
		return err
	case <-powered.Done():
		return nil
	}
}

func (w *world) Delete(ctx context.Context, owner driver.Owner, name string) error {
	if cluster := w.cluster(owner); cluster != nil {
		w.mu.Lock()
		powerOff := cluster.powerOff[name]
		w.mu.Unlock()
		if powerOff != nil {
			powerOff()
		}
	}
	return w.Fake.Delete(ctx, owner, name)
}

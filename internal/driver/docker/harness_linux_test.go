package docker

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootdata"
	"slipway.dev/slipway/internal/bundle"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/driver/drivertest"
	"slipway.dev/slipway/internal/kubeversion"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/dockerd"
	"slipway.dev/slipway/internal/testkit/kit"
	"slipway.dev/slipway/internal/testkit/must"
)

const patience = 90 * time.Second

func TestMain(m *testing.M) {
	os.Exit(testkit.RunIsolated(m, func() error {
		_, err := kit.BuildSlipway()
		return errors.Join(err, kit.Bundles(kubeversion.Default()), dockerd.Fetch())
	}))
}

func driverAt(host string) *Driver {
	return New(Options{Host: host, Bundles: bundle.Open(os.Getenv("SLIPWAY_CACHE"), bundle.Options{}), Binary: kit.Slipway()})
}

func onDocker(cluster *v1alpha1.Cluster) {
	cluster.Spec.Provider = v1alpha1.Provider{Docker: &v1alpha1.DockerProvider{}}
}

// lightMachine runs no Kubernetes, and as an etcd machine is given no container images.
func lightMachine(t testing.TB, cluster *v1alpha1.Cluster, name string) driver.Machine {
	return driver.Machine{
		Owner: driver.OwnerOf(cluster), Name: name, BootData: bootData(t, bootdata.Settings{NoKubernetes: true}),
		Spec: v1alpha1.SlipwayMachineSpec{Group: v1alpha1.EtcdGroup, Bundle: kit.Bundle(t, kubeversion.Default()).ID, Machine: cluster.Spec.ControlPlane.Machine},
	}
}

func bootData(t testing.TB, settings bootdata.Settings, commands ...string) []byte {
	encoded, err := json.Marshal(settings)
	must.Succeed(t, err)
	config := bootdata.CloudConfig{
		WriteFiles: []bootdata.File{bootdata.NewFile(bootdata.SettingsPath, encoded)},
		RunCmd:     append(commands, "echo success > "+bootdata.SuccessMarker),
	}
	data, err := config.Marshal()
	must.Succeed(t, err)
	return data
}

// losing returns a driver whose nth request that changes something is carried out, and never answered.
func losing(t testing.TB, engine *dockerd.Engine, nth int) (d *Driver, lost func() bool) {
	dir, err := os.MkdirTemp("", "proxy") // A test's own folder is too deep for a socket.
	must.Succeed(t, err)
	listener, err := net.Listen("unix", filepath.Join(dir, "sock"))
	must.Succeed(t, err)
	var changes atomic.Int64
	lost = func() bool { return changes.Load() > int64(nth) }
	server := &http.Server{ReadHeaderTimeout: patience, Handler: &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", "engine" },
		Transport: &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			if lost() {
				return nil, net.ErrClosed
			}
			return engine.Dialer()(ctx)
		}},
		ModifyResponse: func(r *http.Response) error {
			if r.Request.Method != http.MethodGet && r.Request.Method != http.MethodHead && changes.Add(1) > int64(nth) {
				return net.ErrClosed
			}
			return nil
		},
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	}}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { must.Succeed(t, errors.Join(server.Close(), os.RemoveAll(dir))) })
	return driverAt(socketScheme + listener.Addr().String()), lost
}

// rig is one cluster. It is destroyed when the test ends.
type rig struct {
	*Driver

	t       *testing.T
	cluster *v1alpha1.Cluster
	owner   driver.Owner
}

func newRig(t *testing.T, engine *dockerd.Engine) *rig {
	r := &rig{Driver: driverAt(engine.Host), t: t, cluster: drivertest.NewCluster("driver-test")}
	onDocker(r.cluster)
	r.owner = driver.OwnerOf(r.cluster)
	t.Cleanup(func() { must.Succeed(t, driver.Destroy(context.Background(), r, r.owner)) })
	return r
}

func (r *rig) up() driver.Network {
	r.t.Helper()
	network, err := r.EnsureNetwork(r.t.Context(), driver.NetworkRequest{Cluster: r.cluster})
	must.Succeed(r.t, err)
	return network
}

// boot returns how a new machine's boot has ended.
func (r *rig) boot(machine driver.Machine) (boot driver.Boot) {
	r.t.Helper()
	_, err := r.Ensure(r.t.Context(), machine)
	must.Succeed(r.t, err)
	testkit.Eventually(r.t, patience, func() (err error) {
		if boot, err = r.Boot(r.t.Context(), r.owner, machine.Name); err == nil && boot.State == driver.BootRunning {
			err = fmt.Errorf("%+v", boot)
		}
		return err
	})
	return boot
}

func (r *rig) sh(machine, script string) string {
	r.t.Helper()
	var output bytes.Buffer
	if err := r.Exec(r.t.Context(), r.owner, machine, driver.Command{Args: []string{"bash", "-ec", script}, Stdout: &output, Stderr: &output}); err != nil {
		r.t.Fatalf("%s: %v: %s", script, err, &output)
	}
	return strings.TrimSpace(output.String())
}

func wantInventory(t *testing.T, engine *dockerd.Engine, want []string) {
	t.Helper()
	if got := engine.Inventory(t); !slices.Equal(got, want) {
		t.Errorf("the engine has %q, want %q", got, want)
	}
}

func wantRefusal(t *testing.T, err error, text string) {
	t.Helper()
	if !driver.IsRefused(err) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want a refusal that says %q", err, text)
	}
}

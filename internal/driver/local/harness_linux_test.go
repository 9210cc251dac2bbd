package local_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/vishvananda/netlink"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootdata"
	"slipway.dev/slipway/internal/bundle"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/driver/drivertest"
	"slipway.dev/slipway/internal/driver/local"
	"slipway.dev/slipway/internal/driver/local/hostnet"
	"slipway.dev/slipway/internal/kubeversion"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/kit"
)

const patience = 90 * time.Second

func TestMain(m *testing.M) {
	// This binary also plays callers that get killed or are not root, and a program inside machines.
	roles := map[string]func([]string) error{"victim": victim, "check": check, "serve": serve, "dial": dial}
	if play, ok := roles[os.Args[min(1, len(os.Args)-1)]]; ok {
		if err := play(os.Args[2:]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	os.Exit(testkit.RunIsolated(m, func() error {
		if _, err := kit.BuildSlipway(); err != nil {
			return err
		}
		return kit.Bundles(kubeversion.Default())
	}))
}

func optionsIn(dir string) local.Options {
	cache := os.Getenv("SLIPWAY_CACHE")
	return local.Options{Dir: dir, CacheDir: filepath.Join(cache, "nodes"), Bundles: bundle.Open(cache, bundle.Options{}), Binary: kit.Slipway()}
}

// rig is one cluster on the real driver. When the test ends, it is destroyed and must leave nothing.
type rig struct {
	*local.Driver
	t       *testing.T
	dir     string
	cluster *v1alpha1.Cluster
	owner   driver.Owner
	network driver.Network
}

func newRig(t *testing.T) *rig {
	// Overlay's options and a socket's address would each trip on this name.
	dir := filepath.Join(t.TempDir(), "a, b: "+strings.Repeat("long", 25))
	r := &rig{Driver: local.New(optionsIn(dir)), t: t, dir: dir, cluster: drivertest.NewCluster("driver-test")}
	r.owner = driver.OwnerOf(r.cluster)
	t.Cleanup(r.destroy)
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) up(leaving ...string) *rig {
	r.t.Helper()
	var err error
	r.network, err = r.EnsureNetwork(r.t.Context(), driver.NetworkRequest{Cluster: r.cluster, Leaving: leaving})
	r.must(err)
	return r
}

func (r *rig) destroy() {
	r.t.Helper()
	r.must(driver.Destroy(context.Background(), r, r.owner))
	testkit.Eventually(r.t, 10*time.Second, func() error {
		if left := r.traces(); len(left) > 0 {
			return fmt.Errorf("left behind: %q", left)
		}
		return nil
	})
}

// traces looks for the cluster in the kernel and on the disk, without the driver's help where it can.
func (r *rig) traces() []string {
	var found []string
	for _, pattern := range []string{"/sys/fs/cgroup/*", "/sys/fs/cgroup/*/*"} {
		paths, _ := filepath.Glob(pattern + r.owner.ID)
		found = append(found, paths...)
	}
	if _, err := os.Stat(r.dir); err == nil {
		found = append(found, r.dir)
	}
	marks, err := hostnet.Marks()
	r.must(err)
	if _, err := netlink.LinkByName(hostnet.BridgeName(r.owner.ID)); err == nil {
		marks = append(marks, hostnet.BridgeName(r.owner.ID))
	}
	for _, mark := range marks {
		if strings.Contains(mark, r.owner.ID) {
			found = append(found, "link or table "+mark)
		}
	}
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range append(files, "/proc/self/mountinfo", "/proc/self/net/unix") {
		if content, _ := os.ReadFile(path); bytes.Contains(content, []byte(r.owner.ID)) {
			found = append(found, path)
		}
	}
	return found
}

func bootData(t testing.TB, settings bootdata.Settings, files []bootdata.File, commands ...string) []byte {
	encoded, err := json.Marshal(settings)
	if err != nil {
		t.Fatal(err)
	}
	config := bootdata.CloudConfig{WriteFiles: append(files, bootdata.NewFile(bootdata.SettingsPath, encoded)), RunCmd: commands}
	data, err := config.Marshal()
	if err != nil {
		t.Fatal(err)
	}
	return data
}

const succeed = "echo success > " + bootdata.SuccessMarker

// lightMachine runs no Kubernetes.
func lightMachine(t testing.TB, cluster *v1alpha1.Cluster, name string) driver.Machine {
	return driver.Machine{
		Owner: driver.OwnerOf(cluster),
		Name:  name,
		Spec: v1alpha1.SlipwayMachineSpec{
			Group:   v1alpha1.ControlPlaneGroup,
			Bundle:  kit.Bundle(t, kubeversion.Default()).ID,
			Machine: cluster.Spec.ControlPlane.Machine,
		},
		BootData: bootData(t, bootdata.Settings{NoKubernetes: true}, nil, succeed),
	}
}

func (r *rig) machine(name string) driver.Machine { return lightMachine(r.t, r.cluster, name) }

func (r *rig) ensure(machine driver.Machine) driver.Instance {
	r.t.Helper()
	instance, err := r.Ensure(r.t.Context(), machine)
	r.must(err)
	return instance
}

// outcome waits for the end of a machine's boot.
func (r *rig) outcome(name string) (boot driver.Boot) {
	r.t.Helper()
	testkit.Eventually(r.t, patience, func() (err error) {
		if boot, err = r.Boot(r.t.Context(), r.owner, name); err == nil && boot.State == driver.BootRunning {
			err = fmt.Errorf("%s\n%s", boot.Message, boot.Log)
		}
		return err
	})
	return boot
}

func (r *rig) boot(machine driver.Machine) driver.Instance {
	r.t.Helper()
	instance := r.ensure(machine)
	if boot := r.outcome(machine.Name); boot.State != driver.BootSucceeded {
		r.t.Fatalf("%s: %s\n%s", machine.Name, boot.Message, boot.Log)
	}
	return instance
}

func (r *rig) try(name, script string) (string, error) {
	var output bytes.Buffer
	err := r.Exec(r.t.Context(), r.owner, name, driver.Command{Args: []string{"sh", "-ec", script}, Stdout: &output, Stderr: &output})
	if err != nil {
		err = fmt.Errorf("%s: %w: %s", script, err, &output)
	}
	return strings.TrimSpace(output.String()), err
}

// expect waits until a script in a machine prints want.
func (r *rig) expect(name, script, want string) {
	r.t.Helper()
	testkit.Eventually(r.t, patience/2, func() error {
		got, err := r.try(name, script)
		if err == nil && got != want {
			err = fmt.Errorf("%s printed %q, want %q", script, got, want)
		}
		return err
	})
}

func (r *rig) sh(name, script string) string {
	r.t.Helper()
	output, err := r.try(name, script)
	r.must(err)
	return output
}

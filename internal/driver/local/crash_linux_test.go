package local_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/driver/drivertest"
	"slipway.dev/slipway/internal/driver/local"
	"slipway.dev/slipway/internal/driver/local/cgroup"
	"slipway.dev/slipway/internal/driver/local/hostnet"
	"slipway.dev/slipway/internal/testkit"
)

type victimOrders struct {
	Dir, CacheDir string
	// Cluster, if set, has its network made first.
	Cluster *v1alpha1.Cluster
	Machine driver.Machine
}

func victim([]string) error {
	var orders victimOrders
	if err := json.NewDecoder(os.Stdin).Decode(&orders); err != nil {
		return err
	}
	options := optionsIn(orders.Dir)
	if orders.CacheDir != "" {
		options.CacheDir = orders.CacheDir
	}
	d := local.New(options)
	fmt.Println("starting")
	if orders.Cluster != nil {
		if _, err := d.EnsureNetwork(context.Background(), driver.NetworkRequest{Cluster: orders.Cluster}); err != nil {
			return err
		}
	}
	_, err := d.Ensure(context.Background(), orders.Machine)
	return err
}

// kill runs a victim and kills it once ready returns. It reports whether that was before the victim's end.
func kill(t testing.TB, orders victimOrders, ready func()) bool {
	t.Helper()
	input, err := json.Marshal(orders)
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("/proc/self/exe", "victim")
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), os.Stderr
	output, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	_, _ = output.Read(make([]byte, 1))
	ready()
	_ = cmd.Process.Kill()
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() > 0 {
		t.Fatalf("the victim failed by itself: %v", err)
	}
	return !cmd.ProcessState.Success()
}

// after spreads kills over a victim's life, at ever wider steps.
func after(point int) func() {
	return func() { <-time.After(time.Duration(point*point) * 4 * time.Millisecond) }
}

func TestLocalConforms(t *testing.T) {
	r := newRig(t)
	drivertest.Conformance(t, drivertest.Subject{
		Driver:  r.Driver,
		Machine: lightMachine,
		Crash: func(t testing.TB, machine driver.Machine, point int) bool {
			if err := r.Prepare(t.Context(), machine.Owner, machine.Spec.Bundle); err != nil {
				t.Fatal(err)
			}
			return kill(t, victimOrders{Dir: r.dir, Machine: machine}, after(point))
		},
	})
}

func TestLocalDestroyLeavesNothingAfterAKill(t *testing.T) {
	r := newRig(t)
	machine := r.machine("a")
	r.must(r.Prepare(t.Context(), r.owner, machine.Spec.Bundle)) // Fills the cache.
	for point, killed := 0, true; killed; point++ {
		r.destroy()
		killed = kill(t, victimOrders{Dir: r.dir, Cluster: r.cluster, Machine: machine}, after(point))
	}
}

func TestLocalSurvivesAKillWhileUnpackingAndAWipedCache(t *testing.T) {
	testkit.OnlyFull(t)
	r := newRig(t)
	options := optionsIn(r.dir)
	options.CacheDir = t.TempDir()
	r.Driver = local.New(options)
	found := func(pattern string) int {
		paths, _ := filepath.Glob(filepath.Join(options.CacheDir, "*/images/*", pattern))
		return len(paths)
	}
	kill(t, victimOrders{Dir: r.dir, CacheDir: options.CacheDir, Cluster: r.cluster, Machine: r.machine("a")}, func() {
		testkit.Eventually(t, patience, func() error {
			if found("*.draft/scratch/var/lib/containerd") == 0 {
				return fmt.Errorf("containerd has not started")
			}
			return nil
		})
	})
	r.destroy()
	r.up().boot(r.machine("a"))
	if found("*") != 1 || found("*.draft") != 0 {
		t.Errorf("the cache has %d entries and %d drafts, want one whole entry", found("*"), found("*.draft"))
	}
	r.must(os.RemoveAll(options.CacheDir))
	r.boot(r.machine("b"))
}

func TestLocalIsFoundAndDeletedWithoutItsFolder(t *testing.T) {
	r := newRig(t).up()
	r.boot(r.machine("a"))
	r.must(os.RemoveAll(r.dir))
	if owners, err := r.Owners(t.Context(), r.owner.Name); err != nil || !slices.Contains(owners, r.owner) {
		t.Errorf("Owners = %v, %v; want %v", owners, err, r.owner)
	}
	if instances, err := r.List(t.Context(), r.owner); err != nil || len(instances) != 1 || !instances[0].Running {
		t.Errorf("List = %+v, %v; want one running machine", instances, err)
	}
	if _, err := r.EnsureNetwork(t.Context(), driver.NetworkRequest{Cluster: r.cluster}); !driver.IsRefused(err) {
		t.Errorf("EnsureNetwork: %v, want a refusal", err)
	}
}

func TestLocalComesBackAfterTheHostReboots(t *testing.T) {
	r := newRig(t).up()
	before, published := r.boot(r.server("a", "")), r.network.Published
	identity := r.sh("a", "echo kept > /etc/note; echo kept > /var/note; cat /etc/machine-id")

	mark := "slipway-" + r.owner.Name + "-" + r.owner.ID
	cgroups, err := cgroup.Discover()
	r.must(err)
	r.must(cgroups.Top().Child(mark).Destroy(t.Context()))
	r.must(hostnet.DeleteLink(hostnet.BridgeName(r.owner.ID)))
	r.must(hostnet.Network{Mark: mark}.DeleteFirewall(t.Context()))

	neighbour := drivertest.NewCluster("driver-test")
	theirs, err := r.EnsureNetwork(t.Context(), driver.NetworkRequest{Cluster: neighbour})
	defer func() { r.must(driver.Destroy(t.Context(), r, driver.OwnerOf(neighbour))) }()
	if err != nil || theirs.Subnet == r.network.Subnet {
		t.Fatalf("a new cluster got %s, %v; want a subnet that is not the stopped cluster's", theirs.Subnet, err)
	}

	r.must(r.up().Start(t.Context(), r.owner, "a"))
	if now := r.ensure(r.machine("a")); now != before || r.network.Published != published {
		t.Errorf("got %+v at %s, want %+v at %s", now, r.network.Published, before, published)
	}
	r.expect("a", "cat /etc/note /var/note /etc/machine-id", "kept\nkept\n"+identity)
	wantAnswer(t, "tcp", published, "a sees "+r.network.Endpoint.Addr().String())
}

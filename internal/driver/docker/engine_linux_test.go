package docker

import (
	"bytes"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"
	"golang.org/x/sync/errgroup"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootdata"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/driver/drivertest"
	"slipway.dev/slipway/internal/driver/remote"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/dockerd"
	"slipway.dev/slipway/internal/testkit/must"
)

// TestDockerDriver shares one engine, so that the images are loaded once.
func TestDockerDriver(t *testing.T) {
	engine := dockerd.Start(t)
	empty := engine.Inventory(t)
	for _, test := range []struct {
		name   string
		run    func(*testing.T, *dockerd.Engine)
		isLong bool
	}{
		{"conformance", conforms, false},
		{"a machine is shielded, and has its mounts and DNS", furnishesMachines, false},
		{"ports", publishesPorts, false},
		{"trust", guardsTheEndpoint, false},
		{"callers in different processes", settlesRaces, true},
		{"a network that was cut short", survivesCutNetworks, true},
		{"unpacking that was cut short", survivesCutUnpacking, true},
	} {
		t.Run(test.name, func(t *testing.T) {
			if test.isLong {
				testkit.OnlyFull(t)
			}
			t.Cleanup(func() { wantInventory(t, engine, empty) })
			test.run(t, engine)
		})
	}
}

func TestAnEngineThatLacksCapabilities(t *testing.T) {
	testkit.OnlyFull(t)
	r := newRig(t, dockerd.Start(t, "setpriv", "--bounding-set=-sys_time,-sys_boot", "--inh-caps=-all"))
	r.up()
	if boot := r.boot(lightMachine(t, r.cluster, "a")); boot.State != driver.BootSucceeded {
		t.Fatalf("the boot is %+v", boot)
	}
	if held := r.sh("a", "echo $(( 0x$(grep CapBnd /proc/1/status | cut -f2) & (1<<16 | 1<<22 | 1<<25) ))"); held != "0" {
		t.Errorf("of the capabilities that are dropped, the machine holds %s", held)
	}
}

func conforms(t *testing.T, engine *dockerd.Engine) {
	drivertest.Conformance(t, drivertest.Subject{
		Driver: driverAt(engine.Host), Adapt: onDocker, Machine: lightMachine,
		Crash: func(t testing.TB, machine driver.Machine, point int) bool {
			victim, lost := losing(t, engine, point)
			if _, err := victim.Ensure(t.Context(), machine); !lost() {
				must.Succeed(t, err)
			}
			return lost()
		},
	})
}

func furnishesMachines(t *testing.T, engine *dockerd.Engine) {
	r, shared := newRig(t, engine), t.TempDir()
	network := r.up()
	machine := lightMachine(t, r.cluster, "a")
	machine.Spec.Machine.Mounts = []v1alpha1.Mount{
		{HostPath: filepath.Join(shared, "new"), MachinePath: "/data"},
		{HostPath: shared, MachinePath: "/mnt/read-only", ReadOnly: true},
	}
	machine.BootData = bootData(t, bootdata.Settings{NoKubernetes: true}, "echo kept > /data/note", "echo broken; exit 3")
	if boot := r.boot(machine); boot.State != driver.BootFailed || boot.Log != "broken" {
		t.Fatalf("the boot is %+v, want it to fail with its log", boot)
	}
	gateway := "slipway-" + r.owner.ID + "-driver-test_gateway"
	for _, c := range []struct{ script, want string }{
		{"hostname; ls /var/lib/slipway", "a\nboot.json\nmachine.json"},
		{"touch /mnt/read-only/x 2>/dev/null || ls /mnt/read-only", "new"},
		{"stat -f -c %T /proc/sys/kernel/panic /proc/sys/vm/overcommit_memory", "tmpfs\ntmpfs"},
		// SYS_MODULE, SYS_BOOT and SYS_TIME, of init and of this command.
		{"for p in 1 self; do echo $(( 0x$(grep CapBnd /proc/$p/status | cut -f2) & (1<<16 | 1<<22 | 1<<25) )); done", "0\n0"},
		{"find /dev -type b | wc -l", "0"},
		{"cd /sys/fs/cgroup; cat memory.max 2>/dev/null || cat memory/memory.limit_in_bytes", "4294967296"},
		{"cd /sys/fs/cgroup; (cat cpu.max 2>/dev/null || cat cpu/cpu.cfs_quota_us) | cut -d' ' -f1", "200000"},
		{"grep nameserver /etc/resolv.conf; getent ahostsv4 " + gateway + " | cut -d' ' -f1 | uniq", fmt.Sprintf("nameserver %s\n%[1]s", network.Endpoint.Addr())},
		{"(echo > /dev/udp/10.96.0.1/53) 2>/dev/null || nft list table slipway-fence | grep -c 'packets 1 '", "1"},
	} {
		if got := r.sh("a", c.script); got != c.want {
			t.Errorf("%s printed %q, want %q", c.script, got, c.want)
		}
	}

	var echoed bytes.Buffer
	err := r.Exec(t.Context(), r.owner, "a", driver.Command{Args: []string{"sh", "-c", "cat; exit 3"}, Stdin: strings.NewReader("hello"), Stdout: &echoed})
	if echoed.String() != "hello" || driver.ExitStatus(err) != 3 {
		t.Errorf("the command gave %q and %v", &echoed, err)
	}
	must.Succeed(t, r.Delete(t.Context(), r.owner, "a"))
	if got, err := os.ReadFile(filepath.Join(shared, "new", "note")); string(got) != "kept\n" {
		t.Errorf("after the delete, the user's file has %q, %v", got, err)
	}

	s, err := r.site(r.owner)
	must.Succeed(t, err)
	image, err := s.programImage(t.Context())
	must.Succeed(t, err)
	foreign, err := engine.ContainerCreate(t.Context(), client.ContainerCreateOptions{Name: s.machineName("b"), Config: &container.Config{Image: image}})
	must.Succeed(t, err)
	_, err = r.Ensure(t.Context(), lightMachine(t, r.cluster, "b"))
	wantRefusal(t, err, "is not this cluster's")
	must.Succeed(t, r.Delete(t.Context(), r.owner, "b"))
	_, err = engine.ContainerRemove(t.Context(), foreign.ID, client.ContainerRemoveOptions{}) // It fails if Delete took it.
	must.Succeed(t, err)

	machine.Spec.Bundle = "0123456789ab"
	_, err = r.Ensure(t.Context(), machine)
	wantRefusal(t, err, "no such bundle")
}

func publishesPorts(t *testing.T, engine *dockerd.Engine) {
	r := newRig(t, engine)
	// Another program has the port that would be picked first.
	first := pickPorts(mustPorts(t, r.cluster), r.owner.ID, nil)[0]
	other, err := net.Listen("tcp4", first.Address())
	must.Succeed(t, err)
	defer other.Close()
	before := r.up()
	if before.Published == first.Address() {
		t.Fatalf("the API was published on %s, which is in use", before.Published)
	}
	if findings := r.Check(t.Context(), r.cluster); len(findings) > 0 {
		t.Errorf("the cluster's own port and network count against it: %v", findings)
	}

	r.cluster.Spec.ControlPlane.PortMappings = []v1alpha1.PortMapping{{HostAddress: "127.0.0.1", HostPort: first.Bound, MachinePort: 80, Protocol: "TCP"}}
	if findings := r.Check(t.Context(), r.cluster); len(findings) != 1 || findings[0].Check != "port" {
		t.Errorf("the findings are %v, want the port", findings)
	}
	_, err = r.EnsureNetwork(t.Context(), driver.NetworkRequest{Cluster: r.cluster})
	wantRefusal(t, err, first.Address()+", for the portMappings of control-plane, is in use")
	api, err := net.Dial("tcp", before.Published)
	must.Succeed(t, err)
	must.Succeed(t, api.Close())

	must.Succeed(t, other.Close())
	mapped := r.up()
	if len(mapped.PortMappings) != 1 || mapped.Published != before.Published {
		t.Errorf("with the port free, the network is %+v, and was %+v", mapped, before)
	}
	for _, p := range []part{gatewayPart, portsPart} {
		_, err := engine.ContainerStop(t.Context(), site{owner: r.owner}.partName(p), client.ContainerStopOptions{})
		must.Succeed(t, err)
	}
	_, err = engine.NetworkPrune(t.Context(), client.NetworkPruneOptions{})
	must.Succeed(t, err)
	if after := r.up(); !reflect.DeepEqual(after, mapped) {
		t.Errorf("after a reboot and a prune the network is %+v, and was %+v", after, mapped)
	}
}

func guardsTheEndpoint(t *testing.T, engine *dockerd.Engine) {
	hub, ward, stranger := newRig(t, engine), newRig(t, engine), newRig(t, engine)
	hub.cluster.Spec.Provider.Docker.Subnet = "10.215.0.0/24"
	hub.up()
	stranger.up()
	admit := func(intent remote.Intent) error { return hub.admit(t.Context(), hub.owner, intent) }
	wantRefusal(t, admit(remote.Intent{Owner: stranger.owner, Makes: true}), "not in the care of")
	wantRefusal(t, admit(remote.Intent{Owner: driver.Owner{Name: "alias", ID: stranger.owner.ID}, Makes: true}), "not in the care of")

	must.Succeed(t, admit(remote.Intent{Owner: ward.owner, Makes: true}))
	if subnet := ward.up().Subnet; subnet.String() != "10.215.0.0/24" {
		t.Errorf("the workload cluster is on %s, not on its manager's network", subnet)
	}
	must.Succeed(t, hub.CheckReach(t.Context(), hub.owner, ward.owner))
	wantRefusal(t, hub.CheckReach(t.Context(), hub.owner, stranger.owner), "keeps apart")
	mounts := []v1alpha1.Mount{{HostPath: t.TempDir(), MachinePath: "/data"}}
	wantRefusal(t, admit(remote.Intent{Owner: ward.owner, Mounts: mounts}), "unasked")
	ward.cluster.Spec.ControlPlane.Machine.Mounts = mounts
	must.Succeed(t, hub.Entrust(t.Context(), ward.cluster, hub.owner))
	must.Succeed(t, admit(remote.Intent{Owner: ward.owner, Mounts: mounts}))
	wards, err := hub.Wards(t.Context(), hub.owner)
	if err != nil || !slices.Equal(wards, []driver.Owner{ward.owner}) {
		t.Errorf("Wards = %v, %v", wards, err)
	}
	must.Succeed(t, hub.Entrust(t.Context(), ward.cluster, driver.Owner{}))
	wantRefusal(t, admit(remote.Intent{Owner: ward.owner}), "not in the care of")
}

// settlesRaces fills a subnet to the last address, through drivers that share no lock.
func settlesRaces(t *testing.T, engine *dockerd.Engine) {
	r := newRig(t, engine)
	r.cluster.Spec.Provider.Docker.Subnet = "10.215.0.0/28"
	network := r.up()
	var calls errgroup.Group
	machines := int(capacity(network.Subnet)) - 1
	for i := range machines {
		request := lightMachine(t, r.cluster, fmt.Sprint("m", i))
		calls.Go(func() error {
			_, err := driverAt(engine.Host).Ensure(t.Context(), request)
			return err
		})
	}
	// A caller that saw the subnet full while two others each held one address twice is told to retry.
	if err := calls.Wait(); err != nil && !strings.Contains(err.Error(), "no free address") {
		t.Fatal(err)
	}
	addresses := map[netip.Addr]bool{network.Endpoint.Addr(): true}
	for i := range machines {
		instance, err := r.Ensure(t.Context(), lightMachine(t, r.cluster, fmt.Sprint("m", i)))
		if err != nil || !instance.Running || addresses[instance.Address] {
			t.Fatalf("Ensure = %+v, %v; taken are %v", instance, err, addresses)
		}
		addresses[instance.Address] = true
	}
	if _, err := r.Ensure(t.Context(), lightMachine(t, r.cluster, "last")); err == nil || driver.IsRefused(err) {
		t.Errorf("in a full subnet: %v, want an error that is retried", err)
	}
}

func survivesCutNetworks(t *testing.T, engine *dockerd.Engine) {
	empty, r := engine.Inventory(t), newRig(t, engine)
	r.cluster.Spec.ControlPlane.PortMappings = []v1alpha1.PortMapping{{HostAddress: "127.0.0.1", MachinePort: 53, Protocol: "UDP"}}
	want := r.up()
	for point, cut := 0, true; cut; point++ {
		for _, finish := range []bool{false, true} {
			must.Succeed(t, driver.Destroy(t.Context(), r, r.owner))
			wantInventory(t, engine, empty)
			victim, lost := losing(t, engine, point)
			_, _ = victim.EnsureNetwork(t.Context(), driver.NetworkRequest{Cluster: r.cluster})
			if cut = lost(); !finish {
				continue
			}
			if got := r.up(); !reflect.DeepEqual(got, want) {
				t.Errorf("cut at %d, the network became %+v, want %+v", point, got, want)
			}
		}
	}
}

func survivesCutUnpacking(t *testing.T, engine *dockerd.Engine) {
	r := newRig(t, engine)
	r.up()
	machine := lightMachine(t, r.cluster, "a")
	machine.Spec.Group, machine.BootData = "md", bootData(t, bootdata.Settings{})
	victim, lost := losing(t, engine, 1)
	if err := victim.Prepare(t.Context(), r.owner, machine.Spec.Bundle); !lost() {
		t.Fatalf("Prepare was not cut short: %v", err)
	}
	_, err := engine.ContainerKill(t.Context(), site{owner: r.owner}.partName(imagesPart, machine.Spec.Bundle), client.ContainerKillOptions{})
	must.Succeed(t, err)
	if boot := r.boot(machine); boot.State != driver.BootSucceeded {
		t.Fatalf("the boot is %+v", boot)
	}
	r.sh("a", "ctr -n k8s.io images mount slipway.dev/slipway:node /mnt && /mnt/usr/local/bin/slipway version")
}

package docker

import (
	"errors"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/moby/moby/api/types/system"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver/drivertest"
	"slipway.dev/slipway/internal/driver/local/hostnet"
	"slipway.dev/slipway/internal/driver/publish"
	"slipway.dev/slipway/internal/preflight"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/must"
)

func mustPorts(t *testing.T, cluster *v1alpha1.Cluster) []publish.Port {
	ports, err := publish.PortsOf(&cluster.Spec)
	must.Succeed(t, err)
	return ports
}

func TestChooseSubnet(t *testing.T) {
	first, named := netip.MustParsePrefix("10.214.0.0/22"), netip.MustParsePrefix("10.1.0.0/24")
	both := surroundings{own: []netip.Prefix{named, first}, shared: []netip.Prefix{first}, claims: []hostnet.Claim{{Range: first}, {Range: named, By: "a network"}}}
	for name, c := range map[string]struct {
		subnet, pods string
		around       surroundings
		want         string
	}{
		"the first cluster":               {"", "10.244.0.0/16", surroundings{}, "10.214.0.0/22"},
		"a later one shares":              {"", "10.244.0.0/16", both, "10.214.0.0/22"},
		"unless its pods are there":       {"", "10.214.0.0/16", both, "172.30.0.0/22"},
		"one that names a network":        {"10.1.0.0/24", "10.244.0.0/16", both, "10.1.0.0/24"},
		"one that overlaps a network":     {"10.1.0.0/16", "10.244.0.0/16", both, "overlaps 10.1.0.0/24, a network"},
		"a workload cluster":              {"", "10.244.0.0/16", surroundings{managers: named}, "10.1.0.0/24"},
		"one that asks to be elsewhere":   {"10.2.0.0/24", "10.244.0.0/16", surroundings{managers: named}, "must share its manager's"},
		"one whose pods hide its manager": {"", "10.1.0.0/16", surroundings{managers: named}, "must share its manager's"},
	} {
		cluster := drivertest.NewCluster("demo")
		onDocker(cluster)
		cluster.Spec.Provider.Docker.Subnet, cluster.Spec.Network.Pods = c.subnet, c.pods
		got, err := chooseSubnet(&cluster.Spec, c.around)
		if _, wantsErr := netip.ParsePrefix(c.want); got.String() != c.want && (wantsErr == nil || err == nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s: %s, %v; want %s", name, got, err, c.want)
		}
	}
}

func TestPickAddressUsesEachOnce(t *testing.T) {
	for text, want := range map[string]int{"10.1.0.0/29": 3, "10.1.0.0/24": 223} {
		subnet, taken := netip.MustParsePrefix(text), map[netip.Addr]bool{}
		for address := pickAddress(subnet, "a", taken); address.IsValid(); address = pickAddress(subnet, "a", taken) {
			if taken[address] || guestRange(subnet).Contains(address) || !subnet.Contains(address.Next()) {
				t.Fatalf("%s was picked in %s", address, subnet)
			}
			taken[address] = true
		}
		if len(taken) != want {
			t.Errorf("%s held %d, want %d", subnet, len(taken), want)
		}
	}
}

func TestBlamedPort(t *testing.T) {
	ports := []publish.Port{{Bound: 10000}, {Bound: 80}, {Bound: 8080}}
	const prefix = "driver failed programming external connectivity on endpoint e (12ab): "
	for text, want := range map[string]int{
		"Bind for 0.0.0.0:8080 failed: port is already allocated":                              2,
		"Error starting userland proxy: listen tcp6 [::1]:80: bind: address already in use":    1,
		"failed to bind host port for 0.0.0.0:80:10.214.0.9:10000/tcp: address already in use": 1,
		"failed to bind host port 192.0.2.1:8080/tcp: cannot assign requested address":         2,
		"iptables failed for 0.0.0.0:80: no such chain":                                        -1,
	} {
		if got := blamedPort(errors.New(prefix+text), ports); got != want {
			t.Errorf("%s: %d, want %d", text, got, want)
		}
	}
}

func TestFindings(t *testing.T) {
	engine := func(change func(*system.Info)) preflight.Findings {
		info := system.Info{CPUCfsQuota: true, CPUSet: true, MemoryLimit: true, PidsLimit: true, SecurityOptions: []string{"name=cgroupns"}}
		change(&info)
		return judgeEngine(info)
	}
	check := func(host string) preflight.Findings {
		return driverAt(host).Check(t.Context(), drivertest.NewCluster("demo"))
	}
	if f := slices.Concat(engine(func(*system.Info) {}), judgeVersion("1.44"), judgePlace("linux", "unix:///run/docker.sock")); len(f) > 0 {
		t.Errorf("a good engine: %v", f)
	}
	for want, findings := range map[string]preflight.Findings{
		"Linux VM":             judgePlace("darwin", "unix:///run/docker.sock"),
		"on another computer":  check("tcp://127.0.0.1:1"),
		"start Docker":         check(testkit.NoEngine),
		"join the group":       judgeSilence("/run/docker.sock", fs.ErrPermission),
		"Docker 25":            judgeVersion("1.41"),
		"rootless":             engine(func(i *system.Info) { i.SecurityOptions = []string{"name=rootless"} }),
		"userns-remap":         engine(func(i *system.Info) { i.SecurityOptions = []string{"name=userns"} }),
		"Docker Desktop":       engine(func(i *system.Info) { i.OperatingSystem = "Docker Desktop" }),
		"fills /var/run/":      judgeMounts(v1alpha1.Machine{Mounts: []v1alpha1.Mount{{MachinePath: "/var/run/"}, {MachinePath: "/var/run/docker.sock"}, {MachinePath: "/dev/kvm"}}}),
		"cgroup_enable=memory": engine(func(i *system.Info) { i.MemoryLimit = false }),
	} {
		if len(findings) != 1 || !strings.Contains(findings.Err().Error(), want) {
			t.Errorf("%v, want one finding with %q", findings, want)
		}
	}
}

func TestAnEngineThatIsAbsentOrMuteIsPassedOver(t *testing.T) {
	mute, err := net.Listen("unix", "@slipway-test/mute")
	must.Succeed(t, err)
	defer mute.Close()
	for _, host := range []string{testkit.NoEngine, socketScheme + mute.Addr().String(), "not an address"} {
		if driverAt(host).Reachable(t.Context()) {
			t.Errorf("%s is reachable", host)
		}
	}
}

func TestInstallProgramKeepsTheBuildBefore(t *testing.T) {
	dir, binary := t.TempDir(), filepath.Join(t.TempDir(), "slipway")
	for i, build := range []string{"c", "a", "b", "b"} {
		must.Succeed(t, os.WriteFile(binary, []byte(build), 0o600))
		must.Succeed(t, installProgram(dir, build, binary))
		must.Succeed(t, os.Chtimes(filepath.Join(dir, build), time.Time{}, time.Unix(int64(i+1), 0)))
	}
	kept, err := fs.Glob(os.DirFS(dir), "*/*")
	if content, _ := os.ReadFile(filepath.Join(dir, "a/slipway")); err != nil || string(content) != "a" || !slices.Equal(kept, []string{"a/slipway", "b/slipway"}) {
		t.Errorf("kept %v, %v", kept, err)
	}
}

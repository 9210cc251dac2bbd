package nutanix

import (
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootdata"
	"slipway.dev/slipway/internal/driver"
)

const someMAC = "02:11:22:33:44:55"

var someLease = driver.Lease{
	Address: netip.MustParsePrefix("192.0.2.7/24"), Gateway: netip.MustParseAddr("192.0.2.1"),
	Nameservers: []netip.Addr{netip.MustParseAddr("192.0.2.53"), netip.MustParseAddr("192.0.2.54")},
}

func TestUbuntusLeaseCommandWritesAPrivateNetplan(t *testing.T) {
	write, path := leaseCommands(v1alpha1.OSUbuntu, someMAC, someLease)[0], filepath.Join(t.TempDir(), "plan.yaml")
	if write[3] != netplanPath {
		t.Fatalf("command: %q", write)
	}
	write[3] = path
	if out, err := exec.Command(write[0], write[1:]...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	const want = `{"network":{"version":2,"ethernets":{"primary":{"match":{"macaddress":"02:11:22:33:44:55"},"addresses":["192.0.2.7/24"],` +
		`"routes":[{"to":"0.0.0.0/0","via":"192.0.2.1"}],"nameservers":{"addresses":["192.0.2.53","192.0.2.54"]}}}}}` + "\n"
	got, _ := os.ReadFile(path)
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 || string(got) != want {
		t.Errorf("%v, %v:\n%s", info, err, got)
	}
}

func TestRedHatsLeaseCommands(t *testing.T) {
	got := strings.Join(leaseCommands(v1alpha1.OSRedHat, someMAC, someLease)[0], " ")
	for _, want := range []string{"mac-address " + someMAC, "ipv4.addresses 192.0.2.7/24 ipv4.gateway 192.0.2.1 ipv4.dns 192.0.2.53,192.0.2.54"} {
		if !strings.Contains(got, want) {
			t.Errorf("%s\nlacks %s", got, want)
		}
	}
}

func TestBootCommandsComeFirstAndKeepTheRest(t *testing.T) {
	got, err := withBootCommands([]byte("#cloud-config\nbootcmd: [own]\nwrite_files: [{permissions: '0600', content: \"a\\n b\\n\"}]\n"), [][]string{{"first", "999"}})
	if err != nil {
		t.Fatal(err)
	}
	const want = `{"bootcmd":[["first","999"],"own"],"write_files":[{"content":"a\n b\n","permissions":"0600"}]}`
	if text, _ := yaml.YAMLToJSON(got); string(text) != want || !strings.HasPrefix(string(got), bootdata.Header) {
		t.Errorf("got:\n%s", got)
	}
	for _, bad := range []string{"bootcmd: s3cret", "- s3cret", "a: [s3cret"} {
		if _, err := withBootCommands([]byte(bad), nil); !driver.IsRefused(err) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%q: %v", bad, err)
		}
	}
}

package local_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootdata"
	"slipway.dev/slipway/internal/driver"
)

func TestLocalMachineFromInside(t *testing.T) {
	t.Setenv("CALLERS_SECRET", "x")
	shared := t.TempDir()
	inherited, err := unix.Open(shared, unix.O_RDONLY, 0) // As a wrapper script's lock would be.
	if err != nil {
		t.Fatal(err)
	}
	defer unix.Close(inherited)
	defer unix.Umask(unix.Umask(0o077))

	const text = "a \"b\" $(c) {{ d }}\ne"
	r := newRig(t).up()
	machine := r.machine("a")
	machine.Spec.Machine.Mounts = []v1alpha1.Mount{
		{HostPath: filepath.Join(shared, "new"), MachinePath: "/var/run/data"},
		{HostPath: shared, MachinePath: "/mnt/read-only", ReadOnly: true},
	}
	machine.BootData = bootData(t, bootdata.Settings{NoKubernetes: true, Env: []string{"TEXT=" + text, "HTTPS_PROXY=http://127.0.0.1:3128"}}, []bootdata.File{
		{Path: "/etc/note", Content: text, Permissions: "0640", Owner: "root:7"},
		{Path: "/etc/note", Content: "!", Permissions: "0640", Owner: "root:7", Append: true},
		bootdata.NewFile(bootdata.TrustedCADir+"/site.crt", []byte("SITE")),
	}, `printf '%s\n' "$TEXT" "$NO_PROXY" > /run/data/env`, "(true &) ; echo "+joinToken, succeed)
	address := r.boot(machine).Address

	for _, c := range []struct{ script, want string }{
		{"cat /proc/sys/kernel/hostname; tail -1 /etc/hosts", "a\n" + address.String() + "\ta"},
		{"cat /etc/note; stat -c ' %a %u %g' /etc/note", text + "! 640 0 7"},
		{"stat -c %a / /var /var/lib", "755\n755\n755"},
		{"grep -c SITE /etc/ssl/certs/ca-certificates.crt", "1"},
		{"cat /var/log/boot.log; ls /var/lib/slipway", "abcdef.[redacted]\nboot.json\nmachine.json"},
		{"touch /mnt/read-only/x 2>/dev/null || ls /mnt/read-only", "new"},
		{"cat /proc/1/environ /proc/self/environ | grep -c CALLERS || true", "0"},
		{"ls -l /proc/1/fd | grep -c " + shared + "$ || true", "0"},
		{"cat /proc/[0-9]*/status | grep -c zombie || true", "0"},
		{"stat -f -c %T /proc/sys/kernel/panic", "tmpfs"},
		{"echo $(( 0x$(grep CapBnd /proc/1/status | cut -f2) & (1<<16 | 1<<22 | 1<<25) ))", "0"},
		{"cd /sys/fs/cgroup; cat memory.max 2>/dev/null || cat memory/memory.limit_in_bytes", "4294967296"},
		{"cd /sys/fs/cgroup; (cat cpu.max 2>/dev/null || cat cpu/cpu.cfs_quota_us) | cut -d' ' -f1", "200000"},
	} {
		r.expect("a", c.script, c.want)
	}
	if mounts, _ := os.ReadFile("/proc/self/mountinfo"); bytes.Contains(mounts, []byte(r.owner.ID)) {
		t.Errorf("the host has a machine's mounts:\n%s", mounts)
	}

	var echoed bytes.Buffer
	r.must(r.Exec(t.Context(), r.owner, "a", driver.Command{Args: []string{"cat"}, Stdin: strings.NewReader(text), Stdout: &echoed}))
	if echoed.String() != text {
		t.Errorf("cat gave %q", &echoed)
	}
	ctx, cancel := context.WithCancel(t.Context())
	err = r.Exec(ctx, r.owner, "a", driver.Command{Args: []string{"sh", "-c", "echo; sleep 999"}, Stdout: onWrite(cancel)})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled Exec: %v", err)
	}

	r.must(r.Delete(t.Context(), r.owner, "a"))
	want := text + "\n" + r.network.Subnet.String() + "\n"
	if got, err := os.ReadFile(filepath.Join(shared, "new", "env")); string(got) != want {
		t.Errorf("after the delete, the user's file has %q, %v; want %q", got, err, want)
	}
	if next := r.boot(r.machine("b")).Address; next == address {
		t.Errorf("%s was reused at once", address)
	}
}

type onWrite func()

func (f onWrite) Write(data []byte) (int, error) {
	f()
	return len(data), nil
}

func TestLocalBootFailures(t *testing.T) {
	r := newRig(t).up()
	light, hang := bootdata.Settings{NoKubernetes: true}, "echo waiting; sleep 999"
	for name, c := range map[string]struct {
		data         []byte
		message, log string
	}{
		"command":   {bootData(t, light, nil, "true", "echo broken >&2; exit 3", succeed), "command 2 of 3 (echo) failed: exit status 3", "broken"},
		"no-marker": {bootData(t, light, nil, "echo done"), "without making " + bootdata.SuccessMarker, "done"},
		"module":    {[]byte("packages: [vim]"), `unknown field "packages"`, ""},
		"containerd": {bootData(t, bootdata.Settings{}, []bootdata.File{
			bootdata.NewFile(bootdata.ContainerdPatchDir+"/bad.toml", []byte("version = 9")),
		}, hang), "containerd keeps exiting", "version"},
		"kubelet": {bootData(t, bootdata.Settings{KubeletArgs: []string{"--no-such-flag"}}, []bootdata.File{
			bootdata.NewFile("/var/lib/kubelet/config.yaml", []byte("{}")),
			bootdata.NewFile("/var/lib/kubelet/kubeadm-flags.env", []byte(`KUBELET_KUBEADM_ARGS=""`)),
			bootdata.NewFile("/etc/kubernetes/kubelet.conf", []byte("{}")),
		}, hang), "kubelet keeps exiting", "unknown flag: --no-such-flag"},
	} {
		machine := r.machine(name)
		machine.BootData = c.data
		r.ensure(machine)
		defer func() { wantFailure(t, r.outcome(name), c.message, c.log) }()
	}

	machine := r.machine("stopped")
	machine.BootData = bootData(t, light, nil, hang)
	r.ensure(machine)
	r.expect("stopped", "cat /var/log/boot.log", "waiting")
	r.must(r.Stop(t.Context(), r.owner, "stopped"))
	wantFailure(t, r.outcome("stopped"), "stopped before", "waiting")
	r.must(r.Start(t.Context(), r.owner, "stopped"))
	wantFailure(t, r.outcome("stopped"), "stopped before", "waiting")
}

func TestLocalRefusesBadRequests(t *testing.T) {
	r := newRig(t).up()
	for name, spoil := range map[string]func(*driver.Machine){
		"a path as the name":   func(m *driver.Machine) { m.Name = "../a" },
		"no owner ID":          func(m *driver.Machine) { m.Owner.ID = "" },
		"a path as the bundle": func(m *driver.Machine) { m.Spec.Bundle = ".." },
		"an unknown bundle":    func(m *driver.Machine) { m.Spec.Bundle = "0123456789ab" },
		"a relative mount": func(m *driver.Machine) {
			m.Spec.Machine.Mounts = []v1alpha1.Mount{{HostPath: "data", MachinePath: "/data"}}
		},
	} {
		machine := r.machine("a")
		spoil(&machine)
		if _, err := r.Ensure(t.Context(), machine); !driver.IsRefused(err) {
			t.Errorf("%s: %v, want a refusal", name, err)
		}
	}
}

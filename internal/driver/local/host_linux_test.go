package local_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
	corev1 "k8s.io/api/core/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/driver/drivertest"
	"slipway.dev/slipway/internal/driver/local"
	"slipway.dev/slipway/internal/driver/local/container"
	"slipway.dev/slipway/internal/kubeversion"
	"slipway.dev/slipway/internal/testkit/kit"
)

// check prints the checks that a cluster with a bad subnet and endpoint fails.
func check(args []string) error {
	cluster := drivertest.NewCluster("demo")
	cluster.Spec.Provider.Local.Subnet, cluster.Spec.ControlPlane.Endpoint = "10.244.1.0/24", "192.0.2.7:6443"
	for _, finding := range local.New(local.Options{Dir: args[0]}).Check(context.Background(), cluster) {
		fmt.Print(finding.Check, ";")
	}
	return nil
}

func TestLocalCheckWithoutRoot(t *testing.T) {
	cmd := exec.Command("/proc/self/exe", "check", t.TempDir())
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	if got, err := cmd.CombinedOutput(); string(got) != "root;subnet;port;" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestLocalOpensADroppingIptables(t *testing.T) {
	// The bundle's iptables stands in for the host's, which may have none.
	bin := t.TempDir()
	script := fmt.Sprintf("#!/bin/sh\nexec chroot '%s' /usr/sbin/iptables-nft \"$@\"\n", kit.Bundle(t, kubeversion.Default()).RootFS())
	r := newRig(t)
	r.must(os.WriteFile(filepath.Join(bin, "iptables"), []byte(script), 0o755))
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	iptables := func(args ...string) string {
		output, err := exec.Command("iptables", args...).Output()
		r.must(err)
		return string(output)
	}
	for _, chain := range []string{"INPUT", "FORWARD"} {
		iptables("-P", chain, "DROP")
		defer iptables("-P", chain, "ACCEPT")
	}
	before := iptables("-S")

	r.up().up()
	if rules := iptables("-S"); strings.Count(rules, "-A ") != 4 {
		t.Errorf("want four rules, got:\n%s", rules)
	}
	a, b := r.boot(r.server("a", "md-0")).Address.String(), r.boot(r.server("b", "")).Address.String()
	bridge := r.network.Endpoint.Addr().String()
	r.expect("a", "/probe dial "+b, "b sees "+a)
	r.expect("a", "/probe dial "+bridge, "b sees "+bridge)
	r.destroy()
	if after := iptables("-S"); after != before {
		t.Errorf("left behind:\n%s", after)
	}
}

func TestLocalMountPropagation(t *testing.T) {
	r := newRig(t).up()
	source, machine := t.TempDir(), r.machine("a")
	for _, mode := range []corev1.MountPropagationMode{"None", "HostToContainer", "Bidirectional"} {
		machine.Spec.Machine.Mounts = append(machine.Spec.Machine.Mounts, v1alpha1.Mount{HostPath: source, MachinePath: "/" + string(mode), Propagation: mode})
	}
	var inside string
	var outside []string
	// The host is a thread with mounts of its own.
	r.must(container.OnSpareThread(func() (err error) {
		if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
			return err
		}
		if err := unix.Mount("", "/", "", unix.MS_PRIVATE|unix.MS_REC, ""); err != nil {
			return err
		}
		if _, err := r.Ensure(t.Context(), machine); !driver.IsRefused(err) {
			t.Errorf("propagation from a private mount: %v, want a refusal", err)
		}
		down := filepath.Join(source, "down")
		if err := errors.Join(unix.Mount("tmpfs", source, "tmpfs", 0, ""), unix.Mount("", "/", "", unix.MS_SHARED|unix.MS_REC, ""), os.Mkdir(down, 0o755)); err != nil {
			return err
		}
		if _, err := r.Ensure(t.Context(), machine); err != nil {
			return err
		}
		if err := errors.Join(unix.Mount("tmpfs", down, "tmpfs", 0, ""), os.WriteFile(down+"/seen", nil, 0o644)); err != nil {
			return err
		}
		inside, err = r.try("a", `for m in None HostToContainer Bidirectional; do
			mkdir /$m/$m; mount -t tmpfs tmpfs /$m/$m; touch /$m/$m/up; done; echo /*/down/seen`)
		outside, _ = filepath.Glob(source + "/*/up")
		if mounts, _ := os.ReadFile("/proc/thread-self/mountinfo"); strings.Contains(string(mounts), r.owner.ID) {
			t.Errorf("a machine's mounts reached a host with a shared root:\n%s", mounts)
		}
		return err
	}))
	if inside != "/Bidirectional/down/seen /HostToContainer/down/seen" || len(outside) != 1 || outside[0] != source+"/Bidirectional/up" {
		t.Errorf("the machine sees %q, and the host %q", inside, outside)
	}
}

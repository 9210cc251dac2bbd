package bundle_test

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"slipway.dev/slipway/internal/bundle"
	"slipway.dev/slipway/internal/image"
	"slipway.dev/slipway/internal/kubeversion"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/kit"
	"slipway.dev/slipway/internal/testkit/must"
)

func TestMain(m *testing.M) {
	os.Exit(testkit.RunIsolated(m, func() error { return kit.Bundles(kubeversion.Default()) }))
}

// inRoot prepares a command under chroot. Its network namespace is new, so that
// firewall rules end with it.
func inRoot(t *testing.T, root string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
	cmd.Dir, cmd.Env = "/", []string{"PATH=/usr/sbin:/usr/bin"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Chroot: root, Cloneflags: syscall.CLONE_NEWNET}
	return cmd
}

func wantOutput(t *testing.T, cmd *exec.Cmd, want string) {
	t.Helper()
	if output, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(output), want) {
		t.Errorf("%s: %v, printed %q, want %q", cmd, err, output, want)
	}
}

func TestRootFS(t *testing.T) {
	b := kit.Bundle(t, kubeversion.Default())
	version := "v" + b.KubernetesVersion.String()
	for script, want := range map[string]string{
		"containerd --version && ctr --version && containerd-shim-runc-v2 -v": "containerd",
		"runc --version":                      "libseccomp",
		"nft --version":                       "nftables",
		"iptables -V && ip6tables-restore -V": "nf_tables",
		"conntrack --version":                 "conntrack",
		"ip link":                             "LOOPBACK",
		"kubeadm version -o short":            version,
		"kubelet --version":                   version,
		"bash -c 'id nobody && id 65532' | awk 1 | sed 1d":                                         "nonroot",
		"getent protocols sctp":                                                                    "132",
		"for p in mount nsenter find tar pgrep catatonit; do $p --version || exit; done":           "util-linux",
		"for p in ptp host-local portmap loopback bridge; do /opt/cni/bin/$p || exit; done":        "CNI bridge",
		"test ! -L /opt/cni/bin && grep -c 'BEGIN CERT' /etc/ssl/certs/ca-certificates.crt && pwd": "/",
		"ls /usr/share/doc/runc /proc /sys /dev /run /tmp /var/run/":                               "copyright",
	} {
		wantOutput(t, inRoot(t, b.RootFS(), "/bin/sh", "-c", script), want)
	}
	for _, name := range []string{"etc/hostname", "etc/resolv.conf", "etc/apt", "var/lib/apt", "var/cache", "usr/share/man", "usr/share/locale", "dev/null"} {
		if _, err := os.Lstat(filepath.Join(b.RootFS(), name)); err == nil {
			t.Errorf("/%s is in the root file system", name)
		}
	}
	if !slices.ContainsFunc(b.Packages, func(p bundle.Package) bool { return p.Name == "containerd" && strings.HasPrefix(p.Version, "1.7.") }) {
		t.Errorf("containerd 1.7 is not among %v", b.Packages)
	}
}

func TestBinariesRunOnTheHost(t *testing.T) {
	b := kit.Bundle(t, kubeversion.Default())
	for _, line := range []string{"kubectl version --client", "kubeadm version", "kubelet --version", "kube-apiserver --version", "kube-controller-manager --version"} {
		args := strings.Fields(line)
		wantOutput(t, exec.Command(b.Binary(args[0]), args[1:]...), "v"+b.KubernetesVersion.String())
	}
}

func untar(t *testing.T, dir string, r io.Reader) {
	t.Helper()
	cmd := exec.Command("tar", "-x", "-C", dir)
	cmd.Stdin = r
	wantOutput(t, cmd, "")
}

// flatten unpacks an image, and returns its root and its entry point.
func flatten(t *testing.T, index v1.ImageIndex, name string) (string, []string) {
	t.Helper()
	manifest, err := index.IndexManifest()
	must.Succeed(t, err)
	i := slices.IndexFunc(manifest.Manifests, func(d v1.Descriptor) bool { return d.Annotations["io.containerd.image.name"] == name })
	if i < 0 {
		t.Fatalf("the archive lacks %s", name)
	}
	img, err := index.Image(manifest.Manifests[i].Digest)
	must.Succeed(t, err)
	layers, err := img.Layers()
	must.Succeed(t, err)
	root := t.TempDir()
	for _, layer := range layers {
		if mediaType, _ := layer.MediaType(); mediaType != types.OCIUncompressedLayer {
			t.Errorf("a layer of %s is %s", name, mediaType)
		}
		content, err := layer.Compressed()
		must.Succeed(t, err)
		untar(t, root, content)
		must.Succeed(t, content.Close())
	}
	config, err := img.ConfigFile()
	must.Succeed(t, err)
	return root, config.Config.Entrypoint
}

func TestImages(t *testing.T) {
	b := kit.Bundle(t, kubeversion.Default())
	// echo stands in for a Slipway that is linked against glibc.
	slipway := filepath.Join(b.RootFS(), "usr/bin/echo")
	dir := t.TempDir()
	r, w := io.Pipe()
	first, second := sha256.New(), sha256.New()
	go func() { w.CloseWithError(b.WriteImages(io.MultiWriter(first, w), slipway)) }()
	untar(t, dir, r)
	must.Succeed(t, b.WriteImages(second, slipway))
	if !slices.Equal(first.Sum(nil), second.Sum(nil)) {
		t.Error("two archives of one bundle differ")
	}
	index, err := layout.ImageIndexFromPath(dir)
	must.Succeed(t, err)

	version := b.KubernetesVersion.String()
	wants := map[string]string{image.KubeProxy: version, image.Slipway: "coreutils", image.Etcd: "coreutils", image.CoreDNS: "coreutils"}
	for _, component := range []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy"} {
		wants[image.Kubernetes(component, version)] = version
	}
	for name, want := range wants {
		t.Run(name, func(t *testing.T) {
			root, entrypoint := flatten(t, index, name)
			wantOutput(t, inRoot(t, root, append(entrypoint, "--version")...), want)
			if program := filepath.Base(entrypoint[0]); !strings.Contains(name, "/"+program+":") {
				t.Errorf("the entry point is %v", entrypoint)
			}
			if name != image.KubeProxy && name != image.Slipway {
				return
			}
			wantOutput(t, inRoot(t, root, "/usr/sbin/nft", "--echo", "add table ip t; add chain ip t c; add rule ip t c meta l4proto sctp drop"), "sctp")
			wantOutput(t, inRoot(t, root, "/sbin/iptables", "-m", "statistic", "--help"), "--probability")
			wantOutput(t, inRoot(t, root, "/usr/sbin/ip6tables-save", "-V"), "nf_tables")
			wantOutput(t, inRoot(t, root, "/usr/sbin/conntrack", "--version"), "conntrack")
		})
	}

	t.Run(image.Pause, func(t *testing.T) {
		root, entrypoint := flatten(t, index, image.Pause)
		must.Succeed(t, os.Chmod(root, 0o755))
		pause := inRoot(t, root, entrypoint...)
		pause.SysProcAttr.Cloneflags |= syscall.CLONE_NEWPID
		pause.SysProcAttr.Credential = &syscall.Credential{Uid: 65535, Gid: 65535}
		must.Succeed(t, pause.Start())
		// It blocks signals once it is ready for them; until then, a PID 1 drops them.
		testkit.Eventually(t, time.Minute, func() error {
			status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pause.Process.Pid))
			if err != nil || strings.Contains(string(status), "SigBlk:\t0000000000000000") || !strings.Contains(string(status), "(sleeping)") {
				return fmt.Errorf("pause is not waiting for signals: %s", status)
			}
			return nil
		})
		must.Succeed(t, pause.Process.Signal(syscall.SIGTERM))
		must.Succeed(t, pause.Wait())
	})
}

func TestNodeImageRuns(t *testing.T) {
	testkit.OnlyFull(t)
	b := kit.Bundle(t, kubeversion.Default())
	version := b.KubernetesVersion.String()
	dir := t.TempDir()
	r, w := io.Pipe()
	go func() {
		w.CloseWithError(b.WriteNamedImages(w, filepath.Join(b.RootFS(), "usr/bin/echo"), []string{image.Node(version)}))
	}()
	untar(t, dir, r)
	index, err := layout.ImageIndexFromPath(dir)
	must.Succeed(t, err)
	root, entrypoint := flatten(t, index, image.Node(version))
	wantOutput(t, inRoot(t, root, append(entrypoint, "--version")...), "coreutils")
	wantOutput(t, inRoot(t, root, "/usr/bin/kubelet", "--version"), version)
	wantOutput(t, inRoot(t, root, "/usr/local/bin/kube-proxy", "--version"), version)
}

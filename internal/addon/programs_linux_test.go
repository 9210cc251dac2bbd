package addon

import (
	"archive/tar"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/match"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/image"
	"slipway.dev/slipway/internal/kubeversion"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/kit"
	"slipway.dev/slipway/internal/testkit/must"
)

func builtinFile(name string) string {
	for _, object := range builtinFor(v1alpha1.ClusterSpec{}) {
		if files, ok := object.(*corev1.ConfigMap); ok && files.Data[name] != "" {
			return files.Data[name]
		}
	}
	return ""
}

// kubeProxyProgram takes the program out of its image, from where the DaemonSet runs it.
func kubeProxyProgram(t *testing.T) string {
	index, err := layout.ImageIndexFromPath(filepath.Join(kit.Bundle(t, kubeversion.Default()).RootFS(), "..", "images"))
	must.Succeed(t, err)
	images, err := partial.FindImages(index, match.Name(image.KubeProxy))
	if len(images) != 1 {
		t.Fatalf("found %d kube-proxy images: %v", len(images), err)
	}
	files := mutate.Extract(images[0])
	defer files.Close()
	for archive := tar.NewReader(files); ; {
		header, err := archive.Next()
		must.Succeed(t, err)
		if "/"+header.Name == kubeProxyPath {
			content, err := io.ReadAll(archive)
			must.Succeed(t, err)
			path := filepath.Join(t.TempDir(), kubeProxyName)
			must.Succeed(t, os.WriteFile(path, content, 0o700))
			return path
		}
	}
}

func TestKubeProxyReadsItsConfig(t *testing.T) {
	in, out := filepath.Join(t.TempDir(), "in"), filepath.Join(t.TempDir(), "out")
	must.Succeed(t, os.WriteFile(in, []byte(builtinFile("config.conf")), 0o600))
	log, err := exec.Command(kubeProxyProgram(t), "--config", in, "--write-config-to", out).CombinedOutput()
	if err != nil || strings.Contains(string(log), "strict decoding") {
		t.Fatalf("%v\n%s", err, log)
	}
	effective, err := os.ReadFile(out)
	must.Succeed(t, err)
	for _, line := range []string{"mode: nftables", "maxPerCore: 0", "tcpEstablishedTimeout: 0s", "syncPeriod: 30s", "qps: 5", "masqueradeBit: 14"} {
		if !strings.Contains(string(effective), line+"\n") {
			t.Errorf("%q is missing from:\n%s", line, effective)
		}
	}
}

func TestCoreDNSAnswersOnANodeWithNoNameserver(t *testing.T) {
	config := kit.APIServer(t)
	c, err := client.New(config, client.Options{})
	must.Succeed(t, err)
	set, err := FromObjects("builtin", builtinFor(v1alpha1.ClusterSpec{}))
	must.Succeed(t, err)
	must.Succeed(t, Sync(t.Context(), c, []Set{set}))

	dir := t.TempDir()
	must.Succeed(t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{"c": {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{"c": {
			ClientCertificateData: config.CertData, ClientKeyData: config.KeyData, Impersonate: "system:serviceaccount:kube-system:coredns",
		}},
		Contexts:       map[string]*clientcmdapi.Context{"c": {Cluster: "c", AuthInfo: "c"}},
		CurrentContext: "c",
	}, filepath.Join(dir, "kubeconfig")))
	outsideAPod := strings.NewReplacer("/etc/resolv.conf", os.DevNull, "pods insecure", "pods insecure\nkubeconfig "+filepath.Join(dir, "kubeconfig"))
	must.Succeed(t, os.WriteFile(filepath.Join(dir, "conf"), []byte(outsideAPod.Replace(builtinFile("Corefile"))), 0o600))
	server := exec.CommandContext(t.Context(), kit.Slipway(), "role", "coredns", "-conf", filepath.Join(dir, "conf"))
	server.Stdout, server.Stderr = t.Output(), t.Output()
	must.Succeed(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() })

	resolver := &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, "127.0.0.1:53")
	}}
	testkit.Eventually(t, time.Minute, func() error {
		if got, err := resolver.LookupHost(t.Context(), "kube-dns.kube-system.svc.cluster.local."); !slices.Equal(got, []string{"10.96.0.10"}) {
			return fmt.Errorf("got %v: %w", got, err)
		}
		return nil
	})
	if _, err := resolver.LookupHost(t.Context(), "outside.test."); err == nil || !strings.Contains(err.Error(), "server misbehaving") {
		t.Errorf("an outside name gave %v, want a server failure", err)
	}
}

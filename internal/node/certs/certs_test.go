package certs

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"slipway.dev/slipway/internal/etcdclient"
	"slipway.dev/slipway/internal/testkit/must"
)

func expiredMember(t *testing.T) (etcdclient.Credentials, tls.Certificate) {
	t.Helper()
	authority, err := etcdclient.NewAuthority()
	must.Succeed(t, err)
	credentials, err := authority.Member("node", time.Now().Add(-time.Minute))
	must.Succeed(t, err)
	ca, err := tls.X509KeyPair(authority.Cert, authority.Key)
	must.Succeed(t, err)
	return credentials, ca
}

func TestRenewalInPlace(t *testing.T) {
	const admin, server, kubelet = "etc/kubernetes/admin.conf", "etc/kubernetes/pki/apiserver.crt", "var/lib/kubelet/pki/kubelet-client-current.pem"
	own, ca := expiredMember(t)
	foreign, _ := expiredMember(t)
	kubeconfig, err := clientcmd.Write(clientcmdapi.Config{
		CurrentContext: "c", Contexts: map[string]*clientcmdapi.Context{"c": {AuthInfo: "u"}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{"u": {ClientCertificateData: own.Cert, ClientKeyData: own.Key}},
	})
	must.Succeed(t, err)
	root := t.TempDir()
	for name, content := range map[string][]byte{
		admin: kubeconfig, server: own.Cert, kubelet + ".dated": slices.Concat(own.Cert, own.Key),
		"etc/kubernetes/pki/ca.crt": own.CA, "etc/kubernetes/pki/forged.crt": foreign.Cert, "etc/kubernetes/kubelet.conf": nil,
	} {
		must.Succeed(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o700))
		must.Succeed(t, os.WriteFile(filepath.Join(root, name), content, 0o600))
	}
	t.Chdir(root)
	must.Succeed(t, os.Symlink(filepath.Base(kubelet)+".dated", kubelet))

	old, err := list(".")
	must.Succeed(t, err)
	renewed, err := Reissue(old, []tls.Certificate{ca}, time.Now().Add(time.Hour))
	must.Succeed(t, err)
	if got := slices.Sorted(maps.Keys(renewed)); !slices.Equal(got, []string{admin, server, kubelet}) {
		t.Fatalf("renewed %v", got)
	}
	must.Succeed(t, replace(renewed))

	read := func(name string) []byte {
		content, err := os.ReadFile(name)
		must.Succeed(t, err)
		return content
	}
	config, err := clientcmd.Load(read(admin))
	must.Succeed(t, err)
	roots := x509.NewCertPool()
	roots.AddCert(ca.Leaf)
	for _, pair := range [][2][]byte{
		{read(server), own.Key},
		{read(kubelet + ".dated"), read(kubelet)},
		{config.AuthInfos["u"].ClientCertificateData, config.AuthInfos["u"].ClientKeyData},
	} {
		certificate, err := tls.X509KeyPair(pair[0], pair[1])
		must.Succeed(t, err)
		_, err = certificate.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: "node"})
		must.Succeed(t, err)
	}

	if _, err := Reissue(old, []tls.Certificate{ca}, time.Now().AddDate(11, 0, 0)); err == nil || !strings.Contains(err.Error(), "the CA") {
		t.Errorf("a certificate that would outlast its CA gave %v", err)
	}
}

func TestRestartMarksOnlyTheComponents(t *testing.T) {
	root := t.TempDir()
	manifests := filepath.Join(root, "etc/kubernetes/manifests")
	must.Succeed(t, os.MkdirAll(manifests, 0o700))
	for _, name := range []string{"kube-apiserver.yaml", "users.yaml"} {
		must.Succeed(t, os.WriteFile(filepath.Join(manifests, name), []byte("{kind: Pod, spec: {hostNetwork: true}}"), 0o600))
	}
	must.Succeed(t, restartComponents(root, "token"))
	for name, want := range map[string]bool{"kube-apiserver.yaml": true, "users.yaml": false} {
		manifest, err := os.ReadFile(filepath.Join(manifests, name))
		must.Succeed(t, err)
		if bytes.Contains(manifest, []byte(RestartAnnotation+": token")) != want || !bytes.Contains(manifest, []byte("hostNetwork: true")) {
			t.Errorf("%s is now:\n%s", name, manifest)
		}
	}
}

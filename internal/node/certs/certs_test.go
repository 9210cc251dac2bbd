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
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expiredMember(t *testing.T) (etcdclient.Credentials, tls.Certificate) {
	t.Helper()
	authority, err := etcdclient.NewAuthority()
	check(t, err)
	credentials, err := authority.Member("node", time.Now().Add(-time.Minute))
	check(t, err)
	ca, err := tls.X509KeyPair(authority.Cert, authority.Key)
	check(t, err)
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
	check(t, err)
	root := t.TempDir()
	for name, content := range map[string][]byte{
		admin: kubeconfig, server: own.Cert, kubelet + ".dated": slices.Concat(own.Cert, own.Key),
		"etc/kubernetes/pki/ca.crt": own.CA, "etc/kubernetes/pki/forged.crt": foreign.Cert, "etc/kubernetes/kubelet.conf": nil,
	} {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o700))
		check(t, os.WriteFile(filepath.Join(root, name), content, 0o600))
	}
	t.Chdir(root)
	check(t, os.Symlink(filepath.Base(kubelet)+".dated", kubelet))

	old, err := list(".")
	check(t, err)
	renewed, err := Reissue(old, []tls.Certificate{ca}, time.Now().Add(time.Hour))
	check(t, err)
	if got := slices.Sorted(maps.Keys(renewed)); !slices.Equal(got, []string{admin, server, kubelet}) {
		t.Fatalf("renewed %v", got)
	}
	check(t, replace(renewed))

	read := func(name string) []byte {
		content, err := os.ReadFile(name)
		check(t, err)
		return content
	}
	config, err := clientcmd.Load(read(admin))
	check(t, err)
	roots := x509.NewCertPool()
	roots.AddCert(ca.Leaf)
	for _, pair := range [][2][]byte{
		{read(server), own.Key},
		{read(kubelet + ".dated"), read(kubelet)},
		{config.AuthInfos["u"].ClientCertificateData, config.AuthInfos["u"].ClientKeyData},
	} {
		certificate, err := tls.X509KeyPair(pair[0], pair[1])
		check(t, err)
		_, err = certificate.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: "node"})
		check(t, err)
	}

	if _, err := Reissue(old, []tls.Certificate{ca}, time.Now().AddDate(11, 0, 0)); err == nil || !strings.Contains(err.Error(), "the CA") {
		t.Errorf("a certificate that would outlast its CA gave %v", err)
	}
}

func TestRestartMarksOnlyTheComponents(t *testing.T) {
	root := t.TempDir()
	manifests := filepath.Join(root, "etc/kubernetes/manifests")
	check(t, os.MkdirAll(manifests, 0o700))
	for _, name := range []string{"kube-apiserver.yaml", "users.yaml"} {
		check(t, os.WriteFile(filepath.Join(manifests, name), []byte("{kind: Pod, spec: {hostNetwork: true}}"), 0o600))
	}
	check(t, restartComponents(root, "token"))
	for name, want := range map[string]bool{"kube-apiserver.yaml": true, "users.yaml": false} {
		manifest, err := os.ReadFile(filepath.Join(manifests, name))
		check(t, err)
		if bytes.Contains(manifest, []byte(RestartAnnotation+": token")) != want || !bytes.Contains(manifest, []byte("hostNetwork: true")) {
			t.Errorf("%s is now:\n%s", name, manifest)
		}
	}
}

package kubeconfig_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"slipway.dev/slipway/internal/kubeconfig"
	"slipway.dev/slipway/internal/testkit/must"
)

const theirs = `apiVersion: v1
kind: Config
clusters: [{name: prod, cluster: {server: "https://prod.example.com", certificate-authority: relative/ca.crt}}]
users: [{name: me, user: {exec: {apiVersion: client.authentication.k8s.io/v1, command: login, interactiveMode: Never}}}]
contexts: [{name: prod, context: {cluster: prod, user: me, namespace: shop}}]
current-context: prod
`

func ours(t *testing.T, cluster, token string) []byte {
	t.Helper()
	data, err := kubeconfig.ForUser(fmt.Appendf(nil, `
clusters: [{name: c, cluster: {server: "https://nodes.example.com"}}]
users: [{name: admin, user: {token: %s}}]
contexts: [{name: admin@c, context: {cluster: c, user: admin}}]
current-context: admin@c
`, token), cluster, "https://localhost:1234")
	must.Succeed(t, err)
	return data
}

func load(t *testing.T, path string) *clientcmdapi.Config {
	t.Helper()
	data, err := os.ReadFile(path)
	must.Succeed(t, err)
	config, err := clientcmd.Load(data)
	must.Succeed(t, err)
	return config
}

func TestAddAndRemoveTouchNothingElse(t *testing.T) {
	dir := t.TempDir()
	target, path := filepath.Join(dir, "dotfiles"), filepath.Join(dir, "config")
	must.Succeed(t, os.WriteFile(target, []byte(theirs), 0o600))
	must.Succeed(t, os.Symlink(target, path))
	want, file := load(t, path), kubeconfig.At(path)

	must.Succeed(t, file.Add(ours(t, "demo", "one")))
	if got := load(t, target); got.CurrentContext != "slipway-demo" || got.Clusters["slipway-demo"].Server != "https://localhost:1234" {
		t.Errorf("after adding: %+v", got)
	}
	must.Succeed(t, file.Refresh(ours(t, "demo", "two")))
	must.Succeed(t, file.Refresh(ours(t, "absent", "two")))
	if got := load(t, target).AuthInfos["slipway-demo"].Token; got != "two" {
		t.Errorf("after refreshing, the token is %q", got)
	}

	must.Succeed(t, file.Remove("demo"))
	want.CurrentContext = ""
	if diff := cmp.Diff(want, load(t, target)); diff != "" {
		t.Error(diff)
	}
	if left, _ := filepath.Glob(dir + "/*"); len(left) != 2 {
		t.Errorf("the folder holds %v", left)
	}
}

func TestWritersAtOnceAndAStaleLock(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config")
	must.Succeed(t, os.WriteFile(path+".lock", nil, 0o600))
	must.Succeed(t, os.Chtimes(path+".lock", time.Time{}, time.Now().Add(-time.Minute)))
	must.Succeed(t, kubeconfig.At(path).Add(ours(t, "first", "t")))

	var writers sync.WaitGroup
	for i := range 8 {
		data := ours(t, fmt.Sprint("c", i), "t")
		writers.Go(func() {
			if err := kubeconfig.At(path).Add(data); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	if got := len(load(t, path).Contexts); got != 9 {
		t.Errorf("%d contexts are left of 9", got)
	}
}

func TestABrokenFileIsKeptAndNotQuoted(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config")
	const broken = "users: hunter2: ["
	must.Succeed(t, os.WriteFile(path, []byte(broken), 0o600))
	if err := kubeconfig.At(path).Add(ours(t, "demo", "t")); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
	if data, _ := os.ReadFile(path); string(data) != broken {
		t.Errorf("the file now holds %q", data)
	}
}

func TestWhichFile(t *testing.T) {
	dir := t.TempDir()
	a, b, c := dir+"/a", dir+"/b", dir+"/c"
	must.Succeed(t, os.WriteFile(b, nil, 0o600))
	t.Setenv("HOME", dir)
	t.Setenv("SUDO_UID", "")
	for variable, want := range map[string]string{"": dir + "/.kube/config", a: a, a + ":" + b + ":" + c: b, a + "::" + c + ":": c} {
		t.Setenv("KUBECONFIG", variable)
		if file, err := kubeconfig.Users(); file.Path != want || err != nil {
			t.Errorf("KUBECONFIG=%s: got %s, %v", variable, file.Path, err)
		}
	}
}

func TestUnderSudoTheCallerOwnsIt(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("needs root")
	}
	t.Setenv("SUDO_UID", "4321")
	t.Setenv("SUDO_GID", "8765")
	path := filepath.Join(t.TempDir(), ".kube", "config")
	must.Succeed(t, kubeconfig.At(path).Add(ours(t, "demo", "t")))
	// Plain root, later, must not take it from them.
	t.Setenv("SUDO_UID", "")
	must.Succeed(t, kubeconfig.At(path).Remove("demo"))

	for _, made := range []string{path, filepath.Dir(path)} {
		info, err := os.Stat(made)
		must.Succeed(t, err)
		if stat := info.Sys().(*syscall.Stat_t); stat.Uid != 4321 || stat.Gid != 8765 || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s belongs to %d:%d, with mode %v", made, stat.Uid, stat.Gid, info.Mode())
		}
	}
}

func TestAKubeconfigFromASecretMustHoldItsOwnCredentials(t *testing.T) {
	for entries, isAccepted := range map[string]bool{
		"users: [{name: a, user: {token: hunter2, client-key-data: aHVudGVyMg==}}]": true,
		"users: [{name: a, user: {exec: {command: login}}}]":                        false,
		"users: [{name: a, user: {auth-provider: {name: oidc}}}]":                   false,
		"users: [{name: a, user: {tokenFile: token}}]":                              false,
		"users: [{name: a, user: {client-certificate: tls.crt}}]":                   false,
		"users: [{name: a, user: {client-key: tls.key}}]":                           false,
		"clusters: [{name: a, cluster: {certificate-authority: ca.crt}}]":           false,
		"users: [{name: a, user: {token: hunter2}}, {name: a, user: {}}]":           false,
	} {
		_, err := kubeconfig.LoadSelfContained([]byte("apiVersion: v1\nkind: Config\n" + entries))
		if (err == nil) != isAccepted || strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("%s: got %v", entries, err)
		}
	}
}

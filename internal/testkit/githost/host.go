// Package githost is a git server for tests: git's own programs behind HTTPS and SSH, and a strict stand-in for GitHub's API.
package githost

import (
	"crypto/rand"
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/crypto/ssh"
	"k8s.io/client-go/util/cert"

	"slipway.dev/slipway/internal/testkit/must"
)

// The accounts that the stand-in for GitHub has.
const (
	User         = "admin"
	Organisation = "acme"
)

// Host serves the repositories in a folder, each as OWNER/NAME.
type Host struct {
	// Address is the host:port of HTTPS, whose certificate CABundle signs.
	Address, CABundle string
	// Token is User's, with the scope repo. WeakToken has no scope.
	Token, WeakToken string
	// Key may push everywhere over SSH. It is locked with Passphrase.
	Key        []byte
	Passphrase string
	KnownHosts string

	// Down makes every request fail.
	Down atomic.Bool
	// BeforePush, if set, is run once, when the next push over HTTPS has seen the branches and has yet to send.
	BeforePush atomic.Pointer[func()]
	// Throttled is how many of the next calls to the API are told to come back in a second.
	Throttled atomic.Int32

	t          testing.TB
	dir        string
	sshAddress string
	hostKey    ssh.Signer
	userKey    ssh.PublicKey

	mu      sync.Mutex
	keys    []DeployKey
	lastKey int64
}

// Start serves on an address of this computer until the test ends.
func Start(t testing.TB, ip string) *Host {
	t.Helper()
	h := &Host{t: t, dir: t.TempDir(), Token: "token-" + rand.Text(), WeakToken: "weak-" + rand.Text(), Passphrase: "phrase-" + rand.Text()}
	certPEM, keyPEM, err := cert.GenerateSelfSignedCertKey(ip, nil, nil)
	must.Succeed(t, err)
	certificate, err := tls.X509KeyPair(certPEM, keyPEM)
	must.Succeed(t, err)
	mux := http.NewServeMux()
	mux.Handle("/api/v3/", http.StripPrefix("/api/v3", h.api()))
	mux.HandleFunc("/", h.serveGit)
	server := &httptest.Server{
		Listener: listen(t, ip), TLS: &tls.Config{Certificates: []tls.Certificate{certificate}},
		Config: &http.Server{Handler: mux, ErrorLog: log.New(io.Discard, "", 0)},
	}
	server.StartTLS()
	t.Cleanup(server.Close)
	h.Address, h.CABundle = server.Listener.Addr().String(), string(certPEM)
	h.startSSH(listen(t, ip))
	return h
}

func listen(t testing.TB, ip string) net.Listener {
	listener, err := net.Listen("tcp", ip+":0")
	must.Succeed(t, err)
	return listener
}

// HTTPS returns a repository's https:// URL.
func (h *Host) HTTPS(repository string) string {
	return "https://" + h.Address + "/" + repository + ".git"
}

// SSH returns a repository's ssh:// URL.
func (h *Host) SSH(repository string) string {
	return "ssh://git@" + h.sshAddress + "/" + repository + ".git"
}

func (h *Host) path(repository string) string { return filepath.Join(h.dir, repository+".git") }

func (h *Host) exists(repository string) bool {
	_, err := os.Stat(h.path(repository))
	return err == nil
}

func (h *Host) create(repository string) error {
	return exec.Command("git", "init", "--quiet", "--bare", "--initial-branch=main", h.path(repository)).Run()
}

// Create makes an empty repository.
func (h *Host) Create(repository string) { must.Succeed(h.t, h.create(repository)) }

// Repositories lists all that there are.
func (h *Host) Repositories() (names []string) {
	paths, _ := filepath.Glob(h.path("*/*")) // The pattern is sound.
	for _, path := range paths {
		names = append(names, strings.TrimSuffix(strings.TrimPrefix(path, h.dir+"/"), ".git"))
	}
	return names
}

// Protect makes a repository refuse every push, until the returned function is called.
func (h *Host) Protect(repository string) (lift func()) {
	hook := filepath.Join(h.path(repository), "hooks", "pre-receive")
	must.Succeed(h.t, os.MkdirAll(filepath.Dir(hook), 0o755))
	must.Succeed(h.t, os.WriteFile(hook, []byte("#!/bin/sh\necho 'Changes must be made through a pull request.' >&2\nexit 1\n"), 0o755))
	return func() { must.Succeed(h.t, os.Remove(hook)) }
}

func (h *Host) serveGit(w http.ResponseWriter, r *http.Request) {
	if h.Down.Load() {
		panic(http.ErrAbortHandler)
	}
	user, password, _ := r.BasicAuth()
	if user == "" || password != h.Token {
		w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	if strings.HasSuffix(r.URL.Path, "/git-receive-pack") {
		if rival := h.BeforePush.Swap(nil); rival != nil {
			(*rival)()
		}
	}
	git, _ := exec.LookPath("git") // The handler reports that.
	r.TransferEncoding = nil       // CGI's handler refuses chunks, which git's own program takes.
	(&cgi.Handler{
		Path: git, Args: []string{"http-backend"}, Stderr: io.Discard,
		Env: []string{"GIT_PROJECT_ROOT=" + h.dir, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=" + user},
	}).ServeHTTP(w, r)
}

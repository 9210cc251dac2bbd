package bundle

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/net/http/httpproxy"

	"slipway.dev/slipway/internal/testkit/must"
)

func needCommand(t *testing.T, name string) {
	t.Helper()
	if _, err := exec.LookPath(name); err != nil {
		t.Skipf("%s is not installed", name)
	}
}

// emptyProxy answers for any host with an empty conda channel, and nothing else.
// It expects the password, and returns its settings and the addresses that it was asked for.
func emptyProxy(t *testing.T) (httpproxy.Config, func() []string) {
	var mu sync.Mutex
	var asked []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if _, got, _ := r.BasicAuth(); got != "s3cr/t" {
			t.Errorf("%s came with the password %q", r.URL.Path, got)
		}
		asked = append(asked, r.URL.Host+r.URL.Path)
		if strings.HasSuffix(r.URL.Path, "/repodata.json") {
			fmt.Fprint(w, `{"packages": {}, "packages.conda": {}}`)
		} else {
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return httpproxy.Config{HTTPProxy: server.URL, HTTPSProxy: server.URL, NoProxy: "127.0.0.1"}, func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(asked)
	}
}

func TestMmdebstrapUsesTheMirrorAndTheProxy(t *testing.T) {
	needCommand(t, "mmdebstrap")
	proxy, asked := emptyProxy(t)
	o := Options{DebianMirror: withPassword("http://mirror.test/debian/"), Proxy: proxy}
	_, err := extractDebian(t.Context(), o, filepath.Join(t.TempDir(), "root"), t.TempDir())
	wantError(t, err, "404")
	wantNoPassword(t, err.Error())
	for _, suite := range []string{"debian/dists/trixie", "debian/dists/trixie-updates", "debian-security/dists/trixie-security"} {
		if !slices.Contains(asked(), "mirror.test/"+suite+"/InRelease") {
			t.Errorf("apt did not ask for %s: %v", suite, asked())
		}
	}
}

func fetchInto(t *testing.T, o Options) (dir, source string, err error) {
	t.Helper()
	dir = t.TempDir()
	j := job{bundle: &Bundle{KubernetesVersion: testVersion}, work: workDirAt(t.TempDir())}
	source, err = packageBuilder{o}.fetchKubernetes(t.Context(), j, dir)
	return dir, source, err
}

func TestAChannelWithoutTheVersionGivesWayToTheDownloads(t *testing.T) {
	needCommand(t, "micromamba")
	proxy, asked := emptyProxy(t)
	releases, _ := releaseServer(t, nil)
	dir, source, err := fetchInto(t, Options{CondaChannel: withPassword("http://mirror.test/conda"), KubernetesMirror: releases.URL, Proxy: proxy})
	must.Succeed(t, err)
	wantBinaries(t, dir)
	elsewhere := func(address string) bool { return !strings.HasPrefix(address, "mirror.test/conda/") }
	if source != sourceRelease || len(asked()) == 0 || slices.ContainsFunc(asked(), elsewhere) {
		t.Errorf("the source is %q, and micromamba asked for %v", source, asked())
	}
}

func TestAFailingMicromambaIsReportedAndCanBeTurnedOff(t *testing.T) {
	fakeCommand(t, "micromamba", "echo connection refused; exit 1")
	releases, _ := releaseServer(t, nil)
	_, _, err := fetchInto(t, Options{KubernetesMirror: releases.URL})
	wantError(t, err, "connection refused")

	dir, _, err := fetchInto(t, Options{KubernetesMirror: releases.URL, CondaChannel: noCondaChannel})
	must.Succeed(t, err)
	wantBinaries(t, dir)
}

func TestCredentialsStayOutOfArgumentsAndErrors(t *testing.T) {
	arguments := filepath.Join(t.TempDir(), "arguments")
	t.Setenv("ARGUMENTS", arguments)
	record := `echo "$@" >>"$ARGUMENTS"; `
	fakeCommand(t, "mmdebstrap", record+`cat "$TMPDIR/auth.conf"; exit 1`)
	fakeCommand(t, "micromamba", record+`until [ "$1" = --file ]; do shift; done; cat "$2"; exit 1`)
	o := Options{DebianMirror: withPassword("http://mirror.test/debian"), CondaChannel: "http://mirror.test/t/s3cret-token/conda"}

	_, debianErr := extractDebian(t.Context(), o, t.TempDir(), t.TempDir())
	_, _, condaErr := fetchInto(t, o)
	for _, err := range []error{debianErr, condaErr} {
		wantError(t, err, "mirror.test")
		wantNoPassword(t, err.Error())
	}
	wantNoPassword(t, string(must.Value(os.ReadFile(arguments))))
}

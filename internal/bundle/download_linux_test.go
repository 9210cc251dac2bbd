package bundle

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/net/http/httpproxy"

	"slipway.dev/slipway/internal/testkit/must"
)

// releaseServer serves the release downloads, each binary holding its own name.
// fault may answer a request for kubelet instead; attempt counts from 1.
func releaseServer(t *testing.T, fault func(w http.ResponseWriter, r *http.Request, attempt int32) bool) (*httptest.Server, *atomic.Int32) {
	var attempts atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		dir, file := path.Split(r.URL.Path)
		name, isChecksum := strings.CutSuffix(file, ".sha256")
		switch {
		case dir != fmt.Sprintf("/release/v%s/bin/linux/%s/", testVersion, runtime.GOARCH):
			http.NotFound(w, r)
		case isChecksum:
			fmt.Fprintf(w, "%x", sha256.Sum256([]byte(name)))
		case name != "kubelet" || fault == nil || !fault(w, r, attempts.Add(1)):
			fmt.Fprint(w, name)
		}
	}))
	t.Cleanup(server.Close)
	return server, &attempts
}

const password = "s3cr%2Ft"

func withPassword(address string) string {
	return strings.Replace(address, "://", "://user:"+password+"@", 1)
}

func wantNoPassword(t *testing.T, text string) {
	t.Helper()
	if strings.Contains(text, "s3cr") {
		t.Errorf("the password shows in %q", text)
	}
}

func wantBinaries(t *testing.T, dir string) {
	t.Helper()
	for _, name := range allBinaries() {
		file := filepath.Join(dir, name)
		if got := string(must.Value(os.ReadFile(file))); got != name || must.Value(os.Stat(file)).Mode() != 0o755 {
			t.Errorf("%s holds %q, with mode %s", name, got, must.Value(os.Stat(file)).Mode())
		}
	}
}

func TestDownload(t *testing.T) {
	corrupt := func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "kubeleT") }
	truncate := func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "7")
		fmt.Fprint(w, "kub")
	}
	drop := func(w http.ResponseWriter, _ *http.Request) {
		w.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	}
	stall := func(w http.ResponseWriter, r *http.Request) {
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}
	busy := func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }

	for _, test := range []struct {
		name             string
		fault            http.HandlerFunc
		faults, attempts int32
		wantErr          string
	}{
		{"good", nil, 0, 1, ""},
		{"bad checksum once", corrupt, 1, 2, ""},
		{"truncated once", truncate, 1, 2, ""},
		{"dropped once", drop, 1, 2, ""},
		{"stalled once", stall, 1, 2, ""},
		{"busy twice", busy, 2, 3, ""},
		{"always bad", corrupt, 99, downloadAttempts, "is published (tried 4 times)"},
		{"always truncated", truncate, 99, downloadAttempts, "unexpected EOF"},
		{"not found", http.NotFound, 99, 1, "404 Not Found"},
	} {
		t.Run(test.name, func(t *testing.T) {
			server, attempts := releaseServer(t, func(w http.ResponseWriter, r *http.Request, attempt int32) bool {
				if _, got, _ := r.BasicAuth(); got != "s3cr/t" {
					t.Errorf("the server got the password %q", got)
				}
				if attempt <= test.faults {
					test.fault(w, r)
				}
				return attempt <= test.faults
			})
			d := newDownloader(Options{KubernetesMirror: withPassword(server.URL) + "/"}, func(line string) { wantNoPassword(t, line) })
			d.backoff, d.patience = 0, 2*time.Second
			dir := t.TempDir()
			err := d.fetchRelease(t.Context(), testVersion, dir)
			if attempts.Load() != test.attempts {
				t.Errorf("%d attempts, want %d", attempts.Load(), test.attempts)
			}
			if test.wantErr == "" {
				must.Succeed(t, err)
				wantBinaries(t, dir)
				return
			}
			wantError(t, err, test.wantErr)
			wantNoPassword(t, err.Error())
			if _, err := os.Stat(filepath.Join(dir, "kubelet")); err == nil {
				t.Error("the refused file is left")
			}
		})
	}
}

func TestDownloadThroughAProxy(t *testing.T) {
	// The mirror's name does not resolve, so only the proxy can answer for it.
	proxy, _ := releaseServer(t, func(_ http.ResponseWriter, r *http.Request, _ int32) bool {
		if r.URL.Host != "mirror.test" || r.Header.Get("Proxy-Authorization") == "" {
			t.Errorf("the proxy got %s with %v", r.URL, r.Header)
		}
		return false
	})
	o := Options{KubernetesMirror: "http://mirror.test", Proxy: httpproxy.Config{HTTPProxy: withPassword(proxy.URL)}}
	dir := t.TempDir()
	must.Succeed(t, newDownloader(o, nil).fetchRelease(t.Context(), testVersion, dir))
	wantBinaries(t, dir)
}

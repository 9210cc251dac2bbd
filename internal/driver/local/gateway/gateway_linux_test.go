package gateway

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"slipway.dev/slipway/internal/testkit"
)

func TestMain(m *testing.M) { os.Exit(testkit.RunIsolated(m, nil)) }

type apiServer struct {
	Backend
	*httptest.Server
	sick atomic.Bool
}

// newAPIServer answers with its name, and keeps /watch open.
func newAPIServer(t *testing.T, name string) *apiServer {
	s := &apiServer{}
	s.Server = httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/readyz" && s.sick.Load() {
			w.WriteHeader(http.StatusInternalServerError)
		}
		fmt.Fprintln(w, name)
		for r.URL.Path == "/watch" && r.Context().Err() == nil {
			fmt.Fprintln(w, name)
			w.(http.Flusher).Flush()
			<-time.After(10 * time.Millisecond)
		}
	}))
	t.Cleanup(s.Close)
	s.Address = netip.MustParseAddrPort(s.Listener.Addr().String())
	return s
}

func TestAPIBalancing(t *testing.T) {
	a, b := newAPIServer(t, "a"), newAPIServer(t, "b")
	var g Gateway
	defer g.Apply(nil)
	apply := func(backends ...Backend) int {
		return g.Apply([]Route{{Name: "api", Listen: []string{"127.0.0.1:0"}, HealthPath: "/readyz", Backends: backends}})["api"][0].Port
	}
	client := a.Client()
	client.Transport.(*http.Transport).DisableKeepAlives = true
	a.sick.Store(true)
	port := apply(a.Backend)
	open := func(path string) (name string, rest io.ReadCloser) {
		response, err := client.Get("https://" + Address("127.0.0.1", port) + path)
		if err != nil {
			t.Fatal(err)
		}
		name, _ = bufio.NewReader(response.Body).ReadString('\n')
		return strings.TrimSpace(name), response.Body
	}
	settlesOn := func(want ...string) {
		t.Helper()
		testkit.Eventually(t, time.Minute, func() error {
			var got string
			for range 4 {
				name, rest := open("/")
				rest.Close()
				got += name
			}
			if got != want[0] && got != want[len(want)-1] {
				return fmt.Errorf("went to %s, want %s", got, want)
			}
			return nil
		})
	}
	// A watch never ends unless the gateway cuts it, so a wrong answer here is a hang.
	wantCut := func(watch io.ReadCloser) {
		defer watch.Close()
		if _, err := io.Copy(io.Discard, watch); err == nil {
			t.Error("the watch ended cleanly")
		}
	}

	settlesOn("aaaa") // Not ready, but there is no other.
	_, watch := open("/watch")
	if again := apply(a.Backend, b.Backend); again != port {
		t.Fatalf("the port moved from %d to %d", port, again)
	}
	settlesOn("bbbb")
	wantCut(watch)

	_, watch = open("/watch")
	a.sick.Store(false)
	settlesOn("abab", "baba")
	apply(a.Backend, Backend{Address: b.Address, Leaving: true})
	settlesOn("aaaa")
	if _, err := io.CopyN(io.Discard, watch, 200); err != nil {
		t.Errorf("a leaving backend lost its connection: %v", err)
	}
	apply(a.Backend)
	wantCut(watch)
}

func TestHalfClose(t *testing.T) {
	server, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	go func() {
		if conn, err := server.Accept(); err == nil {
			question, _ := io.ReadAll(conn)
			fmt.Fprintf(conn, "%s!", question)
			conn.Close()
		}
	}()
	var g Gateway
	defer g.Apply(nil)
	bindings := g.Apply([]Route{{
		Name: "web", Listen: []string{"127.0.0.1:0", server.Addr().String()},
		Backends: []Backend{{Address: netip.MustParseAddrPort(server.Addr().String())}},
	}})["web"]
	if !bindings[1].InUse {
		t.Errorf("a port in use gave %+v", bindings[1])
	}
	conn, err := net.Dial("tcp", Address("127.0.0.1", bindings[0].Port))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	fmt.Fprint(conn, "hello")
	_ = conn.(*net.TCPConn).CloseWrite()
	if answer, err := io.ReadAll(conn); string(answer) != "hello!" {
		t.Errorf("got %q, %v", answer, err)
	}
}

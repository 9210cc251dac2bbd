package tunnel

import (
	"bytes"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"
	clientauthv1 "k8s.io/client-go/pkg/apis/clientauthentication/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"

	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/must"
)

// hang bounds a wait that should end at once.
const hang = time.Minute

// TestMain lets the test's binary stand in for Slipway's.
func TestMain(m *testing.M) {
	if len(os.Args) < 3 || os.Args[1] != "role" {
		os.Exit(testkit.RunIsolated(m, nil))
	}
	if err := Main(os.Args[3:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one with %q", err, text)
	}
}

var credential = sync.OnceValues(func() (certPEM, keyPEM []byte) {
	certPEM, keyPEM, _ = cert.GenerateSelfSignedCertKey("tenant", nil, nil) // A test fails on the empty pair.
	return certPEM, keyPEM
})

// plugin returns the route's plugin, and sees the end of the forwarder that it may start.
func (h *fakeHost) plugin(route Route) *clientcmdapi.ExecConfig {
	h.t.Cleanup(func() {
		h.change(func(s *hostState) { s.service = "" })
		testkit.Eventually(h.t, hang, func() error {
			if _, err := greet(route.address()); !errors.Is(err, errNobody) {
				return errors.New("the port is still held")
			}
			return nil
		})
	})
	binary, err := os.Executable()
	must.Succeed(h.t, err)
	certPEM, keyPEM := credential()
	return route.Exec(binary, certPEM, keyPEM)
}

func command(plugin *clientcmdapi.ExecConfig, env ...string) *exec.Cmd {
	cmd := exec.Command(plugin.Command, plugin.Args...)
	cmd.Env = env
	for _, variable := range plugin.Env {
		cmd.Env = append(cmd.Env, variable.Name+"="+variable.Value)
	}
	return cmd
}

// run returns only once nothing holds the plugin's output.
func run(cmd *exec.Cmd) ([]byte, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%w: %s%s", err, output, &stderr)
	}
	return output, nil
}

func (h *fakeHost) forwarderPID() int {
	h.t.Helper()
	r, err := greet(h.route.address())
	must.Succeed(h.t, err)
	return r.PID
}

func TestAClientReachesItsCluster(t *testing.T) {
	h := startHost(t)
	tenant := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.TLS.PeerCertificates[0].DNSNames[0])
	}))
	tenant.TLS, tenant.Config.ErrorLog = &tls.Config{ClientAuth: tls.RequireAnyClientCert}, log.New(io.Discard, "", 0)
	tenant.StartTLS()
	defer tenant.Close()
	h.change(func(s *hostState) {
		s.serve = func(_ string, client io.ReadWriter) {
			if api, err := net.Dial("tcp", tenant.Listener.Addr().String()); err == nil {
				go func() { _, _ = io.Copy(api, client); api.Close() }()
				_, _ = io.Copy(client, api)
			}
		}
	})
	path := filepath.Join(t.TempDir(), "tenant")
	writeKubeconfig(t, path, "tenant", &clientcmdapi.Cluster{Server: "https://" + h.route.address(), CertificateAuthorityData: certificatePEM(tenant)},
		&clientcmdapi.AuthInfo{Exec: h.plugin(h.route)})

	config, err := clientcmd.BuildConfigFromFlags("", path)
	must.Succeed(t, err)
	client, err := rest.HTTPClientFor(config)
	must.Succeed(t, err)
	response, err := client.Get(config.Host)
	must.Succeed(t, err)
	defer response.Body.Close()
	if user, err := io.ReadAll(response.Body); string(user) != "tenant" {
		t.Errorf("the cluster saw the user %q (%v)", user, err)
	}
}

func TestACredentialOnTheHostStaysOutOfTheKubeconfig(t *testing.T) {
	h := startHost(t)
	route := h.route
	route.Secret = "admin"
	plugin := h.plugin(route)
	if strings.Contains(fmt.Sprint(plugin.Args, plugin.Env), "PRIVATE KEY") {
		t.Error("the plugin's settings hold the key")
	}
	output, err := run(command(plugin))
	must.Succeed(t, err)
	var got clientauthv1.ExecCredential
	must.Succeed(t, json.Unmarshal(output, &got))
	if certPEM, keyPEM := credential(); got.Status.ClientCertificateData != string(certPEM) || got.Status.ClientKeyData != string(keyPEM) {
		t.Error("the plugin gives another pair than the host's")
	}
	route.Secret = "absent"
	_, err = run(command(h.plugin(route)))
	wantError(t, err, "slipway get kubeconfig --user")
}

func TestConcurrentPluginsStartOneDetachedForwarder(t *testing.T) {
	h := startHost(t)
	plugin := h.plugin(h.route)
	callersEnd, inherited, err := os.Pipe()
	must.Succeed(t, err)
	defer callersEnd.Close()
	var plugins sync.WaitGroup
	for range 6 {
		plugins.Go(func() {
			cmd := command(plugin)
			cmd.ExtraFiles = []*os.File{inherited, inherited}
			output, err := run(cmd)
			var got clientauthv1.ExecCredential
			if err := errors.Join(err, json.Unmarshal(output, &got)); err != nil {
				t.Error(err)
			} else if left := time.Until(got.Status.ExpirationTimestamp.Time); left > 5*time.Minute || left < 4*time.Minute {
				t.Errorf("the credential lasts %s", left)
			}
		})
	}
	plugins.Wait()
	h.wantPod("a")

	must.Succeed(t, errors.Join(inherited.Close(), callersEnd.SetReadDeadline(time.Now().Add(hang))))
	if _, err := io.ReadAll(callersEnd); err != nil {
		t.Errorf("the forwarder holds a pipe of the plugin's caller: %v", err)
	}
	pid := h.forwarderPID()
	if session, err := unix.Getsid(pid); session != pid {
		t.Errorf("the forwarder %d is in the session %d (%v)", pid, session, err)
	}
	environment, err := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
	if must.Succeed(t, err); bytes.Contains(environment, []byte("BEGIN")) {
		t.Error("the forwarder was given the credential")
	}
	if conn, err := net.Dial("tcp", fmt.Sprintf("127.0.0.2:%d", h.route.Port)); err == nil {
		conn.Close()
		t.Error("the forwarder listens at more than its one address")
	}
	if _, err := run(command(plugin)); err != nil || h.forwarderPID() != pid {
		t.Errorf("a later plugin did not use the same forwarder: %v", err)
	}
}

func TestAClusterMadeAgainGetsANewForwarder(t *testing.T) {
	h := startHost(t)
	plugin := h.plugin(h.route)
	_, err := run(command(plugin))
	must.Succeed(t, err)
	first := h.forwarderPID()
	h.change(func(s *hostState) { s.service = "another" })
	if _, err = run(command(plugin)); err != nil || h.forwarderPID() == first {
		t.Errorf("the forwarder was not replaced: %v", err)
	}
	h.wantPod("a")
}

func TestFailuresNameCauseAndRemedy(t *testing.T) {
	edit := func(change func(*hostState)) func(*fakeHost) { return func(h *fakeHost) { h.change(change) } }
	stop := edit(func(s *hostState) { s.pods = nil })
	stranger := func(start func(*httptest.Server)) func(*fakeHost) {
		return func(h *fakeHost) {
			listener, err := net.Listen("tcp", h.route.address())
			must.Succeed(h.t, err)
			server := &httptest.Server{Listener: listener, Config: &http.Server{ErrorLog: log.New(io.Discard, "", 0)}}
			start(server)
			h.t.Cleanup(server.Close)
		}
	}
	for name, c := range map[string]struct {
		prepare       func(*fakeHost)
		cause, remedy string
	}{
		"stopped":                 {stop, "no Ready pod", "slipway start cluster"},
		"stopped while forwarded": {func(h *fakeHost) { h.forward(defaultLimits()); h.wantPod("a"); stop(h) }, "no Ready pod", "slipway start cluster"},
		"deleted":                 {edit(func(s *hostState) { s.service = "" }), "no Service team/api", "slipway get kubeconfig"},
		"host down":               {func(h *fakeHost) { h.Close() }, "does not answer", "Check that it runs"},
		"no right to forward":     {edit(func(s *hostState) { s.refused = []string{"GET", "POST"} }), "no forwarding", "pods/portforward"},
		"no host kubeconfig":      {func(h *fakeHost) { must.Succeed(h.t, os.Remove(h.route.Kubeconfig)) }, "no such file", "--kubeconfig"},
		"a web server's port":     {stranger((*httptest.Server).Start), "another program holds", "lsof"},
		"a TLS server's port":     {stranger((*httptest.Server).StartTLS), "another program holds", "lsof"},
	} {
		t.Run(name, func(t *testing.T) {
			h := startHost(t)
			plugin := h.plugin(h.route)
			c.prepare(h)
			_, err := run(command(plugin))
			if wantError(t, err, c.cause); err != nil && strings.Contains(err.Error(), "BEGIN") {
				t.Error("the credential was printed")
			}
			wantError(t, err, c.remedy)
		})
	}
	wantError(t, Main(Route{Namespace: "team", Service: "api", Port: 1}.args()[2:]), "certificate and key")
}

func TestAForwarderIsSharedOnlyForTheSameService(t *testing.T) {
	h, neighbour := startHost(t), startHost(t)
	h.forward(defaultLimits())
	byCurrentContext := h.route
	byCurrentContext.Context = ""
	must.Succeed(t, ensureForwarder(t.Context(), byCurrentContext))

	neighbour.change(func(s *hostState) { s.service = "another" })
	neighbour.route.Port = h.route.Port
	wantError(t, ensureForwarder(t.Context(), neighbour.route), "the forwarder of another virtual cluster")
}

func TestTheUsualKubeconfig(t *testing.T) {
	// Each case has a host, a home folder, and a working folder with the tenant's kubeconfig.
	start := func(t *testing.T, context, listed string, atHome bool) (*fakeHost, error) {
		h, home := startHost(t), t.TempDir()
		route, dir := h.route, filepath.Dir(h.route.Kubeconfig)
		route.Kubeconfig, route.Context = "", context
		plugin := h.plugin(route)
		writeKubeconfig(t, filepath.Join(dir, "tenant"), "tenant", &clientcmdapi.Cluster{Server: "https://" + route.address()}, &clientcmdapi.AuthInfo{Exec: plugin})
		if atHome {
			h.route.Kubeconfig = filepath.Join(home, ".kube", "config")
			h.logIn()
		}
		cmd := command(plugin, "HOME="+home, "KUBECONFIG="+listed)
		cmd.Dir = dir
		_, err := run(cmd)
		return h, err
	}
	for name, c := range map[string]struct {
		context, listed string
		atHome          bool
	}{
		"at home":                       {"host", "", true},
		"listed, by a relative path":    {"host", "tenant:host", false},
		"at home, with the tenant's":    {"host", "tenant", true},
		"at home, and no named context": {"", "tenant", true},
	} {
		t.Run(name, func(t *testing.T) {
			h, err := start(t, c.context, c.listed, c.atHome)
			must.Succeed(t, err)
			h.wantPod("a")
		})
	}
	_, err := start(t, "", "tenant", false)
	wantError(t, err, "leads back to the virtual cluster")
}

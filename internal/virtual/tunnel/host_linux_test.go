package tunnel

import (
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"

	"slipway.dev/slipway/internal/testkit/must"
	"slipway.dev/slipway/internal/virtual"
	"slipway.dev/slipway/internal/virtual/keys"
)

// hostState is what a test may change of its host.
type hostState struct {
	token string
	// service is empty when there is none.
	service types.UID
	pods    []corev1.Pod
	// A lost pod cannot be forwarded to, and in a deaf one nothing listens.
	lost, deaf string
	// refused holds the methods that may not forward a port: GET is WebSocket, and POST is SPDY.
	refused []string
	// serve is the program in each pod.
	serve func(pod string, conn io.ReadWriter)
}

// fakeHost serves one Service, its pods, and their port-forward.
type fakeHost struct {
	*httptest.Server
	t     *testing.T
	route Route
	mu    sync.Mutex
	state hostState
}

// echo says the pod's name, and repeats what it hears.
func echo(pod string, conn io.ReadWriter) {
	fmt.Fprint(conn, pod+":")
	_, _ = io.Copy(conn, conn)
}

var lastPort atomic.Int32

func startHost(t *testing.T) *fakeHost {
	t.Helper()
	h := &fakeHost{t: t, state: hostState{token: "first", service: types.UID(t.Name()), pods: []corev1.Pod{pod("a", "True"), pod("b", "True")}, serve: echo}}
	// The network namespace is the tests' own, and these ports are below those that the kernel hands out.
	h.route = Route{Kubeconfig: filepath.Join(t.TempDir(), "host"), Context: "host", Namespace: "team", Service: "api", Port: 20000 + int(lastPort.Add(1))}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /api/v1/namespaces/team/services/api", h.getService)
	routes.HandleFunc("GET /api/v1/namespaces/team/secrets/admin", getSecret)
	routes.HandleFunc("GET /api/v1/namespaces/team/pods", h.listPods)
	routes.HandleFunc("/api/v1/namespaces/team/pods/{pod}/portforward", h.forwardPort)
	h.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+h.now().token {
			refuse(w, apierrors.NewUnauthorized("unknown token"))
			return
		}
		routes.ServeHTTP(w, r)
	}))
	h.Config.ErrorLog = log.New(io.Discard, "", 0)
	h.StartTLS()
	t.Cleanup(h.Close)
	h.logIn()
	return h
}

func certificatePEM(server *httptest.Server) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
}

func (h *fakeHost) logIn() {
	writeKubeconfig(h.t, h.route.Kubeconfig, "host",
		&clientcmdapi.Cluster{Server: h.URL, CertificateAuthorityData: certificatePEM(h.Server)}, &clientcmdapi.AuthInfo{Token: h.now().token})
}

func writeKubeconfig(t *testing.T, path, name string, cluster *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) {
	t.Helper()
	config := clientcmdapi.NewConfig()
	config.Clusters[name], config.AuthInfos[name] = cluster, user
	config.Contexts[name], config.CurrentContext = &clientcmdapi.Context{Cluster: name, AuthInfo: name}, name
	must.Succeed(t, clientcmd.WriteToFile(*config, path))
}

func (h *fakeHost) now() hostState {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.state
}

func (h *fakeHost) change(edit func(*hostState)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	edit(&h.state)
}

func getSecret(w http.ResponseWriter, _ *http.Request) {
	certPEM, keyPEM := credential()
	kubeconfig := keys.Kubeconfig("tenant", clientcmdapi.Cluster{}, clientcmdapi.AuthInfo{ClientCertificateData: certPEM, ClientKeyData: keyPEM})
	reply(w, http.StatusOK, corev1.Secret{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}, Data: map[string][]byte{virtual.KubeconfigKey: kubeconfig}})
}

func reply(w http.ResponseWriter, code int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(body)
}

func refuse(w http.ResponseWriter, err *apierrors.StatusError) {
	status := err.Status()
	status.APIVersion, status.Kind = "v1", "Status"
	reply(w, int(status.Code), status)
}

func (h *fakeHost) getService(w http.ResponseWriter, _ *http.Request) {
	uid := h.now().service
	if uid == "" {
		refuse(w, apierrors.NewNotFound(corev1.Resource("services"), "api"))
		return
	}
	reply(w, http.StatusOK, corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "api", UID: uid}, Spec: corev1.ServiceSpec{Selector: map[string]string{"role": "server"}},
	})
}

func (h *fakeHost) listPods(w http.ResponseWriter, r *http.Request) {
	if selector := r.FormValue("labelSelector"); selector != "role=server" {
		h.t.Errorf("pods are listed by %q", selector)
	}
	reply(w, http.StatusOK, corev1.PodList{Items: h.now().pods})
}

func (h *fakeHost) forwardPort(w http.ResponseWriter, r *http.Request) {
	state, pod := h.now(), r.PathValue("pod")
	if slices.Contains(state.refused, r.Method) || pod == state.lost {
		refuse(w, apierrors.NewForbidden(corev1.Resource("pods"), pod, errors.New("no forwarding")))
		return
	}
	streams := make(chan httpstream.Stream, 2)
	session := upgrade(w, r, func(stream httpstream.Stream, replied <-chan struct{}) error {
		go func() { <-replied; streams <- stream }()
		return nil
	})
	if session == nil {
		return
	}
	defer session.Close()
	byType := map[string]httpstream.Stream{}
	for len(byType) < 2 {
		select {
		case stream := <-streams:
			byType[stream.Headers().Get(corev1.StreamType)] = stream
		case <-session.CloseChan():
			return
		}
	}
	data := byType[corev1.StreamTypeData]
	if pod == state.deaf || data.Headers().Get(corev1.PortHeader) != strconv.Itoa(virtual.APIPort) {
		fmt.Fprint(byType[corev1.StreamTypeError], "connection refused")
		_, _ = io.Copy(io.Discard, data)
		return
	}
	state.serve(pod, data)
	data.Close()
	<-session.CloseChan()
}

func upgrade(w http.ResponseWriter, r *http.Request, accept httpstream.NewStreamHandler) httpstream.Connection {
	if !websocket.IsWebSocketUpgrade(r) {
		if _, err := httpstream.Handshake(r, w, []string{portforward.PortForwardProtocolV1Name}); err != nil {
			return nil
		}
		return spdy.NewResponseUpgrader().UpgradeResponse(w, r, accept)
	}
	socket, err := (&websocket.Upgrader{Subprotocols: []string{"SPDY/3.1+" + portforward.PortForwardProtocolV1Name}}).Upgrade(w, r, nil)
	if err != nil {
		return nil
	}
	session, _ := spdy.NewServerConnection(portforward.NewTunnelingConnection("server", socket), accept)
	return session
}

// exchange sends a message through the route's port, and returns all that comes back.
func (h *fakeHost) exchange(message string) string {
	h.t.Helper()
	conn, err := net.Dial("tcp", h.route.address())
	must.Succeed(h.t, err)
	defer conn.Close()
	must.Succeed(h.t, conn.SetDeadline(time.Now().Add(hang)))
	go func() {
		fmt.Fprint(conn, message)
		_ = conn.(*net.TCPConn).CloseWrite()
	}()
	answer, err := io.ReadAll(conn)
	if os.IsTimeout(err) {
		h.t.Fatal(err)
	}
	return string(answer)
}

func (h *fakeHost) wantPod(name string) {
	h.t.Helper()
	if got := h.exchange("hello"); got != name+":hello" {
		h.t.Fatalf("got %q, want an answer from the pod %s", got, name)
	}
}

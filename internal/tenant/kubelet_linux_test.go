package tenant

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	protocol "k8s.io/apimachinery/pkg/util/remotecommand"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"

	"slipway.dev/slipway/internal/pki"
	"slipway.dev/slipway/internal/testkit/must"
	"slipway.dev/slipway/internal/virtual"
)

// hostKubelet serves what the host's API server asks of a kubelet, by saying what it was asked. It returns its port.
func hostKubelet(t *testing.T) int32 {
	mux := http.NewServeMux()
	mux.HandleFunc("/containerLogs/", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintln(w, r.URL)
		if r.FormValue("follow") != "" {
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		}
	})
	// A command gives back its input, or the size of its terminal, and ends with code 3.
	command := func(w http.ResponseWriter, r *http.Request) {
		streams, end := accept(w, r, protocol.StreamProtocolV4Name, 4)
		defer end()
		out := streams[corev1.StreamTypeStdout]
		fmt.Fprintln(out, r.URL.Path, r.URL.Query()["command"])
		if resize := streams[corev1.StreamTypeResize]; resize != nil {
			var size remotecommand.TerminalSize
			_ = json.NewDecoder(resize).Decode(&size)
			fmt.Fprint(out, size)
		} else {
			_, _ = io.Copy(out, streams[corev1.StreamTypeStdin])
		}
		_ = json.NewEncoder(streams[corev1.StreamTypeError]).Encode(metav1.Status{
			Status: metav1.StatusFailure, Reason: protocol.NonZeroExitCodeReason,
			Details: &metav1.StatusDetails{Causes: []metav1.StatusCause{{Type: protocol.ExitCodeCauseType, Message: "3"}}},
		})
	}
	mux.HandleFunc("/exec/", command)
	mux.HandleFunc("/attach/", command)
	mux.HandleFunc("/portForward/", func(w http.ResponseWriter, r *http.Request) {
		streams, end := accept(w, r, "portforward.k8s.io", 2)
		defer end()
		data := streams[corev1.StreamTypeData]
		fmt.Fprintln(data, r.URL.Path, data.Headers().Get(corev1.PortHeader))
	})
	server := httptest.NewTLSServer(mux)
	t.Cleanup(server.Close)
	return int32(server.Listener.Addr().(*net.TCPAddr).Port)
}

// accept upgrades a request, and returns its streams by type.
func accept(w http.ResponseWriter, r *http.Request, name string, count int) (streams map[string]httpstream.Stream, end func()) {
	if _, err := httpstream.Handshake(r, w, []string{name}); err != nil {
		panic(err)
	}
	arrived := make(chan httpstream.Stream, count)
	connection := spdy.NewResponseUpgrader().UpgradeResponse(w, r, func(stream httpstream.Stream, replied <-chan struct{}) error {
		go func() {
			<-replied
			arrived <- stream
		}()
		return nil
	})
	streams = map[string]httpstream.Stream{}
	for range count {
		stream := <-arrived
		streams[stream.Headers().Get(corev1.StreamType)] = stream
	}
	return streams, func() {
		for _, stream := range streams {
			stream.Close()
		}
		<-connection.CloseChan()
	}
}

type terminal chan *remotecommand.TerminalSize

func (t terminal) Next() *remotecommand.TerminalSize { return <-t }

func (w *world) testKubeletAPI(t *testing.T, agent running) {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	pod := newPod(w.namespace(t, "streams"), "web")
	pod.Spec.Containers[0].Stdin = true
	create(t, w.tenant, pod)
	path := "/" + hostNamespace + "/" + w.run(t, pod, "10.244.0.9").Name
	kubectl := func(args ...string) *exec.Cmd {
		return w.command(ctx, t, "kubectl", append([]string{"-n", pod.Namespace}, args...)...)
	}
	firstLine := func(command *exec.Cmd) string {
		out, err := command.StdoutPipe()
		must.Succeed(t, err)
		must.Succeed(t, command.Start())
		t.Cleanup(func() { _ = command.Wait() })
		line, err := bufio.NewReader(out).ReadString('\n')
		must.Succeed(t, err)
		return line
	}

	must.Succeed(t, expect("logs", firstLine(kubectl("logs", "web", "--previous", "--tail=0")), "/containerLogs"+path+"/app?previous=true&tailLines=0\n"))
	must.Succeed(t, expect("followed logs", firstLine(kubectl("logs", "web", "-f")), "/containerLogs"+path+"/app?follow=true\n"))

	for want, command := range map[string]*exec.Cmd{
		"/exec" + path + "/app [sh -c a b]\ninput": kubectl("exec", "-i", "web", "--", "sh", "-c", "a b"),
		"/attach" + path + "/app []\ninput":        kubectl("attach", "-qi", "web"),
	} {
		command.Stdin = strings.NewReader("input")
		out, err := command.Output()
		must.Succeed(t, expect("output", string(out), want))
		if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 3 {
			t.Errorf("%s ended with %v, want code 3", command, err)
		}
	}

	url := kubernetes.NewForConfigOrDie(w.tenantConfig).CoreV1().RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name("web").
		SubResource("exec").Param("command", "sh").Param("stdin", "1").Param("stdout", "1").Param("tty", "1").URL()
	executor, err := remotecommand.NewSPDYExecutor(w.tenantConfig, http.MethodPost, url)
	must.Succeed(t, err)
	sizes := make(terminal, 1)
	sizes <- &remotecommand.TerminalSize{Width: 80, Height: 24}
	close(sizes)
	var screen strings.Builder
	err = executor.StreamWithContext(ctx, remotecommand.StreamOptions{Stdin: strings.NewReader(""), Stdout: &screen, Tty: true, TerminalSizeQueue: sizes})
	must.Succeed(t, errors.Join(contains("terminal", screen.String(), "{80 24}"), contains("end", fmt.Sprint(err), "code 3")))

	forwarding := strings.Fields(firstLine(kubectl("port-forward", "--address=127.0.0.1", "web", ":8080")))
	connection, err := net.Dial("tcp", forwarding[2])
	must.Succeed(t, err)
	defer connection.Close()
	answer, err := bufio.NewReader(connection).ReadString('\n')
	must.Succeed(t, errors.Join(err, expect("forwarded", answer, "/portForward"+path+" 8080\n")))

	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(w.authority.Cert)
	call := func(as pki.Pair) (served []byte, err error) {
		config := &tls.Config{RootCAs: roots}
		if certificate, err := tls.X509KeyPair(as.Cert, as.Key); err == nil {
			config.Certificates = []tls.Certificate{certificate}
		}
		response, err := (&http.Client{Transport: &http.Transport{TLSClientConfig: config}}).Get("https://" + agent.kubelet + "/healthz")
		if err != nil {
			return nil, err
		}
		return response.TLS.PeerCertificates[0].Raw, response.Body.Close()
	}
	for who, pair := range map[string]pki.Pair{"nobody": {}, "a user of the tenant": w.issue(t, "user")} {
		if _, err := call(pair); err == nil {
			t.Errorf("%s may call the kubelet", who)
		}
	}
	renewed, err := w.issue(t, virtual.KubeletServer).Parse()
	must.Succeed(t, err)
	served, err := call(w.issue(t, virtual.KubeletClient))
	must.Succeed(t, errors.Join(err, expect("the renewed certificate is served", string(served) == string(renewed.Raw), true)))
}

package tunnel

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"slipway.dev/slipway/internal/testkit/must"
)

const brisk = 10 * time.Millisecond

// forward runs a forwarder in this process. The channel yields why it ended.
func (h *fakeHost) forward(l limits) <-chan error {
	h.t.Helper()
	listener, err := net.Listen("tcp", h.route.address())
	must.Succeed(h.t, err)
	ended, service := make(chan error, 1), h.now().service
	go func() { ended <- forward(h.t.Context(), listener, h.route, service, l) }()
	return ended
}

func wantEnd(t *testing.T, ended <-chan error, want error) {
	t.Helper()
	select {
	case got := <-ended:
		if !errors.Is(got, want) {
			t.Errorf("the forwarder ended with %v, want %v", got, want)
		}
	case <-time.After(hang):
		t.Errorf("the forwarder did not end with %v", want)
	}
}

func TestEitherProtocolCarriesEveryByte(t *testing.T) {
	for protocol, refused := range map[string]string{"WebSocket": http.MethodPost, "SPDY": http.MethodGet} {
		t.Run(protocol, func(t *testing.T) {
			h := startHost(t)
			h.change(func(s *hostState) { s.refused = []string{refused} })
			h.forward(defaultLimits())
			message := strings.Repeat("0123456789", 300_000)
			if got := h.exchange(message); got != "a:"+message {
				t.Errorf("%d bytes came back for %d", len(got), len(message))
			}
		})
	}
}

func TestAnotherPodIsPicked(t *testing.T) {
	h := startHost(t)
	h.forward(defaultLimits())
	h.wantPod("a")
	h.change(func(s *hostState) {
		s.pods = []corev1.Pod{pod("a", "False"), pod("b", "True"), pod("c", "True"), pod("d", "True")}
	})
	h.wantPod("b")
	h.change(func(s *hostState) { s.lost = "b" })
	h.wantPod("c")
	h.change(func(s *hostState) { s.deaf = "c" })
	if got := h.exchange("hello"); got != "" {
		t.Errorf("a pod in which nothing listens said %q", got)
	}
	h.wantPod("d")
}

func TestANewLoginIsPickedUp(t *testing.T) {
	h := startHost(t)
	h.forward(defaultLimits())
	h.wantPod("a")
	h.change(func(s *hostState) { s.token = "second" })
	wantError(t, ensureForwarder(t.Context(), h.route), "Log in to the host again")
	h.logIn()
	h.wantPod("a")
}

func TestTheForwarderEnds(t *testing.T) {
	for name, c := range map[string]struct {
		unreachable time.Duration
		event       func(*fakeHost)
		want        error
	}{
		"Service deleted":  {time.Hour, func(h *fakeHost) { h.change(func(s *hostState) { s.service = "" }) }, errGone},
		"Service replaced": {time.Hour, func(h *fakeHost) { h.change(func(s *hostState) { s.service = "another" }) }, errGone},
		"host down":        {10 * brisk, func(h *fakeHost) { h.Close() }, errUnreachable},
	} {
		t.Run(name, func(t *testing.T) {
			h := startHost(t)
			ended := h.forward(limits{idle: time.Hour, unreachable: c.unreachable, poll: brisk})
			c.event(h)
			wantEnd(t, ended, c.want)
			if _, err := greet(h.route.address()); !errors.Is(err, errNobody) {
				t.Errorf("the port is still held: %v", err)
			}
		})
	}
}

func TestOnlyAForwarderWithNoConnectionIsIdle(t *testing.T) {
	t.Parallel()
	h := startHost(t)
	const idle = time.Second
	ended := h.forward(limits{idle: idle, unreachable: time.Hour, poll: brisk})
	conn, err := net.Dial("tcp", h.route.address())
	must.Succeed(t, err)
	fmt.Fprint(conn, "x")
	_, err = io.ReadFull(conn, make([]byte, len("a:x")))
	must.Succeed(t, err)
	select {
	case err := <-ended:
		t.Fatalf("the forwarder ended under an open connection: %v", err)
	case <-time.After(idle + 20*brisk):
	}
	conn.Close()
	wantEnd(t, ended, errIdle)
}

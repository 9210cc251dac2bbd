package nutanix

import (
	"context"
	"encoding/base64"
	"net/http"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/http/httpguts"

	"slipway.dev/slipway/internal/driver"
)

const loginRemedy = "correct the username and password, or the API key, in the environment or in the Secret that credentialsRef names"

// session spends as few logins as it can, because a few rejected ones lock the account.
type session struct {
	login driver.Login
	// turn admits one request at a time while the login is in doubt.
	turn chan struct{}

	mu    sync.Mutex
	state sessionState
}

type sessionState struct {
	accepted bool
	// cookie stands in for the login. Prism Central need not give one.
	cookie  string
	refusal error
}

func newSession(login driver.Login) *session {
	s := &session{login: login, turn: make(chan struct{}, 1)}
	switch {
	case login.APIKey == "" && (login.Username == "" || login.Password == ""):
		s.state.refusal = driver.Problemf(checkCredentials, loginRemedy, "there is neither an API key nor a username with a password")
	case !httpguts.ValidHeaderFieldValue(login.APIKey):
		s.state.refusal = driver.Problemf(checkCredentials, loginRemedy, "the API key holds a line break or another control character")
	}
	return s
}

func (s *session) current() sessionState {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state
}

// send calls attempt with the headers that authenticate it, and again if the session had expired.
func (s *session) send(ctx context.Context, attempt func(http.Header) (response, error)) (response, error) {
	if state := s.current(); state.accepted {
		if reply, err := s.try(state, attempt); err != nil || reply.status != http.StatusUnauthorized {
			return reply, err
		}
	}
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return response{}, ctx.Err()
	}
	// Another request may have logged in meanwhile, and even that session may have ended.
	reply, err := s.try(s.current(), attempt)
	if err == nil && reply.status == http.StatusUnauthorized {
		return s.try(s.current(), attempt)
	}
	return reply, err
}

func (s *session) try(state sessionState, attempt func(http.Header) (response, error)) (response, error) {
	if state.refusal != nil {
		return response{}, state.refusal
	}
	reply, err := attempt(s.header(state.cookie))
	if err != nil {
		return reply, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.state.refusal == nil && s.state.cookie == state.cookie {
		s.state = s.state.after(reply)
	}
	return reply, s.state.refusal
}

func (s *session) header(cookie string) http.Header {
	switch {
	case cookie != "":
		return http.Header{"Cookie": {cookie}}
	case s.login.APIKey != "":
		return http.Header{"X-Ntnx-Api-Key": {s.login.APIKey}}
	}
	return http.Header{"Authorization": {"Basic " + base64.StdEncoding.EncodeToString([]byte(s.login.Username+":"+s.login.Password))}}
}

// after is the state once a request that was sent in this one has its reply.
func (s sessionState) after(reply response) sessionState {
	switch {
	case reply.status == http.StatusUnauthorized && s.cookie != "":
		return sessionState{}
	case reply.status == http.StatusUnauthorized:
		return sessionState{refusal: driver.Problemf(checkCredentials, loginRemedy, "Prism Central rejected the login, which is not tried again so that the account is not locked")}
	case s.cookie != "" || reply.status/100 != 2:
		return s
	}
	var cookies []string
	for _, cookie := range (&http.Response{Header: reply.header}).Cookies() {
		cookies = append(cookies, (&http.Cookie{Name: cookie.Name, Value: cookie.Value, Quoted: cookie.Quoted}).String())
	}
	if !slices.ContainsFunc(cookies, func(cookie string) bool { return strings.HasPrefix(cookie, "NTNX_") }) {
		cookies = nil // A load balancer's own cookie is no session.
	}
	return sessionState{accepted: true, cookie: strings.Join(cookies, "; ")}
}

//go:build linux

package e2e

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"k8s.io/client-go/util/cert"

	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/must"
)

// testSite is a company's TLS server on the test host: a registry that wants a
// password, and an OpenID Connect issuer.
type testSite struct {
	*httptest.Server

	caPEM      string
	login      authn.Basic
	signingKey *rsa.PrivateKey
}

func listenOnTestHost(t *testing.T, server *httptest.Server) *httptest.Server {
	t.Helper()
	must.Succeed(t, testkit.AddToLoopback(testHost))
	must.Succeed(t, server.Listener.Close())
	var err error
	server.Listener, err = net.Listen("tcp", testHost+":0")
	must.Succeed(t, err)
	t.Cleanup(server.Close)
	return server
}

func newTestSite(t *testing.T, username, password string) *testSite {
	t.Helper()
	certPEM, keyPEM, err := cert.GenerateSelfSignedCertKey(testHost, nil, nil)
	must.Succeed(t, err)
	certificate, err := tls.X509KeyPair(certPEM, keyPEM)
	must.Succeed(t, err)
	site := &testSite{caPEM: string(certPEM), login: authn.Basic{Username: username, Password: password}}
	site.signingKey, err = rsa.GenerateKey(rand.Reader, 2048)
	must.Succeed(t, err)

	mux := http.NewServeMux()
	images := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	mux.HandleFunc("/v2/", func(w http.ResponseWriter, r *http.Request) {
		if user, pass, _ := r.BasicAuth(); user != username || pass != password {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		images.ServeHTTP(w, r)
	})
	answer := func(w http.ResponseWriter, value any) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(value) // The client may have gone.
	}
	mux.HandleFunc("/.well-known/openid-configuration", func(w http.ResponseWriter, _ *http.Request) {
		answer(w, map[string]string{"issuer": site.URL, "jwks_uri": site.URL + "/keys"})
	})
	mux.HandleFunc("/keys", func(w http.ResponseWriter, _ *http.Request) {
		answer(w, jose.JSONWebKeySet{Keys: []jose.JSONWebKey{{Key: site.signingKey.Public(), Algorithm: string(jose.RS256), Use: "sig"}}})
	})

	site.Server = listenOnTestHost(t, httptest.NewUnstartedServer(mux))
	site.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	site.StartTLS()
	return site
}

func (s *testSite) port() int { return s.Listener.Addr().(*net.TCPAddr).Port }

func (s *testSite) push(t *testing.T, repository string, image v1.Image) {
	t.Helper()
	tag, err := name.NewTag(s.Listener.Addr().String() + "/" + repository)
	must.Succeed(t, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(s.caPEM))
	must.Succeed(t, remote.Write(tag, image, remote.WithAuth(&s.login), remote.WithTransport(&http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}})))
}

func (s *testSite) token(t *testing.T, audience, subject string, groups ...string) string {
	t.Helper()
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.RS256, Key: s.signingKey}, nil)
	must.Succeed(t, err)
	token, err := jwt.Signed(signer).Claims(struct {
		jwt.Claims
		Groups []string `json:"groups"`
	}{
		jwt.Claims{Issuer: s.URL, Subject: subject, Audience: jwt.Audience{audience}, Expiry: jwt.NewNumericDate(time.Now().Add(time.Hour))},
		groups,
	}).Serialize()
	must.Succeed(t, err)
	return token
}

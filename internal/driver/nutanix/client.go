package nutanix

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver"
)

const longestReply = 64 << 20

type client struct {
	server  string
	http    func() *http.Client
	session *session
	pace    pace
}

func newClient(provider *v1alpha1.NutanixProvider, login driver.Login) *client {
	return &client{
		server: provider.Server, session: newSession(login), pace: usualPace,
		http: sync.OnceValue(func() *http.Client { return newHTTPClient(provider) }),
	}
}

func newHTTPClient(provider *v1alpha1.NutanixProvider) *http.Client {
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	roots.AppendCertsFromPEM([]byte(provider.CABundle))
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = &tls.Config{RootCAs: roots, InsecureSkipVerify: provider.InsecureSkipVerify}
	// More requests at once would only be throttled.
	transport.MaxConnsPerHost, transport.MaxIdleConnsPerHost = 8, 8
	return &http.Client{
		Transport: transport, Timeout: time.Minute,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

type request struct {
	// action completes "the account may not …".
	action       string
	method, path string
	body         any
	// id makes a mutation safe to send again.
	id, etag string
}

type response struct {
	status int
	header http.Header
	body   []byte
}

// do decodes the reply into out and returns its ETag.
func (c *client) do(ctx context.Context, r request, out any) (etag string, err error) {
	reply, err := c.pace.retry(ctx, func() (response, error) {
		return c.session.send(ctx, func(credentials http.Header) (response, error) { return c.send(ctx, r, credentials) })
	})
	switch {
	case driver.IsRefused(err):
		return "", err
	case err != nil:
		return "", fmt.Errorf("%s: %w", r.action, err)
	case reply.status/100 != 2:
		return "", replyError(r.action, reply.status, reply.body)
	}
	if err := json.Unmarshal(reply.body, out); err != nil {
		return "", fmt.Errorf("%s: the reply from %s is not Prism Central's v4 API: %w", r.action, c.server, err)
	}
	return reply.header.Get("ETag"), nil
}

func (c *client) send(ctx context.Context, r request, credentials http.Header) (response, error) {
	var body []byte
	if r.body != nil {
		body, _ = json.Marshal(r.body) // The wire types always encode.
	}
	out, err := http.NewRequestWithContext(ctx, r.method, "https://"+c.server+r.path, bytes.NewReader(body))
	if err != nil {
		return response{}, driver.Problemf(checkConnection, "set spec.provider.nutanix.server to a host:port", "%v", err)
	}
	out.Header = credentials
	for name, value := range map[string]string{"Accept": "application/json", "User-Agent": "slipway", "Ntnx-Request-Id": r.id, "If-Match": r.etag} {
		if value != "" {
			out.Header.Set(name, value)
		}
	}
	if body != nil {
		out.Header.Set("Content-Type", "application/json")
	}
	in, err := c.http().Do(out)
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return response{}, driver.Problemf(checkCertificate, "put its issuer's certificate in spec.provider.nutanix.caBundle, and use a server name that it is valid for",
			"the certificate of %s is not trusted (%v)", c.server, untrusted.Err)
	}
	if err != nil {
		return response{}, err
	}
	defer in.Body.Close()
	body, err = io.ReadAll(io.LimitReader(in.Body, longestReply))
	return response{status: in.StatusCode, header: in.Header, body: body}, err
}

func get[T any](ctx context.Context, c *client, action, path string) (data T, etag string, err error) {
	var reply envelope[T]
	etag, err = c.do(ctx, request{action: action, method: http.MethodGet, path: path}, &reply)
	return reply.Data, etag, err
}

package bundle

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"slipway.dev/slipway/internal/image"
	"slipway.dev/slipway/internal/redact"
)

const (
	registryUsernameVar = "SLIPWAY_REGISTRY_USERNAME"
	registryPasswordVar = "SLIPWAY_REGISTRY_PASSWORD"
	registryLoginVars   = registryUsernameVar + " and " + registryPasswordVar

	// registryPatience bounds the wait for an answer. A registry may store a whole layer before it gives one.
	registryPatience = 5 * time.Minute
)

var errPlainHTTP = errors.New("plain HTTP is not allowed")

// RegistryOptions says how a registry is reached.
type RegistryOptions struct {
	// CAFile holds PEM certificates to trust besides the system's.
	CAFile string
	// PlainHTTP allows a registry without TLS.
	PlainHTTP bool
}

// Registry is a place to push images to.
type Registry struct {
	address   string
	naming    []name.Option
	transport http.RoundTripper
	// login is empty if Docker's configuration applies.
	login authn.Basic
}

// OpenRegistry checks an address of the form HOST[:PORT][/PATH], and reads the
// credentials in the environment. It does not use the network.
func OpenRegistry(address string, options RegistryOptions) (*Registry, error) {
	r := &Registry{
		address: strings.TrimRight(address, "/"),
		naming:  []name.Option{name.StrictValidation},
		login:   authn.Basic{Username: os.Getenv(registryUsernameVar), Password: os.Getenv(registryPasswordVar)},
	}
	if err := checkRegistryAddress(r.address); err != nil {
		return nil, err
	}
	if (r.login.Username == "") != (r.login.Password == "") {
		return nil, errors.New("set both of " + registryLoginVars + ", or neither")
	}
	roots, err := trustedRoots(options.CAFile)
	if err != nil {
		return nil, err
	}
	web := &http.Transport{
		Proxy:                 http.ProxyFromEnvironment,
		DialContext:           (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
		TLSClientConfig:       &tls.Config{RootCAs: roots},
		TLSHandshakeTimeout:   30 * time.Second,
		ResponseHeaderTimeout: registryPatience,
		IdleConnTimeout:       time.Minute,
	}
	r.transport = tlsOnly{web}
	if options.PlainHTTP {
		r.transport, r.naming = web, append(r.naming, name.Insecure)
	}
	return r, nil
}

// String returns the address.
func (r *Registry) String() string { return r.address }

// checkRegistryAddress never quotes the address, which may hold a password by mistake.
func checkRegistryAddress(address string) error {
	const form = "give the registry as HOST[:PORT][/PATH], such as registry.example.com/slipway"
	host, _, _ := strings.Cut(address, "/")
	switch {
	case strings.Contains(address, "@"):
		return errors.New("a registry's address cannot hold credentials: set " + registryLoginVars)
	case strings.Contains(address, "://"):
		return errors.New(form + ", with no scheme; for a registry without TLS, add --plain-http")
	case !strings.ContainsAny(host, ".:"):
		return errors.New(form + "; a host with no dot and no port would be taken for an account on Docker Hub")
	}
	if _, err := name.NewTag(image.In(address, image.Virtual), name.StrictValidation); err != nil {
		return errors.New(form + ", in lower case and with no tag")
	}
	return nil
}

// trustedRoots returns nil, which means the system's, if there is no file.
func trustedRoots(caFile string) (*x509.CertPool, error) {
	if caFile == "" {
		return nil, nil
	}
	certificates, err := os.ReadFile(caFile)
	if err != nil {
		return nil, fmt.Errorf("read the registry's CA: %w", err)
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if !roots.AppendCertsFromPEM(certificates) {
		return nil, fmt.Errorf("%s holds no certificate in PEM form", caFile)
	}
	return roots, nil
}

// tlsOnly stops the library from falling back to plain HTTP, password and all, as it does at any private address.
type tlsOnly struct{ http.RoundTripper }

func (t tlsOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme == "https" {
		return t.RoundTripper.RoundTrip(request)
	}
	if request.Body != nil {
		request.Body.Close()
	}
	return nil, errPlainHTTP
}

func (r *Registry) credentials() remote.Option {
	if r.login.Password == "" {
		return remote.WithAuthFromKeychain(authn.DefaultKeychain)
	}
	return remote.WithAuth(&r.login)
}

// redact returns an error's text without the password, which a registry's answer may repeat.
func (r *Registry) redact(err error) string {
	if r.login.Password == "" {
		return err.Error()
	}
	return strings.ReplaceAll(err.Error(), r.login.Password, redact.Mark)
}

// explain words the failure of a push.
func (r *Registry) explain(err error) error {
	text := r.redact(err)
	if remedy := pushRemedy(err, r.login.Password != ""); remedy != "" {
		text += "\n" + remedy
	}
	return errors.New(text)
}

func pushRemedy(err error, loginFromEnv bool) string {
	if refusal, ok := errors.AsType[*transport.Error](err); ok {
		switch status := refusal.StatusCode; {
		case status == http.StatusUnauthorized && loginFromEnv:
			return "Check " + registryLoginVars + ", and that this account may push to the path."
		case status == http.StatusUnauthorized:
			return "Set " + registryLoginVars + ", or run `docker login`."
		case status == http.StatusForbidden || status == http.StatusNotFound:
			return "Check that the path exists in the registry, and that the account may push to it."
		case status == http.StatusRequestEntityTooLarge:
			return "Raise the limit on a request's size in the registry, or in the proxy before it."
		}
	}
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return "Give the certificate of the registry's CA with --ca-file."
	}
	if _, ok := errors.AsType[x509.HostnameError](err); ok {
		return "Call the registry by a name that its certificate has."
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok || errors.Is(err, http.ErrSchemeMismatch) {
		return "The registry has no TLS. If that is intended, add --plain-http."
	}
	if _, ok := errors.AsType[*net.OpError](err); ok {
		return "Check the address and any HTTPS_PROXY, and run the command again: what has arrived is not sent twice."
	}
	return ""
}

package bundle

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"github.com/google/go-containerregistry/pkg/v1/validate"

	"slipway.dev/slipway/internal/image"
	"slipway.dev/slipway/internal/testkit/must"
)

const registryUser, registryPassword = "ci", "open-sesame"

type testRegistry struct {
	*httptest.Server
	address, caFile   string
	requests, uploads atomic.Int32
}

func startRegistry(t *testing.T, start func(*httptest.Server)) *testRegistry {
	t.Helper()
	for _, variable := range []string{"HOME", "DOCKER_CONFIG", "XDG_RUNTIME_DIR", "REGISTRY_AUTH_FILE"} {
		t.Setenv(variable, t.TempDir())
	}
	t.Setenv(registryUsernameVar, registryUser)
	t.Setenv(registryPasswordVar, registryPassword)

	quiet := log.New(io.Discard, "", 0)
	r, inMemory := &testRegistry{}, registry.New(registry.Logger(quiet))
	r.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.requests.Add(1)
		if user, password, _ := request.BasicAuth(); user != registryUser || password != registryPassword {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			http.Error(w, "wrong password "+password, http.StatusUnauthorized)
			return
		}
		if request.Method == http.MethodPatch {
			r.uploads.Add(1)
		}
		inMemory.ServeHTTP(w, request)
	}))
	r.Config.ErrorLog = quiet
	start(r.Server)
	t.Cleanup(r.Close)
	r.address = r.Listener.Addr().String() + "/team/slipway"
	if r.TLS != nil {
		r.caFile = fileWith(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: r.Certificate().Raw})))
	}
	return r
}

func (r *testRegistry) push(t *testing.T, options RegistryOptions, build string) ([]string, error) {
	t.Helper()
	return tinyBundle(t).Push(t.Context(), must.Value(OpenRegistry(r.address, options)), fakeSlipway(t, build), nil)
}

func TestPush(t *testing.T) {
	r := startRegistry(t, (*httptest.Server).StartTLS)
	options := RegistryOptions{CAFile: r.caFile}
	pushed := must.Value(r.push(t, options, "one"))

	b := tinyBundle(t)
	var archive bytes.Buffer
	must.Succeed(t, b.WriteVirtualImages(t.Context(), &archive, fakeSlipway(t, "one")))
	preloaded := readImages(t, &archive)
	if len(pushed) != 5 {
		t.Fatalf("pushed %v", pushed)
	}
	for i, own := range b.VirtualImages() {
		if want := image.In(r.address, own); pushed[i] != want {
			t.Errorf("pushed %s, want %s", pushed[i], want)
		}
		img := must.Value(remote.Image(must.Value(name.NewTag(pushed[i])), remote.WithTransport(r.Client().Transport), must.Value(OpenRegistry(r.address, options)).credentials()))
		must.Succeed(t, validate.Image(img))
		if must.Value(img.ConfigName()) != must.Value(preloaded[own].ConfigName()) {
			t.Errorf("%s has another ID in the registry than in an archive", own)
		}
		for _, l := range must.Value(img.Manifest()).Layers {
			if l.MediaType != types.OCILayer {
				t.Errorf("a layer of %s is %s", own, l.MediaType)
			}
		}
	}

	r.uploads.Store(0)
	if must.Value(r.push(t, options, "one")); r.uploads.Load() != 0 {
		t.Errorf("a second push sent %d blobs", r.uploads.Load())
	}
	if must.Value(r.push(t, options, "two")); r.uploads.Load() != 3 {
		t.Errorf("a new build sent %d blobs, want its layer and two configurations", r.uploads.Load())
	}
}

func TestPushWithDockersLogin(t *testing.T) {
	r := startRegistry(t, (*httptest.Server).StartTLS)
	t.Setenv(registryUsernameVar, "")
	t.Setenv(registryPasswordVar, "")
	_, err := r.push(t, RegistryOptions{CAFile: r.caFile}, "one")
	wantError(t, err, "docker login")

	login := base64.StdEncoding.EncodeToString([]byte(registryUser + ":" + registryPassword))
	config := fmt.Appendf(nil, `{"auths": {%q: {"auth": %q}}}`, r.Listener.Addr(), login)
	must.Succeed(t, os.WriteFile(filepath.Join(os.Getenv("DOCKER_CONFIG"), "config.json"), config, 0o600))
	_, err = r.push(t, RegistryOptions{CAFile: r.caFile}, "one")
	must.Succeed(t, err)
}

func TestPushUsesPlainHTTPOnlyWhenTold(t *testing.T) {
	r := startRegistry(t, (*httptest.Server).Start)
	_, err := r.push(t, RegistryOptions{}, "one")
	if wantError(t, err, "--plain-http"); r.requests.Load() != 0 {
		t.Errorf("%d requests were sent unencrypted", r.requests.Load())
	}
	_, err = r.push(t, RegistryOptions{PlainHTTP: true}, "one")
	must.Succeed(t, err)
}

func TestFailedPushNamesARemedy(t *testing.T) {
	r := startRegistry(t, (*httptest.Server).StartTLS)
	options := RegistryOptions{CAFile: r.caFile}
	_, err := r.push(t, RegistryOptions{}, "one")
	wantError(t, err, "--ca-file")

	t.Setenv(registryPasswordVar, "mistyped")
	_, err = r.push(t, options, "one")
	if wantError(t, err, "Check "+registryUsernameVar); strings.Contains(err.Error(), "mistyped") {
		t.Errorf("the password is in %q", err)
	}

	ctx, cancel := context.WithCancel(t.Context())
	_, err = tinyBundle(t).Push(ctx, must.Value(OpenRegistry(r.address, options)), fakeSlipway(t, "one"), func(string) { cancel() })
	if !errors.Is(err, context.Canceled) {
		t.Errorf("an interrupted push returned %v", err)
	}

	r.Close()
	_, err = r.push(t, options, "one")
	wantError(t, err, "Check the address")
}

func TestLacksNamesWhatIsNotPushed(t *testing.T) {
	r := startRegistry(t, (*httptest.Server).StartTLS)
	options := RegistryOptions{CAFile: r.caFile}
	must.Value(r.push(t, options, "one"))
	missing := must.Value(must.Value(OpenRegistry(r.address, options)).Lacks(t.Context(), []string{image.Virtual, image.Pause}))
	if want := []string{image.In(r.address, image.Pause)}; !slices.Equal(missing, want) {
		t.Errorf("the registry lacks %v, want %v", missing, want)
	}
}

// tellTale is a registry in memory, whose token service repeats the password that it rejects.
type tellTale struct{}

func (tellTale) RoundTrip(request *http.Request) (*http.Response, error) {
	_, password, _ := request.BasicAuth()
	w := httptest.NewRecorder()
	w.Header().Set("WWW-Authenticate", `Bearer realm="https://registry.test/token"`)
	http.Error(w, "wrong password "+password, http.StatusUnauthorized)
	response := w.Result()
	response.Request = request
	return response, nil
}

func TestLacksKeepsThePasswordOutOfItsError(t *testing.T) {
	t.Setenv(registryUsernameVar, registryUser)
	t.Setenv(registryPasswordVar, registryPassword)
	r := must.Value(OpenRegistry("registry.test", RegistryOptions{}))
	r.transport = tellTale{}
	_, err := r.Lacks(t.Context(), []string{image.Virtual})
	if wantError(t, err, "wrong password"); strings.Contains(err.Error(), registryPassword) {
		t.Errorf("the password is in %q", err)
	}
}

func TestOpenRegistry(t *testing.T) {
	t.Setenv(registryUsernameVar, "")
	t.Setenv(registryPasswordVar, "")
	for _, address := range []string{"registry.test", "registry.test/a/b/", "localhost:5000", "[::1]:5000/a"} {
		if r, err := OpenRegistry(address, RegistryOptions{}); err != nil || r.String() != strings.TrimSuffix(address, "/") {
			t.Errorf("%s gives %v, %v", address, r, err)
		}
	}
	for address, want := range map[string]string{
		"":                                 "HOST[:PORT][/PATH]",
		"team/slipway":                     "Docker Hub",
		"https://registry.test":            "no scheme",
		"https://ci:hunter2@registry.test": registryPasswordVar,
		"registry.test/Team":               "lower case",
		"registry.test/team:hunter2":       "no tag",
	} {
		_, err := OpenRegistry(address, RegistryOptions{})
		if wantError(t, err, want); strings.Contains(err.Error(), "hunter2") {
			t.Errorf("the password is in %q", err)
		}
	}
	_, err := OpenRegistry("registry.test", RegistryOptions{CAFile: fileWith(t, "text")})
	wantError(t, err, "no certificate")
	t.Setenv(registryUsernameVar, registryUser)
	_, err = OpenRegistry("registry.test", RegistryOptions{})
	wantError(t, err, "or neither")
}

package keys_test

import (
	"bytes"
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/keyutil"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/pki"
	"slipway.dev/slipway/internal/testkit/must"
	"slipway.dev/slipway/internal/virtual"
	"slipway.dev/slipway/internal/virtual/keys"
)

func authorities(t *testing.T) keys.Files {
	return must.Get(keys.NewAuthorities(v1alpha1.CertificateAuthorities{}, nil))(t)
}

func secretOf(pair pki.Pair) func(string) (map[string][]byte, error) {
	return func(string) (map[string][]byte, error) {
		return map[string][]byte{"tls.crt": pair.Cert, "tls.key": pair.Key}, nil
	}
}

func checkTokenKeys(t *testing.T, files keys.Files) {
	t.Helper()
	private := must.Get(keyutil.ParsePrivateKeyPEM(files[keys.ServiceAccountKey]))(t).(crypto.Signer)
	public := must.Get(keyutil.ParsePublicKeysPEM(files[keys.ServiceAccountPublicKey]))(t)[0]
	if !public.(interface{ Equal(crypto.PublicKey) bool }).Equal(private.Public()) {
		t.Error("tokens are verified with another key than signs them")
	}
}

func TestAGivenAuthorityReplacesOnlyItsOwn(t *testing.T) {
	own, ref := must.Get(pki.NewAuthority("own"))(t), &v1alpha1.SecretReference{Name: "own"}
	all := map[string]v1alpha1.CertificateAuthorities{
		virtual.ServerCA: {ServerRef: ref}, virtual.ClientCA: {ClientRef: ref}, virtual.FrontProxyCA: {FrontProxyRef: ref},
		virtual.EtcdCA: {EtcdServerRef: ref}, virtual.EtcdPeerCA: {EtcdPeerRef: ref},
	}
	for replaced, given := range all {
		files, distinct := must.Get(keys.NewAuthorities(given, secretOf(own)))(t), map[string]bool{}
		for name := range all {
			pair := files.Pair(name)
			if err := pair.CheckAuthority(time.Now()); err != nil || bytes.Equal(pair.Key, own.Key) != (name == replaced) {
				t.Errorf("given %s, %s is the wrong one (%v)", replaced, name, err)
			}
			distinct[string(pair.Key)] = true
		}
		if len(distinct) != len(all) {
			t.Errorf("given %s, two authorities share a key", replaced)
		}
		checkTokenKeys(t, files)
	}
}

func TestAGivenTokenKeyNeedsNoCertificate(t *testing.T) {
	key := must.Get(keyutil.MarshalPrivateKeyToPEM(must.Get(rsa.GenerateKey(rand.Reader, 2048))(t)))(t)
	files := must.Get(keys.NewAuthorities(v1alpha1.CertificateAuthorities{ServiceAccountRef: &v1alpha1.SecretReference{Name: "own"}}, secretOf(pki.Pair{Key: key})))(t)
	if !bytes.Equal(files[keys.ServiceAccountKey], key) {
		t.Error("another key signs the tokens")
	}
	checkTokenKeys(t, files)
}

func TestASecretThatCannotSignIsNamed(t *testing.T) {
	ca, ref := must.Get(pki.NewAuthority("ca"))(t), &v1alpha1.SecretReference{Name: "mine"}
	leaf := must.Get(ca.Issue(keys.Admin().Template(time.Now().Add(time.Hour))))(t)
	for name, c := range map[string]struct {
		given v1alpha1.CertificateAuthorities
		pair  pki.Pair
	}{
		"empty":         {v1alpha1.CertificateAuthorities{ServerRef: ref}, pki.Pair{}},
		"no authority":  {v1alpha1.CertificateAuthorities{ClientRef: ref}, leaf},
		"another's key": {v1alpha1.CertificateAuthorities{EtcdPeerRef: ref}, pki.Pair{Cert: ca.Cert, Key: leaf.Key}},
		"no token key":  {v1alpha1.CertificateAuthorities{ServiceAccountRef: ref}, pki.Pair{Key: ca.Cert}},
	} {
		_, err := keys.NewAuthorities(c.given, secretOf(c.pair))
		if _, unusable := errors.AsType[*keys.UnusableError](err); !unusable || !strings.Contains(err.Error(), "the Secret mine") {
			t.Errorf("%s: got %v", name, err)
		}
		// A failure to read may pass, and so is no refusal.
		down := errors.New("down")
		_, err = keys.NewAuthorities(c.given, func(string) (map[string][]byte, error) { return nil, down })
		if _, unusable := errors.AsType[*keys.UnusableError](err); unusable || !errors.Is(err, down) {
			t.Errorf("%s, unread: got %v", name, err)
		}
	}
}

func TestUsesAndNames(t *testing.T) {
	serve, call := x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth
	for _, c := range []struct {
		request keys.Request
		uses    []x509.ExtKeyUsage
		names   string
	}{
		{keys.Request{}, []x509.ExtKeyUsage{call}, "[] []"},
		{keys.Request{Hosts: []string{"*.a.test", "192.0.2.1", "2001:db8::1"}}, []x509.ExtKeyUsage{serve}, "[*.a.test] [192.0.2.1 2001:db8::1]"},
		{keys.Request{Hosts: []string{"a.test"}, AlsoClient: true}, []x509.ExtKeyUsage{serve, call}, "[a.test] []"},
	} {
		got := c.request.Template(time.Now())
		if names := fmt.Sprint(got.DNSNames, got.IPAddresses); !slices.Equal(got.ExtKeyUsage, c.uses) || names != c.names {
			t.Errorf("%+v: got the uses %v and the names %s", c.request, got.ExtKeyUsage, names)
		}
	}
}

func TestRenewKeepsJustWhatStillServes(t *testing.T) {
	type state struct {
		keys.Request

		held keys.Files
		now  time.Time
	}
	cas := authorities(t)
	for name, c := range map[string]struct {
		change func(*state)
		kept   bool
	}{
		"no change":         {func(*state) {}, true},
		"nearly due":        {func(s *state) { s.now = s.now.Add(keys.Life*2/3 - time.Hour) }, true},
		"due":               {func(s *state) { s.now = s.now.Add(keys.Life*2/3 + time.Hour) }, false},
		"another name":      {func(s *state) { s.Hosts = []string{"b.test", "192.0.2.1"} }, false},
		"another address":   {func(s *state) { s.Hosts = []string{"a.test", "192.0.2.2"} }, false},
		"another user":      {func(s *state) { s.User = "other" }, false},
		"a group less":      {func(s *state) { s.Groups = s.Groups[:1] }, false},
		"another use":       {func(s *state) { s.AlsoClient = true }, false},
		"another authority": {func(s *state) { s.Authority = virtual.ClientCA }, false},
		"a lost key":        {func(s *state) { delete(s.held, "api.key") }, false},
	} {
		// A certificate lists its groups in an order of its own.
		s := state{now: time.Now(), Request: keys.Request{
			Name: "api", Authority: virtual.ServerCA, User: "api", Groups: []string{"writers", "all"}, Hosts: []string{"a.test", "192.0.2.1"},
		}}
		s.held = must.Get(cas.Renew(nil, []keys.Request{s.Request, keys.Admin()}, s.now))(t)
		c.change(&s)
		renewed := must.Get(cas.Renew(s.held, []keys.Request{s.Request}, s.now))(t)
		if kept := bytes.Equal(renewed["api.crt"], s.held["api.crt"]); kept != c.kept {
			t.Errorf("%s: kept is %v", name, kept)
		}
		leaf := must.Get(renewed.Pair("api").Parse())(t)
		if err := leaf.CheckSignatureFrom(must.Get(cas.Pair(s.Authority).Parse())(t)); err != nil || leaf.NotAfter.Sub(s.now) < keys.Life/3 {
			t.Errorf("%s: it ends on %s (%v)", name, leaf.NotAfter, err)
		}
		if names := slices.Sorted(maps.Keys(renewed)); !slices.Equal(names, []string{"api.crt", "api.key"}) {
			t.Errorf("%s: the files are %v", name, names)
		}
	}
	if _, err := (keys.Files{}).Renew(nil, []keys.Request{keys.Admin()}, time.Now()); err == nil || !strings.Contains(err.Error(), "issue admin") {
		t.Errorf("with no authority: got %v", err)
	}
}

func TestTheAdministratorIsFoundInAKubeconfig(t *testing.T) {
	held := must.Get(authorities(t).Renew(nil, []keys.Request{keys.Admin()}, time.Now()))(t)
	pair := held.Pair(keys.Admin().Name)
	file := keys.Kubeconfig("demo", clientcmdapi.Cluster{}, clientcmdapi.AuthInfo{ClientCertificateData: pair.Cert, ClientKeyData: pair.Key})
	if !maps.EqualFunc(keys.AdminIn(file), held, bytes.Equal) {
		t.Error("the pair that was written is not read")
	}
	for _, damaged := range []string{"", "{", "current-context: gone"} {
		if got := keys.AdminIn([]byte(damaged)); len(got) > 0 {
			t.Errorf("%q holds %v", damaged, got)
		}
	}
}

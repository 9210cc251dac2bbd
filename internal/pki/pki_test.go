package pki_test

import (
	"bytes"
	"crypto/x509"
	"crypto/x509/pkix"
	"strings"
	"testing"
	"time"

	"slipway.dev/slipway/internal/pki"
	"slipway.dev/slipway/internal/testkit/must"
)

func server() *x509.Certificate {
	return &x509.Certificate{
		Subject: pkix.Name{CommonName: "web"}, DNSNames: []string{"web.test"},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}, NotAfter: time.Now().Add(24 * time.Hour),
	}
}

func TestAnIssuedCertificateIsTrustedForJustWhatWasAsked(t *testing.T) {
	ca, namesake := must.Get(pki.NewAuthority("ca"))(t), must.Get(pki.NewAuthority("ca"))(t)
	leaf := must.Get(must.Get(ca.Issue(server()))(t).Parse())(t)
	for name, c := range map[string]struct {
		root    pki.Pair
		options x509.VerifyOptions
		trusted bool
	}{
		"its own name":      {ca, x509.VerifyOptions{DNSName: "web.test"}, true},
		"a slow clock":      {ca, x509.VerifyOptions{CurrentTime: time.Now().Add(-30 * time.Minute)}, true},
		"after its end":     {ca, x509.VerifyOptions{CurrentTime: time.Now().Add(25 * time.Hour)}, false},
		"another name":      {ca, x509.VerifyOptions{DNSName: "db.test"}, false},
		"another use":       {ca, x509.VerifyOptions{KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}, false},
		"another authority": {namesake, x509.VerifyOptions{}, false},
	} {
		c.options.Roots = x509.NewCertPool()
		c.options.Roots.AppendCertsFromPEM(c.root.Cert)
		if _, err := leaf.Verify(c.options); (err == nil) != c.trusted {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestEachCertificateHasItsOwnKeyAndSerial(t *testing.T) {
	ca, template := must.Get(pki.NewAuthority("ca"))(t), server()
	first, second := must.Get(ca.Issue(template))(t), must.Get(ca.Issue(template))(t)
	if bytes.Equal(first.Key, second.Key) || must.Get(first.Parse())(t).SerialNumber.Cmp(must.Get(second.Parse())(t).SerialNumber) == 0 {
		t.Error("two certificates share a key or a serial number")
	}
}

func TestCheckAuthority(t *testing.T) {
	ca := must.Get(pki.NewAuthority("ca"))(t)
	leaf := must.Get(ca.Issue(server()))(t)
	for name, c := range map[string]struct {
		pair    pki.Pair
		years   int
		refusal string
	}{
		"new":            {ca, 0, ""},
		"nine years on":  {ca, 9, ""},
		"eleven on":      {ca, 11, "expired on"},
		"no authority":   {leaf, 0, "not that of an authority"},
		"another's key":  {pki.Pair{Cert: ca.Cert, Key: leaf.Key}, 0, "does not match"},
		"no key":         {pki.Pair{Cert: ca.Cert}, 0, "PEM data in key"},
		"no certificate": {pki.Pair{Key: ca.Key}, 0, "PEM data in certificate"},
	} {
		err := c.pair.CheckAuthority(time.Now().AddDate(c.years, 0, 0))
		if (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%s: got %v, want %q", name, err, c.refusal)
		}
	}
	if _, err := (pki.Pair{Cert: ca.Cert}).Issue(server()); err == nil || !strings.Contains(err.Error(), "read the authority") {
		t.Errorf("signing without a key: got %v", err)
	}
}

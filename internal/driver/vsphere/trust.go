package vsphere

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"strings"

	"github.com/vmware/govmomi/vim25/soap"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver"
)

// trust returns the TLS settings that a provider asks for. A thumbprint is a
// pin: unlike govmomi's, it also binds a certificate that an authority vouches for.
func trust(provider *v1alpha1.VSphereProvider) (*tls.Config, error) {
	pinnedOnly := provider.Thumbprint != "" && provider.CABundle == ""
	config := &tls.Config{InsecureSkipVerify: provider.InsecureSkipVerify || pinnedOnly}
	if provider.CABundle != "" {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM([]byte(provider.CABundle)) {
			return nil, driver.Problemf(checkCertificate, "put PEM certificates in it", "spec.provider.vsphere.caBundle holds no certificate")
		}
	}
	if provider.Thumbprint != "" {
		config.VerifyConnection = func(state tls.ConnectionState) error {
			return matchThumbprint(provider.Thumbprint, state.PeerCertificates[0])
		}
	}
	return config, nil
}

func matchThumbprint(want string, certificate *x509.Certificate) error {
	digits := func(thumbprint string) string { return strings.ToUpper(strings.ReplaceAll(thumbprint, ":", "")) }
	got := soap.ThumbprintSHA256(certificate)
	if digits(want) == digits(got) || digits(want) == digits(soap.ThumbprintSHA1(certificate)) {
		return nil
	}
	return driver.Problemf(checkCertificate, "if vCenter's administrator confirms the new one, put it in spec.provider.vsphere.thumbprint",
		"vCenter's certificate has the thumbprint %s, not %s", got, want)
}

// explainDistrust turns a failed verification into a problem, and passes anything else.
func explainDistrust(err error) error {
	failure, ok := errors.AsType[*tls.CertificateVerificationError](err)
	if !ok {
		return err
	}
	return driver.Problemf(checkCertificate, "set spec.provider.vsphere.caBundle, or thumbprint once vCenter's administrator has confirmed it",
		"vCenter's certificate, with the thumbprint %s, is not trusted (%v)", soap.ThumbprintSHA256(failure.UnverifiedCertificates[0]), failure.Err)
}

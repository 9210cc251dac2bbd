package certs

import (
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"slices"
	"time"
)

// clockSkew is how far behind a machine's clock may be.
const clockSkew = 5 * time.Minute

// Reissue signs certificates again, with the same keys and names, to last until
// expires. It leaves out the CAs themselves, and whatever none of the authorities
// has signed: a machine gets nothing that it did not have before.
func Reissue(old Set, authorities []tls.Certificate, expires time.Time) (Set, error) {
	renewed := Set{}
	for path, der := range old {
		leaf, err := x509.ParseCertificate(der)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		i := slices.IndexFunc(authorities, func(ca tls.Certificate) bool { return leaf.CheckSignatureFrom(ca.Leaf) == nil })
		if leaf.IsCA || i < 0 {
			continue
		}
		ca := authorities[i]
		if ca.Leaf.NotAfter.Before(expires) {
			return nil, fmt.Errorf("the CA %q ends on %s, and Slipway does not replace a CA; move to a new cluster",
				ca.Leaf.Subject.CommonName, ca.Leaf.NotAfter.Format(time.DateOnly))
		}
		leaf.SerialNumber, leaf.NotBefore, leaf.NotAfter = nil, time.Now().Add(-clockSkew), expires
		if renewed[path], err = x509.CreateCertificate(rand.Reader, leaf, ca.Leaf, leaf.PublicKey, ca.PrivateKey); err != nil {
			return nil, fmt.Errorf("sign %s: %w", path, err)
		}
	}
	return renewed, nil
}

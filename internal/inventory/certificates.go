package inventory

import (
	"fmt"
	"slices"
	"time"

	"slipway.dev/slipway/internal/render"
)

// ExpireWithin reports whether any machine's certificates end in fewer days than this.
func (ms Machines) ExpireWithin(days int, now time.Time) bool {
	first, ok := ms.FirstToExpire()
	return ok && now.AddDate(0, 0, days).After(first.CertificatesExpire.Time)
}

// NeedsRenewal reports whether the machine is due to be replaced for the age of its certificates.
func (m Machine) NeedsRenewal(now time.Time) bool {
	return Machines{m}.ExpireWithin(render.RenewalDays, now)
}

// FirstToExpire returns the machine whose certificates expire first, if any holds some.
func (ms Machines) FirstToExpire() (Machine, bool) {
	holders := ms.Where(func(m Machine) bool { return m.CertificatesExpire != nil })
	if len(holders) == 0 {
		return Machine{}, false
	}
	return slices.MinFunc(holders, func(a, b Machine) int { return a.CertificatesExpire.Compare(b.CertificatesExpire.Time) }), true
}

// CheckCertificates says so if a machine's certificates have expired.
func (ms Machines) CheckCertificates(cluster string, now time.Time) error {
	if first, ok := ms.FirstToExpire(); ok && first.CertificatesExpire.Time.Before(now) {
		return fmt.Errorf("the certificates of %s expired on %s; run `slipway renew certificates %s`",
			first.Name, first.CertificatesExpire.Format(time.DateOnly), cluster)
	}
	return nil
}

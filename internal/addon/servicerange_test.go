package addon

import (
	"net/netip"
	"testing"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/internal/testkit/must"
)

func TestWhichAddressesMayBeAllocated(t *testing.T) {
	ranges := []networkingv1.ServiceCIDR{
		{Spec: networkingv1.ServiceCIDRSpec{CIDRs: []string{"10.96.0.0/16", "fd00::/112"}}},
		{Spec: networkingv1.ServiceCIDRSpec{CIDRs: []string{"10.98.0.0/16"}}, ObjectMeta: metav1.ObjectMeta{DeletionTimestamp: &metav1.Time{}}},
	}
	for address, want := range map[string]bool{
		"10.96.0.10": true, "10.96.0.0": false, "10.96.255.255": false, "10.97.0.10": false, "10.98.0.10": false,
		"fd00::ffff": true, "fd00::": false, "fd00::1:0": false,
	} {
		must.Equal(t, address, mayBeAllocated(netip.MustParseAddr(address), ranges), want)
	}
	must.Equal(t, "before there is any range", mayBeAllocated(netip.MustParseAddr("10.97.0.10"), nil), true)
}

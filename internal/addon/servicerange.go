package addon

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var (
	outOfRange = regexp.MustCompile(`failed to allocate IP (\S+): the provided network does not match the current range`)

	errRangeUnknown = errors.New("waiting for the API server to learn the range of its Services")
)

// unlessTooEarly returns the refusal of an object, or else a passing error. Until a new API server has
// read its ServiceCIDR, it calls every Service's address invalid, in the words it has for a wrong one.
func unlessTooEarly(ctx context.Context, c client.Reader, refusal error) error {
	found := outOfRange.FindStringSubmatch(refusal.Error())
	if found == nil {
		return refusal
	}
	address, err := netip.ParseAddr(found[1])
	if err != nil {
		return refusal
	}
	ranges := &networkingv1.ServiceCIDRList{}
	switch err := c.List(ctx, ranges); {
	case meta.IsNoMatchError(err):
		return refusal // An older server has its range from the start.
	case err != nil:
		return fmt.Errorf("read the range of the Services: %w", err)
	case mayBeAllocated(address, ranges.Items):
		return errRangeUnknown
	default:
		return refusal
	}
}

func mayBeAllocated(address netip.Addr, ranges []networkingv1.ServiceCIDR) bool {
	holds := func(cidr string) bool {
		prefix, err := netip.ParsePrefix(cidr)
		// Neither end of an IPv4 range is given out, nor the first address of an IPv6 one.
		return err == nil && prefix.Contains(address.Prev()) && prefix.Contains(address) && (address.Is6() || prefix.Contains(address.Next()))
	}
	return len(ranges) == 0 || slices.ContainsFunc(ranges, func(r networkingv1.ServiceCIDR) bool {
		return r.DeletionTimestamp == nil && slices.ContainsFunc(r.Spec.CIDRs, holds)
	})
}

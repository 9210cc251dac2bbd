package hostnet

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"
)

func TestChooseSubnet(t *testing.T) {
	for _, c := range []struct{ wanted, claimed, want string }{
		{"", "", "10.213.0.0/24"},
		{"", "10.213.0.0/24 10.213.1.53/32", "10.213.2.0/24"},
		{"", "10.0.0.0/8", "172.29.0.0/24"},
		{"", "10.0.0.0/8 172.16.0.0/12 192.168.0.0/16", "every subnet"},
		{"10.1.0.0/16", "10.2.0.0/16", "10.1.0.0/16"},
		{"10.1.0.0/16", "10.1.2.0/24", "overlaps 10.1.2.0/24"},
		{"10.1.0.1/16", "", "not an IPv4 range"},
		{"fd00::/24", "", "not an IPv4 range"},
	} {
		var claims []Claim
		for claimed := range strings.FieldsSeq(c.claimed) {
			claims = append(claims, Claim{Range: netip.MustParsePrefix(claimed)})
		}
		subnet, err := ChooseSubnet(c.wanted, claims)
		if err == nil && subnet.String() != c.want || err != nil && (c.want[0] == '1' || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("ChooseSubnet(%q, %s) = %s, %v; want %s", c.wanted, c.claimed, subnet, err, c.want)
		}
	}
}

func TestNextAddressGoesRound(t *testing.T) {
	subnet := netip.MustParsePrefix("10.0.0.0/29")
	var last netip.Addr
	var given []netip.Addr
	for range 5 {
		last, _ = NextAddress(subnet, last, []netip.Addr{netip.MustParseAddr("10.0.0.4")})
		given = append(given, last)
	}
	if got, want := fmt.Sprint(given), "[10.0.0.2 10.0.0.3 10.0.0.5 10.0.0.6 10.0.0.2]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if address, ok := NextAddress(subnet, last, append(given, netip.MustParseAddr("10.0.0.4"))); ok {
		t.Errorf("a full subnet gave %s", address)
	}
}

func TestMachineResolvConf(t *testing.T) {
	const stub = "nameserver 127.0.0.53\noptions edns0\n"
	for want, files := range map[string][]string{
		"nameserver 192.0.2.1\nsearch a b\n": {"# note\nsearch a  b\nnameserver ::1\nnameserver 192.0.2.1", "nameserver 192.0.2.9"},
		"nameserver 192.0.2.9\n":             {stub, "nameserver 192.0.2.9"},
		"nameserver 10.213.0.1\n":            {stub},
	} {
		if got := machineResolvConf(files, netip.MustParseAddr("10.213.0.1")); got != want {
			t.Errorf("%q gave %q, want %q", files, got, want)
		}
	}
}

func TestIptablesChanges(t *testing.T) {
	n := Network{Mark: "slipway-a-1", Bridge: "slw1", APIPort: 6443}
	const (
		in     = "FORWARD -i slw1 -m comment --comment slipway-a-1 -j ACCEPT"
		out    = "FORWARD -o slw1 -m comment --comment slipway-a-1 -j ACCEPT"
		quoted = "-A FORWARD -i slw1 -m comment --comment \"slipway-a-1\" -j ACCEPT\n"
		theirs = "-A FORWARD -i slw2 -m comment --comment slipway-a-12 -j ACCEPT\n"
	)
	for _, c := range []struct{ listing, add, remove string }{
		{"-P INPUT ACCEPT\n-P FORWARD ACCEPT\n", "[]", "[]"},
		{"-P INPUT ACCEPT\n-P FORWARD DROP\n" + theirs, "[[-I " + in + "] [-I " + out + "]]", "[]"},
		{"-P FORWARD DROP\n" + quoted + theirs, "[[-I " + out + "]]", "[[-D " + in + "]]"},
	} {
		if add, remove := fmt.Sprint(n.iptablesAdditions(c.listing)), fmt.Sprint(n.iptablesRemovals(c.listing)); add != c.add || remove != c.remove {
			t.Errorf("%q: adds %s and removes %s, want %s and %s", c.listing, add, remove, c.add, c.remove)
		}
	}
}

// Package netplan is the part of netplan's format with which a VM is told its addresses.
package netplan

import (
	"net/netip"

	"slipway.dev/slipway/internal/driver"
)

// Network is what a netplan file has under "network".
type Network struct {
	Version   int                 `json:"version"`
	Ethernets map[string]Ethernet `json:"ethernets"`
}

// New returns a Network with no interface.
func New() Network { return Network{Version: 2, Ethernets: map[string]Ethernet{}} }

// Ethernet is one interface.
type Ethernet struct {
	Match          Match          `json:"match"`
	Name           string         `json:"set-name,omitempty"`
	DHCP           *bool          `json:"dhcp4,omitempty"`
	DHCPIdentifier string         `json:"dhcp-identifier,omitempty"`
	DHCPOverrides  *DHCPOverrides `json:"dhcp4-overrides,omitempty"`
	Addresses      []netip.Prefix `json:"addresses,omitempty"`
	Routes         []Route        `json:"routes,omitempty"`
	Nameservers    *Nameservers   `json:"nameservers,omitempty"`
}

// Match tells which interface an Ethernet is.
type Match struct {
	MAC string `json:"macaddress"`
}

// DHCPOverrides limit what is taken from a DHCP server.
type DHCPOverrides struct {
	UseRoutes bool `json:"use-routes"`
}

// Route is a static route.
type Route struct {
	To  string     `json:"to"`
	Via netip.Addr `json:"via"`
}

// Nameservers are an interface's DNS servers.
type Nameservers struct {
	Addresses []netip.Addr `json:"addresses"`
}

// Static returns an interface that has a lease's address, default route and name servers.
func Static(mac string, lease driver.Lease) Ethernet {
	card := Ethernet{Match: Match{MAC: mac}, Addresses: []netip.Prefix{lease.Address}}
	if lease.Gateway.IsValid() {
		card.Routes = []Route{{To: "0.0.0.0/0", Via: lease.Gateway}}
	}
	if len(lease.Nameservers) > 0 {
		card.Nameservers = &Nameservers{Addresses: lease.Nameservers}
	}
	return card
}

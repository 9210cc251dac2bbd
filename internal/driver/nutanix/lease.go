package nutanix

import (
	"encoding/json"
	"net"
	"strings"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/driver/netplan"
)

// netplanPath is where cloud-init has put its fallback, DHCP, which the lease replaces.
const netplanPath = "/etc/netplan/50-cloud-init.yaml"

// mac lets the guest tell which interface a lease is for. It is locally administered.
func (id identity) mac() string {
	derived := id.derive("mac")
	derived[0] = derived[0]&0xfc | 0x02
	return net.HardwareAddr(derived[:6]).String()
}

// leaseCommands give a guest its static address. Nutanix puts no network data
// on the config drive, so they run as bootcmd, before anything needs the network.
func leaseCommands(family v1alpha1.OSFamily, mac string, lease driver.Lease) [][]string {
	if family == v1alpha1.OSRedHat {
		add := []string{
			"cloud-init-per", "instance", "slipway-lease",
			"nmcli", "connection", "add", "type", "ethernet", "con-name", "slipway", "ifname", "*", "ethernet.mac-address", mac,
			"connection.autoconnect-priority", "999", "ipv4.method", "manual", "ipv4.addresses", lease.Address.String(),
		}
		if lease.Gateway.IsValid() {
			add = append(add, "ipv4.gateway", lease.Gateway.String())
		}
		if len(lease.Nameservers) > 0 {
			var servers []string
			for _, server := range lease.Nameservers {
				servers = append(servers, server.String())
			}
			add = append(add, "ipv4.dns", strings.Join(servers, ","))
		}
		return [][]string{add, {"nmcli", "connection", "up", "slipway"}}
	}
	return [][]string{
		{"sh", "-c", `umask 077 && printf '%s\n' "$1" >"$0"`, netplanPath, netplanFile(mac, lease)},
		{"netplan", "apply"},
	}
}

func netplanFile(mac string, lease driver.Lease) string {
	network := netplan.New()
	network.Ethernets["primary"] = netplan.Static(mac, lease)
	text, _ := json.Marshal(map[string]netplan.Network{"network": network}) // Its fields always encode.
	return string(text)
}

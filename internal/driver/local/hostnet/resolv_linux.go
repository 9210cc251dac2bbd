package hostnet

import (
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strings"
)

// nameservers returns the servers in a resolv.conf that a machine could reach.
func nameservers(resolvConf string) []netip.Addr {
	var servers []netip.Addr
	for line := range strings.Lines(resolvConf) {
		if fields := strings.Fields(line); len(fields) > 1 && fields[0] == "nameserver" {
			if server, err := netip.ParseAddr(fields[1]); err == nil && server.Is4() && !server.IsLoopback() {
				servers = append(servers, server)
			}
		}
	}
	return servers
}

// machineResolvConf adapts the first of the host's files that names a reachable
// server. With none, it names the bridge: a resolver on the host may listen
// there, and a loopback address would make CoreDNS forward to itself.
func machineResolvConf(hostFiles []string, bridge netip.Addr) string {
	for _, file := range hostFiles {
		var conf strings.Builder
		for _, server := range nameservers(file) {
			fmt.Fprintln(&conf, "nameserver", server)
		}
		if conf.Len() == 0 {
			continue
		}
		for line := range strings.Lines(file) {
			if fields := strings.Fields(line); len(fields) > 1 && slices.Contains([]string{"search", "domain", "options"}, fields[0]) {
				fmt.Fprintln(&conf, strings.Join(fields, " "))
			}
		}
		return conf.String()
	}
	return fmt.Sprintln("nameserver", bridge)
}

// hostResolvConfs returns the host's file, then those where its stub resolvers keep the real servers.
func hostResolvConfs() []string {
	var files []string
	for _, path := range []string{"/etc/resolv.conf", "/run/systemd/resolve/resolv.conf", "/run/NetworkManager/no-stub-resolv.conf"} {
		if content, err := os.ReadFile(path); err == nil {
			files = append(files, string(content))
		}
	}
	return files
}

// ResolvConf returns a machine's /etc/resolv.conf.
func (n Network) ResolvConf() string {
	return machineResolvConf(hostResolvConfs(), GatewayAddress(n.Subnet))
}

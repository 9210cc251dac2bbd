package role

import (
	"slipway.dev/slipway/internal/node/agent"
	"slipway.dev/slipway/internal/node/dns"
	"slipway.dev/slipway/internal/node/etcd"
)

func byName(name string) Main {
	return map[string]Main{
		"agent":   agent.Main,
		"coredns": dns.Main,
		"etcd":    etcd.Main,
	}[name]
}

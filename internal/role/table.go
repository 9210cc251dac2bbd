package role

import (
	"slipway.dev/slipway/internal/driver/local/container"
	"slipway.dev/slipway/internal/driver/local/gateway"
	"slipway.dev/slipway/internal/node/agent"
	"slipway.dev/slipway/internal/node/boot"
	"slipway.dev/slipway/internal/node/dns"
	"slipway.dev/slipway/internal/node/etcd"
	"slipway.dev/slipway/internal/node/seed"
	"slipway.dev/slipway/internal/plane"
)

func byName(name string) Main {
	return map[string]Main{
		"agent":        agent.Main,
		"coredns":      dns.Main,
		"etcd":         etcd.Main,
		"manager":      plane.ManagerMain,
		boot.Role:      boot.Main,
		container.Role: container.Main,
		seed.Role:      seed.Main,
		gateway.Role:   gateway.Main,
	}[name]
}

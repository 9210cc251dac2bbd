package podnet

import (
	"context"
	"fmt"
	"net/netip"

	"sigs.k8s.io/knftables"

	"slipway.dev/slipway/internal/node/agent/netpol"
)

// firewall keeps the node's one nftables table: masquerading and NetworkPolicy.
type firewall struct {
	nft     knftables.Interface
	applied string
}

func newFirewall() (*firewall, error) {
	nft, err := knftables.New(knftables.IPv4Family, "slipway-agent")
	if err != nil {
		return nil, fmt.Errorf("the pod network needs nftables: %w", err)
	}
	return &firewall{nft: nft}, nil
}

// apply replaces all the rules in one transaction, unless they are unchanged.
func (f *firewall) apply(ctx context.Context, clusterRange, nodeRange netip.Prefix, policy netpol.Rules) error {
	tx := f.nft.NewTransaction()
	tx.Add(&knftables.Table{})
	fill := func(chain *knftables.Chain, rules ...string) {
		tx.Add(chain)
		tx.Flush(chain)
		for _, rule := range rules {
			tx.Add(&knftables.Rule{Chain: chain.Name, Rule: rule})
		}
	}
	const replies = "ct state established,related accept"
	fromPod, toPod := "ip saddr "+nodeRange.String(), "ip daddr "+nodeRange.String()

	fill(&knftables.Chain{Name: "pod-ingress"}, policy.Ingress...)
	fill(&knftables.Chain{Name: "pod-egress"}, policy.Egress...)
	// Policies know a pod by its address, so it may use no other.
	fill(hook(knftables.PreroutingHook, knftables.FilterType, knftables.RawPriority),
		`iifname "veth*" fib saddr . iif oif missing drop`)
	// What the node itself sends to a pod passes neither of the next two.
	fill(hook(knftables.ForwardHook, knftables.FilterType, knftables.FilterPriority),
		replies, fromPod+" jump pod-egress", toPod+" jump pod-ingress")
	fill(hook(knftables.InputHook, knftables.FilterType, knftables.FilterPriority),
		replies, `iifname != "lo" `+fromPod+" jump pod-egress")
	fill(hook(knftables.PostroutingHook, knftables.NATType, knftables.SNATPriority+"+10"),
		fmt.Sprintf("%s ip daddr != %s masquerade", fromPod, clusterRange))

	text := tx.String()
	if text == f.applied {
		return nil
	}
	f.applied = ""
	if err := f.nft.Run(ctx, tx); err != nil {
		return fmt.Errorf("writing nftables rules: %w", err)
	}
	f.applied = text
	return nil
}

func hook(at knftables.BaseChainHook, kind knftables.BaseChainType, priority knftables.BaseChainPriority) *knftables.Chain {
	return &knftables.Chain{Name: string(at), Hook: &at, Type: &kind, Priority: &priority}
}

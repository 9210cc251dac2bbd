package hostnet

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"

	"github.com/google/nftables"
	"github.com/google/nftables/binaryutil"
	"github.com/google/nftables/expr"
	"golang.org/x/sys/unix"
)

// EnsureFirewall makes or mends the cluster's rules, then lets the host forward.
func (n Network) EnsureFirewall(ctx context.Context) error {
	if err := n.ensureTable(); err != nil {
		return fmt.Errorf("write the nftables table %s: %w", n.Mark, err)
	}
	if err := n.openIptables(ctx); err != nil {
		return err
	}
	const forwarding = "/proc/sys/net/ipv4/ip_forward"
	if value, _ := os.ReadFile(forwarding); strings.TrimSpace(string(value)) == "1" {
		return nil
	}
	return os.WriteFile(forwarding, []byte("1"), 0)
}

// DeleteFirewall removes the cluster's rules. It needs only the mark.
func (n Network) DeleteFirewall(ctx context.Context) error {
	names, err := tableNames()
	if slices.Contains(names, n.Mark) {
		conn := &nftables.Conn{}
		conn.DelTable(n.table())
		if err = conn.Flush(); err != nil {
			err = fmt.Errorf("delete the nftables table %s: %w", n.Mark, err)
		}
	}
	return errors.Join(err, n.closeIptables(ctx))
}

func tableNames() ([]string, error) {
	tables, err := new(nftables.Conn).ListTablesOfFamily(nftables.TableFamilyIPv4)
	if err != nil {
		return nil, fmt.Errorf("list the nftables tables: %w", err)
	}
	var names []string
	for _, table := range tables {
		names = append(names, table.Name)
	}
	return names, nil
}

func (n Network) table() *nftables.Table {
	return &nftables.Table{Family: nftables.TableFamilyIPv4, Name: n.Mark}
}

type (
	rule  = []expr.Any
	chain struct {
		*nftables.Chain
		rules []rule
	}
)

func (n Network) chains(table *nftables.Table) []chain {
	const is, isNot = expr.CmpOpEq, expr.CmpOpNeq
	var (
		own      = n.Bridge + "\x00" // Without the NUL, a name matches as a prefix.
		fromOwn  = link(expr.MetaKeyIIFNAME, is, own)
		toOwn    = link(expr.MetaKeyOIFNAME, is, own)
		gateway  = netip.PrefixFrom(GatewayAddress(n.Subnet), 32)
		accept   = rule{&expr.Verdict{Kind: expr.VerdictAccept}}
		drop     = rule{&expr.Verdict{Kind: expr.VerdictDrop}}
		reject   = rule{&expr.Reject{Type: unix.NFT_REJECT_ICMP_UNREACH, Code: 3}} // port unreachable
		when     = slices.Concat[rule]
		filter   = nftables.ChainTypeFilter
		priority = nftables.ChainPriorityFilter
	)
	return []chain{
		{&nftables.Chain{Table: table, Name: "forward", Type: filter, Hooknum: nftables.ChainHookForward, Priority: priority}, []rule{
			// br_netfilter shows this hook the traffic between nodes, pods' included.
			when(fromOwn, toOwn, accept),
			// Dropped, because a rejection would itself be routed to a pod's address.
			when(fromOwn, source(isNot, n.Subnet), drop),
			when(fromOwn, destination(is, n.Pods), reject),
			when(fromOwn, destination(is, n.Services), reject),
			when(toOwn, answers(), accept),
			when(toOwn, link(expr.MetaKeyIIFNAME, is, bridgePrefix), destination(is, n.Subnet), accept),
			when(toOwn, drop),
		}},
		{&nftables.Chain{Table: table, Name: "input", Type: filter, Hooknum: nftables.ChainHookInput, Priority: priority}, []rule{
			// The host's answer to a pod's address would leave by the default route.
			when(fromOwn, source(isNot, n.Subnet), drop),
			// Linux answers for any of its addresses on any link.
			when(destination(is, gateway), link(expr.MetaKeyIIFNAME, isNot, bridgePrefix), link(expr.MetaKeyIIFNAME, isNot, "lo\x00"), drop),
		}},
		{&nftables.Chain{Table: table, Name: "postrouting", Type: nftables.ChainTypeNAT, Hooknum: nftables.ChainHookPostrouting, Priority: nftables.ChainPriorityNATSource}, []rule{
			when(source(is, n.Subnet), link(expr.MetaKeyOIFNAME, isNot, bridgePrefix), link(expr.MetaKeyOIFNAME, isNot, "lo\x00"), rule{&expr.Masq{}}),
		}},
	}
}

// ensureTable replaces the table in one transaction, unless it is whole.
func (n Network) ensureTable() error {
	conn, table := &nftables.Conn{}, n.table()
	chains := n.chains(table)
	if !slices.ContainsFunc(chains, func(c chain) bool {
		rules, err := conn.GetRules(table, c.Chain)
		return err != nil || len(rules) != len(c.rules)
	}) {
		return nil
	}
	conn.AddTable(table)
	conn.FlushTable(table)
	for _, c := range chains {
		conn.AddChain(c.Chain)
		for _, r := range c.rules {
			conn.AddRule(&nftables.Rule{Table: table, Chain: c.Chain, Exprs: r})
		}
	}
	return conn.Flush()
}

func link(key expr.MetaKey, op expr.CmpOp, name string) rule {
	return rule{&expr.Meta{Key: key, Register: 1}, &expr.Cmp{Op: op, Register: 1, Data: []byte(name)}}
}

func source(op expr.CmpOp, prefix netip.Prefix) rule      { return addressAt(12, op, prefix) }
func destination(op expr.CmpOp, prefix netip.Prefix) rule { return addressAt(16, op, prefix) }

func addressAt(headerOffset uint32, op expr.CmpOp, prefix netip.Prefix) rule {
	return rule{
		&expr.Payload{DestRegister: 1, Base: expr.PayloadBaseNetworkHeader, Offset: headerOffset, Len: 4},
		masked(net.CIDRMask(prefix.Bits(), 32)),
		&expr.Cmp{Op: op, Register: 1, Data: prefix.Masked().Addr().AsSlice()},
	}
}

// answers matches packets of connections that the other side began.
func answers() rule {
	return rule{
		&expr.Ct{Key: expr.CtKeySTATE, Register: 1},
		masked(binaryutil.NativeEndian.PutUint32(expr.CtStateBitESTABLISHED | expr.CtStateBitRELATED)),
		&expr.Cmp{Op: expr.CmpOpNeq, Register: 1, Data: make([]byte, 4)},
	}
}

func masked(mask []byte) expr.Any {
	return &expr.Bitwise{SourceRegister: 1, DestRegister: 1, Len: 4, Mask: mask, Xor: make([]byte, 4)}
}

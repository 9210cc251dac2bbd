package vm

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"syscall"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/placement"
	"slipway.dev/slipway/internal/preflight"
	"slipway.dev/slipway/internal/spec"
	"slipway.dev/slipway/internal/vmimage"
)

// The names of the checks. Users skip checks by them, so they never change.
const (
	checkEndpoint    = "endpoint"
	checkAddressPool = "address-pool"
	checkRouteBack   = "route-back"
	checkBootData    = "boot-data"
)

// Check adds the addresses to what the platform checks.
func (d *Driver) Check(ctx context.Context, cluster *v1alpha1.Cluster) preflight.Findings {
	probed := make(chan preflight.Findings, 1)
	go func() { probed <- d.probeEndpoint(ctx, cluster) }()
	return slices.Concat(d.Platform.Check(ctx, cluster), judgePools(&cluster.Spec), judgeEndpoint(&cluster.Spec), <-probed)
}

func judgeEndpoint(s *v1alpha1.ClusterSpec) (f preflight.Findings) {
	if s.ControlPlane.LoadBalancer != v1alpha1.LoadBalancerBuiltin || spec.VirtualIP(s).IsGlobalUnicast() {
		return nil
	}
	f.Addf(checkEndpoint, "give a free IPv4 address on the control plane's subnet, and put DNS names in certSANs; or set loadBalancer: external",
		"the endpoint %s cannot be a virtual IP", s.ControlPlane.Endpoint)
	return f
}

// probeEndpoint finds a virtual IP that somebody else has, or a name that leads nowhere.
func (d *Driver) probeEndpoint(ctx context.Context, cluster *v1alpha1.Cluster) (f preflight.Findings) {
	if cluster.Status.Endpoint != "" {
		return nil
	}
	host, _ := spec.Endpoint(&cluster.Spec)
	if cluster.Spec.ControlPlane.LoadBalancer != v1alpha1.LoadBalancerBuiltin {
		if _, err := net.DefaultResolver.LookupHost(ctx, host); err != nil {
			f.Addf(checkEndpoint, "add the load balancer to DNS, or give its address", "the endpoint has no address: %v", err)
		}
		return f
	}
	if !spec.VirtualIP(&cluster.Spec).IsGlobalUnicast() {
		return nil
	}
	conn, err := (&net.Dialer{Timeout: time.Second}).DialContext(ctx, "tcp", cluster.Spec.ControlPlane.Endpoint)
	if err == nil {
		conn.Close()
	} else if !errors.Is(err, syscall.ECONNREFUSED) {
		return nil
	}
	// An earlier attempt's machine may hold it. If that cannot be told, the platform's check says why.
	if own, err := d.List(ctx, driver.OwnerOf(cluster)); err != nil || len(own) > 0 {
		return nil
	}
	f.Addf(checkEndpoint, "choose an address that nothing has, outside the DHCP range; or set loadBalancer: external if this is your load balancer",
		"something already answers at %s", host)
	return f
}

func judgePools(s *v1alpha1.ClusterSpec) (f preflight.Findings) {
	needed := map[string]int{}
	for _, group := range spec.MachineGroups(s) {
		needed[group.Machine.AddressPool] += group.Most
	}
	host, _ := spec.Endpoint(s)
	endpoint, _ := netip.ParseAddr(host) // No pool has a DNS name.
	for _, listed := range s.Network.AddressPools {
		pool := placement.Pool(listed)
		if pool.Has(endpoint) {
			f.Addf(checkEndpoint, "take it out of the pool, or choose another", "the endpoint %s is in the address pool %s", host, pool.Name)
		}
		if virtual := spec.VirtualIP(s); virtual.IsValid() && pool.Name == s.ControlPlane.Machine.AddressPool && !pool.Subnet().Contains(virtual) {
			f.Addf(checkEndpoint, "choose one in that subnet, or set loadBalancer: external",
				"the virtual IP %s is outside the control plane's subnet %s", virtual, pool.Subnet())
		}
		if taken := overlap(s, pool.Subnet()); taken != "" {
			f.Addf(checkAddressPool, "choose other ranges in spec.network", "the subnet %s of the pool %s overlaps %s", pool.Subnet(), pool.Name, taken)
		}
		size := 0
		for range pool.Free([]netip.Addr{endpoint}) {
			if size++; size >= needed[pool.Name] {
				break
			}
		}
		if size < needed[pool.Name] {
			f.Addf(checkAddressPool, "add addresses, or lower the counts or maxSurge",
				"the pool %s has %d addresses, and its groups need %d, those of a rollout included", pool.Name, size, needed[pool.Name])
		}
	}
	return f
}

// overlap names the cluster's own range that would hide a subnet from its nodes.
func overlap(s *v1alpha1.ClusterSpec, subnet netip.Prefix) string {
	ranges := [][2]string{{"pod", s.Network.Pods}, {"service", s.Network.Services}}
	i := slices.IndexFunc(ranges, func(r [2]string) bool {
		prefix, err := netip.ParsePrefix(r[1])
		return err == nil && prefix.Overlaps(subnet)
	})
	if i < 0 {
		return ""
	}
	return fmt.Sprintf("the %s range %s", ranges[i][0], ranges[i][1])
}

// CheckRouteBack finds what would keep VMs from fetching Slipway's image from this computer.
// Only a VM can prove that nothing on the way stops it.
func CheckRouteBack(cluster *v1alpha1.Cluster) (f preflight.Findings) {
	const remedy = "run the command where the VMs can reach it, or set " + vmimage.AddressVar + " to a host:port that leads here"
	post, err := vmimage.PostFor(cluster)
	if err != nil {
		f.Addf(checkRouteBack, remedy, "%v", err)
		return f
	}
	if own, err := netip.ParseAddrPort(post.Advertised); err == nil {
		if taken := overlap(&cluster.Spec, netip.PrefixFrom(own.Addr(), own.Addr().BitLen())); taken != "" {
			f.Addf(checkRouteBack, "choose other ranges in spec.network",
				"this computer's address %s lies in %s, so no node could answer it", own.Addr(), taken)
		}
	}
	return f
}

package translate

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// The most that a pod's dnsConfig may hold.
const (
	maxNameservers = 3
	maxSearches    = 32
)

// usesClusterDNS reports whether a pod asks the tenant's DNS.
func usesClusterDNS(spec *corev1.PodSpec) bool {
	switch spec.DNSPolicy {
	case corev1.DNSNone, corev1.DNSDefault:
		return false
	case corev1.DNSClusterFirstWithHostNet:
		return true
	}
	return !spec.HostNetwork
}

func (t Tenant) setDNS(spec *corev1.PodSpec, namespace, server string) error {
	if !usesClusterDNS(spec) {
		if spec.DNSPolicy != corev1.DNSNone {
			spec.DNSPolicy = corev1.DNSDefault
		}
		return nil
	}
	if server == "" {
		return Refuse(ReasonWaiting, "Service %s has no address on the host yet", DNSService)
	}
	config := &corev1.PodDNSConfig{
		Nameservers: []string{server},
		Searches:    []string{namespace + ".svc." + t.DNSDomain, "svc." + t.DNSDomain, t.DNSDomain},
	}
	if own := spec.DNSConfig; own != nil {
		config.Nameservers = union(config.Nameservers, own.Nameservers, maxNameservers)
		config.Searches = union(config.Searches, own.Searches, maxSearches)
		config.Options = own.Options
	}
	if !slices.ContainsFunc(config.Options, func(option corev1.PodDNSConfigOption) bool { return option.Name == "ndots" }) {
		config.Options = append(config.Options, corev1.PodDNSConfigOption{Name: "ndots", Value: new("5")})
	}
	spec.DNSPolicy, spec.DNSConfig = corev1.DNSNone, config
	return nil
}

func union(first, more []string, limit int) []string {
	for _, entry := range more {
		if len(first) < limit && !slices.Contains(first, entry) {
			first = append(first, entry)
		}
	}
	return first
}

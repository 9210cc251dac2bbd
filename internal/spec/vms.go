package spec

import (
	"net"
	"net/netip"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/util/intstr"

	"slipway.dev/slipway/api/v1alpha1"
)

// LoginRef returns the Secret that holds a defaulted provider's login, or nil if it needs none.
func LoginRef(p v1alpha1.Provider) *v1alpha1.SecretReference {
	switch {
	case p.VSphere != nil:
		return p.VSphere.CredentialsRef
	case p.Nutanix != nil:
		return p.Nutanix.CredentialsRef
	default:
		return nil
	}
}

// SamePlace reports whether two providers would see the same machines.
func SamePlace(a, b v1alpha1.Provider) bool {
	c := &checker{}
	c.providerUpdate(a, b)
	return len(c.errs) == 0
}

// Endpoint splits a valid spec's endpoint.
func Endpoint(s *v1alpha1.ClusterSpec) (host string, port int32) {
	host, text, _ := net.SplitHostPort(s.ControlPlane.Endpoint)
	number, _ := strconv.ParseUint(text, 10, 16)
	return host, int32(number)
}

// VirtualIP returns the address that Slipway keeps on a control-plane machine. It is invalid if there is none.
func VirtualIP(s *v1alpha1.ClusterSpec) netip.Addr {
	host, _ := Endpoint(s)
	if address, err := netip.ParseAddr(host); err == nil && address.Is4() && s.ControlPlane.LoadBalancer == v1alpha1.LoadBalancerBuiltin {
		return address
	}
	return netip.Addr{}
}

// FailureDomains returns the names of those that a group is spread over.
func FailureDomains(s *v1alpha1.ClusterSpec, group string) []string {
	if group == v1alpha1.ControlPlaneGroup {
		if named := s.ControlPlane.FailureDomains; len(named) > 0 {
			return named
		}
		return failureDomainNames(s.Provider)
	}
	if i := slices.IndexFunc(s.Workers, func(w v1alpha1.WorkerGroup) bool { return w.Name == group }); i >= 0 {
		return s.Workers[i].FailureDomains
	}
	return nil
}

// MachineGroup is what the control plane, external etcd and a worker group have in common.
type MachineGroup struct {
	Name    string
	Machine v1alpha1.Machine
	// Most is how many machines it may have at once, in a rollout or under an autoscaler.
	Most int
}

// MachineGroups returns the groups of a defaulted spec, the control plane first.
func MachineGroups(s *v1alpha1.ClusterSpec) []MachineGroup {
	all := []MachineGroup{{v1alpha1.ControlPlaneGroup, s.ControlPlane.Machine, withSurge(*s.ControlPlane.Count, s.ControlPlane.Rollout)}}
	if s.Etcd != nil {
		all = append(all, MachineGroup{v1alpha1.EtcdGroup, s.Etcd.Machine, int(*s.Etcd.Count) + 1})
	}
	for _, w := range s.Workers {
		count := *w.Count
		if w.Autoscaling != nil {
			count = w.Autoscaling.MaxCount
		}
		all = append(all, MachineGroup{w.Name, w.Machine, withSurge(count, w.Rollout)})
	}
	return all
}

func withSurge(count int32, rollout v1alpha1.Rollout) int {
	surge, _ := intstr.GetScaledValueFromIntOrPercent(rollout.MaxSurge, int(count), true) // The spec is valid.
	return int(count) + min(surge, int(count))
}

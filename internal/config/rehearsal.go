package config

import (
	"fmt"
	"net"
	"slices"
	"strings"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/config/source"
	"slipway.dev/slipway/internal/spec"
)

// rehearse keeps a cluster's shape, and leaves out all that could touch the real one.
func rehearse(c source.Cluster, provider v1alpha1.ProviderName) {
	s, was := &c.Spec, c.Spec.Provider.Name()
	var leftOut []string
	leave := func(isSet bool, what string) {
		if isSet && !slices.Contains(leftOut, what) {
			leftOut = append(leftOut, what)
		}
	}
	leave(s.GitOps != nil, "GitOps")
	leave(s.Management.Cluster != "", "the management cluster "+s.Management.Cluster)
	leave(s.Management.Mode == v1alpha1.ManagementSelf, "self-management")
	s.GitOps, s.Management = nil, v1alpha1.Management{Mode: v1alpha1.ManagementEmbedded}

	endpoint := rehearsalEndpoint(s.ControlPlane.Endpoint, was)
	leave(endpoint != s.ControlPlane.Endpoint, "the endpoint "+spec.Redact(s.ControlPlane.Endpoint))
	s.ControlPlane.Endpoint = endpoint

	if was != provider {
		leave(s.Provider.Docker != nil && s.Provider.Docker.Subnet != "" || s.Provider.Local != nil && s.Provider.Local.Subnet != "", "the subnet")
		s.Provider = emptyProvider(provider)
	}
	if !spec.MakesContainers(was) {
		leave(spec.MakesVMs(was), "the "+string(was)+" and VM settings")
		leave(!spec.MakesVMs(was), "the virtual cluster's host settings")
		leaveHostSettings(s)
	}
	if was == provider && len(leftOut) == 0 {
		return
	}
	forgetIdentity(c.Cluster)
	message := "rehearsal: --provider " + string(provider) + " runs this " + string(was) + " cluster on this computer, with the embedded management plane"
	if len(leftOut) > 0 {
		message += "; left out: " + strings.Join(leftOut, ", ")
	}
	if cpus := &s.ControlPlane.Machine.CPUs; *cpus > 0 && *cpus < spec.ControlPlaneCPUs {
		*cpus = spec.ControlPlaneCPUs
		message += fmt.Sprintf("; the control plane gets %d CPUs", *cpus)
	}
	c.Locate("spec.provider").Notef("%s", message)
}

func rehearsalEndpoint(endpoint string, was v1alpha1.ProviderName) string {
	host, port, err := net.SplitHostPort(endpoint)
	if err != nil {
		host, port = endpoint, "0"
	}
	switch {
	case host == "localhost" || net.ParseIP(host).IsLoopback():
		return endpoint
	case endpoint != "" && spec.MakesContainers(was):
		return net.JoinHostPort("127.0.0.1", port) // The port is one of this computer's already.
	default:
		return ""
	}
}

func leaveHostSettings(s *v1alpha1.ClusterSpec) {
	s.ControlPlane.LoadBalancer, s.ControlPlane.FailureDomains, s.Network.AddressPools = "", nil, nil
	for i := range s.Workers {
		s.Workers[i].FailureDomains = nil
	}
	for _, m := range machines(s) {
		*m = v1alpha1.Machine{CPUs: m.CPUs, Memory: m.Memory, Disk: m.Disk, CABundle: m.CABundle, Mounts: m.Mounts}
	}
}

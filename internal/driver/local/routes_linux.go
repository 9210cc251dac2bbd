package local

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/driver/local/gateway"
	"slipway.dev/slipway/internal/driver/local/hostnet"
)

const (
	// apiPort is kube-apiserver's port on a machine, and the gateway's on the bridge.
	apiPort = 6443
	// apiRoute names the port of spec.controlPlane.endpoint.
	apiRoute = "api"
)

// port is a port of this computer that leads to a group's machines.
type port struct {
	// Route is made of all that the spec says of the port, so a changed mapping is a new route.
	Route string `json:"route"`
	v1alpha1.GroupPortMapping
	// Bound is the port that the gateway last had open. It is the picked one if HostPort is 0.
	Bound int32 `json:"bound,omitempty"`
}

func (p port) udp() bool { return p.Protocol == corev1.ProtocolUDP }

func (p port) address() string {
	return gateway.Address(p.HostAddress, int(cmp.Or(p.Bound, p.HostPort)))
}

// everywhere reports whether the port listens on every address, the bridge's included.
func (p port) everywhere() bool { return p.HostAddress == "0.0.0.0" || p.HostAddress == "::" }

// field is where the spec asks for the port.
func (p port) field() string {
	if p.Route == apiRoute {
		return "spec.controlPlane.endpoint"
	}
	return "the portMappings of " + p.Group
}

// portsOf returns a spec's ports, the API's first.
func portsOf(spec *v1alpha1.ClusterSpec) ([]port, error) {
	host, portText, splitErr := net.SplitHostPort(spec.ControlPlane.Endpoint)
	number, parseErr := strconv.ParseUint(portText, 10, 16)
	if splitErr != nil || parseErr != nil || host == "" {
		return nil, fmt.Errorf("spec.controlPlane.endpoint %q is not host:port", spec.ControlPlane.Endpoint)
	}
	ports := []port{{Route: apiRoute, GroupPortMapping: v1alpha1.GroupPortMapping{
		Group:       v1alpha1.ControlPlaneGroup,
		PortMapping: v1alpha1.PortMapping{HostAddress: host, HostPort: int32(number), MachinePort: apiPort, Protocol: corev1.ProtocolTCP},
	}}}
	add := func(group string, mappings []v1alpha1.PortMapping) {
		for _, m := range mappings {
			route := fmt.Sprintf("%s %s to %s:%d", m.Protocol, gateway.Address(m.HostAddress, int(m.HostPort)), group, m.MachinePort)
			for slices.ContainsFunc(ports, func(p port) bool { return p.Route == route }) {
				route += " again"
			}
			ports = append(ports, port{Route: route, GroupPortMapping: v1alpha1.GroupPortMapping{Group: group, PortMapping: m}})
		}
	}
	add(v1alpha1.ControlPlaneGroup, spec.ControlPlane.PortMappings)
	for _, workers := range spec.Workers {
		add(workers.Name, workers.PortMappings)
	}
	return ports, nil
}

// keepPicked gives each wanted port the number that it had before.
func keepPicked(wanted, before []port) []port {
	for i, p := range wanted {
		if j := slices.IndexFunc(before, func(old port) bool { return old.Route == p.Route && old.GroupPortMapping == p.GroupPortMapping }); j >= 0 {
			wanted[i].Bound = cmp.Or(before[j].Bound, p.Bound)
		}
	}
	return wanted
}

// askAgain gives the ports that are left to be picked the numbers that a restored cluster had.
func askAgain(wanted []port, cluster *v1alpha1.Cluster) []port {
	earlier := driver.EarlierPorts(cluster)
	for i, p := range wanted {
		if p.HostPort != 0 {
			continue
		}
		if p.Route == apiRoute {
			_, text, _ := net.SplitHostPort(earlier.Published)
			number, _ := strconv.ParseUint(text, 10, 16)
			wanted[i].Bound = int32(number)
		} else if i <= len(earlier.PortMappings) {
			// The mappings are in the spec's order, after the API's port.
			had := earlier.PortMappings[i-1]
			if p.HostPort = had.HostPort; p.GroupPortMapping == had {
				wanted[i].Bound = had.HostPort
			}
		}
	}
	return wanted
}

func bridgeEndpoint(subnet netip.Prefix) netip.AddrPort {
	return netip.AddrPortFrom(hostnet.GatewayAddress(subnet), apiPort)
}

func routesOf(stored networkRecord, instances []driver.Instance) []gateway.Route {
	var routes []gateway.Route
	for _, p := range stored.Ports {
		route := gateway.Route{Name: p.Route, UDP: p.udp(), Listen: []string{p.address()}}
		if p.Route == apiRoute {
			route.HealthPath = "/readyz"
			if !p.everywhere() || p.HostPort != apiPort {
				route.Listen = append(route.Listen, bridgeEndpoint(stored.Subnet).String())
			}
		}
		for _, instance := range instances {
			if instance.Group == p.Group && instance.Running {
				route.Backends = append(route.Backends, gateway.Backend{
					Address: netip.AddrPortFrom(instance.Address, uint16(p.MachinePort)),
					Leaving: slices.Contains(stored.Leaving, instance.Name),
				})
			}
		}
		routes = append(routes, route)
	}
	return routes
}

// recordBindings notes the ports that opened, and returns an error that names the others.
func recordBindings(ports []port, subnet netip.Prefix, bindings gateway.Bindings) error {
	var problems []error
	for i, p := range ports {
		for j, binding := range bindings[p.Route] {
			switch {
			case j > 0 && binding.Error != "":
				problems = append(problems, fmt.Errorf("the nodes cannot be given the API at %s (%s): %s", bridgeEndpoint(subnet), binding.Error, apiPortRemedy))
			case j > 0:
			case binding.InUse:
				problems = append(problems, fmt.Errorf("%s port %s, for %s, is in use: stop the program that has it, or choose another port", p.Protocol, p.address(), p.field()))
			case binding.Error != "":
				problems = append(problems, fmt.Errorf("%s: %s must name an address of this computer", binding.Error, p.field()))
			default:
				ports[i].Bound = int32(binding.Port)
			}
		}
	}
	return errors.Join(problems...)
}

func describeNetwork(subnet netip.Prefix, ports []port) driver.Network {
	api := ports[0]
	if api.everywhere() {
		api.HostAddress = "127.0.0.1"
	}
	network := driver.Network{Subnet: subnet, Endpoint: bridgeEndpoint(subnet), Published: api.address()}
	for _, p := range ports[1:] {
		p.HostPort = p.Bound
		network.PortMappings = append(network.PortMappings, p.GroupPortMapping)
	}
	return network
}

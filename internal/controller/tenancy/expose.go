package tenancy

import (
	"cmp"
	"context"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/inventory"
	"slipway.dev/slipway/internal/virtual/objects"
)

// expose comes before the pods, whose certificates and kubeconfigs name the Service's address.
func (r *reconciler) expose(ctx context.Context, s *scope) (err error) {
	service := s.in.APIService()
	if err := r.apply(ctx, s, service); err != nil {
		return err
	}
	if err := r.client.Get(ctx, client.ObjectKeyFromObject(service), service); err != nil {
		return err
	}
	if s.in.APIAddress, err = netip.ParseAddr(service.Spec.ClusterIP); err != nil {
		return err
	}
	var pending string
	s.endpoint, pending = endpointOf(s.in.Cluster, service, s.hostNodes)
	s.in.Published, _, _ = net.SplitHostPort(s.endpoint)
	s.wait(v1alpha1.ReadyCondition, pending)
	return nil
}

func (s *scope) internalEndpoint() string {
	return netip.AddrPortFrom(s.in.APIAddress, objects.ServicePort).String()
}

// endpointOf returns where users reach the API, or else what that waits for.
func endpointOf(cluster *v1alpha1.Cluster, service *corev1.Service, nodes []corev1.Node) (endpoint, pending string) {
	if own := cluster.Spec.ControlPlane.Endpoint; own != "" {
		return own, ""
	}
	expose, host, port := cluster.Spec.Provider.Virtual.Expose, service.Spec.ClusterIP, int32(objects.ServicePort)
	switch expose.Type {
	case v1alpha1.ExposeIngress:
		// A name with a wildcard comes last, and any label does in its place.
		hosts := objects.IngressHosts(cluster)
		host = hosts[max(0, slices.IndexFunc(hosts, func(name string) bool { return !strings.HasPrefix(name, "*") }))]
		host = strings.Replace(host, "*", cluster.Name, 1)
	case v1alpha1.ExposeLoadBalancer:
		if len(service.Status.LoadBalancer.Ingress) == 0 {
			return "", "the host has given the Service " + service.Name + " no address; if it has no load balancer, expose the cluster by NodePort"
		}
		balancer := service.Status.LoadBalancer.Ingress[0]
		host, port = cmp.Or(balancer.Hostname, balancer.IP), cmp.Or(expose.Port, port)
	case v1alpha1.ExposeNodePort:
		was, _, _ := net.SplitHostPort(cluster.Status.Endpoint)
		if host, port = nodeAddress(nodes, was), service.Spec.Ports[0].NodePort; host == "" {
			return "", "no node of the host has an address"
		}
	}
	return net.JoinHostPort(host, strconv.Itoa(int(port))), ""
}

// nodeAddress keeps the address that is in users' kubeconfigs while its node is Ready.
func nodeAddress(nodes []corev1.Node, was string) (best string) {
	bestRank := -1
	for _, node := range nodes {
		for _, address := range node.Status.Addresses {
			if address.Type != corev1.NodeExternalIP && address.Type != corev1.NodeInternalIP {
				continue
			}
			rank := 0
			for _, isBetter := range []bool{inventory.ReadyCondition(&node).Status == corev1.ConditionTrue, address.Address == was, address.Type == corev1.NodeExternalIP} {
				if rank *= 2; isBetter {
					rank++
				}
			}
			if rank > bestRank || rank == bestRank && address.Address < best {
				best, bestRank = address.Address, rank
			}
		}
	}
	return best
}

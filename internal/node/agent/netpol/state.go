// Package netpol compiles NetworkPolicies to nftables rules for one node.
package netpol

import (
	"cmp"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// State is what a node's rules depend on.
type State struct {
	// PodRange holds the addresses of this node's pods.
	PodRange   netip.Prefix
	Namespaces []*corev1.Namespace
	// Pods are those of the whole cluster.
	Pods     []*corev1.Pod
	Policies []*networkingv1.NetworkPolicy
}

// TrimPod returns a pod with only the fields that Compile reads, as every node caches every pod.
func TrimPod(pod *corev1.Pod) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:         pod.Namespace,
			Name:              pod.Name,
			Labels:            pod.Labels,
			ResourceVersion:   pod.ResourceVersion,
			CreationTimestamp: pod.CreationTimestamp,
		},
		Spec:   corev1.PodSpec{HostNetwork: pod.Spec.HostNetwork, Containers: []corev1.Container{{Ports: containerPorts(pod)}}},
		Status: corev1.PodStatus{Phase: pod.Status.Phase, PodIPs: pod.Status.PodIPs},
	}
}

func containerPorts(pod *corev1.Pod) []corev1.ContainerPort {
	var ports []corev1.ContainerPort
	for _, container := range pod.Spec.Containers {
		ports = append(ports, container.Ports...)
	}
	for _, container := range pod.Spec.InitContainers {
		if sidecar := container.RestartPolicy != nil && *container.RestartPolicy == corev1.ContainerRestartPolicyAlways; sidecar {
			ports = append(ports, container.Ports...)
		}
	}
	return ports
}

// endpoint is a pod that holds an address of the pod network.
type endpoint struct {
	*corev1.Pod
	address netip.Addr
}

// endpointsOf returns the endpoints in order of address. An address that two
// pods still claim belongs to the newer.
func endpointsOf(pods []*corev1.Pod) []endpoint {
	var endpoints []endpoint
	for _, pod := range pods {
		if pod.Spec.HostNetwork || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
			continue
		}
		for _, ip := range pod.Status.PodIPs {
			if address, err := netip.ParseAddr(ip.IP); err == nil && address.Is4() {
				endpoints = append(endpoints, endpoint{pod, address})
			}
		}
	}
	slices.SortFunc(endpoints, func(a, b endpoint) int {
		return cmp.Or(a.address.Compare(b.address), b.CreationTimestamp.Compare(a.CreationTimestamp.Time), compareNames(a, b))
	})
	return slices.CompactFunc(endpoints, func(a, b endpoint) bool { return a.address == b.address })
}

func compareNames[T metav1.Object](a, b T) int {
	return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
}

func filter(endpoints []endpoint, keep func(endpoint) bool) []endpoint {
	var kept []endpoint
	for _, e := range endpoints {
		if keep(e) {
			kept = append(kept, e)
		}
	}
	return kept
}

// selectorOf treats an absent selector as selecting all, and an invalid one as selecting nothing.
func selectorOf(selector *metav1.LabelSelector) labels.Selector {
	if selector == nil {
		return labels.Everything()
	}
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return labels.Nothing()
	}
	return parsed
}

package translate

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
)

const (
	// These note what the agent put on a Node, so that it takes away nothing else.
	labelsAnnotation = privatePrefix + "labels"
	taintsAnnotation = privatePrefix + "taints"
	cordonAnnotation = privatePrefix + "cordoned"
)

func (t Tenant) showsLabel(key string) bool {
	return t.MirrorHostNodes || strings.HasPrefix(key, "topology.") ||
		slices.Contains([]string{corev1.LabelHostname, corev1.LabelOSStable, corev1.LabelArchStable}, key)
}

// UpdateNode gives a tenant's Node the labels, taints and cordon of the host's.
func (t Tenant) UpdateNode(node, onHost *corev1.Node) {
	noted := func(key string) []string { return strings.Split(node.Annotations[key], ",") }
	note := func(key string, values ...string) {
		delete(node.Annotations, key)
		if len(values) > 0 {
			metav1.SetMetaDataAnnotation(&node.ObjectMeta, key, strings.Join(values, ","))
		}
	}

	labels := map[string]string{corev1.LabelHostname: onHost.Name}
	for key, value := range onHost.Labels {
		if t.showsLabel(key) {
			labels[key] = value
		}
	}
	labels[v1alpha1.GroupLabel] = t.Group
	for _, key := range noted(labelsAnnotation) {
		delete(node.Labels, key)
	}
	for key, value := range labels {
		metav1.SetMetaDataLabel(&node.ObjectMeta, key, value)
	}
	note(labelsAnnotation, slices.Sorted(maps.Keys(labels))...)

	id := func(taint corev1.Taint) string { return taint.Key + ":" + string(taint.Effect) }
	var taints []string
	for _, taint := range onHost.Spec.Taints {
		// The tenant's kube-controller-manager derives these from the conditions, and would take them off.
		if !t.MirrorHostNodes || strings.HasPrefix(taint.Key, "node.kubernetes.io/") {
			continue
		}
		taints = append(taints, id(taint))
		if i := slices.IndexFunc(node.Spec.Taints, func(own corev1.Taint) bool { return id(own) == id(taint) }); i >= 0 {
			node.Spec.Taints[i].Value = taint.Value
		} else {
			node.Spec.Taints = append(node.Spec.Taints, taint)
		}
	}
	node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
		return slices.Contains(noted(taintsAnnotation), id(taint)) && !slices.Contains(taints, id(taint))
	})
	note(taintsAnnotation, taints...)

	switch _, ours := node.Annotations[cordonAnnotation]; {
	case onHost.Spec.Unschedulable && !node.Spec.Unschedulable:
		node.Spec.Unschedulable = true
		note(cordonAnnotation, "true")
	case !onHost.Spec.Unschedulable && ours:
		node.Spec.Unschedulable = false
		note(cordonAnnotation)
	}
}

// NodeStatus returns the status of a tenant's Node, whose kubelet is the agent at this address and port.
func (t Tenant) NodeStatus(onHost *corev1.Node, address string, port int32) corev1.NodeStatus {
	info := onHost.Status.NodeInfo
	status := corev1.NodeStatus{
		Capacity:    onHost.Status.Capacity,
		Allocatable: onHost.Status.Allocatable,
		// With a host name too, an API server would try that first.
		Addresses:       []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: address}},
		DaemonEndpoints: corev1.NodeDaemonEndpoints{KubeletEndpoint: corev1.DaemonEndpoint{Port: port}},
		NodeInfo: corev1.NodeSystemInfo{
			KubeletVersion: t.KubernetesVersion, OperatingSystem: info.OperatingSystem, Architecture: info.Architecture,
			KernelVersion: info.KernelVersion, OSImage: info.OSImage, ContainerRuntimeVersion: info.ContainerRuntimeVersion,
		},
	}
	for _, c := range onHost.Status.Conditions {
		switch c.Type {
		case corev1.NodeReady, corev1.NodeMemoryPressure, corev1.NodeDiskPressure, corev1.NodePIDPressure:
			c.LastHeartbeatTime = metav1.Time{}
			status.Conditions = append(status.Conditions, c)
		}
	}
	return status
}

package inventory

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// ReadyCondition returns a Node's Ready condition.
func ReadyCondition(node *corev1.Node) corev1.NodeCondition {
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			return condition
		}
	}
	return corev1.NodeCondition{Type: corev1.NodeReady, Status: corev1.ConditionUnknown, Message: "its kubelet has not reported"}
}

// NodeProblem shortens the message of a Node that is not Ready.
func NodeProblem(message string) string {
	if strings.Contains(message, "NetworkPluginNotReady") {
		return "its pod network is not up"
	}
	return strings.TrimPrefix(OneLine(message), "Node.Ready: ")
}

// OneLine flattens one of Cluster API's bulleted messages.
func OneLine(message string) string {
	var parts []string
	for line := range strings.Lines(message) {
		if line = strings.TrimPrefix(strings.TrimSpace(line), "* "); line != "" {
			parts = append(parts, line)
		}
	}
	return strings.ReplaceAll(strings.Join(parts, "; "), ":; ", ": ")
}

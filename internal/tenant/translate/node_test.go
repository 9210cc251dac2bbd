package translate

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestNodeLosesOnlyWhatTheAgentGaveIt(t *testing.T) {
	mine, hosts := corev1.Taint{Key: "mine", Effect: "NoSchedule"}, corev1.Taint{Key: "gpu", Effect: "NoSchedule"}
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: set{"mine": "x"}}, Spec: corev1.NodeSpec{Taints: []corev1.Taint{mine}, Unschedulable: true}}
	onHost := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: "n1", Labels: set{"rack": "7", corev1.LabelTopologyZone: "z", "slipway.dev/group": "workers"}},
		Spec:       corev1.NodeSpec{Taints: []corev1.Taint{hosts, {Key: corev1.TaintNodeUnschedulable}}, Unschedulable: true},
	}
	one := tenant("one")
	one.MirrorHostNodes = true
	one.UpdateNode(node, onHost)
	labels := set{"mine": "x", "rack": "7", corev1.LabelTopologyZone: "z", corev1.LabelHostname: "n1", "slipway.dev/group": "agents"}
	equal(t, "mirrored labels", node.Labels, labels)
	equal(t, "mirrored taints", node.Spec.Taints, []corev1.Taint{mine, hosts})

	one.MirrorHostNodes, onHost.Spec.Unschedulable = false, false
	one.UpdateNode(node, onHost)
	delete(labels, "rack")
	equal(t, "labels", node.Labels, labels)
	equal(t, "spec", node.Spec, corev1.NodeSpec{Taints: []corev1.Taint{mine}, Unschedulable: true})
}

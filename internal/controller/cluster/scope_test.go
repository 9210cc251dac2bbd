package cluster

import (
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/inventory"
	"slipway.dev/slipway/internal/render"
	"slipway.dev/slipway/internal/testkit/specs"
)

// settled returns a Ready cluster of control-plane-0, web-0 and web-1, just after these edits.
func settled(t *testing.T, edits ...string) *scope {
	t.Helper()
	cluster := specs.Pinned(t, `{kubernetesVersion: "1.32", workers: [{name: web, count: 2, labels: {tier: web}, taints: [{key: a, effect: NoSchedule}]}]}`)
	cluster.Generation, cluster.Status = 1, v1alpha1.ClusterStatus{ReadyGeneration: 1, KubernetesVersion: "1.32.3"}
	s := &scope{
		cluster: cluster, memory: &memory{}, now: time.Now(), machines: specs.Machines(t, cluster),
		nodes: map[string]*corev1.Node{}, held: map[string]string{},
	}
	rerender(t, s)
	s.controlPlane = s.target.ControlPlane.KubeadmControlPlane
	s.controlPlane.Status.Conditions = []metav1.Condition{
		{Type: controlplanev1.KubeadmControlPlaneEtcdClusterHealthyCondition, Status: metav1.ConditionTrue},
		{Type: controlplanev1.KubeadmControlPlaneControlPlaneComponentsHealthyCondition, Status: metav1.ConditionTrue},
	}
	s.deployments = map[string]*clusterv1.MachineDeployment{"web": s.target.Workers[0].Deployment}
	for _, group := range s.target.Groups() {
		for _, machine := range s.machines.InGroup(group.Name) {
			s.nodes[machine.Node] = nodeOf(group)
		}
	}
	if len(edits) > 0 {
		s.cluster = specs.Pin(t, specs.Edit(t, cluster, edits...))
		s.cluster.Generation++
		rerender(t, s)
	}
	return s
}

func rerender(t *testing.T, s *scope) {
	t.Helper()
	if err := (&Reconciler{}).render(t.Context(), s); err != nil {
		t.Fatal(err)
	}
}

// nodeOf returns a Ready Node as Cluster API marks it.
func nodeOf(group render.Group) *corev1.Node {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: group.Labels, Annotations: map[string]string{}}}
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	for key := range group.Labels {
		node.Annotations[clusterv1.LabelsFromMachineAnnotation] += key + ","
	}
	for _, taint := range group.Taints {
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: taint.Key, Value: taint.Value, Effect: taint.Effect})
		node.Annotations[clusterv1.TaintsFromMachineAnnotation] += taint.Key + ":" + string(taint.Effect) + ","
	}
	return node
}

func (s *scope) machine(name string) *inventory.Machine {
	return &s.machines[slices.Index(s.machines.Names(), name)]
}

func (s *scope) setPhase(name string, phase inventory.Phase) {
	s.machine(name).Phase, s.machine(name).Booted, s.machine(name).Off = phase, false, phase == inventory.Stopped
}

func (s *scope) setNotReady(name string) {
	s.machine(name).Phase = inventory.NotReady
	s.nodes[name].Status.Conditions[0] = corev1.NodeCondition{Type: corev1.NodeReady, Status: corev1.ConditionFalse, Message: "PLEG is down"}
}

func (s *scope) sickenEtcd() {
	s.controlPlane.Status.Conditions[0].Status, s.controlPlane.Status.Conditions[0].Message = metav1.ConditionFalse, "* NOSPACE"
}

// finishStep moves the control plane to the version that is next.
func (s *scope) finishStep(t *testing.T) {
	t.Helper()
	machine := s.machine("control-plane-0")
	machine.Template, machine.KubernetesVersion = s.step.Template.Name, s.step.Template.Spec.Template.Spec.KubernetesVersion
	s.controlPlane.Spec, s.cluster.Status = s.step.KubeadmControlPlane.Spec, s.status()
	rerender(t, s)
}

// expect checks a message, which must be empty exactly when want is.
func expect(t *testing.T, what, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) || (got == "") != (want == "") {
		t.Errorf("%s: got %q, want %q", what, got, want)
	}
}

package tenancy

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/testkit/specs"
	"slipway.dev/slipway/internal/virtual"
	"slipway.dev/slipway/internal/virtual/member"
)

// A stranded claim is deleted, so every doubt must spare it.
func TestIsStranded(t *testing.T) {
	nested := func(s *scope) { s.in.Cluster.Spec.Provider.Virtual.Mode = v1alpha1.VirtualModeVirtual }
	for name, c := range map[string]struct {
		change func(*scope)
		want   bool
	}{
		"its node is drained":         {func(*scope) {}, true},
		"its node has gone":           {func(s *scope) { s.hostNodes = nil }, true},
		"its node takes pods":         {func(s *scope) { s.hostNodes[0].Spec.Unschedulable = false }, false},
		"drained, in virtual mode":    {nested, false},
		"gone, in virtual mode":       {func(s *scope) { nested(s); s.hostNodes = nil }, true},
		"its pod is still placed":     {func(s *scope) { s.pods[2].Status.Conditions = nil }, false},
		"it has no pod":               {func(s *scope) { s.pods = s.pods[:2] }, false},
		"another server is silent":    {func(s *scope) { delete(s.members, "s-0") }, false},
		"another one has no leader":   {func(s *scope) { s.members["s-0"] = member.State{Members: names(3)} }, false},
		"another one is only joining": {func(s *scope) { s.members["s-1"] = member.State{HasLeader: true, Members: names(1)} }, false},
		"another one is going":        {func(s *scope) { s.pods[0].DeletionTimestamp = new(metav1.Now()) }, false},
		"it is the only server":       {func(s *scope) { s.pods, s.memberCount = s.pods[2:], 1 }, false},
	} {
		s := &scope{memberCount: 3, members: map[string]member.State{}}
		s.in.Cluster = specs.Defaulted(t, "provider: {virtual: {}}")
		s.hostNodes = []corev1.Node{{ObjectMeta: metav1.ObjectMeta{Name: "home"}, Spec: corev1.NodeSpec{Unschedulable: true}}}
		for _, pod := range names(3) {
			s.pods = append(s.pods, corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: pod, Labels: map[string]string{v1alpha1.GroupLabel: v1alpha1.ControlPlaneGroup}}})
			s.members[pod] = member.State{HasLeader: true, Members: names(3)}
		}
		s.pods[2].Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Reason: corev1.PodReasonUnschedulable}}
		c.change(s)
		claim := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: "data-s-2"}}
		if s.isStranded(claim) {
			t.Errorf("%s: a claim on no node is stranded", name)
		}
		if claim.Annotations = map[string]string{virtual.SelectedNodeAnnotation: "home"}; s.isStranded(claim) != c.want {
			t.Errorf("%s: got %v", name, !c.want)
		}
	}
}

package tenancy

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/inventory"
	"slipway.dev/slipway/internal/spec"
)

// Annotations on a tenant's Nodes.
const (
	// markedAnnotation lists the labels and taints that came from the spec, and so go when they leave it.
	markedAnnotation = "slipway.dev/marked"
	// drainAnnotation is when the controller began to drain the Node.
	drainAnnotation = "slipway.dev/drain-began"
)

// marks are a group's labels and taints.
type marks struct {
	Labels map[string]string `json:"labels,omitempty"`
	Taints []corev1.Taint    `json:"taints,omitempty"`
}

// mark gives a Node a group's marks in place of its earlier ones, and leaves all others.
func mark(node *corev1.Node, wanted marks) {
	var was marks
	_ = json.Unmarshal([]byte(node.Annotations[markedAnnotation]), &was) // A new Node has none.
	maps.DeleteFunc(node.Labels, func(key, _ string) bool {
		_, ours := was.Labels[key]
		return ours
	})
	for key, value := range wanted.Labels {
		metav1.SetMetaDataLabel(&node.ObjectMeta, key, value)
	}
	node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
		return !slices.Contains(wanted.Taints, taint) && slices.ContainsFunc(slices.Concat(was.Taints, wanted.Taints), func(t corev1.Taint) bool { return t.MatchTaint(&taint) })
	})
	for _, taint := range wanted.Taints {
		if !slices.Contains(node.Spec.Taints, taint) {
			node.Spec.Taints = append(node.Spec.Taints, taint)
		}
	}
	text, _ := json.Marshal(wanted) // These types always encode.
	metav1.SetMetaDataAnnotation(&node.ObjectMeta, markedAnnotation, string(text))
}

// tendNodes marks the tenant's Nodes, and deletes those whose pod will not come back.
func (r *reconciler) tendNodes(ctx context.Context, s *scope) error {
	var errs []error
	for name, node := range s.nodes {
		i := slices.IndexFunc(s.pods, func(pod corev1.Pod) bool { return s.nodeName(&pod) == name })
		if i < 0 {
			if s.isStale(node) {
				errs = append(errs, client.IgnoreNotFound(s.tenant.Delete(ctx, node)))
			}
			continue
		}
		g := s.group(s.pods[i].Labels[v1alpha1.GroupLabel])
		if g == nil {
			continue
		}
		wanted := marks{Labels: map[string]string{v1alpha1.GroupLabel: g.Name}, Taints: s.in.Taints(g.Group)}
		if maps.Copy(wanted.Labels, g.Spec.Labels); g.IsServers() {
			wanted.Labels[spec.ControlPlaneTaint] = ""
		}
		errs = append(errs, s.patchNode(ctx, node, func() {
			// A count that was put back ends the drain.
			if mark(node, wanted); node.Annotations[drainAnnotation] != "" && ordinalOf(name) < int(g.Count) {
				delete(node.Annotations, drainAnnotation)
				node.Spec.Unschedulable = false
			}
		}))
	}
	return errors.Join(errs...)
}

// isStale judges a Node that has no pod now. One that the tenant has brought itself is its own affair.
func (s *scope) isStale(node *corev1.Node) bool {
	group := node.Labels[v1alpha1.GroupLabel]
	switch {
	case group == "":
		return false
	case !s.shared():
		return !s.wants(group, ordinalOf(node.Name))
	case !slices.ContainsFunc(s.hostNodes, func(host corev1.Node) bool { return host.Name == node.Name }):
		return true
	default:
		// Deleting a Node ends its pods, so an agent that is only being replaced must not count.
		agents := s.groups[1].daemon
		return agents != nil && agents.Status.ObservedGeneration == agents.Generation && agents.Status.NumberReady == agents.Status.DesiredNumberScheduled &&
			inventory.ReadyCondition(node).Status == corev1.ConditionUnknown
	}
}

func (s *scope) patchNode(ctx context.Context, node *corev1.Node, change func()) error {
	before := node.DeepCopy()
	if change(); equality.Semantic.DeepEqual(before, node) {
		return nil
	}
	err := s.tenant.Patch(ctx, node, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	if apierrors.IsConflict(err) {
		s.wait(v1alpha1.ReadyCondition, "waiting to update the Node "+node.Name)
		return nil
	}
	return client.IgnoreNotFound(err)
}

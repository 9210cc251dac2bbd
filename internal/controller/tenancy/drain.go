package tenancy

import (
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/inventory"
)

// drain empties a node of virtual mode that is to go, and reports whether it may. One that does not work has nothing to give up.
func (r *reconciler) drain(ctx context.Context, s *scope, name string, timeout *metav1.Duration) (bool, error) {
	node := s.nodes[name]
	if s.nodes == nil || s.asleep() || s.restoring() {
		return s.asleep() || s.restoring(), nil
	} else if node == nil || inventory.ReadyCondition(node).Status != corev1.ConditionTrue {
		return true, nil
	}
	began, err := time.Parse(time.RFC3339, node.Annotations[drainAnnotation])
	if err != nil {
		s.wait(v1alpha1.ReadyCondition, "draining "+name)
		return false, s.patchNode(ctx, node, func() {
			metav1.SetMetaDataAnnotation(&node.ObjectMeta, drainAnnotation, s.now.UTC().Format(time.RFC3339))
			node.Spec.Unschedulable = true
		})
	}
	if timeout != nil && timeout.Duration > 0 && s.now.Sub(began) > timeout.Duration {
		return true, nil
	}
	var pods corev1.PodList
	if err := s.tenant.List(ctx, &pods, client.MatchingFields{"spec.nodeName": name}); err != nil {
		return false, err
	}
	var left []string
	for i := range pods.Items {
		pod := &pods.Items[i]
		if owner := metav1.GetControllerOf(pod); owner != nil && (owner.Kind == "DaemonSet" || owner.Kind == "Node") {
			continue
		}
		left = append(left, client.ObjectKeyFromObject(pod).String())
		if pod.DeletionTimestamp == nil {
			err := s.tenant.SubResource("eviction").Create(ctx, pod, &policyv1.Eviction{})
			if budget, blocked := apierrors.StatusCause(err, policyv1.DisruptionBudgetCause); blocked {
				left[len(left)-1] += " (" + budget.Message + ")"
			} else if client.IgnoreNotFound(err) != nil {
				return false, err
			}
		}
	}
	if len(left) > 0 {
		s.wait(v1alpha1.ReadyCondition, fmt.Sprintf("draining %s of %s", name, strings.Join(left[:min(len(left), 5)], ", ")))
	}
	return len(left) == 0, nil
}

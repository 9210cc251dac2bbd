package tenancy

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/internal/virtual/objects"
)

// explainMissingPods finds why the host makes or starts no pod, which only its Events say: a quota, a claim, a missing Secret.
func (r *reconciler) explainMissingPods(ctx context.Context, s *scope) error {
	if s.asleep() || s.now.Sub(s.memory.changed) < whileStuck {
		return nil
	}
	subjects := map[string]bool{}
	for _, g := range s.groups {
		subjects[g.Meta.Name] = len(s.podsOf(g.Name)) < int(s.desired(g))
	}
	for _, pod := range s.pods {
		subjects[pod.Name], subjects[objects.ClaimName(pod.Name)] = pod.Status.Phase == corev1.PodPending, pod.Spec.NodeName == ""
	}
	var latest *corev1.Event
	for name, isStuck := range subjects {
		if !isStuck {
			continue
		}
		var found corev1.EventList
		err := r.client.List(ctx, &found, client.InNamespace(s.cluster.Namespace), client.MatchingFields{"involvedObject.name": name, "type": corev1.EventTypeWarning})
		if err != nil {
			return err
		}
		for i, e := range found.Items {
			// The scheduler's are in the pod's own status.
			if e.Reason != "FailedScheduling" && !e.LastTimestamp.Time.Before(s.memory.changed.Add(-whileStuck)) && (latest == nil || latest.LastTimestamp.Before(&e.LastTimestamp)) {
				latest = &found.Items[i]
			}
		}
	}
	if latest != nil {
		s.hostSays = fmt.Sprintf("the host says of %s: %s", latest.InvolvedObject.Name, latest.Message)
	}
	return nil
}

package plan

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// Workloads is what runs in the cluster. A machine's Node has the machine's name.
type Workloads struct {
	Pods    []corev1.Pod
	Budgets []policyv1.PodDisruptionBudget
	Volumes []corev1.PersistentVolume
}

// BlockingBudget is a disruption budget that allows no disruption, and a pod of its that must be evicted.
type BlockingBudget struct {
	// Budget and Pod are namespace/name.
	Budget  string `json:"budget"`
	Pod     string `json:"pod"`
	Machine string `json:"machine"`
}

// LostVolume is a volume whose data is on one machine only.
type LostVolume struct {
	Volume string `json:"volume"`
	// Claim is namespace/name, if the volume has one.
	Claim   string `json:"claim,omitempty"`
	Machine string `json:"machine"`
}

// affectedBy returns what stands in the way of removing the machines, and what goes with them.
func (w Workloads) affectedBy(machines []string) ([]BlockingBudget, []LostVolume) {
	var budgets []BlockingBudget
	for _, budget := range w.Budgets {
		selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
		if err != nil || budget.Status.DisruptionsAllowed > 0 {
			continue
		}
		for _, pod := range w.Pods {
			if pod.Namespace == budget.Namespace && slices.Contains(machines, pod.Spec.NodeName) &&
				isEvicted(&pod) && selector.Matches(labels.Set(pod.Labels)) {
				budgets = append(budgets, BlockingBudget{
					Budget: budget.Namespace + "/" + budget.Name, Pod: pod.Namespace + "/" + pod.Name, Machine: pod.Spec.NodeName,
				})
			}
		}
	}

	var volumes []LostVolume
	for _, volume := range w.Volumes {
		if machine := OnlyNodeOf(&volume); slices.Contains(machines, machine) {
			lost := LostVolume{Volume: volume.Name, Machine: machine}
			if claim := volume.Spec.ClaimRef; claim != nil {
				lost.Claim = claim.Namespace + "/" + claim.Name
			}
			volumes = append(volumes, lost)
		}
	}
	return budgets, volumes
}

// isEvicted reports whether a drain asks a budget about the pod.
func isEvicted(pod *corev1.Pod) bool {
	_, static := pod.Annotations[corev1.MirrorPodAnnotationKey]
	owner := metav1.GetControllerOf(pod)
	return !static && (owner == nil || owner.Kind != "DaemonSet") && pod.Status.Phase == corev1.PodRunning && pod.DeletionTimestamp == nil
}

// OnlyNodeOf returns the one node that a volume is tied to, if there is one.
func OnlyNodeOf(volume *corev1.PersistentVolume) string {
	affinity := volume.Spec.NodeAffinity
	if affinity == nil || affinity.Required == nil || len(affinity.Required.NodeSelectorTerms) != 1 {
		return ""
	}
	for _, rule := range affinity.Required.NodeSelectorTerms[0].MatchExpressions {
		if rule.Key == corev1.LabelHostname && rule.Operator == corev1.NodeSelectorOpIn && len(rule.Values) == 1 {
			return rule.Values[0]
		}
	}
	return ""
}

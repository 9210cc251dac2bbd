package translate

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// podLabels returns a pod's labels on the host, which is also how a Service selects by them.
func (t Tenant) podLabels(namespace string, own map[string]string) map[string]string {
	out := t.Marks()
	out[namespaceLabel] = namespace
	for key, value := range own {
		out[t.key(key)] = value
	}
	return out
}

// selectorIn selects on the host what selector does in one of the tenant's namespaces.
func (t Tenant) selectorIn(namespace string, selector *metav1.LabelSelector) *metav1.LabelSelector {
	out := t.selector(selector)
	out.MatchLabels[namespaceLabel] = namespace
	return out
}

// selector selects on the host what selector does in all of the tenant's namespaces.
func (t Tenant) selector(selector *metav1.LabelSelector) *metav1.LabelSelector {
	out := &metav1.LabelSelector{MatchLabels: t.Marks()}
	if selector == nil {
		return out
	}
	for key, value := range selector.MatchLabels {
		out.MatchLabels[t.key(key)] = value
	}
	for _, requirement := range selector.MatchExpressions {
		requirement.Key = t.key(requirement.Key)
		out.MatchExpressions = append(out.MatchExpressions, requirement)
	}
	return out
}

func matches(selector *metav1.LabelSelector, set map[string]string) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && parsed.Matches(labels.Set(set))
}

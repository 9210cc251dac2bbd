package policy

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	psa "k8s.io/pod-security-admission/api"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/spec"
)

const (
	// objectName is that of the ResourceQuota and of the LimitRange. It is the same
	// under every policy, so that rebinding leaves no moment without limits.
	objectName = "slipway-policy"

	enforceLabel = psa.EnforceLevelLabel
	// appliedAnnotation names the policy whose settings a namespace has now.
	appliedAnnotation = "slipway.dev/applied-policy"
	// ownLevelAnnotation is what enforceLabel was before a policy set it. Empty means that there was none.
	ownLevelAnnotation = "slipway.dev/own-pod-security-level"
)

// checked is a policy with its defaults, and what is wrong with it.
type checked struct {
	*v1alpha1.ClusterPolicy
	faults field.ErrorList
}

// check does the work of the webhook that most hosts lack.
func check(stored *v1alpha1.ClusterPolicy) *checked {
	policy := stored.DeepCopy()
	spec.DefaultPolicy(policy)
	return &checked{policy, spec.ValidatePolicy(policy)}
}

// goal is what a namespace is to be. A nil object is one that it is not to have.
type goal struct {
	namespace  *corev1.Namespace
	quota      *corev1.ResourceQuota
	limitRange *corev1.LimitRange
}

// decide returns a namespace's goal under the policy that its label names, which
// is nil if there is none. It returns nil for a namespace that is to be left as it is.
func decide(namespace *corev1.Namespace, policy *checked) *goal {
	g := &goal{namespace: namespace.DeepCopy()}
	meta := &g.namespace.ObjectMeta
	switch {
	case policy == nil:
		// The label stays: the policy may be yet to come.
		release(meta)
	case policy.DeletionTimestamp != nil:
		delete(meta.Labels, v1alpha1.PolicyLabel)
		release(meta)
	case namespace.DeletionTimestamp != nil:
		return nil
	case len(policy.faults) > 0 && meta.Annotations[appliedAnnotation] == policy.Name:
		// A mistake in an edit must not lift the limits.
		return nil
	case len(policy.faults) > 0:
		release(meta)
	default:
		metav1.SetMetaDataAnnotation(meta, appliedAnnotation, policy.Name)
		enforce(meta, levelOf(policy, meta))
		g.quota, g.limitRange = quotaOf(policy, namespace.Name), limitRangeOf(policy, namespace.Name)
	}
	return g
}

// levelOf is baseline where nobody has said, and only shared mode is allowed. A server's
// own security context would otherwise give all the privilege that this is to withhold.
func levelOf(policy *checked, namespace *metav1.ObjectMeta) v1alpha1.PodSecurityLevel {
	own, remembered := namespace.Annotations[ownLevelAnnotation]
	if !remembered {
		own = namespace.Labels[enforceLabel]
	}
	if policy.Spec.PodSecurityLevel == "" && own == "" && policy.Spec.AllowedMode == v1alpha1.VirtualModeShared {
		return v1alpha1.PodSecurityBaseline
	}
	return policy.Spec.PodSecurityLevel
}

func release(meta *metav1.ObjectMeta) {
	delete(meta.Annotations, appliedAnnotation)
	enforce(meta, "")
}

// enforce sets a Pod Security level. No level gives the namespace its own back.
func enforce(meta *metav1.ObjectMeta, level v1alpha1.PodSecurityLevel) {
	own, remembered := meta.Annotations[ownLevelAnnotation]
	switch {
	case level != "":
		if !remembered {
			metav1.SetMetaDataAnnotation(meta, ownLevelAnnotation, meta.Labels[enforceLabel])
		}
		metav1.SetMetaDataLabel(meta, enforceLabel, string(level))
	case remembered:
		delete(meta.Annotations, ownLevelAnnotation)
		delete(meta.Labels, enforceLabel)
		if own != "" {
			metav1.SetMetaDataLabel(meta, enforceLabel, own)
		}
	}
}

func objectMeta(policy *checked, namespace string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: objectName, Namespace: namespace, Labels: map[string]string{v1alpha1.PolicyLabel: policy.Name}}
}

func quotaOf(policy *checked, namespace string) *corev1.ResourceQuota {
	if policy.Spec.Quota == nil {
		return nil
	}
	quota := &corev1.ResourceQuota{ObjectMeta: objectMeta(policy, namespace), Spec: *policy.Spec.Quota.DeepCopy()}
	roundUp(quota.Spec.Hard)
	return quota
}

// limitRangeOf fills in what the API server would, so that a stored object compares equal.
func limitRangeOf(policy *checked, namespace string) *corev1.LimitRange {
	if policy.Spec.LimitRange == nil {
		return nil
	}
	limitRange := &corev1.LimitRange{ObjectMeta: objectMeta(policy, namespace), Spec: *policy.Spec.LimitRange.DeepCopy()}
	for i := range limitRange.Spec.Limits {
		limit := &limitRange.Spec.Limits[i]
		if limit.Type == corev1.LimitTypeContainer {
			limit.Default = firstOf(limit.Default, limit.Max)
			limit.DefaultRequest = firstOf(limit.DefaultRequest, limit.Default, limit.Min)
		}
		roundUp(limit.Max, limit.Min, limit.Default, limit.DefaultRequest, limit.MaxLimitRequestRatio)
	}
	return limitRange
}

// firstOf takes each resource from the first list that has it.
func firstOf(lists ...corev1.ResourceList) corev1.ResourceList {
	merged := corev1.ResourceList{}
	for _, list := range lists {
		for name, amount := range list {
			if _, ok := merged[name]; !ok {
				merged[name] = amount.DeepCopy()
			}
		}
	}
	return merged
}

// roundUp leaves nothing finer than a thousandth, as the API server does.
func roundUp(lists ...corev1.ResourceList) {
	for _, list := range lists {
		for name, amount := range list {
			amount.RoundUp(resource.Milli)
			list[name] = amount
		}
	}
}

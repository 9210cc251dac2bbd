package components

import (
	"fmt"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
)

// selfProtection refuses the deletions by which a cluster would take itself apart, with or without a manager running.
func selfProtection(cluster *v1alpha1.Cluster) []client.Object {
	meta := metav1.ObjectMeta{Name: "slipway-self-protection"}
	deleting := func(group, resource, name string) admissionv1.NamedRuleWithOperations {
		return admissionv1.NamedRuleWithOperations{ResourceNames: []string{name}, RuleWithOperations: admissionv1.RuleWithOperations{
			Operations: []admissionv1.OperationType{admissionv1.Delete},
			Rule:       admissionv1.Rule{APIGroups: []string{group}, APIVersions: []string{"*"}, Resources: []string{resource}},
		}}
	}
	return []client.Object{
		&admissionv1.ValidatingAdmissionPolicy{ObjectMeta: meta, Spec: admissionv1.ValidatingAdmissionPolicySpec{
			MatchConstraints: &admissionv1.MatchResources{ResourceRules: []admissionv1.NamedRuleWithOperations{
				deleting(corev1.GroupName, "namespaces", cluster.Namespace),
				deleting(apiextensionsv1.GroupName, "customresourcedefinitions", "clusters."+v1alpha1.GroupName),
				{RuleWithOperations: deleting(v1alpha1.GroupName, "clusters", "").RuleWithOperations}, // A deletion of many has no name.
			}},
			Validations: []admissionv1.Validation{{
				Expression: fmt.Sprintf(`request.resource.resource == "clusters" && (oldObject.spec.management.?mode.orValue("") != %q || %q in oldObject.metadata.annotations)`,
					v1alpha1.ManagementSelf, v1alpha1.MovingAnnotation),
				Message: fmt.Sprintf("this cluster manages itself, and cannot delete itself; run `slipway delete cluster %s`", cluster.Name),
			}, {
				// With force, Flux deletes an object whose update was refused, and makes it anew.
				Expression: `request.resource.resource != "clusters" || !request.userInfo.username.endsWith(":kustomize-controller")`,
				Message:    "Flux may not delete a Cluster; the manager does, if it has left git and has spec.gitOps.prune",
			}},
		}},
		&admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: meta, Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
			PolicyName: meta.Name, ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny},
		}},
	}
}

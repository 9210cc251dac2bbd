package spec

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"slipway.dev/slipway/api/v1alpha1"
)

// ValidatePolicy returns all that is wrong with a defaulted ClusterPolicy.
func ValidatePolicy(policy *v1alpha1.ClusterPolicy) field.ErrorList {
	c, s := &checker{}, policy.Spec
	name := field.NewPath("metadata", "name")
	if c.objectName(name, policy.Name); len(c.errs) == 0 {
		c.labelValue(name, policy.Name) // Namespaces name it in a label.
	}
	c.labels(field.NewPath("metadata", "labels"), policy.Labels)
	oneOf(c, specPath("allowedMode"), s.AllowedMode, v1alpha1.VirtualModeShared, v1alpha1.VirtualModeVirtual)
	oneOf(c, specPath("podSecurityLevel"), s.PodSecurityLevel, v1alpha1.PodSecurityPrivileged, v1alpha1.PodSecurityBaseline, v1alpha1.PodSecurityRestricted)
	oneOf(c, specPath("networkIsolation"), s.NetworkIsolation, v1alpha1.NetworkIsolated, v1alpha1.NetworkIsolationNone)
	if s.Quota != nil {
		c.resources(specPath("quota", "hard"), s.Quota.Hard, nil)
	}
	if s.LimitRange != nil {
		for i, limit := range s.LimitRange.Limits {
			path := specPath("limitRange", "limits").Index(i)
			c.require(path.Child("type"), limit.Type != "", "Container, Pod or PersistentVolumeClaim")
			oneOf(c, path.Child("type"), limit.Type, corev1.LimitTypeContainer, corev1.LimitTypePod, corev1.LimitTypePersistentVolumeClaim)
			c.resources(path.Child("max"), limit.Max, nil)
			c.resources(path.Child("min"), limit.Min, limit.Max)
			c.resources(path.Child("default"), limit.Default, limit.Max)
			c.resources(path.Child("defaultRequest"), limit.DefaultRequest, limit.Default)
		}
	}
	c.podSettings(specPath("serverDefaults"), s.ServerDefaults)
	c.podSettings(specPath("agentDefaults"), s.AgentDefaults)
	c.sync(specPath("sync"), s.Sync)
	return c.errs
}

package k3k

import (
	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/config/source"
	"slipway.dev/slipway/internal/config/yamldoc"
)

// ConvertPolicy returns the native form of a VirtualClusterPolicy.
func ConvertPolicy(doc *source.Document) source.Policy {
	var object source.Object[policySpec]
	doc.Decode(yamldoc.Decoder{}, &object)
	in, at := object.Spec, doc.At("spec")
	policy := source.NewPolicy(doc, object.Metadata)
	policy.Copied("spec", at)
	policy.Copied("spec.limitRange", at.Child("limit"))
	policy.From("spec.podSecurityLevel", at.Child("podSecurityAdmissionLevel"))
	for _, defaults := range []string{"spec.serverDefaults", "spec.agentDefaults"} {
		policy.Copied(defaults, at)
		policy.Copied(defaults+".nodeSelector", at.Child("defaultNodeSelector"))
		policy.From(defaults+".priorityClassName", at.Child("defaultPriorityClass"))
	}
	policy.Spec = v1alpha1.ClusterPolicySpec{
		AllowedMode:      mode(at.Child("allowedMode"), in.AllowedMode, false),
		Quota:            in.Quota,
		LimitRange:       in.Limit,
		PodSecurityLevel: v1alpha1.PodSecurityLevel(in.PodSecurityAdmissionLevel),
		ServerDefaults:   in.settings(in.DefaultNodeSelector, in.DefaultPriorityClass, in.DefaultServerAffinity),
		AgentDefaults:    in.settings(in.DefaultNodeSelector, in.DefaultPriorityClass, in.DefaultAgentAffinity),
		Sync:             convertSync(policy.Origins, "spec.sync", at.Child("sync"), in.Sync, false),
	}
	if in.DisableNetworkPolicy {
		policy.Spec.NetworkIsolation = v1alpha1.NetworkIsolationNone
	}
	doc.At("metadata.name").Notef("namespaces are bound by the label %s, not policy.k3k.io/policy-name", v1alpha1.PolicyLabel)
	return policy
}

func convertSync(origins source.Origins, native string, at source.Place, in syncConfig, moot bool) v1alpha1.VirtualSync {
	if in.Ingresses.DisableTLSSecretTranslation {
		at.Child("ingresses.disableTLSSecretTranslation").UnsupportedUnless(moot, "an Ingress's TLS Secrets are always the tenant's own")
	}
	rule := func(name string, r syncRule) v1alpha1.SyncRule {
		origins.Copied(native+"."+name+".matchLabels", at.Child(name+".selector"))
		return v1alpha1.SyncRule{Enabled: r.Enabled, MatchLabels: r.Selector}
	}
	return v1alpha1.VirtualSync{
		Services:               rule("services", in.Services),
		ConfigMaps:             rule("configMaps", in.ConfigMaps),
		Secrets:                rule("secrets", in.Secrets),
		PersistentVolumeClaims: rule("persistentVolumeClaims", in.PersistentVolumeClaims),
		Ingresses:              rule("ingresses", in.Ingresses.syncRule),
		PriorityClasses:        rule("priorityClasses", in.PriorityClasses),
		StorageClasses:         rule("storageClasses", in.StorageClasses),
	}
}

package spec

import "slipway.dev/slipway/api/v1alpha1"

// ProviderNames lists the providers.
func ProviderNames() []string {
	return []string{
		string(v1alpha1.ProviderLocal), string(v1alpha1.ProviderDocker), string(v1alpha1.ProviderVSphere),
		string(v1alpha1.ProviderNutanix), string(v1alpha1.ProviderVirtual),
	}
}

// MakesVMs reports whether a provider's machines are virtual machines.
func MakesVMs(provider v1alpha1.ProviderName) bool {
	return provider == v1alpha1.ProviderVSphere || provider == v1alpha1.ProviderNutanix
}

// IsVirtual reports whether a Cluster runs in pods of a host cluster.
func IsVirtual(cluster *v1alpha1.Cluster) bool { return cluster.Spec.Provider.Virtual != nil }

// MakesContainers reports whether a provider's machines are containers on this computer.
func MakesContainers(provider v1alpha1.ProviderName) bool {
	return provider == v1alpha1.ProviderLocal || provider == v1alpha1.ProviderDocker
}

// OnVMs reports whether a cluster's machines are VMs.
func OnVMs(cluster *v1alpha1.Cluster) bool { return MakesVMs(cluster.Spec.Provider.Name()) }

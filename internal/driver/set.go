package driver

import "slipway.dev/slipway/api/v1alpha1"

// Set holds a driver for each provider that can be used.
type Set map[v1alpha1.ProviderName]Driver

// For returns the driver of a cluster's provider.
func (s Set) For(cluster *v1alpha1.Cluster) (Driver, error) {
	name := cluster.Spec.Provider.Name()
	d, ok := s[name]
	if !ok {
		return nil, Refusef("this Slipway has no driver for the provider %s", name)
	}
	return d, nil
}

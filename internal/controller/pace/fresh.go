package pace

import (
	"context"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// FreshLists is a client that lists Machines and MachineSets from the API server.
//
// Turning off Cluster API's rate limit also turns off its guard against a stale
// cache. A controller that counted from one would make a machine twice, or
// delete two for one.
type FreshLists struct {
	client.Client

	APIReader client.Reader
}

// List implements client.Client.
func (c FreshLists) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	switch list.(type) {
	case *clusterv1.MachineList, *clusterv1.MachineSetList:
		// A field selector names an index that only the cache has; nothing is counted by one.
		if (&client.ListOptions{}).ApplyOptions(options).FieldSelector == nil {
			return c.APIReader.List(ctx, list, options...)
		}
	}
	return c.Client.List(ctx, list, options...)
}

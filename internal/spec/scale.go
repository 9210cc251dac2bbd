package spec

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"slipway.dev/slipway/api/v1alpha1"
)

// Counts are new numbers of machines. A nil one stays as it is.
type Counts struct {
	ControlPlanes, Etcd, Workers *int32
	// Group names the worker group, and may be empty if there is at most one.
	Group string
}

// Scale sets a defaulted Cluster's counts. A cluster with no worker group gets one.
func Scale(cluster *v1alpha1.Cluster, counts Counts) error {
	if cluster == nil {
		return errors.New("the cluster no longer exists")
	}
	s := &cluster.Spec
	s.ControlPlane.Count = cmp.Or(counts.ControlPlanes, s.ControlPlane.Count)
	if counts.Etcd != nil {
		if s.Etcd == nil {
			return errors.New("this cluster's etcd is stacked on its control plane; scale that with --control-planes")
		}
		s.Etcd.Count = counts.Etcd
	}
	if counts.Workers == nil {
		return nil
	}
	if len(s.Workers) == 0 {
		s.Workers = []v1alpha1.WorkerGroup{{Name: counts.Group}}
		Default(cluster)
	}

	var names []string
	for _, group := range s.Workers {
		names = append(names, group.Name)
	}
	i := slices.Index(names, counts.Group)
	switch {
	case counts.Group == "" && len(names) == 1:
		i = 0
	case counts.Group == "":
		return fmt.Errorf("say which worker group with --group: %s", strings.Join(names, ", "))
	case i < 0:
		return fmt.Errorf("there is no worker group %q, only %s; add one with `slipway apply`", counts.Group, strings.Join(names, ", "))
	}
	if bounds := s.Workers[i].Autoscaling; bounds != nil {
		return fmt.Errorf("cluster-autoscaler sizes the group %q, between %d and %d; change spec.workers[%d].autoscaling instead",
			names[i], bounds.MinCount, bounds.MaxCount, i)
	}
	s.Workers[i].Count = counts.Workers
	return nil
}

package workflow

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/inventory"
	"slipway.dev/slipway/internal/state"
)

// View is a cluster as it is now.
type View struct {
	Cluster  *v1alpha1.Cluster
	Machines inventory.Machines
	Journal  *state.Journal
	// LogDir has the logs of its embedded plane. It is empty if a management cluster has its objects.
	LogDir string
}

// Inspect reads a cluster from its management cluster, or else from its record, and
// corrects that by what the provider says. With askNodes it asks the cluster's API too.
// It takes no lock and starts no plane, so it is quick, and safe beside any other command.
func (r *Runner) Inspect(ctx context.Context, name string, askNodes bool) (*View, error) {
	o, err := r.look(ctx, "describe", name)
	if err != nil {
		return nil, err
	}
	return o.view(ctx, askNodes)
}

func (o *operation) view(ctx context.Context, askNodes bool) (_ *View, err error) {
	view := &View{Cluster: o.record.Cluster.DeepCopy()}
	if o.manager == nil {
		view.LogDir = o.folder.LogDir()
	}
	if view.Journal, err = o.folder.Journal(); err != nil {
		return nil, err
	}
	limited, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	if view.Machines, err = o.withProviderState(limited, view.Cluster, o.record.Machines); err != nil {
		// Every other provider is a server, which may be down.
		if view.Cluster.Spec.Provider.Name() == v1alpha1.ProviderLocal {
			return nil, err
		}
		o.Display.Notef("warning: the machines of %q are shown as last seen: %v", o.folder.Name, err)
		view.Machines = o.record.Machines
	}
	// From another computer, the cluster's own API may be out of reach however well it is.
	if askNodes && !allDown(view.Machines) && o.hasMachines() {
		view.Machines = withNodeState(view.Machines, readNodes(ctx, o.folder))
	}
	correctStatus(view)
	if status := &view.Cluster.Status; o.down != nil && status.Phase != v1alpha1.ClusterStopped && status.Phase != v1alpha1.ClusterDeleting {
		status.Phase = v1alpha1.ClusterDegraded
		meta.SetStatusCondition(&status.Conditions, metav1.Condition{
			Type: v1alpha1.ReadyCondition, Status: metav1.ConditionUnknown, Reason: v1alpha1.WaitingReason,
			Message: "nothing manages it: " + inventory.OneLine(o.down.Error()), ObservedGeneration: view.Cluster.Generation,
		})
	}
	return view, nil
}

// withProviderState corrects machines by what has happened while no manager ran.
func (o *operation) withProviderState(ctx context.Context, cluster *v1alpha1.Cluster, machines inventory.Machines) (inventory.Machines, error) {
	if !o.asksProvider() {
		return machines, nil // A manager runs.
	}
	d, err := o.driverOf(ctx, cluster)
	if err != nil {
		return nil, err
	}
	instances, err := d.List(ctx, driver.OwnerOf(cluster))
	if err != nil {
		return nil, err
	}
	machines = slices.Clone(machines)
	for i := range machines {
		m := &machines[i]
		if m.ProviderID == "" || m.Phase == inventory.Failed || m.Phase == inventory.Deleting {
			continue
		}
		j := slices.IndexFunc(instances, func(instance driver.Instance) bool { return instance.Name == m.Name })
		if reporter, ok := d.(driver.BootReporter); ok && j >= 0 && m.Phase == inventory.Booting {
			boot, err := reporter.Boot(ctx, driver.OwnerOf(cluster), m.Name)
			if err != nil && !errors.Is(err, driver.ErrNotFound) {
				return nil, err
			}
			if boot.State == driver.BootFailed {
				m.Phase, m.Message, m.BootLog = inventory.Failed, boot.Message, boot.Log
				continue
			}
		}
		switch {
		case j < 0:
			m.Phase, m.Message = inventory.Stopped, "it no longer exists at its provider"
		case !instances[j].Running:
			m.Phase, m.Message = inventory.Stopped, "it is powered off"
		}
	}
	return machines, nil
}

// readNodes returns the cluster's Nodes, or nil if its API does not answer promptly.
func readNodes(ctx context.Context, folder state.Folder) *corev1.NodeList {
	api, err := workloadClient(folder)
	if err != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	nodes, err := api.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil
	}
	return nodes
}

func withNodeState(machines inventory.Machines, nodes *corev1.NodeList) inventory.Machines {
	machines = slices.Clone(machines)
	for i := range machines {
		m := &machines[i]
		if m.Group == v1alpha1.EtcdGroup || m.Phase != inventory.Ready && m.Phase != inventory.NotReady {
			continue
		}
		if nodes == nil {
			m.Phase, m.Message = inventory.NotReady, "the cluster's API does not answer"
			continue
		}
		j := slices.IndexFunc(nodes.Items, func(node corev1.Node) bool { return node.Name == m.Name })
		if j < 0 {
			if m.Phase, m.Message = inventory.NotReady, "it has no Node"; m.Node != "" {
				m.SickSince = &time.Time{}
			}
		} else if ready := inventory.ReadyCondition(&nodes.Items[j]); ready.Status != corev1.ConditionTrue {
			m.Phase, m.Message = inventory.NotReady, inventory.NodeProblem(ready.Message)
			if m.SickSince = &ready.LastTransitionTime.Time; ready.Status == corev1.ConditionUnknown {
				m.SickSince = &time.Time{}
			}
		} else {
			m.Phase, m.Message = inventory.Ready, ""
		}
	}
	return machines
}

// allDown reports whether machines have been made and none of them runs.
func allDown(machines inventory.Machines) bool {
	return len(machines.InPhase(inventory.Stopped)) > 0 && len(machines.InPhase(inventory.Booting, inventory.NotReady, inventory.Ready)) == 0
}

// correctStatus keeps a recorded status from claiming more than the machines bear out.
func correctStatus(view *View) {
	status := &view.Cluster.Status
	fall := func(condition, reason, message string) {
		meta.SetStatusCondition(&status.Conditions, metav1.Condition{
			Type: condition, Status: metav1.ConditionFalse, Reason: reason, Message: message, ObservedGeneration: view.Cluster.Generation,
		})
	}
	isWell := func(m inventory.Machine) bool {
		waitsForUsersNetwork := m.Phase == inventory.NotReady && m.Node != "" && view.Cluster.Spec.Network.CNI == v1alpha1.CNINone
		return m.Phase == inventory.Ready || waitsForUsersNetwork
	}
	for _, m := range view.Machines {
		if isWell(m) {
			continue
		}
		part := v1alpha1.WorkersReadyCondition
		if !m.IsWorker() {
			part = map[string]string{v1alpha1.EtcdGroup: v1alpha1.EtcdReadyCondition, v1alpha1.ControlPlaneGroup: v1alpha1.ControlPlaneReadyCondition}[m.Group]
		}
		if meta.IsStatusConditionTrue(status.Conditions, part) {
			fall(part, v1alpha1.WaitingReason, m.Describe())
		}
		if status.Phase == v1alpha1.ClusterReady {
			status.Phase = v1alpha1.ClusterDegraded
			fall(v1alpha1.ReadyCondition, v1alpha1.WaitingReason, m.Describe())
		}
	}
	recount := func(counts *v1alpha1.MachineCounts, group string) {
		counts.Ready = int32(len(view.Machines.InGroup(group).Where(isWell)))
	}
	recount(&status.ControlPlane, v1alpha1.ControlPlaneGroup)
	for i := range status.Workers {
		recount(&status.Workers[i].MachineCounts, status.Workers[i].Name)
	}
	if status.Etcd != nil {
		recount(status.Etcd, v1alpha1.EtcdGroup)
	}

	if status.Machines != "" {
		status.Machines = inventory.Tally(*status)
	}

	switch {
	case view.Journal.Unfinished() && view.Journal.Operation == deleteCommand:
		status.Phase = v1alpha1.ClusterDeleting
		fall(v1alpha1.ReadyCondition, v1alpha1.DeletingReason, "it is being deleted")
	case allDown(view.Machines):
		status.Phase = v1alpha1.ClusterStopped
		fall(v1alpha1.ReadyCondition, v1alpha1.StoppedReason, "its machines are powered off")
	case status.Phase == "":
		status.Phase = v1alpha1.ClusterCreating
	}
}

// requireRunning refuses to reconcile a cluster that is off, whose machines would look dead.
func (o *operation) requireRunning(ctx context.Context) error {
	machines, err := o.withProviderState(ctx, o.record.Cluster, o.record.Machines)
	if err != nil {
		return err
	}
	if err := machines.CheckCertificates(o.folder.Name, time.Now()); err != nil {
		return err
	}
	power := o.record.Cluster.Annotations[v1alpha1.PowerAnnotation]
	if power == v1alpha1.PowerOn {
		return fmt.Errorf("`slipway renew certificates %s` has not finished; run it again first", o.folder.Name)
	}
	if allDown(machines) || power == v1alpha1.PowerOff {
		return &stoppedError{o.folder.Name}
	}
	return nil
}

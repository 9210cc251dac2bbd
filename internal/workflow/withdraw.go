package workflow

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/inventory"
	"slipway.dev/slipway/internal/kubeconfig"
	"slipway.dev/slipway/internal/move"
	"slipway.dev/slipway/internal/state"
)

// moveBackPatience is how long a cluster that is being deleted gets to give up its objects.
const moveBackPatience = 90 * time.Second

// withdrawalSteps returns what takes a cluster out of the management clusters that have it. In a move there may be two.
func (o *operation) withdrawalSteps() []step {
	if o.record == nil {
		return nil
	}
	managers := []*state.Manager{o.record.Manager}
	if begun := o.record.Move; begun != nil {
		managers = []*state.Manager{begun.From, begun.To}
	}
	var steps []step
	for _, manager := range managers {
		switch {
		case manager == nil:
		case manager.Owner != driver.OwnerOf(o.record.Cluster):
			steps = append(steps, step{name: "withdraw-" + manager.Name, title: "Deleting the cluster on " + describePlane(manager), run: func(ctx context.Context) error {
				return o.withdraw(ctx, manager)
			}})
		case o.record.Move == nil && o.down == nil:
			steps = append(steps, step{name: "move", title: "Moving the objects back to an embedded plane", run: o.moveBack})
		}
	}
	return steps
}

// moveBack ends a cluster's management of itself. One that is too sick for that goes by its marks all the same.
func (o *operation) moveBack(ctx context.Context) error {
	limited, cancel := context.WithTimeout(ctx, moveBackPatience)
	defer cancel()
	m := o.relocation(state.Move{From: o.manager})
	if err := m.takeOwnership(); err != nil {
		return err
	}
	for _, part := range []func(context.Context) error{m.prepareTarget, m.pause, m.copy, m.handOver} {
		if err := part(limited); ctx.Err() != nil {
			return context.Cause(ctx)
		} else if err != nil {
			o.Display.Notef("The objects cannot be moved, so the machines are found by their marks: %v", err)
			break
		}
	}
	return nil
}

// withdraw has another management cluster give the cluster up.
func (o *operation) withdraw(ctx context.Context, manager *state.Manager) error {
	l, err := o.link, o.down
	if err == nil && (l == nil || l.manager.Owner != manager.Owner) {
		l, err = o.dial(ctx, manager)
	}
	if err == nil {
		if l.isManager() {
			o.mendEndpoint(ctx, manager.Owner)
		}
		return retryPassing(ctx, writePatience, func() error { return o.deleteOn(ctx, l) })
	}
	if !o.forced && manager.Owner == o.manager.Mark() {
		return err
	}
	o.Display.Notef("warning: %s keeps the cluster's objects; delete them if it ever answers again: %v", describePlane(manager), err)
	return o.entrust(ctx, o.record.Cluster, nil)
}

func (o *operation) deleteOn(ctx context.Context, l *link) error {
	cluster, err := getCluster(ctx, l.Client, o.key())
	if cluster == nil || driver.OwnerOf(cluster) != driver.OwnerOf(o.record.Cluster) {
		return err
	}
	// No manager acts on a cluster that is moving, so it is taken apart from here.
	if stage := move.ProgressOf(cluster).Stage; stage != "" {
		if err := o.requireMachines(); err != nil {
			return err
		}
		if stage == move.Leaving {
			if err := o.awaitLetGo(ctx, l.Plane); err != nil {
				return err
			}
		}
		return move.Remove(ctx, l.Client, cluster, func(string) { o.midway() })
	}

	if err := l.Client.Delete(ctx, cluster, client.Preconditions{UID: &cluster.UID}); err != nil {
		return client.IgnoreNotFound(err)
	}
	o.midway()
	before := cluster.DeepCopy()
	if delete(cluster.Annotations, v1alpha1.PausedAnnotation); len(cluster.Annotations) != len(before.Annotations) {
		if err := l.Client.Patch(ctx, cluster, client.MergeFrom(before)); err != nil {
			return client.IgnoreNotFound(err)
		}
	}
	return o.persist(ctx, "see the cluster go", func(ctx context.Context) error {
		going, err := getCluster(ctx, l.Client, o.key())
		if going == nil || going.UID != cluster.UID {
			return err
		}
		if machines, err := inventory.Read(ctx, l.Client, o.key()); err == nil {
			o.Display.Machines(machines)
		}
		return errors.New(readyMessage(going))
	})
}

// requireNoWorkloads refuses to take away a manager that other clusters depend on.
func (o *operation) requireNoWorkloads(ctx context.Context, manager driver.Owner, verb string) error {
	var names []string
	var seen []driver.Owner
	contextName := kubeconfig.ContextName(manager.Name)
	if own := o.own(manager); own != nil {
		contextName = ContextName(own.record) // The usual name may be a namesake's.
	}
	remedy := fmt.Sprintf("Move them with `slipway move cluster --all -A --context %s --to …`, or delete them with `slipway delete cluster --all -A --context %[1]s`",
		contextName)
	if o.link != nil && o.link.manager.Owner == manager {
		var all v1alpha1.ClusterList
		if err := o.link.Client.List(ctx, &all); err != nil && o.down == nil {
			return err
		}
		for i := range all.Items {
			// What a move has left behind is another's.
			cluster, stage := &all.Items[i], move.ProgressOf(&all.Items[i]).Stage
			if seen = append(seen, driver.OwnerOf(cluster)); !o.link.installed.Is(cluster) && stage != move.Left {
				names = append(names, client.ObjectKeyFromObject(cluster).String())
			}
		}
	}
	// The driver knows of them even if the manager does not answer.
	wards, err := o.wards(ctx, manager)
	if err != nil {
		return err
	}
	if o.onVMs() && o.down != nil {
		wards = o.recordedWorkloads(manager) // At a provider of VMs, nothing says who manages what.
	}
	for _, ward := range wards {
		if !slices.Contains(seen, ward) {
			names = append(names, ward.Name)
			remedy += fmt.Sprintf("\nWithout its manager, %s goes with: slipway delete cluster %[1]s --id %s", ward.Name, ward.ID)
		}
	}
	if len(names) == 0 {
		return nil
	}
	return fmt.Errorf("cannot %s %q while it manages other clusters: %s\n%s", verb, manager.Name, strings.Join(names, ", "), remedy)
}

func (r *Runner) wards(ctx context.Context, manager driver.Owner) ([]driver.Owner, error) {
	var all []driver.Owner
	for _, d := range r.hostsOf(ctx, manager) {
		if host, ok := d.(driver.Host); ok {
			wards, err := host.Wards(ctx, manager)
			if err != nil {
				return nil, err
			}
			all = append(all, wards...)
		}
	}
	return all, nil
}

func (r *Runner) recordedWorkloads(manager driver.Owner) (workloads []driver.Owner) {
	all, _ := r.known("") // What cannot be read is nobody's.
	for _, k := range all {
		if k.isWorkload() && k.record.Manager.Owner == manager {
			workloads = append(workloads, driver.OwnerOf(k.record.Cluster))
		}
	}
	return workloads
}

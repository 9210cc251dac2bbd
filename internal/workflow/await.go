package workflow

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/inventory"
)

var errClusterDeleted = errors.New("the Cluster has been deleted on its management plane")

func isReady(cluster *v1alpha1.Cluster) bool {
	return meta.IsStatusConditionTrue(cluster.Status.Conditions, v1alpha1.ReadyCondition)
}

func readyMessage(cluster *v1alpha1.Cluster) string {
	if ready := meta.FindStatusCondition(cluster.Status.Conditions, v1alpha1.ReadyCondition); ready != nil {
		return ready.Message
	}
	return "waiting for the manager's first look"
}

// await shows the machines until the cluster is done, or cannot get there by waiting.
func (o *operation) await(ctx context.Context, done func(*v1alpha1.Cluster) bool) error {
	return o.watch(ctx, until(done))
}

// awaitLook returns once the manager has seen this operation's last edit, whatever it makes of it.
func (o *operation) awaitLook(ctx context.Context) error {
	return o.await(ctx, func(*v1alpha1.Cluster) bool { return true })
}

func until(done func(*v1alpha1.Cluster) bool) func(*v1alpha1.Cluster, inventory.Machines) (bool, error) {
	return func(cluster *v1alpha1.Cluster, machines inventory.Machines) (bool, error) {
		switch {
		case done(cluster):
			return true, nil
		case cluster.Status.Phase == v1alpha1.ClusterFailed:
			return false, failure(cluster, machines)
		case cluster.Status.Phase == v1alpha1.ClusterPaused && cluster.Status.ReadyGeneration != cluster.Generation:
			return false, fmt.Errorf("the cluster %q is paused: %s\nIts spec is stored, and takes effect then", cluster.Name, readyMessage(cluster))
		case cluster.Status.Phase == v1alpha1.ClusterPaused, cluster.Status.Phase == v1alpha1.ClusterDeleting:
			return false, fmt.Errorf("the cluster %q is %s: %s", cluster.Name, strings.ToLower(string(cluster.Status.Phase)), readyMessage(cluster))
		default:
			return false, nil
		}
	}
}

// watch follows the cluster, and keeps its record and kubeconfig current. judge
// sees only a status that takes this operation's last edit into account.
func (o *operation) watch(ctx context.Context, judge func(*v1alpha1.Cluster, inventory.Machines) (bool, error)) (err error) {
	ctx, cancel := o.plane.While(ctx)
	defer cancel()
	reader, changed, err := o.plane.Watch(ctx, o.key().Namespace)
	if err != nil {
		return err
	}
	cluster, machines, unsaved := o.record.Cluster, o.record.Machines, false
	defer func() {
		if unsaved {
			err = errors.Join(err, o.remember(cluster, machines))
		}
	}()
	stall := newStall(time.Now())
	tick := time.NewTicker(time.Second)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w\nIt was waiting because %s", context.Cause(ctx), readyMessage(cluster))
		case now := <-tick.C:
			if unsaved {
				if err := o.remember(cluster, machines); err != nil {
					return err
				}
				// The API may be away, and the last try is the one that counts.
				unsaved = o.saveKubeconfig(ctx) != nil
			}
			if o.request != "" && stall.due(now, readyMessage(cluster)) {
				o.explain(ctx, cluster, machines, now.Sub(stall.since))
			}
		case <-changed:
			latest := &v1alpha1.Cluster{}
			if err := reader.Get(ctx, o.key(), latest); apierrors.IsNotFound(err) {
				return errClusterDeleted
			} else if err != nil {
				return err
			}
			latestMachines, err := inventory.Read(ctx, reader, o.key())
			if err != nil {
				return err
			}
			cluster, machines, unsaved = latest, latestMachines, true
			if stall.observe(time.Now(), machines) {
				o.midway()
			}
			o.Display.Machines(machines)
			if !o.isCurrent(cluster) {
				continue
			}
			o.Display.Status(readyMessage(cluster))
			if done, err := judge(cluster, machines); done || err != nil {
				if err := o.remember(cluster, machines); err != nil {
					return err
				}
				unsaved = false
				return errors.Join(err, retryPassing(ctx, dialPatience, func() error { return o.saveKubeconfig(ctx) }))
			}
		}
	}
}

func (o *operation) isCurrent(cluster *v1alpha1.Cluster) bool {
	request := cluster.Annotations[v1alpha1.RequestAnnotation]
	return cluster.Status.ObservedGeneration == cluster.Generation && cluster.Status.HandledRequest == request &&
		cluster.Generation >= o.record.Cluster.Generation && (o.request == "" || request == o.request)
}

// explain says what a cluster that has stopped changing is waiting for.
func (o *operation) explain(ctx context.Context, cluster *v1alpha1.Cluster, machines inventory.Machines, stalled time.Duration) {
	text := fmt.Sprintf("No progress for %s: %s", stalled.Round(time.Second), readyMessage(cluster))
	for _, m := range machines.InPhase(inventory.Deleting) {
		if !strings.Contains(text, m.Describe()) {
			text += "\n  " + m.Describe()
		}
	}
	if cluster.Annotations[v1alpha1.PowerAnnotation] == v1alpha1.PowerStarting {
		text += "\n  If a machine will not come back, interrupt this; `slipway apply` then plans its replacement."
	}
	if booting := machines.InPhase(inventory.Booting); len(booting) > 0 {
		d, _ := o.driver(ctx) // Without one there is just no log.
		if reporter, ok := d.(driver.BootReporter); ok {
			if boot, err := reporter.Boot(ctx, driver.OwnerOf(cluster), booting[0].Name); err == nil {
				lines := strings.Split(boot.Log, "\n")
				text += LogExcerpt(booting[0].Name, strings.Join(lines[max(0, len(lines)-8):], "\n"))
			}
		}
	}
	o.Display.Notef("%s", text)
}

package workflow

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/gitops"
	"slipway.dev/slipway/internal/identity"
	"slipway.dev/slipway/internal/inventory"
	"slipway.dev/slipway/internal/move"
	"slipway.dev/slipway/internal/pins"
	"slipway.dev/slipway/internal/render"
	"slipway.dev/slipway/internal/usersecret"
)

// submit writes the Cluster and its Secrets to the plane, and has a manager act
// on them. surplus names the machines that are to go if a count has shrunk.
func (o *operation) submit(ctx context.Context, wanted Wanted, surplus []string) error {
	failed, err := o.failedMachines(ctx)
	if err != nil {
		return err
	}
	if err := o.writePaused(ctx, func() error { return o.write(ctx, wanted, surplus) }); err != nil {
		return err
	}
	o.midway()
	if err := o.startManager(ctx); err != nil || len(failed) == 0 {
		return err
	}
	return o.retry(ctx, failed, surplus)
}

// stage writes all that must be there before the Cluster changes.
func (o *operation) stage(ctx context.Context, wanted Wanted, surplus []string) error {
	if err := move.EnsureNamespace(ctx, o.plane.Client, o.key().Namespace); err != nil {
		return err
	}
	// A Cluster that Flux is to make has no ID yet.
	if o.manager != nil && (o.git == nil || o.record.Cluster.UID != "") {
		if err := o.entrust(ctx, wanted.Cluster, o.manager); err != nil {
			return err
		}
	}
	for _, secret := range wanted.Secrets {
		if err := usersecret.Write(ctx, o.plane.Client, o.key(), secret); err != nil {
			return err
		}
	}
	if o.midway(); o.isVirtual() {
		return nil // The last pods are those that go.
	}
	return o.markSurplus(ctx, surplus)
}

func (o *operation) write(ctx context.Context, wanted Wanted, surplus []string) error {
	if err := o.stage(ctx, wanted, surplus); err != nil {
		return err
	}
	return o.editCluster(ctx, func(cluster *v1alpha1.Cluster) {
		if !gitops.InGit(cluster) {
			cluster.Labels, cluster.Spec = wanted.Cluster.Labels, wanted.Cluster.Spec
			maps.Copy(cluster.Annotations, wanted.Cluster.Annotations)
		} else if chosen, _ := pins.Of(wanted.Cluster); chosen.Covers(cluster) { // A later commit may have asked for other versions.
			chosen.StoreIn(cluster)
		}
		// This ends a start that waits for a machine which the plan has given up on.
		delete(cluster.Annotations, v1alpha1.PowerAnnotation)
	})
}

// An older manager's API would drop a field that it does not know without a word.
const strictly = client.FieldValidation(metav1.FieldValidationStrict)

// editCluster changes the Cluster on the plane, making it if need be, and asks
// the manager for a fresh look, which await then waits for.
func (o *operation) editCluster(ctx context.Context, edit func(*v1alpha1.Cluster)) error {
	o.request = identity.NewID()
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		cluster, err := o.liveCluster(ctx)
		if err != nil {
			return err
		}
		isNew := cluster == nil
		if isNew {
			cluster = o.record.Cluster.DeepCopy()
		}
		if cluster.Annotations == nil {
			cluster.Annotations = map[string]string{} // A host with no webhook has given it none yet.
		}
		edit(cluster)
		cluster.Annotations[v1alpha1.RequestAnnotation] = o.request
		if isNew {
			err = o.plane.Client.Create(ctx, cluster, strictly)
		} else {
			err = o.plane.Client.Update(ctx, cluster, strictly)
		}
		if o.link != nil && apierrors.IsBadRequest(err) {
			return fmt.Errorf("%w\nIf the manager, %s, is too old for this spec, run `slipway upgrade management-components`", err, o.link.installed.Version)
		} else if err != nil {
			return err
		}
		return o.remember(cluster, o.record.Machines)
	})
}

// requestLook is editCluster with nothing to change.
func (o *operation) requestLook(ctx context.Context) error {
	return o.editCluster(ctx, func(*v1alpha1.Cluster) {})
}

// surplusMark tells Slipway's own marks from those that an operator or autoscaler set.
const surplusMark = "slipway"

// markSurplus has Cluster API remove the machines that the plan named, and not
// others of its own choosing. Marks of a plan that was abandoned are lifted.
func (o *operation) markSurplus(ctx context.Context, surplus []string) error {
	machines, err := inventory.Read(ctx, o.plane.Client, o.key())
	if err != nil {
		return err
	}
	for _, m := range machines {
		err := o.patchMachine(ctx, m, func(annotations map[string]string) {
			if slices.Contains(surplus, m.Name) {
				annotations[clusterv1.DeleteMachineAnnotation] = surplusMark
			} else if annotations[clusterv1.DeleteMachineAnnotation] == surplusMark {
				delete(annotations, clusterv1.DeleteMachineAnnotation)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// objectOf returns the empty object by which a machine is marked or deleted.
func (o *operation) objectOf(m inventory.Machine) client.Object {
	meta := metav1.ObjectMeta{Namespace: o.key().Namespace, Name: m.Name}
	if m.Group == v1alpha1.EtcdGroup {
		return &v1alpha1.SlipwayMachine{ObjectMeta: meta}
	}
	return &clusterv1.Machine{ObjectMeta: meta}
}

// patchMachine changes a machine's annotations, unless it has gone.
func (o *operation) patchMachine(ctx context.Context, m inventory.Machine, change func(annotations map[string]string)) error {
	object := o.objectOf(m)
	if err := o.plane.Client.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
		return client.IgnoreNotFound(err)
	}
	before, annotations := object.DeepCopyObject().(client.Object), map[string]string{}
	maps.Copy(annotations, object.GetAnnotations())
	if change(annotations); maps.Equal(annotations, object.GetAnnotations()) {
		return nil
	}
	object.SetAnnotations(annotations)
	return client.IgnoreNotFound(o.plane.Client.Patch(ctx, object, client.MergeFrom(before)))
}

// tokenLife is how long a join token surely outlives the manager that was refreshing it.
const tokenLife = 10 * time.Minute

// failedMachines lists the machines that an earlier command left with no way to join.
func (o *operation) failedMachines(ctx context.Context) (inventory.Machines, error) {
	if o.isVirtual() {
		return nil, nil
	}
	machines, err := inventory.Read(ctx, o.plane.Client, o.key())
	if err != nil {
		return nil, err
	}
	if machines, err = o.withProviderState(ctx, o.record.Cluster, machines); err != nil {
		return nil, err
	}
	return machines.Where(func(m inventory.Machine) bool {
		tokenExpired := m.Phase == inventory.Pending && !o.plane.Joined() && time.Since(m.Created.Time) > tokenLife
		return m.Phase == inventory.Failed || tokenExpired
	}), nil
}

// retry deletes machines so that they are made anew. It first waits for the
// new spec to be in force, or they would be made from the one that failed.
func (o *operation) retry(ctx context.Context, failed inventory.Machines, surplus []string) error {
	if err := o.awaitLook(ctx); err != nil {
		return err
	}
	for _, m := range toRetry(o.record.Cluster, o.record.Machines, failed, surplus) {
		o.Display.Detail("giving up on " + m.Name + ", which an earlier command could not bring up")
		if err := o.plane.Client.Delete(ctx, o.objectOf(m)); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return o.requestLook(ctx)
}

// toRetry picks the failed machines that would otherwise stay. A worker that its group's
// rollout or scale-down removes is left to it: deleted before that, it would be made again as it was.
func toRetry(cluster *v1alpha1.Cluster, all, failed inventory.Machines, surplus []string) inventory.Machines {
	target, err := render.Cluster(cluster, cluster.Spec.KubernetesVersion)
	if err != nil {
		return failed // Nothing rolls out a spec that does not render, and the manager says why.
	}
	isSurplus := func(m inventory.Machine) bool { return slices.Contains(surplus, m.Name) }
	failedNames := failed.Names()
	// Those that are deleted here count towards a scale-down, which may then have no more to do.
	others := all.Where(func(m inventory.Machine) bool { return isSurplus(m) || !slices.Contains(failedNames, m.Name) })
	return failed.Where(func(m inventory.Machine) bool {
		if !m.IsWorker() {
			return true
		}
		current := slices.ContainsFunc(target.Workers, func(w render.Workers) bool { return w.Template.Name == m.Template })
		shrinking := slices.ContainsFunc(cluster.Status.Workers, func(g v1alpha1.WorkerGroupStatus) bool {
			return g.Name == m.Group && others.Exceed(m.Template, g.Desired)
		})
		return current && (!shrinking || !isSurplus(m))
	})
}

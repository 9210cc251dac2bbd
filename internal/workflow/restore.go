package workflow

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/backup"
	"slipway.dev/slipway/internal/controller/admission"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/gitops"
	"slipway.dev/slipway/internal/move"
	"slipway.dev/slipway/internal/pins"
	"slipway.dev/slipway/internal/plane"
	"slipway.dev/slipway/internal/preflight"
	"slipway.dev/slipway/internal/spec"
	"slipway.dev/slipway/internal/state"
	"slipway.dev/slipway/internal/vmaccess"
)

const (
	restoreCommand = "restore"
	// Once this step is done the cluster serves, and may hold more than the backup.
	servingStep = "stale"
)

// restoration is a restore in progress.
type restoration struct {
	*operation

	file *backup.File
	// cluster is the backup's, as it is to be made.
	cluster *v1alpha1.Cluster
	// access is set for VMs.
	access vmaccess.Access
}

// Restore makes the cluster of a backup on new machines, and returns when it is
// Ready. confirm is asked before any machine is deleted. The result names the
// claims whose local volumes were on the old machines.
func (r *Runner) Restore(ctx context.Context, file *backup.File, confirm func(machines []string) error) (lostClaims []string, err error) {
	cluster, err := clusterToRestore(file.Cluster)
	if err != nil {
		return nil, err
	}
	// A cluster that managed itself comes back by way of the embedded plane, whatever its kubeconfig still leads to.
	sought := cluster.DeepCopy()
	if sought.Spec.Management.Mode == v1alpha1.ManagementSelf {
		sought.Spec.Management.Mode = v1alpha1.ManagementEmbedded
	}
	ctx, o, err := r.For(sought).begin(ctx, restoreCommand, cluster.Name)
	if err != nil {
		return nil, err
	}
	defer o.end()
	o.record, err = o.folder.Record()
	if _, damaged := errors.AsType[*state.DamagedError](err); err != nil && !damaged && !state.IsNotFound(err) {
		return nil, err
	}
	s := &restoration{operation: o, file: file, cluster: cluster}
	if spec.IsVirtual(cluster) {
		return nil, s.restoreVirtual(ctx, confirm)
	}
	if err := errors.Join(s.choosePlane(ctx), s.chooseAccess(ctx)); err != nil {
		return nil, err
	}

	// Until the cluster serves there is nothing to lose, so an interrupted restore starts over.
	serving, err := s.isServing(ctx)
	if err == nil && !serving {
		err = s.prepare(ctx, confirm)
	}
	if err != nil {
		return nil, err
	}
	if serving {
		err = o.recoverSettling(ctx)
	} else if cluster.Spec.Management.Mode == v1alpha1.ManagementSelf {
		o.manager, o.link = nil, nil
	}
	if err != nil {
		return nil, err
	}
	steps := []step{
		{name: "clear", title: "Removing what is left of the cluster", run: s.clear, once: serving},
		{name: "plane", title: o.planeTitle(), run: s.submitAuthorities, once: serving},
		{name: "etcd", title: "Restoring etcd on the first machine", run: s.seedFirstMember, once: serving},
		{name: servingStep, title: "Starting the API and removing the old nodes", run: s.removeStale, once: serving},
		{name: "machines", title: "Creating the other machines", whole: true, run: func(ctx context.Context) error {
			if err := o.startManager(ctx); err != nil {
				return err
			}
			if err := o.submit(ctx, Wanted{Cluster: o.record.Cluster}, nil); err != nil {
				return err
			}
			if err := o.await(ctx, isReady); err != nil {
				return err
			}
			lostClaims, err = s.lostClaims(ctx)
			return err
		}},
	}
	steps = slices.Concat(steps, o.settleSteps(cluster), o.kubeconfigSteps())
	if gitops.InGit(file.Cluster) || cluster.Spec.Management.Cluster != "" {
		steps = append(steps, step{name: "flux", title: "Resuming Flux, if it has the cluster", run: o.returnToGit})
	}
	err = o.run(ctx, state.Journal{SpecHash: file.Digest, Exclusive: true}, steps...)
	return lostClaims, err
}

// choosePlane keeps the cluster with the manager that it has now, which may not be the backup's.
func (s *restoration) choosePlane(ctx context.Context) error {
	if s.record != nil && s.record.Move != nil && !s.record.Move.Settling {
		return unfinishedMove(s.folder.Name, s.record.Move)
	}
	if s.record != nil && s.record.ManagesItself() {
		s.cluster.Spec.Management = s.record.Cluster.Spec.Management
		return s.requireMachines()
	}
	if s.manager != nil {
		s.cluster.Spec.Management = v1alpha1.Management{Cluster: s.manager.Name}
		return s.attach(ctx)
	}
	if s.record != nil && driver.OwnerOf(s.record.Cluster) == driver.OwnerOf(s.cluster) || s.cluster.Spec.Management.Cluster != "" {
		s.cluster.Spec.Management = v1alpha1.Management{Mode: v1alpha1.ManagementEmbedded}
		if s.record != nil {
			s.cluster.Spec.Management = s.record.Cluster.Spec.Management
		}
	}
	return nil
}

// clusterToRestore keeps the spec as it was, so that the user's own file still matches it.
func clusterToRestore(saved *v1alpha1.Cluster) (*v1alpha1.Cluster, error) {
	cluster := saved.DeepCopy()
	cluster.ObjectMeta = portableMeta(cluster.ObjectMeta)
	delete(cluster.Annotations, v1alpha1.PausedAnnotation)
	adopt(cluster, saved)
	cluster.Status = v1alpha1.ClusterStatus{}
	spec.Default(cluster)
	if errs := admission.Problems(cluster); len(errs) > 0 {
		return nil, fmt.Errorf("this Slipway cannot make the cluster in the backup; use the one that wrote it: %w", errs.ToAggregate())
	}
	metav1.SetMetaDataAnnotation(&cluster.ObjectMeta, v1alpha1.RestoringAnnotation, "")
	driver.Ports{Published: saved.Status.Endpoint, PortMappings: saved.Status.PortMappings}.StoreIn(cluster)
	return cluster, nil
}

// isServing reports whether an interrupted restore of the same backup left an etcd that only has to grow.
func (s *restoration) isServing(ctx context.Context) (bool, error) {
	journal, err := s.folder.Journal()
	if _, damaged := errors.AsType[*state.DamagedError](err); damaged || s.record == nil {
		return false, nil
	}
	if err != nil || !journal.Unfinished() || journal.Operation != restoreCommand || journal.SpecHash != s.file.Digest || !journal.Did(servingStep) {
		return false, err
	}
	instances, err := s.instances(ctx)
	holders := slices.DeleteFunc(instances, func(i driver.Instance) bool { return i.Group != s.cluster.Spec.EtcdHolders() })
	if err == nil && len(holders) > 0 && !slices.ContainsFunc(holders, func(i driver.Instance) bool { return i.Running }) {
		err = fmt.Errorf("%q was restored far enough to be used, and is off now; `slipway start cluster %[1]s` finishes it, "+
			"or delete it to start over", s.cluster.Name)
	}
	return len(holders) > 0, err
}

// prepare does all that can fail without harm, and gets the user's consent.
func (s *restoration) prepare(ctx context.Context, confirm func(machines []string) error) error {
	pinned, err := pins.Of(s.cluster)
	if err != nil {
		return err
	}
	for key, pin := range pinned {
		if !s.hasBundle(ctx, pin) {
			s.Display.Notef("The cache lacks the bundle %s, so the cluster gets another of Kubernetes %s.", pin.Bundle, pin.Version)
			pinned[key] = pins.Pin{Version: pin.Version}
		}
	}
	planeVersion, needed := planeVersionFor(pinned[s.cluster.Spec.KubernetesVersion]), pinned.Unbuilt()
	if !s.isWorkload() {
		needed = append(needed, planeVersion)
	}
	err = s.show(ctx, checkTitle(s.cluster), func(ctx context.Context) error {
		// What the cluster that is to go now holds will be free.
		asPresent := s.cluster.DeepCopy()
		asPresent.Annotations[v1alpha1.IDAnnotation] = s.owners()[0].ID
		return append(s.preflight(ctx, asPresent, needed), s.checkProvider()...).Err()
	})
	if err != nil {
		return err
	}
	if err := s.fillBundles(ctx, s.cluster, pinned); err != nil {
		return err
	}
	if !s.isWorkload() {
		if _, err := s.Bundle(ctx, planeVersion); err != nil {
			return err
		}
	}
	pinned.StoreIn(s.cluster)

	var machines []string
	err = s.forEachOwner(ctx, func(d driver.Driver, owner driver.Owner) error {
		instances, err := d.List(ctx, owner)
		for _, instance := range instances {
			machines = append(machines, instance.Name)
		}
		return err
	})
	if err != nil || len(machines) == 0 {
		return err
	}
	if s.owners()[0] != driver.OwnerOf(s.cluster) {
		s.Display.Notef("warning: the cluster %q here is not the one that was backed up, but another of the same name.", s.cluster.Name)
	}
	return confirm(machines)
}

func (s *restoration) isWorkload() bool { return s.cluster.Spec.Management.Cluster != "" }

func (s *restoration) hasBundle(ctx context.Context, pin pins.Pin) bool {
	if pin.Bundle == pins.Template {
		return true
	}
	if !s.hasMachines() {
		recorded, _ := s.catalog(ctx) // fillBundles reports that.
		return recorded[pin.Version] == pin.Bundle
	}
	_, err := s.Site.Bundles.Get(pin.Bundle)
	return err == nil
}

func (s *restoration) checkProvider() preflight.Findings {
	d, known := s.Site.Drivers[s.cluster.Spec.Provider.Name()]
	if _, can := d.(driver.Executor); can || !known {
		return nil
	}
	return preflight.Findings{{
		Check:   "provider",
		Problem: fmt.Sprintf("the provider %s cannot hand a snapshot to a machine", s.cluster.Spec.Provider.Name()),
		Remedy:  "unpack the backup with tar, and restore snapshot.db with etcdutl",
	}}
}

// owners returns the marks whose machines must go: the present cluster's, if there is one, and the backup's.
func (s *restoration) owners() []driver.Owner {
	if s.record == nil {
		return []driver.Owner{driver.OwnerOf(s.cluster)}
	}
	return slices.Compact([]driver.Owner{driver.OwnerOf(s.record.Cluster), driver.OwnerOf(s.cluster)})
}

func (s *restoration) forEachOwner(ctx context.Context, do func(driver.Driver, driver.Owner) error) error {
	for i, owner := range s.owners() {
		cluster := s.cluster
		if i == 0 && s.record != nil {
			cluster = s.record.Cluster
		}
		d, err := s.driverOf(ctx, cluster)
		if err != nil {
			return err
		}
		if err := do(d, owner); err != nil {
			return err
		}
	}
	return nil
}

// clear removes the machines and the plane. The rest of the state folder stays: it may hold this very backup.
func (s *restoration) clear(ctx context.Context) error {
	if s.isWorkload() && s.record != nil {
		if err := suspendFlux(ctx, s.link.Client, s.record.Cluster); err != nil {
			return err
		}
		if err := s.withdraw(ctx, s.manager); err != nil {
			return err
		}
	}
	// A manager that still ran would replace the machines. `slipway serve` lets go on reading the journal.
	lock, err := plane.Exclude(ctx, s.planeOptions())
	if err != nil {
		return err
	}
	defer lock.Release()
	if err := s.forEachOwner(ctx, func(d driver.Driver, owner driver.Owner) error { return driver.Destroy(ctx, d, owner) }); err != nil {
		return err
	}
	if err := errors.Join(os.RemoveAll(s.folder.PlaneDir()), os.RemoveAll(s.folder.KubeconfigPath())); err != nil {
		return err
	}
	pinned, err := pins.Of(s.cluster)
	if err != nil {
		return err
	}
	record := &state.Record{Cluster: s.cluster, PlaneVersion: planeVersionFor(pinned[s.cluster.Spec.KubernetesVersion])}
	if record.Manager, record.Alias = s.manager, s.freeAlias(); s.record != nil {
		record.Kubeconfigs, record.Alias, record.Borrowed = s.record.Kubeconfigs, s.record.Alias, s.record.Borrowed
	}
	s.record, s.gone = record, false
	if err := s.folder.SaveRecord(record); err != nil || !s.onVMs() {
		return err
	}
	return s.folder.SaveAccess(s.access)
}

// submitAuthorities writes the Secrets before the Cluster, so that Cluster API finds CAs and makes none.
func (s *restoration) submitAuthorities(ctx context.Context) error {
	if err := s.startPlaneAndWarmUp(ctx); err != nil {
		return err
	}
	if err := move.EnsureNamespace(ctx, s.plane.Client, s.cluster.Namespace); err != nil {
		return err
	}
	for _, secret := range s.file.Secrets {
		err := s.plane.Client.Create(ctx, secret.DeepCopy())
		switch isOwn := secret.Labels[clusterv1.ClusterNameLabel] == s.cluster.Name; {
		case !apierrors.IsAlreadyExists(err):
		case isOwn:
			err = s.plane.Client.Update(ctx, secret.DeepCopy()) // An interrupted restore left it.
		default:
			err = nil // Other clusters may use it as it is now.
		}
		if err != nil {
			return fmt.Errorf("store the Secret %s: %w", secret.Name, err)
		}
	}
	return s.writePaused(ctx, func() error { return s.requestLook(ctx) })
}

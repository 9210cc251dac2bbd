package workflow

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/backup"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/identity"
	"slipway.dev/slipway/internal/pins"
	"slipway.dev/slipway/internal/plane"
	"slipway.dev/slipway/internal/preflight"
	"slipway.dev/slipway/internal/spec"
	"slipway.dev/slipway/internal/state"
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
}

// Restore makes the cluster of a backup on new machines, and returns when it is
// Ready. confirm is asked before any machine is deleted. The result names the
// claims whose local volumes were on the old machines.
func (r *Runner) Restore(ctx context.Context, file *backup.File, confirm func(machines []string) error) (lostClaims []string, err error) {
	cluster, err := clusterToRestore(file.Cluster)
	if err != nil {
		return nil, err
	}
	o, err := r.begin(ctx, restoreCommand, cluster.Name)
	if err != nil {
		return nil, err
	}
	defer o.end()
	o.record, err = o.folder.Record()
	if _, damaged := errors.AsType[*state.DamagedError](err); err != nil && !damaged && !state.IsNotFound(err) {
		return nil, err
	}
	s := &restoration{operation: o, file: file, cluster: cluster}

	// Until the cluster serves there is nothing to lose, so an interrupted restore starts over.
	serving, err := s.isServing(ctx)
	if err == nil && !serving {
		err = s.prepare(ctx, confirm)
	}
	if err != nil {
		return nil, err
	}
	err = o.run(ctx, state.Journal{SpecHash: file.Digest, Exclusive: true},
		step{name: "clear", title: "Removing what is left of the cluster", run: s.clear, once: serving},
		step{name: "plane", title: "Starting the management plane", run: s.submitAuthorities, once: serving},
		step{name: "etcd", title: "Restoring etcd on the first machine", run: s.seedFirstMember, once: serving},
		step{name: servingStep, title: "Starting the API and removing the old nodes", run: s.removeStale, once: serving},
		step{name: "machines", title: "Creating the other machines", whole: true, run: func(ctx context.Context) error {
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
		o.kubeconfigStep(),
	)
	return lostClaims, err
}

// clusterToRestore keeps the spec as it was, so that the user's own file still matches it.
func clusterToRestore(saved *v1alpha1.Cluster) (*v1alpha1.Cluster, error) {
	cluster := saved.DeepCopy()
	cluster.ObjectMeta = portableMeta(cluster.ObjectMeta)
	delete(cluster.Annotations, v1alpha1.PausedAnnotation)
	adopt(cluster, saved)
	cluster.Status = v1alpha1.ClusterStatus{}
	spec.Default(cluster)
	if errs := slices.Concat(spec.Validate(cluster), identity.Validate(cluster), spec.Blockers(cluster), spec.Unavailable(cluster)); len(errs) > 0 {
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
		if _, err := s.Site.Bundles.Get(pin.Bundle); err != nil {
			s.Display.Notef("The cache lacks the bundle %s, so the cluster gets another of Kubernetes %s.", pin.Bundle, pin.Version)
			pinned[key] = pins.Pin{Version: pin.Version}
		}
	}
	planeVersion := planeVersionFor(pinned[s.cluster.Spec.KubernetesVersion].Version)
	err = s.show(ctx, "Checking this computer", func(ctx context.Context) error {
		// What the cluster that is to go now holds will be free.
		asPresent := s.cluster.DeepCopy()
		asPresent.Annotations[v1alpha1.IDAnnotation] = s.owners()[0].ID
		return append(s.preflight(ctx, asPresent, append(pinned.Unbuilt(), planeVersion)), s.checkProvider()...).Err()
	})
	if err != nil {
		return err
	}
	if err := s.fillBundles(ctx, pinned); err != nil {
		return err
	}
	if _, err := s.Bundle(ctx, planeVersion); err != nil {
		return err
	}
	pinned.StoreIn(s.cluster)

	var machines []string
	err = s.forEachOwner(func(d driver.Driver, owner driver.Owner) error {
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

func (s *restoration) forEachOwner(do func(driver.Driver, driver.Owner) error) error {
	for i, owner := range s.owners() {
		cluster := s.cluster
		if i == 0 && s.record != nil {
			cluster = s.record.Cluster
		}
		d, err := s.Site.Drivers.For(cluster)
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
	// A manager that still ran would replace the machines. `slipway serve` lets go on reading the journal.
	lock, err := plane.Exclude(ctx, s.planeOptions())
	if err != nil {
		return err
	}
	defer lock.Release()
	if err := s.forEachOwner(func(d driver.Driver, owner driver.Owner) error { return driver.Destroy(ctx, d, owner) }); err != nil {
		return err
	}
	if err := errors.Join(os.RemoveAll(s.folder.PlaneDir()), os.RemoveAll(s.folder.KubeconfigPath())); err != nil {
		return err
	}
	pinned, err := pins.Of(s.cluster)
	if err != nil {
		return err
	}
	record := &state.Record{Cluster: s.cluster, PlaneVersion: planeVersionFor(pinned[s.cluster.Spec.KubernetesVersion].Version)}
	if s.record != nil {
		record.Kubeconfigs = s.record.Kubeconfigs
	}
	s.record = record
	return s.folder.SaveRecord(record)
}

// submitAuthorities writes the Secrets before the Cluster, so that Cluster API finds CAs and makes none.
func (s *restoration) submitAuthorities(ctx context.Context) error {
	if err := s.startPlaneAndWarmUp(ctx); err != nil {
		return err
	}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.cluster.Namespace}}
	if err := s.plane.Client.Create(ctx, namespace); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	for _, secret := range s.file.Secrets {
		if err := s.plane.Client.Create(ctx, secret.DeepCopy()); err != nil {
			return fmt.Errorf("store the Secret %s: %w", secret.Name, err)
		}
	}
	return s.editCluster(ctx, func(*v1alpha1.Cluster) {})
}

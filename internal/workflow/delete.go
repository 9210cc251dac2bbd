package workflow

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/filelock"
	"slipway.dev/slipway/internal/kubeconfig"
	"slipway.dev/slipway/internal/plane"
	"slipway.dev/slipway/internal/state"
)

const deleteCommand = "delete cluster"

// DeleteOptions says how to delete a cluster.
type DeleteOptions struct {
	// ID names the cluster's mark, for when the state folder cannot.
	ID string
	// Confirm is asked before anything is removed. It gets the machines' names.
	Confirm func(machines []string) error
}

// Delete removes a cluster in any state, by its owner marks. It needs neither
// the cluster nor its management plane. It reports whether there was anything to remove.
func (r *Runner) Delete(ctx context.Context, name string, options DeleteOptions) (bool, error) {
	o, err := r.begin(ctx, deleteCommand, name)
	if err != nil {
		return false, err
	}
	defer o.end()

	owner, err := o.ownerToDelete(ctx, options.ID)
	if err != nil {
		return false, err
	}
	if owner == (driver.Owner{}) {
		return false, o.folder.Remove() // A killed command may have left the folder alone.
	}
	var machines []string
	for _, d := range r.Site.Drivers {
		instances, err := d.List(ctx, owner)
		if err != nil {
			return false, err
		}
		for _, instance := range instances {
			machines = append(machines, instance.Name)
		}
	}
	if err := options.Confirm(machines); err != nil {
		return false, err
	}
	if o.record != nil && driver.OwnerOf(o.record.Cluster) != owner {
		// A namesake's leftovers go, and the state folder's own cluster stays.
		return true, r.show(ctx, "Deleting the machines", func(ctx context.Context) error { return o.destroy(ctx, owner) })
	}
	return true, o.delete(ctx, owner)
}

// ownerToDelete returns the mark to remove, which is zero if there is none. Without a record, a
// mark of the same name may be another state folder's, so the user must name its ID.
func (o *operation) ownerToDelete(ctx context.Context, id string) (none driver.Owner, err error) {
	o.record, err = o.folder.Record()
	if _, damaged := errors.AsType[*state.DamagedError](err); err != nil && !damaged && !state.IsNotFound(err) {
		return none, err
	}
	if o.record != nil && (id == "" || id == driver.OwnerOf(o.record.Cluster).ID) {
		return driver.OwnerOf(o.record.Cluster), nil
	}

	var found []driver.Owner
	for _, d := range o.Site.Drivers {
		if finder, ok := d.(driver.Finder); ok {
			owners, err := finder.Owners(ctx, o.folder.Name)
			if err != nil {
				return none, err
			}
			found = append(found, owners...)
		}
	}
	if named := (driver.Owner{Name: o.folder.Name, ID: id}); slices.Contains(found, named) {
		return named, nil
	}
	for _, owner := range found {
		o.Display.Notef("A cluster %q with the ID %s is on this computer, and %s does not know it. If it is yours, remove it with:\n"+
			"  slipway delete cluster %[1]s --id %[2]s", owner.Name, owner.ID, o.Site.Home)
	}
	if o.record != nil || len(found) > 0 && !state.IsNotFound(err) {
		return none, fmt.Errorf("nothing was deleted: name one of the IDs of %q with --id", o.folder.Name)
	}
	return none, nil
}

func (o *operation) delete(ctx context.Context, owner driver.Owner) error {
	o.closePlane()
	var planeLock *filelock.Lock
	defer func() {
		if planeLock != nil {
			planeLock.Release()
		}
	}()
	return o.run(ctx, state.Journal{Exclusive: true},
		step{name: "machines", title: "Deleting the machines", run: func(ctx context.Context) (err error) {
			// A manager that still ran would replace them. `slipway serve` lets go on reading the journal.
			if planeLock, err = plane.Exclude(ctx, o.planeOptions()); err != nil {
				return err
			}
			return o.destroy(ctx, owner)
		}},
		step{name: "state", title: "Removing the context and the state", run: func(context.Context) error {
			if err := o.removeContext(); err != nil {
				o.Display.Notef("warning: remove the context %s yourself: %v", kubeconfig.ContextName(o.folder.Name), err)
			}
			o.record = nil
			return o.folder.Remove()
		}},
	)
}

func (o *operation) destroy(ctx context.Context, owner driver.Owner) error {
	for provider, d := range o.Site.Drivers {
		if o.record != nil && provider != o.record.Cluster.Spec.Provider.Name() {
			continue
		}
		if err := driver.Destroy(ctx, d, owner); err != nil {
			return err
		}
	}
	return nil
}

func (o *operation) removeContext() error {
	var files []kubeconfig.File
	if o.record != nil {
		for _, path := range o.record.Kubeconfigs {
			files = append(files, kubeconfig.At(path))
		}
	} else if file, err := kubeconfig.Users(); err == nil {
		files = append(files, file)
	}
	var errs []error
	for _, file := range files {
		errs = append(errs, file.Remove(o.folder.Name))
	}
	return errors.Join(errs...)
}

package workflow

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/filelock"
	"slipway.dev/slipway/internal/plane"
	"slipway.dev/slipway/internal/state"
)

const deleteCommand = "delete cluster"

// DeleteOptions says how to delete a cluster.
type DeleteOptions struct {
	// ID names the cluster's mark, for when the state folder cannot. With it, a
	// workload cluster's machines go even if its management cluster does not answer.
	ID string
	// ChooseID, if set, is asked which of the marks that have been shown is the user's. It may return none.
	ChooseID func() string
	// Confirm is asked before anything is removed. It gets the machines' names.
	Confirm func(machines []string) error
}

// Delete removes a cluster in any state. Where its management plane is of no
// help, it goes by the owner marks. It reports whether there was anything to remove.
func (r *Runner) Delete(ctx context.Context, name string, options DeleteOptions) (bool, error) {
	ctx, o, err := r.begin(ctx, deleteCommand, name)
	if err != nil {
		return false, err
	}
	defer o.end()

	owner, err := o.ownerToDelete(ctx, options)
	if err != nil {
		return false, err
	}
	if owner == (driver.Owner{}) {
		return false, o.folder.Remove() // A killed command may have left the folder alone.
	}
	o.forced = options.ID != ""
	if err := o.requireNoWorkloads(ctx, owner, "delete"); err != nil {
		return false, err
	}
	isRecorded := o.record != nil && driver.OwnerOf(o.record.Cluster) == owner
	if isRecorded && o.down != nil && !o.record.ManagesItself() && !o.forced {
		return false, fmt.Errorf("%w\nIf it will never answer again, remove the machines without it: slipway delete cluster %s --id %s", o.down, name, owner.ID)
	}
	machines, err := o.machinesMarked(ctx, owner)
	if err != nil {
		return false, err
	}
	if isRecorded && !o.deletesMachines() && !o.gone {
		machines = o.record.Machines.Names()
	}
	existed := !o.gone || len(machines) > 0
	if existed {
		if err := options.Confirm(machines); err != nil {
			return false, err
		}
	}
	if o.record != nil && !isRecorded {
		// A namesake's leftovers go, and the state folder's own cluster stays.
		return true, r.show(ctx, "Deleting the machines", func(ctx context.Context) error { return o.destroy(ctx, owner) })
	}
	return existed, o.delete(ctx, owner)
}

// ownerToDelete returns the mark to remove, which is zero if there is none. Without a record, a
// mark of the same name may be another state folder's, so the user must name its ID.
func (o *operation) ownerToDelete(ctx context.Context, options DeleteOptions) (none driver.Owner, err error) {
	var recordErr error
	o.record, recordErr = o.folder.Record()
	if _, damaged := errors.AsType[*state.DamagedError](recordErr); recordErr != nil && !damaged && !state.IsNotFound(recordErr) {
		return none, recordErr
	}
	id, isForeign := options.ID, o.record != nil && o.record.Borrowed && o.record.ManagesItself() && !o.onVMs()
	if isForeign {
		// A management cluster cannot delete itself, so all that is left is its marks.
		if id == "" && o.Scope.NamesManager() {
			id = o.manager.ID
		}
		if err := errors.Join(o.connect(ctx), o.folder.Remove()); err != nil {
			return none, err
		}
		o.record, o.manager = nil, nil
	} else if o.record != nil && o.manager != nil && o.record.Move == nil {
		if o.down = o.attach(ctx); ctx.Err() != nil {
			return none, o.down
		}
	}
	if o.record != nil && (id == "" || id == driver.OwnerOf(o.record.Cluster).ID) {
		return driver.OwnerOf(o.record.Cluster), nil
	}

	found, err := o.findMarks(ctx, id)
	if err == nil && len(found) > 0 && id == "" && options.ChooseID != nil {
		id = options.ChooseID()
	}
	switch {
	case err != nil:
		return none, err
	case slices.Contains(found, id):
		if o.record == nil {
			o.manager = nil
		}
		return driver.Owner{Name: o.folder.Name, ID: id}, nil
	case isForeign && len(found) == 0:
		return none, fmt.Errorf("nothing was deleted: %q manages itself, and must be deleted on the computer that has its machines", o.folder.Name)
	case o.record != nil || len(found) > 0 && !state.IsNotFound(recordErr):
		return none, fmt.Errorf("nothing was deleted: name one of the IDs of %q with --id", o.folder.Name)
	default:
		return none, nil
	}
}

func (o *operation) delete(ctx context.Context, owner driver.Owner) error {
	var planeLock *filelock.Lock
	defer func() {
		if planeLock != nil {
			planeLock.Release()
		}
	}()
	steps := append(o.gitDeletionSteps(), o.withdrawalSteps()...)
	if o.deletesMachines() {
		steps = append(steps, step{name: "machines", title: "Deleting the machines", run: func(ctx context.Context) (err error) {
			o.releaseLease()
			o.closePlane()
			// A manager that still ran would replace them. `slipway serve` lets go on reading the journal.
			if planeLock, err = plane.Exclude(ctx, o.planeOptions()); err != nil {
				return err
			}
			o.midway()
			return o.destroy(ctx, owner)
		}})
	}
	return o.run(ctx, state.Journal{Exclusive: true}, append(steps,
		step{name: "state", title: "Removing the context and the state", run: func(context.Context) error {
			if err := o.removeContext(); err != nil {
				o.Display.Notef("warning: remove the context %s yourself: %v", o.contextName(), err)
			}
			o.midway()
			if o.record != nil && o.record.ManagesItself() {
				o.manager, o.link = nil, nil
			}
			o.record = nil
			return errors.Join(o.forgetGuests(owner), o.folder.Remove())
		}},
	)...)
}

package workflow

import (
	"context"
	"fmt"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/filelock"
	"slipway.dev/slipway/internal/inventory"
	"slipway.dev/slipway/internal/leaselock"
	"slipway.dev/slipway/internal/plane"
	"slipway.dev/slipway/internal/state"
)

// operation is one workflow's hold on one cluster.
type operation struct {
	*Runner
	place

	command string
	// step is the name of the one that runs.
	step string
	lock *filelock.Lock
	// abort ends the operation's context.
	abort context.CancelCauseFunc
	// record is nil if the cluster does not exist.
	record *state.Record
	// plane has the cluster's objects, and other is the second plane of a move. Each is nil until it is opened.
	plane, other *plane.Plane
	// admitPlane, if set, may refuse to start the embedded plane once it is free.
	admitPlane func() error
	// joinAny has the operation use a plane that any other command runs, and not only one that is served.
	joinAny bool
	// request is the value of the request annotation that this operation wrote.
	request string

	// The rest is for a cluster whose objects are in a management cluster.

	lease *leaselock.Lock
	// relayed reaches machines that are on another computer.
	relayed driver.Driver
	// down says why the management cluster cannot be used, and gone that it no longer has the cluster.
	down error
	gone bool
	// ignoreSkew is for the command that ends a skew, and forced for a delete that must not wait for a manager.
	ignoreSkew, forced bool
	// git is set, by checkGit, for a change that is to be committed.
	git *gitWork
}

// begin takes the cluster's lock, waiting for it if need be, and finds the cluster.
// The caller must go on with the returned context, and call end.
func (r *Runner) begin(ctx context.Context, command, cluster string) (context.Context, *operation, error) {
	o := &operation{Runner: r, command: command, place: place{folder: r.Site.Home.Cluster(cluster)}}
	announce := o.announceWait()
	var err error
	o.lock, err = filelock.Acquire(ctx, o.folder.LockPath(), command, func(held *filelock.HeldError) error {
		announce(held.Holder)
		return nil
	})
	if err != nil {
		return nil, nil, fmt.Errorf("lock the cluster %q: %w", cluster, err)
	}
	err = retryPassing(ctx, dialPatience, func() (err error) {
		o.place, err = r.locate(ctx, cluster)
		return err
	})
	if err != nil {
		o.lock.Release()
		return nil, nil, err
	}
	ctx, o.abort = context.WithCancelCause(ctx)
	return ctx, o, nil
}

// load reads the record, if there is one, and brings it up to date with the cluster's
// management cluster, if it has one. That this is down is for the caller to judge.
func (o *operation) load(ctx context.Context) (err error) {
	if o.record, err = o.folder.Record(); err != nil && !state.IsNotFound(err) {
		return err
	}
	if err := checkJournal(o.folder); err != nil || o.manager == nil || o.record != nil && o.record.Move != nil {
		return err
	}
	if o.down = retryPassing(ctx, dialPatience, func() error { return o.connect(ctx) }); o.down != nil {
		return nil //nolint:nilerr // The caller finds it in o.down.
	}
	if err := o.attach(ctx); err != nil || !o.gone {
		return err
	}
	// It was deleted through the API. If it is made again, that is where its file now says.
	o.record, o.gone = nil, false
	if asked := o.Scope.Management; asked != nil && asked.Cluster != o.manager.Name && !o.Scope.NamesManager() {
		o.releaseLease()
		o.closePlane()
		if o.manager, o.link = nil, nil; asked.Cluster != "" || o.Scope.virtual {
			if o.link, err = o.dialAsked(ctx); err != nil {
				return err
			}
			o.manager = &o.link.manager
			return o.attach(ctx)
		}
	}
	return nil
}

// requireUsable refuses a cluster that is out of reach, or between two planes. One that was
// on its way into itself passes with mayBeSettling, for a command that will take it the rest of the way.
func (o *operation) requireUsable(mayBeSettling bool) error {
	if o.record != nil && o.record.Move != nil && (!mayBeSettling || !o.record.Move.Settling) {
		return unfinishedMove(o.folder.Name, o.record.Move)
	}
	return o.down
}

// requireWhole is requireUsable for a cluster that must exist.
func (o *operation) requireWhole() error {
	if o.record == nil && o.down == nil {
		return o.notFound()
	}
	return o.requireUsable(false)
}

// openIf is begin and load, for a cluster that then passes check.
func (r *Runner) openIf(ctx context.Context, command, cluster string, check func(*operation) error) (context.Context, *operation, error) {
	ctx, o, err := r.begin(ctx, command, cluster)
	if err != nil {
		return nil, nil, err
	}
	if err = o.load(ctx); err == nil {
		err = check(o)
	}
	if err != nil {
		o.end()
		return nil, nil, err
	}
	return ctx, o, nil
}

// resume opens a cluster for a workflow that makes it if it does not exist.
func (r *Runner) resume(ctx context.Context, command, cluster string) (context.Context, *operation, error) {
	return r.openIf(ctx, command, cluster, func(o *operation) error { return o.requireUsable(true) })
}

// open opens a cluster that must exist.
func (r *Runner) open(ctx context.Context, command, cluster string) (context.Context, *operation, error) {
	return r.openIf(ctx, command, cluster, (*operation).requireWhole)
}

// openEvenIfDown is open for a workflow that can do without a self-managed cluster's API.
func (r *Runner) openEvenIfDown(ctx context.Context, command, cluster string) (context.Context, *operation, error) {
	return r.openIf(ctx, command, cluster, func(o *operation) error {
		if o.down != nil && o.record != nil && o.record.ManagesItself() && o.reachesMachines() {
			return nil
		}
		return o.requireWhole()
	})
}

// look finds a cluster as it is now, without its lock, and so is safe beside any other command.
func (r *Runner) look(ctx context.Context, command, cluster string) (o *operation, err error) {
	o = &operation{Runner: r, command: command, joinAny: true}
	if o.place, err = r.locate(ctx, cluster); err != nil {
		return nil, err
	}
	if o.record, err = o.folder.Record(); state.IsNotFound(err) {
		return nil, o.notFound()
	} else if err != nil || o.manager == nil {
		return o, err
	}
	if o.down = o.connect(ctx); o.down == nil && o.record.Move == nil {
		o.down = o.refresh(ctx)
	}
	if o.gone {
		return nil, o.notFound()
	}
	return o, nil
}

// checkJournal refuses a cluster that an interrupted workflow has taken apart.
func checkJournal(folder state.Folder) error {
	journal, err := folder.Journal()
	if err == nil && journal.Unfinished() && journal.Exclusive {
		return fmt.Errorf("`slipway %s` was begun on %q and has not finished; run it again first", journal.Operation, folder.Name)
	}
	return err
}

func (o *operation) end() {
	o.releaseLease()
	o.closePlane()
	o.lock.Release()
	o.abort(nil)
}

// remember writes what was seen to the record, from which `get` and `describe` answer.
func (o *operation) remember(cluster *v1alpha1.Cluster, machines inventory.Machines) error {
	return o.updateRecord(func(record *state.Record) { record.Cluster, record.Machines = forRecord(cluster), machines })
}

func (o *operation) updateRecord(change func(*state.Record)) error {
	record, err := o.folder.UpdateRecord(change)
	if err == nil {
		o.record = record
	}
	return err
}

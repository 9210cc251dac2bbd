// Package workflow holds what the commands do, each as a list of steps. A
// workflow holds its cluster's lock and journals each step before it begins.
// Every step can run twice, so running a killed command again finishes it.
package workflow

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"time"

	corev1 "k8s.io/api/core/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/filelock"
	"slipway.dev/slipway/internal/plane"
	"slipway.dev/slipway/internal/progress"
	"slipway.dev/slipway/internal/site"
	"slipway.dev/slipway/internal/state"
)

// Runner runs workflows.
type Runner struct {
	Site    *site.Site
	Display *progress.Display
	// ManagerLog, if set, gets a copy of the controllers' log.
	ManagerLog io.Writer
}

// Wanted is a defaulted and valid Cluster, and the Secrets that it refers to.
type Wanted struct {
	Cluster *v1alpha1.Cluster
	Secrets []*corev1.Secret
}

// step is one part of a workflow.
type step struct {
	// name is what the journal calls it, and title what the user reads.
	name, title string
	run         func(context.Context) error
	// once skips the step if an interrupted run with the same spec completed it.
	once bool
	// whole says that from this step on, other commands can take over from an exclusive workflow.
	whole bool
}

// operation is one workflow's hold on one cluster.
type operation struct {
	*Runner

	command string
	folder  state.Folder
	lock    *filelock.Lock
	// record is nil if the cluster does not exist.
	record *state.Record
	plane  *plane.Plane
	// admitPlane, if set, may refuse to start the plane once it is free.
	admitPlane func() error
	// joinAny has the operation use a plane that any other command runs, and not only one that is served.
	joinAny bool
	// request is the value of the request annotation that this operation wrote.
	request string
}

// begin takes the cluster's lock, waiting for it if need be. The caller must call end.
func (r *Runner) begin(ctx context.Context, command, cluster string) (*operation, error) {
	o := &operation{Runner: r, command: command, folder: r.Site.Home.Cluster(cluster)}
	announce := o.announceWait()
	var err error
	o.lock, err = filelock.Acquire(ctx, o.folder.LockPath(), command, func(held *filelock.HeldError) error {
		announce(held.Holder)
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("lock the cluster %q: %w", cluster, err)
	}
	return o, nil
}

// resume is begin for a workflow that needs the cluster whole, if it exists.
func (r *Runner) resume(ctx context.Context, command, cluster string) (*operation, error) {
	o, err := r.begin(ctx, command, cluster)
	if err != nil {
		return nil, err
	}
	if o.record, err = o.folder.Record(); err == nil {
		err = checkWhole(o.folder)
	}
	if err != nil && !state.IsNotFound(err) {
		o.end()
		return nil, err
	}
	return o, nil
}

// open is resume for a cluster that must exist.
func (r *Runner) open(ctx context.Context, command, cluster string) (*operation, error) {
	o, err := r.resume(ctx, command, cluster)
	if err == nil && o.record == nil {
		o.end()
		return nil, &state.NotFoundError{Name: cluster, Home: r.Site.Home}
	}
	return o, err
}

// checkWhole refuses a cluster that an interrupted workflow has taken apart.
func checkWhole(folder state.Folder) error {
	journal, err := folder.Journal()
	if err == nil && journal.Unfinished() && journal.Exclusive {
		return fmt.Errorf("`slipway %s` was begun on %q and has not finished; run it again first", journal.Operation, folder.Name)
	}
	return err
}

func (o *operation) end() {
	o.closePlane()
	o.lock.Release()
}

func (o *operation) announceWait() func(holder string) {
	var announced string
	return func(holder string) {
		if holder != announced {
			announced = holder
			o.Display.Notef("Waiting for %s, which is working on %q.", holder, o.folder.Name)
		}
	}
}

// show runs a part that changes nothing in the cluster, and so needs no journal.
func (r *Runner) show(ctx context.Context, title string, run func(context.Context) error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	r.Display.Begin(title)
	err := run(ctx)
	r.Display.End(err)
	return err
}

// run runs steps in order under a journal, of which the caller sets SpecHash and Exclusive.
func (o *operation) run(ctx context.Context, journal state.Journal, steps ...step) error {
	journal.Operation = o.command
	earlier, err := o.folder.Journal()
	if err != nil || !earlier.Unfinished() || earlier.Operation != journal.Operation || earlier.SpecHash != journal.SpecHash {
		earlier = &state.Journal{}
	}
	// What is done goes in first, so that it stays done wherever this run stops.
	for _, s := range steps {
		if s.once && earlier.Did(s.name) {
			journal.Steps = append(journal.Steps, state.JournalStep{Name: s.name, Started: time.Now(), Done: true})
		}
	}
	for _, s := range steps {
		if journal.Did(s.name) {
			continue
		}
		journal.Exclusive = journal.Exclusive && !s.whole
		journal.Steps = append(journal.Steps, state.JournalStep{Name: s.name, Started: time.Now()})
		if err := o.folder.SaveJournal(&journal); err != nil {
			return fmt.Errorf("write the journal: %w", err)
		}
		if err := o.show(ctx, s.title, s.run); err != nil {
			o.leaveEvidence(ctx, err)
			return err
		}
		journal.Steps[len(journal.Steps)-1].Done = true
	}
	if o.record == nil {
		return nil // The steps removed the cluster, journal and all.
	}
	journal.Finished = true
	return o.folder.SaveJournal(&journal)
}

func specHash(cluster *v1alpha1.Cluster) string {
	data, _ := json.Marshal(cluster.Spec) // API types always encode.
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}

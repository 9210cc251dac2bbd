// Package workflow holds what the commands do, each as a list of steps. A
// workflow holds its cluster's lock and journals each step before it begins.
// Every step can run twice, so running a killed command again finishes it.
package workflow

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	corev1 "k8s.io/api/core/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/config"
	"slipway.dev/slipway/internal/progress"
	"slipway.dev/slipway/internal/site"
	"slipway.dev/slipway/internal/spec"
	"slipway.dev/slipway/internal/state"
)

// Runner runs workflows.
type Runner struct {
	Site    *site.Site
	Display *progress.Display
	// ManagerLog, if set, gets a copy of the controllers' log.
	ManagerLog io.Writer
	Scope      Scope
	// Checkpoint, if set, is called before, inside and after every step, for tests that kill there.
	Checkpoint func(point string)
	// SkipChecks names the preflight checks whose findings stop nothing.
	SkipChecks []string

	// given is the cluster in the command's file, if it has one.
	given *Wanted
}

// Wanted is a defaulted and valid Cluster, and the Secrets that it refers to.
type Wanted struct {
	Cluster *v1alpha1.Cluster
	Secrets []*corev1.Secret
	// Policies are those in the same files, for the host of a virtual cluster.
	Policies []*v1alpha1.ClusterPolicy
	// For a cluster in git, one of these says what to commit: the user's documents, or new counts.
	Origin *config.Origin
	Counts *spec.Counts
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

func (o *operation) checkpoint(when string) {
	if o.Checkpoint != nil {
		o.Checkpoint(when + " " + o.step)
	}
}

// midway marks a point at which the current step has done part of its work.
func (o *operation) midway() { o.checkpoint("inside") }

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
		if s.once && earlier.Did(s.name) {
			continue
		}
		o.step = s.name
		o.checkpoint("before")
		journal.Exclusive = journal.Exclusive && !s.whole
		journal.Steps = append(journal.Steps, state.JournalStep{Name: s.name, Started: time.Now()})
		if err := o.folder.SaveJournal(&journal); err != nil {
			return fmt.Errorf("write the journal: %w", err)
		}
		if err := o.show(ctx, s.title, s.run); err != nil {
			return o.fail(ctx, &journal, err)
		}
		o.checkpoint("after")
		journal.Steps[len(journal.Steps)-1].Done = true
	}
	if o.record == nil {
		return nil // The steps removed the cluster, journal and all.
	}
	journal.Finished = true
	return o.folder.SaveJournal(&journal)
}

func (o *operation) fail(ctx context.Context, journal *state.Journal, err error) error {
	undone, isUndone := errors.AsType[*UndoneError](err)
	if !isUndone {
		o.leaveEvidence(ctx, err)
	} else if journal.Finished = !undone.settling; journal.Finished {
		return errors.Join(err, o.folder.SaveJournal(journal))
	}
	return err
}

func specHash(cluster *v1alpha1.Cluster) string {
	data, _ := json.Marshal(cluster.Spec) // API types always encode.
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}

// showDetail is show for work within a step.
func (r *Runner) showDetail(ctx context.Context, title string, run func(context.Context) error) error {
	r.Display.Detail(title)
	return run(ctx)
}

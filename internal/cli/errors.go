package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"slipway.dev/slipway/internal/config"
	"slipway.dev/slipway/internal/workflow"
)

// The exit statuses, besides 0.
const (
	exitFailure = 1
	exitUsage   = 2
	// exitDrift is what `plan --detailed-exitcode` returns when there is something to do.
	exitDrift = 3
)

var errInterrupted = errors.New("interrupted")

type timeoutError struct{ after time.Duration }

func (e *timeoutError) Error() string { return fmt.Sprintf("the --timeout of %s was reached", e.after) }

// usageError is a command line or a spec that cannot be right.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// exitStatus ends a command that has already said all there is to say.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// report prints an error, once, and returns the exit status.
func (a *app) report(err error) int {
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	fmt.Fprintln(a.Err, "error:", err)
	if isA[usageError](err) || isA[config.Diagnostics](err) || isA[*workflow.RefusedEditError](err) {
		return exitUsage
	}
	return exitFailure
}

func isA[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// withNextSteps tells the user how to go on after a command on a cluster ended early.
func withNextSteps(ctx context.Context, runner *workflow.Runner, cluster string, err error) error {
	if err == nil {
		return nil
	}
	record, folder := runner.Recorded(cluster)
	if record == nil || isA[*workflow.UndoneError](err) {
		return err
	}
	cluster = addressOf(record)
	log := "less " + folder.LogDir() + "/manager.log"
	if record.Manager != nil {
		log = "slipway generate support-bundle --cluster " + cluster
	}
	if failed, ok := errors.AsType[*workflow.FailedError](err); ok {
		shell := ""
		if failed.Machine != "" {
			shell = fmt.Sprintf("\n  slipway exec %s --cluster %s -- ls /var/log", failed.Machine, cluster)
		}
		//nolint:staticcheck // It is advice, in sentences.
		return fmt.Errorf("%w\n\nThe cluster was kept for inspection:\n  slipway describe cluster %s%s\n  %s\n"+
			"Run the command again to retry, apply a mended spec, or remove it with `slipway delete cluster %[2]s`.",
			err, cluster, shell, log)
	}
	if cause := context.Cause(ctx); cause != nil {
		if !errors.Is(err, cause) {
			err = cause
		}
		return fmt.Errorf("%w\nNothing is lost. Run the same command again to go on, or `slipway delete cluster %s` to clean up.", err, cluster) //nolint:revive,staticcheck // It is advice, in sentences.
	}
	return err
}

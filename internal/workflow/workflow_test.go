package workflow

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/inventory"
	"slipway.dev/slipway/internal/progress"
	"slipway.dev/slipway/internal/site"
	"slipway.dev/slipway/internal/state"
	"slipway.dev/slipway/internal/testkit/specs"
)

func TestAStepMarkedOnceRunsOncePerChange(t *testing.T) {
	home := state.Home(t.TempDir())
	o := &operation{Runner: &Runner{Site: &site.Site{Home: home}, Display: progress.Plain(io.Discard)}, place: place{folder: home.Cluster("demo")}}
	o.record = &state.Record{Cluster: specs.Pinned(t, "{}")}
	for i, run := range []struct{ command, hash, failAt, want string }{
		{"apply", "a", "once", "first once"},
		{"apply", "a", "last", "first once last"},
		{"apply", "a", "last", "first last"},
		{"apply", "a", "first", "first"},
		{"apply", "a", "last", "first last"}, // Stopping short of it forgot nothing.
		{"apply", "b", "last", "first once last"},
		{"scale", "b", "last", "first once last"},
		{"scale", "b", "", "first last"},
		{"scale", "b", "", "first once last"},
	} {
		var ran []string
		var steps []step
		for _, name := range []string{"first", "once", "last"} {
			steps = append(steps, step{name: name, once: name == "once", run: func(context.Context) error {
				if journal, err := o.folder.Journal(); err != nil || journal.Steps[len(journal.Steps)-1].Name != name {
					t.Errorf("run %d: %s began before the journal said so: %+v, %v", i, name, journal, err)
				}
				if ran = append(ran, name); name == run.failAt {
					return errors.New("interrupted")
				}
				return nil
			}})
		}
		o.command = run.command
		err := o.run(t.Context(), state.Journal{SpecHash: run.hash}, steps...)
		if got := strings.Join(ran, " "); got != run.want || (err == nil) != (run.failAt == "") {
			t.Errorf("run %d: ran %q with the error %v, want %q", i, got, err, run.want)
		}
	}
}

// Two management clusters of one name give a delete two such steps.
func TestStepsOfOneNameAllRun(t *testing.T) {
	o := &operation{Runner: &Runner{Display: progress.Plain(io.Discard)}, place: place{folder: state.Home(t.TempDir()).Cluster("demo")}}
	ran := 0
	withdraw := step{name: "withdraw-hub", run: func(context.Context) error { ran++; return nil }}
	if err := o.run(t.Context(), state.Journal{}, withdraw, withdraw); err != nil || ran != 2 {
		t.Errorf("%d ran, with the error %v", ran, err)
	}
}

func TestAWaitExplainsItself(t *testing.T) {
	start := time.Now()
	s := newStall(start)
	var explained []int
	for second := range 300 {
		now, machine, reason := start.Add(time.Duration(second)*time.Second), inventory.Machine{Phase: inventory.Pending}, "one"
		machine.Message = now.String() // Chatter is no progress.
		if second >= 20 {
			machine.Phase = inventory.Booting
		}
		if second >= 180 {
			reason = "another"
		}
		if s.observe(now, inventory.Machines{machine}); s.due(now, reason) {
			explained = append(explained, second)
		}
	}
	if want := []int{50, 170, 200}; !slices.Equal(explained, want) {
		t.Errorf("explained at %v seconds, want %v", explained, want)
	}
}

func TestARecordedStatusClaimsNoMoreThanTheMachinesBearOut(t *testing.T) {
	const ready, notReady, stopped = inventory.Ready, inventory.NotReady, inventory.Stopped
	conditions := []string{v1alpha1.ReadyCondition, v1alpha1.ControlPlaneReadyCondition, v1alpha1.WorkersReadyCondition}
	for _, test := range []struct {
		cni, operation       string
		controlPlane, worker inventory.Phase
		want                 string
		readyWorkers         int32
	}{
		{"builtin", "", ready, ready, "Ready Ready ControlPlaneReady WorkersReady", 1},
		{"builtin", "", ready, stopped, "Degraded ControlPlaneReady", 0},
		{"builtin", "", notReady, ready, "Degraded WorkersReady", 1},
		{"builtin", "", stopped, stopped, "Stopped", 0},
		{"none", "", notReady, notReady, "Ready Ready ControlPlaneReady WorkersReady", 1},
		{"none", "", notReady, stopped, "Degraded ControlPlaneReady", 0},
		{"builtin", deleteCommand, ready, ready, "Deleting ControlPlaneReady WorkersReady", 1},
	} {
		cluster := specs.Pinned(t, `{workers: [{name: web}], network: {cni: `+test.cni+`}}`)
		status := &cluster.Status
		status.Phase, status.Workers = v1alpha1.ClusterReady, []v1alpha1.WorkerGroupStatus{{Name: "web", MachineCounts: v1alpha1.MachineCounts{Ready: 1}}}
		for _, condition := range conditions {
			status.Conditions = append(status.Conditions, metav1.Condition{Type: condition, Status: metav1.ConditionTrue})
		}
		machines := specs.Machines(t, cluster)
		machines[0].Phase, machines[1].Phase = test.controlPlane, test.worker

		correctStatus(&View{Cluster: cluster, Machines: machines, Journal: &state.Journal{Operation: test.operation}})
		got := string(status.Phase)
		for _, condition := range conditions {
			if meta.IsStatusConditionTrue(status.Conditions, condition) {
				got += " " + condition
			}
		}
		if got != test.want || status.Workers[0].Ready != test.readyWorkers {
			t.Errorf("%+v: got %q with %d workers Ready", test, got, status.Workers[0].Ready)
		}
	}
}

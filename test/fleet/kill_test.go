//go:build linux

package fleet

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/driver/drivertest"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/must"
)

// trial is one run of a command, on a cluster of its own.
type trial struct {
	*desk

	name, file string
	args       []string
	// finished checks the end that the command should come to.
	finished func()
}

// scenario is a command to kill at every step.
type scenario struct {
	name    string
	prepare func(d *desk, name string) trial
	// samples are the points that `make test` takes, each with one ending.
	samples map[string]string
	// deletes is set if the command is itself a delete, and alone if its cluster shares no state folder with a management cluster.
	deletes, alone bool
}

const killNamespace = "doomed"

// What follows a kill.
const again, deleted, byMarks = "again", "delete", "delete with no state"

func (s scenario) endings(point string) []string {
	switch {
	case !testkit.Full():
		return []string{s.samples[point]}
	case s.deletes && s.alone:
		return []string{again, byMarks}
	case s.deletes:
		return []string{again}
	case s.alone:
		return []string{again, deleted, byMarks}
	default:
		return []string{again, deleted}
	}
}

func scenarios() []scenario {
	created := func(d *desk, name string, fields ...string) string {
		file := d.spec(name, killNamespace, fields...)
		d.must("create", "cluster", "-f", file)
		return file
	}
	creating := func(management string, holder func(name string) string) func(*desk, string) trial {
		return func(d *desk, name string) trial {
			file := d.spec(name, killNamespace, management, workers(1))
			return trial{d, name, file, []string{"create", "cluster", "-f", file}, func() { d.auditWhole(name, holder(name), 3) }}
		}
	}
	moving := func(management, to string) func(*desk, string) trial {
		return func(d *desk, name string) trial {
			return trial{d, name, created(d, name, management), []string{"move", "cluster", name, "--to", to}, func() { d.auditWhole(name, to, 2) }}
		}
	}
	deleting := func(management string) func(*desk, string) trial {
		return func(d *desk, name string) trial {
			file := created(d, name, management)
			return trial{d, name, file, []string{"delete", "cluster", "-f", file, "--yes"}, func() { d.auditGone(name, killNamespace) }}
		}
	}
	return []scenario{
		{name: "create self-managed", prepare: creating(selfManaged, func(name string) string { return name }), alone: true,
			samples: map[string]string{"before components 1": byMarks}},
		{name: "create workload", prepare: creating(managedBy("hub"), func(string) string { return "hub" }), samples: map[string]string{"inside machines 3": deleted}},
		{name: "move between clusters", prepare: moving(managedBy("hub"), "annex"), samples: map[string]string{"inside handover 1": again}},
		{name: "move to embedded", prepare: moving(managedBy("hub"), embedded)},
		{name: "apply", prepare: func(d *desk, name string) trial {
			created(d, name, managedBy("hub"), workers(1))
			file := d.spec(name, killNamespace, managedBy("hub"), "workers: [{name: md, count: 1, machine: {memory: 5Gi}}]")
			return trial{d, name, file, []string{"apply", "-f", file, "--yes"}, func() { d.auditWhole(name, "hub", 4) }}
		}},
		{name: "delete self-managed", prepare: deleting(selfManaged), deletes: true, alone: true},
		{name: "delete workload", prepare: deleting(managedBy("hub")), deletes: true},
	}
}

// killPoints picks from a command's trace the point before each step, one in its
// middle, and the one after the last. After any other step comes the point before the next.
func killPoints(t *testing.T, trace []string) (points []string) {
	for i, point := range trace {
		step, isStart := strings.CutPrefix(point, "before ")
		if !isStart {
			continue
		}
		step = strings.TrimSuffix(step, " 1")
		inside := slices.DeleteFunc(slices.Clone(trace[i:]), func(p string) bool { return !strings.HasPrefix(p, "inside "+step+" ") })
		if len(inside) == 0 {
			t.Fatalf("the step %s has no checkpoint inside: %v", step, trace)
		}
		points = append(points, point, inside[len(inside)/2])
	}
	return append(points, trace[len(trace)-1])
}

// killMatrix kills each command at each point, and then either runs it again or deletes its cluster.
func killMatrix(hub *desk) {
	ends := map[string]func(trial){again: trial.again, deleted: trial.delete, byMarks: trial.deleteByMarks}
	var serial atomic.Int32
	try := func(t *testing.T, s scenario, run func(trial)) {
		testkit.GiveWay(t)
		d := hub.in(t)
		if s.alone {
			d = hub.another(t)
		}
		name := fmt.Sprint("k", serial.Add(1))
		defer d.clearIfFailed(name)
		run(s.prepare(d, name))
	}
	for _, s := range scenarios() {
		if !testkit.Full() && len(s.samples) == 0 {
			continue
		}
		hub.t.Run(s.name, func(t *testing.T) {
			points := slices.Collect(maps.Keys(s.samples))
			if testkit.Full() {
				try(t, s, func(tr trial) { points = tr.trace() })
				t.Logf("%d kill points: %s", len(points), strings.Join(points, ", "))
			}
			for _, point := range points {
				for _, ending := range s.endings(point) {
					t.Run(point+", "+ending, func(t *testing.T) {
						t.Parallel()
						try(t, s, func(tr trial) {
							tr.killedAt(point, tr.args...)
							ends[ending](tr)
						})
					})
				}
			}
		})
	}
}

// trace runs the command to its end, and returns where it can be killed.
func (tr trial) trace() []string {
	path := filepath.Join(tr.dir, tr.name+".trace")
	tr.with(traceVar + "=" + path).must(tr.args...)
	tr.finished()
	tr.discard()
	trace, err := os.ReadFile(path)
	must.Succeed(tr.t, err)
	return killPoints(tr.t, strings.Split(strings.TrimSpace(string(trace)), "\n"))
}

// clearIfFailed deletes what a failed trial has left running, which would slow down every later one.
func (d *desk) clearIfFailed(name string) {
	if !d.t.Failed() {
		return
	}
	// The command ends whatever manages the cluster, but may hang, or find no state.
	defer func() {
		for _, owner := range d.owners(name) {
			d.destroy(owner)
		}
	}()
	d.t.Log(d.run("delete", "cluster", "-f", specFile(name, killNamespace), "--yes").output)
}

// destroy removes a cluster's machines and network with no command.
func (d *desk) destroy(owner driver.Owner) {
	must.Succeed(d.t, errors.Join(host{d.world}.CloseEndpoint(owner, nil), driver.Destroy(d.t.Context(), d.world, owner)))
}

func (tr trial) again() {
	tr.must(tr.args...)
	tr.finished()
	tr.discard()
}

// discard ends a trial whose point is made. A cluster that manages itself is spared the move back, for speed.
func (tr trial) discard() {
	if owners := tr.owners(tr.name); len(owners) == 1 && tr.managerOf(owners[0]) == owners[0] {
		tr.destroy(owners[0])
		return
	}
	tr.delete()
}

func (tr trial) delete() {
	tr.must("delete", "cluster", "-f", tr.file, "--yes")
	tr.auditGone(tr.name, killNamespace)
}

func (tr trial) deleteByMarks() {
	must.Succeed(tr.t, os.RemoveAll(tr.home()))
	owners, namesake := tr.owners(tr.name), tr.addNamesake()
	// Where a context still leads to the cluster, Slipway knows that it exists, and so fails for not deleting it.
	listing, status := tr.run("delete", "cluster", "-f", tr.file, "--yes"), 0
	if strings.Contains(listing.output, "error: nothing was deleted: name one of the IDs") {
		status = 1
	}
	tr.expect(listing, status)
	must.Match(tr.t, "the number of marks after a delete that names no ID", len(tr.owners(tr.name)), len(owners)+1)
	for _, owner := range owners {
		tr.expect(listing, status, append(tr.machines(owner), "--id "+owner.ID, "--id "+namesake.ID)...)
		tr.must("delete", "cluster", "-f", tr.file, "--id", owner.ID, "--yes")
	}
	must.Match(tr.t, "the namesake's machines", tr.machines(namesake), []string{"theirs"})
	must.Succeed(tr.t, driver.Destroy(tr.t.Context(), tr.Fake, namesake))
	if len(owners) == 0 {
		_ = os.Remove(tr.kubeconfig()) // With no mark left, nothing says whose a context is.
	}
	tr.auditGone(tr.name, killNamespace)
}

// addNamesake gives the driver somebody else's cluster of the same name.
func (tr trial) addNamesake() driver.Owner {
	cluster := drivertest.NewCluster(tr.name)
	_, networkErr := tr.Fake.EnsureNetwork(tr.t.Context(), driver.NetworkRequest{Cluster: cluster})
	_, err := tr.Fake.Ensure(tr.t.Context(), driver.Machine{Owner: driver.OwnerOf(cluster), Name: "theirs"})
	must.Succeed(tr.t, errors.Join(networkErr, err))
	return driver.OwnerOf(cluster)
}

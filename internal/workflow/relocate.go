package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/home"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/inventory"
	"slipway.dev/slipway/internal/move"
	"slipway.dev/slipway/internal/pins"
	"slipway.dev/slipway/internal/plane"
	"slipway.dev/slipway/internal/state"
)

// pausePatience is how long a source's manager gets to let go. It covers a change of leader.
const pausePatience = time.Minute

// relocation is a cluster on its way between two management planes. It is part of
// `move`, of making a self-managed cluster, and of deleting one.
type relocation struct {
	*operation
	state.Move

	// Each is nil until it is needed.
	source, target *plane.Plane
	// targetLink is nil for an embedded target.
	targetLink *link
	// committed is true once the source has given the cluster up for good.
	committed bool
	// copyMayExist is true once this run or an earlier one may have written to the target.
	copyMayExist bool
}

func (o *operation) relocation(m state.Move) *relocation {
	return &relocation{operation: o, Move: m, copyMayExist: o.record.Move != nil}
}

func (m *relocation) toItself() bool   { return m.To.Mark() == driver.OwnerOf(m.record.Cluster) }
func (m *relocation) fromItself() bool { return m.From.Mark() == driver.OwnerOf(m.record.Cluster) }

func (m *relocation) progress(stage move.Stage) move.Progress {
	return move.Progress{Stage: stage, From: m.From.Mark(), To: m.To.Mark()}
}

// survey finds out how far an earlier run came.
func (m *relocation) survey(ctx context.Context) error {
	if m.committed = m.record.Manager.Mark() == m.To.Mark(); m.committed {
		return nil
	}
	cluster, err := m.onSource(ctx)
	m.committed = move.ProgressOf(cluster).Stage == move.Left
	return err
}

// steps returns what is left to do. Until the handover, a failure puts everything back.
func (m *relocation) steps() []step {
	var before []step
	if m.toItself() {
		before = append(before, step{name: "components", title: "Installing the CRDs, the bundle record, the manager and its credentials", run: m.install})
	}
	before = append(before,
		step{name: "target", title: "Preparing the namespace on " + describePlane(m.To), run: m.prepareTarget},
		step{name: "pause", title: "Pausing the cluster's objects", run: m.pause},
		step{name: "copy", title: "Copying them", run: m.copy},
	)
	for i, s := range before {
		before[i].run = func(ctx context.Context) error { return m.undoAfter(ctx, s.run(ctx)) }
	}
	if m.committed {
		before = nil
	}
	return append(before,
		step{name: "handover", title: "Handing the machines over", run: m.handOver},
		step{name: "resume", title: "Resuming the cluster on " + describePlane(m.To), run: m.resumeOnTarget},
		step{name: "source", title: "Removing it from " + describePlane(m.From), run: m.clearSource},
	)
}

// onSource returns the Cluster as the source has it.
func (m *relocation) onSource(ctx context.Context) (*v1alpha1.Cluster, error) {
	if m.source == nil {
		if err := m.openPlane(ctx); err != nil {
			return nil, err
		}
		m.source = m.plane
	}
	cluster, err := getCluster(ctx, m.source.Client, m.key())
	if err == nil && (cluster == nil || driver.OwnerOf(cluster) != driver.OwnerOf(m.record.Cluster)) {
		return nil, fmt.Errorf("%s does not have the cluster %q; finish creating it, or delete it", describePlane(m.From), m.folder.Name)
	}
	return cluster, err
}

// announce records the move. `slipway serve` lets go on reading that, and its plane goes with it.
func (m *relocation) announce() error {
	if m.record.Move == nil {
		m.WasReady = isReady(m.record.Cluster)
	}
	if m.From == nil && m.plane != nil && m.plane.Joined() {
		m.closePlane()
		m.source = nil
	}
	return m.updateRecord(func(record *state.Record) { record.Move = &m.Move })
}

func (m *relocation) openTarget(ctx context.Context) (err error) {
	if m.target != nil {
		return nil
	}
	if m.To != nil {
		if err := retryPassing(ctx, dialPatience, func() error { m.targetLink, err = m.dial(ctx, m.To); return err }); err != nil {
			return err
		}
		m.mendEndpoint(ctx, m.To.Owner)
		m.target, m.other = m.targetLink.Plane, m.targetLink.Plane
		return m.targetLink.installed.CheckSkew()
	}
	if err := m.choosePlaneVersion(); err != nil {
		return err
	}
	m.target, err = m.openEmbedded(ctx, func() error {
		if m.committed {
			return nil
		}
		return os.RemoveAll(m.folder.PlaneDir()) // It holds at most an unfinished copy.
	})
	m.other = m.target
	return err
}

func (m *relocation) moveTarget() move.Target {
	var at home.Home
	if m.targetLink != nil {
		at = m.targetLink.installed.Home
	}
	return move.Target{Client: m.target.Client, Management: at.ManagementOf(m.record.Cluster), Progress: m.progress(move.Arriving)}
}

// load reads what is to be moved, and refuses a cluster that is in the midst of something.
func (m *relocation) load(ctx context.Context) (*move.Cargo, error) {
	cluster, err := m.onSource(ctx)
	if err != nil {
		return nil, err
	}
	machines, err := inventory.Read(ctx, m.source.Client, m.key())
	if err != nil {
		return nil, err
	}
	cargo, err := move.Read(ctx, m.source.Client, cluster)
	if err != nil {
		return nil, err
	}
	if reason := unsettled(cluster, machines, cargo.Unsettled()); reason != "" {
		return nil, fmt.Errorf("the cluster %q cannot be moved now, because %s; let it settle, or finish that with `slipway apply`", cluster.Name, reason)
	}
	return cargo, nil
}

func unsettled(cluster *v1alpha1.Cluster, machines inventory.Machines, goingObject string) string {
	switch changing := machines.InPhase(inventory.Pending, inventory.Booting, inventory.Failed, inventory.Deleting); {
	case cluster.DeletionTimestamp != nil:
		return "it is being deleted"
	case len(changing) > 0:
		return changing[0].Describe()
	case goingObject != "":
		return goingObject + " is being deleted"
	case cluster.Status.ReadyGeneration == 0:
		return "it has never been Ready"
	default:
		return ""
	}
}

func (m *relocation) check(ctx context.Context, cargo *move.Cargo) error {
	if err := retryPassing(ctx, dialPatience, func() error { return cargo.Check(ctx, m.moveTarget()) }); err != nil {
		return fmt.Errorf("%s cannot take the cluster %q: %w", describePlane(m.To), m.folder.Name, err)
	}
	return nil
}

func (m *relocation) prepareTarget(ctx context.Context) error {
	if err := m.announce(); err != nil {
		return err
	}
	cargo, err := m.load(ctx)
	if err != nil {
		return err
	}
	if err := m.openTarget(ctx); err != nil {
		return err
	}
	m.midway()
	if err := m.check(ctx, cargo); err != nil {
		return err
	}
	return move.EnsureNamespace(ctx, m.target.Client, m.key().Namespace)
}

func (m *relocation) markSource(ctx context.Context, progress move.Progress) error {
	return retryPassing(ctx, pausePatience, func() error {
		cluster, err := m.onSource(ctx)
		if err != nil || move.ProgressOf(cluster) == progress {
			return err
		}
		return move.Mark(ctx, m.source.Client, cluster, progress)
	})
}

func (m *relocation) pause(ctx context.Context) error {
	if err := m.markSource(ctx, m.progress(move.Leaving)); err != nil {
		return err
	}
	m.midway()
	if !m.source.HasManager() {
		return nil
	}
	return m.awaitLetGo(ctx, m.source)
}

func (o *operation) awaitLetGo(ctx context.Context, source *plane.Plane) error {
	ctx, cancel := context.WithTimeoutCause(ctx, pausePatience, fmt.Errorf("the manager has not let go of %q in %s", o.folder.Name, pausePatience))
	defer cancel()
	return o.persist(ctx, "have the manager let go", func(ctx context.Context) error {
		cluster, err := getCluster(ctx, source.Client, o.key())
		if cluster != nil && !move.HasLetGo(cluster) {
			return errors.New(cmp.Or(readyMessage(cluster), "it has not looked yet"))
		}
		return err
	})
}

func (m *relocation) copy(ctx context.Context) error {
	cargo, err := m.load(ctx)
	if err != nil {
		return err
	}
	m.copyMayExist = true
	return retryPassing(ctx, dialPatience, func() error {
		if err := m.removeCopy(ctx); err != nil {
			return err
		}
		return cargo.CopyTo(ctx, m.moveTarget(), func(string) { m.midway() })
	})
}

// removeCopy takes an unfinished copy off the target, and nothing else.
func (m *relocation) removeCopy(ctx context.Context) error {
	there, err := getCluster(ctx, m.target.Client, m.key())
	if !move.IsUnfinishedCopy(there, m.record.Cluster) {
		return err
	}
	return move.Remove(ctx, m.target.Client, there, func(string) {})
}

// handOver is the point of no return. The source is told first, so that two planes never both claim the cluster.
func (m *relocation) handOver(ctx context.Context) error {
	if !m.committed {
		if err := m.markSource(ctx, m.progress(move.Left)); err != nil {
			return err
		}
		m.committed = true
	}
	m.midway()
	if err := m.openTarget(ctx); err != nil {
		return err
	}
	arrived, err := m.onTarget(ctx)
	if err != nil {
		return err
	}
	if err := m.entrust(ctx, arrived, m.To); err != nil {
		return err
	}
	m.midway()
	m.releaseLease()
	m.other, m.plane = m.source, m.target
	m.manager, m.link = m.To, m.targetLink
	if m.toItself() {
		keys, err := m.readKeys(ctx)
		if err == nil {
			err = m.folder.SaveKeys(keys)
		}
		if err != nil {
			return err
		}
	}
	return m.updateRecord(func(record *state.Record) {
		record.Manager, record.Move, record.Cluster = m.To, &m.Move, forRecord(arrived)
	})
}

func (m *relocation) onTarget(ctx context.Context) (*v1alpha1.Cluster, error) {
	cluster, err := getCluster(ctx, m.target.Client, m.key())
	if err == nil && (cluster == nil || driver.OwnerOf(cluster) != driver.OwnerOf(m.record.Cluster)) {
		return nil, fmt.Errorf("the copy of %q has gone from %s; restore a backup, or delete the cluster", m.folder.Name, describePlane(m.To))
	}
	return cluster, err
}

func (m *relocation) resumeOnTarget(ctx context.Context) error {
	err := retryPassing(ctx, writePatience, func() error {
		cluster, err := m.onTarget(ctx)
		if err != nil || move.ProgressOf(cluster).Stage != move.Arriving {
			return err
		}
		return move.Mark(ctx, m.target.Client, cluster, move.Progress{})
	})
	if err != nil {
		return err
	}
	m.midway()
	if err := m.plane.StartManager(ctx); err != nil {
		return err
	}
	if err := retryPassing(ctx, writePatience, func() error { return m.requestLook(ctx) }); err != nil {
		return err
	}
	return m.watch(ctx, func(cluster *v1alpha1.Cluster, machines inventory.Machines) (bool, error) {
		if !m.WasReady || cluster.Status.Phase == v1alpha1.ClusterPaused || cluster.Status.Phase == v1alpha1.ClusterFailed {
			return true, nil
		}
		return isReady(cluster) && !slices.ContainsFunc(machines, func(m inventory.Machine) bool { return m.Paused }), nil
	})
}

func (m *relocation) clearSource(ctx context.Context) error {
	m.closeOther()
	if m.From == nil {
		lock, err := plane.Exclude(ctx, m.planeOptions())
		if err != nil {
			return err
		}
		defer lock.Release()
		if err := os.RemoveAll(m.folder.PlaneDir()); err != nil {
			return err
		}
	} else if err := retryPassing(ctx, writePatience, func() error { return m.clearManager(ctx) }); err != nil {
		return fmt.Errorf("the cluster has moved, and what is left of it on %s does no harm; run the command again to remove it: %w", describePlane(m.From), err)
	}
	m.midway()
	return m.updateRecord(func(record *state.Record) { record.Move = nil })
}

func (m *relocation) clearManager(ctx context.Context) error {
	if m.fromItself() {
		return errors.Join(m.uninstall(ctx), m.folder.RemoveKeys())
	}
	l, err := m.dial(ctx, m.From)
	if err != nil {
		return err
	}
	left, err := getCluster(ctx, l.Client, m.key())
	if move.ProgressOf(left).Stage != move.Left {
		return err
	}
	return move.Remove(ctx, l.Client, left, func(string) { m.midway() })
}

// choosePlaneVersion readies the record for a new embedded plane.
func (m *relocation) choosePlaneVersion() error {
	if m.committed {
		return nil
	}
	pinned, err := pins.Of(m.record.Cluster)
	if err != nil {
		return err
	}
	version := planeVersionFor(pinned[m.record.Cluster.Spec.KubernetesVersion])
	return m.updateRecord(func(record *state.Record) { record.PlaneVersion = version })
}

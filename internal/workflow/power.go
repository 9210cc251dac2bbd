package workflow

import (
	"context"
	"fmt"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/state"
)

// Stop powers a cluster's machines off. They keep their disks.
func (r *Runner) Stop(ctx context.Context, name string) error {
	return r.switchPower(ctx, "stop cluster", name, v1alpha1.PowerOff, "Stopping the machines", func(cluster *v1alpha1.Cluster) bool {
		return cluster.Status.Phase == v1alpha1.ClusterStopped
	})
}

// Start powers on whichever of a cluster's machines are off, and returns when it is Ready.
func (r *Runner) Start(ctx context.Context, name string) error {
	record, err := r.Site.Home.Cluster(name).Record()
	if err != nil {
		return err
	}
	if err := record.Machines.CheckCertificates(name, time.Now()); err != nil {
		return err
	}
	// Started as it is, it would have its control plane replaced, with no plan to say so.
	if record.Machines.ExpireWithin(renewInPlaceDays, time.Now()) {
		r.Display.Notef("The certificates of %q end soon, so they are renewed too.", name)
		_, err := r.Renew(ctx, name)
		return err
	}
	return r.switchPower(ctx, "start cluster", name, v1alpha1.PowerStarting, "Starting the machines", isReady)
}

func (r *Runner) switchPower(ctx context.Context, command, name, power, title string, done func(*v1alpha1.Cluster) bool) error {
	o, err := r.open(ctx, command, name)
	if err != nil {
		return err
	}
	defer o.end()
	return o.run(ctx, state.Journal{},
		step{name: "plane", title: "Starting the management plane", run: func(ctx context.Context) error { return o.startPaused(ctx, power) }},
		step{name: "machines", title: title, run: func(ctx context.Context) error { return o.await(ctx, done) }},
	)
}

// startPaused starts the manager on a cluster that it must not heal.
func (o *operation) startPaused(ctx context.Context, power string) error {
	if err := o.openPlane(ctx); err != nil {
		return err
	}
	if err := o.setPower(ctx, power); err != nil {
		return err
	}
	return o.startManager(ctx)
}

// setPower pauses healing and says how the machines should be. It comes before
// the manager starts, whose health checks would otherwise get there first.
func (o *operation) setPower(ctx context.Context, power string) error {
	if cluster, err := o.liveCluster(ctx); err != nil {
		return err
	} else if cluster == nil {
		return fmt.Errorf("the cluster %q has no machines yet; run its create command again to finish it", o.folder.Name)
	}
	if err := o.renewOwnCredentials(ctx); err != nil {
		return err
	}
	return o.writePaused(ctx, func() error {
		return o.editCluster(ctx, func(cluster *v1alpha1.Cluster) { cluster.Annotations[v1alpha1.PowerAnnotation] = power })
	})
}

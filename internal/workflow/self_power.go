package workflow

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/state"
)

// A manager can neither stop the machines that it runs on nor start them, so here the command line does.

// stopItself stops a self-managed cluster, even if its API does not answer.
func (o *operation) stopItself(ctx context.Context) error {
	if err := o.requireMachines(); err != nil {
		return err
	}
	var steps []step
	if o.down == nil {
		steps = append(steps, step{name: "plane", title: "Turning healing off", run: func(ctx context.Context) error {
			if err := o.setPower(ctx, v1alpha1.PowerOff); err != nil {
				return err
			}
			return o.awaitLook(ctx)
		}})
	}
	return o.run(ctx, state.Journal{}, append(steps, step{name: "machines", title: "Stopping the machines", run: func(ctx context.Context) error {
		o.releaseLease()
		if err := o.switchAll(ctx, driver.PowerSwitch.Stop); err != nil {
			return err
		}
		return o.updateRecord(func(record *state.Record) {
			metav1.SetMetaDataAnnotation(&record.Cluster.ObjectMeta, v1alpha1.PowerAnnotation, v1alpha1.PowerOff)
		})
	}})...)
}

// powerOnItself brings up all that a self-managed cluster's manager needs in order to run.
func (o *operation) powerOnItself(ctx context.Context) error {
	d, err := o.driver(ctx)
	if err != nil {
		return err
	}
	if networker, ok := d.(driver.Networker); ok {
		if _, err := networker.EnsureNetwork(ctx, driver.NetworkRequest{Cluster: o.record.Cluster}); err != nil {
			return fmt.Errorf("set up the network: %w", err)
		}
	}
	o.mendEndpoint(ctx, driver.OwnerOf(o.record.Cluster))
	return o.switchAll(ctx, driver.PowerSwitch.Start)
}

// awaitItself attaches to a self-managed cluster that was down.
func (o *operation) awaitItself(ctx context.Context) error {
	if err := o.persist(ctx, "reach the cluster's API", o.connect); err != nil {
		return err
	}
	o.down = nil
	return o.attach(ctx)
}

func (o *operation) switchAll(ctx context.Context, flip func(driver.PowerSwitch, context.Context, driver.Owner, string) error) error {
	d, err := o.driver(ctx)
	if err != nil {
		return err
	}
	machines, ok := d.(driver.PowerSwitch)
	if !ok {
		return fmt.Errorf("the provider %s cannot stop and start machines", o.record.Cluster.Spec.Provider.Name())
	}
	instances, err := o.instances(ctx)
	if err == nil && len(instances) == 0 {
		err = errors.New("the cluster has no machines left; restore a backup, or delete it")
	}
	if err != nil {
		return err
	}
	var flips errgroup.Group
	for _, instance := range instances {
		flips.Go(func() error { return flip(machines, ctx, driver.OwnerOf(o.record.Cluster), instance.Name) })
	}
	return flips.Wait()
}

package workflow

import (
	"context"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/plan"
	"slipway.dev/slipway/internal/state"
)

// Change is a request to create or change one cluster.
type Change struct {
	// Command is the user's command, such as "apply".
	Command string
	Name    string
	// Want returns what is wanted, given a copy of the Cluster as it is, or nil if there is none.
	Want func(current *v1alpha1.Cluster) (Wanted, error)
	// MustExist refuses to make the cluster.
	MustExist bool
	// UpdateBundles moves every version to its newest patch and bundle.
	UpdateBundles bool
	// NoReplace refuses a plan that replaces a machine.
	NoReplace bool
	// Confirm is shown the plan before anything changes, and may refuse it.
	Confirm func(*plan.Plan) error
}

// Apply creates or changes a cluster exactly as planned, and returns when it is Ready.
func (r *Runner) Apply(ctx context.Context, change Change) (*state.Record, error) {
	ctx, o, err := r.resume(ctx, change.Command, change.Name)
	if err != nil {
		return nil, err
	}
	defer o.end()
	if change.MustExist && o.record == nil {
		return nil, o.notFound()
	}
	if err := o.recoverSettling(ctx); err != nil {
		return nil, err
	}
	err = o.apply(ctx, change)
	return o.record, err
}

func (o *operation) apply(ctx context.Context, change Change) error {
	if o.record != nil {
		if err := o.requireRunning(ctx); err != nil {
			return err
		}
	}
	proposal, err := o.propose(ctx, change, true)
	if err != nil {
		return err
	}
	if err := change.Confirm(proposal.plan); err != nil {
		return err
	}
	if proposal.old == nil {
		if o.record != nil {
			if err := o.checkGit(ctx, o.record.Cluster, proposal.wanted); err != nil {
				return err
			}
			if err := o.delete(ctx, driver.OwnerOf(o.record.Cluster)); err != nil {
				return err
			}
		}
		return o.create(ctx, proposal.wanted)
	}

	steps := []step{
		{name: "machines", title: "Bringing the cluster to its spec", run: func(ctx context.Context) error {
			if err := o.applyPolicies(ctx, o.link, o.givenPolicies()); err != nil {
				return err
			}
			if err := o.submit(ctx, proposal.wanted, proposal.plan.Surplus); err != nil {
				return err
			}
			if err := o.plane.StartCollector(); err != nil {
				return err
			}
			if proposal.plan.Count(plan.Create, plan.Replace) == 0 {
				return o.await(ctx, isReady)
			}
			return o.awaitSupplying(ctx)
		}},
	}
	steps = append(steps, o.settleSteps(proposal.wanted.Cluster)...)
	var finishCreate []step
	if len(o.record.Kubeconfigs) == 0 {
		finishCreate = o.kubeconfigSteps()
	}
	steps = o.withGit(steps, proposal.plan.Surplus, finishCreate)
	return o.run(ctx, state.Journal{SpecHash: specHash(proposal.wanted.Cluster)}, append(o.backupSteps(proposal), steps...)...)
}

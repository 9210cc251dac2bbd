package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/plan"
	"slipway.dev/slipway/internal/workflow"
)

// changeFlags are the flags that plan and apply share.
type changeFlags struct {
	files         fileFlags
	noReplace     bool
	updateBundles bool
}

func (f *changeFlags) add(command *cobra.Command) {
	f.files.addAll(command)
	requireFlag(command, "filename")
	command.Flags().BoolVar(&f.noReplace, "no-replace", false, "refuse a plan that replaces a machine")
	command.Flags().BoolVar(&f.updateBundles, "update-bundles", false, "move to the newest patch and bundle of each version in the spec")
}

func (f *changeFlags) change(command string, wanted workflow.Wanted) workflow.Change {
	return workflow.Change{
		Command: command, Name: wanted.Cluster.Name, NoReplace: f.noReplace, UpdateBundles: f.updateBundles,
		Want: func(*v1alpha1.Cluster) (workflow.Wanted, error) { return wanted, nil },
	}
}

func (a *app) applyCommand(name string) *cobra.Command {
	var (
		flags changeFlags
		yes   bool
	)
	command := &cobra.Command{
		Use:   name + " -f FILE",
		Short: "Create or change a cluster as the plan says, and wait until it is Ready",
		Args:  clusterNames(0, 1),
		RunE: a.run(func(ctx context.Context, runner *workflow.Runner, args []string) error {
			all, err := flags.files.loadToAct(ctx, a, runner, args)
			if only, ok := errors.AsType[*onlyPolicies](err); ok {
				_, err = runner.PrepareHost(ctx, "", workflow.Hosting{Policies: only.policies})
			}
			if err != nil {
				return err
			}
			for _, wanted := range all {
				if err := a.apply(ctx, runner.Given(wanted), flags.change("apply", wanted), yes); err != nil {
					return err
				}
			}
			return nil
		}),
	}
	flags.add(command)
	addYesFlag(command, &yes)
	a.addSkipChecksFlag(command)
	a.addTimeoutFlag(command)
	return command
}

func (a *app) apply(ctx context.Context, runner *workflow.Runner, change workflow.Change, yes bool) error {
	change.Confirm = func(p *plan.Plan) error {
		printPlan(a.Out, p)
		var losses []string
		for _, action := range []plan.Action{plan.Replace, plan.Delete} {
			if n := p.Count(action); n > 0 {
				losses = append(losses, string(action)+" "+count(n, "machine"))
			}
		}
		if len(losses) == 0 {
			return nil
		}
		return a.confirm(ctx, yes, strings.Join(losses, " and "))
	}
	record, err := runner.Apply(ctx, change)
	if replaces, ok := errors.AsType[*workflow.ReplacesError](err); ok {
		printPlan(a.Out, replaces.Plan)
	}
	if err != nil {
		return withNextSteps(ctx, runner, change.Name, err)
	}
	a.printReady(runner, record)
	return nil
}

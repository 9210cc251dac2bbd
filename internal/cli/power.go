package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"slipway.dev/slipway/internal/workflow"
)

func (a *app) stopCommand() *cobra.Command {
	return a.powerCommand("Power a cluster's machines off; they keep their disks", "stopped", (*workflow.Runner).Stop)
}

func (a *app) startCommand() *cobra.Command {
	return a.powerCommand("Power a cluster's machines on, after `stop` or a loss of power", "ready", (*workflow.Runner).Start)
}

func (a *app) powerCommand(short, outcome string, flip func(*workflow.Runner, context.Context, string) error) *cobra.Command {
	command := &cobra.Command{
		Use:               "cluster NAME",
		Short:             short,
		Args:              clusterNames(1, 1),
		ValidArgsFunction: completeClusters,
		RunE: a.run(func(ctx context.Context, runner *workflow.Runner, args []string) error {
			if err := flip(runner, ctx, args[0]); err != nil {
				return withNextSteps(ctx, runner, args[0], err)
			}
			fmt.Fprintf(a.Out, "Cluster %q is %s after %s.\n", args[0], outcome, runner.Display.Elapsed())
			return nil
		}),
	}
	a.addTimeoutFlag(command)
	addIdleYesFlag(command)
	return command
}

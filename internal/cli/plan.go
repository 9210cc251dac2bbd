package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"slipway.dev/slipway/internal/plan"
	"slipway.dev/slipway/internal/workflow"
)

func (a *app) planCommand(name string) *cobra.Command {
	var (
		flags    changeFlags
		output   planFormat
		detailed bool
	)
	command := &cobra.Command{
		Use:   name + " -f FILE",
		Short: "Show what applying a file would do to each machine, and why",
		Args:  clusterNames(0, 1),
		RunE: a.run(func(ctx context.Context, runner *workflow.Runner, args []string) error {
			all, err := flags.files.loadToAct(ctx, a, runner, args)
			if err != nil {
				return err
			}
			var plans []*plan.Plan
			var refused error
			for _, wanted := range all {
				p, err := runner.Given(wanted).Plan(ctx, flags.change("plan", wanted))
				if replaces, ok := errors.AsType[*workflow.ReplacesError](err); ok {
					p, refused = replaces.Plan, errors.Join(refused, err)
				} else if err != nil {
					return err
				}
				plans = append(plans, p)
			}
			if err := errors.Join(a.printPlans(output.format, plans), refused); err != nil {
				return err
			}
			if detailed && slices.ContainsFunc(plans, func(p *plan.Plan) bool { return !p.Empty() }) {
				return exitStatus(exitDrift)
			}
			return nil
		}),
	}
	flags.add(command)
	addOutputFlag(command, &output)
	a.addTimeoutFlag(command)
	command.Flags().BoolVar(&detailed, "detailed-exitcode", false, fmt.Sprintf("exit with %d if there is something to do", exitDrift))
	return command
}

func (a *app) printPlans(output format, plans []*plan.Plan) error {
	switch {
	case output == "":
		for _, p := range plans {
			printPlan(a.Out, p)
		}
		return nil
	case output == formatMarkdown:
		for _, p := range plans {
			printMarkdownPlan(a.Out, p)
		}
		return nil
	case len(plans) == 1:
		return output.print(a.Out, plans[0])
	default:
		return output.print(a.Out, listOf(plans))
	}
}

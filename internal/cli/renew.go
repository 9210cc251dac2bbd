package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"slipway.dev/slipway/internal/workflow"
)

func (a *app) renewCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "certificates NAME",
		Short: "Give a cluster's certificates another year, also after they have expired",
		Long: `Give every certificate on a cluster's machines another year, also after they have
expired. No machine is replaced, and pods keep running. The control plane restarts,
one machine at a time. A stopped cluster is started.`,
		Args:              clusterNames(1, 1),
		ValidArgsFunction: completeClusters,
		RunE: a.run(func(ctx context.Context, runner *workflow.Runner, args []string) error {
			expires, err := runner.Renew(ctx, args[0])
			if err != nil {
				return withNextSteps(ctx, runner, args[0], err)
			}
			fmt.Fprintf(a.Out, "The certificates of %q last until %s.\n", args[0], expires.Format(time.DateOnly))
			return nil
		}),
	}
	a.addTimeoutFlag(command)
	addIdleYesFlag(command)
	return command
}

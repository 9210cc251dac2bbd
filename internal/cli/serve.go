package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"slipway.dev/slipway/internal/workflow"
)

func (a *app) serveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "serve [NAME...]",
		Short: "Keep clusters reconciled and healed until interrupted",
		Long: `Keep the named clusters, or all of them, reconciled and healed until interrupted.

An embedded management plane otherwise runs only while a command does. Other
commands work as usual beside this one, and stopping it leaves the machines running.`,
		Args:              clusterNames(0, -1),
		ValidArgsFunction: completeClusters,
		RunE: a.run(func(ctx context.Context, runner *workflow.Runner, names []string) error {
			for _, name := range names {
				switch record, folder := runner.Recorded(name); {
				case record == nil:
					_, err := runner.Site.Home.Cluster(cmp.Or(folder.Key, name)).Record()
					return err
				case record.Manager != nil:
					return fmt.Errorf("the cluster %q needs no serving: the manager in %q always runs", name, record.Manager.Name)
				}
			}
			fmt.Fprintf(a.Err, "Serving the clusters in %s.\n", runner.Site.Home)
			return runner.Serve(ctx, names)
		}),
	}
}

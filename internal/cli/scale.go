package cli

import (
	"context"

	"github.com/spf13/cobra"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/spec"
	"slipway.dev/slipway/internal/workflow"
)

func (a *app) scaleCommand() *cobra.Command {
	var (
		controlPlanes, workers, etcd optionalCount
		group                        string
		yes                          bool
	)
	command := &cobra.Command{
		Use:   "cluster NAME",
		Short: "Change a cluster's number of machines",
		Example: `  slipway scale cluster demo --workers 5
  slipway scale cluster demo --control-planes 3
  slipway scale cluster demo --group gpu --workers 0`,
		Args:              clusterNames(1, 1),
		ValidArgsFunction: completeClusters,
		RunE: a.run(func(ctx context.Context, runner *workflow.Runner, args []string) error {
			if group != "" && workers.value == nil {
				return usagef("--group needs --workers")
			}
			counts := spec.Counts{ControlPlanes: controlPlanes.value, Etcd: etcd.value, Workers: workers.value, Group: group}
			return a.apply(ctx, runner, workflow.Change{
				Command: "scale cluster", Name: args[0], MustExist: true,
				Want: func(cluster *v1alpha1.Cluster) (workflow.Wanted, error) {
					if err := spec.Scale(cluster, counts); err != nil {
						return workflow.Wanted{}, usageError{err}
					}
					return workflow.Wanted{Cluster: cluster, Counts: &counts}, nil
				},
			}, yes)
		}),
	}
	command.Flags().Var(&controlPlanes, "control-planes", "the number of control-plane machines")
	command.Flags().Var(&etcd, "etcd", "the number of external etcd members")
	command.Flags().Var(&workers, "workers", "the number of machines in the worker group")
	command.Flags().StringVar(&group, "group", "", "the worker group (default: the only one)")
	command.MarkFlagsOneRequired("control-planes", "etcd", "workers")
	addYesFlag(command, &yes)
	a.addSkipChecksFlag(command)
	a.addTimeoutFlag(command)
	return command
}

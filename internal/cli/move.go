package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/spec"
	"slipway.dev/slipway/internal/workflow"
)

func (a *app) moveCommand() *cobra.Command {
	var (
		to                         workflow.Destination
		named                      string
		all, allNamespaces, dryRun bool
	)
	command := &cobra.Command{
		Use:   "move [cluster] (NAME... | --all) (--to PLANE | --to-kubeconfig FILE)",
		Short: "Hand clusters to another management plane, touching no machine",
		Long: `Hand clusters to another management plane: a management cluster, the cluster
itself, or an embedded plane. No machine is made or deleted, and at no moment do
two managers act on one cluster.

A move that fails leaves the cluster where it was. If one is killed, run it again;
or move the cluster to where it was, which undoes it.`,
		Example: `  slipway move cluster web --to hub --dry-run
  slipway move cluster demo --to self
  slipway move cluster --all -A --context slipway-old --to-context slipway-new`,
		Args:              func(cmd *cobra.Command, args []string) error { return clusterNames(0, -1)(cmd, withoutNoun(args)) },
		ValidArgsFunction: completeClusters,
		RunE: a.run(func(ctx context.Context, runner *workflow.Runner, names []string) error {
			names = withoutNoun(names)
			switch mode := v1alpha1.ManagementMode(named); {
			case all == (len(names) > 0), allNamespaces && !all:
				return usagef("give clusters' names, or --all with -n or -A if you like")
			case (named == "") == (to.Kubeconfig+to.Context == ""):
				return usagef("say where to: --to with embedded, self or a management cluster's name; or --to-kubeconfig or --to-context")
			case mode == v1alpha1.ManagementEmbedded || mode == v1alpha1.ManagementSelf:
				to.Mode = mode
			case named != "":
				if err := checkName(named); err != nil {
					return err
				}
				to.Cluster = named
			}
			clusters := listedByName(runner, names)
			if all {
				var err error
				if clusters, err = a.everyToMove(ctx, runner, allNamespaces); err != nil {
					return err
				}
			}
			for _, cluster := range clusters {
				moved, err := cluster.Runner.Move(ctx, cluster.Name, to, dryRun)
				if err != nil {
					return withNextSteps(ctx, cluster.Runner, cluster.Name, err)
				}
				a.printMoved(cluster.Name, moved, dryRun)
			}
			return nil
		}),
	}
	command.Flags().StringVar(&named, "to", "", "embedded, self, or the name of a management cluster")
	command.Flags().StringVar(&to.Kubeconfig, "to-kubeconfig", "", "the kubeconfig of the management cluster to move to")
	command.Flags().StringVar(&to.Context, "to-context", "", "the kubeconfig context of the management cluster to move to")
	command.Flags().BoolVar(&all, "all", false, "move every workload cluster in the namespace")
	command.Flags().BoolVar(&dryRun, "dry-run", false, "check the target and list the objects, and change nothing")
	addAllNamespacesFlag(command, &allNamespaces)
	a.addTimeoutFlag(command)
	addIdleYesFlag(command)
	return command
}

// everyToMove also has the clusters of an interrupted run, which their old manager may no longer list.
func (a *app) everyToMove(ctx context.Context, runner *workflow.Runner, allNamespaces bool) ([]workflow.Listed, error) {
	managed, err := a.workloads(ctx, runner, allNamespaces)
	if err != nil {
		return nil, err
	}
	managed = slices.DeleteFunc(managed, func(listed workflow.Listed) bool {
		stays := listed.Cluster != nil && spec.IsVirtual(listed.Cluster)
		if stays {
			fmt.Fprintf(a.Err, "The virtual cluster %q stays, since it runs in pods of its host.\n", listed.Name)
		}
		return stays
	})
	own, err := runner.Own()
	moving := slices.DeleteFunc(own, func(listed workflow.Listed) bool {
		return !listed.IsMoving || slices.ContainsFunc(managed, listed.Is)
	})
	if len(managed)+len(moving) == 0 {
		fmt.Fprintln(a.Err, "There is no workload cluster to move.")
	}
	return append(moving, managed...), err
}

// workloads lists what the management clusters in scope manage, besides themselves.
func (a *app) workloads(ctx context.Context, runner *workflow.Runner, allNamespaces bool) ([]workflow.Listed, error) {
	managed, err := runner.Managed(ctx, allNamespaces)
	return slices.DeleteFunc(managed, func(listed workflow.Listed) bool { return !listed.IsWorkload }), err
}

func listedByName(runner *workflow.Runner, names []string) []workflow.Listed {
	var clusters []workflow.Listed
	for _, name := range names {
		clusters = append(clusters, workflow.Listed{Name: name, Runner: runner})
	}
	return clusters
}

func (a *app) printMoved(name string, moved *workflow.Moved, dryRun bool) {
	switch {
	case moved.Unchanged:
		fmt.Fprintf(a.Out, "The cluster %q is on %s; nothing to move.\n", name, moved.To)
	case dryRun:
		fmt.Fprintf(a.Out, "The cluster %q would move from %s to %s, with %s:\n", name, moved.From, moved.To, count(len(moved.Objects), "object"))
		for _, object := range moved.Objects {
			fmt.Fprintln(a.Out, "  "+object)
		}
	default:
		setting := "mode: " + string(moved.Management.Mode)
		if moved.Management.Cluster != "" {
			setting = "cluster: " + moved.Management.Cluster
		}
		fmt.Fprintf(a.Out, "Moved the cluster %q from %s to %s. In its file, set:\n  management: {%s}\n", name, moved.From, moved.To, setting)
	}
}

package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"slipway.dev/slipway/internal/workflow"
)

func (a *app) deleteCommand() *cobra.Command {
	var (
		files    fileFlags
		all, yes bool
		id       string
	)
	command := &cobra.Command{
		Use:     "cluster (NAME... | -f FILE | --all)",
		Aliases: []string{"clusters"},
		Short:   "Delete clusters, in whatever state they are",
		Long: `Delete clusters, in whatever state they are: their machines, volumes, network,
state and kubeconfig context. Deleting what is already gone succeeds.`,
		Args:              clusterNames(0, -1),
		ValidArgsFunction: completeClusters,
		RunE: a.run(func(ctx context.Context, runner *workflow.Runner, names []string) (err error) {
			switch {
			case all && (len(names) > 0 || len(files.paths) > 0), !all && len(names) == 0 && len(files.paths) == 0:
				return usagef("give clusters' names, or a file with -f, or --all")
			case id != "" && (all || len(names) > 1):
				return usagef("--id is for one cluster")
			case all:
				names, err = allClusters(runner.Site.Home)
			case len(files.paths) > 0:
				names, err = files.names(a, runner, names)
			}
			if err != nil {
				return err
			}
			var errs []error
			for _, name := range names {
				errs = append(errs, a.deleteOne(ctx, runner, name, id, yes))
			}
			return errors.Join(errs...)
		}),
	}
	files.addAll(command)
	for _, flag := range []string{"kubernetes-version", "control-planes", "workers", "ignore-unsupported", "provider"} {
		// Only the file's names matter, but the line that created a cluster should delete it too.
		cobra.CheckErr(command.Flags().MarkHidden(flag))
	}
	command.Flags().BoolVar(&all, "all", false, "delete every cluster in the state folder")
	command.Flags().StringVar(&id, "id", "", "the ID of a cluster that the state folder no longer knows")
	addYesFlag(command, &yes)
	a.addTimeoutFlag(command)
	return command
}

// names returns the names of the clusters in the files.
func (f *fileFlags) names(a *app, runner *workflow.Runner, args []string) ([]string, error) {
	if len(args) > 1 {
		return nil, usagef("with -f, give at most one name")
	}
	result, err := f.load(a, runner, args)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, cluster := range result.Clusters {
		names = append(names, cluster.Name)
	}
	if len(names) == 0 {
		return nil, usagef("the files hold no Cluster")
	}
	return names, nil
}

func (a *app) deleteOne(ctx context.Context, runner *workflow.Runner, name, id string, yes bool) error {
	existed, err := runner.Delete(ctx, name, workflow.DeleteOptions{ID: id, Confirm: func(machines []string) error {
		return a.confirm(ctx, yes, fmt.Sprintf("delete the cluster %q, with %s and all its volumes", name, count(len(machines), "machine")))
	}})
	switch {
	case err != nil:
		return withNextSteps(ctx, runner, name, err)
	case existed:
		fmt.Fprintf(a.Out, "Deleted the cluster %q.\n", name)
	default:
		fmt.Fprintf(a.Out, "There is no cluster %q; nothing to delete.\n", name)
	}
	return nil
}

package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"slipway.dev/slipway/internal/workflow"
)

// componentsCommand returns `upgrade management-components`, or with planOnly its preview.
func (a *app) componentsCommand(planOnly bool) *cobra.Command {
	var (
		cluster string
		files   fileFlags
		output  format
	)
	command := &cobra.Command{
		Use:               "management-components [NAME | -f FILE]",
		Short:             "Make this Slipway the manager of a self-managed cluster, replacing no machine",
		Args:              clusterNames(0, 1),
		ValidArgsFunction: completeClusters,
		RunE: a.run(func(ctx context.Context, runner *workflow.Runner, args []string) (err error) {
			if len(files.paths) > 0 {
				inFiles, err := files.clusters(ctx, a, runner, args)
				if err != nil {
					return err
				}
				manager := inFiles[len(inFiles)-1] // Its workload clusters come first.
				runner, args = manager.Runner, []string{manager.Name}
			}
			if cluster, err = oneName(cluster, args); err != nil {
				return err
			}
			if cluster, err = chooseManager(ctx, runner, cluster); err != nil {
				return err
			}
			var shown *workflow.ComponentsPlan
			err = runner.UpgradeComponents(ctx, cluster, func(p *workflow.ComponentsPlan) (bool, error) {
				if shown = p; output != "" {
					return false, output.print(a.Out, p)
				}
				a.printComponentsPlan(p)
				return !planOnly, nil
			})
			if err == nil && !planOnly {
				fmt.Fprintf(a.Out, "The manager of %q is %s after %s.\n", cluster, shown.To, runner.Display.Elapsed())
			}
			return withNextSteps(ctx, runner, cluster, err)
		}),
	}
	if planOnly {
		command.Short = "Show what upgrading a self-managed cluster's manager would do"
		addOutputFlag(command, &output)
	}
	files.addPaths(command)
	addClusterFlag(command, &cluster)
	a.addTimeoutFlag(command)
	addIdleYesFlag(command)
	return command
}

// chooseManager returns the named cluster, or else the only management cluster in sight.
func chooseManager(ctx context.Context, runner *workflow.Runner, named string) (string, error) {
	if named != "" {
		return named, checkName(named)
	}
	names, err := runner.Managers(ctx)
	switch {
	case err != nil:
		return "", err
	case len(names) == 0:
		return "", usagef("no management cluster is in sight; name one, or give its kubeconfig with --kubeconfig")
	case len(names) > 1:
		return "", usagef("say which management cluster: %s", strings.Join(names, ", "))
	}
	return names[0], nil
}

func (a *app) printComponentsPlan(p *workflow.ComponentsPlan) {
	if p.From == p.To {
		fmt.Fprintf(a.Out, "The manager of %q is %s already; only objects that differ from this build's are changed.\n", p.Cluster, p.To)
	} else {
		fmt.Fprintf(a.Out, "The CRDs and the manager of %q go from %s to %s, one pod at a time.\n", p.Cluster, p.From, p.To)
	}
	fmt.Fprintf(a.Out, "It manages: %s\n", strings.Join(p.Managed, ", "))
	for _, change := range p.Changes {
		fmt.Fprintf(a.Out, "  %s %s: %s\n", change.Action, change.Machine, strings.Join(change.Reasons, ", "))
	}
	if len(p.Changes) == 0 {
		fmt.Fprintln(a.Out, "No machine is replaced.")
	}
}

package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/config"
	"slipway.dev/slipway/internal/workflow"
)

// verdict is what `validate -o` prints.
type verdict struct {
	Valid    bool               `json:"valid"`
	Errors   config.Diagnostics `json:"errors"`
	Warnings config.Diagnostics `json:"warnings"`
}

func (a *app) validateCommand() *cobra.Command {
	var (
		files  fileFlags
		output format
	)
	command := &cobra.Command{
		Use:   "validate -f FILE",
		Short: "Check files, offline",
		Long: `Check files, offline. Every error is reported, with its file, line and field.
What Slipway cannot honour is a warning here, and stops create and apply.`,
		Args: cobra.NoArgs,
		RunE: a.run(func(ctx context.Context, runner *workflow.Runner, _ []string) error {
			result, err := files.load(ctx, a, runner, nil)
			if output != "" {
				return a.printVerdict(output, result, err)
			}
			if err != nil {
				return err
			}
			a.warn(result.Warnings)
			for _, cluster := range result.Clusters {
				fmt.Fprintf(a.Out, "Cluster %q is valid.\n", cluster.Name)
			}
			for _, policy := range result.Policies {
				fmt.Fprintf(a.Out, "ClusterPolicy %q is valid.\n", policy.Name)
			}
			return nil
		}),
	}
	files.addPaths(command)
	files.addOverrides(command)
	requireFlag(command, "filename")
	addOutputFlag(command, &output)
	return command
}

func (a *app) printVerdict(output format, result *config.Result, loadErr error) error {
	v := verdict{Valid: loadErr == nil, Errors: config.Diagnostics{}, Warnings: config.Diagnostics{}}
	if v.Valid {
		v.Warnings = append(v.Warnings, result.Warnings...)
		return output.print(a.Out, v)
	}
	if !errors.As(loadErr, &v.Errors) {
		return loadErr
	}
	if err := output.print(a.Out, v); err != nil {
		return err
	}
	return exitStatus(exitUsage)
}

func (a *app) convertCommand() *cobra.Command {
	var files fileFlags
	output := formatYAML
	command := &cobra.Command{
		Use:   "convert -f FILE",
		Short: "Print files as Slipway's own objects, with the defaults filled in, offline",
		Args:  cobra.NoArgs,
		RunE: a.run(func(ctx context.Context, runner *workflow.Runner, _ []string) error {
			result, err := files.load(ctx, a, runner, nil)
			if err != nil {
				return err
			}
			a.warn(result.Warnings)
			for _, secret := range result.Secrets {
				fmt.Fprintf(a.Err, "warning: the Secret %q is not printed; keep its document beside the output\n", secret.Name)
			}
			var objects []any
			for _, cluster := range result.Clusters {
				objects = append(objects, cluster)
			}
			for _, policy := range result.Policies {
				objects = append(objects, policy)
			}
			if len(objects) == 1 {
				return output.print(a.Out, objects[0])
			}
			return output.print(a.Out, listOf(objects))
		}),
	}
	files.addPaths(command)
	files.addOverrides(command)
	requireFlag(command, "filename")
	addOutputFlag(command, &output)
	return command
}

func (a *app) generateConfigCommand() *cobra.Command {
	var provider providerFlag
	command := &cobra.Command{
		Use:     "clusterconfig NAME",
		Short:   "Print a commented starter file for a provider",
		Example: "  slipway generate clusterconfig prod --provider vsphere > prod.yaml",
		Args:    clusterNames(1, 1),
		RunE: a.run(func(_ context.Context, _ *workflow.Runner, args []string) error {
			starter, err := config.Starter(args[0], v1alpha1.ProviderName(provider))
			if err != nil {
				return usageError{err}
			}
			_, err = a.Out.Write(starter)
			return err
		}),
	}
	provider.add(command, "p", "local, docker, vsphere, nutanix or virtual (default local)")
	return command
}

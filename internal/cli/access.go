package cli

import (
	"context"
	"os"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/kubeversion"
	"slipway.dev/slipway/internal/pins"
	"slipway.dev/slipway/internal/preflight"
	"slipway.dev/slipway/internal/workflow"
)

func (a *app) kubectlCommand() *cobra.Command {
	var cluster string
	command := &cobra.Command{
		Use:     "kubectl --cluster NAME -- ARGS...",
		Short:   "Run the kubectl that matches a cluster, against that cluster",
		Example: "  slipway kubectl --cluster demo -- get pods -A",
		RunE: a.run(func(ctx context.Context, runner *workflow.Runner, args []string) error {
			if err := preflight.NeedsLinux(runtime.GOOS, "the bundle's kubectl", "give `slipway get kubeconfig NAME` to a kubectl of your own").Err(); err != nil {
				return err
			}
			name, err := chooseCluster(ctx, runner, cluster)
			if err != nil {
				return err
			}
			access, err := runner.Access(ctx, name)
			if err != nil {
				return err
			}
			pinned, err := pins.Of(access.Cluster)
			if err != nil {
				return err
			}
			pin, err := pinned.Get(access.Cluster.Spec.KubernetesVersion)
			if err != nil {
				return err
			}
			if pin.Bundle == pins.Template {
				pin.Version = kubeversion.Default() // The one that creating the cluster took.
			}
			found, err := runner.Bundle(ctx, pin.Version)
			if err != nil {
				return err
			}
			env := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "KUBECONFIG=") })
			// kubectl takes this process's place, so its signals, terminal and exit status are its own.
			return syscall.Exec(found.Binary("kubectl"), append([]string{"kubectl"}, args...), append(env, "KUBECONFIG="+access.Path))
		}),
	}
	command.Flags().SetInterspersed(false)
	addClusterFlag(command, &cluster)
	return command
}

func (a *app) execCommand() *cobra.Command {
	var cluster string
	command := &cobra.Command{
		Use:     "exec MACHINE --cluster NAME -- COMMAND...",
		Short:   "Run a command inside a machine",
		Example: "  slipway exec demo-md-0-x7k2p --cluster demo -- tail /var/log/kubelet.log",
		Args:    cobra.MinimumNArgs(2),
		RunE: a.run(func(ctx context.Context, runner *workflow.Runner, args []string) error {
			name, err := chooseCluster(ctx, runner, cluster)
			if err != nil {
				return err
			}
			err = runner.Exec(ctx, name, args[0], driver.Command{Args: args[1:], Stdin: a.In, Stdout: a.Out, Stderr: a.Err})
			if status := driver.ExitStatus(err); status > 0 {
				return exitStatus(status)
			}
			return err
		}),
	}
	addClusterFlag(command, &cluster)
	return command
}

package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/config"
	"slipway.dev/slipway/internal/kubeconfig"
	"slipway.dev/slipway/internal/spec"
	"slipway.dev/slipway/internal/state"
	"slipway.dev/slipway/internal/workflow"
)

func (a *app) createCommand() *cobra.Command {
	var files fileFlags
	command := &cobra.Command{
		Use:   "cluster (NAME | -f FILE)",
		Short: "Create a cluster, and wait until every node is Ready",
		Long: `Create a cluster, and wait until every node is Ready.

A name alone gives one local node that also runs workloads. If the cluster exists
with the same spec, the command finishes or confirms it.`,
		Example: `  slipway create cluster demo
  slipway create cluster demo --control-planes 3 --workers 2 --kubernetes-version 1.33
  slipway create cluster -f cluster.yaml
  slipway create cluster -f eksa-vsphere.yaml --provider local`,
		Args: clusterNames(0, 1),
		RunE: a.run(func(ctx context.Context, runner *workflow.Runner, args []string) error {
			all, err := files.loadToAct(ctx, a, runner, args)
			if isA[config.Diagnostics](err) {
				return errors.Join(err, runner.CheckHost(ctx, smallestCluster()).Err())
			}
			if err != nil {
				return err
			}
			for _, wanted := range all {
				record, err := runner.Given(wanted).Create(ctx, wanted)
				if err != nil {
					return withNextSteps(ctx, runner.For(wanted.Cluster), wanted.Cluster.Name, err)
				}
				a.printReady(runner, record)
				a.printNextSteps(record)
			}
			return nil
		}),
	}
	files.addAll(command)
	a.addTimeoutFlag(command)
	a.addSkipChecksFlag(command)
	addIdleYesFlag(command)
	return command
}

// smallestCluster stands in for a spec that could not be read, so that this computer can still be checked.
func smallestCluster() *v1alpha1.Cluster {
	cluster := &v1alpha1.Cluster{}
	cluster.Name = "preflight"
	spec.Default(cluster)
	return cluster
}

func (a *app) printReady(runner *workflow.Runner, record *state.Record) {
	cluster := record.Cluster
	controlPlane, worker := "control plane", "worker"
	if spec.IsVirtual(cluster) {
		controlPlane, worker = "server", "agent"
	}
	parts := count(cluster.Status.ControlPlane.Ready, controlPlane)
	if workers := workerCounts(cluster).Ready; workers > 0 {
		parts += ", " + count(workers, worker)
	}
	if etcd := cluster.Status.Etcd; etcd != nil {
		parts += ", " + count(etcd.Ready, "etcd member")
	}
	fmt.Fprintf(a.Out, "Cluster %q is ready after %s: Kubernetes %s, %s.\n", cluster.Name, runner.Display.Lap(), cluster.Status.KubernetesVersion, parts)
	if cluster.Spec.Network.CNI == v1alpha1.CNINone {
		fmt.Fprintln(a.Out, "It has no pod network of Slipway's: its nodes are Ready only once you have installed one.")
	}
	for _, mapping := range cluster.Status.PortMappings {
		fmt.Fprintln(a.Out, "  "+describeMapping(mapping))
	}
	if ssh := runner.SSH(record); ssh != nil {
		fmt.Fprintf(a.Out, "The spec gives no SSH key, so one was made for the cluster: ssh -i %s %s@ADDRESS\n", ssh.KeyPath, ssh.User)
	}
}

func (a *app) printNextSteps(record *state.Record) {
	cluster, self, contextName := addressOf(record), invocation(), workflow.ContextName(record)
	switch {
	case record.Borrowed:
		fmt.Fprintf(a.Out, "\nNext:\n  %s kubectl --cluster %s -- get nodes\n", self, cluster)
	case kubeconfig.CurrentContext() == contextName || record.Manager == nil:
		fmt.Fprintf(a.Out, "\nThe current kubectl context is %s. Next:\n  kubectl get nodes    (or: %s kubectl --cluster %s -- get nodes)\n", contextName, self, cluster)
	default:
		fmt.Fprintf(a.Out, "\nIts kubectl context is %s. Next:\n  kubectl --context %[1]s get nodes\n", contextName)
	}
	fmt.Fprintf(a.Out, "  %s describe cluster %s\n  %[1]s delete cluster %[2]s\n", self, cluster)
}

// invocation returns what the user types to run Slipway as it was just run.
func invocation() string {
	if os.Getenv("SUDO_USER") != "" {
		return "sudo " + os.Args[0]
	}
	return os.Args[0]
}

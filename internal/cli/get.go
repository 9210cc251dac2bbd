package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/inventory"
	"slipway.dev/slipway/internal/plane"
	"slipway.dev/slipway/internal/state"
	"slipway.dev/slipway/internal/workflow"
)

func (a *app) getClustersCommand() *cobra.Command {
	var output format
	command := &cobra.Command{
		Use:               "clusters [NAME...]",
		Aliases:           []string{"cluster", "swc"},
		Short:             "List clusters",
		Args:              clusterNames(0, -1),
		ValidArgsFunction: completeClusters,
		RunE: a.run(func(ctx context.Context, runner *workflow.Runner, named []string) error {
			names, err := named, error(nil)
			if len(named) == 0 {
				names, err = allClusters(runner.Site.Home)
			}
			// One damaged record must not hide the other clusters.
			var clusters []*v1alpha1.Cluster
			for _, name := range names {
				view, inspectErr := runner.Inspect(ctx, name, false)
				if inspectErr == nil {
					clusters = append(clusters, view.Cluster)
				} else if len(named) > 0 || !state.IsNotFound(inspectErr) {
					err = errors.Join(err, inspectErr)
				}
			}
			switch {
			case len(clusters) == 0 && err != nil:
				return err
			case output != "" && len(named) == 1:
				return output.print(a.Out, clusters[0])
			case output != "":
				return errors.Join(output.print(a.Out, listOf(clusters)), err)
			case len(clusters) == 0:
				fmt.Fprintf(a.Err, "There are no clusters in %s.\n", runner.Site.Home)
				return nil
			default:
				return errors.Join(printTable(a.Out, clusterRows(clusters)), err)
			}
		}),
	}
	addOutputFlag(command, &output)
	return command
}

func clusterRows(clusters []*v1alpha1.Cluster) [][]string {
	rows := [][]string{{"NAME", "PROVIDER", "PHASE", "VERSION", "CONTROL PLANE", "WORKERS", "AGE"}}
	for _, c := range clusters {
		rows = append(rows, []string{
			c.Name, string(c.Spec.Provider.Name()), string(c.Status.Phase), c.Status.KubernetesVersion,
			readyOf(c.Status.ControlPlane), readyOf(workerCounts(c)), age(c.CreationTimestamp.Time),
		})
	}
	return rows
}

func readyOf(counts v1alpha1.MachineCounts) string {
	return fmt.Sprintf("%d/%d", counts.Ready, counts.Desired)
}

func workerCounts(cluster *v1alpha1.Cluster) v1alpha1.MachineCounts {
	var total v1alpha1.MachineCounts
	for _, group := range cluster.Status.Workers {
		total.Ready += group.Ready
		total.Desired += group.Desired
	}
	return total
}

// machineObject is a machine in the shape of an object, as `get machines -o` prints it.
type machineObject struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Status inventory.Machine `json:"status"`
}

func (a *app) getMachinesCommand() *cobra.Command {
	var (
		cluster string
		output  format
	)
	command := &cobra.Command{
		Use:     "machines --cluster NAME",
		Aliases: []string{"machine"},
		Short:   "List a cluster's machines",
		Args:    cobra.NoArgs,
		RunE: a.run(func(ctx context.Context, runner *workflow.Runner, _ []string) error {
			name, err := chooseCluster(runner, cluster)
			if err != nil {
				return err
			}
			view, err := runner.Inspect(ctx, name, true)
			if err != nil {
				return err
			}
			rows := [][]string{{"NAME", "GROUP", "PHASE", "VERSION", "ADDRESS", "AGE"}}
			var objects []machineObject
			for _, m := range view.Machines {
				rows = append(rows, []string{m.Name, m.Group, string(m.Phase), m.KubernetesVersion, m.Address, age(m.Created.Time)})
				objects = append(objects, machineObject{
					TypeMeta:   metav1.TypeMeta{APIVersion: "cli." + v1alpha1.GroupVersion.String(), Kind: "Machine"},
					ObjectMeta: metav1.ObjectMeta{Name: m.Name, Namespace: view.Cluster.Namespace, CreationTimestamp: m.Created},
					Status:     m,
				})
			}
			if output != "" {
				return output.print(a.Out, listOf(objects))
			}
			return printTable(a.Out, rows)
		}),
	}
	addClusterFlag(command, &cluster)
	addOutputFlag(command, &output)
	return command
}

func (a *app) getKubeconfigCommand() *cobra.Command {
	var management bool
	command := &cobra.Command{
		Use:               "kubeconfig NAME",
		Short:             "Print a cluster's administrator kubeconfig",
		Args:              clusterNames(1, 1),
		ValidArgsFunction: completeClusters,
		RunE: a.run(func(_ context.Context, runner *workflow.Runner, args []string) error {
			read := workflow.Kubeconfig
			if management {
				read = plane.Kubeconfig
			}
			data, err := read(runner.Site.Home.Cluster(args[0]))
			if err == nil {
				_, err = a.Out.Write(data)
			}
			return err
		}),
	}
	command.Flags().BoolVar(&management, "management", false, "print that of its embedded management plane, which is valid while that runs")
	return command
}

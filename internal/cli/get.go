package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/inventory"
	"slipway.dev/slipway/internal/workflow"
)

func (a *app) getClustersCommand() *cobra.Command {
	var (
		output        format
		allNamespaces bool
	)
	command := &cobra.Command{
		Use:               "clusters [NAME...]",
		Aliases:           []string{"cluster", "swc"},
		Short:             "List clusters",
		Args:              clusterNames(0, -1),
		ValidArgsFunction: completeClusters,
		RunE: a.run(func(ctx context.Context, runner *workflow.Runner, named []string) error {
			if allNamespaces && len(named) > 0 {
				return usagef("-A lists every cluster; give the namespace of a named one with -n")
			}
			clusters, err := findClusters(ctx, runner, named, allNamespaces)
			switch {
			case len(clusters) == 0 && err != nil:
				return err
			case output != "" && len(named) == 1:
				return output.print(a.Out, clusters[0])
			case output != "":
				return errors.Join(output.print(a.Out, listOf(clusters)), err)
			case len(clusters) == 0 && runner.Scope != (workflow.Scope{}) && allNamespaces:
				fmt.Fprintln(a.Err, "There are no clusters in any namespace.")
				return nil
			case len(clusters) == 0 && runner.Scope != (workflow.Scope{}):
				fmt.Fprintln(a.Err, "There are no clusters in that namespace; -A shows every one.")
				return nil
			case len(clusters) == 0:
				fmt.Fprintf(a.Err, "There are no clusters in %s.\n", runner.Site.Home)
				return nil
			default:
				return errors.Join(printTable(a.Out, clusterRows(clusters, allNamespaces)), err)
			}
		}),
	}
	addOutputFlag(command, &output)
	addAllNamespacesFlag(command, &allNamespaces)
	return command
}

// findClusters returns those that it can read, beside an error for the others.
func findClusters(ctx context.Context, runner *workflow.Runner, named []string, allNamespaces bool) (clusters []*v1alpha1.Cluster, err error) {
	if len(named) == 0 {
		all, err := runner.List(ctx, allNamespaces)
		for _, listed := range all {
			clusters = append(clusters, listed.Cluster)
		}
		return clusters, err
	}
	for _, name := range named {
		view, inspectErr := runner.Inspect(ctx, name, false)
		if err = errors.Join(err, inspectErr); inspectErr == nil {
			clusters = append(clusters, view.Cluster)
		}
	}
	return clusters, err
}

// clusterRows says where each cluster is only if any is not on an embedded plane.
func clusterRows(clusters []*v1alpha1.Cluster, withPlace bool) [][]string {
	rows := [][]string{{"NAME", "PROVIDER", "PHASE", "VERSION", "CONTROL PLANE", "WORKERS", "AGE", "NAMESPACE", "MANAGEMENT"}}
	for _, c := range clusters {
		withPlace = withPlace || c.Spec.Management.Mode != v1alpha1.ManagementEmbedded
		rows = append(rows, []string{
			c.Name, string(c.Spec.Provider.Name()), string(c.Status.Phase), c.Status.KubernetesVersion,
			readyOf(c.Status.ControlPlane), readyOf(workerCounts(c)), age(c.CreationTimestamp.Time), c.Namespace, managementOf(c),
		})
	}
	for i, row := range rows {
		if !withPlace {
			rows[i] = row[:len(row)-2]
		}
	}
	return rows
}

func managementOf(cluster *v1alpha1.Cluster) string {
	return cmp.Or(cluster.Spec.Management.Cluster, string(cluster.Spec.Management.Mode))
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
			name, err := chooseCluster(ctx, runner, cluster)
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

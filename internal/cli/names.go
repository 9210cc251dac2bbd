package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"slipway.dev/slipway/internal/state"
	"slipway.dev/slipway/internal/workflow"
)

// clusterNames accepts between least and most arguments that can each be a
// cluster's name, and so a folder's. A negative most is no limit.
func clusterNames(least, most int) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) < least {
			return fmt.Errorf("a cluster's name is missing")
		}
		if most >= 0 && len(args) > most {
			return fmt.Errorf("the argument %q is one too many", args[most])
		}
		for _, name := range args {
			if err := checkName(name); err != nil {
				return err
			}
		}
		return nil
	}
}

func checkName(name string) error {
	if len(validation.IsDNS1123Label(name)) > 0 {
		return usagef("%q cannot be a cluster's name: use at most 63 lower-case letters, digits and inner dashes", name)
	}
	return nil
}

func addClusterFlag(command *cobra.Command, name *string) {
	command.Flags().StringVar(name, "cluster", "", "the cluster's name (default: the only one there is)")
	completeFlag(command, "cluster", completeClusters)
}

// oneName returns the name that --cluster or the argument gives, if either does.
func oneName(flag string, args []string) (string, error) {
	switch {
	case len(args) == 0:
		return flag, nil
	case flag != "" && flag != args[0]:
		return "", usagef("both %q and %q are named; this command is for one cluster", args[0], flag)
	default:
		return args[0], nil
	}
}

// addressOf returns how a command line names a recorded cluster.
func addressOf(record *state.Record) string {
	if record.Manager != nil && record.Cluster.Namespace != metav1.NamespaceDefault {
		return record.Cluster.Name + " -n " + record.Cluster.Namespace
	}
	return record.Cluster.Name
}

// chooseCluster returns the value of --cluster, or the name of the only cluster.
func chooseCluster(ctx context.Context, runner *workflow.Runner, flag string) (string, error) {
	if flag != "" {
		return flag, checkName(flag)
	}
	clusters, err := runner.Own()
	if err == nil && (len(clusters) == 0 || runner.Scope.NamesManager()) {
		clusters, err = runner.Managed(ctx, false)
	}
	var names []string
	for _, cluster := range clusters {
		names = append(names, cluster.Name)
	}
	switch {
	case err != nil:
		return "", err
	case len(names) == 0:
		return "", fmt.Errorf("there is no cluster in %s; make one with `slipway create cluster NAME`", runner.Site.Home)
	case len(names) > 1:
		return "", usagef("say which cluster with --cluster: %s", strings.Join(names, ", "))
	}
	return names[0], nil
}

func completeClusters(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	home, err := state.DefaultHome()
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	folders, _ := home.Clusters() // A shell has nowhere to show an error.
	var names []string
	for _, folder := range folders {
		names = append(names, folder.Name)
	}
	return slices.Compact(names), cobra.ShellCompDirectiveNoFileComp
}

// withoutNoun drops the "cluster" that backup, restore and move may be followed by, like the other verbs.
func withoutNoun(args []string) []string {
	if len(args) > 0 && args[0] == "cluster" {
		return args[1:]
	}
	return args
}

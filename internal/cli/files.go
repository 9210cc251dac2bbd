package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/config"
	"slipway.dev/slipway/internal/spec"
	"slipway.dev/slipway/internal/workflow"
)

// fileFlags are the flags that say which spec is meant.
type fileFlags struct {
	paths             []string
	provider          providerFlag
	kubernetesVersion string
	controlPlanes     optionalCount
	workers           optionalCount
	ignoreUnsupported bool
}

func (f *fileFlags) addPaths(command *cobra.Command) {
	command.Flags().StringArrayVarP(&f.paths, "filename", "f", nil,
		"a file or folder in Slipway's, EKS Anywhere's, k3k's or kind's format, or - for standard input; may be repeated")
}

func (f *fileFlags) addOverrides(command *cobra.Command) {
	f.provider.add(command, "", "use this provider and not the file's; local rehearses any cluster on this computer")
	addVersionFlag(command, &f.kubernetesVersion, "use this Kubernetes version and not the file's")
	command.Flags().Var(&f.controlPlanes, "control-planes", "the number of control-plane machines")
	command.Flags().Var(&f.workers, "workers", "the number of machines in the first worker group")
}

// addAll adds the flags of a command that acts on a spec.
func (f *fileFlags) addAll(command *cobra.Command) {
	f.addPaths(command)
	f.addOverrides(command)
	command.Flags().BoolVar(&f.ignoreUnsupported, "ignore-unsupported", false, "go on without the fields that Slipway cannot honour")
}

// load reads the files, or makes a spec of the flags if there are none. args may hold the cluster's name.
func (f *fileFlags) load(ctx context.Context, a *app, runner *workflow.Runner, args []string) (*config.Result, error) {
	options := config.Options{
		Stdin:             a.In,
		Versions:          runner.Site.Bundles.Versions(),
		Provider:          v1alpha1.ProviderName(f.provider),
		KubernetesVersion: f.kubernetesVersion,
		ControlPlanes:     f.controlPlanes.value,
		Workers:           f.workers.value,
	}
	if len(args) > 0 {
		options.Name = args[0]
	}
	if len(f.paths) == 0 && options.Name == "" {
		return nil, usagef("give the cluster's name, or its file with -f")
	}
	var noManager error // Any cluster can be the host of a virtual one.
	if runner.Scope.NamesManager() {
		switch names, err := runner.Managers(ctx); {
		case workflow.IsNoManager(err):
			noManager = err
		case err != nil:
			return nil, err
		default:
			options.Manager = names[0]
		}
	}
	read := config.FromFlags
	if len(f.paths) > 0 {
		read = func(options config.Options) (*config.Result, error) { return config.Load(f.paths, options) }
	}
	result, err := read(options)
	if err != nil {
		return nil, err
	}
	for _, cluster := range result.Clusters {
		if noManager != nil && !spec.IsVirtual(cluster) {
			return nil, noManager
		}
		asked := runner.Scope.Namespace
		if cluster.Namespace = cmp.Or(cluster.Namespace, asked); asked != "" && cluster.Namespace != asked {
			return nil, usagef("the file puts %q in the namespace %s, and -n says %s; leave one of them out", cluster.Name, cluster.Namespace, asked)
		}
	}
	return result, nil
}

// clusters returns the clusters that the files are about, workload clusters first.
func (f *fileFlags) clusters(ctx context.Context, a *app, runner *workflow.Runner, args []string) ([]workflow.Listed, error) {
	if len(args) > 1 {
		return nil, usagef("with -f, give at most one name")
	}
	result, err := f.load(ctx, a, runner, args)
	if err != nil {
		return nil, err
	}
	if len(result.Clusters) == 0 {
		return nil, usagef("the files hold no Cluster")
	}
	var clusters []workflow.Listed
	for _, cluster := range slices.Backward(managersFirst(result.Clusters)) {
		secrets, _ := config.FillSecrets(result, cluster, os.Getenv) // Only the provider's login matters, and that may be stored.
		clusters = append(clusters, workflow.Listed{Name: cluster.Name, Runner: runner.Given(workflow.Wanted{Cluster: cluster, Secrets: secrets})})
	}
	return clusters, nil
}

// managersFirst puts clusters in the order in which they can be made.
func managersFirst(clusters []*v1alpha1.Cluster) []*v1alpha1.Cluster {
	rank := func(cluster *v1alpha1.Cluster) int {
		if spec.IsVirtual(cluster) {
			return 2 // Its host may be a workload cluster.
		}
		if cluster.Spec.Management.Cluster != "" {
			return 1
		}
		return 0
	}
	return slices.SortedStableFunc(slices.Values(clusters), func(a, b *v1alpha1.Cluster) int { return rank(a) - rank(b) })
}

// loadToAct is load for a command that acts on the spec, and so refuses what Slipway cannot honour.
func (f *fileFlags) loadToAct(ctx context.Context, a *app, runner *workflow.Runner, args []string) ([]workflow.Wanted, error) {
	result, err := f.load(ctx, a, runner, args)
	if err != nil {
		return nil, err
	}
	refusals := result.Refusals(f.ignoreUnsupported)
	a.warn(slices.DeleteFunc(slices.Clone(result.Warnings), func(w config.Diagnostic) bool {
		return slices.ContainsFunc(refusals, func(r config.Diagnostic) bool { return r.File == w.File && r.Line == w.Line && r.Path == w.Path })
	}))
	if len(refusals) > len(result.Refusals(true)) {
		return nil, fmt.Errorf("%w\nGive --ignore-unsupported to go on without what is not supported", refusals)
	}
	if len(refusals) > 0 {
		return nil, refusals
	}
	if len(result.Clusters) == 0 {
		return nil, &onlyPolicies{usagef("%s holds no Cluster", strings.Join(f.paths, ", ")), result.Policies}
	}
	var all []workflow.Wanted
	for _, cluster := range managersFirst(result.Clusters) {
		secrets, err := config.FillSecrets(result, cluster, os.Getenv)
		if err != nil {
			return nil, usageError{err}
		}
		all = append(all, workflow.Wanted{Cluster: cluster, Secrets: secrets, Policies: result.Policies, Origin: result.Origin(cluster)})
	}
	return all, nil
}

// onlyPolicies is the error of files that hold no Cluster. Only apply has a use for them.
type onlyPolicies struct {
	error

	policies []*v1alpha1.ClusterPolicy
}

func (e *onlyPolicies) Unwrap() error { return e.error }

func (a *app) warn(warnings config.Diagnostics) {
	for _, warning := range warnings {
		fmt.Fprintln(a.Err, "warning:", warning)
	}
}

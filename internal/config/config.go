// Package config reads cluster files, in Slipway's format or in those of EKS
// Anywhere, k3k and kind, into defaulted and valid native objects. It opens no socket.
package config

import (
	"io"
	"os"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/config/source"
	"slipway.dev/slipway/internal/config/yamldoc"
	"slipway.dev/slipway/internal/kubeversion"
	"slipway.dev/slipway/internal/spec"
)

type (
	// Diagnostic is one error or warning.
	Diagnostic = source.Diagnostic
	// Diagnostics is a list of them. It is the error that Load returns.
	Diagnostics = source.Diagnostics
)

// Options holds what the command line adds to the files.
type Options struct {
	// Stdin is read for the path "-".
	Stdin io.Reader
	// Getenv reads the variables that a peer's format takes defaults from. Default: os.Getenv.
	Getenv func(string) string
	// Versions are those that have a bundle. Default: the known ones.
	Versions kubeversion.Set
	// Name names the cluster, over any name in the file.
	Name string
	// Provider replaces the file's. local and docker make a rehearsal.
	Provider v1alpha1.ProviderName
	// Manager is the management cluster that the Clusters are sent to, if the
	// command line names one. It is the default for spec.management.
	Manager string
	// KubernetesVersion replaces the cluster's version and those of its groups.
	KubernetesVersion string
	// ControlPlanes and Workers replace the counts of the control plane and of
	// the first worker group, which is made if there is none.
	ControlPlanes, Workers *int32
}

// Result holds defaulted and valid objects.
type Result struct {
	Clusters []*v1alpha1.Cluster
	Policies []*v1alpha1.ClusterPolicy
	// Secrets must never be printed.
	Secrets  []*corev1.Secret
	Warnings Diagnostics

	origins map[*v1alpha1.Cluster]*Origin
}

// Refusals returns the warnings that stop create and apply, or nil.
func (r *Result) Refusals(ignoreUnsupported bool) Diagnostics {
	classes := []source.Class{source.NoBundle, source.Blocker}
	if !ignoreUnsupported {
		classes = append(classes, source.Unsupported)
	}
	return r.Warnings.Of(classes...)
}

// Load reads files, folders and "-". Its error is Diagnostics: all that is
// invalid or unreadable.
func Load(paths []string, o Options) (*Result, error) {
	l := newLoader(o)
	if docs := l.readAll(paths); !l.parser.Exhausted() {
		l.convert(docs)
	}
	l.requireObjects(paths)
	return l.finish()
}

// FromFlags makes the Cluster that the options alone describe.
func FromFlags(o Options) (*Result, error) {
	l := newLoader(o)
	name := source.Flag(&l.report, "NAME")
	cluster := source.NewCluster(name.Doc, metav1.ObjectMeta{})
	cluster.From("metadata", name)
	if o.Provider == v1alpha1.ProviderDocker {
		cluster.Spec.Provider.Docker = &v1alpha1.DockerProvider{}
	}
	l.clusters = append(l.clusters, cluster)
	return l.finish()
}

// loader holds the state of one Load.
type loader struct {
	Options
	parser yamldoc.Parser
	report source.Report
	// complete is false when some input could not be parsed. References between
	// documents are not followed then, because their targets would seem to be missing.
	complete bool

	docs     []*source.Document
	clusters []source.Cluster
	policies []source.Policy
	secrets  []*corev1.Secret
}

func newLoader(o Options) *loader {
	if o.Getenv == nil {
		o.Getenv = os.Getenv
	}
	if len(o.Versions) == 0 {
		o.Versions = kubeversion.Known()
	}
	return &loader{Options: o, complete: true}
}

func (l *loader) finish() (*Result, error) {
	result := &Result{Secrets: l.secrets, origins: map[*v1alpha1.Cluster]*Origin{}}
	if l.Name != "" && len(l.clusters) > 1 {
		source.Flag(&l.report, "NAME").Errorf("the input holds %d clusters, and one name cannot stand for them all", len(l.clusters))
		l.Name = ""
	}
	seen := map[string]source.Place{}
	for _, cluster := range l.clusters {
		l.override(cluster)
		result.origins[cluster.Cluster] = &Origin{
			cluster: cluster.Locate("").Doc, all: l.docs, written: cluster.DeepCopy(), flags: l.Options,
			unsupported: len(l.report.Sorted().Of(source.Unsupported)) > 0,
		}
		spec.Default(cluster.Cluster)
		cluster.Report(source.Invalid, spec.Validate(cluster.Cluster))
		cluster.Report(source.Blocker, spec.Blockers(cluster.Cluster))
		l.checkBundles(cluster)
		once(seen, v1alpha1.ClusterKind, cluster.ObjectMeta, cluster.Locate("metadata.name"))
		result.Clusters = append(result.Clusters, cluster.Cluster)
	}
	for _, policy := range l.policies {
		spec.DefaultPolicy(policy.ClusterPolicy)
		policy.Report(source.Invalid, spec.ValidatePolicy(policy.ClusterPolicy))
		once(seen, v1alpha1.ClusterPolicyKind, policy.ObjectMeta, policy.Locate("metadata.name"))
		result.Policies = append(result.Policies, policy.ClusterPolicy)
	}
	result.Warnings = l.report.Sorted()
	if errs := result.Warnings.Of(source.Invalid); len(errs) > 0 {
		return nil, errs
	}
	return result, nil
}

// once refuses a second object of one kind and name.
func once(seen map[string]source.Place, kind string, meta metav1.ObjectMeta, at source.Place) {
	key := kind + "/" + meta.Namespace + "/" + meta.Name
	if first, ok := seen[key]; ok && meta.Name != "" {
		at.Errorf("there is another %s named %q, at %s:%d", kind, meta.Name, first.Doc.File, first.Line())
	}
	seen[key] = at
}

func (l *loader) checkBundles(cluster source.Cluster) {
	check := func(path, text string) {
		want, err := kubeversion.Parse(text)
		if err != nil {
			return // A group without a version, or an error that Validate reports.
		}
		if spec.OnVMs(cluster.Cluster) && want.Supported() {
			return // Its template has it.
		}
		at := cluster.Locate(path)
		switch got, err := l.Versions.Resolve(want); {
		case err != nil && want.Supported():
			at.Report(source.NoBundle, "%v; make one with slipway bundle build, or pass --kubernetes-version", err)
		case err != nil:
			at.Report(source.NoBundle, "%v; choose one in the file or with --kubernetes-version", err)
		case !want.Admits(got):
			at.Notef("there is no bundle for Kubernetes %s; the nearest patch, %s, will be used", want, got)
		}
	}
	check("spec.kubernetesVersion", cluster.Spec.KubernetesVersion)
	for i, group := range cluster.Spec.Workers {
		check(workerPath(i)+".kubernetesVersion", group.KubernetesVersion)
	}
}

func workerPath(i int) string { return yamldoc.Index("spec.workers", i) }

package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/config"
	"slipway.dev/slipway/internal/gitops"
	"slipway.dev/slipway/internal/gitops/flux"
	"slipway.dev/slipway/internal/gitops/github"
	"slipway.dev/slipway/internal/gitops/layout"
	"slipway.dev/slipway/internal/gitops/repository"
	"slipway.dev/slipway/internal/spec"
	"slipway.dev/slipway/internal/usersecret"
)

// gitWork is an operation's dealings with the repository of its cluster's management cluster.
type gitWork struct {
	*operation
	// hub is the management cluster, as it is wanted if it is the operation's own.
	hub *v1alpha1.Cluster
	// remote is the way by which this command pushes.
	remote repository.Remote
	// github is nil for any other host.
	github *github.Repository
	// live is zero until Flux applies the repository.
	live flux.Live
	// loginIsNamed says that the login is the Secret of credentialsRef, and so meant for the cluster.
	loginIsNamed bool

	// The rest is for a command that commits a definition.
	wanted     Wanted
	definition []config.Object
	// bootstrap is set for a management cluster's whole file.
	bootstrap *bootstrap
}

func (g *gitWork) settings() *v1alpha1.GitOps { return g.hub.Spec.GitOps }

// goesThroughGit reports whether a change is to be committed. old is nil for a new cluster.
func (o *operation) goesThroughGit(ctx context.Context, old *v1alpha1.Cluster, wanted Wanted) (bool, error) {
	if goes := gitops.InGit(old) || wanted.Cluster.Spec.GitOps != nil && wanted.Counts == nil; goes || o.link == nil || old != nil && old.UID != "" {
		return goes, nil
	}
	// It was in git before its false start was cleared away.
	suspended, err := flux.SuspendedFor(ctx, o.link.Client, client.ObjectKeyFromObject(wanted.Cluster))
	return len(suspended) > 0, err
}

// openGit finds a cluster's repository, and a login for it.
func (o *operation) openGit(ctx context.Context, cluster *v1alpha1.Cluster, secrets []*corev1.Secret) (g *gitWork, err error) {
	g = &gitWork{operation: o, hub: cluster}
	if cluster.Spec.Management.Cluster != "" && o.link != nil && o.link.isManager() {
		key := client.ObjectKey{Namespace: o.link.installed.Namespace, Name: o.link.installed.Name}
		if g.hub, err = getCluster(ctx, o.link.Client, key); err != nil {
			return nil, fmt.Errorf("read the management cluster, to find its repository: %w", err)
		}
	}
	if g.hub == nil || g.settings() == nil {
		if source, ok := gitops.SourceOf(cluster); ok {
			return nil, fmt.Errorf("%q is applied by Flux's Kustomization %s, from a repository that Slipway was not told of; change it there", cluster.Name, source)
		}
		return nil, errNoRepository
	}
	if own := cluster.Spec.GitOps; own.NamesRepository() && !spec.SameGitPlace(own, g.settings()) {
		return nil, fmt.Errorf("spec.gitOps names another repository, branch or path than that of the management cluster %q; make it the same, or write `gitOps: {}`", g.hub.Name)
	}
	if hub := g.settings().GitHub; hub != nil {
		if g.github, err = github.Open(*hub, os.Getenv); err != nil {
			return nil, err
		}
		g.remote = g.github.Remote()
	} else {
		g.remote = repository.Remote{URL: g.settings().Git.URL, CABundle: g.settings().Git.CABundle}
	}
	g.remote.Branch, g.remote.Folder = g.settings().Branch, g.settings().Path
	if err := g.findSync(ctx); err != nil || g.github != nil {
		return g, err
	}
	return g, g.findLogin(ctx, secrets)
}

var errNoRepository = errors.New("the management cluster has no repository; set its spec.gitOps first, or leave this cluster's out")

// api returns the management cluster's client, or nil while that is yet to be made.
func (g *gitWork) api() client.Client {
	if g.link == nil || g.down != nil {
		return nil
	}
	return g.link.Client
}

func (g *gitWork) findSync(ctx context.Context) (err error) {
	if g.api() == nil {
		return nil
	}
	if key, ok := gitops.SourceOf(g.hub); ok {
		if g.live, err = flux.Get(ctx, g.api(), key); g.live.Kustomization != nil && !g.live.Covers(g.remote.URL, g.remote.Branch, g.remote.Folder) {
			return fmt.Errorf("Flux's Kustomization %s does not follow the branch %s of %s; make it agree with spec.gitOps", key, g.remote.Branch, g.place()) //nolint:staticcheck // It is a name.
		}
	} else {
		g.live, err = flux.Find(ctx, g.api(), g.remote.URL, g.remote.Branch, g.remote.Folder)
	}
	return err
}

// findLogin takes the first of the files' Secret, the environment, and what the management cluster holds.
func (g *gitWork) findLogin(ctx context.Context, secrets []*corev1.Secret) (err error) {
	ref := g.settings().Git.CredentialsRef
	if i := slices.IndexFunc(secrets, func(s *corev1.Secret) bool { return ref != nil && s.Name == ref.Name }); i >= 0 {
		g.remote.Login, g.loginIsNamed = repository.LoginIn(usersecret.Data(secrets[i])), true
	} else if g.remote.Login, err = repository.LoginFromEnv(g.remote.URL, os.Getenv); err != nil {
		return err
	}
	var stored []client.ObjectKey
	if ref != nil && g.api() != nil {
		stored = append(stored, client.ObjectKey{Namespace: g.hub.Namespace, Name: ref.Name})
	}
	if source := g.live.Source; source != nil && source.Spec.SecretRef != nil {
		stored = append(stored, client.ObjectKey{Namespace: source.Namespace, Name: source.Spec.SecretRef.Name})
	}
	for _, key := range stored {
		if secret := (&corev1.Secret{}); g.remote.Login.IsZero() && g.api().Get(ctx, key, secret) == nil {
			g.remote.Login, g.loginIsNamed = repository.LoginIn(secret.Data), ref != nil && key.Name == ref.Name
		}
	}
	if g.remote.Login.IsZero() {
		return fmt.Errorf("there is no login for %s; %s", g.remote.URL, repository.Remedy(g.remote.URL))
	}
	return nil
}

// checkGit rehearses the commit, if there is to be one, before anything is made or changed.
func (o *operation) checkGit(ctx context.Context, old *v1alpha1.Cluster, wanted Wanted) error {
	o.git = nil
	if goes, err := o.goesThroughGit(ctx, old, wanted); !goes || err != nil {
		return err
	}
	return o.show(ctx, "Checking the git repository", func(ctx context.Context) (err error) {
		cluster := wanted.Cluster.DeepCopy()
		if old != nil {
			cluster.Labels, cluster.Annotations = old.Labels, old.Annotations // They tell where Flux has it from.
		}
		if o.git, err = o.openGit(ctx, cluster, wanted.Secrets); err == nil {
			err = o.git.rehearse(ctx, old, wanted)
		}
		if err != nil {
			return fmt.Errorf("preflight found a problem with git, and nothing was changed: %w", err)
		}
		return nil
	})
}

func (g *gitWork) rehearse(ctx context.Context, old *v1alpha1.Cluster, wanted Wanted) (err error) {
	g.wanted = wanted
	isHub := wanted.Cluster.Spec.Management.Cluster == ""
	if g.live.Kustomization == nil && (!isHub || wanted.Counts != nil) {
		return fmt.Errorf("no Flux applies the repository yet; run `slipway apply` with the file of the management cluster %q first", g.hub.Name)
	}
	if wanted.Counts == nil {
		if err := g.define(old); err != nil {
			return err
		}
	}
	if g.github != nil {
		if err := g.github.Check(ctx, g.live.Kustomization == nil); err != nil {
			return err
		}
	}
	files := layout.Files{}
	if g.github == nil || g.github.Exists() {
		if err := g.remote.Check(ctx); err != nil {
			return err
		}
		if files, err = g.remote.Read(ctx); err != nil {
			return err
		}
	}
	if g.live.Kustomization != nil && gitops.InGit(old) && !isHub && files.FileOf(client.ObjectKeyFromObject(old)) == "" {
		return fmt.Errorf("Flux applies %q from elsewhere than %s; change it there", old.Name, g.place()) //nolint:staticcheck // It is a name.
	}
	if isHub && wanted.Counts == nil {
		if err := g.planBootstrap(ctx, old, files); err != nil {
			return err
		}
	}
	return g.edit(files)
}

func (g *gitWork) define(old *v1alpha1.Cluster) (err error) {
	var running string
	if old != nil {
		running = old.Spec.KubernetesVersion
	}
	if g.definition, err = g.wanted.Origin.Definition(g.wanted.Cluster, running); err != nil {
		return err
	}
	known := [][]byte{[]byte(g.remote.Login.Password)}
	for _, secret := range g.wanted.Secrets {
		data := usersecret.Data(secret)
		delete(data, "username")
		known = slices.AppendSeq(known, maps.Values(data))
	}
	return layout.CheckNoSecret(g.definition, known)
}

func (g *gitWork) place() string { return g.settings().Path + " in " + g.remote.URL }

func (g *gitWork) edit(files layout.Files) (err error) {
	if counts := g.wanted.Counts; counts != nil {
		named := *counts
		if workers := g.wanted.Cluster.Spec.Workers; len(workers) > 0 {
			named.Group = cmp.Or(named.Group, workers[0].Name)
		}
		err = files.Scale(client.ObjectKeyFromObject(g.wanted.Cluster), named)
	} else if err = files.Put(g.definition, client.ObjectKeyFromObject(g.hub)); err == nil && g.bootstrap != nil {
		err = g.bootstrap.edit(files)
	}
	if err != nil {
		return fmt.Errorf("below %s: %w", g.place(), err)
	}
	return nil
}

// push commits an edit, and returns the files as they are then.
func (g *gitWork) push(ctx context.Context, verb string, edit func(layout.Files) error) (layout.Files, error) {
	outcome, err := g.remote.Change(ctx, verb+" the cluster "+g.folder.Name, func(files map[string][]byte) error {
		g.midway()
		return edit(files)
	})
	if outcome.Pushed && err == nil {
		g.Display.Notef("Pushed %.12s to the branch %s of %s.", outcome.Commit, g.remote.Branch, g.remote.URL)
	}
	return outcome.Files, err
}

func (g *gitWork) commit(ctx context.Context) error {
	verb := "Change"
	if g.wanted.Counts != nil {
		verb = "Scale"
	} else if !gitops.InGit(g.record.Cluster) {
		verb = "Add"
	}
	files, err := g.push(ctx, verb, g.edit)
	if _, refused := errors.AsType[*repository.RefusedError](err); refused {
		return errors.Join(err, g.offerFiles(files))
	} else if err != nil {
		return err
	}
	g.midway()
	if err := g.resumeFlux(ctx); err != nil {
		return err
	}
	if g.bootstrap != nil {
		g.bootstrap.components = files.Components(g.settings().Flux.Namespace)
	}
	file := files.FileOf(g.key())
	g.Display.Detail(fmt.Sprintf("%s; a copy is in %s", path.Join(g.remote.Folder, file), g.folder.SpecPath()))
	return g.folder.SaveSpec(files[file])
}

// offerFiles leaves the files that could not be pushed where a person can take them.
func (g *gitWork) offerFiles(files layout.Files) error {
	if err := g.folder.SaveUnpushed(files); err != nil {
		return err
	}
	return fmt.Errorf("what %s should hold is in %s; once that is merged, run this again", g.remote.Folder, g.folder.UnpushedDir())
}

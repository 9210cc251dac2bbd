package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/fromgit"
	"slipway.dev/slipway/internal/gitops"
	"slipway.dev/slipway/internal/gitops/flux"
	"slipway.dev/slipway/internal/gitops/layout"
	"slipway.dev/slipway/internal/identity"
)

// fluxPatience is how long Flux may go on failing before a command gives up. It covers a few of Flux's retries.
const fluxPatience = 45 * time.Second

// withGit returns a change's steps: the direct ones, those through git, or both for
// a management cluster that Flux does not have yet. That needs its spec to run Flux.
func (o *operation) withGit(direct []step, surplus []string, kubeconfig []step) []step {
	switch {
	case o.git == nil:
		return append(direct, kubeconfig...)
	case o.git.bootstrap != nil && !gitops.InGit(o.record.Cluster):
		// The context comes first, for whoever must find out why Flux does not start.
		return slices.Concat(o.git.bootstrap.repositorySteps(), direct, kubeconfig, o.git.steps(nil))
	default:
		return append(o.git.steps(surplus), kubeconfig...)
	}
}

// steps returns what commits the cluster's definition, has Flux apply it, and sees the cluster Ready.
func (g *gitWork) steps(surplus []string) []step {
	steps := []step{{name: "commit", title: "Committing the cluster's definition", run: func(ctx context.Context) error {
		if err := g.attach(ctx); err != nil {
			return err
		}
		if err := g.writePaused(ctx, func() error { return g.stage(ctx, g.wanted, surplus) }); err != nil {
			return err
		}
		return g.commit(ctx)
	}}}
	if g.bootstrap != nil {
		steps = append(steps, g.bootstrap.fluxSteps()...)
	}
	return append(steps,
		step{name: "sync", title: "Waiting for Flux to apply it", run: func(ctx context.Context) error {
			return g.awaitFlux(ctx, func(cluster *v1alpha1.Cluster, holds func(revision string) bool) (bool, string) {
				if !gitops.InGit(cluster) || cluster.Status.GitOps == nil {
					return false, ""
				}
				return holds(cluster.Status.GitOps.Revision) && cluster.Annotations[v1alpha1.DriftedAnnotation] == "", cluster.Status.GitOps.Error
			})
		}},
		step{name: "ready", title: "Bringing the cluster to its spec", run: func(ctx context.Context) error {
			// A Cluster that Flux has made has an ID of its own.
			g.wanted.Cluster.Annotations[v1alpha1.IDAnnotation] = g.record.Cluster.Annotations[v1alpha1.IDAnnotation]
			if err := g.submit(ctx, g.wanted, surplus); err != nil {
				return err
			}
			return g.await(ctx, isReady)
		}},
	)
}

// awaitFlux has Flux fetch and apply what has been pushed, and then waits until judge is content with the Cluster, which may be nil.
func (g *gitWork) awaitFlux(ctx context.Context, judge func(cluster *v1alpha1.Cluster, holds func(revision string) bool) (done bool, problem string)) error {
	follower := &flux.Follower{Key: client.ObjectKeyFromObject(g.live.Kustomization), Token: identity.NewID()}
	var trouble string
	var troubledSince time.Time
	err := wait.PollUntilContextCancel(ctx, 250*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		live, err := follower.Look(ctx, g.api())
		var cluster *v1alpha1.Cluster
		if err == nil {
			cluster, err = getCluster(ctx, g.api(), g.key())
		}
		if err != nil {
			g.Display.Status(err.Error())
			// The commit may well be replacing the machine that was asked.
			return false, ignorePassing(err)
		}
		done, problem := judge(cluster, follower.Holds)
		if !follower.Holds(live.Revision()) {
			done, problem = false, live.Problem()
		} else if !done && problem == "" && cluster == nil {
			problem = g.refusalOfDefinition(ctx)
		}
		if problem != "" && trouble == "" {
			troubledSince = time.Now()
		}
		trouble = cmp.Or(problem, trouble) // While Flux tries again, it shows none.
		g.Display.Status(cmp.Or(trouble, "Flux has not applied the commit yet"))
		if !done && problem != "" && time.Since(troubledSince) > fluxPatience {
			return false, fmt.Errorf("%s\nThe commit is pushed, and takes effect once that is mended", problem)
		}
		return done, nil
	})
	if err != nil {
		return err
	}
	g.midway()
	return retryPassing(ctx, dialPatience, func() error { return g.refresh(ctx) })
}

// refusalOfDefinition says why a revision that has the cluster's file has made no Cluster.
func (g *gitWork) refusalOfDefinition(ctx context.Context) string {
	return cmp.Or(fromgit.Refusal(ctx, g.api(), g.key()), "Flux has applied the commit, and there is no such Cluster yet; see that no .sourceignore leaves its file out")
}

// gitDeletionSteps returns the step that takes a cluster out of git, before Flux could make it again.
func (o *operation) gitDeletionSteps() []step {
	if o.record == nil || o.record.Manager == nil || o.record.Cluster.Spec.GitOps == nil && !gitops.InGit(o.record.Cluster) {
		return nil
	}
	if o.command != deleteCommand {
		// A false start is cleared away, and its folder stays for the next attempt.
		return []step{{name: "flux", title: "Suspending Flux until the cluster is made again", run: func(ctx context.Context) error {
			if o.link == nil {
				return o.down
			}
			return suspendFlux(ctx, o.link.Client, o.record.Cluster)
		}}}
	}
	return []step{{name: "git", title: "Removing the cluster's folder from git", run: func(ctx context.Context) error {
		err := o.leaveGit(ctx)
		// A management cluster takes its Flux with it.
		if err != nil && ctx.Err() == nil && (o.record.ManagesItself() || o.forced) {
			o.Display.Notef("warning: remove the cluster's folder, and any deploy key, yourself: %v", err)
			return nil
		}
		return err
	}}}
}

func (o *operation) leaveGit(ctx context.Context) error {
	if o.down != nil && !o.record.ManagesItself() {
		return o.down
	}
	cluster := o.record.Cluster.DeepCopy()
	if !o.record.ManagesItself() {
		cluster.Spec.GitOps = nil // Whatever that says, the folder is in its manager's repository.
	}
	g, err := o.openGit(ctx, cluster, nil)
	if errors.Is(err, errNoRepository) {
		return nil
	} else if err != nil {
		return err
	}
	if _, err := g.push(ctx, "Remove", func(files layout.Files) error { return files.Remove(o.key()) }); err != nil {
		return err
	}
	o.midway()
	switch {
	case o.record.ManagesItself() && g.github != nil:
		return g.github.RemoveKey(ctx, deployKeyTitle(cluster))
	case o.record.ManagesItself() || g.live.Kustomization == nil:
		return nil
	}
	if err := o.resumeFlux(ctx); err != nil {
		return err
	}
	return g.awaitFlux(ctx, func(cluster *v1alpha1.Cluster, _ func(string) bool) (bool, string) {
		return !gitops.InGit(cluster) || cluster.DeletionTimestamp != nil, "Flux still applies the cluster, from elsewhere than " + g.place()
	})
}

// suspendFlux keeps Flux from making a Cluster anew while it has been taken away. The Cluster may be nil.
func suspendFlux(ctx context.Context, c client.Client, cluster *v1alpha1.Cluster) error {
	if !gitops.InGit(cluster) {
		return nil
	}
	source, _ := gitops.SourceOf(cluster)
	return flux.Suspend(ctx, c, source, client.ObjectKeyFromObject(cluster))
}

// returnToGit marks a restored Cluster at once. Flux may take a minute, in which a command would go round git.
func (o *operation) returnToGit(ctx context.Context) error {
	if o.link == nil {
		return nil
	}
	err := retryPassing(ctx, dialPatience, func() error {
		suspended, err := flux.SuspendedFor(ctx, o.link.Client, o.key())
		if len(suspended) == 0 {
			return err
		}
		return o.editCluster(ctx, func(cluster *v1alpha1.Cluster) { gitops.Rejoin(cluster, client.ObjectKeyFromObject(&suspended[0])) })
	})
	if err != nil {
		return err
	}
	return o.resumeFlux(ctx)
}

func (o *operation) resumeFlux(ctx context.Context) error {
	if o.link == nil {
		return nil
	}
	return retryPassing(ctx, dialPatience, func() error { return flux.Resume(ctx, o.link.Client, o.key()) })
}

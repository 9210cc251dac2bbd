package flux

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Revision returns the last revision that was applied whole, or "" if Flux is at work or has failed since.
func (l Live) Revision() string {
	status := l.Kustomization.Status
	switch ready := apimeta.FindStatusCondition(status.Conditions, meta.ReadyCondition); {
	case ready == nil:
		return ""
	case ready.Status == metav1.ConditionTrue:
		return status.LastAppliedRevision
	case ready.Reason == meta.HealthCheckFailedReason:
		return status.LastAttemptedRevision // It is applied, and may be unhealthy just for want of the manager.
	default:
		return ""
	}
}

// Problem says why Flux does not apply the newest commit. While Flux tries again, it says nothing.
func (l Live) Problem() string {
	k := l.Kustomization
	if k.Spec.Suspend {
		return fmt.Sprintf("Flux is suspended; resume it with `flux resume kustomization %s -n %s`", k.Name, k.Namespace)
	}
	if problem := l.fetchProblem(); problem != "" {
		return problem
	}
	ready := apimeta.FindStatusCondition(k.Status.Conditions, meta.ReadyCondition)
	switch {
	case ready == nil || ready.Status != metav1.ConditionFalse:
		return ""
	case k.Status.LastAttemptedRevision == "":
		return "Flux cannot apply: " + ready.Message
	default:
		return fmt.Sprintf("Flux cannot apply %s: %s", Short(k.Status.LastAttemptedRevision), ready.Message)
	}
}

// fetchProblem says why Flux does not get the newest commit, if it does not.
func (l Live) fetchProblem() string {
	if l.Source == nil {
		return ""
	}
	if l.Source.Spec.Suspend {
		return fmt.Sprintf("Flux is suspended; resume it with `flux resume source git %s -n %s`", l.Source.Name, l.Source.Namespace)
	}
	if failed := apimeta.FindStatusCondition(l.Source.Status.Conditions, sourcev1.FetchFailedCondition); failed != nil && failed.Status == metav1.ConditionTrue {
		return "Flux cannot fetch: " + failed.Message
	}
	return ""
}

var rejection = regexp.MustCompile(`(?i)authenticat|authoriz|knownhosts|repository not found`)

// LoginRejected reports whether Flux fails to fetch because of its Secret, and not because the server is away.
func (l Live) LoginRejected() bool { return rejection.MatchString(l.fetchProblem()) }

// Short cuts a revision's hash to what people read.
func Short(revision string) string {
	const hash, shown = 40, 12
	if len(revision) < hash {
		return revision
	}
	return revision[:len(revision)-hash+shown]
}

// Applies reports whether the last revision has an object.
func (l Live) Applies(kind schema.GroupKind, key client.ObjectKey) bool {
	id := fmt.Sprintf("%s_%s_%s_%s", key.Namespace, key.Name, kind.Group, kind.Kind)
	inventory := l.Kustomization.Status.Inventory
	return inventory != nil && slices.ContainsFunc(inventory.Entries, func(e kustomizev1.ResourceRef) bool { return e.ID == id })
}

// Request asks Flux to look at one of its objects now. The token appears in its status once it has.
func Request(ctx context.Context, c client.Client, object client.Object, token string) error {
	if object.GetAnnotations()[meta.ReconcileRequestAnnotation] == token {
		return nil
	}
	return c.Patch(ctx, object, client.RawPatch(client.Merge.Type(), fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, meta.ReconcileRequestAnnotation, token)))
}

// Follower tells when Flux has applied all that was pushed before its first Look.
type Follower struct {
	Key client.ObjectKey
	// Token must be new.
	Token string
	// fetched holds the revisions that Flux has fetched since then.
	fetched []string
}

// Look reads Flux's objects, and asks for a fetch until there has been one.
func (f *Follower) Look(ctx context.Context, c client.Client) (Live, error) {
	live, err := Get(ctx, c, f.Key)
	switch {
	case err != nil:
		return live, err
	case live.Source == nil:
		return live, fmt.Errorf("Flux has no Kustomization %s with a GitRepository", f.Key) //nolint:staticcheck // It is a name.
	case len(f.fetched) == 0 && live.Source.Status.LastHandledReconcileAt != f.Token:
		return live, Request(ctx, c, live.Source, f.Token)
	}
	if artifact := live.Source.Status.Artifact; artifact != nil && apimeta.IsStatusConditionTrue(live.Source.Status.Conditions, meta.ReadyCondition) && !f.Holds(artifact.Revision) {
		f.fetched = append(f.fetched, artifact.Revision)
	}
	return live, nil
}

// Holds reports whether a revision has what was pushed.
func (f *Follower) Holds(revision string) bool { return slices.Contains(f.fetched, revision) }

// Package tenancy is the controller of virtual clusters. It runs on their host, and uses no Cluster API.
package tenancy

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/identity"
)

const (
	finalizer = "slipway.dev/virtual"

	// The host's objects are watched. What only the tenant's API or etcd can tell is asked for:
	// often just after a change, and seldom once that has settled or stuck.
	whileChanging, whileStuck, whileSettled = 250 * time.Millisecond, 3 * time.Second, 30 * time.Second
	changeLasts                             = 2 * time.Minute
)

// reconciler reconciles the Clusters that have the virtual provider.
type reconciler struct {
	// client reads from the API server: deciding which server may go next must not rest on a stale cache.
	client client.Client
	// cache has the host's Nodes, namespaces, policies and classes, and the metadata of what the controller makes.
	cache client.Reader

	events events.EventRecorder
	memory memories
}

// Reconcile takes one Cluster as far as it can go now, and writes its status.
func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	cluster := &v1alpha1.Cluster{}
	if err := r.client.Get(ctx, request.NamespacedName, cluster); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if cluster.Spec.Provider.Virtual == nil && !controllerutil.ContainsFinalizer(cluster, finalizer) {
		return ctrl.Result{}, r.explainOthers(ctx, cluster)
	}
	s, err := r.observe(ctx, cluster)
	if err != nil {
		return ctrl.Result{}, err
	}

	switch {
	case s.paused():
	case cluster.DeletionTimestamp != nil:
		if s.problem = r.delete(ctx, s); s.problem == nil {
			return ctrl.Result{}, nil
		}
	case s.expired():
		r.events.Eventf(cluster, nil, corev1.EventTypeNormal, "Expired", "Delete", "its time to live has passed")
		return ctrl.Result{}, client.IgnoreNotFound(r.client.Delete(ctx, cluster, client.Preconditions{ResourceVersion: &cluster.ResourceVersion}))
	case cluster.Annotations[v1alpha1.DriftedAnnotation] != "":
		s.problem = errors.New("its spec was changed outside git, and no pod changes until Flux has put that back")
	default:
		s.problem = r.converge(ctx, s)
	}

	// Status is derived in one place, also after a failure, which it then reports.
	before := cluster.DeepCopy()
	if cluster.Status = s.status(); !equality.Semantic.DeepEqual(before.Status, cluster.Status) {
		if err := r.client.Status().Patch(ctx, cluster, client.MergeFrom(before)); err != nil {
			return ctrl.Result{}, client.IgnoreNotFound(err)
		}
	}
	if before.Status.Phase != cluster.Status.Phase || before.Status.ObservedGeneration != cluster.Generation || s.memory.changed.IsZero() {
		s.memory.changed = s.now
	}
	if before.Status.Phase != cluster.Status.Phase {
		r.announcePhase(cluster)
	}
	return ctrl.Result{RequeueAfter: s.nextLook()}, nil
}

func (s *scope) nextLook() time.Duration {
	after := whileStuck
	switch phase := s.cluster.Status.Phase; {
	case phase == v1alpha1.ClusterReady || phase == v1alpha1.ClusterStopped || phase == v1alpha1.ClusterPaused:
		after = whileSettled
	case phase != v1alpha1.ClusterFailed && s.now.Sub(s.memory.changed) < changeLasts:
		after = whileChanging
	}
	if expires := s.expires(); expires != nil && s.now.Before(expires.Time) {
		after = min(after, expires.Sub(s.now))
	}
	return after
}

// converge takes every step that it can, in order.
func (r *reconciler) converge(ctx context.Context, s *scope) error {
	err := r.patch(ctx, s.cluster, func() {
		identity.Assign(s.cluster)
		controllerutil.AddFinalizer(s.cluster, finalizer)
	})
	if err != nil {
		return err
	}
	if err := r.admit(ctx, s); err != nil || s.in.Cluster == nil {
		return err
	}
	for _, step := range []func(context.Context, *scope) error{
		r.ensureAuthorities,
		r.expose,
		r.render,
		r.applyRules,
		r.askMembers,
		r.reachTenant,
		r.tendServers,
		r.tendAgents,
		r.applyKubeconfig,
		r.prune,
		r.prunePriorities,
	} {
		if err := step(ctx, s); err != nil {
			return err
		}
	}
	return errors.Join(r.tendTenant(ctx, s), r.tendClaims(ctx, s), r.explainMissingPods(ctx, s), r.finishPower(ctx, s))
}

// patch applies a change to the Cluster, if it is one.
func (r *reconciler) patch(ctx context.Context, cluster *v1alpha1.Cluster, change func()) error {
	before := cluster.DeepCopy()
	if change(); equality.Semantic.DeepEqual(before, cluster) {
		return nil
	}
	return r.client.Patch(ctx, cluster, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}

func (r *reconciler) announcePhase(cluster *v1alpha1.Cluster) {
	const maxNote = 900 // The API server takes 1024 bytes.
	phase, kind, note := cluster.Status.Phase, corev1.EventTypeNormal, "the cluster is as specified"
	if phase == v1alpha1.ClusterFailed || phase == v1alpha1.ClusterDegraded {
		kind = corev1.EventTypeWarning
	}
	if ready := meta.FindStatusCondition(cluster.Status.Conditions, v1alpha1.ReadyCondition); ready.Message != "" {
		note = ready.Message
	}
	r.events.Eventf(cluster, nil, kind, string(phase), "Reconcile", "%.*s", maxNote, note)
}

// secret reads a Secret of the Cluster's own namespace. It returns nil if there is none.
func (r *reconciler) secret(ctx context.Context, s *scope, name string) (*corev1.Secret, error) {
	secret := &corev1.Secret{}
	if err := r.client.Get(ctx, client.ObjectKey{Namespace: s.cluster.Namespace, Name: name}, secret); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return secret, nil
}

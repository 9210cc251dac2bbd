// Package cluster keeps a Cluster's network, Cluster API objects and add-ons as
// its spec says, in a safe order, and derives its status.
package cluster

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/drivers"
	"slipway.dev/slipway/internal/controller/etcd"
	"slipway.dev/slipway/internal/controller/home"
	"slipway.dev/slipway/internal/controller/pace"
	"slipway.dev/slipway/internal/kubeversion"
	"slipway.dev/slipway/internal/move"
)

const (
	controllerName = "slipwaycluster"
	finalizer      = "slipway.dev/cluster"

	// While work is outstanding, sleeping Cluster API controllers are woken this often, or less in a crowd.
	whileChanging = time.Second
	// A settled cluster's load balancer and Secrets are looked at this often.
	whileSettled = 30 * time.Second
)

// Bundles finds bundles for versions that reach the manager unpinned, as from kubectl.
type Bundles interface {
	Catalog(ctx context.Context) (kubeversion.Catalog, error)
	// EnsureID returns the ID of a version's bundle, building it if need be.
	EnsureID(ctx context.Context, version kubeversion.Version) (string, error)
}

// Reconciler reconciles Clusters.
type Reconciler struct {
	Client client.Client
	// Cache also serves the clusters' own Secrets, which Client reads live.
	Cache   client.Reader
	Live    client.Reader
	Remotes *pace.Waker
	Etcd    etcd.Keeper
	Drivers drivers.Source
	Bundles Bundles
	Home    home.Home

	controller controller.Controller
	events     events.EventRecorder
	memory     memories
	changing   pace.Crowd
	// lastSteps lets one deleted cluster at a time decide whether it is the last user of a Secret.
	lastSteps sync.Mutex
}

// SetupWithManager adds the reconciler to a manager.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager) (err error) {
	b := ctrl.NewControllerManagedBy(mgr).
		Named(controllerName).
		For(&v1alpha1.Cluster{}, builder.WithPredicates(
			predicate.Or(predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{}))).
		WatchesRawSource(r.Remotes.GetClusterSource(controllerName, toCluster))
	for _, part := range []client.Object{
		&clusterv1.Cluster{}, &controlplanev1.KubeadmControlPlane{}, &clusterv1.MachineDeployment{},
		&clusterv1.Machine{}, &v1alpha1.SlipwayMachine{},
	} {
		b = b.Watches(part, handler.EnqueueRequestsFromMapFunc(toCluster))
	}
	r.events = mgr.GetEventRecorder(controllerName)
	r.controller, err = b.Build(r)
	return err
}

func toCluster(_ context.Context, part client.Object) []ctrl.Request {
	name := part.GetLabels()[clusterv1.ClusterNameLabel]
	if name == "" {
		return nil
	}
	return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: part.GetNamespace(), Name: name}}}
}

// Reconcile implements reconcile.Reconciler.
func (r *Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	cluster := &v1alpha1.Cluster{}
	if err := r.Client.Get(ctx, request.NamespacedName, cluster); err != nil {
		r.changing.Leave(request.NamespacedName)
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if cluster.Spec.Provider.Virtual != nil {
		return ctrl.Result{}, r.referToHost(ctx, cluster)
	}
	// Only a source has anything to do in a move: it must stop, and say so.
	if stage := move.ProgressOf(cluster).Stage; stage != "" && stage != move.Leaving {
		r.memory.forget(cluster)
		r.changing.Leave(request.NamespacedName)
		r.Drivers.Forget(cluster)
		return ctrl.Result{}, nil
	}
	if cluster.DeletionTimestamp == nil {
		if err := r.patch(ctx, cluster, func() { controllerutil.AddFinalizer(cluster, finalizer) }); err != nil {
			return ctrl.Result{}, err
		}
	}
	s, err := r.observe(ctx, cluster)
	if err != nil {
		return ctrl.Result{}, err
	}

	switch {
	case s.leaving():
		s.problem = r.letGo(ctx, s)
	case s.paused():
		s.problem = r.pauseClusterAPI(ctx, s, true)
	case cluster.DeletionTimestamp != nil:
		s.problem = r.delete(ctx, s)
	case cluster.Annotations[v1alpha1.DriftedAnnotation] != "":
		s.problem = errors.New("its spec was changed outside git, and no machine changes until Flux has put that back")
	default:
		s.problem = r.converge(ctx, s)
	}
	if s.problem != nil {
		ctrl.LoggerFrom(ctx).Info("The cluster is not as specified yet", "err", s.problem.Error())
	}

	// Status is derived in one place, also after a failure, which it then reports.
	before, status := cluster.DeepCopy(), s.status()
	if s.isNoNews(status) {
		return r.pollWhileChanging(s), nil
	}
	cluster.Status = status
	cluster.Status.ManagementComponentsVersion = r.Home.Version
	if !equality.Semantic.DeepEqual(before.Status, cluster.Status) {
		if err := r.Client.Status().Patch(ctx, cluster, client.MergeFrom(before)); err != nil {
			return ctrl.Result{}, client.IgnoreNotFound(err)
		}
	}
	r.wakePaused(s)
	if before.Status.Phase != cluster.Status.Phase {
		r.announcePhase(cluster)
	}
	if s.leaving() {
		return ctrl.Result{RequeueAfter: whileChanging / 4}, nil
	}
	switch cluster.Status.Phase {
	case v1alpha1.ClusterReady, v1alpha1.ClusterPaused, v1alpha1.ClusterStopped:
		r.changing.Leave(s.key())
		return ctrl.Result{RequeueAfter: whileSettled}, nil
	default:
		return r.pollWhileChanging(s), nil
	}
}

func (r *Reconciler) pollWhileChanging(s *scope) ctrl.Result {
	period := r.changing.Join(s.key(), whileChanging, whileSettled)
	r.wakeSleepers(s, period)
	return ctrl.Result{RequeueAfter: period}
}

// referToHost says what a virtual cluster waits for, until its own controller says something.
func (r *Reconciler) referToHost(ctx context.Context, cluster *v1alpha1.Cluster) error {
	if len(cluster.Status.Conditions) > 0 {
		return nil
	}
	cluster.Status.Phase = v1alpha1.ClusterCreating
	meta.SetStatusCondition(&cluster.Status.Conditions, metav1.Condition{
		Type: v1alpha1.ReadyCondition, Status: metav1.ConditionFalse, Reason: v1alpha1.WaitingReason,
		Message: "waiting for the controller of virtual clusters, which `slipway prepare host " + r.Home.Name + "` installs",
	})
	// A conflict is that controller's answer.
	if err := r.Client.Status().Update(ctx, cluster); !apierrors.IsConflict(err) {
		return client.IgnoreNotFound(err)
	}
	return nil
}

func (r *Reconciler) announcePhase(cluster *v1alpha1.Cluster) {
	const maxNote = 900 // The API server takes 1024 bytes.
	phase, kind := cluster.Status.Phase, corev1.EventTypeNormal
	if phase == v1alpha1.ClusterFailed || phase == v1alpha1.ClusterDegraded {
		kind = corev1.EventTypeWarning
	}
	note := cmp.Or(meta.FindStatusCondition(cluster.Status.Conditions, v1alpha1.ReadyCondition).Message, "the cluster is as specified")
	r.events.Eventf(cluster, nil, kind, string(phase), "Reconcile", "%.*s", maxNote, note)
}

// converge takes every step that it can, in order.
func (r *Reconciler) converge(ctx context.Context, s *scope) error {
	for _, step := range []func(context.Context, *scope) error{
		r.findDriver,
		r.pinVersions,
		r.ensureNetwork,
		r.render,
		r.applyHealthChecks,
		r.applyCluster,
		r.tendEtcd,
		r.applyControlPlane,
	} {
		if err := step(ctx, s); err != nil {
			return err
		}
	}
	r.tendHeadStart(ctx, s)
	r.syncAddons(ctx, s)
	return errors.Join(r.applyWorkers(ctx, s), r.prune(ctx, s), r.finishStart(ctx, s))
}

// patch applies a change to the Cluster's metadata, if it is one.
func (r *Reconciler) patch(ctx context.Context, cluster *v1alpha1.Cluster, change func()) error {
	before := cluster.DeepCopy()
	change()
	if equality.Semantic.DeepEqual(before.ObjectMeta, cluster.ObjectMeta) {
		return nil
	}
	return r.Client.Patch(ctx, cluster, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}

// secret reads one of the user's Secrets, from the Cluster's own namespace only. It returns nil if there is none.
func (r *Reconciler) secret(ctx context.Context, s *scope, ref *v1alpha1.SecretReference) (*corev1.Secret, error) {
	if ref == nil {
		return nil, nil
	}
	secret := &corev1.Secret{}
	if err := r.Client.Get(ctx, client.ObjectKey{Namespace: s.cluster.Namespace, Name: ref.Name}, secret); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return secret, nil
}

// Package machine turns SlipwayMachines into machines, through any driver.
package machine

import (
	"context"
	"errors"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/cluster-api/util"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/drivers"
	"slipway.dev/slipway/internal/controller/home"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/inventory"
	"slipway.dev/slipway/internal/move"
)

const (
	controllerName = "slipwaymachine"
	finalizer      = "slipway.dev/machine"

	// A driver has no events, so a machine is looked at this often.
	whileBooting = 250 * time.Millisecond
	whileSettled = 10 * time.Second
	// Nor does anything tell that a provider, or its login, has been mended.
	longestBackoff = 30 * time.Second
)

// Reconciler keeps each SlipwayMachine's machine in being, and reports on it.
type Reconciler struct {
	Client client.Client
	// Live reads from the API server: from a cache, one address could be given twice.
	Live    client.Reader
	Remotes clustercache.ClusterCache
	Drivers drivers.Source
	Home    home.Home

	controller controller.Controller
	placing    sync.Mutex
}

// SetupWithManager adds the reconciler to a manager.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager) (err error) {
	gvk := v1alpha1.GroupVersion.WithKind(v1alpha1.SlipwayMachineKind)
	r.controller, err = ctrl.NewControllerManagedBy(mgr).
		Named(controllerName).
		For(&v1alpha1.SlipwayMachine{}).
		Watches(&clusterv1.Machine{}, handler.EnqueueRequestsFromMapFunc(util.MachineToInfrastructureMapFunc(gvk))).
		Watches(&v1alpha1.Cluster{}, handler.EnqueueRequestsFromMapFunc(r.machinesOf),
			builder.WithPredicates(predicate.AnnotationChangedPredicate{})).
		WithOptions(controller.Options{RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](5*time.Millisecond, longestBackoff)}).
		WatchesRawSource(r.Remotes.GetClusterSource(controllerName, r.machinesOf)).
		Build(r)
	return err
}

func (r *Reconciler) machinesOf(ctx context.Context, cluster client.Object) []ctrl.Request {
	var machines v1alpha1.SlipwayMachineList
	if err := r.Client.List(ctx, &machines, inventory.Of(client.ObjectKeyFromObject(cluster))...); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Listing a cluster's machines failed")
	}
	requests := make([]ctrl.Request, len(machines.Items))
	for i := range machines.Items {
		requests[i].NamespacedName = client.ObjectKeyFromObject(&machines.Items[i])
	}
	return requests
}

// scope is one machine and what it belongs to.
type scope struct {
	machine *v1alpha1.SlipwayMachine
	cluster *v1alpha1.Cluster
	driver  driver.Driver
	owner   driver.Owner
}

// Reconcile implements reconcile.Reconciler.
func (r *Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	s := scope{machine: &v1alpha1.SlipwayMachine{}, cluster: &v1alpha1.Cluster{}}
	if err := r.Client.Get(ctx, request.NamespacedName, s.machine); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	clusterKey := client.ObjectKey{Namespace: request.Namespace, Name: s.machine.Labels[clusterv1.ClusterNameLabel]}
	err := r.Client.Get(ctx, clusterKey, s.cluster)
	if apierrors.IsNotFound(err) && s.machine.DeletionTimestamp != nil {
		// The Cluster outlives everything that carries its mark.
		return ctrl.Result{}, r.setFinalizer(ctx, s.machine, controllerutil.RemoveFinalizer)
	}
	if err != nil {
		return ctrl.Result{}, err
	}
	if stage := move.ProgressOf(s.cluster).Stage; stage == move.Leaving {
		return ctrl.Result{}, client.IgnoreNotFound(r.acknowledge(ctx, s))
	} else if stage != "" {
		return ctrl.Result{}, nil
	}
	if _, paused := s.cluster.Annotations[v1alpha1.PausedAnnotation]; paused {
		return ctrl.Result{}, nil
	}
	if s.driver, err = r.Drivers.For(ctx, s.cluster); err != nil {
		return ctrl.Result{}, err
	}
	s.owner = driver.OwnerOf(s.cluster)

	switch {
	case s.machine.DeletionTimestamp == nil:
		if err := r.setFinalizer(ctx, s.machine, controllerutil.AddFinalizer); err != nil {
			return ctrl.Result{}, err
		}
	case r.mayHoldMajority(ctx, s):
		// It is tended like any other machine until its member has left.
	default:
		return ctrl.Result{}, r.delete(ctx, s)
	}

	seen, err := r.observe(ctx, s)
	if err := errors.Join(err, r.report(ctx, s, seen)); err != nil {
		return ctrl.Result{}, err
	}
	if seen.instance != nil && s.machine.Spec.Group != v1alpha1.EtcdGroup {
		if err := r.setNodeProviderID(ctx, s); err != nil {
			return ctrl.Result{}, err
		}
	}
	if seen.reason == v1alpha1.MachineBootingReason || s.machine.DeletionTimestamp != nil {
		return ctrl.Result{RequeueAfter: whileBooting}, nil
	}
	return ctrl.Result{RequeueAfter: whileSettled}, nil
}

func (r *Reconciler) report(ctx context.Context, s scope, seen observation) error {
	if seen.reason == "" {
		return nil
	}
	if seen.instance != nil && s.machine.Spec.ProviderID == "" {
		before := s.machine.DeepCopy()
		s.machine.Spec.ProviderID = seen.instance.ProviderID
		if err := r.Client.Patch(ctx, s.machine, client.MergeFrom(before)); err != nil {
			return err
		}
	}
	before := s.machine.DeepCopy()
	seen.applyTo(s.machine)
	s.machine.Status.HandledRequest = s.cluster.Annotations[v1alpha1.RequestAnnotation]
	if equality.Semantic.DeepEqual(before.Status, s.machine.Status) {
		return nil
	}
	return r.Client.Status().Patch(ctx, s.machine, client.MergeFrom(before))
}

// acknowledge tells a move that no call to the driver is under way for this machine, or will be made.
func (r *Reconciler) acknowledge(ctx context.Context, s scope) error {
	before := s.machine.DeepCopy()
	s.machine.Status.HandledRequest = s.cluster.Annotations[v1alpha1.RequestAnnotation]
	if before.Status.HandledRequest == s.machine.Status.HandledRequest {
		return nil
	}
	return r.Client.Status().Patch(ctx, s.machine, client.MergeFrom(before))
}

func (r *Reconciler) delete(ctx context.Context, s scope) error {
	if err := s.driver.Delete(ctx, s.owner, s.machine.Name); err != nil {
		return err
	}
	if err := r.deleteNode(ctx, s); err != nil {
		return err
	}
	r.releaseLeases(ctx, s)
	return r.setFinalizer(ctx, s.machine, controllerutil.RemoveFinalizer)
}

func (r *Reconciler) setFinalizer(ctx context.Context, machine *v1alpha1.SlipwayMachine, change func(client.Object, string) bool) error {
	before := machine.DeepCopy()
	if !change(machine, finalizer) {
		return nil
	}
	return r.Client.Patch(ctx, machine, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}

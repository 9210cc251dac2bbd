package tenancy

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/policy"
	"slipway.dev/slipway/internal/inventory"
	"slipway.dev/slipway/internal/virtual"
)

// The controller's ports.
const (
	MetricsPort = 8080
	ProbePort   = 8081
)

// Main is the controller in its pod.
func Main([]string) error {
	ctrl.SetLogger(klog.Background())
	restConfig, err := ctrl.GetConfig()
	if err != nil {
		return err
	}
	mgr, err := newManager(restConfig)
	if err != nil {
		return err
	}
	return errors.Join(mgr.AddHealthzCheck("ping", healthz.Ping), mgr.Start(ctrl.SetupSignalHandler()))
}

// newManager returns a manager of virtual clusters and their policies.
func newManager(restConfig *rest.Config) (ctrl.Manager, error) {
	options := ctrl.Options{
		Scheme: runtime.NewScheme(), Controller: config.Controller{MaxConcurrentReconciles: 16},
		Metrics: server.Options{BindAddress: ":" + strconv.Itoa(MetricsPort)}, HealthProbeBindAddress: ":" + strconv.Itoa(ProbePort),
		LeaderElection: true, LeaderElectionNamespace: virtual.SystemNamespace, LeaderElectionID: virtual.ControllerName, LeaderElectionReleaseOnCancel: true,
		GracefulShutdownTimeout: new(5 * time.Second),
	}
	// A tenant's own objects may be many, and are its agents' business.
	own, err := labels.Parse(virtual.TenantLabel + "," + virtual.RoleLabel + " in (" + virtual.RoleServer + "," + virtual.RoleAgent + ")")
	if err := errors.Join(err, clientgoscheme.AddToScheme(options.Scheme), v1alpha1.AddToScheme(options.Scheme)); err != nil {
		return nil, err
	}
	options.Cache = cache.Options{DefaultTransform: cache.TransformStripManagedFields(), ByObject: map[client.Object]cache.ByObject{
		&corev1.ConfigMap{}: {Namespaces: map[string]cache.Config{virtual.SystemNamespace: {}}, Field: fields.OneTermEqualSelector("metadata.name", virtual.ControllerName)},
	}}
	watched := append(appliedKinds(), &corev1.Pod{}, &corev1.PersistentVolumeClaim{})
	for _, kind := range watched {
		options.Cache.ByObject[kind] = cache.ByObject{Label: own}
	}
	mgr, err := ctrl.NewManager(restConfig, options)
	if err != nil {
		return nil, err
	}
	live, err := client.New(restConfig, client.Options{Scheme: options.Scheme, Mapper: mgr.GetRESTMapper(), HTTPClient: mgr.GetHTTPClient()})
	if err != nil {
		return nil, err
	}

	r := &reconciler{client: live, cache: mgr.GetCache(), events: mgr.GetEventRecorder(virtual.ControllerName)}
	b := ctrl.NewControllerManagedBy(mgr).Named(virtual.ControllerName).
		For(&v1alpha1.Cluster{}, builder.WithPredicates(predicate.Or(predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{})))
	for _, kind := range watched {
		b = b.WatchesMetadata(kind, r.enqueue(func(part client.Object, cluster *v1alpha1.Cluster) bool {
			return part.GetLabels()[virtual.TenantLabel] == cluster.Annotations[v1alpha1.IDAnnotation]
		}))
	}
	all := r.enqueue(func(client.Object, *v1alpha1.Cluster) bool { return true })
	err = b.Watches(&corev1.ConfigMap{}, all).Watches(&storagev1.StorageClass{}, all).
		Watches(&v1alpha1.ClusterPolicy{}, all, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(&corev1.Node{}, all, builder.WithPredicates(predicate.Funcs{UpdateFunc: hostNodeChanged})).
		Watches(&corev1.Namespace{}, r.enqueue(func(namespace client.Object, cluster *v1alpha1.Cluster) bool {
			return cluster.Namespace == namespace.GetName()
		})).
		Complete(r)
	return mgr, errors.Join(err, policy.SetupWithManager(mgr))
}

// enqueue has a changed object wake the virtual Clusters that it concerns.
func (r *reconciler) enqueue(concerns func(client.Object, *v1alpha1.Cluster) bool) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, changed client.Object) (requests []ctrl.Request) {
		var clusters v1alpha1.ClusterList
		_ = r.cache.List(ctx, &clusters, client.UnsafeDisableDeepCopy) // It fails only as the manager stops.
		for i := range clusters.Items {
			if cluster := &clusters.Items[i]; cluster.Spec.Provider.Virtual != nil && concerns(changed, cluster) {
				requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(cluster)})
			}
		}
		return requests
	})
}

func hostNodeChanged(e event.UpdateEvent) bool {
	was, now := e.ObjectOld.(*corev1.Node), e.ObjectNew.(*corev1.Node)
	return !slices.Equal(was.Spec.PodCIDRs, now.Spec.PodCIDRs) || !slices.Equal(was.Status.Addresses, now.Status.Addresses) ||
		inventory.ReadyCondition(was).Status != inventory.ReadyCondition(now).Status
}

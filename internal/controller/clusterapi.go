package controller

import (
	"context"
	"errors"
	"regexp"
	"time"

	"go.uber.org/zap"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/bootstrap/kubeadm/reconcilers/kubeadmconfig"
	bootstrapadmission "sigs.k8s.io/cluster-api/bootstrap/kubeadm/webhooks/admission"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/cluster-api/controlplane/kubeadm/reconcilers/kubeadmcontrolplane"
	controlplaneadmission "sigs.k8s.io/cluster-api/controlplane/kubeadm/webhooks/admission"
	"sigs.k8s.io/cluster-api/core/reconcilers/cluster"
	"sigs.k8s.io/cluster-api/core/reconcilers/machine"
	"sigs.k8s.io/cluster-api/core/reconcilers/machinedeployment"
	"sigs.k8s.io/cluster-api/core/reconcilers/machinehealthcheck"
	"sigs.k8s.io/cluster-api/core/reconcilers/machineset"
	coreadmission "sigs.k8s.io/cluster-api/core/webhooks/admission"
	"sigs.k8s.io/cluster-api/feature"
	"sigs.k8s.io/cluster-api/util/index"
	"sigs.k8s.io/cluster-api/util/secret"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/pace"
	"slipway.dev/slipway/internal/kubeconfig"
)

func setFeatureGates() error {
	return feature.MutableGates.SetFromMap(map[string]bool{
		string(feature.ReconcilerRateLimiting):  pace.Upstream(),
		string(feature.MachineTaintPropagation): true,
		string(feature.MachinePool):             false,
	})
}

// setUpClusterAPI adds Cluster API's controllers and webhooks, with upstream's
// default settings where no reason is given, and returns their cluster cache.
func setUpClusterAPI(ctx context.Context, mgr ctrl.Manager) (*pace.Waker, error) {
	if err := index.AddDefaultIndexes(ctx, mgr); err != nil {
		return nil, err
	}
	secrets, err := client.New(mgr.GetConfig(), client.Options{
		Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), HTTPClient: mgr.GetHTTPClient(),
		Cache: &client.CacheOptions{Reader: mgr.GetCache()},
	})
	if err != nil {
		return nil, err
	}
	remotes, err := newClusterCache(ctx, mgr, secrets)
	if err != nil {
		return nil, err
	}

	const remoteGrace = 5 * time.Minute
	cached, live := mgr.GetClient(), mgr.GetAPIReader()
	counting := cached
	if !pace.Upstream() {
		counting = pace.FreshLists{Client: cached, APIReader: live}
	}
	var errs []error
	for _, reconciler := range []interface {
		SetupWithManager(context.Context, ctrl.Manager, controller.Options) error
	}{
		&cluster.Reconciler{Client: cached, APIReader: live, ClusterCache: remotes, RemoteConnectionGracePeriod: 50 * time.Second},
		&machine.Reconciler{
			Client: cached, APIReader: live, ClusterCache: remotes, RemoteConditionsGracePeriod: remoteGrace,
			// Every label goes from a Machine to its Node, so that labels change in place.
			AdditionalSyncMachineLabels: []*regexp.Regexp{regexp.MustCompile(".")},
		},
		&machineset.Reconciler{
			Client: counting, APIReader: live, ClusterCache: remotes, PreflightChecks: sets.New(clusterv1.MachineSetPreflightCheckAll),
		},
		&machinedeployment.Reconciler{Client: counting, APIReader: live},
		&machinehealthcheck.Reconciler{Client: cached, ClusterCache: remotes},
		&kubeadmconfig.Reconciler{
			Client: cached, APIReader: live, SecretCachingClient: secrets, ClusterCache: remotes, TokenTTL: kubeadmconfig.DefaultTokenTTL,
		},
	} {
		errs = append(errs, reconciler.SetupWithManager(ctx, mgr, controller.Options{}))
	}
	controlPlanes := &kubeadmcontrolplane.Reconciler{
		Client: counting, APIReader: live, SecretCachingClient: secrets, ClusterCache: remotes,
		EtcdDialTimeout: 10 * time.Second, EtcdCallTimeout: 15 * time.Second, EtcdLogger: zap.NewNop(),
		RemoteConditionsGracePeriod: remoteGrace,
	}
	errs = append(errs, controlPlanes.SetupWithManager(ctx, mgr, controller.Options{ReconciliationTimeout: 3 * time.Minute}))

	for _, webhook := range []interface{ SetupWebhookWithManager(ctrl.Manager) error }{
		&coreadmission.Cluster{Client: cached, ClusterCacheReader: remotes},
		&coreadmission.Machine{},
		&coreadmission.MachineSet{},
		&coreadmission.MachineDeployment{},
		&coreadmission.MachineDrainRule{},
		&coreadmission.MachineHealthCheck{},
		&bootstrapadmission.KubeadmConfig{},
		&bootstrapadmission.KubeadmConfigTemplate{},
		&controlplaneadmission.KubeadmControlPlane{},
	} {
		errs = append(errs, webhook.SetupWebhookWithManager(mgr))
	}
	return remotes, errors.Join(errs...)
}

// watchContractKinds starts the caches through which Cluster API reads its providers' kinds. Left to itself,
// it starts each at first need and waits for it, one after another, while the first machine is not yet made.
func watchContractKinds(ctx context.Context, informers cache.Informers) error {
	definitions := &metav1.PartialObjectMetadata{}
	definitions.SetGroupVersionKind(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"))
	_, err := informers.GetInformer(ctx, definitions)
	for _, kind := range []schema.GroupVersionKind{
		v1alpha1.GroupVersion.WithKind("SlipwayInfrastructure"),
		v1alpha1.GroupVersion.WithKind("SlipwayMachine"),
		v1alpha1.GroupVersion.WithKind("SlipwayMachineTemplate"),
		bootstrapv1.GroupVersion.WithKind("KubeadmConfig"),
		bootstrapv1.GroupVersion.WithKind("KubeadmConfigTemplate"),
		controlplanev1.GroupVersion.WithKind("KubeadmControlPlane"),
	} {
		object := &unstructured.Unstructured{}
		object.SetGroupVersionKind(kind)
		_, failed := informers.GetInformer(ctx, object)
		err = errors.Join(err, failed)
	}
	return err
}

func newClusterCache(ctx context.Context, mgr ctrl.Manager, secrets client.Client) (*pace.Waker, error) {
	remotes, err := clustercache.SetupWithManager(ctx, mgr, clustercache.Options{
		SecretClient: kubeconfigReader{secrets},
		Cache: clustercache.CacheOptions{
			DefaultTransform: cache.TransformStripManagedFields(),
			Indexes:          []clustercache.CacheOptionsIndex{clustercache.NodeProviderIDIndex},
		},
		Client: clustercache.ClientOptions{
			UserAgent: "slipway", QPS: 100, Burst: 200,
			// Of a workload cluster's objects, only Nodes are worth their memory.
			Cache: clustercache.ClientCacheOptions{DisableFor: []client.Object{
				&corev1.ConfigMap{}, &corev1.Secret{}, &corev1.Pod{}, &corev1.PersistentVolume{},
				&appsv1.DaemonSet{}, &appsv1.Deployment{}, &storagev1.VolumeAttachment{},
			}},
		},
	}, controller.Options{})
	if err != nil {
		return nil, err
	}
	// Upstream waits 30 s between attempts to reach a new cluster, and offers this only to its tests.
	tunable, ok := remotes.(interface{ SetConnectionCreationRetryInterval(time.Duration) })
	if !ok {
		return nil, errors.New("this version of Cluster API cannot shorten its connection retry interval")
	}
	if !pace.Upstream() {
		tunable.SetConnectionCreationRetryInterval(250 * time.Millisecond)
	}
	return &pace.Waker{ClusterCache: remotes}, nil
}

// kubeconfigReader stands between the manager and Secrets that a namespace's users can write.
type kubeconfigReader struct{ client.Reader }

func (r kubeconfigReader) Get(ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
	err := r.Reader.Get(ctx, key, object, options...)
	if stored, ok := object.(*corev1.Secret); ok && err == nil {
		_, err = kubeconfig.LoadSelfContained(stored.Data[secret.KubeconfigDataName])
	}
	return err
}

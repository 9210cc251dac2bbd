// Package controller is the manager: one process that holds Cluster API's
// controllers and webhooks beside Slipway's own.
package controller

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	capicontroller "sigs.k8s.io/cluster-api/util/controller"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"slipway.dev/slipway/internal/controller/admission"
	"slipway.dev/slipway/internal/controller/cluster"
	"slipway.dev/slipway/internal/controller/drivers"
	"slipway.dev/slipway/internal/controller/etcd"
	"slipway.dev/slipway/internal/controller/fromgit"
	"slipway.dev/slipway/internal/controller/home"
	"slipway.dev/slipway/internal/controller/machine"
	"slipway.dev/slipway/internal/controller/pace"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/driver/vm"
)

// Options is what a manager needs from its surroundings.
type Options struct {
	Drivers driver.Set
	// VMs is nil for a manager that makes none.
	VMs     *vm.Drivers
	Bundles cluster.Bundles
	// Ready is called by Run once writes to the API are admitted by this manager.
	Ready func()
	// Home is the cluster that the manager runs in. It is zero on an embedded plane.
	Home home.Home
}

// Run runs the manager of an embedded plane until ctx ends. The API server has
// the CRDs, and runs on this computer: it reaches the webhooks on loopback.
func Run(ctx context.Context, restConfig *rest.Config, options Options) error {
	webhooks, err := newLoopbackWebhooks()
	if err != nil {
		return err
	}
	mgr, err := New(ctx, restConfig, ctrl.Options{Metrics: server.Options{BindAddress: "0"}, WebhookServer: webhooks.server}, options)
	if err != nil {
		return err
	}
	if err := watchContractKinds(ctx, mgr.GetCache()); err != nil {
		return err
	}
	// No controller may write before the API server knows where the webhooks are.
	if err := webhooks.register(ctx, restConfig); err != nil {
		return err
	}
	err = mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		if err := awaitAdmission(ctx, mgr.GetClient()); err != nil {
			return err
		}
		options.Ready()
		return nil
	}))
	if err != nil {
		return err
	}
	return mgr.Start(ctx)
}

// New returns a manager with every controller and webhook. serving holds what
// depends on where it runs: its servers and its leader election.
func New(ctx context.Context, restConfig *rest.Config, serving ctrl.Options, options Options) (ctrl.Manager, error) {
	if err := setFeatureGates(); err != nil {
		return nil, err
	}
	ofAnyCluster, err := labels.Parse(clusterv1.ClusterNameLabel)
	if err != nil {
		return nil, err
	}
	serving.Scheme = Scheme()
	serving.Controller = config.Controller{UsePriorityQueue: new(true), MaxConcurrentReconciles: 10}
	// No field is stripped: each of Cluster API's three managers reads what another would.
	serving.Cache = cache.Options{
		// Cluster API counts on this to look again at a quiet cluster's etcd and certificates.
		SyncPeriod:  new(10 * time.Minute),
		NewInformer: capicontroller.NewInformerFunc(Scheme(), "slipway"),
		ByObject:    map[client.Object]cache.ByObject{&corev1.Secret{}: {Label: ofAnyCluster}},
	}
	serving.Client = client.Options{Cache: &client.CacheOptions{
		DisableFor:   []client.Object{&corev1.ConfigMap{}, &corev1.Secret{}},
		Unstructured: true,
	}}
	mgr, err := ctrl.NewManager(restConfig, serving)
	if err != nil {
		return nil, fmt.Errorf("make the manager: %w", err)
	}

	remotes, err := setUpClusterAPI(ctx, mgr)
	if err != nil {
		return nil, fmt.Errorf("set up Cluster API: %w", err)
	}
	source := drivers.Source{Set: options.Drivers, VMs: options.VMs, Cache: mgr.GetCache()}
	reporting := pace.OwnStatus(mgr.GetClient(), mgr.GetAPIReader())
	clusters := &cluster.Reconciler{
		Client: reporting, Cache: mgr.GetCache(), Live: mgr.GetAPIReader(), Remotes: remotes,
		Drivers: source, Bundles: options.Bundles, Home: options.Home,
		Etcd: etcd.Keeper{Client: mgr.GetClient(), Live: mgr.GetAPIReader()},
	}
	machines := &machine.Reconciler{Client: reporting, Live: mgr.GetAPIReader(), Remotes: remotes, Drivers: source, Home: options.Home}
	if options.Home.InCluster() {
		err = fromgit.Register(mgr)
	}
	return mgr, errors.Join(err, admission.Register(mgr, options.Home), clusters.SetupWithManager(mgr), machines.SetupWithManager(mgr))
}

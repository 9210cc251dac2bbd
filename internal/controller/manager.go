// Package controller is the manager: one process that holds Cluster API's
// controllers and webhooks beside Slipway's own.
package controller

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	capicontroller "sigs.k8s.io/cluster-api/util/controller"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"slipway.dev/slipway/internal/controller/admission"
	"slipway.dev/slipway/internal/controller/cluster"
	"slipway.dev/slipway/internal/controller/etcd"
	"slipway.dev/slipway/internal/controller/machine"
	"slipway.dev/slipway/internal/driver"
)

// Options is what a manager needs from its surroundings.
type Options struct {
	Drivers driver.Set
	Bundles cluster.Bundles
	// Ready is called once writes to the API are admitted by this manager.
	Ready func()
}

// Run runs a manager until ctx ends. The API server has the CRDs, and runs on
// this computer: it reaches the webhooks on loopback.
func Run(ctx context.Context, restConfig *rest.Config, options Options) error {
	if err := setFeatureGates(); err != nil {
		return err
	}
	webhooks, err := newLoopbackWebhooks()
	if err != nil {
		return err
	}
	mgr, err := ctrl.NewManager(restConfig, ctrl.Options{
		Scheme:        Scheme(),
		Metrics:       server.Options{BindAddress: "0"},
		WebhookServer: webhooks.server,
		Controller:    config.Controller{UsePriorityQueue: new(true), MaxConcurrentReconciles: 10},
		// Unfiltered: each of Cluster API's three managers reads what another strips.
		Cache: cache.Options{NewInformer: capicontroller.NewInformerFunc(Scheme(), "slipway")},
		Client: client.Options{Cache: &client.CacheOptions{
			DisableFor:   []client.Object{&corev1.ConfigMap{}, &corev1.Secret{}},
			Unstructured: true,
		}},
	})
	if err != nil {
		return fmt.Errorf("make the manager: %w", err)
	}

	remotes, err := setUpClusterAPI(ctx, mgr)
	if err != nil {
		return fmt.Errorf("set up Cluster API: %w", err)
	}
	if err := admission.Register(mgr); err != nil {
		return err
	}
	clusters := &cluster.Reconciler{
		Client: mgr.GetClient(), Cache: mgr.GetCache(), Remotes: remotes, Drivers: options.Drivers, Bundles: options.Bundles,
		Etcd: etcd.Keeper{Client: mgr.GetClient(), Live: mgr.GetAPIReader()},
	}
	if err := clusters.SetupWithManager(mgr); err != nil {
		return err
	}
	machines := &machine.Reconciler{Client: mgr.GetClient(), Remotes: remotes, Drivers: options.Drivers}
	if err := machines.SetupWithManager(mgr); err != nil {
		return err
	}

	// No controller may write before the API server knows where the webhooks are.
	if err := webhooks.register(ctx, restConfig); err != nil {
		return err
	}
	err = mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		if err := webhooks.awaitAdmission(ctx, mgr.GetClient()); err != nil {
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

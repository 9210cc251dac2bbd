package cluster

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/etcd"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/inventory"
	"slipway.dev/slipway/internal/move"
	"slipway.dev/slipway/internal/render"
)

// scope is what one reconcile saw and did. Its methods only decide; the Reconciler's act.
type scope struct {
	cluster *v1alpha1.Cluster
	memory  *memory
	now     time.Time

	// Observed. A pointer is nil if the object does not exist.
	capiCluster  *clusterv1.Cluster
	controlPlane *controlplanev1.KubeadmControlPlane
	deployments  map[string]*clusterv1.MachineDeployment // by group
	machineSets  []clusterv1.MachineSet
	healthChecks []clusterv1.MachineHealthCheck
	machines     inventory.Machines
	// nodes is nil while the cluster's API does not answer.
	nodes map[string]*corev1.Node

	// Filled in by the steps, as far as they came.
	driver  driver.Driver
	network *driver.Network
	// target is the spec's objects. step is the control plane on the way there.
	target *render.Objects
	step   render.ControlPlane
	// etcd is nil if etcd is stacked.
	etcd *etcd.Report
	// held says why a group's change has not begun.
	held map[string]string
	// startPending says what a starting cluster still waits for.
	startPending string
	addonsErr    error
	problem      error
}

func (s *scope) key() client.ObjectKey { return client.ObjectKeyFromObject(s.cluster) }

func (s *scope) paused() bool {
	_, paused := s.cluster.Annotations[v1alpha1.PausedAnnotation]
	return paused
}

func (s *scope) leaving() bool { return move.ProgressOf(s.cluster).Stage == move.Leaving }

func (s *scope) power() string { return s.cluster.Annotations[v1alpha1.PowerAnnotation] }

func (r *Reconciler) observe(ctx context.Context, cluster *v1alpha1.Cluster) (*scope, error) {
	s := &scope{
		cluster:     cluster,
		memory:      r.memory.of(cluster),
		now:         time.Now(),
		deployments: map[string]*clusterv1.MachineDeployment{},
		held:        map[string]string{},
		addonsErr:   errNoAPI,
	}
	var (
		deployments clusterv1.MachineDeploymentList
		machineSets clusterv1.MachineSetList
		checks      clusterv1.MachineHealthCheckList
		errs        [6]error
	)
	controlPlaneKey := client.ObjectKey{Namespace: cluster.Namespace, Name: render.GroupName(cluster.Name, v1alpha1.ControlPlaneGroup)}
	s.capiCluster, errs[0] = getOrNil(ctx, r.Client, s.key(), &clusterv1.Cluster{})
	s.controlPlane, errs[1] = getOrNil(ctx, r.Client, controlPlaneKey, &controlplanev1.KubeadmControlPlane{})
	s.machines, errs[2] = inventory.Read(ctx, r.Client, s.key())
	errs[3] = r.Client.List(ctx, &deployments, inventory.Of(s.key())...)
	errs[4] = r.Client.List(ctx, &machineSets, inventory.Of(s.key())...)
	errs[5] = r.Client.List(ctx, &checks, inventory.Of(s.key())...)
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	for i, deployment := range deployments.Items {
		if group := deployment.Labels[v1alpha1.GroupLabel]; group != "" {
			s.deployments[group] = &deployments.Items[i]
		}
	}
	s.machineSets, s.healthChecks = machineSets.Items, checks.Items
	if s.nodes = r.readNodes(ctx, s.key()); s.nodes != nil {
		s.memory.connectBy = time.Time{}
	}
	return s, nil
}

func getOrNil[T client.Object](ctx context.Context, c client.Reader, key client.ObjectKey, object T) (none T, err error) {
	if err = c.Get(ctx, key, object); apierrors.IsNotFound(err) {
		return none, nil
	}
	return object, err
}

// readNodes returns the cluster's Nodes by name, or nil if it does not answer.
func (r *Reconciler) readNodes(ctx context.Context, cluster client.ObjectKey) map[string]*corev1.Node {
	remote, err := r.Remotes.GetReader(ctx, cluster)
	if err != nil {
		return nil
	}
	err = r.Remotes.Watch(ctx, cluster, clustercache.NewWatcher(clustercache.WatcherOptions{
		Name:    controllerName + "-nodes",
		Watcher: r.controller,
		Kind:    &corev1.Node{},
		EventHandler: handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []ctrl.Request {
			return []ctrl.Request{{NamespacedName: cluster}}
		}),
	}))
	if err != nil {
		return nil
	}
	// The first list fills the cache, and must not hold up the rest if the API has just gone.
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	var list corev1.NodeList
	if err := remote.List(ctx, &list); err != nil {
		return nil
	}
	nodes := map[string]*corev1.Node{}
	for i := range list.Items {
		nodes[list.Items[i].Name] = &list.Items[i]
	}
	return nodes
}

package machine

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"slipway.dev/slipway/api/v1alpha1"
)

// nodePatience is how long a deleted machine waits for its cluster to answer, so that its Node can go too.
const nodePatience = 30 * time.Second

// setNodeProviderID does a cloud controller's one needed job: it ties the Node to its machine.
func (r *Reconciler) setNodeProviderID(ctx context.Context, s scope) error {
	cluster := client.ObjectKeyFromObject(s.cluster)
	remote, err := r.Remotes.GetClient(ctx, cluster)
	if err == nil {
		err = r.watchNewNodes(ctx, cluster)
	}
	if errors.Is(err, clustercache.ErrClusterNotConnected) {
		return nil // Connecting is an event.
	}
	if err != nil {
		return err
	}
	node := &corev1.Node{}
	if err := remote.Get(ctx, client.ObjectKey{Name: s.machine.Name}, node); err != nil || node.Spec.ProviderID != "" {
		return client.IgnoreNotFound(err)
	}
	before := node.DeepCopy()
	node.Spec.ProviderID = s.machine.Spec.ProviderID
	return remote.Patch(ctx, node, client.MergeFrom(before))
}

func (r *Reconciler) watchNewNodes(ctx context.Context, cluster client.ObjectKey) error {
	return r.Remotes.Watch(ctx, cluster, clustercache.NewWatcher(clustercache.WatcherOptions{
		Name:    controllerName + "-nodes",
		Watcher: r.controller,
		Kind:    &corev1.Node{},
		EventHandler: handler.EnqueueRequestsFromMapFunc(func(_ context.Context, node client.Object) []ctrl.Request {
			return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: cluster.Namespace, Name: node.GetName()}}}
		}),
		Predicates: []predicate.Predicate{predicate.NewPredicateFuncs(func(node client.Object) bool {
			return node.(*corev1.Node).Spec.ProviderID == ""
		})},
	}))
}

// deleteNode removes the Node of a machine that is gone. Cluster API does so only
// for a Node that it has seen, and this one may have registered a moment ago.
func (r *Reconciler) deleteNode(ctx context.Context, s scope) error {
	if s.cluster.DeletionTimestamp != nil || s.machine.Spec.ProviderID == "" || s.machine.Spec.Group == v1alpha1.EtcdGroup {
		return nil
	}
	remote, err := r.Remotes.GetClient(ctx, client.ObjectKeyFromObject(s.cluster))
	if err == nil {
		err = client.IgnoreNotFound(remote.Delete(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: s.machine.Name}}))
	}
	neverServed := s.cluster.Status.KubernetesVersion == ""
	if err != nil && (neverServed || time.Since(s.machine.DeletionTimestamp.Time) > nodePatience) {
		ctrl.LoggerFrom(ctx).Info("The cluster does not answer, so the machine's Node may remain", "err", err.Error())
		return nil
	}
	return err
}

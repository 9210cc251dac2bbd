// Package volume provisions PersistentVolumes as folders on one node.
package volume

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	corev1listers "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"

	"slipway.dev/slipway/internal/node/agent/layout"
)

// Options say which node this is and where its volumes go.
type Options struct {
	Node string
	Dir  string
}

type provisioner struct {
	Options
	client kubernetes.Interface
	claims corev1listers.PersistentVolumeClaimLister
	events record.EventRecorder
}

// Run makes and deletes this node's volumes until ctx ends.
func Run(ctx context.Context, client kubernetes.Interface, options Options) error {
	broadcaster := record.NewBroadcaster(record.WithContext(ctx))
	broadcaster.StartRecordingToSink(&corev1client.EventSinkImpl{Interface: client.CoreV1().Events("")})
	cached := informers.NewSharedInformerFactory(client, 0)
	claims, volumes := cached.Core().V1().PersistentVolumeClaims(), cached.Core().V1().PersistentVolumes()
	p := &provisioner{
		Options: options,
		client:  client,
		claims:  claims.Lister(),
		events:  broadcaster.NewRecorder(scheme.Scheme, corev1.EventSource{Component: layout.Provisioner, Host: options.Node}),
	}
	toProvision, err := queueOf(ctx, claims.Informer(), p.mustProvision)
	if err != nil {
		return err
	}
	toDelete, err := queueOf(ctx, volumes.Informer(), p.mustDelete)
	if err != nil {
		return err
	}
	cached.Start(ctx.Done())

	// Each has a worker, so that deleting a large folder delays no claim.
	var workers sync.WaitGroup
	workers.Go(func() { work(ctx, toProvision, p.provision) })
	workers.Go(func() { work(ctx, toDelete, p.delete) })
	workers.Wait()
	return nil
}

type queue = workqueue.TypedRateLimitingInterface[cache.ObjectName]

// queueOf returns a queue of the informer's objects that need work.
func queueOf[T metav1.Object](ctx context.Context, informer cache.SharedIndexInformer, needsWork func(T) bool) (queue, error) {
	q := workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[cache.ObjectName](100*time.Millisecond, time.Minute))
	context.AfterFunc(ctx, q.ShutDown)
	add := func(item any) {
		if object, ok := item.(T); ok && needsWork(object) {
			q.Add(cache.MetaObjectToName(object))
		}
	}
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: add, UpdateFunc: func(_, now any) { add(now) }})
	return q, err
}

func work(ctx context.Context, q queue, handle func(context.Context, cache.ObjectName) error) {
	for {
		name, closed := q.Get()
		if closed {
			return
		}
		if err := handle(ctx, name); err != nil {
			klog.ErrorS(err, "Volume work failed; trying again", "object", name)
			q.AddRateLimited(name)
		} else {
			q.Forget(name)
		}
		q.Done(name)
	}
}

func (p *provisioner) provision(ctx context.Context, name cache.ObjectName) error {
	claim, err := p.claims.PersistentVolumeClaims(name.Namespace).Get(name.Name)
	if err != nil || !p.mustProvision(claim) {
		return ignoreNotFound(err)
	}
	if err = checkSupported(claim.Spec); err == nil {
		err = p.create(ctx, claim)
	}
	if err != nil {
		// Retrying also keeps the Event from expiring.
		p.events.Event(claim, corev1.EventTypeWarning, "ProvisioningFailed", err.Error())
	}
	return err
}

func (p *provisioner) create(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	className := cmp.Or(claim.Annotations[corev1.BetaStorageClassAnnotation], ptr.Deref(claim.Spec.StorageClassName, ""))
	class, err := p.client.StorageV1().StorageClasses().Get(ctx, className, metav1.GetOptions{})
	if err != nil {
		return err
	}
	node, err := p.client.CoreV1().Nodes().Get(ctx, p.Node, metav1.GetOptions{})
	if err != nil {
		return err
	}
	hostname := node.Labels[corev1.LabelHostname]
	if hostname == "" {
		return fmt.Errorf("the Node %s lacks the label %s, which ties a volume to it", p.Node, corev1.LabelHostname)
	}

	volume := p.volumeFor(claim, class, hostname)
	if err := os.MkdirAll(volume.Spec.Local.Path, 0o700); err != nil {
		return err
	}
	// A pod may run as any user.
	if err := os.Chmod(volume.Spec.Local.Path, 0o777); err != nil {
		return err
	}
	_, err = p.client.CoreV1().PersistentVolumes().Create(ctx, volume, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	if err == nil {
		p.events.Eventf(claim, corev1.EventTypeNormal, "ProvisioningSucceeded", "Made volume %s on node %s", volume.Name, p.Node)
	}
	return err
}

func (p *provisioner) delete(ctx context.Context, name cache.ObjectName) error {
	// Data is never deleted on the word of a cache.
	volumes := p.client.CoreV1().PersistentVolumes()
	volume, err := volumes.Get(ctx, name.Name, metav1.GetOptions{})
	if err != nil || !p.mustDelete(volume) {
		return ignoreNotFound(err)
	}
	if err := os.RemoveAll(volume.Spec.Local.Path); err != nil {
		p.events.Event(volume, corev1.EventTypeWarning, "VolumeFailedDelete", err.Error())
		return err
	}
	return ignoreNotFound(volumes.Delete(ctx, volume.Name, *metav1.NewPreconditionDeleteOptions(string(volume.UID))))
}

func ignoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

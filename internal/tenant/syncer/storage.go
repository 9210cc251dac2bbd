package syncer

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"slipway.dev/slipway/internal/tenant/link"
	"slipway.dev/slipway/internal/tenant/translate"
	"slipway.dev/slipway/internal/virtual"
)

func (s *syncer) addStorageClasses() error {
	standard := ask("", translate.DefaultClass)
	return s.Controller("storageclasses", link.Leader).
		For(&storagev1.StorageClass{}).
		WatchesRawSource(s.OnHost(&storagev1.StorageClass{}, func(_ context.Context, class client.Object) []reconcile.Request {
			return []reconcile.Request{ask("", class.GetName()), standard}
		})).
		WatchesRawSource(source.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
			queue.Add(standard)
			return nil
		})).
		Complete(link.Quietly(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
			return reconcile.Result{}, s.keepStorageClass(ctx, request.NamespacedName)
		}))
}

func (s *syncer) keepStorageClass(ctx context.Context, key client.ObjectKey) error {
	var onHost storagev1.StorageClassList
	if err := s.host.List(ctx, &onHost); err != nil {
		return err
	}
	want := s.StorageClass(key.Name, onHost.Items)
	class, err := link.Find[storagev1.StorageClass](ctx, s.tenant, key)
	switch {
	case err != nil:
		return err
	case class == nil && want != nil:
		return client.IgnoreAlreadyExists(s.tenant.Create(ctx, want))
	case class == nil, class.Provisioner != translate.Provisioner:
		return nil
	case want == nil:
		return link.Delete(ctx, s.tenant, class)
	case !equality.Semantic.DeepEqual(class.AllowVolumeExpansion, want.AllowVolumeExpansion):
		class.AllowVolumeExpansion = want.AllowVolumeExpansion
		return s.tenant.Update(ctx, class)
	}
	return nil
}

func (s *syncer) addClaims() error {
	claimOf := func(_ context.Context, volume client.Object) []reconcile.Request {
		if claim := volume.(*corev1.PersistentVolume).Spec.ClaimRef; claim != nil {
			return []reconcile.Request{ask(claim.Namespace, claim.Name)}
		}
		return nil
	}
	everyClaim := func(ctx context.Context, _ client.Object) []reconcile.Request {
		return s.all(ctx, &corev1.PersistentVolumeClaimList{})
	}
	return s.Controller("claims", link.Leader).
		For(&corev1.PersistentVolumeClaim{}).
		Watches(&corev1.PersistentVolume{}, handler.EnqueueRequestsFromMapFunc(claimOf)).
		WatchesRawSource(s.OnHost(&corev1.PersistentVolumeClaim{}, link.ToOrigin)).
		WatchesRawSource(s.OnHost(&storagev1.StorageClass{}, everyClaim)).
		Complete(reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
			if retained, err := s.isRetained(ctx, request.NamespacedName); retained || err != nil {
				return reconcile.Result{}, err
			}
			return mirror(s, s.keepClaim)(ctx, request)
		}))
}

// isRetained reports whether a claim has gone, and its volume's reclaim policy keeps the copy that has the data.
func (s *syncer) isRetained(ctx context.Context, key client.ObjectKey) (bool, error) {
	onHost, err := link.Find[corev1.PersistentVolumeClaim](ctx, s.host, s.HostKey(key))
	if onHost == nil {
		return false, err
	}
	claim, err := link.Find[corev1.PersistentVolumeClaim](ctx, s.tenant, key)
	if err != nil || claim != nil && translate.StandsFor(onHost, claim) {
		return false, err
	}
	// The cache may not have heard of the policy yet.
	volume, err := link.Find[corev1.PersistentVolume](ctx, s.Manager.GetAPIReader(), client.ObjectKey{Name: translate.VolumeNameOfCopy(onHost)})
	if volume == nil || !translate.IsRetained(volume) {
		return false, err
	}
	if claim != nil {
		s.Warn(claim, translate.Refuse(translate.ReasonUnsupported,
			"the retained volume %q keeps the host's claim %q for an earlier claim of this name; delete that volume, or use another name", volume.Name, onHost.Name))
	}
	return true, nil
}

// keepClaim never deletes a bound copy, whatever the settings have become: only the claim's own end does.
func (s *syncer) keepClaim(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	onHost, err := link.CopyOf(ctx, s.Link, claim)
	switch {
	case err != nil || claim.DeletionTimestamp != nil:
		return err
	case onHost == nil:
		return s.createClaim(ctx, claim)
	case onHost.DeletionTimestamp != nil:
		return nil
	case onHost.Spec.VolumeName == "":
		return s.followSelection(ctx, claim, onHost)
	case onHost.Status.Phase != corev1.ClaimBound:
		return nil
	}
	if err := s.keepVolume(ctx, claim, onHost); err != nil {
		return err
	}
	if claim.Spec.Resources.Requests.Storage().Cmp(*onHost.Spec.Resources.Requests.Storage()) > 0 {
		onHost.Spec.Resources.Requests = claim.Spec.Resources.Requests
		return s.host.Update(ctx, onHost)
	}
	if claim.Status.Phase == corev1.ClaimBound && claim.Status.Capacity.Storage().Cmp(*onHost.Status.Capacity.Storage()) < 0 {
		claim.Status.Capacity = onHost.Status.Capacity
		return s.tenant.Status().Update(ctx, claim)
	}
	return nil
}

func (s *syncer) createClaim(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	selected := claim.Annotations[virtual.SelectedNodeAnnotation]
	if selected == "" {
		return nil
	}
	var classes storagev1.StorageClassList
	if err := s.host.List(ctx, &classes); err != nil {
		return err
	}
	want, err := s.Claim(claim, classes.Items)
	if err != nil {
		return err
	}
	node, err := link.Find[corev1.Node](ctx, s.Host.GetAPIReader(), client.ObjectKey{Name: selected})
	if err != nil {
		return err
	}
	if node == nil || !labels.SelectorFromSet(s.Pods.NodeSelector).Matches(labels.Set(node.Labels)) {
		return translate.Refuse(translate.ReasonUnsupported, "the host offers this cluster no node %q", selected)
	}
	return s.Create(ctx, want)
}

// followSelection starts again when a provisioner gives up on the selected node, or the tenant selects another.
func (s *syncer) followSelection(ctx context.Context, claim, onHost *corev1.PersistentVolumeClaim) error {
	selected := onHost.Annotations[virtual.SelectedNodeAnnotation]
	if selected == claim.Annotations[virtual.SelectedNodeAnnotation] && selected != "" {
		return nil
	}
	if selected == "" && claim.Annotations[virtual.SelectedNodeAnnotation] != "" {
		delete(claim.Annotations, virtual.SelectedNodeAnnotation)
		if err := s.tenant.Update(ctx, claim); err != nil {
			return err
		}
	}
	return client.IgnoreNotFound(s.host.Delete(ctx, onHost, client.Preconditions{UID: &onHost.UID, ResourceVersion: &onHost.ResourceVersion}))
}

// keepVolume gives the tenant a volume for its kube-controller-manager to bind the claim to.
func (s *syncer) keepVolume(ctx context.Context, claim, onHost *corev1.PersistentVolumeClaim) error {
	volume, err := link.Find[corev1.PersistentVolume](ctx, s.tenant, client.ObjectKey{Name: translate.VolumeName(claim)})
	if err != nil {
		return err
	}
	if volume != nil {
		if volume.Spec.Capacity.Storage().Cmp(*onHost.Status.Capacity.Storage()) >= 0 {
			return nil
		}
		volume.Spec.Capacity = onHost.Status.Capacity
		return s.tenant.Update(ctx, volume)
	}
	var backing corev1.PersistentVolume
	if err := s.Host.GetAPIReader().Get(ctx, client.ObjectKey{Name: onHost.Spec.VolumeName}, &backing); err != nil {
		return err
	}
	hostname := onHost.Annotations[virtual.SelectedNodeAnnotation]
	node, err := link.Find[corev1.Node](ctx, s.tenant, client.ObjectKey{Name: hostname})
	if err != nil {
		return err
	}
	if node != nil {
		hostname = cmp.Or(node.Labels[corev1.LabelHostname], hostname)
	}
	return client.IgnoreAlreadyExists(s.tenant.Create(ctx, s.Volume(claim, &backing, hostname)))
}

// addVolumes removes the tenant's volumes that stood for claims which have gone.
func (s *syncer) addVolumes() error {
	volumeOf := func(_ context.Context, claim client.Object) []reconcile.Request {
		return []reconcile.Request{ask("", translate.VolumeName(claim.(*corev1.PersistentVolumeClaim)))}
	}
	return s.Controller("volumes", link.Leader).
		For(&corev1.PersistentVolume{}).
		Watches(&corev1.PersistentVolumeClaim{}, handler.EnqueueRequestsFromMapFunc(volumeOf)).
		Complete(link.Quietly(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
			return reconcile.Result{}, s.releaseVolume(ctx, request.NamespacedName)
		}))
}

func (s *syncer) releaseVolume(ctx context.Context, key client.ObjectKey) error {
	volume, err := link.Find[corev1.PersistentVolume](ctx, s.tenant, key)
	if volume == nil || !translate.IsVolume(volume) || volume.DeletionTimestamp != nil || translate.IsRetained(volume) {
		return err
	}
	if ref := volume.Spec.ClaimRef; ref != nil {
		claim, err := link.Find[corev1.PersistentVolumeClaim](ctx, s.Manager.GetAPIReader(), client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name})
		if err != nil || claim != nil && claim.UID == ref.UID {
			return err
		}
	}
	return client.IgnoreNotFound(s.tenant.Delete(ctx, volume, client.Preconditions{ResourceVersion: &volume.ResourceVersion}))
}

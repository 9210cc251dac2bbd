package cluster

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/inventory"
)

// prune deletes what was rendered earlier and is no longer used.
func (r *Reconciler) prune(ctx context.Context, s *scope) error {
	templates := s.templatesInUse()
	return errors.Join(
		r.pruneKind(ctx, s, &v1alpha1.SlipwayMachineTemplateList{}, templates),
		r.pruneKind(ctx, s, &bootstrapv1.KubeadmConfigTemplateList{}, templates),
		r.pruneKind(ctx, s, &corev1.SecretList{}, templates),
	)
}

// templatesInUse returns the names of the templates that anything refers to.
func (s *scope) templatesInUse() sets.Set[string] {
	templates := sets.New(s.step.Template.Name)
	for _, group := range s.target.Groups() {
		templates.Insert(group.Template.Name)
	}
	if s.target.Etcd != nil {
		templates.Insert(s.target.Etcd.Name)
	}
	for _, machine := range s.machines {
		templates.Insert(machine.Template)
	}
	for _, set := range s.machineSets {
		templates.Insert(set.Spec.Template.Spec.InfrastructureRef.Name)
	}
	for _, deployment := range s.deployments {
		templates.Insert(deployment.Spec.Template.Spec.InfrastructureRef.Name)
	}
	if s.controlPlane != nil {
		templates.Insert(s.controlPlane.Spec.MachineTemplate.Spec.InfrastructureRef.Name)
	}
	return templates
}

func (r *Reconciler) pruneKind(ctx context.Context, s *scope, list client.ObjectList, keep sets.Set[string]) error {
	if err := r.Cache.List(ctx, list, inventory.Of(s.key())...); err != nil {
		return err
	}
	return meta.EachListItem(list, func(item runtime.Object) error {
		object := item.(client.Object)
		if keep.Has(object.GetName()) || object.GetLabels()[v1alpha1.GroupLabel] == "" || !ownedBy(object, s.cluster) {
			return nil
		}
		return client.IgnoreNotFound(r.Client.Delete(ctx, object))
	})
}

func ownedBy(object client.Object, cluster *v1alpha1.Cluster) bool {
	for _, owner := range object.GetOwnerReferences() {
		if owner.UID == cluster.UID {
			return true
		}
	}
	return false
}

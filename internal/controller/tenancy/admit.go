package tenancy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/pins"
	"slipway.dev/slipway/internal/spec"
	"slipway.dev/slipway/internal/virtual"
	"slipway.dev/slipway/internal/virtual/fit"
	"slipway.dev/slipway/internal/virtual/objects"
)

// admit judges the spec, and puts the one in force in s.in. After a refusal that is
// the last accepted one, so that a wrong edit leaves the cluster as it was, and cared for.
func (r *reconciler) admit(ctx context.Context, s *scope) error {
	site, err := fit.Survey(ctx, r.cache, s.cluster.Namespace, s.host)
	if err != nil {
		return err
	}
	wanted := s.cluster.DeepCopy()
	var old *v1alpha1.Cluster
	if s.accepted != nil {
		old, site.ServiceRange = s.accepted.Over(s.cluster), s.accepted.HostServiceRange
		// A newer Slipway has a newer default, which must upgrade nothing.
		wanted.Spec.KubernetesVersion = cmp.Or(wanted.Spec.KubernetesVersion, old.Spec.KubernetesVersion)
		wanted.Annotations[v1alpha1.IDAnnotation] = s.accepted.ID
	} else if site.ServiceRange, err = r.hostServiceRange(ctx, s); err != nil {
		return err
	}
	spec.Default(wanted)

	if s.refusal = judge(old, wanted, site); s.refusal == nil && s.id() != wanted.Annotations[v1alpha1.IDAnnotation] {
		if err := r.checkID(ctx, wanted); driver.IsRefused(err) {
			s.refusal = err
		} else if err != nil {
			return err
		}
	}
	if s.refusal == nil {
		if err := r.accept(ctx, s, wanted, site.ServiceRange); err != nil {
			return err
		}
		old = wanted
	}
	s.policy, s.hostNodes = site.PolicyName, site.Nodes
	s.in = objects.Input{Cluster: old, Policy: site.Policy, Registry: s.host.Registry, PodSecurityLevel: site.TenantLevel(), Fence: site.Fence()}
	if old != nil {
		if s.in.ServiceRange = site.ServiceRange; !s.shared() {
			s.in.ServiceRange, err = netip.ParsePrefix(old.Spec.Network.Services)
		}
	}
	return err
}

// judge pins wanted's versions, or says why the host cannot run it. old is nil for a new cluster.
func judge(old, wanted *v1alpha1.Cluster, site fit.Site) error {
	errs := slices.Concat(spec.Validate(wanted), spec.Blockers(wanted))
	if old != nil {
		errs = append(errs, spec.ValidateUpdate(old, wanted)...)
	}
	if len(errs) > 0 {
		return errs.ToAggregate()
	}
	// With no accepted spec, nothing above has kept the provider from changing.
	if wanted.Spec.Provider.Virtual == nil {
		return errors.New("it began as a virtual cluster; put spec.provider.virtual back, or delete it and apply it again")
	}
	var problems []error
	for _, finding := range site.Check(wanted, old == nil) {
		problems = append(problems, fmt.Errorf("%s; %s", finding.Problem, finding.Remedy))
	}
	if err := errors.Join(append(problems, fit.Pin(wanted, old, site.Host))...); err != nil || old == nil {
		return err
	}
	return pins.Downgrades(old, wanted).ToAggregate()
}

// checkID keeps a new cluster from borrowing another's ID, which opens the way through that one's fence.
func (r *reconciler) checkID(ctx context.Context, cluster *v1alpha1.Cluster) error {
	id := cluster.Annotations[v1alpha1.IDAnnotation]
	if len(validation.IsValidLabelValue(id)) > 0 {
		return driver.Refusef("the ID %q cannot be a label's value; remove the annotation %s to get a new one", id, v1alpha1.IDAnnotation)
	}
	var services corev1.ServiceList
	if err := r.client.List(ctx, &services, client.MatchingLabels{virtual.TenantLabel: id, virtual.RoleLabel: virtual.RoleServer}); err != nil {
		return fmt.Errorf("look for another cluster with the ID %s: %w", id, err)
	}
	if len(services.Items) > 0 {
		return driver.Refusef("the ID %s is another cluster's; remove the annotation %s to get a new one", id, v1alpha1.IDAnnotation)
	}
	return nil
}

// accept records a spec before anything is made of it. It also writes the defaults, as a webhook would have.
func (r *reconciler) accept(ctx context.Context, s *scope, wanted *v1alpha1.Cluster, hostServices netip.Prefix) error {
	accepted := &virtual.Accepted{
		UID: wanted.UID, ID: wanted.Annotations[v1alpha1.IDAnnotation], Spec: wanted.Spec, Pins: wanted.Annotations[v1alpha1.PinsAnnotation], HostServiceRange: hostServices,
	}
	accepted.Spec.Addons = nil
	if was := s.accepted; was == nil || !equality.Semantic.DeepEqual(virtual.RecordData(was), virtual.RecordData(accepted)) {
		stored := &corev1.ConfigMap{ObjectMeta: objects.Input{Cluster: wanted}.Meta(s.names().Accepted()), Data: virtual.RecordData(accepted)}
		if _, err := r.write(ctx, stored, was == nil); err != nil {
			return err
		}
		s.accepted = accepted
	}
	return r.patch(ctx, s.cluster, func() { s.cluster.Spec, s.cluster.Annotations = wanted.Spec, wanted.DeepCopy().Annotations })
}

// explainOthers answers for a Cluster of machines on a host that has no manager for it. A manager's webhook would have given it an ID.
func (r *reconciler) explainOthers(ctx context.Context, cluster *v1alpha1.Cluster) error {
	if cluster.Annotations[v1alpha1.IDAnnotation] != "" || cluster.Status.ObservedGeneration == cluster.Generation {
		return nil
	}
	before := cluster.DeepCopy()
	cluster.Status.ObservedGeneration, cluster.Status.Phase = cluster.Generation, v1alpha1.ClusterFailed
	meta.SetStatusCondition(&cluster.Status.Conditions, metav1.Condition{
		Type: v1alpha1.ReadyCondition, Status: metav1.ConditionFalse, Reason: v1alpha1.FailedReason, ObservedGeneration: cluster.Generation,
		Message: "this cluster runs only virtual clusters; set spec.provider.virtual, or apply the Cluster to a management cluster",
	})
	return client.IgnoreNotFound(r.client.Status().Patch(ctx, cluster, client.MergeFrom(before)))
}

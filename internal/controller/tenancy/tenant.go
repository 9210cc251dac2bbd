package tenancy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/addon"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/image"
	"slipway.dev/slipway/internal/virtual"
	"slipway.dev/slipway/internal/virtual/objects"
)

// incarnationAnnotation on an agent is the UID of the tenant's kube-system when the agent was first seen.
const incarnationAnnotation = "slipway.dev/incarnation"

// tendTenant keeps what is inside the cluster. Falling short there stops nothing on the host.
func (r *reconciler) tendTenant(ctx context.Context, s *scope) error {
	if s.tenant == nil {
		s.wait(v1alpha1.ControlPlaneReadyCondition, s.addonsErr.Error())
		return nil
	}
	if s.restoring() {
		return nil
	}
	s.addonsErr = r.syncAddons(ctx, s)
	return errors.Join(r.restartOrphans(ctx, s), r.tendNodes(ctx, s), r.pointAtAPI(ctx, s), r.checkServing(ctx, s))
}

func (r *reconciler) syncAddons(ctx context.Context, s *scope) error {
	spec := s.in.Cluster.Spec
	builtin := addon.ForPodNodes(spec.Network)
	if s.shared() {
		name, pull := objects.Image(s.host.Registry, image.Virtual)
		builtin = addon.ForSharedMode(spec.Network.DNSDomain, name, pull)
	}
	sets, err := addon.Sets(builtin, spec.Addons, func(ref *v1alpha1.SecretReference) (*corev1.Secret, error) { return r.secret(ctx, s, ref.Name) })
	if err == nil {
		err = addon.Sync(ctx, s.tenant, sets)
	}
	if addon.IsPermanent(err) {
		return &driver.RefusedError{Err: err}
	}
	return err
}

// restartOrphans replaces the agents of a cluster that has come back empty. A kubelet registers only as it starts.
func (r *reconciler) restartOrphans(ctx context.Context, s *scope) error {
	system := &corev1.Namespace{}
	errs := []error{s.tenant.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, system)}
	for i := range s.pods {
		switch pod := &s.pods[i]; {
		case system.UID == "" || pod.Labels[virtual.RoleLabel] != virtual.RoleAgent || pod.DeletionTimestamp != nil:
		case pod.Annotations[incarnationAnnotation] == "":
			errs = append(errs, r.annotate(ctx, pod, incarnationAnnotation, string(system.UID)))
		case pod.Annotations[incarnationAnnotation] != string(system.UID):
			pod.DeletionTimestamp = &metav1.Time{Time: s.now}
			errs = append(errs, r.remove(ctx, pod))
		}
	}
	return errors.Join(errs...)
}

// pointAtAPI gives the Service "kubernetes" the address of the tenant's API. In shared
// mode the range is the host's, and the first address, which it has by default, is the host's API.
func (r *reconciler) pointAtAPI(ctx context.Context, s *scope) error {
	if !s.shared() {
		return nil
	}
	service := &corev1.Service{}
	if err := s.tenant.Get(ctx, client.ObjectKey{Namespace: metav1.NamespaceDefault, Name: "kubernetes"}, service); err != nil || service.Spec.ClusterIP == s.in.APIAddress.String() {
		return err
	}
	// The endpoints controller removes a deleted Service's Endpoints, and the API server soon puts them back.
	if err := s.tenant.Delete(ctx, service); err != nil {
		return err
	}
	service.ObjectMeta = metav1.ObjectMeta{Namespace: service.Namespace, Name: service.Name, Labels: service.Labels}
	service.Spec.ClusterIP, service.Spec.ClusterIPs = s.in.APIAddress.String(), nil
	return s.tenant.Create(ctx, service)
}

// checkServing holds back readiness until the API leads to exactly the servers, and a pod can be made.
func (r *reconciler) checkServing(ctx context.Context, s *scope) error {
	slice := &discoveryv1.EndpointSlice{}
	if err := s.tenant.Get(ctx, client.ObjectKey{Namespace: metav1.NamespaceDefault, Name: "kubernetes"}, slice); client.IgnoreNotFound(err) != nil {
		return err
	}
	var listed, servers []string
	for _, endpoint := range slice.Endpoints {
		listed = append(listed, endpoint.Addresses...)
	}
	for _, pod := range s.podsOf(v1alpha1.ControlPlaneGroup) {
		servers = append(servers, pod.Status.PodIP)
	}
	slices.Sort(listed)
	if slices.Sort(servers); !slices.Equal(listed, servers) {
		s.wait(v1alpha1.ControlPlaneReadyCondition, fmt.Sprintf("waiting for the Service kubernetes to lead to %s, and not %q", strings.Join(servers, ", "), listed))
	}
	err := s.tenant.Get(ctx, client.ObjectKey{Namespace: metav1.NamespaceDefault, Name: "default"}, &corev1.ServiceAccount{})
	if err != nil {
		s.wait(v1alpha1.ControlPlaneReadyCondition, "waiting for kube-controller-manager")
	}
	return client.IgnoreNotFound(err)
}

package tenancy

import (
	"context"
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/testkit/specs"
	"slipway.dev/slipway/internal/virtual"
)

// A refusal fails the cluster, and with it the command that waits.
func TestAPassingErrorOfTheHostIsNoRefusal(t *testing.T) {
	busy := apierrors.NewServiceUnavailable("busy")
	r := &reconciler{client: fake.NewClientBuilder().WithInterceptorFuncs(interceptor.Funcs{
		Get: func(ctx context.Context, c client.WithWatch, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
			if key.Name == "own" {
				return busy
			}
			return c.Get(ctx, key, into)
		},
		List:   func(context.Context, client.WithWatch, client.ObjectList, ...client.ListOption) error { return busy },
		Create: func(context.Context, client.WithWatch, client.Object, ...client.CreateOption) error { return busy },
	}).Build()}
	s := &scope{cluster: specs.Pinned(t, "provider: {virtual: {certificateAuthorities: {serverRef: {name: own}}}}")}
	s.in.Cluster = s.cluster

	_, rangeErr := r.hostServiceRange(t.Context(), s)
	for what, err := range map[string]error{
		"the Service range": rangeErr, "the ID": r.checkID(t.Context(), s.cluster), "the authorities": r.ensureAuthorities(t.Context(), s),
	} {
		if !errors.Is(err, busy) || driver.IsRefused(err) {
			t.Errorf("%s: got %v", what, err)
		}
	}
}

func TestATakenOrMalformedIDIsRefused(t *testing.T) {
	r := &reconciler{client: fake.NewFakeClient(&corev1.Service{ObjectMeta: metav1.ObjectMeta{
		Namespace: "other", Name: "api", Labels: map[string]string{virtual.TenantLabel: "taken", virtual.RoleLabel: virtual.RoleServer},
	}})}
	for id, want := range map[string]bool{"free": false, "taken": true, "a,b": true} {
		cluster := &v1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{v1alpha1.IDAnnotation: id}}}
		if err := r.checkID(t.Context(), cluster); (err != nil) != want || driver.IsRefused(err) != want {
			t.Errorf("%s: got %v", id, err)
		}
	}
}

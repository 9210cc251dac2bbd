package machine

import (
	"testing"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"slipway.dev/slipway/internal/testkit/must"
)

func TestOnlyTheMachinesOwnLeaseIsReleased(t *testing.T) {
	for holder, want := range map[string]string{"cp-a_1234": "", "cp-b_1234": "cp-b_1234", "cp-ab_1234": "cp-ab_1234"} {
		lease := &coordinationv1.Lease{
			ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: "kube-scheduler"},
			Spec:       coordinationv1.LeaseSpec{HolderIdentity: &holder},
		}
		api := fake.NewClientBuilder().WithObjects(lease).Build()
		must.Succeed(t, release(t.Context(), api, "missing", "cp-a"))
		must.Succeed(t, release(t.Context(), api, lease.Name, "cp-a"))
		must.Succeed(t, api.Get(t.Context(), client.ObjectKeyFromObject(lease), lease))
		must.Match(t, "the holder after "+holder, *lease.Spec.HolderIdentity, want)
	}
}

package pace

import (
	"context"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"slipway.dev/slipway/internal/testkit/must"
)

func TestAStatusIsWholeThoughTheCacheLags(t *testing.T) {
	cached := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "a"}, Status: corev1.PodStatus{Reason: "Moving", Message: "1 ready"}}
	key, server := client.ObjectKeyFromObject(cached), fake.NewClientBuilder().WithObjects(cached).Build()
	liveReads := 0
	c := OwnStatus(interceptor.NewClient(server, interceptor.Funcs{
		Get: func(_ context.Context, _ client.WithWatch, _ client.ObjectKey, object client.Object, _ ...client.GetOption) error {
			cached.DeepCopyInto(object.(*corev1.Pod))
			return nil
		},
	}), interceptor.NewClient(server, interceptor.Funcs{
		Get: func(ctx context.Context, _ client.WithWatch, _ client.ObjectKey, object client.Object, _ ...client.GetOption) error {
			liveReads++
			return server.Get(ctx, key, object)
		},
	}))
	report := func(status corev1.PodStatus) {
		t.Helper()
		pod, stored := &corev1.Pod{}, &corev1.Pod{}
		must.Succeed(t, c.Get(t.Context(), key, pod))
		before := pod.DeepCopy()
		pod.Status = status
		must.Succeed(t, c.Status().Patch(t.Context(), pod, client.MergeFrom(before)))
		must.Succeed(t, server.Get(t.Context(), key, stored))
		must.Match(t, "the stored status", stored.Status, status)
	}

	report(corev1.PodStatus{Reason: "Waiting", Message: "0 ready"})
	report(corev1.PodStatus{Reason: "Ready", Message: "1 ready"})
	must.Match(t, "the reads past the cache", liveReads, 1)

	must.Succeed(t, server.Get(t.Context(), key, cached))
	report(corev1.PodStatus{Reason: "Ready"})
	must.Match(t, "the reads past the cache, once that has caught up", liveReads, 1)
}

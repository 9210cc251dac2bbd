package link

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"slipway.dev/slipway/internal/tenant/translate"
)

// Scope says which agents run a controller.
type Scope bool

// The scopes of a controller.
const (
	EveryAgent Scope = false
	Leader     Scope = true
)

// Controller begins a controller.
func (l *Link) Controller(name string, scope Scope) *builder.Builder {
	return builder.ControllerManagedBy(l.Manager).Named(name).WithOptions(controller.Options{
		NeedLeaderElection:      new(bool(scope)),
		MaxConcurrentReconciles: 4,
		// Nothing announces that a quota has room again, so the longest wait is short.
		RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](20*time.Millisecond, 5*time.Second),
	})
}

// OnHost watches a kind on the host.
func (l *Link) OnHost(kind client.Object, requests handler.MapFunc, filters ...predicate.Predicate) source.Source {
	return source.Kind(l.Host.GetCache(), kind, handler.EnqueueRequestsFromMapFunc(requests), filters...)
}

// ToOrigin asks for the object that a copy stands for.
func ToOrigin(_ context.Context, onHost client.Object) []reconcile.Request {
	key, _ := translate.Origin(onHost)
	if key.Name == "" {
		return nil
	}
	return []reconcile.Request{{NamespacedName: key}}
}

// Quietly retries, without logging, what failed only because a cache was behind.
func Quietly(f reconcile.Func) reconcile.Func {
	return func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
		result, err := f(ctx, request)
		if apierrors.IsConflict(err) {
			return reconcile.Result{RequeueAfter: 50 * time.Millisecond}, nil
		}
		return result, err
	}
}

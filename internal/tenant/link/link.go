// Package link joins a tenant's API to its host's, and keeps copies there.
package link

import (
	"context"
	"encoding/json"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"slipway.dev/slipway/internal/tenant/translate"
)

// Link is what all of an agent's controllers work with.
type Link struct {
	translate.Tenant
	// Node is the name of the agent's node, on both sides.
	Node string
	// Manager runs the controllers, and is the way to the tenant's API.
	Manager manager.Manager
	// Host's cache holds only the copies, of the kinds that have copies. As they
	// are read from nowhere else, nothing can be done to another's object.
	Host cluster.Cluster
	// Events records in the tenant's API.
	Events record.EventRecorder
}

// Object is a pointer to an API type.
type Object[T any] interface {
	*T
	client.Object
}

// Find reads an object, and returns nil if there is none.
func Find[T any, P Object[T]](ctx context.Context, from client.Reader, key client.ObjectKey) (P, error) {
	object := P(new(T))
	if err := from.Get(ctx, key, object); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return object, nil
}

// HostKey returns the key of the copy of a tenant's object.
func (l *Link) HostKey(origin client.ObjectKey) client.ObjectKey {
	key := client.ObjectKey{Name: l.Name(origin.Namespace, origin.Name)}
	if origin.Namespace != "" {
		key.Namespace = l.Namespace
	}
	return key
}

// CopyOf returns an object's copy, or nil if it has none.
func CopyOf[T any, P Object[T]](ctx context.Context, l *Link, origin P) (P, error) {
	onHost, err := Find[T, P](ctx, l.Host.GetClient(), l.HostKey(client.ObjectKeyFromObject(origin)))
	if onHost == nil || !translate.StandsFor(onHost, origin) {
		return nil, err
	}
	return onHost, nil
}

// Put creates or updates a copy, and returns it. assign carries over all but the metadata.
// A copy is written only when what is wanted changes, so the host's defaults cause no writes.
func Put[T any, P Object[T]](ctx context.Context, l *Link, want P, assign func(onHost, want P)) (P, error) {
	want = want.DeepCopyObject().(P)
	content, err := json.Marshal(want)
	if err != nil {
		return nil, err
	}
	digest := translate.Hash(string(content))
	want.GetAnnotations()[translate.DigestAnnotation] = digest

	host := l.Host.GetClient()
	onHost, err := Find[T, P](ctx, host, client.ObjectKeyFromObject(want))
	if err != nil {
		return nil, err
	}
	if onHost == nil {
		return want, l.Create(ctx, want)
	}
	_, have := translate.Origin(onHost)
	if _, wanted := translate.Origin(want); have != wanted {
		if err := Delete(ctx, host, onHost); err != nil {
			return nil, err
		}
		return want, l.Create(ctx, want)
	}
	if onHost.GetAnnotations()[translate.DigestAnnotation] == digest {
		return onHost, nil
	}
	translate.MergeMeta(onHost, want)
	assign(onHost, want)
	return onHost, host.Update(ctx, onHost)
}

// Create creates a copy, and gives the cache a moment to show it. Creating
// it twice would fail, but only after a quota had been charged for the second.
func (l *Link) Create(ctx context.Context, want client.Object) error {
	host := l.Host.GetClient()
	if err := host.Create(ctx, want); err != nil {
		return err
	}
	seen := want.DeepCopyObject().(client.Object)
	// It never shows if it is deleted at once, which is no failure to create it.
	_ = wait.PollUntilContextTimeout(ctx, 2*time.Millisecond, 2*time.Second, true, func(ctx context.Context) (bool, error) {
		return host.Get(ctx, client.ObjectKeyFromObject(want), seen) == nil && seen.GetUID() == want.GetUID(), nil
	})
	return nil
}

// AssignConfigMap is Put's assign for a ConfigMap.
func AssignConfigMap(onHost, want *corev1.ConfigMap) {
	onHost.Data, onHost.BinaryData = want.Data, want.BinaryData
}

// AssignSecret is Put's assign for a Secret.
func AssignSecret(onHost, want *corev1.Secret) { onHost.Data = want.Data }

// Drop deletes an object's copy, if it has one.
func Drop[T any, P Object[T]](ctx context.Context, l *Link, origin P) error {
	onHost, err := CopyOf(ctx, l, origin)
	if onHost == nil || onHost.GetDeletionTimestamp() != nil {
		return err
	}
	return Delete(ctx, l.Host.GetClient(), onHost)
}

// Delete deletes this very object, and no namesake.
func Delete(ctx context.Context, from client.Writer, object client.Object, options ...client.DeleteOption) error {
	return client.IgnoreNotFound(from.Delete(ctx, object, append(options, client.Preconditions{UID: new(object.GetUID())})...))
}

package pace

import (
	"context"
	"reflect"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// OwnStatus returns a client whose Get is never older than its last patch of that object's status.
//
// A controller patches only what differs from the status that it has read. From a cache
// that lacks its last patch, it would leave a mix of two statuses, or the earlier one.
func OwnStatus(cached client.Client, live client.Reader) client.Client {
	return &ownStatus{Client: cached, live: live}
}

type ownStatus struct {
	client.Client

	live client.Reader
	// patched has, by objectID, the resource versions that the cache has yet to show.
	patched sync.Map
}

type objectID struct {
	kind reflect.Type
	key  client.ObjectKey
}

func (c *ownStatus) Get(ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
	id := objectID{reflect.TypeOf(object), key}
	version, pending := c.patched.Load(id)
	err := c.Client.Get(ctx, key, object, options...)
	if !pending || err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	if order, unordered := resourceversion.CompareResourceVersion(object.GetResourceVersion(), version.(string)); err != nil || unordered != nil || order >= 0 {
		c.patched.CompareAndDelete(id, version)
		return err
	}
	reflect.ValueOf(object).Elem().SetZero() // Decoding would keep what the newer object lacks.
	return c.live.Get(ctx, key, object, options...)
}

func (c *ownStatus) Status() client.SubResourceWriter {
	return notedStatus{c.Client.Status(), &c.patched}
}

type notedStatus struct {
	client.SubResourceWriter

	patched *sync.Map
}

func (s notedStatus) Patch(ctx context.Context, object client.Object, patch client.Patch, options ...client.SubResourcePatchOption) error {
	if err := s.SubResourceWriter.Patch(ctx, object, patch, options...); err != nil {
		return err
	}
	s.patched.Store(objectID{reflect.TypeOf(object), client.ObjectKeyFromObject(object)}, object.GetResourceVersion())
	return nil
}

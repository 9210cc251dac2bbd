package vsphere

import (
	"context"
	"fmt"
	"net/http"

	"github.com/vmware/govmomi/vapi/rest"
	"github.com/vmware/govmomi/vapi/tags"

	"slipway.dev/slipway/internal/driver"
)

// withTags runs work in the REST session, and once more in a new one if that has expired.
func (vc *vcenter) withTags(ctx context.Context, work func(*tags.Manager) error) (err error) {
	var client *rest.Client
	for range 2 {
		if client, err = vc.sessions.openREST(ctx, vc, client); err != nil {
			return err
		}
		if err = work(tags.NewManager(client)); !rest.IsStatusError(err, http.StatusUnauthorized) {
			break
		}
	}
	return err
}

func explainTag(id string, err error) error {
	switch {
	case err == nil:
		return nil
	case rest.IsStatusError(err, http.StatusNotFound):
		return driver.Problemf(checkTag, "give the ID of an existing tag, which begins with urn:vmomi:InventoryServiceTag:", "there is no tag %q", id)
	case rest.IsStatusError(err, http.StatusForbidden):
		return driver.Problemf(checkPrivileges, "grant "+attachTagPrivilege+" as a global permission", "the user may not use the tag %q", id)
	}
	return fmt.Errorf("use the tag %q: %w", id, err)
}

func (vc *vcenter) findTag(ctx context.Context, id string) error {
	return explainTag(id, vc.withTags(ctx, func(manager *tags.Manager) error {
		_, err := manager.GetTag(ctx, id)
		return err
	}))
}

// attachTag does nothing if the tag is attached already.
func (vc *vcenter) attachTag(ctx context.Context, id string, vm reference) error {
	return explainTag(id, vc.withTags(ctx, func(manager *tags.Manager) error { return manager.AttachTag(ctx, id, vm) }))
}

// tagNamesOn returns the names of those of an object's tags that the user may read.
func (vc *vcenter) tagNamesOn(ctx context.Context, ref reference) (names []string, err error) {
	err = vc.withTags(ctx, func(manager *tags.Manager) error {
		ids, err := manager.ListAttachedTags(ctx, ref)
		if err != nil {
			return err
		}
		for _, id := range ids {
			tag, err := manager.GetTag(ctx, id)
			if err != nil {
				return err
			}
			names = append(names, tag.Name)
		}
		return nil
	})
	if err != nil && !rest.IsStatusError(err, http.StatusForbidden) {
		return nil, fmt.Errorf("read the tags of %s: %w", ref, err)
	}
	return names, nil
}

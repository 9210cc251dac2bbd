package vsphere

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"

	"slipway.dev/slipway/internal/driver"
)

// entity is an object of the inventory. The zero entity is one that was not found.
type entity struct {
	ref  reference
	path string
}

func (e entity) found() bool { return e.ref.Value != "" }

// kind is a sort of object that a spec names.
type kind struct {
	check, noun string
	types       []string
	// home is where a relative path starts. A kind without one is only ever searched for.
	home string
}

var (
	datacenters     = kind{checkDatacenter, "datacenter", []string{"Datacenter"}, "."}
	computeClusters = kind{checkComputeCluster, "compute cluster", []string{"ClusterComputeResource", "ComputeResource"}, "host"}
	resourcePools   = kind{checkResourcePool, "resource pool", []string{"ResourcePool"}, ""}
	datastores      = kind{checkDatastore, "datastore", []string{"Datastore"}, "datastore"}
	folders         = kind{checkFolder, "VM folder", []string{"Folder"}, "."}
	networks        = kind{checkNetwork, "network", []string{"Network", "DistributedVirtualPortgroup", "OpaqueNetwork"}, "network"}
	templates       = kind{checkTemplate, "template", []string{"VirtualMachine"}, ""}
)

// inventory is what lies below one path.
type inventory struct {
	root     string
	entities []entity
}

// vCenter escapes these three in names, and people mostly do not.
var unescape = strings.NewReplacer("%2f", "/", "%5c", `\`, "%25", "%").Replace

// find takes an absolute path, a path from the kind's home, or the end of a path.
func (inv inventory) find(k kind, name string) (entity, error) {
	wanted := unescape(path.Clean(strings.TrimPrefix(name, "*/")))
	matching := func(matches func(path string) bool) []entity {
		return slices.DeleteFunc(slices.Clone(inv.entities), func(e entity) bool {
			return !slices.Contains(k.types, e.ref.Type) || !matches(unescape(e.path))
		})
	}
	found := matching(func(p string) bool {
		return p == wanted || k.home != "" && !path.IsAbs(wanted) && p == path.Join(unescape(inv.root), k.home, wanted)
	})
	if len(found) == 0 && !path.IsAbs(wanted) {
		found = matching(func(p string) bool { return strings.HasSuffix(p, "/"+wanted) })
	}
	switch len(found) {
	case 0:
		return entity{}, driver.Problemf(k.check, "correct the name, create it, or let the user see it", "there is no %s %q in %s", k.noun, name, inv.root)
	case 1:
		return found[0], nil
	}
	var paths []string
	for _, e := range found {
		paths = append(paths, e.path)
	}
	slices.Sort(paths)
	return entity{}, driver.Problemf(k.check, "write its full path, or rename one", "the %s %q could be any of %s", k.noun, name, strings.Join(paths, ", "))
}

// below narrows an inventory to a path and what it holds.
func (inv inventory) below(root string) inventory {
	return inventory{root, slices.DeleteFunc(slices.Clone(inv.entities), func(e entity) bool { return !strings.HasPrefix(e.path+"/", root+"/") })}
}

func (inv inventory) entity(ref reference) entity {
	if i := slices.IndexFunc(inv.entities, func(e entity) bool { return e.ref == ref }); i >= 0 {
		return inv.entities[i]
	}
	return entity{ref, ref.Value}
}

// newInventory works out paths from the objects' names and parents.
func newInventory(top entity, objects []types.ObjectContent) (inventory, error) {
	names, parents := map[reference]string{}, map[reference]reference{}
	for _, object := range objects {
		for _, missing := range object.MissingSet {
			if err := soap.WrapVimFault(missing.Fault.Fault); isExpiry(err) {
				return inventory{}, fmt.Errorf("list the inventory: %w", err)
			}
		}
		for _, property := range object.PropSet {
			switch value := property.Val.(type) {
			case string:
				names[object.Obj] = value
			case reference:
				parents[object.Obj] = value
			}
		}
	}
	inv := inventory{root: top.path}
	for _, object := range objects {
		ref, below := object.Obj, ""
		for ; ref != top.ref && names[ref] != ""; ref = parents[ref] {
			below = path.Join(names[ref], below)
		}
		if ref != top.ref {
			below = path.Join("…", below) // The user may not see what lies between.
		}
		inv.entities = append(inv.entities, entity{object.Obj, path.Join(top.path, below)})
	}
	return inv, nil
}

func (vc *vcenter) inventoryBelow(ctx context.Context, top entity, kinds ...string) (inventory, error) {
	objects, err := readBelow[types.ObjectContent](ctx, vc, top.ref, kinds, "name", "parent")
	if err != nil {
		return inventory{}, err
	}
	return newInventory(top, objects)
}

func (vc *vcenter) inventory(ctx context.Context) (inventory, error) {
	return vc.inventoryBelow(ctx, vc.datacenter, "Folder", "ComputeResource", "ResourcePool", "Datastore", "Network", "VirtualMachine")
}

func (vc *vcenter) root() entity { return entity{vc.ServiceContent.RootFolder, "/"} }

func (vc *vcenter) findDatacenter(ctx context.Context, name string) (entity, error) {
	inv, err := vc.inventoryBelow(ctx, vc.root(), "Folder", "Datacenter")
	if err != nil {
		return entity{}, err
	}
	return inv.find(datacenters, name)
}

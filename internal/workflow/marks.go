package workflow

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/move"
	"slipway.dev/slipway/internal/spec"
)

// deletesMachines reports whether a delete removes the machines itself, and does not leave them to a manager.
func (o *operation) deletesMachines() bool {
	if !o.onVMs() {
		return o.hasMachines()
	}
	isMoving := o.record.Move != nil || move.ProgressOf(o.record.Cluster).Stage != ""
	return o.manager == nil || o.record.ManagesItself() || o.forced || isMoving
}

// placesOf returns the drivers in which a delete looks for a mark. VMs can be found only by a record or a file.
func (o *operation) placesOf(ctx context.Context, owner driver.Owner) (driver.Set, error) {
	if o.onVMs() {
		if owner == driver.OwnerOf(o.record.Cluster) && !o.deletesMachines() {
			return nil, nil
		}
		d, err := o.driver(ctx)
		return driver.Set{o.record.Cluster.Spec.Provider.Name(): d}, err
	}
	places := maps.Clone(o.hostsOf(ctx, owner))
	if o.record == nil && o.given != nil && spec.OnVMs(o.given.Cluster) {
		// The file may only ever have been rehearsed here.
		if d, err := o.driverIn(o.folder, o.given.Cluster); err == nil {
			places[o.given.Cluster.Spec.Provider.Name()] = d
		} else if owner == (driver.Owner{}) {
			o.Display.Notef("warning: only this computer was searched, because %v", err)
		}
	}
	return places, nil
}

func (o *operation) machinesMarked(ctx context.Context, owner driver.Owner) ([]string, error) {
	var machines []string
	places, err := o.placesOf(ctx, owner)
	if err != nil {
		return nil, err
	}
	for _, d := range places {
		instances, err := d.List(ctx, owner)
		if err != nil {
			return nil, err
		}
		for _, instance := range instances {
			machines = append(machines, instance.Name)
		}
	}
	return machines, nil
}

// findMarks returns the IDs that go with the cluster's name, and shows them unless the wanted one is there.
func (o *operation) findMarks(ctx context.Context, wanted string) ([]string, error) {
	var ids []string
	places, err := o.placesOf(ctx, driver.Owner{})
	if err != nil {
		return nil, err
	}
	where := map[string]string{}
	for provider, d := range places {
		if finder, ok := d.(driver.Finder); ok {
			owners, err := finder.Owners(ctx, o.folder.Name)
			if err != nil {
				return nil, err
			}
			for _, owner := range owners {
				ids, where[owner.ID] = append(ids, owner.ID), "this computer"
				if spec.MakesVMs(provider) {
					where[owner.ID] = string(provider)
				}
			}
		}
	}
	if slices.Contains(ids, wanted) {
		return ids, nil
	}
	// Namesakes that are in somebody's care here are no strays.
	ids = slices.DeleteFunc(ids, func(id string) bool { return o.isCaredFor(ctx, driver.Owner{Name: o.folder.Name, ID: id}) })
	for _, id := range ids {
		machines, err := o.machinesMarked(ctx, driver.Owner{Name: o.folder.Name, ID: id})
		if err != nil {
			return nil, err
		}
		remedy := "slipway delete cluster " + o.folder.Name
		if o.given != nil && spec.OnVMs(o.given.Cluster) {
			remedy += " -f FILE"
		}
		o.Display.Notef("A cluster %q with the ID %s is on %s, and %s does not know it. Its machines: %s. If it is yours, remove it with:\n"+
			"  %s --id %[2]s", o.folder.Name, id, where[id], o.Site.Home, cmp.Or(strings.Join(machines, ", "), "none"), remedy)
	}
	return ids, nil
}

func (o *operation) isCaredFor(ctx context.Context, owner driver.Owner) bool {
	all, _ := o.known("") // What cannot be read cares for nothing.
	return slices.ContainsFunc(all, func(k known) bool {
		if k.record == nil || !k.isOwn() {
			return false
		}
		wards, _ := o.wards(ctx, driver.OwnerOf(k.record.Cluster))
		return driver.OwnerOf(k.record.Cluster) == owner || slices.Contains(wards, owner) && o.checkPowered(ctx, k) == nil
	})
}

func (o *operation) destroy(ctx context.Context, owner driver.Owner) error {
	places, err := o.placesOf(ctx, owner)
	if err != nil {
		return err
	}
	for _, d := range places {
		if err := driver.Destroy(ctx, d, owner); err != nil {
			return err
		}
	}
	return nil
}

// hostsOf returns the drivers of this computer on which a mark may be. That of
// a known cluster must answer, or the cluster would be forgotten with its machines left.
func (r *Runner) hostsOf(ctx context.Context, owner driver.Owner) driver.Set {
	own := r.own(owner)
	if own == nil {
		return r.Site.Drivers.Reachable(ctx)
	}
	hosts := maps.Clone(r.Site.Drivers)
	maps.DeleteFunc(hosts, func(name v1alpha1.ProviderName, _ driver.Driver) bool {
		return name != own.record.Cluster.Spec.Provider.Name()
	})
	if own.isWorkload() && own.record.Move == nil && r.own(own.record.Manager.Owner) == nil {
		return hosts.Reachable(ctx) // Its machines are with its manager's, so this computer need have no provider.
	}
	return hosts
}

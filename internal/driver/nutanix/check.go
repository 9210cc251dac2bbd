package nutanix

import (
	"context"
	"maps"
	"slices"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/driver/vmgroup"
	"slipway.dev/slipway/internal/kubeversion"
	"slipway.dev/slipway/internal/preflight"
)

// Check reports what stands between Prism Central and a spec. Of the account's
// privileges it sees only those to read: the API can show no others unused.
func (d *Driver) Check(ctx context.Context, cluster *v1alpha1.Cluster) preflight.Findings {
	var r report
	groups := vmgroup.All(&cluster.Spec)
	for _, g := range groups {
		r.add(judgeSize(g)...)
	}
	_, _, err := get[[]element](ctx, d.api, "read "+elementKind.noun+"s", clustersPath+"?$limit=1")
	if r.ok(err); !r.cutOff {
		_, _, err = get[[]task](ctx, d.api, "read tasks", tasksPath+"?$limit=1")
		r.ok(err)
	}
	if !r.cutOff && slices.ContainsFunc(groups, func(g vmgroup.Group) bool { return nutanixOf(g.Machine).Project != v1alpha1.NutanixReference{} }) {
		if _, _, err = get[[]vm](ctx, d.api, "list VMs", projectVMsPath+"?$limit=1"); isMissing(err) {
			err = errNoProjects
		}
		r.ok(err)
	}
	demands := map[string]*demand{}
	for _, g := range groups {
		d.checkGroup(ctx, &r, g, demands)
	}
	for _, id := range slices.Sorted(maps.Keys(demands)) {
		d.checkCapacity(ctx, &r, driver.OwnerOf(cluster), demands[id])
	}
	return r.findings
}

func (d *Driver) checkGroup(ctx context.Context, r *report, g vmgroup.Group, demands map[string]*demand) {
	settings := nutanixOf(g.Machine)
	for i, domain := range g.Domains {
		if r.cutOff {
			return
		}
		found, errs := d.resolve(ctx, settings, domain, g.KubernetesVersion)
		r.ok(errs...)
		checkBootImage(r, g, g.KubernetesVersion, found.image)
		if id := found.element.ExtID; id != "" {
			if demands[id] == nil {
				demands[id] = &demand{element: found.element}
			}
			demands[id].add(g, g.Share(g.Count, i), found.gpus)
		}
	}
	for _, minor := range slices.Sorted(maps.Keys(settings.UpgradeImages)) {
		if r.cutOff {
			return
		}
		if image, err := d.api.image(ctx, settings.UpgradeImages[minor]); r.ok(err) {
			checkBootImage(r, g, minor, image)
		}
	}
}

func checkBootImage(r *report, g vmgroup.Group, kubernetesVersion string, found image) {
	if found.ExtID == "" {
		return
	}
	r.ok(fitImage(g.Name, g.Machine, found))
	switch version, err := kubeversion.Parse(kubernetesVersion); {
	case err != nil:
		r.add(preflight.Finding{Check: checkImageVersion, Problem: err.Error(), Remedy: "correct kubernetesVersion"})
	case g.Name != v1alpha1.EtcdGroup: // Its machines run no kubelet, and so keep their image through an upgrade.
		r.ok(judgeImageVersion(found, version))
	}
}

func (d *Driver) checkCapacity(ctx context.Context, r *report, owner driver.Owner, wanted *demand) {
	if r.cutOff {
		return
	}
	id := wanted.element.ExtID
	hosts, err := list[host](ctx, d.api, "list hosts", clustersPath+"/"+id+"/hosts", "")
	if r.ok(err); r.cutOff {
		return
	}
	vms, vmsErr := list[vm](ctx, d.api, "list VMs", vmsPath, equals("cluster/extId", id))
	if r.ok(vmsErr) && err == nil {
		r.add(judgeCapacity(*wanted, hosts, vms, owner)...)
	}
}

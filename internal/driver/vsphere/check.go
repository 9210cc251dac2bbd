package vsphere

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

func judgeSize(r *report, g vmgroup.Group) {
	if memory := memoryOf(g.Machine); memory < vmgroup.LeastMemory {
		r.add(checkMinimumSize, "set machine.memory to at least "+size(vmgroup.LeastMemory), "the machines of %s have %s of memory", g.Name, size(memory))
	}
	if disk := diskOf(g.Machine); disk < vmgroup.LeastDisk {
		r.add(checkMinimumSize, "set machine.disk to at least "+size(vmgroup.LeastDisk), "the machines of %s have a disk of %s", g.Name, size(disk))
	}
}

// Check compares a cluster with the vCenter that the Driver was made for.
func (d *Driver) Check(ctx context.Context, cluster *v1alpha1.Cluster) preflight.Findings {
	groups := vmgroup.All(&cluster.Spec)
	var r report
	err := d.do(ctx, func(vc *vcenter) error {
		s, err := d.survey(ctx, vc)
		if err != nil {
			return err
		}
		s.examine(ctx, driver.OwnerOf(cluster), groups)
		r.findings = s.findings
		return s.failure
	})
	if r.ok(err); r.failure != nil {
		r.add(checkConnection, "check spec.provider.vsphere.server, the route to it, and that vCenter is well", "%v", r.failure)
	}
	for _, g := range groups {
		judgeSize(&r, g)
	}
	return r.findings
}

func (s *survey) examine(ctx context.Context, owner driver.Owner, groups []vmgroup.Group) {
	existing, err := s.vc.censusOf(ctx, owner)
	if !s.ok(err) {
		return
	}
	made := map[string]int{}
	for _, v := range existing.vms {
		made[v.group()]++
	}
	var needs privilegeNeeds
	var demands []demand
	for _, g := range groups {
		version, err := kubeversion.Parse(g.KubernetesVersion)
		if err != nil {
			s.add(checkTemplateVersion, "correct kubernetesVersion", "%v", err)
			continue
		}
		for i, domain := range g.Domains {
			b := s.blueprint(ctx, g.Machine, version, domain)
			if b.template != nil && g.Name != v1alpha1.EtcdGroup { // Its machines never become Nodes.
				s.ok(b.template.holds(version))
			}
			needs.forMachine(b, s.vc.root())
			if isSpread(g.Name) && g.Share(g.Count, i) > 1 && spreadingHosts(b.compute) > 1 {
				needs.add(checkAntiAffinity, s.inventory.entity(b.compute.Self), editClusterPrivilege)
			}
			demands = append(demands, demand{b, g.Name, g.Share(g.Count-made[g.Name], i)})
		}
		s.examineUpgradeTemplates(ctx, g, &needs)
	}
	s.examinePrivileges(ctx, needs)
	s.examineCapacity(ctx, demands)
}

func (s *survey) examineUpgradeTemplates(ctx context.Context, g vmgroup.Group, needs *privilegeNeeds) {
	wanted := vSphereOf(g.Machine)
	for _, minor := range slices.Sorted(maps.Keys(wanted.UpgradeTemplates)) {
		t, err := s.vc.template(ctx, s.inventory, wanted.UpgradeTemplates[minor])
		if !s.ok(err) {
			continue
		}
		needs.forTemplate(t)
		_, err = t.links(wanted.CloneMode, diskOf(g.Machine))
		s.ok(err)
		if version, err := kubeversion.Parse(minor); err == nil && g.Name != v1alpha1.EtcdGroup {
			s.ok(t.holds(version))
		}
	}
}

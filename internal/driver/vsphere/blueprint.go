package vsphere

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/vmware/govmomi/vim25/mo"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/kubeversion"
)

// blueprint is a machine's spec with each name looked up. What was not found is left zero.
type blueprint struct {
	machine  v1alpha1.Machine
	template *template
	linked   bool

	pool, folder, datastore entity
	networks                []entity
	policyID                string
	// compute is the cluster or lone host behind the pool.
	compute mo.ComputeResource
}

// survey looks up names for Check and Ensure alike, so that they agree.
type survey struct {
	report
	vc        *vcenter
	inventory inventory
	domains   []v1alpha1.VSphereFailureDomain
}

func (d *Driver) survey(ctx context.Context, vc *vcenter) (*survey, error) {
	inv, err := vc.inventory(ctx)
	return &survey{vc: vc, inventory: inv, domains: d.provider.FailureDomains}, err
}

func vSphereOf(machine v1alpha1.Machine) *v1alpha1.VSphereMachine {
	return cmp.Or(machine.VSphere, &v1alpha1.VSphereMachine{})
}

// overlay lets what a failure domain sets override a machine's own placement.
func overlay(own, domain v1alpha1.VSpherePlacement) v1alpha1.VSpherePlacement {
	if len(domain.Networks) == 0 {
		domain.Networks = own.Networks
	}
	domain.ResourcePool = cmp.Or(domain.ResourcePool, own.ResourcePool)
	domain.Datastore = cmp.Or(domain.Datastore, own.Datastore)
	domain.Folder = cmp.Or(domain.Folder, own.Folder)
	return domain
}

func (s *survey) blueprint(ctx context.Context, machine v1alpha1.Machine, version kubeversion.Version, domainName string) blueprint {
	b, wanted := blueprint{machine: machine}, vSphereOf(machine)
	var err error
	if b.template, err = s.vc.template(ctx, s.inventory, templateName(wanted, version)); s.ok(err) {
		b.linked, err = b.template.links(wanted.CloneMode, diskOf(machine))
		s.ok(err)
	}
	for _, tag := range wanted.Tags {
		s.ok(s.vc.findTag(ctx, tag))
	}
	if domain, err := s.domain(domainName); s.ok(err) {
		s.place(ctx, &b, domain)
	}
	return b
}

func (s *survey) domain(name string) (domain v1alpha1.VSphereFailureDomain, err error) {
	if i := slices.IndexFunc(s.domains, func(d v1alpha1.VSphereFailureDomain) bool { return d.Name == name }); i >= 0 {
		return s.domains[i], nil
	}
	if name != "" {
		err = driver.Problemf(checkFailureDomain, "add it to spec.provider.vsphere.failureDomains", "there is no failure domain %q", name)
	}
	return domain, err
}

func (s *survey) place(ctx context.Context, b *blueprint, domain v1alpha1.VSphereFailureDomain) {
	placement := overlay(vSphereOf(b.machine).VSpherePlacement, domain.VSpherePlacement)
	var err error
	if b.pool, err = findPool(s.inventory, placement.ResourcePool, domain); s.ok(err) {
		b.compute, err = s.vc.computeBehind(ctx, b.pool.ref)
		s.ok(err)
	}
	b.folder, err = s.inventory.below(path.Join(s.inventory.root, "vm")).find(folders, cmp.Or(placement.Folder, "."))
	s.ok(err)
	if len(placement.Networks) == 0 {
		s.add(checkNetwork, "set networks there, or on the machine", "the failure domain %q gives its machines no network", domain.Name)
	}
	for _, name := range placement.Networks {
		if network, err := s.inventory.find(networks, name); s.ok(err) {
			b.networks = append(b.networks, network)
			s.ok(reaches(b.compute, b.compute.Network, networks, network))
		}
	}
	s.placeDisk(ctx, b, placement.Datastore, domain.Name)
}

// findPool stays inside a failure domain's compute cluster. Where the machine's
// own pool lies elsewhere, the cluster's root pool takes its place.
func findPool(inv inventory, name string, domain v1alpha1.VSphereFailureDomain) (entity, error) {
	if domain.ComputeCluster == "" {
		return inv.find(resourcePools, name)
	}
	cluster, err := inv.find(computeClusters, domain.ComputeCluster)
	if err != nil {
		return entity{}, err
	}
	inside := inv.below(cluster.path)
	pool, err := inside.find(resourcePools, name)
	if err == nil || domain.ResourcePool != "" {
		return pool, err
	}
	if _, elsewhere := inv.find(resourcePools, name); name != "" && elsewhere != nil {
		return pool, err
	}
	return inside.find(resourcePools, path.Join(cluster.path, "Resources"))
}

func (vc *vcenter) computeBehind(ctx context.Context, pool reference) (mo.ComputeResource, error) {
	owned, err := read[mo.ResourcePool](ctx, vc, pool, "owner")
	if err != nil {
		return mo.ComputeResource{}, err
	}
	return read[mo.ComputeResource](ctx, vc, owned.Owner, "name", "host", "datastore", "network", "summary", "configurationEx")
}

// reaches checks that a compute cluster, if it was found, is attached to a datastore or network.
func reaches(compute mo.ComputeResource, attached []reference, k kind, e entity) error {
	if compute.Name == "" || slices.Contains(attached, e.ref) {
		return nil
	}
	return driver.Problemf(k.check, fmt.Sprintf("name a %s that its hosts have", k.noun), "no host of %s has the %s %s", compute.Name, k.noun, e.path)
}

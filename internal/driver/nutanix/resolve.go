package nutanix

import (
	"cmp"
	"context"
	"slices"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/kubeversion"
)

// resolved is what the names in a machine's spec stand for. What was not found is empty.
type resolved struct {
	element    element
	subnets    []subnet
	image      image
	project    reference
	categories []reference
	// gpus are all that the element has, if the machine wants any.
	gpus []gpuProfile
}

func nutanixOf(machine v1alpha1.Machine) *v1alpha1.NutanixMachine {
	return cmp.Or(machine.Nutanix, &v1alpha1.NutanixMachine{})
}

// placement is the failure domain's, if there is one.
func placement(provider *v1alpha1.NutanixProvider, settings *v1alpha1.NutanixMachine, domain string) (v1alpha1.NutanixPlacement, error) {
	place := settings.NutanixPlacement
	if domain != "" {
		i := slices.IndexFunc(provider.FailureDomains, func(d v1alpha1.NutanixFailureDomain) bool { return d.Name == domain })
		if i < 0 {
			return place, driver.Problemf(checkCluster, "add it to spec.provider.nutanix.failureDomains", "there is no failure domain %q", domain)
		}
		place = provider.FailureDomains[i].NutanixPlacement
	}
	if place.Cluster == (v1alpha1.NutanixReference{}) || len(place.Subnets) == 0 {
		return place, driver.Problemf(checkCluster, "set the machine's nutanix.cluster and nutanix.subnets, or give it a failure domain", "the machine has no place")
	}
	return place, nil
}

// imageFor prefers the image that is listed for the version's minor.
func imageFor(settings *v1alpha1.NutanixMachine, kubernetesVersion string) v1alpha1.NutanixReference {
	version, err := kubeversion.Parse(kubernetesVersion)
	if ref, ok := settings.UpgradeImages[version.MinorOnly().String()]; ok && err == nil {
		return ref
	}
	return settings.Image
}

// TemplateVersion goes by the image's name and description.
func (d *Driver) TemplateVersion(ctx context.Context, machine v1alpha1.Machine, kubernetesVersion string) (string, error) {
	found, err := d.api.image(ctx, imageFor(nutanixOf(machine), kubernetesVersion))
	if versions := found.versions(); err == nil && len(versions) == 1 && versions[0].Exact() {
		return versions[0].String(), nil
	}
	return "", err
}

// resolve goes on after a refusal, so as to report them all.
func (d *Driver) resolve(ctx context.Context, settings *v1alpha1.NutanixMachine, domain, kubernetesVersion string) (r resolved, errs []error) {
	place, err := placement(d.provider, settings, domain)
	if err != nil {
		return r, []error{err}
	}
	// After any other failure, each further request would only wait out the same retries.
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	note := func(err error) {
		if err == nil || len(errs) > 0 && ctx.Err() != nil {
			return
		}
		if !slices.ContainsFunc(errs, func(e error) bool { return e.Error() == err.Error() }) {
			errs = append(errs, err)
		}
		if !driver.IsRefused(err) {
			giveUp()
		}
	}

	r.element, err = lookUp(ctx, d.api, elementKind, place.Cluster, element.runsVMs)
	note(err)
	for _, ref := range place.Subnets {
		subnet, err := d.api.subnet(ctx, ref, r.element)
		note(err)
		r.subnets = append(r.subnets, subnet)
	}
	r.image, err = d.api.image(ctx, imageFor(settings, kubernetesVersion))
	note(err)
	r.project, err = d.api.project(ctx, settings.Project)
	note(err)
	for _, want := range settings.Categories {
		category, err := d.api.category(ctx, want)
		note(err)
		if !slices.Contains(r.categories, category) {
			r.categories = append(r.categories, category)
		}
	}
	if len(settings.GPUs) > 0 && r.element.ExtID != "" {
		r.gpus, err = d.api.gpuProfiles(ctx, r.element)
		note(err)
		for _, want := range settings.GPUs {
			if err == nil && !hasGPU(r.gpus, want) {
				note(missingGPU(r.element, r.gpus, want))
			}
		}
	}
	return r, errs
}

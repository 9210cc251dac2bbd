package nutanix

import (
	"fmt"
	"regexp"
	"strings"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/driver/vmgroup"
	"slipway.dev/slipway/internal/kubeversion"
	"slipway.dev/slipway/internal/preflight"
)

func judgeSize(g vmgroup.Group) (f preflight.Findings) {
	if memory := wholeMiB(g.Machine.Memory); memory < vmgroup.LeastMemory {
		f.Addf(checkMinimumSize, "set machine.memory to at least "+inGiB(vmgroup.LeastMemory), "the memory of %s (%s) is too small for a VM", g.Name, inGiB(memory))
	}
	if disk := wholeMiB(g.Machine.Disk); disk < vmgroup.LeastDisk {
		f.Addf(checkMinimumSize, "set machine.disk to at least "+inGiB(vmgroup.LeastDisk), "the disk of %s (%s) is too small for a VM", g.Name, inGiB(disk))
	}
	return f
}

// versionInText matches 1.34, 1-34, 1_34 and 134, with any patch, but no part of a longer number.
var versionInText = regexp.MustCompile(`(?:^|[^\d.])1[._-]?([2-9]\d)(\.\d+)?\b`)

// versionsIn returns the Kubernetes versions that a text may name.
func versionsIn(text string) (versions []kubeversion.Version) {
	for _, match := range versionInText.FindAllStringSubmatch(strings.ReplaceAll(text, "_", "-"), -1) {
		if version, err := kubeversion.Parse("1." + match[1] + match[2]); err == nil {
			versions = append(versions, version)
		}
	}
	return versions
}

// versions goes by the image's name and description, since nothing else says what is inside.
// Unless they call a number Kubernetes', any that looks the part may be.
func (i image) versions() []kubeversion.Version {
	if stated := kubeversion.Mentioned(i.Name, i.Description); stated != nil {
		return []kubeversion.Version{*stated}
	}
	if named := versionsIn(i.Name); len(named) > 0 {
		return named
	}
	return versionsIn(i.Description)
}

// judgeImageVersion compares the patch only where both sides name one.
func judgeImageVersion(found image, want kubeversion.Version) error {
	var others []string
	for _, named := range found.versions() {
		if want.Admits(named) || named.Admits(want) {
			return nil
		}
		others = append(others, named.String())
	}
	if len(others) == 0 {
		return driver.Problemf(checkImageVersion, fmt.Sprintf("if it holds %[1]s, write \"Kubernetes %[1]s\" in its description", want),
			"the image %q names no Kubernetes version", found.Name)
	}
	return driver.Problemf(checkImageVersion, "name an image that holds it in nutanix.image, or in nutanix.upgradeImages for a minor on the way",
		"the image %q is for Kubernetes %s, not %s", found.Name, strings.Join(others, " or "), want)
}

// fitMinor guards changes that had no preflight. It goes only by a plain statement, since it cannot be skipped.
func fitMinor(request v1alpha1.SlipwayMachineSpec, found image) error {
	if request.Group == v1alpha1.EtcdGroup || kubeversion.Mentioned(found.Name, found.Description) == nil {
		return nil
	}
	want, err := kubeversion.Parse(request.KubernetesVersion)
	if err != nil {
		return &driver.RefusedError{Err: err}
	}
	return judgeImageVersion(found, want.MinorOnly())
}

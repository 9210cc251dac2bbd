package vsphere

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/kubeversion"
)

// template is a VM to clone.
type template struct {
	entity
	config *types.VirtualMachineConfigInfo
	// snapshot is the current one, or nil. A linked clone gets its hardware, not the VM's.
	snapshot *mo.VirtualMachineSnapshot
	// version is nil if nothing tells it.
	version *kubeversion.Version
}

// templateName picks the template that holds a version.
func templateName(machine *v1alpha1.VSphereMachine, version kubeversion.Version) string {
	return cmp.Or(machine.UpgradeTemplates[version.MinorOnly().String()], machine.Template)
}

// TemplateVersion goes by a template's properties, notes, tags and name, in that order.
func (d *Driver) TemplateVersion(ctx context.Context, machine v1alpha1.Machine, kubernetesVersion string) (exact string, err error) {
	wanted, err := kubeversion.Parse(kubernetesVersion)
	if err != nil {
		return "", &driver.RefusedError{Err: err}
	}
	err = d.do(ctx, func(vc *vcenter) error {
		inv, err := vc.inventory(ctx)
		if err != nil {
			return err
		}
		t, err := vc.template(ctx, inv, templateName(vSphereOf(machine), wanted))
		if err == nil && t.version != nil && t.version.Exact() {
			exact = t.version.String()
		}
		return err
	})
	return exact, err
}

func (vc *vcenter) template(ctx context.Context, inv inventory, name string) (*template, error) {
	found, err := inv.find(templates, name)
	if err != nil {
		return nil, err
	}
	raw, err := read[mo.VirtualMachine](ctx, vc, found.ref, "config", "snapshot")
	if err != nil {
		return nil, err
	}
	if raw.Config == nil || len(disksOf(raw.Config)) == 0 {
		return nil, driver.Problemf(checkTemplate, "bring its datastore back, or import it again", "the template %s shows no disk", found.path)
	}
	t := &template{entity: found, config: raw.Config}
	if raw.Snapshot != nil && raw.Snapshot.CurrentSnapshot != nil {
		snapshot, err := read[mo.VirtualMachineSnapshot](ctx, vc, *raw.Snapshot.CurrentSnapshot, "config")
		if err != nil {
			return nil, err
		}
		if len(disksOf(&snapshot.Config)) > 0 {
			t.snapshot = &snapshot
		}
	}
	texts := []string{builtVersion(raw.Config), raw.Config.Annotation}
	if kubeversion.Mentioned(texts...) == nil { // Tags cost a second session.
		tags, err := vc.tagNamesOn(ctx, found.ref)
		if err != nil {
			return nil, err
		}
		texts = append(texts, tags...)
	}
	t.version = kubeversion.Mentioned(append(texts, path.Base(found.path))...)
	return t, nil
}

// builtVersion is what image-builder records among an OVA's properties.
func builtVersion(config *types.VirtualMachineConfigInfo) string {
	if config.VAppConfig != nil {
		for _, property := range config.VAppConfig.GetVmConfigInfo().Property {
			if property.Id == "KUBERNETES_SEMVER" {
				return "Kubernetes " + cmp.Or(property.Value, property.DefaultValue)
			}
		}
	}
	return ""
}

// holds compares the patch only where both sides name one.
func (t *template) holds(want kubeversion.Version) error {
	switch {
	case t.version == nil:
		return driver.Problemf(checkTemplateVersion, fmt.Sprintf("if it holds %[1]s, write \"Kubernetes %[1]s\" in its notes", want),
			"nothing in the properties, notes, tags or name of the template %s tells its Kubernetes version", t.path)
	case !want.Admits(*t.version) && !t.version.Admits(want):
		return driver.Problemf(checkTemplateVersion, "name a template that holds it in vsphere.template, or in vsphere.upgradeTemplates for a minor on the way",
			"the template %s holds Kubernetes %s, not %s", t.path, t.version, want)
	}
	return nil
}

// disksOf returns the system disk first.
func disksOf(config *types.VirtualMachineConfigInfo) (disks []*types.VirtualDisk) {
	for _, device := range object.VirtualDeviceList(config.Hardware.Device).SelectByType((*types.VirtualDisk)(nil)) {
		disks = append(disks, device.(*types.VirtualDisk))
	}
	slices.SortFunc(disks, func(a, b *types.VirtualDisk) int { return cmp.Compare(a.Key, b.Key) })
	return disks
}

func systemDiskSize(config *types.VirtualMachineConfigInfo) int64 {
	return disksOf(config)[0].CapacityInBytes
}

// links decides whether a clone with a disk of this size shares the template's.
func (t *template) links(mode v1alpha1.CloneMode, disk int64) (bool, error) {
	canLink := t.snapshot != nil && systemDiskSize(&t.snapshot.Config) == disk
	switch own := systemDiskSize(t.config); {
	case canLink && mode != v1alpha1.CloneFull:
		return true, nil
	case mode == v1alpha1.CloneLinked && t.snapshot == nil:
		return false, driver.Problemf(checkCloneMode, "take a snapshot of it, or set cloneMode to full", "the template %s has no snapshot for a linked clone", t.path)
	case mode == v1alpha1.CloneLinked:
		return false, driver.Problemf(checkCloneMode, "ask for that size, or set cloneMode to full",
			"a linked clone of %s has a disk of %s, not %s", t.path, size(systemDiskSize(&t.snapshot.Config)), size(disk))
	case disk < own:
		return false, driver.Problemf(checkTemplateDisk, "set machine.disk to at least "+size(own),
			"the disk of the template %s has %s and cannot shrink to %s", t.path, size(own), size(disk))
	}
	return false, nil
}

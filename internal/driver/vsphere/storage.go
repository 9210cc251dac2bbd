package vsphere

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/vmware/govmomi/pbm"
	pbmtypes "github.com/vmware/govmomi/pbm/types"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"slipway.dev/slipway/internal/driver"
)

// placeDisk settles the datastore and the storage policy.
func (s *survey) placeDisk(ctx context.Context, b *blueprint, datastore, domain string) {
	policy, candidates := vSphereOf(b.machine).StoragePolicy, b.compute.Datastore
	var err error
	if datastore != "" {
		candidates = nil
		if b.datastore, err = s.inventory.find(datastores, datastore); s.ok(err) {
			s.ok(reaches(b.compute, b.compute.Datastore, datastores, b.datastore))
			candidates = []reference{b.datastore.ref}
		}
	} else if policy == "" || b.compute.Name != "" && len(candidates) == 0 {
		s.add(checkDatastore, "set a datastore on the machine or its failure domain", "machines in %s have no datastore", cmp.Or(domain, b.pool.path))
	}
	if policy == "" {
		return
	}
	var suitable []reference
	if b.policyID, suitable, err = s.vc.storagePolicy(ctx, policy, candidates); !s.ok(err) || len(candidates) == 0 {
		return
	}
	stores, err := readAll[mo.Datastore](ctx, s.vc, suitable, "summary")
	if !s.ok(err) {
		return
	}
	if best, ok := roomiest(stores); ok {
		b.datastore = s.inventory.entity(best)
		return
	}
	s.add(checkStoragePolicy, "name another policy or datastore",
		"the storage policy %q suits no usable datastore in %s", policy, cmp.Or(b.datastore.path, b.compute.Name))
}

func isUsable(store mo.Datastore) bool {
	return store.Summary.Accessible && cmp.Or(store.Summary.MaintenanceMode, "normal") == "normal"
}

func roomiest(stores []mo.Datastore) (reference, bool) {
	stores = slices.DeleteFunc(slices.Clone(stores), func(store mo.Datastore) bool { return !isUsable(store) })
	if len(stores) == 0 {
		return reference{}, false
	}
	return slices.MaxFunc(stores, func(a, b mo.Datastore) int { return cmp.Compare(a.Summary.FreeSpace, b.Summary.FreeSpace) }).Self, true
}

// storagePolicy returns a policy's ID and the candidates that suit it. In the simulator, all do.
func (vc *vcenter) storagePolicy(ctx context.Context, name string, candidates []reference) (id string, suitable []reference, err error) {
	client, err := pbm.NewClient(ctx, vc.Client)
	if err != nil {
		return "", nil, fmt.Errorf("reach the storage policy service: %w", err)
	}
	profile, err := findPolicy(ctx, client, name)
	if err != nil || len(candidates) == 0 {
		return profile.UniqueId, nil, err
	}
	var hubs []pbmtypes.PbmPlacementHub
	for _, ref := range candidates {
		hubs = append(hubs, pbmtypes.PbmPlacementHub{HubType: ref.Type, HubId: ref.Value})
	}
	result, err := client.CheckRequirements(ctx, hubs, nil,
		[]pbmtypes.BasePbmPlacementRequirement{&pbmtypes.PbmPlacementCapabilityProfileRequirement{ProfileId: profile}})
	if err != nil {
		return "", nil, fmt.Errorf("match datastores to the storage policy %q: %w", name, err)
	}
	for _, hub := range result.CompatibleDatastores() {
		if ref := (reference{Type: hub.HubType, Value: hub.HubId}); slices.Contains(candidates, ref) {
			suitable = append(suitable, ref)
		}
	}
	return profile.UniqueId, suitable, nil
}

// findPolicy tells a missing policy from a failed call, which govmomi's own look-up does not.
func findPolicy(ctx context.Context, client *pbm.Client, name string) (pbmtypes.PbmProfileId, error) {
	storage := pbmtypes.PbmProfileResourceType{ResourceType: string(pbmtypes.PbmProfileResourceTypeEnumSTORAGE)}
	ids, err := client.QueryProfile(ctx, storage, string(pbmtypes.PbmProfileCategoryEnumREQUIREMENT))
	var profiles []pbmtypes.BasePbmProfile
	if err == nil && len(ids) > 0 {
		profiles, err = client.RetrieveContent(ctx, ids)
	}
	if err != nil {
		return pbmtypes.PbmProfileId{}, classify(fmt.Errorf("list the storage policies: %w", err))
	}
	for _, profile := range profiles {
		if profile.GetPbmProfile().Name == name {
			return profile.GetPbmProfile().ProfileId, nil
		}
	}
	return pbmtypes.PbmProfileId{}, driver.Problemf(checkStoragePolicy, "correct the name, or create it", "there is no storage policy %q", name)
}

// applyPolicy comes after the clone, during which vCenter refuses a policy with data services.
func (vc *vcenter) applyPolicy(ctx context.Context, v vm, policy string) error {
	id, _, err := vc.storagePolicy(ctx, policy, nil)
	if err != nil {
		return err
	}
	// The VM's own profile covers only its home folder.
	spec := types.VirtualMachineConfigSpec{VmProfile: []types.BaseVirtualMachineProfileSpec{&types.VirtualMachineDefinedProfileSpec{ProfileId: id}}}
	for _, disk := range disksOf(v.Config) {
		spec.DeviceChange = append(spec.DeviceChange, &types.VirtualDeviceConfigSpec{
			Operation: types.VirtualDeviceConfigSpecOperationEdit, Device: disk, Profile: spec.VmProfile,
		})
	}
	if err := vc.reconfigure(ctx, v.Self, spec); err != nil {
		return fmt.Errorf("give machine %s the storage policy %q: %w", v.machine(), policy, err)
	}
	return nil
}

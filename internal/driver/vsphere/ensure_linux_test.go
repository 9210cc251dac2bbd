package vsphere

import (
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"encoding/base64"
	"io"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vapi/rest"
	"github.com/vmware/govmomi/vapi/tags"
	"github.com/vmware/govmomi/vim25/types"
	"k8s.io/apimachinery/pkg/api/resource"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/testkit/must"
)

func (s *site) tags() *tags.Manager {
	client := rest.NewClient(s.admin.Client)
	s.must(client.Login(s.Context(), adminLogin))
	return tags.NewManager(client)
}

func (s *site) addTag(name string) string {
	manager := s.tags()
	category := must.Value(manager.CreateCategory(s.Context(), &tags.Category{Name: name, Cardinality: "MULTIPLE"}))
	return must.Value(manager.CreateTag(s.Context(), &tags.Tag{Name: name, CategoryID: category}))
}

func wantEqual(t testing.TB, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestAFullCloneIsAsSpecified(t *testing.T) {
	s := newSite(t)
	folder := must.Value(must.Value(s.finder.Folder(t.Context(), "/DC0/vm")).CreateFolder(t.Context(), "k8s"))
	machine, tag := s.request("a"), s.addTag("team")
	machine.Spec.Machine = v1alpha1.Machine{CPUs: 4, Memory: new(resource.MustParse("6Gi")), Disk: new(resource.MustParse("30Gi")), VSphere: &v1alpha1.VSphereMachine{
		Template: "/DC0/vm/ubuntu", Tags: []string{tag}, VSpherePlacement: v1alpha1.VSpherePlacement{
			ResourcePool: "*/DC0_C1_RP1", Datastore: "LocalDS_1", Folder: "k8s", Networks: []string{"/DC0/network/DC0_DVPG0", "VM Network"},
		},
	}}
	instance := s.ensure(machine)

	got := s.inspect(s.vmOf("a"))
	wantEqual(t, "provider ID", instance.ProviderID, "vsphere://"+got.Config.Uuid)
	wantEqual(t, "CPUs, memory and disk", []int64{int64(got.Config.Hardware.NumCPU), int64(got.Config.Hardware.MemoryMB), systemDiskSize(got.Config)}, []int64{4, 6144, 30 * gib})
	wantEqual(t, "folder", *got.Parent, folder.Reference())
	wantEqual(t, "pool", *got.ResourcePool, must.Value(s.finder.ResourcePool(t.Context(), "DC0_C1_RP1")).Reference())
	wantEqual(t, "datastore", strings.Fields(got.Config.Files.VmPathName)[0], "[LocalDS_1]")
	wantEqual(t, "tags", must.Value(s.tags().ListAttachedTags(t.Context(), got.Self)), []string{tag})
	wantEqual(t, "snapshot", s.clones[0].Snapshot == nil, true)
	cards := object.VirtualDeviceList(got.Config.Hardware.Device).SelectByType((*types.VirtualEthernetCard)(nil))
	wantEqual(t, "adapters", len(cards), 2)
	wantEqual(t, "first network", cards[0].GetVirtualDevice().Backing.(*types.VirtualEthernetCardDistributedVirtualPortBackingInfo).Port.PortgroupKey,
		must.Value(s.finder.Network(t.Context(), "DC0_DVPG0")).Reference().Value)
	wantEqual(t, "second network", cards[1].GetVirtualDevice().Backing.(*types.VirtualEthernetCardNetworkBackingInfo).DeviceName, "VM Network")
}

func TestALinkedCloneFollowsItsStoragePolicy(t *testing.T) {
	s := newSite(t)
	template := s.inspect(s.addTemplate("linkable", "Kubernetes v1.34.3", true))
	edit(s, must.Value(s.finder.Datastore(t.Context(), "LocalDS_0")).Reference(), func(store *simulator.Datastore) { store.Summary.FreeSpace = gib })
	machine := s.request("a")
	machine.Spec.Machine.Disk = new(resource.MustParse("20Gi"))
	wanted := machine.Spec.Machine.VSphere
	wanted.Template, wanted.Datastore, wanted.StoragePolicy = "linkable", "", "vSAN Default Storage Policy"
	s.ensure(machine)

	sent := s.clones[0]
	wantEqual(t, "snapshot", sent.Snapshot, template.Snapshot.CurrentSnapshot)
	wantEqual(t, "move type", sent.Location.DiskMoveType, "createNewChildDiskBacking")
	wantEqual(t, "datastore", *sent.Location.Datastore, must.Value(s.finder.Datastore(t.Context(), "LocalDS_1")).Reference())
	wantEqual(t, "policies in the clone", len(sent.Location.Profile)+len(sent.Config.VmProfile), 0)
	applied := s.edits[slices.IndexFunc(s.edits, func(edit types.VirtualMachineConfigSpec) bool { return edit.VmProfile != nil })]
	wantEqual(t, "policy", applied.VmProfile[0].(*types.VirtualMachineDefinedProfileSpec).ProfileId, "aa6d5a82-1c88-45da-85d3-3d74b91a5bad")
	wantEqual(t, "the disk's policy", applied.DeviceChange[0].GetVirtualDeviceConfigSpec().Profile, applied.VmProfile)
}

func TestAnUpgradeNeedsATemplateOfItsMinor(t *testing.T) {
	s := newSite(t)
	machine := s.request("a")
	machine.Spec.KubernetesVersion = "1.33.7"
	_, err := s.driver.Ensure(t.Context(), machine)
	wantRefusal(t, err, "holds Kubernetes 1.34.3, not 1.33", "upgradeTemplates")
	wantEqual(t, "clones", len(s.clones), 0)

	s.must(s.tags().AttachTag(t.Context(), s.addTag("kubernetes-1-33-eks-9"), s.addTemplate("older", "", false)))
	machine.Spec.Machine.VSphere.UpgradeTemplates = map[string]string{"1.33": "older"}
	wantEqual(t, "running", s.ensure(machine).Running, true)
	s.cluster.Spec.ControlPlane.Machine.VSphere.Template = "older"
	_, err = s.driver.Ensure(t.Context(), s.request("b"))
	wantRefusal(t, err, "holds Kubernetes 1.33, not 1.34")
}

func TestTemplateVersion(t *testing.T) {
	s := newSite(t)
	s.addTemplate("kube-v1.33.4", "Kubernetes 1.33", false)
	s.addTemplate("kube-v1.32", "", false)
	machine := s.request("a").Spec.Machine
	machine.VSphere.UpgradeTemplates = map[string]string{"1.33": "kube-v1.33.4", "1.32": "kube-v1.32", "1.31": "gone"}
	for asked, want := range map[string]string{"1.34": "1.34.3", "1.33": "1.33.4", "1.32.3": ""} {
		wantEqual(t, asked, must.Value(s.driver.TemplateVersion(t.Context(), machine, asked)), want)
	}
	_, err := s.driver.TemplateVersion(t.Context(), machine, "1.31")
	wantRefusal(t, err, `no template "gone"`)
}

func TestBootDataIsWipedOnceUsed(t *testing.T) {
	s := newSite(t)
	s.silent = true
	machine := s.request("a")
	wantEqual(t, "an address before the guest's", s.ensure(machine).Address.IsValid(), false)
	s.list()
	boot := s.settingsOf("a")
	packed := must.Value(base64.StdEncoding.DecodeString(boot["guestinfo.userdata"]))
	wantEqual(t, "user data", must.Value(io.ReadAll(must.Value(gzip.NewReader(bytes.NewReader(packed))))), machine.BootData)
	wantEqual(t, "encodings", []string{boot["guestinfo.userdata.encoding"], boot["guestinfo.metadata.encoding"]}, []string{"gzip+base64", "base64"})
	if document := must.Value(base64.StdEncoding.DecodeString(boot["guestinfo.metadata"])); !bytes.Contains(document, []byte(s.inspect(s.vmOf("a")).Guest.Net[0].MacAddress)) {
		t.Errorf("the metadata lacks the hardware address: %s", document)
	}

	s.reportAddress(s.vmOf("a").Reference())
	wantEqual(t, "an address", s.list()[0].Address.IsValid(), true)
	s.ensure(machine)
	after := s.settingsOf("a")
	wantEqual(t, "user data and metadata", []string{after["guestinfo.userdata"], after["guestinfo.metadata"]}, []string{"", boot["guestinfo.metadata"]})
}

func TestALeaseIsTheAddressAndWipesNothing(t *testing.T) {
	s := newSite(t)
	s.silent = true
	machine := s.request("a")
	machine.Lease = &driver.Lease{Address: netip.MustParsePrefix("192.0.2.10/24"), Gateway: netip.MustParseAddr("192.0.2.1")}
	wantEqual(t, "address", s.ensure(machine).Address, machine.Lease.Address.Addr())
	wantEqual(t, "user data kept for the guest", s.settingsOf("a")[userDataKey] != "", true)
}

func TestOversizedBootDataIsRefusedBeforehand(t *testing.T) {
	s := newSite(t)
	machine := s.request("a")
	machine.BootData = make([]byte, 50_000)
	must.Value(rand.Read(machine.BootData))
	_, err := s.driver.Ensure(t.Context(), machine)
	wantRefusal(t, err, "at most 65535")
	wantEqual(t, "calls", len(s.calls), 0)
}

package vsphere

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/kubeversion"
)

func TestMarksNeverChange(t *testing.T) {
	machine := driver.Machine{Owner: driver.Owner{Name: "demo", ID: "abcde12345"}, Name: "a", Spec: v1alpha1.SlipwayMachineSpec{Group: "etcd"}}
	got := fmt.Sprintln(vmName(machine.Owner, "a"), instanceUUID(machine.Owner, "a"), ruleName(machine.Owner, "etcd"), marksOf(machine))
	const want = "a-abcde12345 abbbc93e-d6c6-41ba-a49f-a11b3cd604d6 slipway-demo-abcde12345-etcd " +
		"map[slipway.cluster.id:abcde12345 slipway.cluster.name:demo slipway.machine.group:etcd slipway.machine.name:a]\n"
	if got != want {
		t.Errorf("got %s, want %s: a change would orphan existing VMs", got, want)
	}
}

func TestFindInInventory(t *testing.T) {
	inv := inventory{root: "/dc"}
	for kind, paths := range map[string][]string{
		"Network":        {"/dc/network/lan", "/dc/network/old/lan", "/dc/network/10.0.0.0%2f24", "/dc/network/old/dmz"},
		"VirtualMachine": {"/dc/vm/ubuntu", "/dc/vm/old/ubuntu", "/dc/vm/my-rhel"},
		"ResourcePool":   {"/dc/host/one/Resources", "/dc/host/one/Resources/k8s"},
	} {
		for _, path := range paths {
			inv.entities = append(inv.entities, entity{reference{Type: kind, Value: path}, path})
		}
	}
	for _, test := range []struct {
		kind       kind
		name, want string
	}{
		{networks, "lan", "/dc/network/lan"},
		{networks, "dmz", "/dc/network/old/dmz"},
		{networks, "/dc/network/old/lan/", "/dc/network/old/lan"},
		{networks, "10.0.0.0/24", "/dc/network/10.0.0.0%2f24"},
		{networks, "10.0.0.0%2f24", "/dc/network/10.0.0.0%2f24"},
		{networks, "/old/lan", "there is no"},
		{networks, "ubuntu", "there is no"},
		{templates, "ubuntu", `the template "ubuntu" could be any of /dc/vm/old/ubuntu, /dc/vm/ubuntu`},
		{templates, "old/ubuntu", "/dc/vm/old/ubuntu"},
		{templates, "rhel", "there is no"},
		{resourcePools, "*/Resources", "/dc/host/one/Resources"},
		{resourcePools, "", "there is no"},
	} {
		found, err := inv.find(test.kind, test.name)
		if found.path != test.want && (err == nil || !strings.HasPrefix(err.Error(), test.want)) {
			t.Errorf("the %s %q: got %q, %v; want %q", test.kind.noun, test.name, found.path, err, test.want)
		}
	}
}

func TestBuiltVersion(t *testing.T) {
	built := &types.VirtualMachineConfigInfo{VAppConfig: &types.VmConfigInfo{Property: []types.VAppPropertyInfo{{Id: "KUBERNETES_SEMVER", DefaultValue: "v1.31.4-eks-1-31-9"}}}}
	if got := fmt.Sprint(kubeversion.Mentioned(builtVersion(built))); got != "1.31.4" {
		t.Errorf("got %s, want 1.31.4", got)
	}
}

func configWithDisk(bytes int64, more ...types.BaseVirtualDevice) *types.VirtualMachineConfigInfo {
	disk := &types.VirtualDisk{VirtualDevice: types.VirtualDevice{Key: 2000}, CapacityInBytes: bytes}
	return &types.VirtualMachineConfigInfo{Hardware: types.VirtualHardware{Device: append(more, disk)}}
}

func TestCloneMode(t *testing.T) {
	plain := &template{config: configWithDisk(25 * gib)}
	snapped := &template{config: plain.config, snapshot: &mo.VirtualMachineSnapshot{Config: *plain.config}}
	for _, test := range []struct {
		template *template
		mode     v1alpha1.CloneMode
		disk     int64
		want     string
	}{
		{plain, "", 25, "full"},
		{plain, "", 20, "template-disk"},
		{plain, "linked", 25, "clone-mode"},
		{snapped, "", 25, "linked"},
		{snapped, "", 30, "full"},
		{snapped, "full", 25, "full"},
		{snapped, "linked", 25, "linked"},
		{snapped, "linked", 30, "clone-mode"},
	} {
		linked, err := test.template.links(test.mode, test.disk*gib)
		got := map[bool]string{true: "linked", false: "full"}[linked]
		if p, ok := driver.FindingIn(err); ok {
			got = p.Check
		}
		if got != test.want {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}

func TestACloneShedsWhatWouldSpoilItsBoot(t *testing.T) {
	source := configWithDisk(25 * gib)
	source.VAppConfig, source.Hardware.NumCoresPerSocket = &types.VmConfigInfo{}, new(int32(2))
	source.ExtraConfig = settings{startedKey: "true", metadataKey: "old"}.options()
	spec := cloneSpec(driver.Machine{}, blueprint{machine: v1alpha1.Machine{CPUs: 3}, template: &template{config: source}}, nil)
	if config := spec.Config; spec.PowerOn || !*config.VAppConfigRemoved || *config.NumCoresPerSocket != 1 || !*config.Flags.DiskUuidEnabled {
		t.Errorf("got %+v", config)
	}
	for _, key := range []string{startedKey, metadataKey} {
		if value, sent := settingsOf(spec.Config.ExtraConfig)[key]; !sent || value != "" {
			t.Errorf("%s is not removed", key)
		}
	}
}

func TestRuleChanges(t *testing.T) {
	vms := func(names string) (refs []reference) {
		for name := range strings.SplitSeq(names, "") {
			refs = append(refs, reference{Value: name})
		}
		return refs
	}
	rule := func(name, members string) types.BaseClusterRuleInfo {
		return &types.ClusterAntiAffinityRuleSpec{ClusterRuleInfo: types.ClusterRuleInfo{Name: name}, Vm: vms(members)}
	}
	type rules = []types.BaseClusterRuleInfo
	for name, test := range map[string]struct {
		rules   rules
		members string
		hosts   int
		want    string
	}{
		"one machine":         {nil, "a", 3, ""},
		"a second":            {rules{rule("theirs", "xy")}, "ab", 3, "add ab;"},
		"another order":       {rules{rule("ours", "ba")}, "ab", 3, ""},
		"a replacement":       {rules{rule("ours", "ab")}, "bc", 3, "edit bc;"},
		"more than the hosts": {nil, "abcd", 3, "add abc;"},
		"no DRS":              {rules{rule("ours", "ab")}, "ab", 0, "remove ;"},
		"the last but one":    {rules{rule("theirs", "xy"), rule("ours", "ab")}, "b", 3, "remove ;"},
		"made twice":          {rules{rule("ours", "ab"), rule("ours", "ab")}, "ab", 3, "remove ;"},
	} {
		got := ""
		for _, change := range ruleChanges(test.rules, "ours", vms(test.members), test.hosts) {
			got += string(change.Operation) + " "
			if info, ok := change.Info.(*types.ClusterAntiAffinityRuleSpec); ok {
				for _, ref := range info.Vm {
					got += ref.Value
				}
			}
			got += ";"
		}
		if got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestBusyPause(t *testing.T) {
	for header, want := range map[string]time.Duration{"": time.Second, "soon": time.Second, "-1": time.Second, "7": 7 * time.Second, "3600": longestPause} {
		if got := busyPause(2, header); got != want {
			t.Errorf("Retry-After %q: got %s, want %s", header, got, want)
		}
	}
}

func TestOneForbiddenVMDoesNotFailAList(t *testing.T) {
	failing := func(name string, why types.BaseMethodFault) types.ObjectContent {
		return types.ObjectContent{
			Obj: reference{Type: "VirtualMachine", Value: name}, PropSet: []types.DynamicProperty{{Name: "name", Val: name}},
			MissingSet: []types.MissingProperty{{Path: "config.instanceUuid", Fault: types.LocalizedMethodFault{Fault: why}}},
		}
	}
	vms, err := loadVisible[mo.VirtualMachine]([]types.ObjectContent{failing("gone", &types.ManagedObjectNotFound{}), failing("private", &types.NoPermission{})})
	if err != nil || len(vms) != 1 || vms[0].Name != "private" {
		t.Errorf("got %d VMs and the error %v, want the private one", len(vms), err)
	}
	if _, err := loadVisible[mo.VirtualMachine]([]types.ObjectContent{failing("any", &types.NotAuthenticated{})}); !isExpiry(err) {
		t.Errorf("an expired session gave %v", err)
	}
}

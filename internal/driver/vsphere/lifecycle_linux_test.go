package vsphere

import (
	"testing"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"
	"golang.org/x/sync/errgroup"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/testkit/must"
)

func TestRulesFollowARollout(t *testing.T) {
	s := newSite(t)
	for group, names := range map[string][]string{"control-plane": {"a", "b", "c", "d"}, "etcd": {"e", "f"}, "md-0": {"v", "w"}} {
		for _, name := range names {
			machine := s.request(name)
			machine.Spec.Group = group
			s.ensure(machine)
		}
	}
	controlPlane, etcd := ruleName(s.owner, "control-plane"), ruleName(s.owner, "etcd")
	wantEqual(t, "four machines on three hosts", s.rules("DC0_C0"), map[string][]string{controlPlane: {"a", "b", "c"}, etcd: {"e", "f"}})
	s.must(s.driver.Delete(t.Context(), s.owner, "a"))
	s.must(s.driver.Delete(t.Context(), s.owner, "e"))
	wantEqual(t, "after two deletions", s.rules("DC0_C0"), map[string][]string{controlPlane: {"b", "c", "d"}})
	s.must(driver.Destroy(t.Context(), s.driver, s.owner))
	wantEqual(t, "at the end", s.rules("DC0_C0"), map[string][]string{})
}

func TestSeveralProcessesAgreeOnMachinesAndRules(t *testing.T) {
	s := newSite(t)
	var calls errgroup.Group
	for _, name := range []string{"a", "b", "c", "a", "b", "c"} {
		calls.Go(func() error {
			_, err := New(s.provider, driverLogin).Ensure(t.Context(), s.request(name))
			return err
		})
	}
	s.must(calls.Wait())
	wantEqual(t, "machines", len(s.list()), 3)
	wantEqual(t, "rules", s.rules("DC0_C0"), map[string][]string{ruleName(s.owner, "control-plane"): {"a", "b", "c"}})
}

func TestMachinesRunWithoutTheRightToMakeRules(t *testing.T) {
	s := newSite(t)
	s.ensure(s.request("a"))
	s.locked(func() { s.taskFaults["ReconfigureComputeResource_Task"] = &types.NoPermission{} })
	wantEqual(t, "running", s.ensure(s.request("b")).Running, true)
	wantEqual(t, "rules", s.rules("DC0_C0"), map[string][]string{})
}

func TestFailureDomainsOverridePlacement(t *testing.T) {
	s := newSite(t)
	s.provider.FailureDomains = []v1alpha1.VSphereFailureDomain{
		{Name: "east", ComputeCluster: "DC0_C0", VSpherePlacement: v1alpha1.VSpherePlacement{ResourcePool: "DC0_C0_RP1"}},
		{Name: "west", ComputeCluster: "DC0_C1", VSpherePlacement: v1alpha1.VSpherePlacement{Datastore: "LocalDS_1"}},
	}
	s.driver = New(s.provider, driverLogin)
	wantChecks(t, s.driver.Check(t.Context(), s.cluster))
	for _, test := range []struct{ name, domain, pool, datastore string }{
		{"a", "east", "DC0_C0_RP1", "LocalDS_0"},
		{"b", "west", "/DC0/host/DC0_C1/Resources", "LocalDS_1"},
		{"c", "west", "/DC0/host/DC0_C1/Resources", "LocalDS_1"},
	} {
		machine := s.request(test.name)
		machine.FailureDomain = test.domain
		s.ensure(machine)
		sent := s.clones[len(s.clones)-1].Location
		wantEqual(t, "the pool of "+test.name, *sent.Pool, must.Value(s.finder.ResourcePool(t.Context(), test.pool)).Reference())
		wantEqual(t, "the datastore of "+test.name, *sent.Datastore, must.Value(s.finder.Datastore(t.Context(), test.datastore)).Reference())
	}
	wantEqual(t, "rules in the east", s.rules("DC0_C0"), map[string][]string{})
	wantEqual(t, "rules in the west", s.rules("DC0_C1"), map[string][]string{ruleName(s.owner, "control-plane"): {"b", "c"}})

	machine := s.request("d")
	machine.FailureDomain = "north"
	_, err := s.driver.Ensure(t.Context(), machine)
	wantRefusal(t, err, `no failure domain "north"`)
}

func TestStopAsksTheGuest(t *testing.T) {
	s := newSite(t)
	s.ensure(s.request("a"))
	edit(s, s.vmOf("a").Reference(), func(vm *simulator.VirtualMachine) { vm.Guest.ToolsRunningStatus = "guestToolsRunning" })
	s.must(s.driver.Stop(t.Context(), s.owner, "a"))
	wantEqual(t, "shutdowns and power cuts", []int{s.count("ShutdownGuest"), s.count("PowerOffVM_Task")}, []int{1, 0})
	wantEqual(t, "running", s.list()[0].Running, false)
}

func TestAHalfMadeMachineBootsOnlyWithItsData(t *testing.T) {
	s := newSite(t)
	s.silent = true
	wantEqual(t, "crashed", s.crash(t, s.request("a"), 0), true)
	s.must(s.driver.Start(t.Context(), s.owner, "a"))
	wantEqual(t, "running after Start", s.list()[0].Running, false)

	s.wait(s.vmOf("a").PowerOn(t.Context()))
	wantEqual(t, "running after Ensure", s.ensure(s.request("a")).Running, true)
	wantEqual(t, "power cuts", s.count("PowerOffVM_Task"), 1)
	wantEqual(t, "has user data", s.settingsOf("a")[userDataKey] != "", true)
}

func TestARenamedVMIsStillOurs(t *testing.T) {
	s := newSite(t)
	before, made := s.vmCount(), s.ensure(s.request("a"))
	s.wait(s.vmOf("a").Rename(t.Context(), "tidied"))
	wantEqual(t, "Ensure", s.ensure(s.request("a")), made)
	s.must(s.driver.Delete(t.Context(), s.owner, "a"))
	wantEqual(t, "VMs", s.vmCount(), before)
}

func TestANameThatAFailedCloneHeldIsTakenAgain(t *testing.T) {
	s := newSite(t)
	s.taskFaults["CloneVM_Task"] = &types.DuplicateName{}
	wantEqual(t, "running", s.ensure(s.request("a")).Running, true)
	wantEqual(t, "requests", s.count("CloneVM_Task"), 2)
}

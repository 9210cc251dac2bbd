package vsphere

import (
	"slices"
	"strings"
	"testing"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"
	"k8s.io/apimachinery/pkg/api/resource"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/preflight"
	"slipway.dev/slipway/internal/testkit/must"
)

// wantChecks takes the names in any order.
func wantChecks(t testing.TB, findings preflight.Findings, want ...string) {
	t.Helper()
	var got []string
	for _, finding := range findings {
		got = append(got, finding.Check)
		if finding.Problem == "" || finding.Remedy == "" {
			t.Errorf("%+v is incomplete", finding)
		}
	}
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		t.Errorf("got the checks %v, want %v: %v", got, want, findings)
	}
}

func (s *site) addWorkers(name string, change func(*v1alpha1.Machine)) {
	workers := v1alpha1.WorkerGroup{Name: name, Count: new(int32(1))}
	workers.Machine = *s.cluster.Spec.ControlPlane.Machine.DeepCopy()
	change(&workers.Machine)
	s.cluster.Spec.Workers = append(s.cluster.Spec.Workers, workers)
}

func TestCheckReportsEverythingAtOnce(t *testing.T) {
	s := newSite(t)
	wantChecks(t, s.driver.Check(t.Context(), s.cluster))
	s.addTemplate("ubuntu-kube-v1.32.1", "", false)
	s.addTemplate("mystery", "", false)
	s.addWorkers("missing", func(m *v1alpha1.Machine) {
		m.VSphere = &v1alpha1.VSphereMachine{Template: "no", StoragePolicy: "no", Tags: []string{"urn:vmomi:InventoryServiceTag:no:GLOBAL"},
			VSpherePlacement: v1alpha1.VSpherePlacement{ResourcePool: "no", Datastore: "no", Folder: "no", Networks: []string{"no"}}}
	})
	s.addWorkers("also-missing", func(m *v1alpha1.Machine) { m.VSphere.Datastore = "no" })
	s.addWorkers("ambiguous", func(m *v1alpha1.Machine) { m.VSphere.ResourcePool = "*/Resources" })
	s.addWorkers("old", func(m *v1alpha1.Machine) { m.VSphere.Template = "ubuntu-kube-v1.32.1" })
	s.addWorkers("unknown", func(m *v1alpha1.Machine) { m.VSphere.UpgradeTemplates = map[string]string{"1.33": "mystery"} })
	s.addWorkers("small", func(m *v1alpha1.Machine) {
		m.Memory, m.Disk = new(resource.MustParse("1Gi")), new(resource.MustParse("10Gi"))
	})
	s.addWorkers("linked", func(m *v1alpha1.Machine) { m.VSphere.CloneMode = v1alpha1.CloneLinked })
	s.addWorkers("wide", func(m *v1alpha1.Machine) { m.CPUs = 64 })
	s.cluster.Spec.ControlPlane.Count = new(int32(3))
	s.denied = []string{"Resource.AssignVMToPool", "VirtualMachine.Interact.PowerOn", "Host.Inventory.EditCluster"}

	findings := s.driver.Check(t.Context(), s.cluster)
	wantChecks(t, findings, "template", "storage-policy", "tag", "resource-pool", "datastore", "folder", "network",
		"resource-pool", "template-version", "template-version", "minimum-size", "minimum-size", "template-disk",
		"clone-mode", "capacity", "privileges", "privileges", "anti-affinity")
	for _, part := range []string{
		"could be any of /DC0/host/DC0_C0/Resources, /DC0/host/DC0_C1/Resources",
		"holds Kubernetes 1.32.1, not 1.34",
		"on /DC0/vm, slipway lacks VirtualMachine.Interact.PowerOn\n",
	} {
		if !strings.Contains(findings.Error(), part) {
			t.Errorf("%q is not in: %v", part, findings)
		}
	}
	for call := range s.calls {
		if strings.HasSuffix(call, "_Task") {
			t.Errorf("Check called %s", call)
		}
	}
}

func TestCheckCountsOnlyMachinesYetToBeMade(t *testing.T) {
	s := newSite(t)
	s.cluster.Spec.ControlPlane.Count = new(int32(3))
	s.ensure(s.request("a"))
	s.ensure(s.request("b"))
	edit(s, must.Value(s.finder.Datastore(t.Context(), "LocalDS_0")).Reference(), func(store *simulator.Datastore) { store.Summary.FreeSpace = 30 * gib })
	edit(s, *s.inspect(s.vmOf("a")).ResourcePool, func(pool *simulator.ResourcePool) { pool.Runtime.Memory.OverallUsage = 246 * gib })
	wantChecks(t, s.driver.Check(t.Context(), s.cluster))
	s.addWorkers("md-0", func(*v1alpha1.Machine) {})
	wantChecks(t, s.driver.Check(t.Context(), s.cluster), "capacity", "capacity")
}

func TestCheckOfFailureDomains(t *testing.T) {
	s := newSite(t)
	s.provider.FailureDomains = []v1alpha1.VSphereFailureDomain{
		{Name: "missing", ComputeCluster: "no"},
		{Name: "foreign-pool", ComputeCluster: "DC0_C0", VSpherePlacement: v1alpha1.VSpherePlacement{ResourcePool: "DC0_C1_RP1"}},
		{Name: "cut-off", ComputeCluster: "DC0_C1"},
	}
	edit(s, must.Value(s.finder.ClusterComputeResource(t.Context(), "DC0_C1")).Reference(), func(cluster *simulator.ClusterComputeResource) {
		cluster.Network, cluster.Datastore = []types.ManagedObjectReference{}, nil
	})
	wantChecks(t, New(s.provider, driverLogin).Check(t.Context(), s.cluster), "compute-cluster", "resource-pool", "network", "datastore")
}

func TestCheckWithoutAnInventoryStillJudgesSizes(t *testing.T) {
	s := newSite(t)
	s.cluster.Spec.ControlPlane.Machine.Memory = new(resource.MustParse("1Gi"))
	s.provider.Datacenter = "no"
	wantChecks(t, New(s.provider, driverLogin).Check(t.Context(), s.cluster), "datacenter", "minimum-size")
	s.front.Close()
	wantChecks(t, s.driver.Check(t.Context(), s.cluster), "connection", "minimum-size")
}

package vsphere

import (
	"context"
	"net/http/httptest"
	"net/url"
	"os"
	"sync"
	"testing"

	"github.com/vmware/govmomi"
	"github.com/vmware/govmomi/find"
	"github.com/vmware/govmomi/object"
	_ "github.com/vmware/govmomi/pbm/simulator"
	"github.com/vmware/govmomi/simulator"
	_ "github.com/vmware/govmomi/vapi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/driver/drivertest"
	"slipway.dev/slipway/internal/spec"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/must"
)

func TestMain(m *testing.M) { os.Exit(testkit.RunIsolated(m, nil)) }

var (
	driverLogin = driver.Login{Username: "slipway", Password: "correct-horse"}
	adminLogin  = url.UserPassword("admin", "battery-staple")
)

// site is a simulated vCenter with two compute clusters of three hosts, two
// datastores, and the template "ubuntu", which has a disk of 20Gi.
type site struct {
	*testing.T
	model *simulator.Model
	// front is what drivers talk to. The admin goes past it.
	front    *httptest.Server
	admin    *govmomi.Client
	finder   *find.Finder
	provider *v1alpha1.VSphereProvider
	driver   *Driver
	cluster  *v1alpha1.Cluster
	owner    driver.Owner

	// cloning hides the steps that make up the start of a clone.
	cloning sync.RWMutex
	mu      sync.Mutex
	script
}

func newSite(t *testing.T) *site {
	s := &site{T: t, model: simulator.VPX()}
	s.calls, s.taskFaults = map[string]int{}, map[string]types.BaseMethodFault{}
	s.model.Host, s.model.Cluster, s.model.Pool, s.model.Datastore, s.model.Machine, s.model.Autostart = 0, 2, 1, 2, 1, false
	s.must(s.model.Create())
	t.Cleanup(s.model.Remove)
	s.model.Service.Listen, s.model.Service.RegisterEndpoints = &url.URL{Host: "127.0.0.1:0", User: adminLogin}, true
	s.model.Map().SessionManager().ValidLogin = func(login *types.Login) bool {
		return login.UserName == adminLogin.Username() || driverLogin == driver.Login{Username: login.UserName, Password: login.Password}
	}
	s.model.Map().Handler = s.handle
	back := s.model.Service.NewServer()
	t.Cleanup(back.Close)
	s.front = httptest.NewTLSServer(s)
	t.Cleanup(s.front.Close)

	s.admin = must.Value(govmomi.NewClient(t.Context(), back.URL, true))
	s.finder = find.NewFinder(s.admin.Client)
	s.finder.SetDatacenter(must.Value(s.finder.Datacenter(t.Context(), "DC0")))
	for _, pool := range s.model.Map().All("ResourcePool") {
		edit(s, pool.Reference(), func(pool *simulator.ResourcePool) { pool.Runtime.Memory.MaxUsage = 256 * gib })
	}
	s.addTemplate("ubuntu", "Ubuntu 24.04 and Kubernetes v1.34.3", false)

	s.provider = &v1alpha1.VSphereProvider{Server: s.front.Listener.Addr().String(), Datacenter: "DC0", Thumbprint: soap.ThumbprintSHA256(s.front.Certificate())}
	s.driver, s.cluster = New(s.provider, driverLogin), drivertest.NewCluster("demo")
	s.adapt(s.cluster)
	s.owner = driver.OwnerOf(s.cluster)
	return s
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) wait(task *object.Task, err error) types.AnyType {
	return must.Value(must.Value(task, err).WaitForResult(context.Background())).Result
}

// edit changes what no call of the API can.
func edit[T mo.Reference](s *site, ref reference, change func(T)) {
	registry := s.model.Map()
	registry.WithLock(&simulator.Context{Map: registry}, ref, func() { change(registry.Get(ref).(T)) })
}

func (s *site) vm(name string) *object.VirtualMachine {
	return must.Value(s.finder.VirtualMachine(s.Context(), name))
}

func (s *site) inspect(vm *object.VirtualMachine) (raw mo.VirtualMachine) {
	s.Helper()
	s.must(vm.Properties(s.Context(), vm.Reference(), nil, &raw))
	return raw
}

func (s *site) vmOf(machine string) *object.VirtualMachine { return s.vm(vmName(s.owner, machine)) }

func (s *site) settingsOf(machine string) settings {
	return settingsOf(s.inspect(s.vmOf(machine)).Config.ExtraConfig)
}

func (s *site) vmCount() int { return len(s.model.Map().All("VirtualMachine")) }

// addVM makes a VM that is not Slipway's.
func (s *site) addVM(name string, config types.VirtualMachineConfigSpec) *object.VirtualMachine {
	root := must.Value(s.finder.Folder(s.Context(), "/DC0/vm"))
	vm := object.NewVirtualMachine(s.admin.Client, s.wait(s.vm("DC0_C0_*_VM0").Clone(s.Context(), root, name, types.VirtualMachineCloneSpec{})).(reference))
	s.wait(vm.Reconfigure(s.Context(), config))
	return vm
}

func (s *site) addTemplate(name, notes string, snapshot bool) *object.VirtualMachine {
	grow := growDisk(s.inspect(s.vm("DC0_C0_*_VM0")).Config, 20*gib)
	vm := s.addVM(name, types.VirtualMachineConfigSpec{Annotation: notes})
	grow[0].GetVirtualDeviceConfigSpec().Device.GetVirtualDevice().Backing = disksOf(s.inspect(vm).Config)[0].Backing
	s.wait(vm.Reconfigure(s.Context(), types.VirtualMachineConfigSpec{DeviceChange: grow}))
	if snapshot {
		s.wait(vm.CreateSnapshot(s.Context(), "root", "", false, false))
	}
	s.must(vm.MarkAsTemplate(s.Context()))
	return vm
}

func (s *site) adapt(cluster *v1alpha1.Cluster) {
	cluster.Spec = v1alpha1.ClusterSpec{KubernetesVersion: "1.34", Provider: v1alpha1.Provider{VSphere: s.provider}}
	cluster.Spec.ControlPlane.Machine.VSphere = &v1alpha1.VSphereMachine{Template: "ubuntu", VSpherePlacement: v1alpha1.VSpherePlacement{
		ResourcePool: "DC0_C0/Resources", Datastore: "LocalDS_0", Networks: []string{"VM Network"},
	}}
	spec.Default(cluster)
}

func request(_ testing.TB, cluster *v1alpha1.Cluster, name string) driver.Machine {
	return driver.Machine{
		Owner: driver.OwnerOf(cluster), Name: name, BootData: []byte("#cloud-config\n# a secret\n"),
		Spec: v1alpha1.SlipwayMachineSpec{Group: v1alpha1.ControlPlaneGroup, KubernetesVersion: "1.34.3", Machine: *cluster.Spec.ControlPlane.Machine.DeepCopy()},
	}
}

func (s *site) request(name string) driver.Machine { return request(s, s.cluster, name) }

func (s *site) ensure(machine driver.Machine) driver.Instance {
	s.Helper()
	instance, err := s.driver.Ensure(s.Context(), machine)
	s.must(err)
	return instance
}

func (s *site) list() []driver.Instance {
	s.Helper()
	instances, err := s.driver.List(s.Context(), s.owner)
	s.must(err)
	return instances
}

// rules returns a compute cluster's anti-affinity rules, with their members' names.
func (s *site) rules(cluster string) map[string][]string {
	rules := map[string][]string{}
	for _, info := range must.Value(must.Value(s.finder.ClusterComputeResource(s.Context(), cluster)).Configuration(s.Context())).Rule {
		rule := info.(*types.ClusterAntiAffinityRuleSpec)
		for _, ref := range rule.Vm {
			rules[rule.Name] = append(rules[rule.Name], settingsOf(s.inspect(object.NewVirtualMachine(s.admin.Client, ref)).Config.ExtraConfig)[machineKey])
		}
	}
	return rules
}

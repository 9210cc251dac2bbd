//go:build linux

package e2e

import (
	"context"
	"crypto/rand"
	"encoding/pem"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/components"
	"slipway.dev/slipway/internal/inventory"
	"slipway.dev/slipway/internal/plan"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/must"
	vmlab "slipway.dev/slipway/test/lab"
)

// TestVSphereCluster makes a self-managed cluster from an EKS Anywhere file, which then makes a VM itself.
func TestVSphereCluster(t *testing.T) {
	d := newDatacenter(t, vmlab.VSphere, "prod")
	d.wanted.Workers.Subnet = 1

	d.step("preflight has every finding at once, and makes nothing", func(t *testing.T, d datacenter) {
		d.fails(1, []string{"create", "cluster", "-f", d.eksa()}, "credentials:", "SLIPWAY_VSPHERE_USERNAME", "EKSA_VSPHERE_PASSWORD")
		d.with("EKSA_VSPHERE_USERNAME=slipway").fails(2, []string{"create", "cluster", "-f", d.eksa()}, "EKSA_VSPHERE_PASSWORD is not")

		cluster := d.wanted.Object()
		cluster.Spec.ControlPlane.Endpoint = vmlab.VCenterAddress.String()
		cluster.Spec.ControlPlane.Machine.VSphere.Template = vmlab.TemplateName(vmlab.Older, 0)
		cluster.Spec.Workers[0].Machine.VSphere.Datastore = "missing"
		create := []string{"create", "cluster", "-f", d.object(cluster)}
		d.loggedIn().fails(1, create, "3 problems", "endpoint: something already answers", "template-version:", "datastore:")
		d.loggedIn().fails(1, append(create, "--skip-checks", "endpoint,datastore"), "skipping the check endpoint", "found a problem")
		must.Equal(t, "the inventory", d.sim.Inventory(d.platform), d.empty)
	})

	var created result
	d.step("create", func(t *testing.T, d datacenter) {
		created = d.loggedIn().must("create", "cluster", "-f", d.eksa())
		d.settled()
		d.checkVersion(vmlab.Newer)
		must.Equal(t, "the plan of the same file, with no login", d.plan(d.eksa()).Empty(), true)
	})

	d.step("SSH with the key that was made", func(t *testing.T, d datacenter) {
		for _, machine := range d.machines("prod") {
			must.Equal(t, "who sudo is on "+machine.Name, d.ssh(created.stdout, machine.Address, "sudo id -un; hostname"), "root\n"+machine.Name+"\n")
		}
	})

	d.step("the pod network crosses subnets", func(_ *testing.T, d datacenter) { d.checkPodNetwork() })

	d.step("it makes a VM itself, with a new password", func(t *testing.T, d datacenter) {
		before, old := d.machines("prod").Names(), d.sim.Login(d.platform).Password
		must.Succeed(t, d.sim.SetPassword(t.Context(), d.platform, "marker-"+rand.Text()))
		d.wanted.Workers.Count++
		d.fails(1, []string{"apply", "-f", d.eksa()}, "credentials:")
		must.Contain(t, d.loggedIn().must("apply", "-f", d.eksa()).stdout, "Secret prod-credentials")
		must.Equal(t, "the machines that are new", len(slices.DeleteFunc(d.settled().Names(), func(name string) bool { return slices.Contains(before, name) })), 1)

		d.must("generate", "support-bundle", "--cluster", "prod", "-o", "support.tar.gz")
		files := testkit.Unpack(t, filepath.Join(d.dir, "support.tar.gz"))
		must.Contain(t, fmt.Sprint(files), "slipway-init")
		for name, content := range files {
			if strings.Contains(content, old) || strings.Contains(content, d.sim.Login(d.platform).Password) {
				t.Errorf("%s holds a password", name)
			}
		}
	})

	d.deleteAll()
}

// TestNutanixCluster makes a cluster with external etcd and static addresses, and deletes it with no state.
func TestNutanixCluster(t *testing.T) {
	d := newDatacenter(t, vmlab.Nutanix, "edge")
	d.wanted.Management.Mode, d.wanted.StaticPool, d.wanted.Etcd.Count = v1alpha1.ManagementEmbedded, true, 1

	d.step("boot data that would not fit is refused beforehand", func(t *testing.T, d datacenter) {
		cluster, noise := d.wanted.Object(), make([]byte, 12000)
		rand.Read(noise)
		cluster.Spec.ContainerdPatches = []string{fmt.Sprintf("noise = '''%s'''", pem.EncodeToMemory(&pem.Block{Type: "NOISE", Bytes: noise}))}
		d.loggedIn().fails(1, []string{"create", "cluster", "-f", d.object(cluster)}, "boot-data: for the group control-plane", "at most 24000")
		must.Equal(t, "the inventory", d.sim.Inventory(d.platform), d.empty)
	})

	d.step("a killed create finishes", func(_ *testing.T, d datacenter) {
		d = d.with(d.sim.Env()...)
		create := d.start("create", "cluster", "-f", d.native())
		create.awaitOutput("Booting")
		create.signal(syscall.SIGKILL)
		d.must("create", "cluster", "-f", d.native())
		d.checkAddresses(d.settled())
	})

	d.step("with the state gone, the file finds the VMs, and only their ID deletes them", func(t *testing.T, d datacenter) {
		id, remove := d.id("edge"), []string{"delete", "cluster", "-f", d.native(), "--yes"}
		must.Succeed(t, os.RemoveAll(d.home()))
		must.Contain(t, d.loggedIn().must(remove...).stderr, "is on nutanix", "--id "+id)
		must.Equal(t, "the number of VMs", len(d.sim.VMs()), 3)
		d.loggedIn().must(append(remove, "--id", id)...)
		must.Equal(t, "the inventory", d.sim.Inventory(d.platform), d.empty)
	})
}

func TestVSphereLifecycle(t *testing.T) { testLifecycle(t, vmlab.VSphere) }
func TestNutanixLifecycle(t *testing.T) { testLifecycle(t, vmlab.Nutanix) }

// testLifecycle takes a self-managed cluster from an EKS Anywhere file through its life.
func testLifecycle(t *testing.T, platform vmlab.Platform) {
	testkit.OnlyFull(t)
	for _, external := range []bool{false, true} {
		t.Run(map[bool]string{false: "stacked", true: "external"}[external], func(t *testing.T) {
			d := newDatacenter(t, platform, "prod")
			write := datacenter.eksa
			if d.wanted.Version = vmlab.Older; external {
				d.wanted.Etcd.Count, d.wanted.StaticPool = 1, true
				if platform == vmlab.Nutanix {
					write = datacenter.native // EKS Anywhere has no pools there.
				}
			}
			var created result
			d.step("create", func(_ *testing.T, d datacenter) {
				created = d.loggedIn().must("create", "cluster", "-f", write(d))
				d.checkAddresses(d.settled())
			})
			d.step("scale", func(_ *testing.T, d datacenter) {
				d.wanted.Workers.Count = 2
				d.must("scale", "cluster", "prod", "--workers", "2")
				d.checkAddresses(d.settled())
				d.wanted.Workers.Count = 1
				d.must("apply", "-f", write(d), "--yes")
				d.settled()
			})
			d.step("upgrade", func(t *testing.T, d datacenter) {
				d.wanted.Version = vmlab.Newer
				d.must("upgrade", "cluster", "-f", write(d), "--yes")
				machines := d.settled()
				d.checkAddresses(machines)
				d.checkVersion(vmlab.Newer)
				must.Equal(t, "the first key, on a new machine", d.ssh(created.stdout, machines[0].Address, "hostname"), machines[0].Name+"\n")
			})
			d.deleteAll()
		})
	}
}

// TestNutanixReplacements changes one setting at a time, each time of another group.
func TestNutanixReplacements(t *testing.T) {
	testkit.OnlyFull(t)
	d := newDatacenter(t, vmlab.Nutanix, "prod")
	d.wanted.Etcd.Count = 1
	write := func(d datacenter) string { d.wanted.Management.Mode = v1alpha1.ManagementEmbedded; return d.native() }
	d.loggedIn().must("create", "cluster", "-f", write(d))
	groups := map[string]*vmlab.Group{v1alpha1.ControlPlaneGroup: &d.wanted.ControlPlane, v1alpha1.EtcdGroup: &d.wanted.Etcd, "md-0": &d.wanted.Workers}

	for _, change := range []struct {
		name, applyTo string
		edit          func(*vmlab.Group)
	}{
		{"memory", v1alpha1.ControlPlaneGroup, func(g *vmlab.Group) { g.MemoryGiB++ }},
		{"disk", v1alpha1.EtcdGroup, func(g *vmlab.Group) { g.DiskGiB++ }},
		{"sockets", "md-0", func(g *vmlab.Group) { g.Sockets++ }},
		{"cores", "md-0", func(g *vmlab.Group) { g.CoresPerSocket++ }},
		{"OS family", "md-0", func(g *vmlab.Group) { g.OSFamily = v1alpha1.OSRedHat }},
		{"image", "md-0", func(g *vmlab.Group) { g.Template++ }},
		{"cluster", "md-0", func(g *vmlab.Group) { g.Compute++ }},
		{"subnet", v1alpha1.EtcdGroup, func(g *vmlab.Group) { g.Subnet++ }},
		{"users", "md-0", func(g *vmlab.Group) { g.Users = []v1alpha1.User{{Name: "operator1"}} }},
	} {
		d.step(change.name, func(t *testing.T, d datacenter) {
			before := d.machines("prod")
			for name, group := range groups {
				was := *group
				change.edit(group)
				p := d.plan(write(d))
				must.Equal(t, "what a change of "+name+" would replace", p.Machines(plan.Replace), before.InGroup(name).Names())
				must.Equal(t, "the number of changes", len(p.Changes), 1)
				*group = was
			}
			change.edit(groups[change.applyTo])
			d.must("apply", "-f", write(d), "--yes")
			after := d.settled().Names()
			gone := slices.DeleteFunc(before.Names(), func(name string) bool { return slices.Contains(after, name) })
			must.Equal(t, "what was replaced", gone, before.InGroup(change.applyTo).Names())
		})
	}

	before := d.sim.Inventory(d.platform)
	d.must("apply", "-f", write(d), "--no-replace")
	must.Equal(t, "the VMs after an unchanged file", d.sim.Inventory(d.platform), before)
	d.deleteAll()
}

// TestVSphereFailover cuts the power of the virtual IP's holder.
func TestVSphereFailover(t *testing.T) {
	testkit.OnlyFull(t)
	d := newDatacenter(t, vmlab.VSphere, "prod")
	d.wanted.ControlPlane.Count, d.wanted.Workers.Count, d.wanted.Management.Mode = 3, 0, v1alpha1.ManagementEmbedded
	d.loggedIn().must("create", "cluster", "-f", d.native())
	holders := func() []vmlab.VM {
		return slices.DeleteFunc(d.sim.VMs(), func(vm vmlab.VM) bool { return !slices.Contains(vm.Addresses, d.wanted.Endpoint()) })
	}
	must.Equal(t, "the number of holders", len(holders()), 1)
	first, killed := holders()[0].Name, time.Now()
	must.Succeed(t, d.sim.Kill(t.Context(), first))

	testkit.Eventually(t, patience, func() error {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		config := d.config("prod")
		config.Dial = (&net.Dialer{}).DialContext // A connection to the dead machine must not be used again.
		return kubernetes.NewForConfigOrDie(config).CoreV1().RESTClient().Get().Resource("nodes").Do(ctx).Error()
	})
	t.Logf("The API answered again after %.1f s.", time.Since(killed).Seconds())
	if now := holders(); len(now) != 1 || now[0].Name == first {
		t.Fatalf("the address went from %s to %v", first, now)
	}

	must.Succeed(t, d.sim.PowerOn(t.Context(), first))
	d.must("start", "cluster", "prod")
	d.settled()
	must.Equal(t, "the number of holders", len(holders()), 1)
	d.deleteAll()
}

// TestVSphereManagement runs the commands for a management cluster on VMs, with a workload cluster on the other platform.
func TestVSphereManagement(t *testing.T) {
	testkit.OnlyFull(t)
	d := newDatacenter(t, vmlab.VSphere, "hub")
	d.wanted.Workers.Count, d.wanted.StaticPool = 0, true
	d.loggedIn().must("create", "cluster", "-f", d.native())
	web := d.sim.NewCluster(vmlab.Nutanix, "web")
	web.StaticPool, web.Management.Cluster = true, "hub"
	workload := func(d datacenter) datacenter { d.wanted = &web; return d }
	t.Cleanup(func() { d.run("delete", "cluster", "--all", "-A", "--yes") })

	d.step("kubectl alone makes a workload cluster, whose login comes later", func(_ *testing.T, d datacenter) {
		d.kubectl("hub", "create", "namespace", "team")
		d.kubectl("hub", "apply", "-n", "team", "-f", workload(d).native())
		d.kubectlUntil("hub", "waiting for the Secret web-credentials", "get", "swc", "web", "-n", "team", "-o", "yaml")
		login := d.sim.Login(vmlab.Nutanix)
		d.kubectl("hub", "create", "secret", "generic", "web-credentials", "-n", "team",
			"--from-file=username="+d.file("username", login.Username+"\n"), "--from-file=password="+d.file("password", login.Password))
		d.awaitWorkload()
		d.fails(1, kubectlArgs("hub", "apply", "-f", workload(d).native()), "another cluster's virtual IP")
		d.fails(1, kubectlArgs("hub", "apply", "-f", d.spec("small", " {}")), "runs on vsphere")
	})

	d.step("addresses survive a move", func(t *testing.T, d datacenter) {
		d.must("move", "web", "-n", "team", "--to", "embedded")
		d.must("scale", "cluster", "web", "-n", "team", "--workers", "2")
		d.must("move", "web", "-n", "team", "--to", "hub")
		d.must("scale", "cluster", "web", "-n", "team", "--workers", "3")
		addresses := strings.Fields(d.kubectl("hub", "get", "swm", "-n", "team", "-o", "jsonpath={..addresses..address}"))
		var want []string
		for address, _ := web.Pool(0); len(want) < 4; address = address.Next() {
			want = append(want, address.String())
		}
		must.Equal(t, "the addresses", slices.Sorted(slices.Values(addresses)), want)
	})

	d.step("its namespace takes the VMs with it", func(t *testing.T, d datacenter) {
		d.kubectl("hub", "delete", "namespace", "team", "--timeout=3m")
		must.Equal(t, "Nutanix's VMs", d.sim.Inventory(vmlab.Nutanix), nil)
		d.must("delete", "cluster", "web", "-n", "team", "--yes")
	})

	d.step("a second administrator upgrades the manager, which replaces no machine", func(t *testing.T, d datacenter) {
		before, second := d.sim.Inventory(d.platform), newLab(t)
		second.file("kubeconfig", d.must("get", "kubeconfig", "hub").stdout)
		second.withVersion("v99.0.0").must("upgrade", "management-components")
		must.Equal(t, "the manager's version", d.cluster("hub").Status.ManagementComponentsVersion, "v99.0.0")
		must.Equal(t, "the inventory", d.sim.Inventory(d.platform), before)
	})

	d.step("stop and start", func(t *testing.T, d datacenter) {
		d.must("stop", "cluster", "hub")
		must.Equal(t, "the phase", d.cluster("hub").Status.Phase, v1alpha1.ClusterStopped)
		d.must("start", "cluster", "hub")
		d.settled()
	})

	d.step("renewed certificates", func(_ *testing.T, d datacenter) {
		d.must("renew", "certificates", "hub")
		d.settled()
	})

	d.step("a restore, after the password has changed", func(t *testing.T, d datacenter) {
		d.kubectl("hub", "create", "configmap", "kept")
		d.must("backup", "hub", "-o", "hub.backup")
		must.Succeed(t, d.sim.SetPassword(t.Context(), d.platform, rand.Text()))
		d.loggedIn().must("restore", "hub.backup", "--yes")
		d.settled()
		d.kubectl("hub", "get", "configmap", "kept")
	})

	d.deleteAll()
}

func (d datacenter) object(cluster *v1alpha1.Cluster) string {
	text, err := yaml.Marshal(cluster)
	must.Succeed(d.t, err)
	return d.file("edited.yaml", string(text))
}

// ssh logs in as create has said to, and runs a command.
func (d datacenter) ssh(said, address, command string) string {
	d.t.Helper()
	how := regexp.MustCompile(`ssh -i (\S+) (\S+)@`).FindStringSubmatch(said)
	if how == nil {
		d.t.Fatalf("nothing says how to log in:\n%s", said)
	}
	key, err := os.ReadFile(how[1])
	must.Succeed(d.t, err)
	signer, err := ssh.ParsePrivateKey(key)
	must.Succeed(d.t, err)
	client, err := ssh.Dial("tcp", net.JoinHostPort(address, "22"), &ssh.ClientConfig{
		User: how[2], Auth: []ssh.AuthMethod{ssh.PublicKeys(signer)}, HostKeyCallback: ssh.InsecureIgnoreHostKey(), Timeout: patience,
	})
	must.Succeed(d.t, err)
	defer client.Close()
	session, err := client.NewSession()
	must.Succeed(d.t, err)
	output, err := session.CombinedOutput(command)
	must.Succeed(d.t, err)
	return string(output)
}

// checkAddresses checks that each VM has the address that Slipway reports, and that this is from the pool if there is one.
func (d datacenter) checkAddresses(machines inventory.Machines) {
	d.t.Helper()
	first, last := d.wanted.Pool(0)
	for _, machine := range machines {
		vm, err := d.sim.VM(machine.Name)
		must.Succeed(d.t, err)
		address, err := netip.ParseAddr(machine.Address)
		must.Succeed(d.t, err)
		must.Equal(d.t, "the addresses of "+machine.Name, fmt.Sprint(slices.DeleteFunc(vm.Addresses, func(a netip.Addr) bool { return a == d.wanted.Endpoint() })),
			fmt.Sprint([]netip.Addr{address}))
		must.Equal(d.t, "whether "+machine.Address+" is in the pool", !address.Less(first) && !last.Less(address), d.wanted.StaticPool)
	}
}

// checkPodNetwork has each node ask a pod on the control plane for its health.
func (d datacenter) checkPodNetwork() {
	d.t.Helper()
	pod := strings.Fields(d.kubectl(d.wanted.Name, "get", "pods", "-n", components.Namespace, "-o", "jsonpath={.items[*].status.podIP}"))[0]
	for _, machine := range d.machines(d.wanted.Name) {
		must.Equal(d.t, "what a pod tells "+machine.Name, d.inVM(machine.Name, "curl", "--silent", "--show-error", "--max-time", "20", "http://"+pod+":8081/healthz"), "ok")
	}
}

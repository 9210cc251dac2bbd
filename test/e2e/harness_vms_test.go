//go:build linux

package e2e

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"slipway.dev/slipway/internal/inventory"
	"slipway.dev/slipway/internal/testkit/must"
	vmlab "slipway.dev/slipway/test/lab"
)

// datacenter is a user's computer beside a simulated vSphere or Nutanix, and one cluster's file.
type datacenter struct {
	*lab

	sim      *vmlab.Lab
	platform vmlab.Platform
	wanted   *vmlab.Cluster
	// empty is the inventory before anything was made.
	empty []string
}

func newDatacenter(t *testing.T, platform vmlab.Platform, name string) datacenter {
	sim := vmlab.New(t)
	d := datacenter{lab: newLab(t), sim: sim, platform: platform, wanted: new(sim.NewCluster(platform, name)), empty: sim.Inventory(platform)}
	t.Cleanup(func() {
		for _, vm := range sim.VMs() {
			if t.Failed() && vm.On {
				logs, _ := sim.Exec(context.Background(), vm.Name, "sh", "-c", "tail -n 15 /var/log/slipway*.log /var/log/boot*.log /var/log/virtual-ip.log; true")
				t.Logf("%s:\n%s\n%s", vm.Name, sim.Logs(context.Background(), vm.Name), logs)
			}
		}
	})
	return d
}

func (d datacenter) step(name string, test func(t *testing.T, d datacenter)) {
	d.t.Helper()
	d.lab.step(name, func(t *testing.T, l *lab) {
		d.lab = l
		test(t, d)
	})
}

// with returns the same computer with more variables.
func (d datacenter) with(env ...string) datacenter {
	d.lab = d.in(d.t)
	d.env = slices.Concat(d.env, env)
	return d
}

// loggedIn returns the same computer with the present login in EKS Anywhere's variables.
func (d datacenter) loggedIn() datacenter { return d.with(d.sim.EKSAEnv()...) }

// eksa writes the wanted cluster as an EKS Anywhere file, and returns its path.
func (d datacenter) eksa() string {
	d.t.Helper()
	text, err := d.wanted.EKSA()
	must.Succeed(d.t, err)
	return d.file(d.wanted.Name+".yaml", text)
}

// native is eksa in Slipway's own format.
func (d datacenter) native() string {
	d.t.Helper()
	text, err := d.wanted.Native()
	must.Succeed(d.t, err)
	return d.file(d.wanted.Name+".yaml", text)
}

// settled checks that the Nodes are Ready, and that the platform has a VM for each machine and no other.
func (d datacenter) settled() inventory.Machines {
	d.t.Helper()
	d.readyNodes(d.wanted.Name, int(d.wanted.ControlPlane.Count+d.wanted.Workers.Count))
	machines := d.machines(d.wanted.Name)
	var hosts []string
	for _, vm := range d.sim.VMs() {
		if strings.HasPrefix(vm.Hostname, d.wanted.Name+"-") {
			hosts = append(hosts, vm.Hostname)
		}
	}
	must.Equal(d.t, "the VMs", slices.Sorted(slices.Values(hosts)), slices.Sorted(slices.Values(machines.Names())))
	return machines
}

func (d datacenter) inVM(machine string, command ...string) string {
	d.t.Helper()
	output, err := d.sim.Exec(d.t.Context(), machine, command...)
	must.Succeed(d.t, err)
	return output
}

// deleteAll deletes the cluster with nothing but its name, which must leave the platform as it was.
func (d datacenter) deleteAll() {
	d.t.Helper()
	d.must("delete", "cluster", d.wanted.Name, "--yes")
	must.Equal(d.t, "the inventory", d.sim.Inventory(d.platform), d.empty)
	must.Equal(d.t, "the clusters that are left", strings.Contains(d.must("get", "clusters").stdout, d.wanted.Name), false)
}

func (d datacenter) checkVersion(want fmt.Stringer) {
	d.t.Helper()
	for name, node := range d.readyNodes(d.wanted.Name, int(d.wanted.ControlPlane.Count+d.wanted.Workers.Count)) {
		must.Equal(d.t, "the kubelet of "+name, node.Status.NodeInfo.KubeletVersion, fmt.Sprint("v", want))
	}
	must.Equal(d.t, "the cluster's version", d.cluster(d.wanted.Name).Status.KubernetesVersion, want.String())
}

package nutanix

import (
	"maps"
	"slices"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/driver/vmgroup"
	"slipway.dev/slipway/internal/preflight"
)

// demand is what a spec asks of one Prism Element cluster.
type demand struct {
	element element
	groups  []vmgroup.Group
	memory  int64
	gpus    []v1alpha1.NutanixGPU
	// profiles are the GPUs that it has, if any are wanted.
	profiles []gpuProfile
}

func (d *demand) add(g vmgroup.Group, machines int, profiles []gpuProfile) {
	if machines == 0 {
		return
	}
	d.groups = append(d.groups, g)
	d.memory += int64(machines) * wholeMiB(g.Machine.Memory)
	for _, want := range nutanixOf(g.Machine).GPUs {
		if hasGPU(profiles, want) { // One that it lacks altogether is another finding.
			d.gpus, d.profiles = append(d.gpus, slices.Repeat([]v1alpha1.NutanixGPU{want}, machines)...), profiles
		}
	}
}

// judgeCapacity finds what cannot fit. CPUs are shared and disks are thin, so
// neither is summed. The hypervisor's own memory is unknown, so a pass is no promise.
func judgeCapacity(wanted demand, hosts []host, vms []vm, owner driver.Owner) (f preflight.Findings) {
	name := wanted.element.Name
	var free int64
	for _, host := range hosts {
		free += host.MemoryBytes
	}
	var ours []string
	for _, vm := range vms {
		if m, ok := asMachine(vm); ok && m.mark.owner() == owner {
			ours = append(ours, vm.ExtID)
		} else if vm.PowerState == powerOn {
			free -= vm.MemorySizeBytes
		}
	}
	if len(hosts) == 0 {
		f.Addf(checkPrivileges, "give the account a role that allows it", "the account sees no host of the cluster %q", name)
		return f
	}
	for _, g := range wanted.groups {
		cpus, memory := int64(g.Machine.CPUs), wholeMiB(g.Machine.Memory)
		if !slices.ContainsFunc(hosts, func(h host) bool { return h.Threads >= cpus && h.MemoryBytes >= memory }) {
			f.Addf(checkCapacity, "use more and smaller machines", "no host of the cluster %q can hold a machine of %s, with %d CPUs and %s", name, g.Name, cpus, inGiB(memory))
		}
	}
	if wanted.memory > max(free, 0) {
		f.Addf(checkCapacity, "use fewer or smaller machines, or stop other VMs",
			"the machines need %s of memory in the cluster %q, where other VMs leave %s", inGiB(wanted.memory), name, inGiB(max(free, 0)))
	}
	_, lacking := pickGPUs(wanted.profiles, wanted.gpus, ours)
	short := map[string]int{}
	for _, want := range lacking {
		short[describeGPU(want)]++
	}
	for _, gpu := range slices.Sorted(maps.Keys(short)) {
		f.Addf(checkCapacity, "use fewer GPUs, or stop a VM that holds one", "the cluster %q has %d too few free GPUs %s", name, short[gpu], gpu)
	}
	return f
}

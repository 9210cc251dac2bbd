package local

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/driver/local/hostnet"
	"slipway.dev/slipway/internal/preflight"
)

// What a cluster really uses, which is far below its machines' limits.
const (
	mib = 1 << 20

	controlPlaneMemory = 700 * mib
	otherMachineMemory = 250 * mib
	managementMemory   = 500 * mib
	baseDisk           = 1536 * mib
	machineDisk        = 256 * mib

	// Inotify's limits are per user, and every node runs as root.
	hostInotifyInstances, nodeInotifyInstances = 32, 24
	nodeInotifyWatches                         = 2048

	subnetRemedy  = "set spec.provider.local.subnet to a free range"
	apiPortRemedy = "make the program that listens on port 6443 of every address use one address, or stop it"
)

// hostFacts is what Check learns of this computer. An amount that could not be read is negative.
type hostFacts struct {
	root bool
	// withheld is why root cannot make namespaces, if it cannot.
	withheld                                              error
	missingNamespaces, missingModules, missingControllers []string

	dir, fileSystem           string
	noExec                    bool
	freeDisk, availableMemory int64

	inotifyInstances, inotifyWatches int64

	claims []hostnet.Claim
	// busyPorts are the spec's ports that cannot be opened.
	busyPorts []busyPort
	// apiPortTaken means that a program listens on apiPort of every address, a new bridge's included.
	apiPortTaken bool

	// What the cluster already has.
	hasNetwork bool
	instances  []driver.Instance
}

type busyPort struct {
	port
	err error
}

func wantedSubnet(spec *v1alpha1.ClusterSpec) string {
	if spec.Provider.Local == nil {
		return ""
	}
	return spec.Provider.Local.Subnet
}

// judge decides what stands between a host and a spec.
func judge(spec *v1alpha1.ClusterSpec, host hostFacts) preflight.Findings {
	return preflight.Findings(slices.Concat(judgeSystem(host), judgeRoom(spec, host), judgeNetwork(spec, host)))
}

type findings preflight.Findings

func (f *findings) add(check, remedy, problem string, args ...any) {
	*f = append(*f, preflight.Finding{Check: check, Problem: fmt.Sprintf(problem, args...), Remedy: remedy})
}

func judgeSystem(host hostFacts) (f findings) {
	if !host.root {
		f.add("root", "run the command with sudo", "the local provider makes containers, which needs root")
	}
	if host.withheld != nil {
		f.add("root", "run Slipway on the host, or in a privileged container", "root may not make namespaces and mounts here: %v", host.withheld)
	}
	if len(host.missingNamespaces) > 0 {
		f.add("kernel", "boot a kernel built with them, as every distribution's is", "the kernel lacks these namespaces: %s", strings.Join(host.missingNamespaces, ", "))
	}
	if modules := host.missingModules; len(modules) > 0 {
		f.add("kernel", "run `modprobe -a "+strings.Join(modules, " ")+"`; after a kernel upgrade, reboot first", "the kernel lacks %s", strings.Join(modules, ", "))
	}
	if controllers := host.missingControllers; len(controllers) > 0 {
		f.add("cgroups", "add cgroup_enable="+strings.Join(controllers, " cgroup_enable=")+" to the kernel's command line, and reboot",
			"these cgroup controllers are not available under /sys/fs/cgroup: %s", strings.Join(controllers, ", "))
	}
	const moveHome = "set SLIPWAY_HOME to a folder on ext4, xfs or btrfs, mounted without noexec"
	noUpperLayer := []string{"overlay", "aufs", "nfs", "nfs4", "cifs", "smb3", "9p", "virtiofs", "vboxsf", "ecryptfs", "vfat", "exfat", "ntfs", "ntfs3"}
	if slices.Contains(noUpperLayer, host.fileSystem) || strings.HasPrefix(host.fileSystem, "fuse") {
		f.add("file system", moveHome, "%s is on %s, which cannot hold the writable layer of an overlay", host.dir, host.fileSystem)
	} else if host.noExec {
		f.add("file system", moveHome, "%s is mounted noexec, and machines run programs from it", host.dir)
	}
	return f
}

// machineCounts returns how many machines each group wants.
func machineCounts(spec *v1alpha1.ClusterSpec) (counts map[string]int64, total int64) {
	counts = map[string]int64{}
	add := func(group string, count *int32) {
		if count != nil {
			counts[group] += int64(*count)
			total += int64(*count)
		}
	}
	add(v1alpha1.ControlPlaneGroup, spec.ControlPlane.Count)
	if spec.Etcd != nil {
		add(v1alpha1.EtcdGroup, spec.Etcd.Count)
	}
	for _, workers := range spec.Workers {
		add(workers.Name, workers.Count)
	}
	return counts, total
}

func judgeRoom(spec *v1alpha1.ClusterSpec, host hostFacts) (f findings) {
	toStart, total := machineCounts(spec)
	nodes := total - toStart[v1alpha1.EtcdGroup]
	disk, memory := max(0, total-int64(len(host.instances)))*machineDisk, int64(0)
	if len(host.instances) == 0 {
		disk, memory = disk+baseDisk, managementMemory
	}
	for _, instance := range host.instances {
		if instance.Running {
			toStart[instance.Group]--
		}
	}
	for group, count := range toStart {
		each := int64(otherMachineMemory)
		if group == v1alpha1.ControlPlaneGroup {
			each = controlPlaneMemory
		}
		memory += max(0, count) * each
	}

	short := func(have, need int64) bool { return have >= 0 && have < need }
	if short(host.freeDisk, disk) {
		f.add("disk", "free some space, or set SLIPWAY_HOME to a folder on a larger disk",
			"%s has %d MiB free, and the cluster needs about %d MiB", host.dir, host.freeDisk/mib, disk/mib)
	}
	if short(host.availableMemory, memory) {
		f.add("memory", "close other programs, or ask for fewer machines",
			"%d MiB of memory is available, and the cluster needs about %d MiB", host.availableMemory/mib, memory/mib)
	}
	for _, limit := range []struct {
		name             string
		have, need, wise int64
	}{
		{"fs.inotify.max_user_instances", host.inotifyInstances, hostInotifyInstances + nodes*nodeInotifyInstances, 1024},
		{"fs.inotify.max_user_watches", host.inotifyWatches, nodes * nodeInotifyWatches, 524288},
	} {
		if short(limit.have, limit.need) {
			f.add("inotify", fmt.Sprintf("run `sysctl -w %s=%d`", limit.name, max(limit.wise, limit.need)),
				"%s is %d, and the cluster needs about %d", limit.name, limit.have, limit.need)
		}
	}
	return f
}

func judgeNetwork(spec *v1alpha1.ClusterSpec, host hostFacts) (f findings) {
	if !host.hasNetwork {
		_, machines := machineCounts(spec)
		if subnet, err := hostnet.ChooseSubnet(wantedSubnet(spec), host.claims); err != nil {
			f.add("subnet", subnetRemedy, "%v", err)
		} else if room := hostnet.Capacity(subnet); int64(room) < machines {
			f.add("subnet", "set spec.provider.local.subnet to a larger range", "the subnet %s holds %d machines, and the cluster has %d", subnet, room, machines)
		}
	}
	if host.apiPortTaken {
		f.add("port", apiPortRemedy, "port %d is in use on every address, and the nodes reach the API on that port of their bridge", apiPort)
	}
	for _, busy := range host.busyPorts {
		switch {
		case errors.Is(busy.err, syscall.EADDRINUSE) && busy.HostPort == 0 && busy.Bound != 0:
			f.add("port", "stop the program that has it", "%s port %s is in use, and the cluster's clients know it from when it was picked for %s",
				busy.Protocol, busy.address(), busy.field())
		case errors.Is(busy.err, syscall.EADDRINUSE):
			f.add("port", "stop the program that has it, or choose another port in "+busy.field(), "%s port %s is in use", busy.Protocol, busy.address())
		case errors.Is(busy.err, syscall.EACCES) && !host.root: // Root will be able to.
		default:
			f.add("port", "use 127.0.0.1 or another address of this computer in "+busy.field(), "%s is not an address of this computer: %v", busy.HostAddress, busy.err)
		}
	}
	return f
}

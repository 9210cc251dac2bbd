package nutanix

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/api/resource"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver"
)

const mib, gib = 1 << 20, 1 << 30

// wholeMiB rounds up, as AHV counts in no less.
func wholeMiB(size *resource.Quantity) int64 {
	if size == nil {
		return 0
	}
	return (size.Value() + mib - 1) / mib * mib
}

func inGiB(bytes int64) string { return fmt.Sprintf("%.5gGi", float64(bytes)/gib) }

// describeVM returns the body that creates a machine's VM.
func describeVM(request driver.Machine, found resolved, guest cloudInit) (vm, error) {
	size, id := request.Spec.Machine, identify(request.Owner, request.Name)
	if err := cmp.Or(fitImage(request.Spec.Group, size, found.image), fitMinor(request.Spec, found.image)); err != nil {
		return vm{}, err
	}
	nics, err := describeNICs(id, request.Lease, found.subnets)
	if err != nil {
		return vm{}, err
	}
	gpus, lacking := pickGPUs(found.gpus, size.Nutanix.GPUs, nil)
	if len(lacking) > 0 {
		return vm{}, fmt.Errorf("the cluster %q has no free GPU %s: stop a VM that holds one", found.element.Name, describeGPU(lacking[0]))
	}
	mark := mark{identity: id, Group: request.Spec.Group}
	if request.Lease != nil {
		mark.Lease = request.Lease.Address.Addr()
	}
	cores := cmp.Or(size.Nutanix.CoresPerSocket, 1)
	return vm{
		Name: id.vmName(), Description: mark.description(),
		Cluster: reference{ExtID: found.element.ExtID}, Project: found.project, Categories: found.categories,
		NumSockets: size.CPUs / cores, NumCoresPerSocket: cores, MemorySizeBytes: wholeMiB(size.Memory),
		HardwareClockTimezone: "UTC", BootConfig: describeBoot(size.Nutanix.BootType),
		Disks: []disk{describeDisk(found.image, wholeMiB(size.Disk))}, NICs: nics, GPUs: gpus,
		GuestCustomization: customization{Config: guest},
	}, nil
}

func fitImage(group string, size v1alpha1.Machine, image image) error {
	if disk := wholeMiB(size.Disk); disk < image.SizeBytes {
		return driver.Problemf(checkImageSize, fmt.Sprintf("set machine.disk to at least %dGi", (image.SizeBytes+gib-1)/gib),
			"the disk of %s (%s) is smaller than the image %q (%s)", group, inGiB(disk), image.Name, inGiB(image.SizeBytes))
	}
	return nil
}

func describeBoot(bootType v1alpha1.BootType) bootConfig {
	if bootType == v1alpha1.BootUEFI {
		return bootConfig{ObjectType: ahvType + "UefiBoot"}
	}
	return bootConfig{ObjectType: ahvType + "LegacyBoot", BootOrder: []string{"DISK", "CDROM", "NETWORK"}}
}

func describeDisk(from image, bytes int64) (d disk) {
	d.DiskAddress.BusType = "SCSI"
	d.BackingInfo.ObjectType, d.BackingInfo.DiskSizeBytes = ahvType+"VmDisk", bytes
	d.BackingInfo.DataSource.Reference = imageReference{ObjectType: ahvType + "ImageReference", ImageExtID: from.ExtID}
	return d
}

func describeNICs(id identity, lease *driver.Lease, subnets []subnet) ([]nic, error) {
	nics := make([]nic, len(subnets))
	for i, subnet := range subnets {
		nics[i].NetworkInfo.Subnet.ExtID = subnet.ExtID
	}
	if lease == nil {
		return nics, nil
	}
	nics[0].BackingInfo.MACAddress = id.mac()
	// On a managed subnet the address is claimed too, or Prism Central might give it to another VM.
	if managed, address := subnets[0].managed(), lease.Address.Addr(); managed.Contains(address) {
		nics[0].NetworkInfo.IPv4Config.IPAddress.Value = address.String()
	} else if managed.IsValid() {
		return nil, driver.Problemf(checkSubnet, "give the address pool a range inside it", "the address %s is outside the subnet %q, which is %s", address, subnets[0].Name, managed)
	}
	return nics, nil
}

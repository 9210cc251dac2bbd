package vsphere

import (
	"k8s.io/apimachinery/pkg/api/resource"

	"slipway.dev/slipway/api/v1alpha1"
)

const (
	mib = 1 << 20
	gib = 1 << 30
)

// size writes bytes as a spec would.
func size(bytes int64) string { return resource.NewQuantity(bytes/mib*mib, resource.BinarySI).String() }

// vSphere sizes disks in whole mebibytes, and memory in steps of four.
func diskOf(machine v1alpha1.Machine) int64   { return roundUp(machine.Disk, mib) }
func memoryOf(machine v1alpha1.Machine) int64 { return roundUp(machine.Memory, 4*mib) }

func roundUp(quantity *resource.Quantity, step int64) int64 {
	if quantity == nil {
		return 0
	}
	return (quantity.Value() + step - 1) / step * step
}

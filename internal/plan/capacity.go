package plan

import (
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Capacity is what one group needs at its peak, beyond the machines that it has.
type Capacity struct {
	Group    string `json:"group"`
	Machines int    `json:"machines"`
	// CPUs, Memory and Disk are totals over those machines.
	CPUs   int64              `json:"cpus"`
	Memory *resource.Quantity `json:"memory,omitempty"`
	Disk   *resource.Quantity `json:"disk,omitempty"`
}

func (g group) capacity(changes []Change) (Capacity, bool) {
	p := Plan{Changes: changes}
	surge, _ := intstr.GetScaledValueFromIntOrPercent(g.maxSurge, g.count, true) // Validated.
	extra := p.Count(Create) - p.Count(Delete) + min(surge, p.Count(Replace))
	machine := g.template.Spec.Template.Spec.Machine
	times := func(size *resource.Quantity) *resource.Quantity {
		if size == nil {
			return nil
		}
		return resource.NewQuantity(size.Value()*int64(extra), resource.BinarySI)
	}
	return Capacity{
		Group: g.name, Machines: extra, CPUs: int64(machine.CPUs) * int64(extra), Memory: times(machine.Memory), Disk: times(machine.Disk),
	}, extra > 0
}

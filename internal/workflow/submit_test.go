package workflow

import (
	"slices"
	"strings"
	"testing"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/inventory"
	"slipway.dev/slipway/internal/testkit/must"
	"slipway.dev/slipway/internal/testkit/specs"
)

func TestFailedMachinesAreRetriedUnlessTheyGoAnyway(t *testing.T) {
	cluster := specs.Pinned(t, "{workers: [{name: web, count: 3}, {name: db, count: 1}]}")
	for _, test := range []struct {
		name, edit                      string
		outdated, failed, surplus, want string
	}{
		{name: "more workers", edit: "workers.0.count=4", failed: "web-0 db-0", want: "web-0 db-0"},
		{name: "another control plane", edit: "controlPlane.machine.cpus=6", failed: "control-plane-0 db-0", want: "control-plane-0 db-0"},
		{name: "another template", edit: "workers.0.machine.cpus=6", failed: "web-0 db-0", want: "db-0"},
		{name: "a removed group", edit: "workers.1.name=cache", failed: "web-0 db-0", want: "web-0"},
		{name: "a scale-down", edit: "workers.0.count=2", failed: "control-plane-0 web-2", surplus: "control-plane-0 web-2", want: "control-plane-0"},
		{name: "more have failed than a scale-down removes", edit: "workers.0.count=2", failed: "web-1 web-2", surplus: "web-2", want: "web-1 web-2"},
		{name: "a rollout's extra machine", edit: "workers.0.count=2", outdated: "web-0 web-1", failed: "web-2", surplus: "web-2", want: "web-2"},
	} {
		among := func(names string, m inventory.Machine) bool { return slices.Contains(strings.Fields(names), m.Name) }
		all := specs.Machines(t, cluster)
		for i, m := range all {
			if among(test.outdated, m) {
				all[i].Template = "earlier"
			}
		}
		edited := specs.Pin(t, specs.Edit(t, cluster, test.edit))
		for _, group := range edited.Spec.Workers {
			edited.Status.Workers = append(edited.Status.Workers,
				v1alpha1.WorkerGroupStatus{Name: group.Name, MachineCounts: v1alpha1.MachineCounts{Desired: *group.Count}})
		}
		failed := all.Where(func(m inventory.Machine) bool { return among(test.failed, m) })
		retried := toRetry(edited, all, failed, strings.Fields(test.surplus))
		must.Equal(t, test.name, slices.Sorted(slices.Values(retried.Names())), slices.Sorted(strings.FieldsSeq(test.want)))
	}
}

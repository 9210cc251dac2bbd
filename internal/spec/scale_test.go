package spec_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"slipway.dev/slipway/internal/spec"
	"slipway.dev/slipway/internal/testkit/specs"
)

func TestScale(t *testing.T) {
	const two = `workers: [{name: a}, {name: b}]`
	zero, three := new(int32(0)), new(int32(3))
	for _, test := range []struct {
		name, spec    string
		counts        spec.Counts
		want, wantErr string
	}{
		{"control planes only", two, spec.Counts{ControlPlanes: three}, `{controlPlane: {count: 3}, ` + two + `}`, ""},
		{"the only group, to zero", `workers: [{name: a}]`, spec.Counts{Workers: zero}, `workers: [{name: a, count: 0}]`, ""},
		{"a named group", two, spec.Counts{Workers: three, Group: "b"}, `workers: [{name: a}, {name: b, count: 3}]`, ""},
		{"a first group", ``, spec.Counts{Workers: three}, `workers: [{name: md-0, count: 3}]`, ""},
		{"a first group with a name", ``, spec.Counts{Workers: three, Group: "a"}, `workers: [{name: a, count: 3}]`, ""},
		{"external etcd", `etcd: {count: 5}`, spec.Counts{Etcd: three}, `etcd: {count: 3}`, ""},
		{"stacked etcd", ``, spec.Counts{Etcd: three}, "", "--control-planes"},
		{"several groups", two, spec.Counts{Workers: three}, "", "--group: a, b"},
		{"an unknown group", two, spec.Counts{Workers: three, Group: "c"}, "", `no worker group "c", only a, b`},
		{"an autoscaled group", `workers: [{autoscaling: {maxCount: 4}}]`, spec.Counts{Workers: three}, "", "spec.workers[0].autoscaling"},
	} {
		t.Run(test.name, func(t *testing.T) {
			cluster := specs.Defaulted(t, test.spec)
			switch err := spec.Scale(cluster, test.counts); {
			case err != nil && test.wantErr != "" && strings.Contains(err.Error(), test.wantErr):
			case err != nil || test.wantErr != "":
				t.Errorf("got the error %v, want %q", err, test.wantErr)
			default:
				if diff := cmp.Diff(specs.Defaulted(t, test.want), cluster); diff != "" {
					t.Error(diff)
				}
			}
		})
	}
}

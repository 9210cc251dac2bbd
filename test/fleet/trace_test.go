//go:build linux

package fleet

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"slipway.dev/slipway/internal/inventory"
	"slipway.dev/slipway/internal/testkit/must"
	"slipway.dev/slipway/internal/trace"
)

func TestTraceOfACreate(t *testing.T) {
	d := newFleet(t).with("SLIPWAY_REGISTRY_USERNAME=puller", "SLIPWAY_REGISTRY_PASSWORD="+marker)
	shown := d.must("create", "cluster", "-f", d.spec("demo", "default", workers(1), mirrored), "--trace", "trace.json")
	data, err := os.ReadFile(filepath.Join(d.dir, "trace.json"))
	must.Succeed(t, err)
	if strings.Contains(string(data), marker) {
		t.Errorf("the password is in the trace:\n%s", data)
	}
	var file trace.File
	must.Succeed(t, json.Unmarshal(data, &file))

	var steps []trace.Event
	names, last := map[int]string{}, map[string]string{}
	for _, e := range file.Events {
		switch {
		case e.Name == trace.TrackName:
			names[e.Track] = e.Args.Name
		case e.Category == trace.StepCategory:
			must.Contain(d.t, shown, "] "+e.Name+"\n")
			must.Match(t, "the outcome of "+e.Name, e.Args.Outcome, trace.Succeeded)
			steps = append(steps, e)
		case e.Category == trace.MachineCategory:
			if !slices.ContainsFunc(steps, func(s trace.Event) bool { return s.Start <= e.Start && e.Start+e.Length <= s.Start+s.Length }) {
				t.Errorf("%+v is in no step", e)
			}
			last[names[e.Track]] = e.Name
		}
	}
	must.Match(t, "the number of machines", len(last), 3)
	listed := d.must("get", "machines")
	for machine, phase := range last {
		must.Contain(t, listed, machine)
		must.Match(t, "the last phase of "+machine, inventory.Phase(phase), inventory.Ready)
	}
}

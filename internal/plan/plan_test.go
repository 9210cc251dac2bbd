package plan_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/inventory"
	"slipway.dev/slipway/internal/plan"
	"slipway.dev/slipway/internal/testkit/specs"
)

const base = `{kubernetesVersion: "1.32", workers: [{name: web, count: 3}]}`

// input has the machines control-plane-0 and web-0 to web-2, all well.
func input(t *testing.T, edits ...string) plan.Input {
	t.Helper()
	old := specs.Pinned(t, base)
	old.Status.KubernetesVersion = "1.32.3"
	old.Status.Workers = []v1alpha1.WorkerGroupStatus{{Name: "web", MachineCounts: v1alpha1.MachineCounts{Desired: 3}}}
	return plan.Input{Old: old, New: specs.Pin(t, specs.Edit(t, old, edits...)), Machines: specs.Machines(t, old), Now: time.Now()}
}

func compute(t *testing.T, in plan.Input) *plan.Plan {
	t.Helper()
	p, err := plan.Compute(in)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// summary is a plan on one line. Like changes share an entry.
func summary(p *plan.Plan) string {
	var parts []string
	for i, change := range p.Changes {
		name := change.Machine
		if name == "" {
			name = "new-" + change.Group
		}
		if i > 0 && change.Action == p.Changes[i-1].Action && slices.Equal(change.Reasons, p.Changes[i-1].Reasons) {
			parts[len(parts)-1] += " " + name
		} else {
			parts = append(parts, fmt.Sprintf("%s %v %s", change.Action, change.Reasons, name))
		}
	}
	for _, capacity := range p.Capacity {
		parts = append(parts, fmt.Sprintf("room %s+%d", capacity.Group, capacity.Machines))
	}
	if len(p.Settings) > 0 {
		parts = append(parts, fmt.Sprint("settings ", p.Settings))
	}
	if p.Upgrade != nil {
		parts = append(parts, fmt.Sprint("upgrade ", p.Upgrade))
	}
	return strings.Join(parts, "; ")
}

func TestEdits(t *testing.T) {
	for edits, want := range map[string]string{
		`workers.0.machine.memory=4096Mi`: "",
		`workers.0.count=5`:               "create [spec.workers[0].count] new-web new-web; room web+2",
		`workers.0.count=1`:               "delete [spec.workers[0].count] web-1 web-2",
		`controlPlane.count=3`:            "create [spec.controlPlane.count] new-control-plane new-control-plane; room control-plane+2",
		`controlPlane.schedulable=true`:   "update [spec.controlPlane.schedulable] control-plane-0",
		`controlPlane.labels.a=b`:         "update [spec.controlPlane.labels] control-plane-0",
		`workers.0.count=0`:               "update [spec.workers] control-plane-0; delete [spec.workers[0].count] web-0 web-1 web-2",
		`workers=null`:                    "update [spec.workers] control-plane-0; delete [spec.workers] web-0 web-1 web-2",
		`workers.-={name: gpu, count: 0}`: "settings [spec.workers[1]]",
		`workers.0={name: gpu}`:           "create [spec.workers[0]] new-gpu; room gpu+1",
		`workers.0.name=api`:              "create [spec.workers[0]] new-api new-api new-api; delete [spec.workers] web-0 web-1 web-2; room api+3",
		`workers.0.rollout.maxSurge=2`:    "settings [spec.workers[0].rollout]",
		`kubernetesVersion="1.32.3"`:      "settings [spec.kubernetesVersion]",

		`workers.0.labels.a=b; workers.0.taints=[{key: a, effect: NoSchedule}]`: "update [spec.workers[0].labels spec.workers[0].taints] web-0 web-1 web-2",
		`workers.0.machine={cpus: 4, memory: 8Gi}`:                              "replace [spec.workers[0].machine.cpus spec.workers[0].machine.memory] web-0 web-1 web-2; room web+1",
		`workers.0.machine.cpus=4; workers.0.count=2`:                           "replace [spec.workers[0].machine.cpus] web-0 web-1; delete [spec.workers[0].count] web-2",
		`workers.0.machine.cpus=4; workers.0.rollout.maxSurge=50%`:              "replace [spec.workers[0].machine.cpus] web-0 web-1 web-2; room web+2; settings [spec.workers[0].rollout]",
		`workers.0.machine.cpus=4; workers.0.rollout={maxSurge: 0, maxUnavailable: 1}`: "replace [spec.workers[0].machine.cpus] web-0 web-1 web-2; " +
			"settings [spec.workers[0].rollout]",
		`controlPlane.apiServer.extraArgs.v="2"`: "replace [spec.controlPlane.apiServer.extraArgs] control-plane-0; room control-plane+1",
		`featureGates.A=true`:                    "replace [spec.featureGates] control-plane-0 web-0 web-1 web-2; room control-plane+1; room web+1",
		`kubernetesVersion="1.34"`: "replace [spec.kubernetesVersion] control-plane-0 web-0 web-1 web-2; room control-plane+1; room web+1; " +
			"upgrade [1.32.3 1.33.4 1.34.3]",
		`kubernetesVersion="1.33"; workers.0.kubernetesVersion="1.32"`: "replace [spec.kubernetesVersion] control-plane-0; room control-plane+1; " +
			"settings [spec.workers[0].kubernetesVersion]; upgrade [1.32.3 1.33.4]",
		`kubernetesVersion="1.33"; workers.0.kubernetesVersion="1.33"`: "replace [spec.kubernetesVersion] control-plane-0; " +
			"replace [spec.workers[0].kubernetesVersion] web-0 web-1 web-2; room control-plane+1; room web+1; upgrade [1.32.3 1.33.4]",

		`workers.0.autoscaling={minCount: 1, maxCount: 5}`:                    "settings [spec.workers[0].autoscaling]",
		`workers.0.autoscaling={minCount: 1, maxCount: 5}; workers.0.count=1`: "settings [spec.workers[0].autoscaling spec.workers[0].count]",
		`workers.0.autoscaling={minCount: 4, maxCount: 5}; workers.0.count=5`: "create [spec.workers[0].autoscaling] new-web; room web+1; settings [spec.workers[0].count]",
		`workers.0.autoscaling={minCount: 1, maxCount: 2}; workers.0.count=1`: "delete [spec.workers[0].autoscaling] web-2; settings [spec.workers[0].count]",
		`addons=[{name: a, secretRef: {name: a}}]`:                            "settings [spec.addons[0]]",
	} {
		p := compute(t, input(t, strings.Split(edits, "; ")...))
		if got := summary(p); got != want || p.Empty() != (want == "") {
			t.Errorf("%s:\n got %s\nwant %s", edits, got, want)
		}
	}
}

func TestTheMachinesOwnState(t *testing.T) {
	const controlPlane, web0, web1, web2 = 0, 1, 2, 3
	expiring := func(days int) func(inventory.Machines) {
		return func(m inventory.Machines) {
			m[controlPlane].CertificatesExpire = new(metav1.NewTime(time.Now().AddDate(0, 0, days)))
		}
	}
	notReadySince := func(since time.Time) func(inventory.Machines) {
		return func(m inventory.Machines) { m[web1].Phase, m[web1].SickSince = inventory.NotReady, &since }
	}
	neverJoined := func(m inventory.Machines) {
		m[web1].Phase, m[web1].Node, m[web1].Created = inventory.NotReady, "", metav1.NewTime(time.Now().Add(-time.Hour))
	}
	for _, test := range []struct {
		name, edit string
		state      func(inventory.Machines)
		want       string
	}{
		{"failed", "", func(m inventory.Machines) { m[web1].Phase = inventory.Failed }, "replace [failed] web-1; room web+1"},
		{"stopped", "", func(m inventory.Machines) { m[web1].Phase = inventory.Stopped }, "replace [unhealthy] web-1; room web+1"},
		{"too many stopped", "", func(m inventory.Machines) { m[web0].Phase, m[web1].Phase = inventory.Stopped, inventory.Stopped }, ""},
		{"stopped, with healing off", "workers.0.healthCheck.disabled=true", func(m inventory.Machines) { m[web1].Phase = inventory.Stopped },
			"settings [spec.workers[0].healthCheck]"},
		{"silent", "", notReadySince(time.Time{}), "replace [unhealthy] web-1; room web+1"},
		{"long not Ready", "", notReadySince(time.Now().Add(-time.Hour)), "replace [unhealthy] web-1; room web+1"},
		{"briefly not Ready", "", notReadySince(time.Now()), ""},
		{"no Node in time", "", neverJoined, "replace [unhealthy] web-1; room web+1"},
		{"no Node, and no limit", "workers.0.healthCheck.startupTimeout=0s", neverJoined, "settings [spec.workers[0].healthCheck]"},
		{"one that is deleted does not count for the brake", "workers.0.count=2", func(m inventory.Machines) {
			m[web0].Phase, m[web1].Phase = inventory.Stopped, inventory.Stopped
		}, "replace [unhealthy] web-0; delete [spec.workers[0].count] web-1"},
		{"a lone control plane cannot heal", "", func(m inventory.Machines) { m[controlPlane].Phase = inventory.Stopped }, ""},
		{"being deleted", "", func(m inventory.Machines) { m[web1].Phase = inventory.Deleting }, "create [spec.workers[0].count] new-web; room web+1"},
		{"certificates due", "", expiring(29), "replace [certificates] control-plane-0; room control-plane+1"},
		{"certificates not due", "", expiring(31), ""},
		{"an older bundle", "", func(m inventory.Machines) { m[web0].Template, m[web0].Inputs["bundle"] = "old", "old" }, "replace [bundle] web-0; room web+1"},
		{"a template that is gone", "", func(m inventory.Machines) { m[web0].Template, m[web0].Inputs = "old", nil }, "replace [template] web-0; room web+1"},

		{"an outdated machine goes before a new one", "workers.0.count=2", func(m inventory.Machines) { m[web0].Template = "old" },
			"delete [spec.workers[0].count] web-0"},
		{"a sick machine goes before an outdated one", "workers.0.count=2", func(m inventory.Machines) {
			m[web0].Phase, m[web0].SickSince, m[web2].Template = inventory.NotReady, &time.Time{}, "old"
		}, "delete [spec.workers[0].count] web-0; replace [template] web-2"},
		{"one that never joined goes first", "workers.0.count=2", func(m inventory.Machines) {
			m[web0].Phase, m[web0].Node, m[web1].Phase = inventory.Booting, "", inventory.NotReady
		}, "delete [spec.workers[0].count] web-0"},
	} {
		in := input(t, strings.Fields(test.edit)...)
		test.state(in.Machines)
		if got := summary(compute(t, in)); got != test.want {
			t.Errorf("%s:\n got %s\nwant %s", test.name, got, test.want)
		}
	}
}

func TestANewCluster(t *testing.T) {
	got := summary(compute(t, plan.Input{New: specs.Pinned(t, base)}))
	want := "create [spec.controlPlane.count] new-control-plane; create [spec.workers[0].count] new-web new-web new-web; room control-plane+1; room web+3"
	if got != want {
		t.Errorf("got %s", got)
	}
}

func TestLabelsAndSecretsAreSettings(t *testing.T) {
	in := input(t)
	in.New.Labels, in.ChangedSecrets = map[string]string{"team": "blue"}, []string{"login"}
	if got := summary(compute(t, in)); got != "settings [metadata.labels Secret login]" {
		t.Errorf("got %s", got)
	}
}

func TestJSON(t *testing.T) {
	for edits, want := range map[string]string{
		"": `{"cluster":"demo","changes":[]}`,
		"workers.-={name: a, count: 2, machine: {cpus: 3, disk: 1Gi}}": `{"cluster":"demo","changes":[` +
			`{"action":"create","group":"a","machine":"","reasons":["spec.workers[1]"]},` +
			`{"action":"create","group":"a","machine":"","reasons":["spec.workers[1]"]}],` +
			`"capacity":[{"group":"a","machines":2,"cpus":6,"memory":"8Gi","disk":"2Gi"}]}`,
	} {
		got, err := json.Marshal(compute(t, input(t, slices.Collect(strings.Lines(edits))...)))
		if diff := cmp.Diff(want, string(got)); err != nil || diff != "" {
			t.Error(err, diff)
		}
	}
}

func TestExternalEtcd(t *testing.T) {
	old := specs.Pinned(t, `etcd: {count: 3}`)
	for _, test := range []struct {
		edit  string
		first inventory.Phase
		want  string
	}{
		{"etcd.count=5", inventory.Ready, "create [spec.etcd.count] new-etcd new-etcd; room etcd+2"},
		{"etcd.count=1", inventory.Ready, "delete [spec.etcd.count] etcd-1 etcd-2"},
		{"etcd.count=1", inventory.Stopped, "delete [spec.etcd.count] etcd-0 etcd-2"},
		{"etcd.count=3", inventory.Stopped, "replace [unhealthy] etcd-0; room etcd+1"},
		{"etcd.machine.cpus=4", inventory.Ready, "replace [spec.etcd.machine.cpus] etcd-0 etcd-1 etcd-2; room etcd+1"},
		{"featureGates.A=true", inventory.Ready, "replace [spec.featureGates] control-plane-0; room control-plane+1"},
	} {
		in := plan.Input{Old: old, New: specs.Edit(t, old, test.edit), Machines: specs.Machines(t, old), Now: time.Now()}
		in.Machines[0].Phase = test.first
		if got := summary(compute(t, in)); got != test.want {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}

func TestAResumedRolloutKeepsTheMachineThatIsJoining(t *testing.T) {
	in := input(t, "controlPlane.machine.cpus=4")
	joining := specs.Machines(t, in.New)[0]
	joining.Name, joining.Node, joining.Phase = "joining", "", inventory.Booting
	in.Old, in.Machines = in.New, append(in.Machines, joining)
	p := compute(t, in)
	if got, want := summary(p), "delete [spec.controlPlane.machine.cpus] control-plane-0"; got != want || len(p.Surplus) > 0 {
		t.Errorf("got %s, marking %v; want %s", got, p.Surplus, want)
	}
}

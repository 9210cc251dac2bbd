package cluster

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/inventory"
)

func TestStatus(t *testing.T) {
	annotate := func(key, value string) func(*scope) { return func(s *scope) { s.cluster.Annotations[key] = value } }
	braked := func(unhealthy bool) func(*scope) {
		return func(s *scope) {
			s.setNotReady("web-0")
			s.machine("web-0").Unhealthy = unhealthy
			check := *s.target.Workers[0].HealthCheck
			check.Status.Conditions = []metav1.Condition{{Type: clusterv1.MachineHealthCheckRemediationAllowedCondition, Status: metav1.ConditionFalse}}
			s.healthChecks = append(s.healthChecks, check)
		}
	}
	// earlierSet adds an emptied MachineSet of the group web, from another template.
	earlierSet := func(change func(*clusterv1.MachineSet)) func(*scope) {
		return func(s *scope) {
			set := clusterv1.MachineSet{}
			set.Generation, set.Status.ObservedGeneration = 2, 2
			set.Labels = map[string]string{clusterv1.MachineDeploymentNameLabel: s.deployments["web"].Name}
			set.Spec.Template.Spec.InfrastructureRef.Name = "earlier"
			change(&set)
			current := set.DeepCopy()
			current.Spec.Template, current.Spec.Replicas = s.deployments["web"].Spec.Template, new(int32(2))
			s.machineSets = []clusterv1.MachineSet{set, *current}
		}
	}
	for _, test := range []struct {
		name, edit string
		state      func(*scope)
		want       string
	}{
		{"as specified", "", nil, "Ready: ."},
		{"more workers", "workers.0.count=3", nil, "Updating: web has 2 of 3 machines."},
		{"other workers", "workers.0.machine.cpus=4", nil, "Updating: web: 0 of 2 machines are up to date."},
		{"a new label", "workers.0.labels.a=b", nil, "Updating: updating the labels and taints of web-0."},
		{"a removed label", "workers.0.labels=null", nil, "Updating: updating the labels"},
		{"a taint's value", "workers.0.taints.0.value=b", nil, "Updating: updating the labels"},
		{"a removed taint", "workers.0.taints=null", nil, "Updating: updating the labels"},
		{"an empty group", "workers.-={name: gpu, count: 0}", nil, "Updating: updating the group gpu."},
		{"a removed group", "workers.0={name: gpu, count: 0}", func(s *scope) {
			s.target.Workers, s.deployments["gpu"] = s.target.Workers[:1], s.target.Workers[0].Deployment
		}, "Updating: removing the group web: web-0"},
		{"an earlier template is done with", "", earlierSet(func(*clusterv1.MachineSet) {}), "Ready: ."},
		{"it still wants a machine", "", earlierSet(func(set *clusterv1.MachineSet) { set.Spec.Replicas = new(int32(1)) }), "Degraded: updating the group web."},
		{"it has not seen that it wants none", "", earlierSet(func(set *clusterv1.MachineSet) { set.Generation++ }), "Degraded: updating the group web."},
		{"it has just made one", "", earlierSet(func(set *clusterv1.MachineSet) { set.Status.Replicas = new(int32(1)) }), "Degraded: updating the group web."},
		{"it is being deleted", "", earlierSet(func(set *clusterv1.MachineSet) { set.Generation, set.DeletionTimestamp = 3, new(metav1.Now()) }), "Ready: ."},
		{"it is another group's", "", earlierSet(func(set *clusterv1.MachineSet) { set.Generation, set.Labels = 3, nil }), "Ready: ."},
		{"a held group", "workers.0.machine.cpus=4", func(s *scope) { s.held["web"] = "held" }, "Updating: held."},
		{"a change ends with a healthy etcd", "workers.0.rollout.maxSurge=2", (*scope).sickenEtcd, "Updating: EtcdClusterHealthy: NOSPACE."},
		{"the first creation", "", func(s *scope) { s.cluster.Status.ReadyGeneration, s.nodes = 0, nil }, "Creating: waiting for the cluster's API"},
		{"a sick Node", "", func(s *scope) { s.setNotReady("web-1") }, "Degraded: web-1 is NotReady: PLEG is down."},
		{"a missing Node", "", func(s *scope) { delete(s.nodes, "web-1") }, "Degraded: web-1 has booted, and its Node has not registered."},
		{"the user's own pod network", "", func(s *scope) { s.setNotReady("web-1"); s.cluster.Spec.Network.CNI = v1alpha1.CNINone }, "Ready: ."},
		{"the brake", "", braked(true), "Degraded: web-0 is NotReady: PLEG is down; healing is held back, because more of the group web is sick " +
			"than its healthCheck.maxUnhealthy of 40% allows"},
		{"the brake, with nothing to heal", "", braked(false), "Degraded: web-0 is NotReady: PLEG is down."},
		{"a failed machine", "", func(s *scope) { s.setPhase("web-1", inventory.Failed) }, "Failed: web-1 failed"},
		{"a failed machine of an earlier spec", "workers.0.machine.cpus=4", func(s *scope) { s.setPhase("web-1", inventory.Failed) }, "Updating: web-1 is Failed"},
		{"a failed machine that a scale-down may remove", "workers.0.count=1", func(s *scope) { s.setPhase("web-1", inventory.Failed) }, "Updating: web-1 is Failed"},
		{"the scale-down has picked another", "workers.0.count=1", func(s *scope) {
			s.setPhase("web-0", inventory.Deleting)
			s.setPhase("web-1", inventory.Failed)
		}, "Failed: web-1 failed"},
		{"a rollout's extra machine has failed", "", func(s *scope) {
			s.machines = append(s.machines, inventory.Machine{Name: "web-2", Group: "web", Template: "old", Phase: inventory.Ready})
			s.setPhase("web-1", inventory.Failed)
		}, "Failed: web-1 failed"},
		{"a failed control plane that is one too many", "", func(s *scope) {
			extra := *s.machine("control-plane-0")
			extra.Name, extra.Phase = "control-plane-1", inventory.Failed
			s.machines = append(s.machines, extra)
		}, "Failed: control-plane-1 failed"},
		{"a failure on the way to a version", `kubernetesVersion="1.34"`, func(s *scope) {
			s.setPhase("control-plane-0", inventory.Failed)
			s.machine("control-plane-0").Template = s.step.Template.Name
		}, "Failed: control-plane-0 failed"},
		{"a lone control plane is off", "", func(s *scope) { s.setPhase("control-plane-0", inventory.Stopped) }, "Failed: control-plane-0 is Stopped; a control plane of fewer"},
		{"old news", "", annotate(v1alpha1.RequestAnnotation, "new"), "Degraded: checking control-plane-0."},
		{"certificates", "", func(s *scope) { s.machine("control-plane-0").CertificatesExpire = new(metav1.Now()) }, "Degraded: replacing control-plane machines whose"},
		{"an add-on waits", "", func(s *scope) { s.addonsErr = errors.New("no CRD") }, "Degraded: no CRD."},
		{"a refusal", "", func(s *scope) { s.target, s.problem = nil, driver.Refusef("no room") }, "Failed: no room."},
		{"paused", "", annotate(v1alpha1.PausedAnnotation, ""), "Paused: remove the annotation"},
		{"stopping", "", annotate(v1alpha1.PowerAnnotation, v1alpha1.PowerOff), "Updating: stopping control-plane-0."},
		{"stopped", "", func(s *scope) {
			annotate(v1alpha1.PowerAnnotation, v1alpha1.PowerOff)(s)
			for _, name := range s.machines.Names() {
				s.setPhase(name, inventory.Stopped)
			}
		}, "Stopped: its machines are powered off."},
		{"starting", "", annotate(v1alpha1.PowerAnnotation, v1alpha1.PowerStarting), "Updating: starting."},
		{"deleting", "", func(s *scope) { s.cluster.DeletionTimestamp = new(metav1.Now()) }, "Deleting: deleting the machines."},
	} {
		s := settled(t, slices.DeleteFunc([]string{test.edit}, func(edit string) bool { return edit == "" })...)
		if test.state != nil {
			test.state(s)
		}
		status := s.status()
		ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ReadyCondition)
		expect(t, test.name, fmt.Sprintf("%s: %s.", status.Phase, ready.Message), test.want)
		if (ready.Status == metav1.ConditionTrue) != (status.Phase == v1alpha1.ClusterReady) || status.ObservedGeneration != s.cluster.Generation {
			t.Errorf("%s: the status contradicts itself: %+v", test.name, status)
		}
	}
}

func TestStatusCountsMachines(t *testing.T) {
	s := settled(t, "workers.0.count=4")
	s.machines = append(s.machines,
		inventory.Machine{Name: "web-2", Group: "web", Template: "old", Phase: inventory.Booting},
		inventory.Machine{Name: "unjoined", Group: v1alpha1.ControlPlaneGroup, KubernetesVersion: "1.31.4"})
	s.setNotReady("web-0")
	status := s.status()
	if got, want := status.Workers[0].MachineCounts, (v1alpha1.MachineCounts{Desired: 4, Current: 3, UpToDate: 2, Ready: 1}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	expect(t, "the version", status.KubernetesVersion, "1.32.3")
}

func TestANewManagerKeepsReadyUntilItCouldHaveConnected(t *testing.T) {
	for name, test := range map[string]struct {
		state func(*scope)
		kept  bool
	}{
		"not connected yet":      {func(*scope) {}, true},
		"too long":               {func(s *scope) { s.now = s.now.Add(whileSettled) }, false},
		"it has answered before": {func(s *scope) { s.memory.connectBy = time.Time{} }, false},
		"it was not Ready":       {func(s *scope) { s.cluster.Status.Phase = v1alpha1.ClusterDegraded }, false},
		"an edit":                {func(s *scope) { s.cluster.Generation++ }, false},
		"a command asks":         {func(s *scope) { s.cluster.Status.HandledRequest = "an earlier one" }, false},
		"its machine is off":     {func(s *scope) { s.setPhase("control-plane-0", inventory.Stopped) }, false},
		"another problem":        {func(s *scope) { s.problem = errors.New("no route") }, false},
	} {
		s := settled(t)
		s.cluster.Status = s.status()
		s.nodes, s.memory.connectBy = nil, s.now.Add(whileSettled)
		test.state(s)
		if got := s.isNoNews(s.status()); got != test.kept {
			t.Errorf("%s: the last status is kept: %t", name, got)
		}
	}
}

package cluster

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/inventory"
)

func TestAnUpgradeGoesInOrder(t *testing.T) {
	s := settled(t, `kubernetesVersion="1.34"`)
	for _, version := range []string{"v1.33.4", "v1.34.3"} {
		expect(t, "the next version", s.step.KubeadmControlPlane.Spec.Version, version)
		expect(t, "the control plane", s.controlPlaneHold(), "")
		expect(t, "add-ons", s.addonsHold(), "waiting for the control plane")
		expect(t, "workers", s.workersHold(s.target.Workers[0]), "waiting for the control plane")
		s.finishStep(t)
	}
	expect(t, "add-ons at last", s.addonsHold(), "")
	expect(t, "workers at last", s.workersHold(s.target.Workers[0]), "")
}

func TestASickControlPlaneHoldsOnlyWhatNeedsIt(t *testing.T) {
	for problem, sicken := range map[string]func(*scope){
		"EtcdClusterHealthy: NOSPACE": (*scope).sickenEtcd,
		"PLEG is down":                func(s *scope) { s.setNotReady("control-plane-0") },
		"since it last changed":       func(s *scope) { s.controlPlane.Generation++ },
		"has not been checked":        func(s *scope) { s.controlPlane.Status.Conditions = nil },
	} {
		sick := func(edit string) *scope {
			s := settled(t, edit)
			sicken(s)
			return s
		}
		expect(t, "an upgrade", sick(`kubernetesVersion="1.33"`).controlPlaneHold(), problem)
		expect(t, "a change that may mend it", sick(`controlPlane.machine.memory=8Gi`).controlPlaneHold(), "")
		s := sick(`workers.0.machine.cpus=4`)
		expect(t, "new workers", s.workersHold(s.target.Workers[0]), "control plane")
		s = sick(`workers.0.count=3`)
		expect(t, "a count", s.workersHold(s.target.Workers[0]), "")
	}
}

func TestGroupsComeAndGo(t *testing.T) {
	s := settled(t)
	s.deployments["web"].DeletionTimestamp = new(metav1.Now())
	expect(t, "a group whose namesake is going", s.workersHold(s.target.Workers[0]), "still being removed")

	s = settled(t)
	s.controlPlane, s.deployments, s.cluster.Status.ReadyGeneration = nil, nil, 0
	expect(t, "a new cluster's group", s.workersHold(s.target.Workers[0]), "")

	if settled(t, `workers.0.name=api`).canRemoveGroups() {
		t.Error("a group is removed before its successor has a machine")
	}
	if !settled(t, `workers=null`).canRemoveGroups() {
		t.Error("the last group cannot be removed")
	}
}

func TestAnAutoscaledCountIsKeptWithinItsBounds(t *testing.T) {
	s := settled(t, `workers.0.autoscaling={minCount: 2, maxCount: 4}`)
	for live, want := range map[int32]int32{0: 2, 3: 3, 9: 4} {
		s.deployments["web"].Spec.Replicas = &live
		if got := s.desiredCount("web"); got != want {
			t.Errorf("with %d replicas: got %d, want %d", live, got, want)
		}
	}
}

func TestAwaitStart(t *testing.T) {
	for name, test := range map[string]struct {
		state func(*scope, map[string]time.Time)
		want  string
	}{
		"all back":          {func(*scope, map[string]time.Time) {}, ""},
		"still off":         {func(s *scope, _ map[string]time.Time) { s.setPhase("web-1", inventory.Stopped) }, "web-1 is Stopped"},
		"Ready from before": {func(s *scope, beats map[string]time.Time) { beats["web-1"] = s.now.Add(-time.Hour) }, "kubelet of web-1"},
		"no lease":          {func(_ *scope, beats map[string]time.Time) { delete(beats, "web-0") }, "kubelet of web-0"},
		"no API":            {func(s *scope, _ map[string]time.Time) { s.nodes = nil }, "API to answer"},
		"lost": {func(s *scope, _ map[string]time.Time) {
			s.setPhase("web-1", inventory.Stopped)
			s.machine("web-1").Lost = true
		}, ""},
		"one that never joined": {func(s *scope, _ map[string]time.Time) {
			s.setPhase("web-1", inventory.Failed)
			s.machine("web-1").Node = ""
		}, ""},
		"Cluster API's old view": {func(s *scope, _ map[string]time.Time) { s.machine("web-1").Phase = inventory.NotReady }, ""},
	} {
		s := settled(t)
		s.cluster.Annotations[v1alpha1.PowerAnnotation], s.memory.startingSince = v1alpha1.PowerStarting, s.now.Add(-time.Minute)
		beats := map[string]time.Time{"control-plane-0": s.now, "web-0": s.now, "web-1": s.now}
		test.state(s, beats)
		expect(t, name, s.awaitStart(beats), test.want)
	}
}

func TestATemplateIsKeptWhileAnythingRefersToIt(t *testing.T) {
	s := settled(t, `kubernetesVersion="1.34"`)
	s.machine("control-plane-0").Template, s.machine("web-0").Template, s.machine("web-1").Template = "a", "b", "b"
	s.machineSets = make([]clusterv1.MachineSet, 1)
	s.machineSets[0].Spec.Template.Spec.InfrastructureRef.Name = "set"
	s.deployments["web"].Spec.Template.Spec.InfrastructureRef.Name = "deployment"
	s.controlPlane.Spec.MachineTemplate.Spec.InfrastructureRef.Name = "control-plane"

	templates := s.templatesInUse()
	want := sets.New("a", "b", "set", "deployment", "control-plane", s.step.Template.Name, s.target.ControlPlane.Template.Name, s.target.Workers[0].Template.Name)
	if !templates.Equal(want) {
		t.Errorf("kept %v", sets.List(templates))
	}
}

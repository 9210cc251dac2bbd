package cluster

import "testing"

func TestHeadStart(t *testing.T) {
	for _, tc := range []struct {
		name                             string
		reachable, initialized, wasReady bool
		had, want                        headStart
	}{
		{name: "no API yet", want: headStartUnknown},
		{name: "kubeadm is at work", reachable: true, want: headStartGiven},
		{name: "kubeadm has finished", reachable: true, initialized: true, had: headStartGiven, want: headStartOver},
		{name: "a killed manager may have given it", reachable: true, initialized: true, want: headStartOver},
		{name: "taking it back has failed so far", reachable: true, initialized: true, wasReady: true, had: headStartGiven, want: headStartOver},
		{name: "an old cluster is left alone", reachable: true, initialized: true, wasReady: true, want: headStartUnknown},
		{name: "also while a move has lost its status", reachable: true, wasReady: true, want: headStartUnknown},
	} {
		t.Run(tc.name, func(t *testing.T) {
			s := settled(t)
			s.memory.headStart, s.controlPlane.Status.Initialization.ControlPlaneInitialized = tc.had, &tc.initialized
			if !tc.reachable {
				s.nodes = nil
			}
			if !tc.wasReady {
				s.cluster.Status.ReadyGeneration = 0
			}
			if got := s.wantedHeadStart(); got != tc.want {
				t.Errorf("got %d, want %d", got, tc.want)
			}
		})
	}
}

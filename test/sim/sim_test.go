//go:build linux

package sim

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/driver/drivertest"
	"slipway.dev/slipway/internal/inventory"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/must"
	"slipway.dev/slipway/internal/testkit/specs"
	"slipway.dev/slipway/internal/workflow"
)

func TestSimulated(t *testing.T) {
	s := newSimulation(t, specs.Defaulted(t, `{kubernetesVersion: "1.33", etcd: {count: 1}, workers: [{name: red, count: 2}]}`))
	seeds, steps := uint64(1), 16
	if testkit.Full() {
		seeds, steps = 4, 25
	}
	for _, part := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"apply does what plan said", func(t *testing.T) {
			for seed := range seeds {
				s.walk(t, seed, steps)
			}
		}},
		{"admission refuses what the command line does", s.testRefusals},
		{"an autoscaled group keeps its count", s.testAutoscaling},
		{"healing brakes when too many are sick", s.testBrake},
		{"a Node that registers as its machine goes is not left behind", s.testLateNode},
		{"every machine resumes with its cluster", s.testPause},
		{"a driver's passing failures are retried", s.testDriverFailures},
		{"going back works while the provider refuses", s.testGoingBack},
		{"the same apply again retries a failed rollout", s.testFailedRollout},
		{"old certificates replace their machines, whose leases are freed", s.testRenewal},
		{"deleting the Cluster deletes every machine", s.testDeletion},
	} {
		if !t.Run(part.name, part.run) {
			return // Each builds on the one before.
		}
	}
}

func (s *simulation) edited(t *testing.T, edits ...string) *v1alpha1.Cluster {
	t.Helper()
	return specs.Edit(t, s.cluster(t), edits...)
}

// update writes as kubectl would. It starts again if the manager has written a status in between.
func (s *simulation) update(t *testing.T, edit func(*v1alpha1.Cluster)) error {
	t.Helper()
	return retry.RetryOnConflict(wait.Backoff{Steps: 100, Duration: 10 * time.Millisecond}, func() error {
		cluster := s.cluster(t)
		edit(cluster)
		return s.plane.Update(t.Context(), cluster)
	})
}

func (s *simulation) testRefusals(t *testing.T) {
	for edit, field := range map[string]string{
		`kubernetesVersion="1.33"`:                         "spec.kubernetesVersion",
		`kubernetesVersion="1.34.0"`:                       "spec.kubernetesVersion",
		"etcd.count=2":                                     "spec.etcd.count",
		"etcd=null":                                        "spec.etcd",
		"network.services=10.200.0.0/16":                   "spec.network.services",
		"controlPlane.endpoint=127.0.0.1:7443":             "spec.controlPlane.endpoint",
		"provider={docker: {}}":                            "spec.provider",
		`workers=[{name: new, kubernetesVersion: "1.35"}]`: "spec.workers[0].kubernetesVersion",
		`workers=[{name: old, kubernetesVersion: "1.30"}]`: "spec.workers[0].kubernetesVersion",
	} {
		wanted := s.edited(t, edit)
		_, err := s.runner(t).Plan(t.Context(), change(wanted))
		if _, refused := errors.AsType[*workflow.RefusedEditError](err); !refused || !strings.Contains(err.Error(), field) {
			t.Errorf("%s: the command line says %v", edit, err)
		}
		if err := s.update(t, func(c *v1alpha1.Cluster) { c.Spec = specs.Edit(t, c, edit).Spec }); !apierrors.IsInvalid(err) || !strings.Contains(err.Error(), field) {
			t.Errorf("%s: admission says %v", edit, err)
		}
	}
}

func (s *simulation) testAutoscaling(t *testing.T) {
	s.applyAsPlanned(t, s.edited(t, "workers=[{name: pool, count: 2}]"))
	bounded := s.edited(t, "workers.0.autoscaling={minCount: 1, maxCount: 5}")
	must.Match(t, "the plan's settings", s.applyAsPlanned(t, bounded).Settings, []string{"spec.workers[0].autoscaling"})

	deployment := &clusterv1.MachineDeployment{}
	must.Succeed(t, s.plane.Get(t.Context(), client.ObjectKey{Namespace: s.key.Namespace, Name: "demo-pool"}, deployment))
	must.Match(t, "the bounds", deployment.Annotations[clusterv1.AutoscalerMinSizeAnnotation]+"-"+deployment.Annotations[clusterv1.AutoscalerMaxSizeAnnotation], "1-5")
	before := deployment.DeepCopy()
	deployment.Spec.Replicas = new(int32(4))
	must.Succeed(t, s.plane.Patch(t.Context(), deployment, client.MergeFrom(before)))
	testkit.Eventually(t, patience, func() error {
		if counts := s.cluster(t).Status.Workers[0]; counts.Ready != 4 {
			return fmt.Errorf("the group has %+v", counts)
		}
		return nil
	})

	size := func() int { return len(s.inventory(t).InGroup("pool")) }
	s.applyAsPlanned(t, s.edited(t, "workers.0.labels={tier: a}"))
	must.Match(t, "the size after another edit", size(), 4)
	s.applyAsPlanned(t, s.edited(t, "workers.0.autoscaling.maxCount=3"))
	must.Match(t, "the size within narrower bounds", size(), 3)
	s.applyAsPlanned(t, s.edited(t, "workers.0.autoscaling=null"))
	must.Match(t, "the size without bounds", size(), 2)
}

func (s *simulation) testBrake(t *testing.T) {
	s.applyAsPlanned(t, s.edited(t, "workers=[{name: pool, count: 3, healthCheck: {unhealthyTimeout: 3s, maxUnhealthy: 1}}]"))
	pool := s.inventory(t).InGroup("pool").Names()
	s.kill(t, pool[0])
	s.kill(t, pool[1])
	testkit.Eventually(t, patience, func() error {
		if ready := meta.FindStatusCondition(s.cluster(t).Status.Conditions, v1alpha1.ReadyCondition); !strings.Contains(ready.Message, "healing is held back") {
			return errors.New(ready.Message)
		}
		return nil
	})
	must.Match(t, "the machines", s.inventory(t).InGroup("pool").Names(), pool)
	testkit.Eventually(t, patience, func() error {
		var events corev1.EventList
		must.Succeed(t, s.plane.List(t.Context(), &events, client.MatchingFields{"involvedObject.name": s.key.Name, "reason": "Degraded", "type": "Warning"}))
		if len(events.Items) == 0 {
			return errors.New("the Cluster has no warning")
		}
		return nil
	})
	s.applyAsPlanned(t, s.edited(t, "workers.0.healthCheck.maxUnhealthy=2"))
}

func (s *simulation) testLateNode(t *testing.T) {
	s.registersLate.Store("late", true)
	nodes := slices.Collect(maps.Keys(s.nodes(t)))
	must.Succeed(t, s.update(t, func(c *v1alpha1.Cluster) { c.Spec = specs.Edit(t, c, "workers.-={name: late, count: 1}").Spec }))
	testkit.Eventually(t, patience, func() error {
		if late := s.inventory(t).InGroup("late"); len(late.InPhase(inventory.NotReady)) == 0 {
			return fmt.Errorf("the group has %+v", late)
		}
		return nil
	})
	s.apply(t, s.edited(t, "workers.1=null"))
	must.Match(t, "the Nodes", slices.Collect(maps.Keys(s.nodes(t))), nodes)
}

func (s *simulation) testPause(t *testing.T) {
	awaitPaused := func(want bool) {
		testkit.Eventually(t, patience, func() error {
			if others := s.inventory(t).Where(func(m inventory.Machine) bool { return m.Node != "" && m.Paused != want }); len(others) > 0 {
				return fmt.Errorf("whether %v are paused is not %t", others.Names(), want)
			}
			return nil
		})
	}
	must.Succeed(t, s.update(t, func(c *v1alpha1.Cluster) { c.Annotations[v1alpha1.PausedAnnotation] = "true" }))
	testkit.Eventually(t, patience, func() error {
		if phase := s.cluster(t).Status.Phase; phase != v1alpha1.ClusterPaused {
			return fmt.Errorf("the cluster is %s", phase)
		}
		return nil
	})
	// Cluster API sees that a machine is paused only when it next has cause to look at it.
	for name := range s.nodes(t) {
		machine := &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{Namespace: s.key.Namespace, Name: name}}
		before := machine.DeepCopy()
		machine.Annotations = map[string]string{"example.test/touched": "true"}
		must.Succeed(t, s.plane.Patch(t.Context(), machine, client.MergeFrom(before)))
	}
	awaitPaused(true)

	must.Succeed(t, s.update(t, func(c *v1alpha1.Cluster) { delete(c.Annotations, v1alpha1.PausedAnnotation) }))
	awaitPaused(false)
	s.awaitReady(t)
}

func (s *simulation) testDriverFailures(t *testing.T) {
	for _, method := range []drivertest.Method{drivertest.Ensure, drivertest.PowerOn, drivertest.Delete, drivertest.EnsureNetwork} {
		s.FailNext(method, errors.New("busy"), nil, errors.New("busy"))
	}
	s.applyAsPlanned(t, s.edited(t, "workers.0.machine.cpus=4"))
}

// failToApply expects an apply to end with the cause that the test has injected.
func (s *simulation) failToApply(t *testing.T, wanted *v1alpha1.Cluster, cause string) {
	t.Helper()
	if err := s.tryApply(t, wanted); err == nil || !strings.Contains(err.Error(), cause) {
		t.Fatalf("got %v, want %q", err, cause)
	}
}

func (s *simulation) testGoingBack(t *testing.T) {
	// The manager asks again whenever the machine changes, so a single refusal might never be seen.
	s.KeepFailing(drivertest.Ensure, driver.Refusef("no such network"))
	defer s.KeepFailing(drivertest.Ensure, nil)
	good := s.cluster(t)
	for _, edit := range []string{"workers.0.count=4", "workers.0.machine.cpus=6"} {
		s.failToApply(t, s.edited(t, edit), "no such network")
		s.apply(t, good)
	}
}

// A rollout's failed machine is one more than the count, and yet no scale-down removes it.
func (s *simulation) testFailedRollout(t *testing.T) {
	larger := s.edited(t, "workers.0.machine.cpus=8")
	s.SetFirstBoot(driver.Boot{State: driver.BootFailed, Message: "the disk is full"})
	s.failToApply(t, larger, "the disk is full")
	failed := s.inventory(t).InPhase(inventory.Failed).Names()
	must.Match(t, "the number of failed machines", len(failed), 1)

	s.SetFirstBoot(driver.Boot{State: driver.BootSucceeded})
	s.apply(t, larger)
	s.awaitReady(t, failed...)
}

func (s *simulation) testRenewal(t *testing.T) {
	machines := s.inventory(t)
	member, controlPlane := machines.InGroup(v1alpha1.EtcdGroup)[0].Name, machines.InGroup(v1alpha1.ControlPlaneGroup)[0].Name
	lead := &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: "kube-scheduler"},
		Spec:       coordinationv1.LeaseSpec{HolderIdentity: new(controlPlane + "_1234")},
	}
	must.Succeed(t, s.workload.Create(t.Context(), lead))
	for _, object := range []client.Object{
		&v1alpha1.SlipwayMachine{ObjectMeta: metav1.ObjectMeta{Namespace: s.key.Namespace, Name: member}},
		&clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{Namespace: s.key.Namespace, Name: controlPlane}},
	} {
		before := object.DeepCopyObject().(client.Object)
		object.SetAnnotations(map[string]string{clusterv1.MachineCertificatesExpiryDateAnnotation: time.Now().AddDate(0, 0, 20).Format(time.RFC3339)})
		must.Succeed(t, s.plane.Patch(t.Context(), object, client.MergeFrom(before)))
	}
	s.awaitReady(t, member, controlPlane)
	must.Match(t, "the number of machines", len(s.inventory(t)), len(machines))
	must.Succeed(t, s.workload.Get(t.Context(), client.ObjectKeyFromObject(lead), lead))
	must.Match(t, "the scheduler that leads", *lead.Spec.HolderIdentity, "")
}

func (s *simulation) testDeletion(t *testing.T) {
	cluster := s.cluster(t)
	must.Succeed(t, s.plane.Delete(t.Context(), cluster))
	testkit.Eventually(t, patience, func() error {
		if err := s.plane.Get(t.Context(), s.key, &v1alpha1.Cluster{}); !apierrors.IsNotFound(err) || len(s.inventory(t)) > 0 {
			return fmt.Errorf("the Cluster or %v remain: %w", s.inventory(t).Names(), err)
		}
		return nil
	})
	owners, err := s.Owners(t.Context(), cluster.Name)
	must.Succeed(t, err)
	must.Match(t, "the marks left at the driver", owners, nil)
}

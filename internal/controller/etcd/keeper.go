package etcd

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/etcdclient"
	"slipway.dev/slipway/internal/inventory"
	"slipway.dev/slipway/internal/render"
)

// Keeper tends external etcd for the cluster controller, which never calls it twice at once for one cluster.
type Keeper struct {
	Client client.Client
	// Live reads from the API server: counting from a cache could make a machine twice.
	Live client.Reader
}

// Report is how a cluster's etcd stands. With neither message, it is as specified.
type Report struct {
	Counts          v1alpha1.MachineCounts
	Waiting, Failed string
	// Serves is true if a majority answers.
	Serves bool
}

// Tend makes one move towards the spec. While the cluster is stopped or starting it only looks.
func (k Keeper) Tend(ctx context.Context, cluster *v1alpha1.Cluster, template *v1alpha1.SlipwayMachineTemplate) (Report, error) {
	var list v1alpha1.SlipwayMachineList
	group := client.MatchingLabels{clusterv1.ClusterNameLabel: cluster.Name, v1alpha1.GroupLabel: v1alpha1.EtcdGroup}
	if err := k.Live.List(ctx, &list, client.InNamespace(cluster.Namespace), group); err != nil {
		return Report{}, err
	}
	s := situationOf(cluster, template.Name, list.Items, time.Now())
	authority, err := k.ensureAuthority(ctx, cluster, len(s.machines) == 0 && !s.holdsData)
	if err != nil {
		return Report{}, err
	}
	s.members = probe(ctx, authority, s.machines)

	next := decide(s)
	report := Report{Counts: s.counts(), Waiting: next.message, Serves: s.members != nil}
	if cluster.Annotations[v1alpha1.PowerAnnotation] != "" {
		return report, nil
	}
	if next.verb == giveUp {
		report.Waiting, report.Failed = "", next.message
	}
	if err := k.noteSilence(ctx, s, list.Items); err != nil {
		return report, err
	}

	var chosen *v1alpha1.SlipwayMachine
	if i := slices.IndexFunc(list.Items, func(m v1alpha1.SlipwayMachine) bool { return m.Name == next.machine }); i >= 0 {
		chosen = &list.Items[i]
	}
	switch next.verb {
	case found, createMachine:
		err = k.Client.Create(ctx, newMachine(cluster, template, next.verb == found, s.now))
	case deleteMachine:
		err = client.IgnoreNotFound(k.Client.Delete(ctx, chosen))
	case releaseMachine:
		err = k.annotate(ctx, chosen, v1alpha1.EtcdMemberAnnotation, "")
	case addLearner, promote, removeMember:
		if err := changeMembers(ctx, authority, s.members, next); err != nil && !isNotYet(err) {
			report.Waiting = fmt.Sprintf("%s: %v", next.message, err)
		}
	case nothing, wait, giveUp:
	}
	return report, err
}

// isNotYet reports etcd's own pacing: a learner that is behind, or members that met in the last five seconds.
func isNotYet(err error) bool {
	return errors.Is(err, rpctypes.ErrMemberLearnerNotReady) || errors.Is(err, rpctypes.ErrUnhealthy)
}

func situationOf(cluster *v1alpha1.Cluster, template string, objects []v1alpha1.SlipwayMachine, now time.Time) situation {
	check := cluster.Spec.ControlPlane.HealthCheck
	s := situation{
		now: now, count: int(*cluster.Spec.Etcd.Count), template: template,
		holdsData: cluster.Status.KubernetesVersion != "", heal: !check.Disabled,
	}
	if s.heal {
		s.unhealthyTimeout, s.startupTimeout = check.UnhealthyTimeout.Duration, check.StartupTimeout.Duration
	}
	for _, described := range inventory.Assemble(nil, objects, nil) {
		marks := objects[slices.IndexFunc(objects, func(o v1alpha1.SlipwayMachine) bool { return o.Name == described.Name })].Annotations
		m := machine{Machine: described, held: marks[v1alpha1.EtcdMemberAnnotation] != ""}
		_, m.surplus = marks[clusterv1.DeleteMachineAnnotation]
		m.silentSince, _ = time.Parse(time.RFC3339, marks[v1alpha1.SilentSinceAnnotation]) // Mostly there is none.
		s.machines = append(s.machines, m)
	}
	return s
}

func (s situation) counts() v1alpha1.MachineCounts {
	counts := v1alpha1.MachineCounts{Desired: int32(s.count), Current: int32(len(s.machines))}
	for _, m := range s.machines {
		if !s.isOutdated(m) {
			counts.UpToDate++
		}
		if member, _ := s.memberOf(m); member.healthy && m.Phase != inventory.Deleting {
			counts.Ready++
		}
	}
	return counts
}

// noteSilence records since when each voter has not answered. Only time with a
// majority counts: without one, none can answer, and none is to blame.
func (k Keeper) noteSilence(ctx context.Context, s situation, objects []v1alpha1.SlipwayMachine) error {
	var errs []error
	for i := range objects {
		m := s.machines[slices.IndexFunc(s.machines, func(m machine) bool { return m.Name == objects[i].Name })]
		member, isMember := s.memberOf(m)
		silent := s.members != nil && m.Phase != inventory.Deleting && (isMember && !member.learner && !member.healthy || m.Phase == inventory.Stopped)
		switch {
		case silent && m.silentSince.IsZero():
			errs = append(errs, k.annotate(ctx, &objects[i], v1alpha1.SilentSinceAnnotation, s.now.UTC().Format(time.RFC3339)))
		case !silent && !m.silentSince.IsZero():
			errs = append(errs, k.annotate(ctx, &objects[i], v1alpha1.SilentSinceAnnotation, ""))
		}
	}
	return errors.Join(errs...)
}

// annotate sets an annotation, or removes it for an empty value.
func (k Keeper) annotate(ctx context.Context, machine *v1alpha1.SlipwayMachine, key, value string) error {
	before := machine.DeepCopy()
	if metav1.SetMetaDataAnnotation(&machine.ObjectMeta, key, value); value == "" {
		delete(machine.Annotations, key)
	}
	return client.IgnoreNotFound(k.Client.Patch(ctx, machine, client.MergeFrom(before)))
}

func newMachine(cluster *v1alpha1.Cluster, template *v1alpha1.SlipwayMachineTemplate, founder bool, now time.Time) *v1alpha1.SlipwayMachine {
	role := v1alpha1.EtcdJoiner
	if founder {
		role = v1alpha1.EtcdFounder
	}
	return &v1alpha1.SlipwayMachine{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:    cluster.Namespace,
			GenerateName: render.GroupName(cluster.Name, v1alpha1.EtcdGroup) + "-",
			Labels:       maps.Clone(template.Labels),
			Annotations: map[string]string{
				v1alpha1.EtcdMemberAnnotation:                     role,
				clusterv1.TemplateClonedFromNameAnnotation:        template.Name,
				clusterv1.MachineCertificatesExpiryDateAnnotation: now.Add(etcdclient.CertificateLife).UTC().Format(time.RFC3339),
			},
			OwnerReferences: render.OwnedBy(cluster),
		},
		Spec: *template.Spec.Template.Spec.DeepCopy(),
	}
}

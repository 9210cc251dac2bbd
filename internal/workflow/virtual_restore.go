package workflow

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootdata"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/gitops"
	"slipway.dev/slipway/internal/identity"
	"slipway.dev/slipway/internal/inventory"
	"slipway.dev/slipway/internal/move"
	"slipway.dev/slipway/internal/pins"
	"slipway.dev/slipway/internal/plan"
	"slipway.dev/slipway/internal/spec"
	"slipway.dev/slipway/internal/state"
	"slipway.dev/slipway/internal/virtual/member"
	"slipway.dev/slipway/internal/virtual/objects"
)

// restoreVirtual puts a virtual cluster back. If the one on the host can simply take the
// backup's spec, only its servers are made anew, and the claims that lay elsewhere keep their data.
func (s *restoration) restoreVirtual(ctx context.Context, confirm func(machines []string) error) error {
	if s.record != nil && !spec.IsVirtual(s.record.Cluster) {
		return fmt.Errorf("the cluster %q here is not a virtual one; delete it first, or name the backup's host with --context", s.cluster.Name)
	}
	if s.manager == nil {
		return fmt.Errorf("the record of %q is damaged, so its host is not known; name that with --context", s.cluster.Name)
	}
	if err := s.attach(ctx); err != nil {
		return err
	}
	s.placeOnHost(s.cluster)
	delete(s.cluster.Annotations, v1alpha1.PortsAnnotation)
	// The controller clears the servers once for each value, so running this again starts over.
	s.cluster.Annotations[v1alpha1.RestoringAnnotation] = identity.NewID()
	pinned, err := pins.Of(s.cluster)
	if err != nil {
		return err
	}
	exists := s.record != nil && !s.gone && s.record.Cluster.UID != ""
	inPlace := false
	if exists {
		running := plan.Input{Old: s.record.Cluster.DeepCopy()}
		if err := s.readVirtual(ctx, &running); err != nil {
			return err
		}
		inPlace = running.Old.DeletionTimestamp == nil && driver.OwnerOf(running.Old) == driver.OwnerOf(s.cluster) && len(spec.ValidateUpdate(running.Old, s.cluster)) == 0
		// The backup's time to live may have passed, and its claims be smaller.
		if live, own := running.Old.Spec.Provider.Virtual, s.cluster.Spec.Provider.Virtual; inPlace {
			own.TimeToLive, own.Storage.Size = live.TimeToLive, live.Storage.Size
		}
	}
	err = s.show(ctx, checkTitle(s.cluster), func(ctx context.Context) error { return s.preflight(ctx, s.cluster, nil).Err() })
	if err == nil {
		err = s.supplyHost(ctx, s.cluster, pinned)
	}
	if err != nil {
		return err
	}

	if exists {
		going := s.record.Machines.InGroup(v1alpha1.ControlPlaneGroup)
		if !inPlace {
			going = s.record.Machines
			s.Display.Notef("warning: %q is not the cluster of the backup, so it is deleted first, with the data of the tenant's claims.", s.cluster.Name)
		}
		if err := confirm(going.Names()); err != nil {
			return err
		}
	}
	steps := []step{
		{name: "clear", title: "Removing what is left of the cluster", run: func(ctx context.Context) error { return s.clearVirtual(ctx, inPlace) }},
		{name: "etcd", title: "Restoring etcd on the first server", run: s.seedFirstServer},
		{name: "machines", title: "Starting the other pods", run: func(ctx context.Context) error {
			err := s.writePaused(ctx, func() error {
				return s.editCluster(ctx, func(cluster *v1alpha1.Cluster) { delete(cluster.Annotations, v1alpha1.RestoringAnnotation) })
			})
			if err != nil {
				return err
			}
			if err := s.await(ctx, isReady); err != nil {
				return err
			}
			s.reportEmptied(ctx, inPlace)
			return nil
		}},
	}
	if steps = append(steps, s.kubeconfigSteps()...); s.link.isManager() || gitops.InGit(s.file.Cluster) {
		steps = append(steps, step{name: "flux", title: "Resuming Flux, if it has the cluster", run: s.returnToGit})
	}
	if s.record == nil {
		s.record = &state.Record{Cluster: s.cluster, Manager: s.manager, Alias: s.freeAlias()}
		if err := s.folder.SaveRecord(s.record); err != nil {
			return err
		}
	}
	return s.run(ctx, state.Journal{SpecHash: s.file.Digest, Exclusive: true}, steps...)
}

// reportEmptied names the tenant's claims whose data has not survived.
func (s *restoration) reportEmptied(ctx context.Context, inPlace bool) {
	workloads, err := s.readWorkloads(ctx)
	if err != nil {
		s.Display.Notef("warning: it is not known which claims have lost their data: %v", err)
	}
	servers := s.record.Machines.InGroup(v1alpha1.ControlPlaneGroup).Names()
	emptied := claimsOn(workloads.Volumes, func(node string) bool {
		wentWithCluster := !inPlace && (node != "" || objects.IsShared(s.cluster))
		return wentWithCluster || slices.Contains(servers, node)
	})
	if len(emptied) > 0 {
		s.Display.Notef("warning: a backup holds no volume data, and these claims have lost theirs:\n  %s\n"+
			"If the pod of one does not start, delete the claim and make it again.", strings.Join(emptied, "\n  "))
	}
}

func (s *restoration) clearVirtual(ctx context.Context, inPlace bool) error {
	if err := suspendFlux(ctx, s.link.Client, s.record.Cluster); err != nil || inPlace {
		return err
	}
	if err := s.withdraw(ctx, s.manager); err != nil {
		return err
	}
	s.gone = false
	return s.updateRecord(func(record *state.Record) { record.Cluster, record.Machines = s.cluster, nil })
}

func (s *restoration) seedFirstServer(ctx context.Context) error {
	if err := move.EnsureNamespace(ctx, s.plane.Client, s.cluster.Namespace); err != nil {
		return err
	}
	// The authorities go first, so that the controller makes none. Any that are there have the same ID, and so are the same.
	for _, secret := range s.file.Secrets {
		if err := s.plane.Client.Create(ctx, secret.DeepCopy()); err != nil && !apierrors.IsAlreadyExists(err) {
			return fmt.Errorf("store the Secret %s: %w", secret.Name, err)
		}
	}
	err := s.writePaused(ctx, func() error {
		return s.editCluster(ctx, func(cluster *v1alpha1.Cluster) {
			cluster.Spec, cluster.Annotations[v1alpha1.RestoringAnnotation] = s.cluster.Spec, s.cluster.Annotations[v1alpha1.RestoringAnnotation]
			cluster.Annotations[v1alpha1.PinsAnnotation] = s.cluster.Annotations[v1alpha1.PinsAnnotation]
			delete(cluster.Annotations, v1alpha1.PowerAnnotation)
			delete(cluster.Annotations, v1alpha1.PausedAnnotation)
		})
	})
	if err != nil {
		return err
	}
	first := func(cluster *v1alpha1.Cluster) (server inventory.Machine) {
		if servers := inventory.OfVirtual(cluster).InGroup(v1alpha1.ControlPlaneGroup); len(servers) == 1 {
			server = servers[0]
		}
		return server
	}
	if err := s.await(ctx, func(cluster *v1alpha1.Cluster) bool { return first(cluster).Message == bootdata.AwaitingSnapshot }); err != nil {
		return err
	}
	s.midway()
	pods, podsErr := s.reachPods(ctx, objects.EtcdContainer)
	snapshot, snapshotErr := s.file.Snapshot()
	if err := errors.Join(podsErr, snapshotErr); err != nil {
		return err
	}
	if _, err := pods.output(ctx, first(s.record.Cluster).Name, snapshot, memberCommand(member.ReceiveCommand)...); err != nil {
		return fmt.Errorf("hand the snapshot to the first server: %w", err)
	}
	// Its API server may have given up on etcd meanwhile, and is not held against it.
	return s.watch(ctx, func(cluster *v1alpha1.Cluster, _ inventory.Machines) (bool, error) {
		return first(cluster).Phase == inventory.Ready, nil
	})
}

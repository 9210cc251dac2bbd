package tenancy

import (
	"context"
	"errors"
	"fmt"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/etcdclient"
	"slipway.dev/slipway/internal/node/record"
	"slipway.dev/slipway/internal/virtual"
	"slipway.dev/slipway/internal/virtual/keys"
	"slipway.dev/slipway/internal/virtual/member"
)

// restoreFile, in the servers' Secret, is the value of the restoring annotation for which their data was last cleared.
const restoreFile = "restore"

// askMembers reads how each server's etcd is doing. A silent one is left out.
func (r *reconciler) askMembers(ctx context.Context, s *scope) error {
	s.members = map[string]member.State{}
	held, err := r.secret(ctx, s, s.servers().Meta.Name)
	if held == nil {
		return err
	}
	pair := keys.Files(held.Data).Pair(virtual.EtcdClient)
	credentials := etcdclient.Credentials{CA: s.authorities.Pair(virtual.EtcdCA).Cert, Cert: pair.Cert, Key: pair.Key}
	var (
		mu   sync.Mutex
		asks sync.WaitGroup
	)
	for _, pod := range s.podsOf(v1alpha1.ControlPlaneGroup) {
		if pod.Status.PodIP == "" || !holdsUp(&pod) {
			continue
		}
		asks.Go(func() {
			if state, err := member.Ask(ctx, credentials, pod.Status.PodIP); err == nil && state.Name == pod.Name {
				mu.Lock()
				defer mu.Unlock()
				s.members[pod.Name] = state
			}
		})
	}
	asks.Wait()
	return nil
}

// tendServers moves their number by one at a time, and replaces them one at a time.
func (r *reconciler) tendServers(ctx context.Context, s *scope) error {
	g := s.servers()
	held, err := r.secret(ctx, s, g.Meta.Name)
	if err != nil {
		return err
	}
	live, err := r.statefulSet(ctx, g)
	if err != nil {
		return err
	}
	wanted, told, more := int(g.Count), virtual.MemberConfig{}, keys.Files{}
	if held != nil {
		_ = record.Unmarshal(held.Data[virtual.MemberFile], &told) // With a damaged one, the StatefulSet tells.
	}
	if s.restoring() {
		wanted, more[restoreFile] = 1, []byte("for "+s.cluster.Annotations[v1alpha1.RestoringAnnotation])
		if held == nil || string(held.Data[restoreFile]) != string(more[restoreFile]) {
			if err := r.clearServers(ctx, s, live); err != nil {
				return err
			}
			told.Count = wanted
		}
	}
	now := membership{count: told.Count, replicas: replicasOf(live)}
	if now.count == 0 {
		if now.count = now.replicas; now.count == 0 {
			now.count = wanted // New members found etcd together.
		}
	}

	views := s.views(g)
	next, waiting := nextMembership(now, wanted, views)
	if next.count < now.count && !s.shared() {
		if drained, err := r.drain(ctx, s, g.PodName(next.count), g.Spec.Rollout.DrainTimeout); err != nil {
			return err
		} else if !drained {
			next = now
		}
	}
	if s.asleep() {
		next = membership{count: now.count}
	}
	s.memberCount = next.count
	if waiting == "" {
		waiting = unsettled(views, next.count, next.count)
	}
	if waiting == "" && next.count != wanted {
		waiting = fmt.Sprintf("going from %d servers to %d", next.count, wanted)
	}
	s.wait(v1alpha1.ControlPlaneReadyCondition, waiting)

	if more[virtual.MemberFile], err = record.Marshal(s.in.Members(next.count)); err != nil {
		return err
	}
	if err := r.applyFiles(ctx, s, g, held, max(next.count, next.replicas), more); err != nil {
		return err
	}
	return r.applySet(ctx, s, g, live, next.replicas, waiting == "")
}

// clearServers removes them and their data for a restore. It returns nil once they are gone.
func (r *reconciler) clearServers(ctx context.Context, s *scope, live *appsv1.StatefulSet) error {
	clearing := errors.New("removing the servers and their data, for a restore")
	clear(s.members) // One of these may await a snapshot, and must not be sent it.
	if live != nil {
		return errors.Join(r.remove(ctx, live), clearing)
	}
	for _, kind := range []client.Object{&corev1.Pod{}, &corev1.PersistentVolumeClaim{}} {
		if left, err := r.sweep(ctx, kind, s.parts(virtual.RoleServer), client.GracePeriodSeconds(1)); err != nil || len(left) > 0 {
			return errors.Join(err, clearing)
		}
	}
	return nil
}

package member

import (
	"context"
	"fmt"
	"log"
	"time"
)

func (m *member) stepVoter(ctx context.Context) error {
	if m.etcd == nil {
		log.Print("starting etcd from this member's data")
		return m.startEtcd(ctx, m.etcdConfig(m.reload()))
	}
	select {
	case err := <-m.etcd.Err():
		if !m.etcd.halted() {
			return fmt.Errorf("serve etcd: %w", err)
		}
	default:
	}
	if m.etcd.removed() {
		return m.wipe("it has been removed from its cluster")
	}
	if m.etcd.hasLeader() {
		m.sawLeader = time.Now()
		m.hold(decision{})
		m.evict(ctx)
		return nil
	}
	if all := voters(m.look().seats); len(all) == 1 && all[0].id == m.etcd.id() && !m.etcd.halted() {
		if err := m.etcd.campaign(ctx); err != nil {
			m.hold(waitFor("an election: %v", err))
		}
		return nil
	}

	v, d := m.decide(ctx, view.withoutLeader)
	switch {
	case d.action == checkSeat && m.unseated(ctx, v, d.leader, m.etcd.id()):
		return m.wipe("the cluster of " + v.config.Name(d.leader) + " does not list it")
	case m.etcd.halted():
		// That proves no removal: etcd stops at any 403, which stale DNS can bring it from the wrong peer.
		m.hold(decision{reason: "etcd has stopped, and will be started again"})
		m.stopEtcd()
		sleep(ctx, m.patience/5)
	case d.action == takeOver && !m.etcd.hasLeader():
		return m.takeOver(ctx, v, d.reason)
	default:
		m.hold(d)
	}
	return nil
}

// evict is the leader's chore. With no suspects it asks nobody.
func (m *member) evict(ctx context.Context) {
	v := m.look()
	var suspects []int
	if v.self.Leads {
		suspects = v.suspects()
	}
	v = m.survey(ctx, v, suspects)
	gone, ok := v.eviction()
	if !ok || ctx.Err() != nil {
		return
	}
	log.Printf("removing %s, which has gone", gone.name)
	ctx, cancel := context.WithTimeout(ctx, changeTimeout)
	defer cancel()
	if _, err := m.etcd.Server.RemoveMember(ctx, gone.id); err != nil {
		log.Printf("cannot remove %s yet: %v", gone.name, err)
	}
}

func (m *member) takeOver(ctx context.Context, v view, reason string) error {
	m.hold(decision{reason: "taking over as the only member: " + reason})
	m.stopEtcd()
	if err := commitLog(m.disk.data()); err != nil {
		return fmt.Errorf("prepare etcd's log: %w", err)
	}
	config := m.etcdConfig(v.config)
	config.ForceNewCluster = true
	if err := m.startEtcd(ctx, config); err != nil {
		return err
	}
	// The old list stands until the log is replayed, and must not be acted on again.
	for len(m.etcd.seats(v.config)) > 1 && !m.etcd.serves() && !m.etcd.halted() {
		if !sleep(ctx, shortestPause) {
			break
		}
	}
	return nil
}

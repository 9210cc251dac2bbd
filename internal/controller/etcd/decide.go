// Package etcd keeps a cluster's external etcd as its spec says. Members join as
// learners, and come and go one at a time, so that a majority always serves.
package etcd

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"slipway.dev/slipway/internal/inventory"
)

// situation is all that a decision rests on.
type situation struct {
	now      time.Time
	count    int
	template string
	// holdsData is true once an API server has used this etcd.
	holdsData bool
	// heal is false if sick machines are left alone, whatever the timeouts.
	heal                             bool
	unhealthyTimeout, startupTimeout time.Duration

	machines []machine
	// members is nil if no majority answers.
	members []member
}

type machine struct {
	inventory.Machine

	// held is true while the machine is kept from being destroyed.
	held bool
	// surplus marks the machine that a plan chose to go.
	surplus bool
	// silentSince is when its member was first seen not to answer, or zero.
	silentSince time.Time
}

type member struct {
	id      uint64
	address string
	learner bool
	// healthy is true for a voter that is in touch with a majority.
	healthy bool
}

type verb int

const (
	nothing verb = iota
	wait
	giveUp
	found
	createMachine
	deleteMachine
	releaseMachine
	addLearner
	promote
	removeMember
)

// move is the one thing to do next, and what to tell the user meanwhile.
type move struct {
	verb    verb
	machine string
	member  member
	message string
}

// decide returns the next move. It keeps no memory, so a manager that was killed
// between two moves makes the second.
func decide(s situation) move {
	if s.members == nil {
		return s.withoutMajority()
	}
	for _, next := range []func() move{s.clearAway, s.healMembers, s.admit, s.awaitHealth, s.resize} {
		if m := next(); m.verb != nothing {
			return m
		}
	}
	return move{}
}

// withoutMajority changes nothing that might hold data.
func (s situation) withoutMajority() move {
	const remedy = "start its machines with `slipway start cluster`, or restore a backup"
	switch {
	case len(s.machines) == 0 && s.holdsData:
		return move{verb: giveUp, message: "every etcd machine is gone; restore a backup"}
	case len(s.machines) == 0:
		return move{verb: found, message: "creating the first etcd machine"}
	}
	var states []string
	down := 0
	for _, m := range s.machines {
		switch {
		case !s.holdsData && m.Phase == inventory.Deleting && m.held:
			return release(m)
		case !s.holdsData && m.Phase == inventory.Failed:
			return move{verb: giveUp, message: m.Name + " failed: " + m.Message}
		case m.Phase == inventory.Stopped:
			down++
		}
		states = append(states, m.Describe())
	}
	summary := strings.Join(states, "; ")
	switch {
	case 2*down >= len(s.machines):
		return move{verb: giveUp, message: fmt.Sprintf("etcd has lost its majority (%s); %s", summary, remedy)}
	case s.holdsData:
		return move{verb: wait, message: fmt.Sprintf("no majority of etcd answers (%s)", summary)}
	default:
		return move{verb: wait, message: summary}
	}
}

func release(m machine) move {
	return move{verb: releaseMachine, machine: m.Name, message: "deleting " + m.Name}
}

// clearAway finishes with the machines that are being deleted, and the members that have none.
func (s situation) clearAway() move {
	for _, orphan := range s.members {
		if !orphan.healthy && !slices.ContainsFunc(s.machines, func(m machine) bool { return m.Address == orphan.address }) {
			return move{verb: removeMember, member: orphan, message: "removing the etcd member at " + orphan.address + ", which has no machine"}
		}
	}
	for _, m := range s.machines {
		switch member, isMember := s.memberOf(m); {
		case m.Phase != inventory.Deleting:
		case !isMember && m.held:
			return release(m)
		case !isMember:
			return move{verb: wait, message: "deleting " + m.Name}
		case !member.healthy || s.canSpareOne():
			return move{verb: removeMember, machine: m.Name, member: member, message: "removing " + m.Name + " from etcd"}
		}
	}
	return move{}
}

// canSpareOne reports whether a healthy voter can go and leave etcd whole.
func (s situation) canSpareOne() bool {
	voters := slices.DeleteFunc(slices.Clone(s.members), func(m member) bool { return m.learner })
	return len(voters) > s.count && !slices.ContainsFunc(voters, func(m member) bool { return !m.healthy })
}

// healMembers gives up on one machine that does not serve. Its member goes before
// its successor comes, since etcd admits nobody while a member is silent.
func (s situation) healMembers() move {
	for _, m := range s.staying() {
		member, isMember := s.memberOf(m)
		if member.healthy {
			continue
		}
		// One whose member was removed by hand is never admitted again, and is overdue like any other.
		joining := m.Phase != inventory.Stopped && (!isMember || member.learner)
		unwanted := m.surplus && len(s.staying()) > s.count || m.Template != s.template
		overdue := joining && s.startupTimeout > 0 && s.now.Sub(m.Created.Time) > s.startupTimeout ||
			!joining && !m.silentSince.IsZero() && s.now.Sub(m.silentSince) >= s.unhealthyTimeout
		if unwanted && (joining || m.Phase == inventory.Stopped) || s.heal && overdue {
			return move{verb: deleteMachine, machine: m.Name, message: "replacing " + m.Describe()}
		}
	}
	return move{}
}

// admit brings a new machine in: as a learner, and as a voter once it has caught up.
func (s situation) admit() move {
	for _, m := range s.staying() {
		switch member, isMember := s.memberOf(m); {
		case isMember && !member.learner:
		case m.Phase == inventory.Failed:
			return move{verb: giveUp, message: m.Name + " failed: " + m.Message}
		case m.Address == "" || m.Phase == inventory.Stopped:
			return move{verb: wait, message: m.Describe()}
		case !isMember:
			return move{verb: addLearner, member: member, message: "adding " + m.Name + " to etcd as a learner"}
		default:
			return move{verb: promote, member: member, message: m.Name + " is catching up with etcd"}
		}
	}
	return move{}
}

func (s situation) awaitHealth() move {
	for _, m := range s.staying() {
		if member, _ := s.memberOf(m); !member.healthy && m.Phase == inventory.Ready {
			return move{verb: wait, message: "the etcd member on " + m.Name + " does not answer"}
		} else if !member.healthy || !m.Booted {
			return move{verb: wait, message: m.Describe()}
		}
	}
	return move{}
}

// resize acts on a healthy etcd. A successor joins before an outdated machine goes.
func (s situation) resize() move {
	staying := s.staying()
	switch {
	case len(staying) > s.count:
		worth := func(m machine) int {
			switch {
			case m.surplus:
				return 0
			case s.isOutdated(m):
				return 1
			default:
				return 2
			}
		}
		least := slices.MinFunc(staying, func(a, b machine) int {
			return cmp.Or(cmp.Compare(worth(a), worth(b)), b.Created.Compare(a.Created.Time))
		})
		return move{verb: deleteMachine, machine: least.Name, message: "removing " + least.Name + " from etcd"}
	case len(staying) < s.count || slices.ContainsFunc(staying, s.isOutdated):
		return move{verb: createMachine, message: "creating an etcd machine"}
	default:
		return move{}
	}
}

func (s situation) isOutdated(m machine) bool {
	return m.Template != s.template || m.NeedsRenewal(s.now)
}

func (s situation) staying() []machine {
	return slices.DeleteFunc(slices.Clone(s.machines), func(m machine) bool { return m.Phase == inventory.Deleting })
}

// memberOf returns a machine's member, or else the one that it would be.
func (s situation) memberOf(m machine) (member, bool) {
	if i := slices.IndexFunc(s.members, func(listed member) bool { return listed.address == m.Address }); i >= 0 {
		return s.members[i], true
	}
	return member{address: m.Address}, false
}

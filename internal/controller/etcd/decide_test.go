package etcd

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/internal/inventory"
)

// world is a situation that moves can be made in. Machine N has the name and address mN.
type world struct {
	situation

	made int
}

func healthy(count int) *world {
	w := &world{situation: situation{
		now: time.Unix(1e9, 0), count: count, template: "new", holdsData: true,
		heal: true, unhealthyTimeout: 5 * time.Minute, startupTimeout: 10 * time.Minute,
	}}
	for range count {
		m := w.add()
		m.Phase, m.Booted = inventory.Ready, true
		w.members = append(w.members, member{address: m.Address, healthy: true})
	}
	return w
}

func (w *world) add() *machine {
	name := fmt.Sprint("m", w.made)
	w.made, w.now = w.made+1, w.now.Add(time.Second)
	w.machines = append(w.machines, machine{held: true, Machine: inventory.Machine{
		Name: name, Address: name, Template: w.template, Phase: inventory.Booting, Created: metav1.NewTime(w.now),
	}})
	return w.machine(name)
}

func (w *world) machine(name string) *machine {
	return &w.machines[slices.IndexFunc(w.machines, func(m machine) bool { return m.Name == name })]
}

func (w *world) member(name string) *member {
	if i := slices.IndexFunc(w.members, func(m member) bool { return m.address == name }); i >= 0 {
		return &w.members[i]
	}
	return &member{}
}

func (w *world) kill(name string, ago time.Duration) {
	m := w.machine(name)
	m.Booted, m.silentSince, w.member(name).healthy = false, w.now.Add(-ago), false
	if m.Phase != inventory.Deleting {
		m.Phase = inventory.Stopped
	}
}

func (w *world) voters() (all, well int) {
	for _, m := range w.members {
		if !m.learner {
			all++
		}
		if m.healthy {
			well++
		}
	}
	return all, well
}

// step makes the next move, and says which. It returns false if there is none to make.
func (w *world) step() (string, bool) {
	next := decide(w.situation)
	switch name := next.member.address; next.verb {
	case createMachine:
		return "create " + w.add().Name, true
	case deleteMachine:
		w.machine(next.machine).Phase = inventory.Deleting
		return "delete " + next.machine, true
	case releaseMachine:
		w.machines = slices.DeleteFunc(w.machines, func(m machine) bool { return m.Name == next.machine })
		return "destroy " + next.machine, true
	case addLearner:
		w.members = append(w.members, member{address: name, learner: true})
		return "learn " + name, true
	case promote:
		*w.member(name) = member{address: name, healthy: true}
		w.machine(name).Phase, w.machine(name).Booted = inventory.Ready, true
		return "promote " + name, true
	case removeMember:
		w.members = slices.DeleteFunc(w.members, func(m member) bool { return m.address == name })
		return "remove " + name, true
	case found:
		return "found", false
	case wait:
		return "wait: " + next.message, false
	case giveUp:
		return "give up: " + next.message, false
	default:
		return "done", false
	}
}

func TestStories(t *testing.T) {
	for name, test := range map[string]struct {
		count  int
		befall func(*world)
		want   string
	}{
		"as specified": {3, func(*world) {}, "done"},
		"growing":      {1, func(w *world) { w.count = 3 }, "create m1, learn m1, promote m1, create m2, learn m2, promote m2, done"},
		"shrinking takes the planned machine, then the newest": {
			3, func(w *world) { w.count, w.machine("m0").surplus = 1, true },
			"delete m0, remove m0, destroy m0, delete m2, remove m2, destroy m2, done",
		},
		"a successor joins before an outdated member goes": {
			1, func(w *world) { w.template = "newer" }, "create m1, learn m1, promote m1, delete m0, remove m0, destroy m0, done",
		},
		"so it does for old certificates": {
			1, func(w *world) { w.machine("m0").CertificatesExpire = new(metav1.NewTime(w.now.AddDate(0, 0, 29))) },
			"create m1, learn m1, promote m1, delete m0, remove m0, destroy m0, done",
		},
		"and for the only member, deleted by hand": {
			1, func(w *world) { w.machine("m0").Phase = inventory.Deleting }, "create m1, learn m1, promote m1, remove m0, destroy m0, done",
		},
		"a dead member goes first": {
			3, func(w *world) { w.kill("m1", time.Hour) }, "delete m1, remove m1, destroy m1, create m3, learn m3, promote m3, done",
		},
		"but not before the timeout, nor does anything else": {
			3, func(w *world) { w.kill("m1", time.Minute); w.count = 5 }, "wait: m1 is Stopped",
		},
		"nor with healing off": {3, func(w *world) { w.kill("m1", time.Hour); w.heal = false }, "wait: m1 is Stopped"},
		"a stop between a member's removal and its machine's": {
			3, func(w *world) { w.count, w.members, w.machine("m2").Phase = 1, w.members[:2], inventory.Deleting },
			"destroy m2, delete m1, remove m1, destroy m1, done",
		},
		"a member that was removed by hand": {
			3, func(w *world) { w.members, w.now = w.members[1:], w.now.Add(time.Hour) }, "delete m0, destroy m0, create m3, learn m3, promote m3, done",
		},
		"a joining member may take any time if there is no limit": {
			1, func(w *world) { w.count, w.startupTimeout = 2, 0; w.add(); w.now = w.now.Add(time.Hour) }, "learn m1, promote m1, done",
		},
		"a member whose machine is gone": {
			3, func(w *world) { w.member("m0").healthy, w.machines = false, w.machines[1:] }, "remove m0, create m3, learn m3, promote m3, done",
		},
		"a successor that fails leaves the old members": {
			1, func(w *world) { w.template = "bad"; w.add().Phase = inventory.Failed }, "give up: m1 failed: ",
		},
		"and goes with its learner when the old spec returns": {
			1, func(w *world) {
				m := w.add()
				m.Phase, m.Template, w.members = inventory.Failed, "bad", append(w.members, member{address: "m1", learner: true})
			}, "delete m1, remove m1, destroy m1, done",
		},
		"no majority": {
			3, func(w *world) { w.kill("m0", time.Hour); w.kill("m1", time.Hour); w.members = nil }, "give up: etcd has lost its majority",
		},
		"without one, not even a deleted machine is destroyed": {
			3, func(w *world) { w.machine("m0").Phase, w.members = inventory.Deleting, nil }, "wait: no majority of etcd answers",
		},
		"a new cluster":                     {0, func(w *world) { w.holdsData = false }, "found"},
		"an old one is never founded again": {0, func(*world) {}, "give up: every etcd machine is gone"},
		"a founder that was given up on":    {0, func(w *world) { w.holdsData, w.add().Phase = false, inventory.Deleting }, "destroy m0, found"},
	} {
		t.Run(name, func(t *testing.T) {
			w := healthy(test.count)
			test.befall(w)
			var story []string
			for more := true; more && len(story) < 30; {
				var said string
				said, more = w.step()
				story = append(story, said)
			}
			if got := strings.Join(story, ", "); !strings.HasPrefix(got, test.want) {
				t.Errorf("got  %s\nwant %s", got, test.want)
			}
		})
	}
}

// Edits, deletions and deaths come between any two moves.
func TestNoMoveCostsTheMajority(t *testing.T) {
	for seed := range uint64(3000) {
		random := rand.New(rand.NewPCG(seed, 0))
		w := healthy(1 + 2*random.IntN(3))
		for turn := 0; ; turn++ {
			if turn < 40 && random.IntN(4) == 0 {
				w.disturb(random)
			}
			said, moved := w.step()
			all, well := w.voters()
			if learners := len(w.members) - all; 2*well <= all || learners > 1 {
				t.Fatalf("seed %d: after %q, %d of %d voters are well, beside %d learners", seed, said, well, all, learners)
			}
			if !moved {
				w.now = w.now.Add(6 * time.Minute)
			}
			if turn >= 40 && said == "done" {
				break
			}
			if turn > 200 {
				t.Fatalf("seed %d: still at %q", seed, said)
			}
		}
		if counts := w.counts(); int(counts.Ready) != w.count || counts.UpToDate != counts.Current || len(w.machines) != w.count || len(w.members) != w.count {
			t.Fatalf("seed %d: it ends with %+v and %d members", seed, counts, len(w.members))
		}
	}
}

func (w *world) disturb(random *rand.Rand) {
	victim := w.machines[random.IntN(len(w.machines))].Name
	switch all, well := w.voters(); random.IntN(4) {
	case 0:
		w.count = 1 + 2*random.IntN(3)
	case 1:
		w.template += "er"
	case 2:
		w.machine(victim).Phase = inventory.Deleting
	case 3:
		if 2*(well-1) > all {
			w.kill(victim, 0)
		}
	}
}

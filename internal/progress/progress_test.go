package progress

import (
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"slipway.dev/slipway/internal/inventory"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/trace"
)

// story shows a machine being replaced, a second at a time.
func story(d *Display) {
	now := time.Unix(0, 0)
	d.started, d.now = now, func() time.Time { return now }
	show := func(machines ...inventory.Machine) {
		now = now.Add(time.Second)
		d.Machines(machines)
	}
	old := inventory.Machine{Name: "old", Phase: inventory.Ready}
	d.Begin("Changing")
	show(old, inventory.Machine{Name: "newer", Phase: inventory.Booting, Message: "running kubeadm join, which takes a while"})
	show(old, inventory.Machine{Name: "newer", Phase: inventory.Booting, Message: "still running kubeadm join, which takes a while"})
	d.Notef("A note.")
	show(old, inventory.Machine{Name: "newer", Phase: inventory.Ready})
	show(inventory.Machine{Name: "newer", Phase: inventory.Ready})
	d.End(nil)
	d.Begin("Failing")
	d.Status("waiting for something that has a very long description")
	d.End(errors.New("no"))
}

func TestPlainLines(t *testing.T) {
	var out strings.Builder
	story(Plain(&out))
	want := `[   0.0s] Changing
[   1.0s]   newer is Booting: running kubeadm join, which takes a while
A note.
[   3.0s]   newer is Ready
[   4.0s]   old is gone
[   4.0s] Failing
`
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Error(diff)
	}
}

func TestALapLeavesOutTheOnesBefore(t *testing.T) {
	d := Plain(io.Discard)
	story(d)
	first := d.Lap()
	d.started = d.started.Add(-time.Second)
	if diff := cmp.Diff([]string{"4.0s", "1.0s", "5.0s"}, []string{first, d.Lap(), d.Elapsed()}); diff != "" {
		t.Error(diff)
	}
}

// The golden file also shows that no message, note or error gets into a trace.
func TestTrace(t *testing.T) {
	d := Plain(io.Discard)
	finish := d.Trace("slipway apply")
	story(d)
	testkit.Golden(t, "testdata/trace.json", finish(trace.Failed).Encode())
}

// screen returns what a terminal shows after some output.
func screen(output string) string {
	moveUp := regexp.MustCompile(`\r\x1b\[(\d+)A\x1b\[J`)
	for {
		match := moveUp.FindStringSubmatchIndex(output)
		if match == nil {
			return output
		}
		n, _ := strconv.Atoi(output[match[2]:match[3]])
		lines := strings.SplitAfter(output[:match[0]], "\n")
		output = strings.Join(lines[:len(lines)-1-n], "") + output[match[1]:]
	}
}

func TestTerminal(t *testing.T) {
	var out strings.Builder
	d := Plain(&out)
	d.terminal = &terminal{out: &out, size: func() (int, int) { return 40, 24 }}
	story(d)
	want := `A note.
✓ Changing (4.0s)
    newer  Ready      2.0s
✗ Failing (0.0s)
    waiting for something that has a v…
`
	if diff := cmp.Diff(want, screen(out.String())); diff != "" {
		t.Error(diff)
	}
}

func TestAFleetFitsTheScreen(t *testing.T) {
	var out strings.Builder
	d := Plain(&out)
	d.terminal = &terminal{out: &out, size: func() (int, int) { return 80, 10 }}
	machines := make(inventory.Machines, 100)
	for i := range machines {
		machines[i] = inventory.Machine{Name: "m" + strconv.Itoa(i), Phase: inventory.Ready}
	}
	machines[77].Phase = inventory.Booting
	d.Begin("Changing")
	d.Machines(machines)
	if got := screen(out.String()); strings.Count(got, "\n") != 3 || !strings.Contains(got, "m77") || !strings.Contains(got, "99 more") {
		t.Errorf("the screen shows:\n%s", got)
	}
}

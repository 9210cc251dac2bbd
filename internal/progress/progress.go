// Package progress shows a workflow as it runs: redrawn in place on a terminal,
// and as plain lines anywhere else.
package progress

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"slipway.dev/slipway/internal/inventory"
	"slipway.dev/slipway/internal/trace"
)

// Display shows one command's progress. It may be used from several goroutines.
type Display struct {
	mu      sync.Mutex
	out     io.Writer
	now     func() time.Time
	started time.Time
	lap     time.Duration
	// terminal is nil for plain lines.
	terminal *terminal
	// timeline is nil unless a trace is wanted.
	timeline *trace.Timeline

	step        string
	stepStarted time.Time
	detail      string
	rows        []row
}

// row is a machine, and how long it has been changing.
type row struct {
	machine inventory.Machine
	// since is zero for a machine that has been Ready all along. until is zero while it is changing.
	since, until time.Time
}

// Plain returns a Display that writes a line for each change.
func Plain(out io.Writer) *Display {
	return &Display{out: out, now: time.Now, started: time.Now()}
}

// Begin starts a step.
func (d *Display) Begin(step string) {
	d.update(func() {
		d.step, d.stepStarted, d.detail = step, d.now(), ""
		d.logPlain(step)
		if d.timeline != nil {
			d.timeline.Begin(d.age(), step)
		}
	})
}

// End finishes the present step, which failed if err is not nil.
func (d *Display) End(err error) {
	d.update(func() {
		if d.terminal != nil {
			mark := "✓"
			if err != nil {
				mark = "✗"
			}
			d.terminal.keep(d.frame(mark))
		}
		d.step, d.detail, d.rows = "", "", nil
		if d.timeline != nil {
			d.timeline.End(d.age(), err)
		}
	})
}

// Detail says what the present step is doing.
func (d *Display) Detail(message string) {
	d.update(func() {
		if message != d.detail {
			d.detail = message
			d.logPlain("  " + message)
		}
	})
}

// Status says what the present step waits for. It changes too often for plain lines, which leave it out.
func (d *Display) Status(message string) {
	d.update(func() { d.detail = message })
}

// Notef prints a message that stays.
func (d *Display) Notef(format string, args ...any) {
	message := strings.TrimRight(fmt.Sprintf(format, args...), "\n")
	d.update(func() {
		if d.terminal != nil {
			d.terminal.erase()
		}
		fmt.Fprintln(d.out, message)
	})
}

// Machines shows the cluster's machines.
func (d *Display) Machines(machines inventory.Machines) {
	d.update(func() {
		previous := map[string]row{}
		for _, r := range d.rows {
			previous[r.machine.Name] = r
		}
		rows := make([]row, len(machines))
		for i, machine := range machines {
			was, known := previous[machine.Name]
			delete(previous, machine.Name)
			rows[i] = was.next(machine, d.now())
			if was.machine.Phase != machine.Phase && (known || machine.Phase != inventory.Ready) {
				d.logPlain("  " + machine.Describe())
			}
		}
		for _, r := range d.rows {
			if _, gone := previous[r.machine.Name]; gone {
				d.logPlain("  " + r.machine.Name + " is gone")
			}
		}
		d.rows = rows
		if d.timeline != nil {
			d.timeline.Machines(d.age(), machines)
		}
	})
}

func (r row) next(machine inventory.Machine, now time.Time) row {
	r.machine = machine
	switch settled := machine.Phase == inventory.Ready; {
	case !settled && (r.since.IsZero() || !r.until.IsZero()):
		r.since, r.until = now, time.Time{}
	case settled && !r.since.IsZero() && r.until.IsZero():
		r.until = now
	}
	return r
}

// Elapsed returns the time since the command began, for its closing line.
func (d *Display) Elapsed() string { return duration(d.age()) }

// Lap is Elapsed for a command that works on several clusters in turn: the time since the last call.
func (d *Display) Lap() string {
	last := d.lap
	d.lap = d.age()
	return duration(d.lap - last)
}

func (d *Display) age() time.Duration { return d.now().Sub(d.started) }

// Trace keeps a timeline of the steps and machines that are shown until finish is called.
func (d *Display) Trace(command string) (finish func(trace.Outcome) trace.File) {
	timeline := trace.New(command)
	d.update(func() { d.timeline = timeline })
	return func(outcome trace.Outcome) trace.File {
		d.update(func() { d.timeline = nil })
		return timeline.Finish(d.age(), outcome)
	}
}

func (d *Display) update(change func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	change()
	d.redraw()
}

func (d *Display) logPlain(line string) {
	if d.terminal == nil {
		fmt.Fprintf(d.out, "[%7s] %s\n", d.Elapsed(), line)
	}
}

func duration(d time.Duration) string {
	if d < time.Minute {
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return d.Round(time.Second).String()
}

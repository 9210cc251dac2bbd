package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"slipway.dev/slipway/internal/plan"
)

func printPlan(out io.Writer, p *plan.Plan) {
	if p.Empty() {
		fmt.Fprintf(out, "Cluster %q already matches its spec: nothing to do.\n", p.Cluster)
		return
	}
	fmt.Fprintf(out, "Plan for cluster %q: %s.\n", p.Cluster, tally(p))
	if len(p.Changes) > 0 {
		marks := map[plan.Action]string{plan.Create: "+", plan.Update: "~", plan.Replace: "±", plan.Delete: "-"}
		rows := [][]string{{"  ACTION", "GROUP", "MACHINE", "BECAUSE OF"}}
		for _, c := range p.Changes {
			rows = append(rows, []string{marks[c.Action] + " " + string(c.Action), c.Group, cmp.Or(c.Machine, "(new)"), explainReasons(c.Reasons)})
		}
		fmt.Fprintln(out)
		_ = printTable(out, rows) // As for the lines around it, there is nowhere to report a failed write.
	}

	for _, s := range planSections(p) {
		fmt.Fprintf(out, "\n%s:\n  %s\n", s.title, strings.Join(s.lines, "\n  "))
	}
	fmt.Fprintln(out)
}

func tally(p *plan.Plan) string {
	return fmt.Sprintf("%d to create, %d to update in place, %d to replace, %d to delete",
		p.Count(plan.Create), p.Count(plan.Update), p.Count(plan.Replace), p.Count(plan.Delete))
}

type planSection struct {
	title string
	lines []string
}

// planSections returns all that a plan says besides its machines.
func planSections(p *plan.Plan) (sections []planSection) {
	section := func(title string, lines []string) {
		if len(lines) > 0 {
			sections = append(sections, planSection{title, lines})
		}
	}
	section("Changed without touching a machine", p.Settings)
	if len(p.Upgrade) > 0 {
		section("The control plane passes through", []string{strings.Join(p.Upgrade, " → ")})
	}
	section("Spare capacity needed at the peak", describeEach(p.Capacity, func(c plan.Capacity) string {
		text := fmt.Sprintf("%s: %s, with %s", c.Group, count(c.Machines, "machine"), count(c.CPUs, "CPU"))
		if c.Disk != nil {
			return fmt.Sprintf("%s, %s of memory and %s of disk", text, c.Memory, c.Disk)
		}
		return fmt.Sprintf("%s and %s of memory", text, c.Memory)
	}))
	section("Disruption budgets that will block a drain", describeEach(p.BlockingBudgets, func(b plan.BlockingBudget) string {
		return fmt.Sprintf("%s allows no disruption, and has the pod %s on %s", b.Budget, b.Pod, b.Machine)
	}))
	section("Local volumes that will be LOST", describeEach(p.LostVolumes, func(v plan.LostVolume) string {
		return fmt.Sprintf("%s (claim %s) on %s", v.Volume, cmp.Or(v.Claim, "none"), v.Machine)
	}))
	return sections
}

func explainReasons(reasons []string) string {
	phrases := map[string]string{
		plan.ReasonBundle:       "a newer bundle",
		plan.ReasonCertificates: "certificates about to expire",
		plan.ReasonFailed:       "its failed boot",
		plan.ReasonUnhealthy:    "its health check",
		plan.ReasonTemplate:     "an outdated template",
	}
	return strings.Join(describeEach(reasons, func(reason string) string { return cmp.Or(phrases[reason], reason) }), ", ")
}

func describeEach[T any](items []T, describe func(T) string) []string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = describe(item)
	}
	return lines
}

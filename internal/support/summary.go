package support

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/internal/inventory"
)

func (b *Bundle) summary() string {
	var page strings.Builder
	fmt.Fprintf(&page, "The cluster %q, on %s, was %s at %s.\n",
		b.Cluster.Name, b.Cluster.Spec.Provider.Name(), b.Cluster.Status.Phase, b.Taken.UTC().Format(time.RFC3339))
	section := func(title string, lines []string) {
		if len(lines) > 0 {
			fmt.Fprintf(&page, "\n%s:\n", title)
		}
		for _, line := range lines {
			fmt.Fprintf(&page, "- %s\n", strings.ReplaceAll(line, "\n", "\n  "))
		}
	}
	problems := b.problems()
	if section("What looks wrong", problems); len(problems) == 0 {
		page.WriteString("\nNothing looks wrong.\n")
	}
	section("What could not be collected", b.missing)
	return page.String()
}

// problems lists causes before their effects.
func (b *Bundle) problems() []string {
	var problems []string
	if b.Failure != nil {
		problems = append(problems, fmt.Sprintf("`slipway %s` failed: %v", b.Journal.Operation, b.Failure))
	} else if j := b.Journal; j.Unfinished() && len(j.Steps) > 0 {
		problems = append(problems, fmt.Sprintf("`slipway %s` has not finished its step %q", j.Operation, j.Steps[len(j.Steps)-1].Name))
	}
	if err := b.Machines.CheckCertificates(b.Cluster.Name, b.Taken); err != nil {
		problems = append(problems, err.Error())
	}
	for _, m := range b.Machines {
		if m.Phase != inventory.Ready {
			problems = append(problems, m.Describe())
		}
	}
	for _, c := range b.Cluster.Status.Conditions {
		if c.Status != metav1.ConditionTrue {
			problems = append(problems, fmt.Sprintf("%s is %s: %s", c.Type, c.Status, c.Message))
		}
	}
	system := slices.DeleteFunc(slices.Clone(b.Pods), func(pod corev1.Pod) bool { return pod.Namespace != metav1.NamespaceSystem })
	for _, pod := range append(system, b.ManagerPods...) {
		if trouble := troubleOf(&pod); trouble != "" {
			problems = append(problems, fmt.Sprintf("the pod %s/%s is not Ready: %s", pod.Namespace, pod.Name, trouble))
		}
	}
	return problems
}

// troubleOf says why a pod does not serve, unless it does or has finished.
func troubleOf(pod *corev1.Pod) string {
	if pod.Status.Phase == corev1.PodSucceeded || slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	}) {
		return ""
	}
	for _, container := range pod.Status.ContainerStatuses {
		if waiting := container.State.Waiting; waiting != nil {
			return waiting.Reason
		}
	}
	return cmp.Or(pod.Status.Reason, string(pod.Status.Phase))
}

func podTable(pods []corev1.Pod) []byte {
	if len(pods) == 0 {
		return nil
	}
	var table bytes.Buffer
	w := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "NAMESPACE\tNAME\tNODE\tRESTARTS\tSTATE")
	for _, pod := range pods {
		var restarts int32
		for _, container := range pod.Status.ContainerStatuses {
			restarts += container.RestartCount
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%d\t%s\n", pod.Namespace, pod.Name, pod.Spec.NodeName, restarts, cmp.Or(troubleOf(&pod), "ok"))
	}
	_ = w.Flush() // A buffer takes everything.
	return table.Bytes()
}

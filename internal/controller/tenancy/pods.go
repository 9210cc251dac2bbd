package tenancy

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootdata"
	"slipway.dev/slipway/internal/inventory"
	"slipway.dev/slipway/internal/redact"
	"slipway.dev/slipway/internal/virtual"
	"slipway.dev/slipway/internal/virtual/objects"
)

// ordinalOf returns the number that ends the name of a StatefulSet's pod.
func ordinalOf(name string) int {
	ordinal, _ := strconv.Atoi(name[strings.LastIndex(name, "-")+1:]) // Other pods have none that matters.
	return ordinal
}

// holdsUp reports whether the container that has the pod's state runs: etcd, or else an agent's only one.
func holdsUp(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool {
		return c.Name == pod.Spec.Containers[0].Name && c.State.Running != nil
	})
}

func (s *scope) views(g *group) (views []podView) {
	for _, pod := range s.podsOf(g.Name) {
		described, state := s.describe(&pod), s.members[pod.Name]
		views = append(views, podView{
			name: pod.Name, ordinal: ordinalOf(pod.Name), ready: described.Phase == string(inventory.Ready), upToDate: described.UpToDate,
			deleting: pod.DeletionTimestamp != nil, inert: !holdsUp(&pod), told: state.Count, voters: state.Members, learners: state.Learners,
		})
	}
	return views
}

// nodeName returns that of the tenant's Node which a pod is, or nothing.
func (s *scope) nodeName(pod *corev1.Pod) string {
	switch {
	case slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Name == objects.NodeContainer }):
		return pod.Name
	case pod.Labels[virtual.RoleLabel] == virtual.RoleAgent:
		return pod.Spec.NodeName
	default:
		return ""
	}
}

// describe says how a server or agent is doing.
func (s *scope) describe(pod *corev1.Pod) v1alpha1.VirtualPod {
	d := v1alpha1.VirtualPod{
		Name: pod.Name, Group: pod.Labels[v1alpha1.GroupLabel], Address: pod.Status.PodIP, Created: pod.CreationTimestamp,
		KubernetesVersion: pod.Annotations[objects.VersionAnnotation], Node: s.nodeName(pod),
	}
	g := s.group(d.Group)
	d.UpToDate = g != nil && g.Digest() == pod.Annotations[objects.DigestAnnotation]
	phase, message, log := podPhase(pod)
	state := s.members[pod.Name]
	switch {
	case s.cluster.DeletionTimestamp != nil:
		phase, message, log = inventory.Deleting, "", ""
	case state.AwaitsSnapshot && phase != inventory.Deleting && !s.restoring():
		phase, message, log = inventory.Failed, "no server has the cluster's data any more; `slipway restore` a backup, or delete the cluster", ""
	case state.AwaitsSnapshot && phase != inventory.Deleting:
		// All else in the pod exits for want of etcd.
		phase, message, log = inventory.Booting, bootdata.AwaitingSnapshot, ""
	case state.Waiting != "" && phase != inventory.Deleting && phase != inventory.Ready:
		phase, message, log = inventory.Booting, "etcd: "+state.Waiting, ""
	case phase == inventory.Ready && d.Node != "":
		if message = s.nodeProblem(d); message != "" {
			phase = inventory.NotReady
		}
	}
	d.Phase, d.Message, d.Log = string(phase), message, log
	return d
}

// podPhase is what the host alone can tell.
func podPhase(pod *corev1.Pod) (phase inventory.Phase, message, log string) {
	const exitsThatFail, maxLog = 2, 1500
	if pod.DeletionTimestamp != nil {
		return inventory.Deleting, "", ""
	}
	var unready []string
	for _, c := range pod.Status.ContainerStatuses {
		waiting := cmp.Or(c.State.Waiting, &corev1.ContainerStateWaiting{})
		switch ended := cmp.Or(c.State.Terminated, c.LastTerminationState.Terminated); {
		case waiting.Reason == "ErrImageNeverPull":
			return inventory.Failed, fmt.Sprintf("the host's node %s lacks the image %s; run `slipway prepare host`", pod.Spec.NodeName, c.Image), ""
		case waiting.Reason == "ImagePullBackOff" || waiting.Reason == "InvalidImageName" || waiting.Reason == "CreateContainerConfigError":
			return inventory.Failed, c.Name + ": " + waiting.Message, ""
		case c.State.Running == nil && ended != nil && c.RestartCount >= exitsThatFail && ended.Reason != "Unknown":
			log = redact.Text(strings.TrimSpace(ended.Message))
			return inventory.Failed, fmt.Sprintf("%s keeps exiting: %s, with status %d", c.Name, ended.Reason, ended.ExitCode), strings.ToValidUTF8(log[max(0, len(log)-maxLog):], "")
		case !c.Ready:
			unready = append(unready, c.Name)
		}
	}
	for _, condition := range pod.Status.Conditions {
		switch isTrue := condition.Status == corev1.ConditionTrue; {
		case condition.Type == corev1.PodScheduled && !isTrue:
			return inventory.Pending, "the host cannot place it: " + condition.Message, ""
		case condition.Type == corev1.PodReady && isTrue:
			return inventory.Ready, "", ""
		}
	}
	switch {
	case pod.Spec.NodeName == "":
		return inventory.Pending, "waiting for the host to place it", ""
	case len(unready) == 0 && pod.Status.Phase == corev1.PodRunning:
		return inventory.NotReady, "the host's node " + pod.Spec.NodeName + " does not report", ""
	case pod.Status.Phase != corev1.PodRunning:
		return inventory.Booting, "waiting for its containers to start", ""
	default:
		return inventory.Booting, "waiting for " + strings.Join(unready, " and "), ""
	}
}

// nodeProblem goes by the address and version too, since a Node's status outlasts the pod that reported it.
func (s *scope) nodeProblem(pod v1alpha1.VirtualPod) string {
	node := s.nodes[pod.Node]
	switch {
	case s.nodes == nil:
		return errNoAPI.Error()
	case node == nil:
		return "it has no Node"
	case !slices.Contains(node.Status.Addresses, corev1.NodeAddress{Type: corev1.NodeInternalIP, Address: pod.Address}),
		!strings.HasPrefix(node.Status.NodeInfo.KubeletVersion, "v"+pod.KubernetesVersion):
		return "its Node has not heard from it yet"
	}
	if ready := inventory.ReadyCondition(node); ready.Status != corev1.ConditionTrue && (s.shared() || s.in.Cluster.Spec.Network.CNI != v1alpha1.CNINone) {
		return inventory.NodeProblem(ready.Message)
	}
	return ""
}

package components

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/internal/controller"
	"slipway.dev/slipway/internal/virtual"
)

// CheckServing returns nil once every pod of the manager is of the installed version, and admits writes.
func CheckServing(ctx context.Context, c client.Client) error {
	deployment := &appsv1.Deployment{ObjectMeta: metaOf(managerName)}
	if err := c.Get(ctx, client.ObjectKeyFromObject(deployment), deployment); err != nil {
		return err
	}
	status := deployment.Status
	if status.ObservedGeneration == deployment.Generation && status.Replicas == replicas && status.UpdatedReplicas == replicas && status.AvailableReplicas == replicas {
		return controller.ProbeAdmission(ctx, c)
	}
	return withTrouble(ctx, c, deployment,
		fmt.Errorf("%d of the manager's %d pods are Ready, and %d are up to date", status.AvailableReplicas, status.Replicas, status.UpdatedReplicas))
}

// CheckAvailable returns nil if a Deployment has a pod that is Ready, and else says why not.
func CheckAvailable(ctx context.Context, c client.Reader, deployment *appsv1.Deployment) error {
	if deployment.Status.AvailableReplicas > 0 {
		return nil
	}
	return withTrouble(ctx, c, deployment, fmt.Errorf("%s has no pod that is Ready", deployment.Name))
}

func withTrouble(ctx context.Context, c client.Reader, deployment *appsv1.Deployment, problem error) error {
	var pods corev1.PodList
	_ = c.List(ctx, &pods, client.InNamespace(deployment.Namespace), client.MatchingLabels(deployment.Spec.Selector.MatchLabels)) // They only add detail.
	for _, pod := range pods.Items {
		if trouble := troubleOf(&pod); trouble != "" {
			return fmt.Errorf("%w; %s/%s: %s", problem, pod.Namespace, pod.Name, trouble)
		}
	}
	return problem
}

// Pods lists the manager's pods.
func Pods(ctx context.Context, c client.Reader) ([]corev1.Pod, error) {
	var pods corev1.PodList
	err := c.List(ctx, &pods, client.InNamespace(Namespace), client.MatchingLabels(managerLabels()))
	return pods.Items, err
}

func troubleOf(pod *corev1.Pod) string {
	for _, container := range pod.Status.ContainerStatuses {
		if ended := container.LastTerminationState.Terminated; ended != nil && !container.Ready {
			return "it ended with: " + ended.Message[max(0, len(ended.Message)-400):]
		}
		if waiting := container.State.Waiting; waiting != nil {
			return waiting.Reason + " " + waiting.Message
		}
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			return condition.Message
		}
	}
	return ""
}

// CheckVirtual returns nil once the installed controller, and no earlier one, runs.
func CheckVirtual(ctx context.Context, c client.Reader) error {
	deployment := &appsv1.Deployment{ObjectMeta: metaOf(virtual.ControllerName)}
	if err := c.Get(ctx, client.ObjectKeyFromObject(deployment), deployment); err != nil {
		return err
	}
	if status := deployment.Status; status.ObservedGeneration != deployment.Generation || status.UpdatedReplicas != status.Replicas {
		return withTrouble(ctx, c, deployment, fmt.Errorf("%s is being replaced", deployment.Name))
	}
	return CheckAvailable(ctx, c, deployment)
}

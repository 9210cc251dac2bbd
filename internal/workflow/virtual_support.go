package workflow

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/support"
	"slipway.dev/slipway/internal/virtual"
	"slipway.dev/slipway/internal/virtual/objects"
)

// collectHost takes the logs and events of a virtual cluster's pods. Their specs have the user's variables, and are left out.
func (o *operation) collectHost(ctx context.Context, b *support.Bundle) error {
	ctx, cancel := context.WithTimeout(ctx, 3*sourceTimeout)
	defer cancel()
	var (
		secrets           corev1.SecretList
		pods, controllers corev1.PodList
		events            corev1.EventList
	)
	here := client.InNamespace(o.key().Namespace)
	own := client.MatchingLabels{virtual.TenantLabel: o.record.Cluster.Annotations[v1alpha1.IDAnnotation]}
	api, err := kubernetes.NewForConfig(o.plane.Config)
	if err := errors.Join(err, o.plane.Client.List(ctx, &secrets, here), o.plane.Client.List(ctx, &pods, here, own)); err != nil {
		return err
	}
	b.Secrets = append(b.Secrets, secrets.Items...)
	err = o.plane.Client.List(ctx, &events, here)
	stem := strings.TrimSuffix(virtual.NamesOf(o.folder.Name).API(), "api")
	events.Items = slices.DeleteFunc(events.Items, func(e corev1.Event) bool {
		return e.InvolvedObject.Name != o.folder.Name && !strings.HasPrefix(strings.TrimPrefix(e.InvolvedObject.Name, objects.ClaimName("")), stem)
	})
	b.AddYAML("host/events.yaml", &events, errors.Join(err, strip(&events)))

	logOf := func(pod corev1.Pod, container string) ([]byte, error) {
		stream, err := api.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, &corev1.PodLogOptions{Container: container, TailLines: new(int64(1000))}).Stream(ctx)
		if err != nil {
			return nil, err
		}
		defer stream.Close()
		return io.ReadAll(stream)
	}
	for _, pod := range pods.Items {
		for _, container := range pod.Spec.Containers {
			if pod.Labels[virtual.RoleLabel] != virtual.RoleWorkload {
				log, err := logOf(pod, container.Name)
				b.Add("host/"+pod.Name+"/"+container.Name+".log", log, err)
			}
		}
	}
	err = o.plane.Client.List(ctx, &controllers, client.InNamespace(virtual.SystemNamespace), client.MatchingLabels{"app.kubernetes.io/name": virtual.ControllerName})
	b.Add("host/controller", nil, err)
	for _, pod := range controllers.Items {
		log, err := logOf(pod, "")
		b.Add("host/"+pod.Name+".log", support.LinesAbout(log, o.key().Namespace, o.folder.Name), err)
	}
	return nil
}

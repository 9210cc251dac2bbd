package specs

import (
	"fmt"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/inventory"
	"slipway.dev/slipway/internal/render"
)

// Machines returns the machines of a pinned Cluster that is as specified. They
// are named GROUP-0, GROUP-1 and so on, oldest first.
func Machines(t testing.TB, cluster *v1alpha1.Cluster) inventory.Machines {
	t.Helper()
	objects, err := render.Cluster(cluster, cluster.Spec.KubernetesVersion)
	if err != nil {
		t.Fatal(err)
	}
	var machines inventory.Machines
	add := func(group render.Group, count int32) {
		for i := range count {
			name := fmt.Sprintf("%s-%d", group.Name, i)
			machines = append(machines, inventory.Machine{
				Name: name, Node: name, Group: group.Name, ProviderID: "test://" + name, Phase: inventory.Ready, Booted: true,
				Created:           metav1.NewTime(time.Unix(int64(i), 0)),
				KubernetesVersion: group.Template.Spec.Template.Spec.KubernetesVersion,
				Template:          group.Template.Name, Inputs: render.InputsOf(group.Template),
			})
		}
	}
	if objects.Etcd != nil {
		add(render.Group{Name: v1alpha1.EtcdGroup, Template: objects.Etcd}, *cluster.Spec.Etcd.Count)
		for i := range machines {
			machines[i].Node = ""
		}
	}
	add(objects.ControlPlane.Group, *cluster.Spec.ControlPlane.Count)
	for i, workers := range objects.Workers {
		add(workers.Group, *cluster.Spec.Workers[i].Count)
	}
	return machines
}

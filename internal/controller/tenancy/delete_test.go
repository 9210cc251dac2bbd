package tenancy

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/meta/testrestmapper"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/testkit/must"
	"slipway.dev/slipway/internal/virtual"
)

// k3k's report 164 is of a deleted cluster whose workloads stayed on the host.
func TestK164DeletingTakesAllOfATenantAndNothingOfItsNeighbour(t *testing.T) {
	scheme := runtime.NewScheme()
	must.Succeed(t, errors.Join(clientgoscheme.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)))
	cluster := &v1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "red", Finalizers: []string{finalizer}}}
	host := fake.NewClientBuilder().WithScheme(scheme).WithRESTMapper(testrestmapper.TestOnlyStaticRESTMapper(scheme)).WithObjects(cluster).Build()
	objects := map[string][]client.Object{}
	for _, id := range []string{"red", "blue", "host"} {
		for _, object := range []client.Object{
			&appsv1.StatefulSet{}, &appsv1.DaemonSet{}, &corev1.Pod{}, &corev1.Service{}, &corev1.Secret{}, &corev1.ConfigMap{}, &corev1.ServiceAccount{},
			&corev1.PersistentVolumeClaim{}, &coordinationv1.Lease{}, &discoveryv1.EndpointSlice{}, &networkingv1.Ingress{}, &networkingv1.NetworkPolicy{},
			&policyv1.PodDisruptionBudget{}, &rbacv1.RoleBinding{}, &rbacv1.ClusterRoleBinding{}, &schedulingv1.PriorityClass{},
		} {
			namespaced, err := host.IsObjectNamespaced(object)
			if object.SetName(id); namespaced {
				object.SetNamespace("team")
			}
			if id != "host" {
				object.SetLabels(map[string]string{virtual.TenantLabel: id, virtual.RoleLabel: virtual.RoleWorkload})
			}
			must.Succeed(t, errors.Join(err, host.Create(t.Context(), object)))
			objects[id] = append(objects[id], object)
		}
	}
	r := &reconciler{client: host}
	left := func(id string) (kinds []string) {
		for _, object := range objects[id] {
			live := r.metadataOf(object)
			if kind := live.Kind; host.Get(t.Context(), client.ObjectKeyFromObject(object), live) == nil {
				kinds = append(kinds, kind)
			}
		}
		return kinds
	}
	all := left("red")

	s := &scope{cluster: cluster, accepted: &virtual.Accepted{ID: "red"}}
	for pass := 0; ; pass++ {
		err := r.delete(t.Context(), s)
		if err == nil {
			break
		} else if pass > 10 || !strings.Contains(err.Error(), "waiting for") || len(cluster.Finalizers) == 0 {
			t.Fatalf("pass %d ends with the finalizers %v: %v", pass, cluster.Finalizers, err)
		}
		// No pod may be left without its fence, nor anything without the record that finds it.
		if kinds := left("red"); slices.Contains(kinds, "Pod") && !slices.Contains(kinds, "NetworkPolicy") || len(kinds) > 0 && !slices.Contains(kinds, "ConfigMap") {
			t.Errorf("pass %d leaves just %v", pass, kinds)
		}
	}
	if diff := cmp.Diff([][]string{nil, all, all}, [][]string{left("red"), left("blue"), left("host")}); diff != "" || len(all) != len(objects["red"]) {
		t.Errorf("what is left of %v (-want +got):\n%s", all, diff)
	}
	if len(cluster.Finalizers) > 0 {
		t.Error("the Cluster keeps its finalizer")
	}
}

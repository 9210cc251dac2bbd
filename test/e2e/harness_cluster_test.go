//go:build linux

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/inventory"
	"slipway.dev/slipway/internal/plan"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/must"
)

// spec writes a native file for a cluster, given the lines below "spec:", and returns its path.
func (l *lab) spec(name, body string, args ...any) string {
	l.t.Helper()
	return l.file(name+".yaml", "apiVersion: slipway.dev/v1alpha1\nkind: Cluster\nmetadata: {name: "+name+"}\nspec:"+fmt.Sprintf(body, args...)+"\n")
}

func (l *lab) cluster(name string) *v1alpha1.Cluster {
	l.t.Helper()
	cluster := &v1alpha1.Cluster{}
	l.decode(cluster, "get", "cluster", name)
	return cluster
}

func (l *lab) machines(cluster string) inventory.Machines {
	l.t.Helper()
	var list struct {
		Items []struct{ Status inventory.Machine }
	}
	l.decode(&list, "get", "machines", "--cluster", cluster)
	var machines inventory.Machines
	for _, item := range list.Items {
		machines = append(machines, item.Status)
	}
	return machines
}

func (l *lab) plan(file string) *plan.Plan {
	l.t.Helper()
	p := &plan.Plan{}
	l.decode(p, "plan", "-f", file)
	return p
}

// config returns the access that the user's own kubeconfig gives.
func (l *lab) config(cluster string) *rest.Config {
	l.t.Helper()
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(
		&clientcmd.ClientConfigLoadingRules{ExplicitPath: l.kubeconfig()},
		&clientcmd.ConfigOverrides{CurrentContext: "slipway-" + cluster},
	).ClientConfig()
	must.Succeed(l.t, err)
	config.QPS, config.Timeout = -1, 20*time.Second
	return config
}

func (l *lab) api(cluster string) kubernetes.Interface {
	l.t.Helper()
	api, err := kubernetes.NewForConfig(l.config(cluster))
	must.Succeed(l.t, err)
	return api
}

func kubectlArgs(cluster string, args ...string) []string {
	return append([]string{"kubectl", "--cluster", cluster, "--"}, args...)
}

func (l *lab) kubectl(cluster string, args ...string) string {
	l.t.Helper()
	return l.must(kubectlArgs(cluster, args...)...).stdout
}

// kubectlUntil runs kubectl until it succeeds and prints want.
func (l *lab) kubectlUntil(cluster, want string, args ...string) {
	l.t.Helper()
	testkit.Eventually(l.t, patience, func() error {
		if r := l.run(kubectlArgs(cluster, args...)...); r.code != 0 || !strings.Contains(r.stdout, want) {
			return fmt.Errorf("kubectl %v: want %q, got status %d: %s", args, want, r.code, r)
		}
		return nil
	})
}

// inMachine runs a command in a machine, and returns its output.
func (l *lab) inMachine(cluster, machine string, command ...string) string {
	l.t.Helper()
	return l.must(append([]string{"exec", machine, "--cluster", cluster, "--"}, command...)...).stdout
}

// readyNodes checks that the cluster's Nodes are exactly its machines, and all Ready at this moment.
func (l *lab) readyNodes(cluster string, want int) map[string]corev1.Node {
	l.t.Helper()
	list, err := l.api(cluster).CoreV1().Nodes().List(l.t.Context(), metav1.ListOptions{})
	must.Succeed(l.t, err)
	nodes := map[string]corev1.Node{}
	var names []string
	for _, node := range list.Items {
		if ready := inventory.ReadyCondition(&node); ready.Status != corev1.ConditionTrue {
			l.t.Fatalf("%s is not Ready: %s", node.Name, ready.Message)
		}
		nodes[node.Name], names = node, append(names, node.Name)
	}
	machines := l.machines(cluster).Where(func(m inventory.Machine) bool { return m.Group != v1alpha1.EtcdGroup })
	must.Equal(l.t, "the Nodes", names, slices.Sorted(slices.Values(machines.Names())))
	must.Equal(l.t, "the number of Nodes", len(nodes), want)
	return nodes
}

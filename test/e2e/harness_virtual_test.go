//go:build linux

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/must"
	"slipway.dev/slipway/internal/virtual"
)

// hostName is that of the cluster in which a test's virtual clusters run.
const hostName = "host"

// tenant is a virtual cluster on the host.
type tenant struct {
	*lab

	namespace, name string
}

func (l *lab) tenant(namespace, name string) tenant { return tenant{l, namespace, name} }

// createHost makes a host of two nodes that both run pods, with the app's image.
func (l *lab) createHost(moreSpec string, args ...any) {
	l.t.Helper()
	l.must("create", "cluster", "-f", l.spec(hostName, "\n  controlPlane: {schedulable: true}\n  workers: [{name: md-0}]\n  "+moreSpec, args...))
	l.loadApp(hostName)
	l.t.Cleanup(func() {
		if l.t.Failed() {
			l.t.Logf("%s\n%s", l.run(kubectlArgs(hostName, "get", "swc", "-A", "-o", "wide")...),
				l.run(kubectlArgs(hostName, "logs", "-n", virtual.SystemNamespace, "deploy/"+virtual.ControllerName, "--tail=30")...))
		}
	})
}

// file writes the tenant's native file, given the lines below "spec:".
func (c tenant) file(body string, args ...any) string {
	c.t.Helper()
	return c.lab.file(c.name+".yaml", fmt.Sprintf("apiVersion: slipway.dev/v1alpha1\nkind: Cluster\nmetadata: {name: %s, namespace: %s}\nspec:", c.name, c.namespace)+
		fmt.Sprintf(body, args...)+"\n")
}

func (c tenant) onHost(args ...string) string {
	c.t.Helper()
	return c.kubectl(hostName, append([]string{"-n", c.namespace}, args...)...)
}

func (c tenant) inside(args ...string) string {
	c.t.Helper()
	return c.kubectl(c.name, args...)
}

func (c tenant) until(want string, args ...string) {
	c.t.Helper()
	c.kubectlUntil(c.name, want, args...)
}

func (c tenant) object() *v1alpha1.Cluster {
	c.t.Helper()
	cluster := &v1alpha1.Cluster{}
	must.Succeed(c.t, json.Unmarshal([]byte(c.onHost("get", "swc", c.name, "-o", "json")), cluster))
	return cluster
}

// patch edits the object with kubectl alone.
func (c tenant) patch(format string, args ...any) {
	c.t.Helper()
	c.onHost("patch", "swc", c.name, "--type=merge", "-p", "spec: "+fmt.Sprintf(format, args...))
}

// edit is patch, and a wait such as any user of kubectl would make.
func (c tenant) edit(format string, args ...any) {
	c.t.Helper()
	c.patch(format, args...)
	c.awaitReady()
}

func (c tenant) awaitReady() {
	c.t.Helper()
	c.onHost("wait", "--for=condition=Ready", "swc/"+c.name, "--timeout="+patience.String())
}

// awaitFailure returns once the status refuses the present spec, in these words.
func (c tenant) awaitFailure(text string) {
	c.t.Helper()
	testkit.Eventually(c.t, patience, func() error {
		cluster := c.object()
		ready := meta.FindStatusCondition(cluster.Status.Conditions, v1alpha1.ReadyCondition)
		if ready == nil || ready.ObservedGeneration != cluster.Generation || ready.Reason != v1alpha1.FailedReason || !strings.Contains(ready.Message, text) {
			return fmt.Errorf("want a failure with %q, got %+v", text, ready)
		}
		return nil
	})
}

// pods returns the tenant's pods on the host that have a role.
func (c tenant) pods(role string) []corev1.Pod {
	c.t.Helper()
	list, err := c.api(hostName).CoreV1().Pods(c.namespace).List(c.t.Context(), metav1.ListOptions{
		LabelSelector: fmt.Sprintf("%s=%s,%s=%s", virtual.TenantLabel, c.object().Status.Virtual.ID, virtual.RoleLabel, role),
	})
	must.Succeed(c.t, err)
	return list.Items
}

func uidsOf(pods []corev1.Pod) (uids []string) {
	for _, pod := range pods {
		uids = append(uids, string(pod.UID))
	}
	return uids
}

// onTheHost names every object of any kind that has the tenant's ID.
func (c tenant) onTheHost(id string) []string {
	c.t.Helper()
	kinds := slices.DeleteFunc(strings.Fields(c.onHost("api-resources", "--verbs=list", "-o", "name")), func(kind string) bool { return kind == "componentstatuses" })
	return strings.Fields(c.onHost("get", strings.Join(kinds, ","), "-A", "-l", virtual.TenantLabel+"="+id, "-o", "name"))
}

// deleteWithoutTrace checks that no object, and no volume, of the tenant stays on the host.
func (c tenant) deleteWithoutTrace() {
	c.t.Helper()
	id := c.object().Status.Virtual.ID
	volumes := strings.Fields(c.onHost("get", "pvc", "-l", virtual.TenantLabel+"="+id, "-o", "jsonpath={.items[*].spec.volumeName}"))
	if before := c.onTheHost(id); len(before) < 10 {
		c.t.Fatalf("the search finds only %v of a running tenant", before)
	}
	c.must("delete", "cluster", c.name, "-n", c.namespace, "--yes")
	testkit.Eventually(c.t, patience, func() error {
		left, all := c.onTheHost(id), c.onHost("get", "pv", "-o", "name")
		left = append(left, slices.DeleteFunc(slices.Clone(volumes), func(volume string) bool { return !strings.Contains(all, volume) })...)
		if len(left) > 0 {
			return errors.New("the host still has " + strings.Join(left, ", "))
		}
		return nil
	})
}

// shop is a Deployment behind a Service, with a claim and a ConfigMap, and a client that may list ConfigMaps.
const shop = `
apiVersion: v1
kind: Namespace
metadata: {name: %[1]s}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: %[1]s}
data: {owner: %[2]s}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, namespace: %[1]s}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: view, namespace: %[1]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects: [{kind: ServiceAccount, name: default, namespace: %[1]s}]
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: %[1]s}
spec: {selector: {app: web}, ports: [{port: 80, targetPort: 8080}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: %[1]s}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      hostname: %[2]s
      terminationGracePeriodSeconds: 1
      containers:
        - name: app
          image: APP
          stdin: true
          env: [{name: WHERE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}]
          volumeMounts: [{name: data, mountPath: /data}, {name: settings, mountPath: /settings}]
      volumes: [{name: data, persistentVolumeClaim: {claimName: data}}, {name: settings, configMap: {name: settings}}]
`

// openShop deploys shop in a namespace. Its server answers with the tenant's name and that namespace.
func (c tenant) openShop(namespace string) {
	c.t.Helper()
	c.applyManifest(c.name, shop, namespace, c.name+"-"+namespace)
}

func inShop(namespace string, args ...string) []string {
	return append([]string{"-n", namespace, "exec", "deploy/web", "--", "/app"}, args...)
}

func (c tenant) shopAddress(namespace string) string {
	c.t.Helper()
	return c.inside("-n", namespace, "get", "pod", "-l", "app=web", "-o", "jsonpath={.items[0].status.podIP}")
}

// cannotReach checks that a shop's call gets no answer. A failure of kubectl's own does not count.
func (c tenant) cannotReach(namespace, url string) {
	c.t.Helper()
	testkit.Eventually(c.t, patience, func() error {
		if r := c.run(kubectlArgs(c.name, inShop(namespace, "get", url)...)...); !strings.Contains(r.stderr, "Client.Timeout") && !strings.Contains(r.stderr, "connect: ") {
			return fmt.Errorf("%s got from %s: %s", c.name, url, r)
		}
		return nil
	})
}

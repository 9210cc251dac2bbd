//go:build linux

package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/must"
	"slipway.dev/slipway/internal/virtual"
	"slipway.dev/slipway/internal/virtual/objects"
)

const k3kTeam = `
apiVersion: k3k.io/v1beta1
kind: Cluster
metadata: {name: %s, namespace: teams}
spec: {version: v1.34.3-k3s1, agentArgs: [--node-label=team=%[1]s]}
---
apiVersion: k3k.io/v1beta1
kind: VirtualClusterPolicy
metadata: {name: teams}
spec:
  allowedMode: shared
  podSecurityAdmissionLevel: baseline
  quota: {hard: {requests.memory: 3Gi}}
  limit: {limits: [{type: Container, defaultRequest: {memory: 8Mi}}]}
`

func TestVirtualClusters(t *testing.T) {
	l := newLab(t)
	l.createHost("")
	l.kubectl(hostName, "create", "namespace", "teams")
	l.kubectl(hostName, "label", "namespace", "teams", v1alpha1.PolicyLabel+"=teams")

	l.step("two tenants come from k3k's files", func(t *testing.T, l *lab) {
		for _, name := range []string{"red", "blue"} {
			must.Contain(t, l.must("create", "cluster", "-f", l.file(name+".yaml", fmt.Sprintf(k3kTeam, name))).stdout, "1 server, 2 agents")
			l.tenant("teams", name).openShop("shop")
		}
		l.tenant("teams", "red").openShop("twin")
		must.Equal(t, "the labelled Nodes", l.kubectl("red", "get", "nodes", "-l", "team=red", "-o", "name"), l.kubectl(hostName, "get", "nodes", "-o", "name"))
		must.Equal(t, "the changes of the same file", l.plan("red.yaml").Empty(), true)
		if crds := l.kubectl(hostName, "get", "crd", "-o", "name"); strings.Count(crds, "\n") != 2 || strings.Contains(crds, "x-k8s.io") {
			t.Fatalf("the host has more than Slipway's two CRDs:\n%s", crds)
		}
	})
	l.step("workloads run in shared mode", func(_ *testing.T, l *lab) { l.tenant("teams", "red").checkShop() })

	l.step("namesakes never see or reach each other", func(t *testing.T, l *lab) {
		red, blue := l.tenant("teams", "red"), l.tenant("teams", "blue")
		blue.until("blue-shop", inShop("shop", "get", "http://web")...)
		red.until("red-twin", inShop("shop", "get", "http://web.twin")...)
		// Each of the three Services leads to its own pod alone.
		var behind []string
		for slice := range strings.Lines(red.onHost("get", "endpointslices", "-o", `jsonpath={range .items[*]}{.metadata.name} {.endpoints[*].addresses[0]}{"\n"}{end}`)) {
			if fields := strings.Fields(slice); strings.HasPrefix(slice, "web-") {
				behind = append(behind, strings.Join(fields[1:], "+"))
			}
		}
		must.Equal(t, "the pods behind the Services", slices.Sorted(slices.Values(behind)),
			slices.Sorted(slices.Values([]string{red.shopAddress("shop"), red.shopAddress("twin"), blue.shopAddress("shop")})))
		red.cannotReach("shop", "http://"+blue.shopAddress("shop")+":8080")
		blue.cannotReach("shop", "https://"+red.object().Status.Endpoint)

		// A tenant's own policy closes what the host's leaves open, and opens no more.
		red.applyManifest("red", `
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: closed, namespace: twin}
spec: {podSelector: {}, policyTypes: [Ingress, Egress], egress: [{}]}`)
		red.cannotReach("shop", "http://web.twin")
		red.until("red-shop", inShop("twin", "get", "http://web.shop")...)
		red.cannotReach("twin", "http://"+blue.shopAddress("shop")+":8080")
	})

	l.step("a tenant gets nothing that the policy does not allow", func(t *testing.T, l *lab) {
		red := l.tenant("teams", "red")
		pods := map[string][2]string{
			"path":       {"containers: [{name: app, image: APP}], volumes: [{name: v, hostPath: {path: /var/empty}}]", `volume "v" needs Pod Security level privileged`},
			"network":    {"containers: [{name: app, image: APP}], hostNetwork: true", "hostNetwork"},
			"privileged": {"containers: [{name: app, image: APP, securityContext: {privileged: true}}]", "privileged"},
			"secret":     {"containers: [{name: app, image: APP, envFrom: [{secretRef: {name: blue-authorities}}]}]", "not found"},
			"greedy":     {"containers: [{name: app, image: APP, resources: {requests: {memory: 3Gi}}}]", "exceeded quota"},
		}
		for name, pod := range pods {
			l.applyManifest("red", "{apiVersion: v1, kind: Pod, metadata: {name: %s}, spec: {%s}}", name, pod[0])
		}
		for name, pod := range pods {
			red.until(pod[1], "get", "pod", name, "-o", "jsonpath={.status.message} {.status.containerStatuses[*].state.waiting.message}")
			must.Equal(t, "the phase of "+name, red.inside("get", "pod", name, "-o", "jsonpath={.status.phase}"), "Pending")
		}
		l.fails(1, []string{"create", "cluster", "-f", l.tenant("teams", "other").file(" {provider: {virtual: {mode: virtual, storage: {storageClassName: gold}}}}")},
			"allows only shared mode", "no storage class gold")
	})

	l.step("a user gets a credential of their own", func(t *testing.T, l *lab) {
		issued := l.file("dev.conf", l.must("get", "kubeconfig", "red", "--user", "dev", "--group", "shoppers", "--lifetime", "1h").stdout)
		must.Contain(t, l.kubectl("red", "--kubeconfig", issued, "auth", "whoami"), "dev", "shoppers")
		l.fails(1, kubectlArgs("red", "--kubeconfig", issued, "get", "secrets"), "forbidden")
		if shown := l.kubectl("red", "config", "view"); strings.Contains(shown, "PRIVATE KEY") {
			t.Fatal("kubectl shows the administrator's key")
		}
	})

	l.step("deleting leaves nothing, and the neighbour as it was", func(t *testing.T, l *lab) {
		blue := l.tenant("teams", "blue")
		id := blue.object().Status.Virtual.ID
		before, pods := blue.onTheHost(id), uidsOf(blue.pods(virtual.RoleWorkload))
		l.tenant("teams", "red").deleteWithoutTrace()
		must.Equal(t, "the neighbour's objects", blue.onTheHost(id), before)
		must.Equal(t, "the neighbour's pods", uidsOf(blue.pods(virtual.RoleWorkload)), pods)
		must.Contain(t, blue.inside(inShop("shop", "get", "http://web")...), "blue-shop")
	})

	l.step("workloads run in virtual mode", func(_ *testing.T, l *lab) {
		nested := l.tenant("default", "nested")
		l.must("create", "cluster", "-f", nested.file(" {provider: {virtual: {mode: virtual, expose: {type: NodePort}}}, workers: [{name: md-0}]}"))
		l.loadApp("nested")
		nested.openShop("shop")
		nested.checkShop()
		nested.cannotReach("shop", "http://"+l.tenant("teams", "blue").shopAddress("shop")+":8080")
		// From the other node, by the tenant's own pod network.
		l.runPod("nested", "caller", `affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [
    {topologyKey: kubernetes.io/hostname, namespaces: [shop], labelSelector: {matchLabels: {app: web}}}]}}`)
		nested.until("nested-shop", "exec", "caller", "--", "/app", "get", "http://web.shop")
	})

	l.step("the host takes its tenants with it", func(t *testing.T, l *lab) {
		must.Contain(t, l.must("delete", "cluster", hostName, "--yes").stderr, `"blue" has gone with its host`)
		must.Contain(t, l.must("get", "clusters").stderr, "There are no clusters")
	})
}

// checkShop uses the shop that openShop has deployed in the namespace "shop".
func (c tenant) checkShop() {
	t, own := c.t, c.name+"-shop"
	c.until(own, inShop("shop", "get", "http://web.shop.svc.cluster.local")...)
	must.Equal(t, "the downward API's namespace", c.inside(inShop("shop", "env", "WHERE")...), "shop")
	c.inside(inShop("shop", "write", "/data/stock", "12")...)
	must.Equal(t, "the claim's phase", c.inside("-n", "shop", "get", "pvc", "data", "-o", "jsonpath={.status.phase}"), "Bound")
	for _, api := range []string{"$KUBERNETES_SERVICE_HOST:$KUBERNETES_SERVICE_PORT", "kubernetes.default.svc"} {
		c.until(own, inShop("shop", "api", api, "/api/v1/namespaces/shop/configmaps/settings")...)
	}

	pod := strings.TrimSpace(c.inside("-n", "shop", "get", "pod", "-l", "app=web", "-o", "name"))
	shared := objects.IsShared(c.object())
	c.inside("-n", "shop", "patch", "configmap", "settings", "-p", `{"data": {"owner": "somebody else"}}`)
	testkit.Eventually(t, patience, func() error {
		// Unless its pod changes, kubelet looks at a volume once a minute.
		if look := fmt.Sprint("look=", metav1.NowMicro().UnixMicro()); shared {
			c.onHost("annotate", "pods", "-l", virtual.RoleLabel+"="+virtual.RoleWorkload, "--overwrite", look)
		} else {
			c.inside("-n", "shop", "annotate", pod, "--overwrite", look)
		}
		if got := c.inside(inShop("shop", "read", "/settings/owner")...); got != "somebody else" {
			return fmt.Errorf("the mounted ConfigMap says %q", got)
		}
		return nil
	})

	must.Contain(t, c.inside("-n", "shop", "logs", pod), "serving as "+own)
	must.Contain(t, c.inside("-n", "shop", "get", "events"), "Started")
	c.withInput([]byte("attached\n")).start(kubectlArgs(c.name, "-n", "shop", "attach", "-i", pod)...)
	c.until("attached", "-n", "shop", "logs", pod)
	forward := c.start(kubectlArgs(c.name, "-n", "shop", "port-forward", pod, ":8080")...)
	forward.awaitOutput("Forwarding from")
	awaitAnswer(t, "http://"+regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(forward.stdout.String()), own)
}

// TestVirtualEdits changes a cluster of each mode with kubectl alone.
func TestVirtualEdits(t *testing.T) {
	testkit.OnlyFull(t)
	l := newLab(t)
	l.createHost("")
	for _, mode := range []string{"shared", "virtual"} {
		t.Run(mode, func(t *testing.T) {
			l := l.in(t)
			l.must("create", "cluster", "-f", l.tenant("default", mode).file(` {kubernetesVersion: "1.33", provider: {virtual: {mode: %s}}, workers: [{name: md-0}]}`, mode))
			if mode == "virtual" {
				l.loadApp(mode)
			}
			l.runPod(mode, "early", "nodeSelector: {slipway.dev/group: md-0}")
			early := l.kubectl(mode, "get", "pod", "early", "-o", "jsonpath={.metadata.uid}")
			step := func(name string, test func(c tenant)) {
				l.step(name, func(t *testing.T, l *lab) {
					test(l.tenant("default", mode))
					l.kubectlUntil(mode, "early", "exec", "early", "--", "/app", "get", "http://localhost:8080")
					l.awaitPod(mode, "early")
					must.Equal(t, "the early pod", l.kubectl(mode, "get", "pod", "early", "-o", "jsonpath={.metadata.uid}"), early)
				})
			}
			step("variables and arguments", tenant.editSettings)
			step("upgrade", tenant.upgrade)
			step("servers", tenant.scaleServers)
			if mode == "virtual" {
				step("agents", tenant.scaleAgents)
			}
			l.tenant("default", mode).deleteWithoutTrace()
		})
	}
}

func (c tenant) editSettings() {
	const both = "{controlPlane: {machine: {virtual: {env: %[1]s}}, apiServer: {extraArgs: %[2]s}}, workers: [{name: md-0, machine: {virtual: {env: %[1]s}}}]}"
	requireVariables := func(want ...corev1.EnvVar) {
		agents := c.pods(virtual.RoleAgent)
		for _, pod := range append(c.pods(virtual.RoleServer), agents...) {
			for _, container := range pod.Spec.Containers {
				must.Equal(c.t, "the variables of "+pod.Name+"/"+container.Name,
					slices.DeleteFunc(container.Env, func(v corev1.EnvVar) bool { return strings.HasPrefix(v.Name, "SLIPWAY_") }), want)
			}
		}
		if c.name == "shared" {
			must.Equal(c.t, "the agents' host nodes", slices.Sorted(slices.Values([]string{agents[0].Spec.NodeName, agents[len(agents)-1].Spec.NodeName})),
				strings.Fields(c.onHost("get", "nodes", "-o", "jsonpath={.items[*].metadata.name}")))
		}
		must.Equal(c.t, "the number of agents", len(agents), map[string]int{"shared": 2, "virtual": 1}[c.name])
	}
	c.edit(both, "[{name: KEPT, value: old}, {name: GONE, value: x}]", "{}")
	requireVariables(corev1.EnvVar{Name: "KEPT", Value: "old"}, corev1.EnvVar{Name: "GONE", Value: "x"})
	c.edit(both, "[{name: KEPT, value: new}, {name: ADDED, value: z}]", "{service-node-port-range: 31000-31001}")
	requireVariables(corev1.EnvVar{Name: "KEPT", Value: "new"}, corev1.EnvVar{Name: "ADDED", Value: "z"})
	c.fails(1, kubectlArgs(c.name, "create", "service", "nodeport", "outside", "--tcp=80", "--node-port=30500"), "31000-31001")
}

func (c tenant) upgrade() {
	must.Contain(c.t, c.inside("get", "--raw", "/version"), `"v1.33.4`)
	if c.name == "shared" {
		// Until the host has the images, the edit is refused and nothing is replaced.
		before := uidsOf(c.pods(virtual.RoleServer))
		c.patch(`{kubernetesVersion: "1.34"}`)
		c.awaitFailure("slipway prepare host --mode shared --kubernetes-version 1.34.3")
		must.Equal(c.t, "the servers", uidsOf(c.pods(virtual.RoleServer)), before)
	}
	c.must("prepare", "host", hostName, "--mode", c.name, "--kubernetes-version", "1.34")
	c.edit(`{kubernetesVersion: "1.34"}`)
	must.Contain(c.t, c.inside("get", "--raw", "/version"), `"v1.34.3`)
	for version := range strings.FieldsSeq(c.inside("get", "nodes", "-o", "jsonpath={.items[*].status.nodeInfo.kubeletVersion}")) {
		must.Contain(c.t, version, "v1.34.3")
	}

	c.patch(`{kubernetesVersion: "1.33"}`)
	c.awaitFailure("cannot be downgraded")
	c.edit(`{kubernetesVersion: "1.34"}`)
	c.fails(1, kubectlArgs(hostName, "patch", "swc", c.name, "--type=merge", "-p",
		fmt.Sprintf("spec: {provider: {virtual: {mode: %s}}}", map[string]string{"shared": "virtual", "virtual": "shared"}[c.name])), "cannot change")
}

func (c tenant) scaleServers() {
	first := c.pods(virtual.RoleServer)[0]
	for _, count := range []int{3, 1} {
		c.edit("{controlPlane: {count: %d}}", count)
		c.requireServers(count)
	}
	// Members left one at a time, and the survivor was never restarted.
	survivor := c.pods(virtual.RoleServer)[0]
	must.Equal(c.t, "the first server", survivor.UID, first.UID)
	for i, container := range survivor.Status.ContainerStatuses {
		must.Equal(c.t, "the container "+container.Name, container.ContainerID, first.Status.ContainerStatuses[i].ContainerID)
	}
	testkit.Eventually(c.t, patience, func() error {
		if claims := c.onHost("get", "pvc", "-o", "name"); strings.Contains(claims, c.name+"-server-1") || strings.Contains(claims, c.name+"-server-2") {
			return fmt.Errorf("the leavers' claims are among %s", claims)
		}
		return nil
	})
}

// requireServers checks that etcd's members, the API's endpoints and the Nodes are exactly the pods, at this moment.
func (c tenant) requireServers(count int) {
	c.t.Helper()
	var names, addresses, nodes []string
	for _, pod := range c.pods(virtual.RoleServer) {
		names, addresses = append(names, pod.Name), append(addresses, pod.Status.PodIP)
	}
	must.Equal(c.t, "the number of servers", len(names), count)
	must.Equal(c.t, "etcd's members", c.etcdMembers(), names)
	must.Equal(c.t, "the endpoints of the Service kubernetes",
		slices.Sorted(strings.FieldsSeq(c.inside("get", "endpointslice", "kubernetes", "-o", "jsonpath={.endpoints[*].addresses[*]}"))), slices.Sorted(slices.Values(addresses)))
	for _, pod := range c.pods(virtual.RoleAgent) {
		if objects.IsShared(c.object()) {
			names, pod.Name = nil, pod.Spec.NodeName
		}
		nodes = append(nodes, pod.Name)
	}
	must.Equal(c.t, "the Nodes", strings.Fields(c.inside("get", "nodes", "-o", "jsonpath={.items[*].metadata.name}")), slices.Sorted(slices.Values(append(nodes, names...))))
	c.inside("wait", "--for=condition=Ready", "nodes", "--all", "--timeout=0")
}

func (c tenant) scaleAgents() {
	c.must("scale", "cluster", c.name, "--workers", "2")
	c.loadApp(c.name)
	c.runPod(c.name, "guarded", "nodeName: virtual-agent-md-0-1")
	c.inside("create", "pdb", "guard", "--selector=app=guarded", "--min-available=1")
	shrink := c.start("scale", "cluster", c.name, "--workers", "1", "--yes")
	c.kubectlUntil(hostName, "default/guarded (The disruption budget guard", "get", "swc", c.name, "-o", "wide")
	c.inside("delete", "pdb", "guard")
	r := shrink.wait()
	must.Equal(c.t, "the exit status after "+r.String(), r.code, 0)
	must.Contain(c.t, r.stdout, "delete", "virtual-agent-md-0-1", "guard allows no disruption")
	c.requireServers(1)
}

//go:build linux

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/must"
)

// awkward is text that a shell, a template or kubelet would rewrite.
const awkward = "it's \"$(touch /tmp/x)\" $(PATH) $$ `id` {{ .Release }} \\n\nsecond: line # and more"

func quoted(t *testing.T, text string) string {
	t.Helper()
	data, err := json.Marshal(text)
	must.Succeed(t, err)
	return string(data)
}

// argumentsOf returns the command line of a program that runs in a machine.
func (l *lab) argumentsOf(cluster, machine, program string) []string {
	l.t.Helper()
	pid := strings.TrimSpace(l.inMachine(cluster, machine, "pgrep", "--oldest", "--exact", program[:min(len(program), 15)]))
	return strings.Split(l.inMachine(cluster, machine, "cat", "/proc/"+pid+"/cmdline"), "\x00")
}

func hasArgument(t *testing.T, args []string, want string) {
	t.Helper()
	if !slices.Contains(args, want) {
		t.Fatalf("%q is not among %q", want, args)
	}
}

func hasTaint(node corev1.Node, key string, effect corev1.TaintEffect) bool {
	return slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == key && t.Effect == effect })
}

func TestLocalKindFile(t *testing.T) {
	const name = "from-kind"
	l := newLab(t)
	l.file("shared/greeting", "hello from the host")
	file := l.file("kind.yaml", `
kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
name: from-kind
featureGates: {ContainerStopSignals: true}
networking: {apiServerPort: 16443, podSubnet: 10.120.0.0/16, kubeProxyMode: iptables}
kubeadmConfigPatches:
- |
  kind: ClusterConfiguration
  apiServer:
    certSANs: [api.example.test]
    extraArgs: {event-ttl: 2h}
- |
  kind: KubeletConfiguration
  maxPods: 77
nodes:
- role: control-plane
- role: worker
  labels: {tier: web, public: true}
  kubeadmConfigPatches:
  - |
    kind: JoinConfiguration
    nodeRegistration:
      taints: [{key: dedicated, value: web, effect: NoSchedule}]
  extraPortMappings:
  - {containerPort: 30080, hostPort: 18081, listenAddress: 127.0.0.1}
  - {containerPort: 80, hostPort: 18082, listenAddress: 127.0.0.1}
  extraMounts:
  - {hostPath: ./shared, containerPath: /shared, readOnly: true}
`)
	l.must("create", "cluster", "-f", file, "--provider", "local")
	machines := l.machines(name)
	controlPlane, worker := machines.InGroup(v1alpha1.ControlPlaneGroup)[0].Name, machines.InGroup("md-0")[0].Name

	l.step("labels, taints, patches and feature gates hold", func(t *testing.T, l *lab) {
		node := l.readyNodes(name, 2)[worker]
		must.Equal(t, "the labels", []string{node.Labels["tier"], node.Labels["public"]}, []string{"web", "true"})
		must.Equal(t, "the taint", hasTaint(node, "dedicated", corev1.TaintEffectNoSchedule), true)
		must.Equal(t, "maxPods", node.Status.Capacity.Pods().Value(), 77)
		must.Contain(t, node.Spec.PodCIDR, "10.120.")
		server := l.argumentsOf(name, controlPlane, "kube-apiserver")
		hasArgument(t, server, "--event-ttl=2h")
		hasArgument(t, server, "--feature-gates=ContainerStopSignals=true")
	})

	l.step("the API is at its port, under its extra name", func(t *testing.T, l *lab) {
		config := l.config(name)
		must.Equal(t, "the server", config.Host, "https://127.0.0.1:16443")
		config.ServerName = "api.example.test"
		_, err := kubernetes.NewForConfigOrDie(config).Discovery().ServerVersion()
		must.Succeed(t, err)
	})

	l.step("the mount and the port mappings reach a pod", func(t *testing.T, l *lab) {
		l.loadApp(name)
		l.applyManifest(name, `
apiVersion: v1
kind: Pod
metadata: {name: web, labels: {app: web}}
spec:
  nodeSelector: {tier: web}
  tolerations: [{key: dedicated, operator: Exists}]
  containers:
  - {name: app, image: APP, ports: [{containerPort: 8080, hostPort: 80}], volumeMounts: [{name: shared, mountPath: /shared}]}
  volumes: [{name: shared, hostPath: {path: /shared}}]
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {type: NodePort, selector: {app: web}, ports: [{port: 8080, nodePort: 30080}]}`)
		l.awaitPod(name, "web")
		must.Equal(t, "the file", l.kubectl(name, "exec", "web", "--", "/app", "read", "/shared/greeting"), "hello from the host")
		l.fails(1, []string{"exec", worker, "--cluster", name, "--", "touch", "/shared/new"}, "Read-only file system")
		awaitAnswer(t, "http://127.0.0.1:18081", "web")
		awaitAnswer(t, "http://127.0.0.1:18082", "web")
	})

	// Neither peer's format has add-ons, so a user converts the file and adds them.
	l.step("an add-on joins the converted file, and replaces nothing", func(t *testing.T, l *lab) {
		converted := l.must("convert", "-f", file, "--provider", "local").stdout
		withAddon := l.file("native.yaml", strings.Replace(converted, "\nspec:\n", fmt.Sprintf(`
spec:
  addons:
  - name: widget
    manifests:
    - {apiVersion: example.test/v1, kind: Widget, metadata: {name: first, namespace: widgets}, spec: {text: %s}}
  - name: widget-api
    manifests: [widget-api.yaml]
`, quoted(t, awkward)), 1))
		l.file("widget-api.yaml", `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.test}
spec:
  group: example.test
  scope: Namespaced
  names: {plural: widgets, kind: Widget}
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: widgets}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: default}}
`)
		l.must("apply", "-f", withAddon, "--no-replace")
		must.Equal(t, "the widget", l.kubectl(name, "get", "widget", "first", "-n", "widgets", "-o", "jsonpath={.spec.text}"), awkward)

		l.must("apply", "-f", file, "--provider", "local", "--no-replace")
		l.kubectl(name, "wait", "--for=delete", "crd/widgets.example.test", "namespace/widgets", "--timeout="+patience.String())
		must.Equal(t, "the default namespace", l.kubectl(name, "get", "namespace", "default", "-o", "jsonpath={.status.phase}"), "Active")
		must.Equal(t, "the machines", l.machines(name).Names(), machines.Names())
	})
}

func awaitAnswer(t *testing.T, url, want string) {
	t.Helper()
	testkit.Eventually(t, patience, func() error {
		if got, err := httpGet(url); !strings.HasPrefix(got, want) {
			return fmt.Errorf("%s answers %q, want %q: %w", url, got, want, err)
		}
		return nil
	})
}

func TestLocalEKSAnywhereFile(t *testing.T) {
	const name, password = "from-eksa", "pa$$ 'word' \"marker-7f3a\" $(id)"
	l := newLab(t)
	site := newTestSite(t, "puller", password)
	var proxied atomic.Bool
	proxy := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodConnect && r.Host == "registry.example.test:443" {
			proxied.Store(true)
		}
		w.WriteHeader(http.StatusForbidden)
	}))
	listenOnTestHost(t, proxy).Start()

	file := l.file("eksa.yaml", fmt.Sprintf(`
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: Cluster
metadata: {name: from-eksa}
spec:
  kubernetesVersion: 1.34
  datacenterRef: {kind: VSphereDatacenterConfig, name: site}
  clusterNetwork:
    cniConfig: {cilium: {}}
    pods: {cidrBlocks: [192.168.0.0/16]}
    services: {cidrBlocks: [10.96.0.0/12]}
  controlPlaneConfiguration:
    count: 1
    endpoint: {host: 192.0.2.10}
    machineGroupRef: &machines {kind: VSphereMachineConfig, name: machines}
    labels: {zone: a}
    apiServerExtraArgs: {tls-sni-cert-key: "/etc/kubernetes/pki/apiserver.crt,/etc/kubernetes/pki/apiserver.key:sni.example.test"}
    auditPolicyContent: |
      apiVersion: audit.k8s.io/v1
      kind: Policy
      rules: [{level: Metadata, resources: [{group: authentication.k8s.io}]}]
  workerNodeGroupConfigurations:
  - name: general
    count: 1
    machineGroupRef: *machines
    labels: {node-role.kubernetes.io/worker: "", tier: 1}
    taints: [{key: costly, effect: PreferNoSchedule}]
    kubeletConfiguration: {kind: KubeletConfiguration, maxPods: 55}
  identityProviderRefs: [{kind: OIDCConfig, name: login}]
  registryMirrorConfiguration:
    endpoint: %s
    port: %d
    authenticate: true
    caCertContent: %s
    ociNamespaces: [{registry: registry.example.test, namespace: mirrored}]
  proxyConfiguration: {httpProxy: %q, httpsProxy: %[4]q, noProxy: [%[1]s]}
---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: VSphereDatacenterConfig
metadata: {name: site}
spec: {server: vcenter.example.test, datacenter: main, network: machines}
---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: VSphereMachineConfig
metadata: {name: machines}
spec:
  osFamily: bottlerocket
  datastore: fast
  resourcePool: shared
  users: [{name: ec2-user, sshAuthorizedKeys: [""]}]
  hostOSConfiguration: {certBundles: [{name: issuer, data: %[3]s}]}
---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: OIDCConfig
metadata: {name: login}
spec:
  issuerUrl: %[5]s
  clientId: kubernetes
  usernameClaim: sub
  usernamePrefix: %[6]s
  groupsClaim: groups
  requiredClaims: [{claim: sub, value: operator}]
`, testHost, site.port(), quoted(t, site.caPEM), proxy.URL, site.URL, quoted(t, awkward)))

	create := []string{"create", "cluster", "-f", file, "--provider", "local"}
	l.fails(2, create, "REGISTRY_USERNAME")
	l.env = append(l.env, "REGISTRY_USERNAME=puller", "REGISTRY_PASSWORD="+password)
	output := l.must(append(create, "-v")...).String()
	machines := l.machines(name)
	controlPlane, worker := machines.InGroup(v1alpha1.ControlPlaneGroup)[0].Name, machines.InGroup("general")[0].Name

	l.step("labels, taints and kubelet's settings hold", func(t *testing.T, l *lab) {
		nodes := l.readyNodes(name, 2)
		_, hasRole := nodes[worker].Labels["node-role.kubernetes.io/worker"]
		must.Equal(t, "the role", hasRole, true)
		must.Equal(t, "the labels", []string{nodes[controlPlane].Labels["zone"], nodes[worker].Labels["tier"]}, []string{"a", "1"})
		must.Equal(t, "the worker's taint", hasTaint(nodes[worker], "costly", corev1.TaintEffectPreferNoSchedule), true)
		must.Equal(t, "the control plane's", hasTaint(nodes[controlPlane], "node-role.kubernetes.io/control-plane", corev1.TaintEffectNoSchedule), true)
		must.Equal(t, "maxPods", new(nodes[worker]).Status.Capacity.Pods().Value(), 55)
	})

	l.step("a token from the issuer logs in, and is audited", func(t *testing.T, l *lab) {
		config := rest.AnonymousClientConfig(l.config(name))
		config.BearerToken = site.token(t, "kubernetes", "operator", "admins")
		testkit.Eventually(t, patience, func() error {
			review, err := kubernetes.NewForConfigOrDie(config).AuthenticationV1().SelfSubjectReviews().Create(
				t.Context(), &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
			if err == nil {
				// The prefix has passed through YAML, cloud-config, kubeadm and kubelet.
				must.Equal(t, "the user", review.Status.UserInfo.Username, awkward+"operator")
				hasArgument(t, review.Status.UserInfo.Groups, "admins")
			}
			return err
		})
		config.BearerToken = site.token(t, "kubernetes", "stranger")
		_, err := kubernetes.NewForConfigOrDie(config).Discovery().ServerVersion()
		must.Equal(t, "a token without the required claim is refused", apierrors.IsUnauthorized(err), true)
		must.Contain(t, l.inMachine(name, controlPlane, "cat", "/var/log/kubernetes/audit/audit.log"), "selfsubjectreviews")
	})

	l.step("a pod pulls through the mirror, and what it lacks is sought through the proxy", func(t *testing.T, l *lab) {
		site.push(t, "mirrored/team/app:1", appImage(t))
		l.kubectl(name, "run", "pulled", "--image=registry.example.test/team/app:1")
		l.awaitPod(name, "pulled")
		l.kubectl(name, "run", "missing", "--image=registry.example.test/team/missing:1")
		testkit.Eventually(t, patience, func() error {
			if !proxied.Load() {
				return fmt.Errorf("the proxy at %s was not asked", proxy.URL)
			}
			return nil
		})
	})

	l.step("the password is in no output", func(t *testing.T, l *lab) {
		output += l.must("get", "cluster", name, "-o", "yaml").String() + l.must("describe", "cluster", name).String() +
			l.inMachine(name, worker, "sh", "-c", "cat /var/log/*.log; ps axww")
		l.must("generate", "support-bundle", "-o", "support.tar.gz")
		files := testkit.Unpack(t, filepath.Join(l.dir, "support.tar.gz"))
		for _, file := range []string{"plane/manager.log", "plane/machines.yaml", "cluster/nodes.yaml", "cluster/pods.txt", "machines/" + worker + ".log"} {
			must.Contain(t, files[name+"-support/"+file], worker)
		}
		output += fmt.Sprint(files)
		must.Equal(t, "a private key was seen", strings.Contains(output, "PRIVATE KEY"), false)
		must.Equal(t, "the password was seen", strings.Contains(output, "marker-7f3a"), false)
	})
}

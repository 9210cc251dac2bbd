//go:build linux

package e2e

import (
	"context"
	"strconv"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"

	"slipway.dev/slipway/internal/kubeversion"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/must"
)

func (l *lab) allAtDefaultVersion(cluster string, nodes int) {
	l.t.Helper()
	want := "v" + kubeversion.Default().String()
	for name, node := range l.readyNodes(cluster, nodes) {
		must.Equal(l.t, "the version of "+name, node.Status.NodeInfo.KubeletVersion, want)
	}
	server, err := l.api(cluster).Discovery().ServerVersion()
	must.Succeed(l.t, err)
	must.Equal(l.t, "the API's version", server.GitVersion, want)
}

func TestLocalUpgrade(t *testing.T) {
	for name, test := range map[string]struct {
		workers string
		nodes   int
		chain   []string
		full    bool
	}{
		"single":    {"[]", 1, []string{"1.33.4", "1.34.3"}, false},
		"from-1-32": {"[{}]", 2, []string{"1.32.3", "1.33.4", "1.34.3"}, true},
		"from-1-31": {"[{}]", 2, []string{"1.31.4", "1.32.3", "1.33.4", "1.34.3"}, true},
	} {
		t.Run(name, func(t *testing.T) {
			if test.full {
				testkit.OnlyFull(t)
			}
			l := newLab(t)
			at := func(version string) string {
				return l.spec(name, "\n  kubernetesVersion: %s\n  workers: %s", version[:len("1.34")], test.workers)
			}
			l.must("create", "cluster", "-f", at(test.chain[0]))
			l.kubectl(name, "create", "configmap", "note", "--from-literal=text=kept")

			must.Equal(t, "the chain", l.applyAsPlanned(name, at("1.34")).Upgrade, test.chain)
			l.allAtDefaultVersion(name, test.nodes)
			must.Equal(t, "the data", l.kubectl(name, "get", "configmap", "note", "-o", "jsonpath={.data.text}"), "kept")
			l.kubectl(name, "rollout", "status", "-n", "kube-system", "deployment/coredns", "--timeout="+patience.String())
		})
	}
}

// probe calls something five times a second, and keeps its longest run of failures.
type probe struct {
	calls, failures int
	longestGap      time.Duration
	lastErr         error
}

func (p *probe) run(ctx context.Context, call func(context.Context) error) {
	lastSuccess := time.Now()
	wait.UntilWithContext(ctx, func(context.Context) {
		attempt, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		p.calls++
		if err := call(attempt); err != nil {
			p.failures, p.lastErr = p.failures+1, err
			return
		}
		p.longestGap, lastSuccess = max(p.longestGap, time.Since(lastSuccess)), time.Now()
	}, 200*time.Millisecond)
}

func TestLocalUpgradeUnderLoad(t *testing.T) {
	testkit.OnlyFull(t)
	testkit.ClaimCores(t) // For four control planes and two workers.
	const name = "busy"
	l := newLab(t)
	// New machines need the image too, so it comes from a registry.
	site := newTestSite(t, "puller", "secret")
	site.push(t, "app:1", appImage(t))
	l.env = append(l.env, "SLIPWAY_REGISTRY_USERNAME=puller", "SLIPWAY_REGISTRY_PASSWORD=secret")
	at := func(version string) string {
		return l.spec(name, `
  kubernetesVersion: %s
  controlPlane: {count: 3}
  workers: [{count: 2, portMappings: [{hostPort: 18090, machinePort: 30080}]}]
  registryMirrors: [{url: %q, caBundle: %s, credentialsRef: {name: login}}]`, version, site.URL, quoted(t, site.caPEM))
	}
	l.must("create", "cluster", "-f", at("1.33"))
	l.applyManifest(name, `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - {name: app, image: APP, env: [{name: LINGER, value: 3s}], readinessProbe: {httpGet: {port: 8080}, periodSeconds: 1, timeoutSeconds: 5}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {type: NodePort, selector: {app: web}, ports: [{port: 8080, nodePort: 30080}]}`)
	l.kubectl(name, "rollout", "status", "deployment/web", "--timeout="+patience.String())
	awaitAnswer(t, "http://127.0.0.1:18090", "web-")

	configMaps := l.api(name).CoreV1().ConfigMaps(metav1.NamespaceDefault)
	acknowledged := sets.New[string]()
	var writes, calls probe
	ctx, stop := context.WithCancel(t.Context())
	var load sync.WaitGroup
	defer load.Wait()
	defer stop()
	load.Go(func() {
		writes.run(ctx, func(ctx context.Context) error {
			written, err := configMaps.Create(ctx,
				&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "write-" + strconv.Itoa(writes.calls)}}, metav1.CreateOptions{})
			if err == nil {
				acknowledged.Insert(written.Name)
			}
			return err
		})
	})
	load.Go(func() {
		calls.run(ctx, func(context.Context) error {
			_, err := httpGet("http://127.0.0.1:18090")
			return err
		})
	})

	l.applyAsPlanned(name, at("1.34"))
	stop()
	load.Wait()

	l.allAtDefaultVersion(name, 5)
	t.Logf("API: %d writes, %d failed, longest gap %s (%v). Service: %d calls, %d failed, longest gap %s.",
		writes.calls, writes.failures, writes.longestGap, writes.lastErr, calls.calls, calls.failures, calls.longestGap)
	if acknowledged.Len() == 0 || calls.failures > 0 {
		t.Errorf("%d writes were acknowledged, and %d calls of the Service failed, the last with: %v", acknowledged.Len(), calls.failures, calls.lastErr)
	}
	stored, err := configMaps.List(t.Context(), metav1.ListOptions{})
	must.Succeed(t, err)
	for _, configMap := range stored.Items {
		acknowledged.Delete(configMap.Name)
	}
	must.Equal(t, "the acknowledged writes that were lost", sets.List(acknowledged), nil)
}

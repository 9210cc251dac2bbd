//go:build linux

package e2e

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/must"
)

// TestLocalCluster is a new user's first hour, on one cluster.
func TestLocalCluster(t *testing.T) {
	const demo = "demo"
	l := newLab(t)
	must.Contain(t, l.must("create", "cluster", demo, "--workers", "2").stdout, "1 control plane, 2 workers", "slipway-demo")
	l.readyNodes(demo, 3)
	machines := l.machines(demo)
	workers := machines.InGroup("md-0").Names()
	l.loadApp(demo)
	callServer := []string{"exec", "client", "--", "/app", "get", "http://server"}

	l.step("the scheduler has only the rights that Kubernetes gives it", func(t *testing.T, l *lab) {
		if left := l.kubectl(demo, "get", "clusterroles,clusterrolebindings", "-o", "name"); strings.Contains(left, "head-start") {
			t.Errorf("its early rights are still there:\n%s", left)
		}
	})

	l.step("the plane's etcd has a snapshot, without which a start can panic", func(t *testing.T, l *lab) {
		snapshots, err := filepath.Glob(filepath.Join(l.home(), "clusters", demo, "plane", "etcd", "member", "snap", "*.snap"))
		must.Succeed(t, err)
		must.Equal(t, "it has one", len(snapshots) > 0, true)
	})

	l.step("a pod calls one on another node by Service name", func(_ *testing.T, l *lab) {
		l.runPod(demo, "server", "nodeName: "+workers[0])
		l.runPod(demo, "client", "nodeName: "+workers[1])
		l.kubectl(demo, "expose", "pod", "server", "--port=80", "--target-port=8080")
		l.kubectlUntil(demo, "server", callServer...)
	})

	l.step("a deny policy stops that", func(t *testing.T, l *lab) {
		l.applyManifest(demo, `
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: deny}
spec: {podSelector: {matchLabels: {app: server}}, policyTypes: [Ingress]}`)
		testkit.Eventually(t, patience, func() error {
			if r := l.run(kubectlArgs(demo, callServer...)...); !strings.Contains(r.stderr, "Client.Timeout exceeded") {
				return fmt.Errorf("the call was not dropped: %s", r)
			}
			return nil
		})
		l.kubectl(demo, "delete", "networkpolicy", "deny")
		l.kubectlUntil(demo, "server", callServer...)
	})

	l.step("a claim keeps its data across a pod's deletion", func(t *testing.T, l *lab) {
		l.runKeeper(demo)
		l.kubectl(demo, "exec", "keeper", "--", "/app", "write", "/data/note", "kept")
		l.kubectl(demo, "delete", "pod", "keeper")
		l.runKeeper(demo)
		must.Equal(t, "the note", l.kubectl(demo, "exec", "keeper", "--", "/app", "read", "/data/note"), "kept")
	})

	l.step("logs and port-forward work", func(t *testing.T, l *lab) {
		must.Contain(t, l.kubectl(demo, "logs", "server"), "serving as server")
		l.start(kubectlArgs(demo, "port-forward", "pod/server", "18080:8080")...).awaitOutput("Forwarding from 127.0.0.1:18080")
		body, err := httpGet("http://127.0.0.1:18080")
		must.Succeed(t, err)
		must.Equal(t, "the answer", body, "server")
	})

	l.step("get and describe show it", func(t *testing.T, l *lab) {
		must.Equal(t, "the phase", l.cluster(demo).Status.Phase, v1alpha1.ClusterReady)
		must.Contain(t, l.must("get", "clusters").stdout, "demo", "Ready", "1/1", "2/2")
		must.Contain(t, l.must("describe", "cluster", demo).stdout, append(machines.Names(), "WorkersReady", "days left")...)
		must.Contain(t, l.must("get", "kubeconfig", demo).stdout, "server: "+l.config(demo).Host)
	})

	l.step("creating it again confirms it, and another spec is refused", func(t *testing.T, l *lab) {
		l.must("create", "cluster", demo, "--workers", "2")
		l.fails(1, []string{"create", "cluster", demo, "--workers", "3"}, "another spec", "spec.workers[0].count")
		must.Equal(t, "the machines", l.machines(demo).Names(), machines.Names())
		l.readyNodes(demo, 3)
	})

	l.step("a name alone gives one node, beside it", func(t *testing.T, l *lab) {
		l.must("create", "cluster", "solo")
		l.readyNodes("solo", 1)
		l.loadApp("solo")
		l.runPod("solo", "work", "")

		id := l.id("solo")
		// A check for leftovers is worth something only if it sees a cluster that is there.
		traces := l.traces("solo", id)
		for _, kind := range []string{"process", "cgroup", "link", "firewall", "state", "context"} {
			if !slices.ContainsFunc(traces, func(trace string) bool { return strings.HasPrefix(trace, kind) }) {
				t.Errorf("no %s of a running cluster is found among %v", kind, traces)
			}
		}
		l.must("delete", "cluster", "solo", "--yes")
		must.Equal(t, "what is left of solo", l.traces("solo", id), nil)
		l.readyNodes(demo, 3)
		must.Equal(t, "the answer", l.kubectl(demo, callServer...), "server")
	})

	comesBack := func(t *testing.T, l *lab) {
		must.Equal(t, "the phase", l.cluster(demo).Status.Phase, v1alpha1.ClusterStopped)
		l.fails(1, []string{"scale", "cluster", demo, "--workers", "3"}, "slipway start cluster demo")
		l.must("start", "cluster", demo)
		must.Equal(t, "the machines", l.machines(demo).Names(), machines.Names())
		l.readyNodes(demo, 3)
		l.kubectlUntil(demo, "kept", "exec", "keeper", "--", "/app", "read", "/data/note")
		l.kubectlUntil(demo, "server", callServer...)
	}
	l.step("it comes back with its volumes after a loss of power", func(t *testing.T, l *lab) {
		l.kill(demo)
		comesBack(t, l)
	})
	l.step("and after stop", func(t *testing.T, l *lab) {
		l.must("stop", "cluster", demo)
		for _, machine := range machines {
			must.Equal(t, "the processes of "+machine.Name, processesIn(l.id(demo), machine.Name), nil)
		}
		comesBack(t, l)
	})

	l.step("delete leaves nothing", func(t *testing.T, l *lab) {
		l.fails(2, []string{"delete", "cluster", demo}, "--yes")
		l.deleteWithoutTrace(demo)
		must.Contain(t, l.must("delete", "cluster", demo).stdout, "nothing to delete")
	})
}

func httpGet(url string) (string, error) {
	client := http.Client{Timeout: 2 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Get(url)
	if err != nil {
		return "", err
	}
	body, err := io.ReadAll(response.Body)
	return string(body), errors.Join(err, response.Body.Close())
}

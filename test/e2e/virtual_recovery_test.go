//go:build linux

package e2e

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/must"
	"slipway.dev/slipway/internal/virtual"
)

// requireStock checks that the cluster is Ready, and that its shop serves and has what was written to its claim.
func (c tenant) requireStock() {
	c.t.Helper()
	c.until(c.name+"-shop", inShop("shop", "get", "http://web")...)
	c.until("12", inShop("shop", "read", "/data/stock")...)
	c.awaitReady()
}

func (c tenant) stock() {
	c.t.Helper()
	c.openShop("shop")
	c.until("", inShop("shop", "write", "/data/stock", "12")...)
}

// loseServers deletes every server at once, and returns when others have taken their place.
func (c tenant) loseServers() {
	c.t.Helper()
	old := uidsOf(c.pods(virtual.RoleServer))
	c.onHost("delete", "pods", "--grace-period=1", "-l", virtual.RoleLabel+"=server,"+virtual.TenantLabel+"="+c.object().Status.Virtual.ID)
	testkit.Eventually(c.t, patience, func() error {
		if now := uidsOf(c.pods(virtual.RoleServer)); len(now) != len(old) || slices.ContainsFunc(now, func(uid string) bool { return slices.Contains(old, uid) }) {
			return errors.New("the servers have not all been replaced")
		}
		return nil
	})
	c.until("ok", "get", "--raw", "/readyz")
}

func TestVirtualRecovery(t *testing.T) {
	testkit.OnlyFull(t)
	l := newLab(t)
	l.createHost("")
	both := func(l *lab, do func(c tenant)) {
		for _, name := range []string{"three", "nested"} {
			do(l.tenant("default", name))
		}
	}

	l.step("an ephemeral cluster comes back empty and usable", func(t *testing.T, l *lab) {
		for _, shape := range []string{
			"provider: {virtual: {storage: {type: ephemeral}}}, controlPlane: {count: 3}",
			"provider: {virtual: {storage: {type: ephemeral}, mode: virtual}}, controlPlane: {schedulable: false}, workers: [{name: md-0}]",
		} {
			c, nested := l.tenant("default", "brief"), strings.Contains(shape, "mode: virtual")
			l.must("create", "cluster", "-f", c.file(" {%s}", shape))
			for _, pod := range []string{"first", "second"} {
				if nested {
					l.loadApp(c.name)
				}
				l.runPod(c.name, pod, "")
				must.Equal(t, "the pods", c.inside("get", "pods", "-o", "name"), "pod/"+pod+"\n")
				if pod == "first" {
					c.loseServers()
					l.must("start", "cluster", c.name)
				}
			}
			if hosts := c.onHost("get", "pods", "-o", "name"); strings.Contains(hosts, "first") {
				t.Fatalf("the host still runs a pod of the lost cluster:\n%s", hosts)
			}
			l.fails(1, []string{"stop", "cluster", c.name}, "would wake up empty")
			c.deleteWithoutTrace()
		}
	})

	l.step("every server is deleted at once", func(_ *testing.T, l *lab) {
		l.must("create", "cluster", "three", "--provider", "virtual", "--control-planes", "3")
		l.must("create", "cluster", "-f", l.tenant("default", "nested").file(" {provider: {virtual: {mode: virtual}}, workers: [{name: md-0}]}"))
		l.loadApp("nested")
		both(l, func(c tenant) {
			c.stock()
			c.loseServers()
			c.requireStock()
		})
	})
	l.step("the host loses power", func(_ *testing.T, l *lab) {
		l.kill(hostName)
		l.must("start", "cluster", hostName)
		both(l, tenant.requireStock)
	})
	l.step("the host is stopped and started", func(_ *testing.T, l *lab) {
		l.must("stop", "cluster", hostName)
		l.must("start", "cluster", hostName)
		both(l, tenant.requireStock)
	})
	l.step("a cluster sleeps and wakes", func(t *testing.T, l *lab) {
		both(l, func(c tenant) { l.must("stop", "cluster", c.name) })
		must.Equal(t, "the pods on the host", l.kubectl(hostName, "get", "pods", "-o", "name"), "")
		l.fails(1, []string{"scale", "cluster", "three", "--control-planes", "1"}, "is stopped")
		both(l, func(c tenant) {
			l.must("start", "cluster", c.name)
			c.requireStock()
		})
	})

	l.step("a restore that is killed is run again, and keeps the claims", func(t *testing.T, l *lab) {
		l.must("delete", "cluster", "nested", "--yes")
		c := l.tenant("default", "three")
		l.must("backup", "cluster", c.name, "-o", "three.backup")
		c.inside("create", "configmap", "later")
		killed := l.start("restore", "three.backup", "--yes")
		killed.awaitOutput("three-server-0 is gone")
		killed.signal(syscall.SIGKILL)
		l.must("restore", "three.backup", "--yes")
		must.Equal(t, "the ConfigMaps", c.inside("get", "configmaps", "-o", "name"), "configmap/kube-root-ca.crt\n")
		c.requireServers(3)
		c.requireStock()
	})
	l.step("a deleted cluster is restored", func(t *testing.T, l *lab) {
		c := l.tenant("default", "three")
		ca := c.inside("get", "configmap", "kube-root-ca.crt", "-o", "jsonpath={.data}")
		c.deleteWithoutTrace()
		must.Contain(t, l.must("restore", "three.backup").stderr, "have lost theirs", "shop/data")
		must.Equal(t, "the CA", c.inside("get", "configmap", "kube-root-ca.crt", "-o", "jsonpath={.data}"), ca)
		c.until("three-shop", inShop("shop", "get", "http://web")...)
	})
	l.step("five servers, then one", func(_ *testing.T, l *lab) {
		for _, count := range []int{5, 1} {
			l.must("scale", "cluster", "three", "--control-planes", fmt.Sprint(count), "--yes")
			l.tenant("default", "three").requireServers(count)
		}
	})
	l.step("a lone server that loses its claim waits for a backup", func(_ *testing.T, l *lab) {
		c := l.tenant("default", "three")
		c.stock()
		l.must("backup", "cluster", c.name, "-o", "one.backup")
		c.onHost("delete", "pvc/data-three-server-0", "pod/three-server-0")
		l.kubectlUntil(hostName, "`slipway restore` a backup", "get", "swc", c.name, "-o", "wide")
		l.must("restore", "one.backup", "--yes")
		c.requireStock()
	})
}

func TestVirtualFailures(t *testing.T) {
	testkit.OnlyFull(t)
	l := newLab(t)
	l.createHost("")

	l.step("a killed create is finished", func(_ *testing.T, l *lab) {
		for _, point := range []string{"Installing the controller", "Creating the machines", "is Booting"} {
			killed := l.start("create", "cluster", "a", "--provider", "virtual")
			killed.awaitOutput(point)
			killed.signal(syscall.SIGKILL)
		}
		l.must("create", "cluster", "a", "--provider", "virtual")
		l.tenant("default", "a").requireServers(1)
	})
	l.step("a bad argument shows the server's log, and is mended", func(t *testing.T, l *lab) {
		c := l.tenant("default", "a")
		c.inside("create", "configmap", "kept")
		l.fails(1, []string{"apply", "--yes", "-f", c.file(` {provider: {virtual: {}}, controlPlane: {apiServer: {extraArgs: {no-such-flag: "1"}}}}`)},
			"replace", "a-server-0", "spec.controlPlane.apiServer", "kube-apiserver keeps exiting", "unknown flag: --no-such-flag")
		l.must("generate", "support-bundle", "--cluster", "a", "-o", "support.tar.gz")
		files := testkit.Unpack(t, filepath.Join(l.dir, "support.tar.gz"))
		must.Contain(t, strings.Join(slices.Sorted(maps.Keys(files)), "\n"), "host/a-server-0/kube-apiserver.log", "host/slipway-virtual-")
		l.must("apply", "--yes", "-f", c.file(" {provider: {virtual: {}}}"))
		c.inside("get", "configmap", "kept")
	})
	l.step("a new host node gets an agent, and a removed one leaves no Node", func(_ *testing.T, l *lab) {
		c := l.tenant("default", "a")
		for _, workers := range []int{2, 1} {
			l.must("scale", "cluster", hostName, "--workers", fmt.Sprint(workers), "--yes")
			testkit.Eventually(l.t, patience, func() error {
				if own, hosts := l.run(kubectlArgs("a", "get", "nodes", "-o", "name")...).stdout, c.onHost("get", "nodes", "-o", "name"); own != hosts {
					return fmt.Errorf("the Nodes are %s, and the host's %s", own, hosts)
				}
				return nil
			})
		}
	})
	l.step("what kubectl asks for and cannot work is reported", func(_ *testing.T, l *lab) {
		l.kubectl(hostName, "create", "service", "clusterip", "taken-api", "--tcp=1")
		for name, wrong := range map[string][2]string{
			"classless": {"{provider: {virtual: {storage: {storageClassName: gold}}}}", "no storage class gold"},
			"even":      {"{provider: {virtual: {}}, controlPlane: {count: 2}}", "must be odd"},
			"overlap":   {"{provider: {virtual: {mode: virtual}}, network: {services: 10.96.0.0/16}}", "overlaps the host's 10.96.0.0/16"},
			"keyless":   {"{provider: {virtual: {certificateAuthorities: {serverRef: {name: none}}}}}", "the Secret none"},
			"taken":     {"{provider: {virtual: {}}}", "the Service taken-api exists"},
			"machines":  {"{provider: {docker: {}}}", "only virtual clusters"},
		} {
			c := l.tenant("default", name)
			c.onHost("apply", "-f", c.file(" %s", wrong[0]))
			c.awaitFailure(wrong[1])
			c.onHost("delete", "swc", name)
		}
		l.kubectl(hostName, "get", "service", "taken-api")
	})
	l.step("a quota that stops the servers is named", func(_ *testing.T, l *lab) {
		c := l.tenant("tight", "squeezed")
		l.kubectl(hostName, "create", "namespace", "tight")
		c.onHost("create", "quota", "tiny", "--hard=requests.memory=1Mi")
		c.onHost("apply", "-f", c.file(" {provider: {virtual: {}}}"))
		l.kubectlUntil(hostName, "exceeded quota: tiny", "-n", "tight", "get", "swc", "-o", "wide")
		l.kubectl(hostName, "delete", "namespace", "tight")
	})
	l.step("a forgotten cluster is deleted", func(t *testing.T, l *lab) {
		c := l.tenant("default", "a")
		id := c.object().Status.Virtual.ID
		c.patch("{provider: {virtual: {timeToLive: 1s}}}")
		c.awaitFailure("would delete it at once")
		c.patch("{provider: {virtual: {timeToLive: %s}}}", time.Since(c.object().CreationTimestamp.Time)+15*time.Second)
		c.onHost("wait", "--for=delete", "swc/a", "--timeout="+patience.String())
		must.Equal(t, "the bindings of all these tenants", l.kubectl(hostName, "get", "clusterrolebindings", "-l", virtual.TenantLabel, "-o", "name"), "")
		must.Equal(t, "what is left", c.onTheHost(id), nil)
	})
}

func TestVirtualThroughChanges(t *testing.T) {
	testkit.OnlyFull(t)
	l := newLab(t)
	l.createHost("")
	old := func(l *lab, version string, servers int) (tenant, string) {
		c := l.tenant("default", "old")
		return c, c.file(" {kubernetesVersion: %q, provider: {virtual: {}}, controlPlane: {count: %d}}", version, servers)
	}

	l.step("an upgrade is rolled back, and the claims keep their data", func(t *testing.T, l *lab) {
		c, file := old(l, "1.33", 1)
		l.must("create", "cluster", "-f", file)
		c.stock()
		l.must("backup", "cluster", c.name, "-o", "old.backup")
		_, file = old(l, "1.34", 1)
		l.must("apply", "--yes", "-f", file)
		must.Contain(t, c.inside("get", "--raw", "/version"), `"v1.34.3`)
		l.must("restore", "old.backup", "--yes")
		must.Contain(t, c.inside("get", "--raw", "/version"), `"v1.33.4`)
		c.requireStock()
	})
	l.step("a retained volume outlasts its claim", func(t *testing.T, l *lab) {
		c, _ := old(l, "1.33", 1)
		volume := strings.TrimSpace(c.inside("get", "pv", "-o", "name"))
		c.inside("patch", volume, "-p", "spec: {persistentVolumeReclaimPolicy: Retain}")
		c.inside("delete", "namespace", "shop")
		c.openShop("shop")
		c.until("the retained volume", "-n", "shop", "get", "events")
		must.Contain(t, c.onHost("get", "pvc", "-l", virtual.RoleLabel+"="+virtual.RoleWorkload), "Bound")
		c.inside("delete", volume)
		c.until("old-shop", inShop("shop", "get", "http://web")...)
		c.inside("delete", "namespace", "shop")
	})
	l.step("the host's worker is replaced under three servers", func(_ *testing.T, l *lab) {
		c, file := old(l, "1.33", 3)
		l.must("apply", "-f", file)
		c.inside("create", "configmap", "kept")
		l.must("apply", "--yes", "-f", l.spec(hostName, "\n  controlPlane: {schedulable: true}\n  workers: [{name: md-0, kubelet: {extraArgs: {v: \"1\"}}}]"))
		l.must("start", "cluster", c.name)
		c.requireServers(3)
		c.inside("get", "configmap", "kept")
	})
}

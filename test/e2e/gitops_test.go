//go:build linux

package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/state"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/fluxkit"
	"slipway.dev/slipway/internal/testkit/githost"
	"slipway.dev/slipway/internal/testkit/must"
	vmlab "slipway.dev/slipway/test/lab"
)

// gitSite is a git server, and a registry that mirrors Flux's images, on the test host.
type gitSite struct {
	*githost.Host
	registry   *testSite
	repository string
	// fluxHome is Flux's namespace.
	fluxHome string
}

func newGitSite(t *testing.T, repository, fluxHome string) gitSite {
	s := gitSite{registry: newTestSite(t, "puller", "marker-registry"), repository: repository, fluxHome: fluxHome}
	s.Host = githost.Start(t, testHost)
	images, err := fluxkit.Images()
	must.Succeed(t, err)
	for name, image := range images {
		_, path, _ := strings.Cut(name, "/")
		s.registry.push(t, path, image)
	}
	return s
}

// env holds the logins that do not need a file.
func (s gitSite) env() []string {
	return []string{"REGISTRY_USERNAME=" + s.registry.login.Username, "REGISTRY_PASSWORD=" + s.registry.login.Password, "SLIPWAY_GIT_TOKEN=" + s.Token, "SLIPWAY_GITHUB_TOKEN=" + s.Token}
}

func (s gitSite) hub(l *lab, version, gitOps string) string {
	return l.spec("hub", `
  kubernetesVersion: "%s"
  management: {mode: self}
  workers:
    - name: md
      count: 0 # To begin with.
  registryMirrors: [{registry: ghcr.io, url: %q, caBundle: %q, credentialsRef: {name: login}}]
  gitOps:
    flux: {namespace: %s, components: [source-controller, kustomize-controller]}
    %s`, version, s.registry.URL, s.registry.caPEM, s.fluxHome, gitOps)
}

// checkCreated checks that Flux and the manager run, and that a fresh clone has the file that was written here.
func (s gitSite) checkCreated(l *lab, path string) {
	l.t.Helper()
	l.kubectl("hub", "wait", "--for=condition=Available", "--timeout=0", "-n", s.fluxHome, "deployment/source-controller", "deployment/kustomize-controller")
	l.kubectl("hub", "wait", "--for=condition=Available", "--timeout=0", "-n", "slipway-system", "deployment/slipway-manager")
	local, err := os.ReadFile(state.Home(l.home()).Cluster("hub").SpecPath())
	must.Succeed(l.t, err)
	fresh := s.Clone(l.t, s.repository, "main")
	must.Equal(l.t, "the file in git", fresh.Read(path), string(local))
	must.Contain(l.t, l.must("describe", "cluster", "hub").stdout, "main@sha1:"+fresh.Head())
}

// push pushes a change, spares the test Flux's minute between fetches, and waits until a cluster has it and is Ready.
func (s gitSite) push(l *lab, cluster string, c *githost.Clone) {
	l.t.Helper()
	commit := c.Push()
	l.kubectl("hub", "annotate", "gitrepository", "--all", "-n", s.fluxHome, "--overwrite", fmt.Sprint("reconcile.fluxcd.io/requestedAt=", time.Now().UnixNano()))
	l.kubectlUntil("hub", commit, "get", "swc", cluster, "-o", "jsonpath={.status.gitOps.revision}")
	testkit.Eventually(l.t, 2*patience, func() error {
		if r := l.run(kubectlArgs("hub", "wait", "--for=condition=Ready", "swc/"+cluster, "--timeout=30s")...); r.code != 0 {
			return fmt.Errorf("%s", r)
		}
		return nil
	})
}

func (s gitSite) checkNoSecret(t *testing.T) {
	s.Clone(t, s.repository, "main").MustHoldNone(s.Token, s.Passphrase, s.registry.login.Password)
}

func (l *lab) workerTemplate() string {
	return l.kubectl("hub", "get", "machinedeployments", "-o", "jsonpath={..infrastructureRef.name}")
}

// TestGitOpsCluster bootstraps with the defaults, on GitHub, whose deploy key Flux uses over SSH.
func TestGitOpsCluster(t *testing.T) {
	const path = "clusters/hub/hub/cluster.yaml"
	s, l := newGitSite(t, githost.User+"/fleet", "flux-system"), newLab(t)
	l.env = append(l.env, s.env()...)
	l.must("create", "cluster", "-f", s.hub(l, "1.34", fmt.Sprintf("github: {host: %q, owner: %s, personal: true, repository: fleet, caBundle: %q}", s.Address, githost.User, s.CABundle)))
	s.checkCreated(l, path)

	template, c := l.workerTemplate(), s.Clone(t, s.repository, "main")
	s.push(l, "hub", c.Replace(path, "count: 0", "count: 3"))
	l.readyNodes("hub", 4)
	s.push(l, "hub", c.Replace(path, "count: 3", "count: 1"))
	l.readyNodes("hub", 2)
	must.Equal(t, "the workers' template", l.workerTemplate(), template)

	l.deleteWithoutTrace("hub")
	must.Equal(t, "the deploy keys", s.DeployKeys(), nil)
	s.checkNoSecret(t)
}

// TestGitOpsLifecycle has Flux in the namespace default, and fetch a custom path over HTTPS.
func TestGitOpsLifecycle(t *testing.T) {
	testkit.OnlyFull(t)
	const path = "infra/k8s/hub/cluster.yaml"
	s, l := newGitSite(t, "acme/fleet", "default"), newLab(t)
	l.env = append(l.env, s.env()...)
	t.Cleanup(func() { l.run("delete", "cluster", "--all", "-A", "--yes") })
	s.Create(s.repository)
	clone := func(t *testing.T) *githost.Clone { return s.Clone(t, s.repository, "main") }
	l.must("create", "cluster", "-f", s.hub(l, "1.33", fmt.Sprintf("git: {url: %q, caBundle: %q}\n    path: infra/k8s", s.HTTPS(s.repository), s.CABundle)))
	s.checkCreated(l, path)

	l.step("a pushed version upgrades the cluster", func(t *testing.T, l *lab) {
		s.push(l, "hub", clone(t).Replace(path, `"1.33"`, `"1.34"`))
		l.allAtDefaultVersion("hub", 1)
	})
	l.step("an invalid commit changes no machine", func(t *testing.T, l *lab) {
		before, c := l.machines("hub").Names(), clone(t)
		c.Replace(path, "count: 0", "count: -1").Push()
		l.fails(1, []string{"create", "cluster", "-f", l.spec("early", " {management: {cluster: hub}, gitOps: {}}")}, "Flux cannot apply", "The commit is pushed")
		must.Contain(t, l.must("describe", "cluster", "hub").stdout, "Git error:", "spec.workers[0].count")
		s.push(l, "hub", clone(t).Replace(path, "count: -1", "count: 0").Remove("infra/k8s/early"))
		l.must("delete", "cluster", "early", "--yes")
		must.Equal(t, "the machines", l.machines("hub").Names(), before)
	})
	l.step("a pushed folder makes a workload cluster, which outlives a restore, and delete removes that folder alone", func(t *testing.T, l *lab) {
		before := clone(t)
		s.push(l, "web", clone(t).Write("infra/k8s/web/cluster.yaml", "apiVersion: slipway.dev/v1alpha1\nkind: Cluster\nmetadata: {name: web, namespace: default}\n"))
		id := l.id("web")
		l.kubectl("web", "create", "configmap", "kept")
		l.must("backup", "web", "-o", "web.backup")
		l.must("restore", "web.backup", "--yes")
		l.kubectl("web", "get", "configmap", "kept")
		l.kubectlUntil("hub", clone(t).Head(), "get", "swc", "web", "-o", "jsonpath={.status.gitOps.revision}")
		must.Equal(t, "the ID", l.id("web"), id)
		l.must("delete", "cluster", "web", "--yes")
		must.Equal(t, "what differs", clone(t).Git("diff", "--stat", before.Head()), "")
	})
	l.step("a restored management cluster follows git again", func(t *testing.T, l *lab) {
		l.must("backup", "hub", "-o", "hub.backup")
		l.must("restore", "hub.backup", "--yes")
		l.must("scale", "cluster", "hub", "--workers", "1")
		l.readyNodes("hub", 2)
		must.Contain(t, clone(t).Read(path), "count: 1 # To begin with.")
	})
	l.deleteWithoutTrace("hub")
	s.checkNoSecret(t)
}

// TestGitOpsOnVSphere resizes and scales the workers of an EKS Anywhere file in one commit.
func TestGitOpsOnVSphere(t *testing.T) {
	testkit.OnlyFull(t)
	const path = "clusters/hub/hub/eksa-system/eksa-cluster.yaml"
	d := newDatacenter(t, vmlab.VSphere, "hub")
	s := newGitSite(t, "acme/fleet", "flux-system")
	s.Create(s.repository)
	d = d.with(append(s.env(), "EKSA_GIT_PRIVATE_KEY="+d.file("key", string(s.Key)), "EKSA_GIT_SSH_KEY_PASSPHRASE="+s.Passphrase,
		"EKSA_GIT_KNOWN_HOSTS="+d.file("known_hosts", s.KnownHosts))...)
	text, err := d.wanted.EKSA()
	must.Succeed(t, err)
	text = strings.Replace(text, "\nspec:\n", fmt.Sprintf(`
spec:
  gitOpsRef: {kind: FluxConfig, name: fleet}
  registryMirrorConfiguration: {endpoint: %s, port: "%d", authenticate: true, caCertContent: %q, ociNamespaces: [{registry: ghcr.io, namespace: ""}]}
`, testHost, s.registry.port(), s.registry.caPEM), 1) + fmt.Sprintf(`---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: FluxConfig
metadata:
  name: fleet
  annotations: {slipway.dev/flux-components: "source-controller,kustomize-controller"}
spec:
  git: {repositoryUrl: %q}
`, s.SSH(s.repository))
	d.loggedIn().must("create", "cluster", "-f", d.file("hub.yaml", text))
	s.checkCreated(d.lab, path)

	before, template, generation := d.settled(), d.workerTemplate(), d.cluster("hub").Generation
	c := s.Clone(t, s.repository, "main")
	rest, workers, _ := strings.Cut(c.Read(path), "metadata:\n  name: hub-workers\n")
	workers = strings.NewReplacer("numCPUs: 2", "numCPUs: 1", "memoryMiB: 4096", "memoryMiB: 10196", "diskGiB: 40", "diskGiB: 50").Replace(workers)
	s.push(d.lab, "hub", c.Write(path, rest+"metadata:\n  name: hub-workers\n"+workers).Replace(path, "- count: 1", "- count: 2"))

	d.wanted.Workers.Count = 2
	after := d.settled()
	must.Equal(t, "the control plane", after.InGroup(v1alpha1.ControlPlaneGroup).Names(), before.InGroup(v1alpha1.ControlPlaneGroup).Names())
	must.Equal(t, "whether the template is new", d.workerTemplate() != template, true)
	must.Equal(t, "the generation", d.cluster("hub").Generation, generation+1)
	must.Equal(t, "the workers' revision", d.kubectl("hub", "get", "machinedeployments", "-o", `jsonpath={..annotations.machinedeployment\.clusters\.x-k8s\.io/revision}`), "2")
	var sizes [][]int64
	for _, vm := range d.sim.VCenter.VMs() {
		if strings.HasPrefix(vm.Name, "hub-md-0-") {
			sizes = append(sizes, []int64{int64(vm.CPUs), vm.MemoryBytes >> 20, vm.DiskBytes >> 30})
		}
	}
	must.Equal(t, "the workers' CPUs, MiB of memory and GiB of disk", sizes, [][]int64{{1, 10196, 50}, {1, 10196, 50}})

	d.step("a pushed folder makes a workload cluster, with its manager's login", func(t *testing.T, d datacenter) {
		web := d.sim.NewCluster(vmlab.VSphere, "web")
		web.Management.Cluster = "hub"
		text, err := web.EKSA()
		must.Succeed(t, err)
		text = strings.ReplaceAll(text, "\nmetadata:\n", "\nmetadata:\n  namespace: default\n")
		s.push(d.lab, "web", s.Clone(t, s.repository, "main").Write("clusters/hub/web/eksa-system/eksa-cluster.yaml", text))
		d.must("delete", "cluster", "web", "--yes")
	})
	d.deleteAll()
	s.checkNoSecret(t)
}

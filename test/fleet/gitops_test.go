//go:build linux

package fleet

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"slipway.dev/slipway/internal/state"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/fluxkit"
	"slipway.dev/slipway/internal/testkit/githost"
	"slipway.dev/slipway/internal/testkit/must"
)

const hubFile = `# The management cluster.
apiVersion: slipway.dev/v1alpha1
kind: Cluster
metadata:
  name: hub
spec:
  management: {mode: self}
  etcd: {count: 1}

  workers:
    - name: md
      count: 1 # For now.
  gitOps:
    flux: {components: [source-controller, kustomize-controller]}
    %s
`

func workloadFile(name, namespace, gitOps string) string {
	return fmt.Sprintf("apiVersion: slipway.dev/v1alpha1\nkind: Cluster\nmetadata: {name: %s, namespace: %s}\nspec: {management: {cluster: hub}, etcd: {count: 1}%s}\n",
		name, namespace, gitOps)
}

// TestGitOpsOnGitHub is the life of a native management cluster and its workload clusters.
func TestGitOpsOnGitHub(t *testing.T) {
	g := newGitDesk(t, githost.Organisation+"/fleet")
	onGitHub := fmt.Sprintf("github: {host: %q, owner: %s, repository: fleet, caBundle: %q}", g.git.Address, githost.Organisation, g.git.CABundle)
	text := fmt.Sprintf(hubFile, onGitHub)
	const hubPath = "clusters/hub/hub/cluster.yaml"

	g.step("what cannot work is refused before any machine is made", func(g gitDesk) {
		create := func(text string) []string { return []string{"create", "cluster", "-f", g.file("refused.yaml", text)} }
		g.expect(g.run(create(text)...), 1, "no token", "EKSA_GITHUB_TOKEN")
		g.expect(g.with("SLIPWAY_GITHUB_TOKEN=wrong").run(create(text)...), 1, "rejects the token")
		g = g.with("SLIPWAY_GITHUB_TOKEN=" + g.git.Token)
		g.expect(g.run(create(strings.Replace(text, "mode: self", "mode: embedded", 1))...), 2, "set spec.management.mode: self")
		g.expect(g.run(create(text+"    path: ../elsewhere\n")...), 2, "inside the repository")
		g.expect(g.run(create(text+"# "+g.git.Token+"\n")...), 1, "must not go into git")
		g.git.Create("acme/plain")
		overSSH := g.with("SLIPWAY_GIT_PRIVATE_KEY="+g.file("key", string(g.git.Key)), "SLIPWAY_GIT_SSH_KEY_PASSPHRASE="+g.git.Passphrase)
		g.expect(overSSH.run(create(fmt.Sprintf(hubFile, "git: {url: '"+g.git.SSH("acme/plain")+"'}"))...), 1, "host key", "is unknown", "ssh-keyscan")
		must.Match(g.t, "the machines that were made", g.everBorn("hub"), 0)
		must.Match(g.t, "the repositories", g.git.Repositories(), []string{"acme/plain"})
	})

	g = g.with("EKSA_GITHUB_TOKEN=" + g.git.Token)
	g.step("a bootstrap that is killed at every step makes one of everything", func(g gitDesk) {
		create := []string{"create", "cluster", "-f", g.file("hub.yaml", text)}
		for _, point := range []string{
			"before repository 1", "inside repository 1", "inside commit 2", "inside commit 3", "before flux 1", "inside flux 12", "after flux 1",
			"inside access 1", "inside access 2", "inside access 3", "before sync 1", "inside sync 1", "inside ready 1",
		} {
			g.killedAt(point, create...)
		}
		g.must(create...)
		g.auditWhole("hub", "hub", 3)
		must.Match(g.t, "the repositories", g.git.Repositories(), []string{"acme/plain", g.repository})
		keys, fresh := g.git.DeployKeys(), g.clone()
		must.Match(g.t, "the number of deploy keys", len(keys), 1)
		must.Match(g.t, "whether the key only reads", keys[0].ReadOnly, true)
		must.Match(g.t, "the commits", fresh.Subjects(), []string{"Add the cluster hub"})
		must.Match(g.t, "the committed file", fresh.Read(hubPath), strings.Replace(text, "  name: hub\n", "  name: hub\n  namespace: default\n", 1))
		local, err := os.ReadFile(state.Home(g.home()).Cluster("hub").SpecPath())
		must.Succeed(g.t, err)
		must.Match(g.t, "the file that was written here", string(local), fresh.Read(hubPath))
		g.described("hub", "default", "main@sha1:"+fresh.Head())
		must.Match(g.t, "the keys of Flux's Secret", g.kubectl("hub", "get", "secret", "flux-system", "-n", "flux-system", "-o", "go-template={{range $k, $_ := .data}}{{$k}} {{end}}"), "identity known_hosts ")
		g.expect(g.run("plan", "-f", "hub.yaml", "--detailed-exitcode", "-o", "markdown"), 0, "### Slipway plan for `hub`", "nothing to do")
	})

	g.step("drift is put back, and changes no machine", func(g gitDesk) {
		before := g.live("hub", "default", "hub").Spec
		for _, edit := range [][]string{
			{"--type=json", "-p", `[{"op": "replace", "path": "/spec/workers/0/count", "value": 0}]`},
			{"--field-manager=dashboard", "--type=merge", "-p", `{"spec": {"featureGates": {"Any": true}}}`},
		} {
			g.expect(g.tryKubectl("hub", append([]string{"patch", "swc", "hub"}, edit...)...), 0, "Flux will put the change back", "patched")
			g.awaitReady("hub", "default", "hub")
			must.Match(g.t, "the spec", g.live("hub", "default", "hub").Spec, before)
		}
		g.kubectl("hub", "replace", "-f", g.file("replaced.yaml", strings.Replace(text, "count: 1 #", "count: 0 #", 1)))
		g.awaitReady("hub", "default", "hub")
		must.Match(g.t, "the spec", g.live("hub", "default", "hub").Spec, before)
		g.auditWhole("hub", "hub", 3)
	})

	g.step("a bad commit changes no machine, and the next good one recovers", func(g gitDesk) {
		for _, bad := range []struct{ old, with, error string }{
			{"count: 1 #", "cuont: 5 #", "cuont"},
			{"  etcd:", "  network: {pods: 10.9.0.0/16}\n  etcd:", "spec.network.pods"},
			{"  etcd:", "  kubernetesVersion: '1.39'\n  etcd:", "there is no bundle"},
		} {
			c := g.clone()
			g.push(c.Replace(hubPath, bad.old, bad.with))
			g.described("hub", "default", bad.error)
			g.follows("hub", "default", g.push(c.Replace(hubPath, bad.with, bad.old)))
		}
		g.git.Down.Store(true)
		g.fetch()
		g.described("hub", "default", "Git error:", "Flux cannot fetch")
		g.expect(g.run("scale", "cluster", "hub", "--workers", "2"), 1, "nothing was changed")
		g.git.Down.Store(false)
		g.fetch()
		g.follows("hub", "default", g.clone().Head())
		g.auditWhole("hub", "hub", 3)
	})

	g.step("the command line commits, after whoever was first", func(g gitDesk) {
		before, rival := g.clone(), g.clone().Write("README.md", "Ours.\n")
		g.git.BeforePush.Store(new(func() { rival.Push() }))
		g.must("scale", "cluster", "hub", "--workers", "2")
		after := g.clone()
		must.Match(g.t, "the parent of the commit", after.Git("rev-parse", "HEAD^"), rival.Head())
		must.Match(g.t, "the file", after.Read(hubPath), strings.Replace(before.Read(hubPath), "count: 1 # For now.", "count: 2 # For now.", 1))
		g.auditWhole("hub", "hub", 4)

		lift := g.git.Protect(g.repository)
		g.expect(g.run("apply", "-f", "hub.yaml", "--yes"), 1, "may be protected", "Changes must be made through a pull request", "unpushed")
		lift()
		g.expect(g.run("plan", "-f", "hub.yaml", "-o", "markdown"), 0, "| delete | `md` | `hub-md-")
		g.must("apply", "-f", "hub.yaml", "--yes")
		must.Match(g.t, "the number of machines", len(g.machines(g.owner("hub"))), 3)
		g.expect(g.run("apply", "-f", g.file("moved.yaml", text+"    branch: other\n")), 2, "cannot change while Flux follows them")
	})

	g.step("a folder makes a cluster, and only one that allows it goes with its folder", func(g gitDesk) {
		commit := g.push(g.clone().
			Write("clusters/hub/kept/namespace.yaml", "apiVersion: v1\nkind: Namespace\nmetadata: {name: team}\n").
			Write("clusters/hub/kept/cluster.yaml", workloadFile("kept", "team", "")).
			Write("clusters/hub/brief/cluster.yaml", workloadFile("brief", "default", ", gitOps: {prune: true}")))
		g.follows("kept", "team", commit)
		g.follows("brief", "default", commit)
		g.expect(g.run("move", "kept", "-n", "team", "--to", "embedded"), 1, "is in git")

		g.follows("hub", "default", g.push(g.clone().Remove("clusters/hub/kept").Remove("clusters/hub/brief")))
		g.kubectl("hub", "wait", "--for=delete", "swc/brief", "--timeout="+patience.String())
		g.described("kept", "team", "no longer in git")
		must.Match(g.t, "the namespace", g.kubectl("hub", "get", "namespace", "team", "-o", "jsonpath={.status.phase}"), "Active")
		g.auditWhole("kept", "hub", 2)
		must.Match(g.t, "the marks of the other", g.owners("brief"), nil)
		g.must("delete", "cluster", "kept", "-n", "team", "--yes")
	})

	g.step("create and delete touch one folder", func(g gitDesk) {
		before := g.clone()
		file := g.file("web.yaml", workloadFile("web", "team", ", gitOps: {}, "+mirrored))
		g = g.with("SLIPWAY_REGISTRY_USERNAME=puller", "SLIPWAY_REGISTRY_PASSWORD="+marker)
		g.killedAt("inside commit 3", "create", "cluster", "-f", file)
		g.must("create", "cluster", "-f", file)
		g.auditWhole("web", "hub", 2)
		must.Match(g.t, "the files", g.clone().Files(), append(before.Files(), "clusters/hub/web/cluster.yaml"))

		g.killedAt("inside git 2", "delete", "cluster", "web", "-n", "team", "--yes")
		g.must("delete", "cluster", "web", "-n", "team", "--yes")
		g.auditGone("web", "team")
		after := g.clone()
		must.Match(g.t, "what differs", after.Git("diff", "--stat", before.Head()), "")
		must.Match(g.t, "the new commits", after.Subjects()[len(before.Subjects()):], []string{"Add the cluster web", "Remove the cluster web"})
	})

	g.must("delete", "cluster", "hub", "--yes")
	must.Match(t, "the deploy keys that are left", g.git.DeployKeys(), nil)
	must.Match(t, "whether the folder is left", strings.Contains(strings.Join(g.clone().Files(), " "), hubPath), false)
	g.auditCommits()
}

const eksaFile = `# %[1]s, as it has always been written.
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: Cluster
metadata:
  name: %[1]s
spec:
  kubernetesVersion: 1.34
  managementCluster: {name: hub}
  datacenterRef: {kind: DockerDatacenterConfig, name: %[1]s}
  gitOpsRef: {kind: FluxConfig, name: fleet}
  identityProviderRefs: [{kind: OIDCConfig, name: %[1]s}]
  controlPlaneConfiguration: {count: 1}
  externalEtcdConfiguration: {count: 1}
  workerNodeGroupConfigurations:
    - name: md-0
      count: 1
  clusterNetwork:
    pods: {cidrBlocks: [192.168.0.0/16]}
    services: {cidrBlocks: [10.96.0.0/16]}
    cniConfig: {cilium: {}}
---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: DockerDatacenterConfig
metadata: {name: %[1]s}
spec: {}
---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: OIDCConfig
metadata: {name: %[1]s}
spec: {issuerUrl: "https://127.0.0.1:1", clientId: %[1]s}
---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: FluxConfig
metadata:
  name: fleet
  annotations: {slipway.dev/flux-components: "source-controller,kustomize-controller"}
spec:
  systemNamespace: default
  branch: live/eu
  clusterConfigPath: infra/k8s
  git: {repositoryUrl: %[2]q}
`

// TestGitOpsEKSAnywhere keeps that format in a repository that holds other things, with Flux in the namespace default.
func TestGitOpsEKSAnywhere(t *testing.T) {
	g := newGitDesk(t, "acme/everything")
	g.branch, g.path, g.fluxHome = "live/eu", "infra/k8s", "default"
	g = g.with(providerVar+"=docker", "EKSA_GIT_PRIVATE_KEY="+g.file("key", string(g.git.Key)), "EKSA_GIT_SSH_KEY_PASSPHRASE="+g.git.Passphrase,
		"EKSA_GIT_KNOWN_HOSTS="+g.file("known_hosts", g.git.KnownHosts))
	g.git.Create(g.repository)
	trunk := g.git.Clone(t, g.repository, "main").Write("app/main.go", "package main\n").Push()
	text := func(name string) string { return fmt.Sprintf(eksaFile, name, g.git.SSH(g.repository)) }
	const hubPath, webPath = "infra/k8s/hub/eksa-system/eksa-cluster.yaml", "infra/k8s/web/eksa-system/eksa-cluster.yaml"
	const theirs = "clusters.anywhere.eks.amazonaws.com"

	g.step("the file stays what it was", func(g gitDesk) {
		g.must("create", "cluster", "-f", g.file("hub.yaml", text("hub")))
		g.auditWhole("hub", "hub", 3)
		fresh := g.clone()
		must.Match(g.t, "the parent of the commit", fresh.Git("rev-parse", "HEAD^"), trunk)
		must.Match(g.t, "the files", fresh.Files(), []string{
			"app/main.go", hubPath, filepath.Dir(hubPath) + "/kustomization.yaml",
			"infra/k8s/default/gotk-components.yaml", "infra/k8s/default/gotk-sync.yaml", "infra/k8s/default/kustomization.yaml",
		})
		must.Match(g.t, "the number of namespaces", strings.Count(fresh.Read(hubPath), "namespace: default"), 4)
		without := strings.NewReplacer("  namespace: default\n", "", "namespace: default, ", "", `"1.34"`, "1.34").Replace(fresh.Read(hubPath))
		must.Match(g.t, "the rest of the file", without, text("hub"))
		g.kubectl("hub", "wait", "--for=condition=Ready", theirs+"/hub", "--timeout="+patience.String())
	})

	g.step("a pushed folder and the command line share the management cluster's FluxConfig", func(g gitDesk) {
		// A second administrator pushes with the cluster's own key.
		second := g.another(g.t).with("EKSA_GIT_PRIVATE_KEY=", "EKSA_GIT_SSH_KEY_PASSPHRASE=")
		second.file("kubeconfig", g.must("get", "kubeconfig", "hub"))
		g.must("create", "cluster", "-f", g.file("web.yaml", text("web")))
		must.Match(g.t, "whether the folder has a FluxConfig", strings.Contains(g.clone().Read(webPath), "\nkind: FluxConfig"), false)
		second.must("scale", "cluster", "web", "--workers", "2")
		must.Contain(g.t, g.clone().Read(webPath), "- name: md-0\n      count: 2\n")
		g.auditWhole("web", "hub", 4)
	})

	g.step("a commit that edits two objects is one change", func(g gitDesk) {
		// Nothing is made of it: this fleet cannot replace a control plane.
		g.kubectl("hub", "annotate", "swc", "web", "slipway.dev/paused=test")
		before := g.live("hub", "default", "web").Generation
		c := g.clone()
		commit := g.push(c.Replace(webPath, "count: 2", "count: 3").Replace(webPath, "clientId: web", "clientId: other"))
		g.got(commit, "swc", "web", "-o", "jsonpath={.status.gitOps.revision}")
		web := g.live("hub", "default", "web")
		must.Match(g.t, "the changes", []string{strconv.Itoa(int(*web.Spec.Workers[0].Count)), web.Spec.ControlPlane.APIServer.OIDC.ClientID}, []string{"3", "other"})
		must.Match(g.t, "the generation", web.Generation, before+1)
		commit = g.push(c.Replace(webPath, "count: 3", "count: 2").Replace(webPath, "clientId: other", "clientId: web"))
		g.got(commit, "swc", "web", "-o", "jsonpath={.status.gitOps.revision}")
		g.kubectl("hub", "annotate", "swc", "web", "slipway.dev/paused-")
		g.follows("web", "default", commit)
	})

	g.step("errors show on the user's object, and drift on either is put back", func(g gitDesk) {
		c := g.clone()
		for _, bad := range []struct{ old, with, error string }{
			{"count: 2", "cuont: 2", `did you mean "count"`},
			{"192.168.0.0/16", "172.20.0.0/16", "cannot change from"},
		} {
			g.follows("hub", "default", g.push(c.Replace(webPath, bad.old, bad.with)))
			g.got(bad.error, theirs, "web", "-o", "jsonpath={.status.failureMessage}")
			g.described("web", "default", bad.error)
			g.follows("web", "default", g.push(c.Replace(webPath, bad.with, bad.old)))
		}
		generation := g.live("hub", "default", "web").Generation
		g.kubectl("hub", "patch", theirs, "web", "--type=merge", "-p", `{"spec": {"workerNodeGroupConfigurations": [{"name": "md-0", "count": 5}]}}`)
		g.got("<2>", theirs, "web", "-o", "jsonpath=<{.spec.workerNodeGroupConfigurations[0].count}>")
		g.kubectl("hub", "wait", "--for=condition=Ready", theirs+"/web", "--timeout="+patience.String())
		must.Match(g.t, "the generation", g.live("hub", "default", "web").Generation, generation)
		g.kubectl("hub", "patch", "swc", "web", "--type=json", "-p", `[{"op": "replace", "path": "/spec/workers/0/count", "value": 5}]`)
		g.awaitReady("hub", "default", "web")

		// An edit that acts while Flux is suspended is put back when that is resumed.
		suspend := func(on bool) {
			g.kubectl("hub", "patch", "kustomization", "default", "--type=merge", "-p", fmt.Sprintf(`{"spec": {"suspend": %t}}`, on))
		}
		suspend(true)
		g.kubectl("hub", "patch", "swc", "web", "--type=json", "-p", `[{"op": "add", "path": "/spec/workers/0/labels", "value": {"by": "hand"}}]`)
		g.awaitReady("hub", "default", "web")
		suspend(false)
		g.got("<>", "swc", "web", "-o", "jsonpath=<{.spec.workers[0].labels}>")
		g.awaitReady("hub", "default", "web")
		g.auditWhole("web", "hub", 4)
	})

	g.step("a removed folder deletes the cluster only with the annotation", func(g gitDesk) {
		folder := g.clone()
		g.push(g.clone().Remove("infra/k8s/web"))
		g.described("web", "default", "no longer in git")
		g.auditWhole("web", "hub", 4)
		allowed := strings.Replace(folder.Read(webPath), "  name: web\n", "  name: web\n  annotations: {slipway.dev/prune: 'true'}\n", 1)
		g.follows("web", "default", g.push(g.clone().Write(webPath, allowed)))
		g.push(g.clone().Remove("infra/k8s/web"))
		g.kubectl("hub", "wait", "--for=delete", "swc/web", "--timeout="+patience.String())
		must.Match(g.t, "the marks", g.owners("web"), nil)
	})
	g.auditCommits()
}

// TestGitOpsWithExistingFlux adds GitOps by apply, to a cluster whose Flux is somebody else's.
func TestGitOpsWithExistingFlux(t *testing.T) {
	testkit.OnlyFull(t)
	g := newGitDesk(t, githost.User+"/mine")
	g.fluxHome = "platform"
	g.git.Create(g.repository)
	text := fmt.Sprintf(hubFile, fmt.Sprintf("git: {url: %q, caBundle: %q, credentialsRef: {name: git}}", g.git.HTTPS(g.repository), g.git.CABundle))
	plain, _, _ := strings.Cut(text, "  gitOps:")
	g.must("create", "cluster", "-f", g.file("hub.yaml", plain))
	g.expect(g.run("create", "cluster", "-f", g.file("web.yaml", workloadFile("web", "default", ", gitOps: {}"))), 1, "has no repository")

	program, err := fluxkit.Program()
	must.Succeed(t, err)
	theirs := g.expect(g.exec(program, "install", "--export", "--namespace=platform", "--components=source-controller,kustomize-controller"), 0)
	g.kubectl("hub", "apply", "--server-side", "-f", g.file("flux.yaml", theirs))
	deployments := func() string {
		return g.kubectl("hub", "get", "deployments", "-A", "-l", "app.kubernetes.io/part-of=flux", "-o", "jsonpath={.items[*].metadata['uid','generation']}")
	}
	before := deployments()

	secret := fmt.Sprintf("---\napiVersion: v1\nkind: Secret\nmetadata: {name: git}\nstringData: {username: me, password: %s}\n", g.git.Token)
	g.must("apply", "-f", g.file("hub.yaml", text+secret))
	must.Match(t, "Flux's Deployments", deployments(), before)
	must.Match(t, "the files", g.clone().Files(), []string{"clusters/hub/hub/cluster.yaml"})
	templates := g.templates("default")
	g.follows("hub", "default", g.push(g.clone().Replace("clusters/hub/hub/cluster.yaml", "count: 1 #", "count: 2 #")))
	g.must("scale", "cluster", "hub", "--workers", "3")
	g.auditWhole("hub", "hub", 5)
	must.Match(t, "the templates", g.templates("default"), templates)

	// Suspending Flux is the way to change a cluster by hand.
	g.kubectl("hub", "patch", "kustomization", "slipway", "-n", "platform", "--type=merge", "-p", `{"spec": {"suspend": true}}`)
	g.kubectl("hub", "patch", "swc", "hub", "--type=json", "-p", `[{"op": "replace", "path": "/spec/workers/0/count", "value": 4}]`)
	g.awaitReady("hub", "default", "hub")
	g.auditWhole("hub", "hub", 6)
	g.described("hub", "default", "Flux is suspended")

	// A path that has been mistyped prunes all that Flux has applied, and destroys nothing.
	g.clone().Write("clusters/hbu/README.md", "Empty.\n").Push()
	g.kubectl("hub", "patch", "kustomization", "slipway", "-n", "platform", "--type=merge", "-p", `{"spec": {"suspend": false, "path": "./clusters/hbu"}}`)
	g.fetch()
	g.described("hub", "default", "no longer in git")
	g.auditWhole("hub", "hub", 6)
	g.auditCommits()
}

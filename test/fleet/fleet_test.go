//go:build linux

package fleet

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/components"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/must"
)

// marker stands for a password, and must turn up nowhere but in Secrets.
const marker = "marker-7c1e-password"

const mirrored = "registryMirrors: [{registry: registry.invalid, url: 'https://mirror.invalid', credentialsRef: {name: login}}]"

// TestManagementFleet shares two management clusters, hub and annex, and hub's workload cluster web.
func TestManagementFleet(t *testing.T) {
	d := newFleet(t).with("SLIPWAY_REGISTRY_USERNAME=puller", "SLIPWAY_REGISTRY_PASSWORD="+marker)
	createAnnex := d.start(d.binary, "create", "cluster", "-f", d.spec("annex", "fleet", selfManaged))
	d.must("create", "cluster", "-f", d.spec("hub", "default", selfManaged), "-f", d.spec("web", "team", managedBy("hub"), mirrored))
	d.expect(createAnnex(), 0)
	d.auditWhole("hub", "hub", 2)
	d.auditWhole("web", "hub", 2)

	t.Run("a failed move leaves the source as it was", d.subtest(failedMoves))
	t.Run("a killed move can be undone, and keeps other commands out", d.subtest(undoMove))
	t.Run("a cluster goes round the planes", d.subtest(roundTrip))
	t.Run("a command line and a manager that do not fit say so", d.subtest(skew))
	t.Run("side by side", func(t *testing.T) {
		for name, test := range map[string]func(*desk){
			"a second administrator needs only the kubeconfig": secondAdministrator,
			"a computer with no provider creates and deletes":  withoutProvider,
			"a namespace's users get no further":               tenant,
			"deleting takes what is the cluster's alone":       sharedSecrets,
			"kill": killMatrix,
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(d.in(t))
			})
		}
	})
	t.Run("no secret leaks", d.subtest(noLeak))
}

func (d *desk) live(hub, namespace, name string) *v1alpha1.Cluster {
	d.t.Helper()
	cluster := &v1alpha1.Cluster{}
	must.Succeed(d.t, d.api(hub).client.Get(d.t.Context(), client.ObjectKey{Namespace: namespace, Name: name}, cluster))
	return cluster
}

func (d *desk) awaitReady(hub, namespace, name string) {
	d.t.Helper()
	d.kubectl(hub, "wait", "--for=condition=Ready", "--timeout="+patience.String(), "-n", namespace, "swc/"+name)
}

// identities tells whether any of a cluster's objects has been made anew.
func (d *desk) identities() string {
	return d.kubectl("hub", "get", "swc,cluster-api,secrets", "-n", "team", "-o", "jsonpath={.items[*].metadata.uid}")
}

const refuseMachines = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: no-machines}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [slipway.dev], apiVersions: ["*"], operations: [CREATE], resources: [slipwaymachines]}]}
  validations: [{expression: "false", message: no more machines here}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: no-machines}
spec: {policyName: no-machines, validationActions: [Deny]}
`

const probeMachine = "{apiVersion: slipway.dev/v1alpha1, kind: SlipwayMachine, metadata: {name: probe}, spec: {group: md, kubernetesVersion: 1.34.3}}"

func failedMoves(d *desk) {
	before := d.identities()
	asItWas := func() {
		d.t.Helper()
		d.awaitReady("hub", "team", "web")
		must.Match(d.t, "the source's objects", d.identities(), before)
	}
	d.expect(d.run("move", "web", "--to", "annex", "--dry-run"), 0, "would move", "Secret/web-ca", "Secret/login")

	annex := d.must("get", "kubeconfig", "annex")
	nowhere := d.file("nowhere", strings.ReplaceAll(annex, d.cluster(d.owner("annex")).endpoint.String(), "127.0.0.1:1"))
	d.expect(d.run("move", "web", "--to-kubeconfig", nowhere), 1, "was not moved", "does not answer")
	asItWas()

	// This refusal comes when half of the objects have been copied.
	policy := d.file("policy.yaml", refuseMachines)
	probe := func(code int) {
		testkit.Eventually(d.t, patience, func() error {
			if r := d.tryKubectl("annex", "create", "--dry-run=server", "-f", d.file("probe.yaml", probeMachine)); r.code != code {
				return errors.New(r.output)
			}
			return nil
		})
	}
	d.kubectl("annex", "apply", "-f", policy)
	probe(1)
	d.expect(d.run("move", "web", "--to", "annex"), 1, "no more machines here", "is as it was")
	asItWas()
	must.Match(d.t, "what annex has of web", d.objects(d.api("annex").client, client.ObjectKey{Namespace: "team", Name: "web"}), nil)
	must.Match(d.t, "annex's Secrets", d.kubectl("annex", "get", "secrets", "-n", "team", "-o", "name"), "")

	d.kubectl("hub", "annotate", "swc", "web", "-n", "team", v1alpha1.PausedAnnotation+"=mine")
	d.expect(d.run("move", "web", "--to", "annex"), 1, "no more machines here")
	must.Match(d.t, "the user's pause", d.live("hub", "team", "web").Annotations[v1alpha1.PausedAnnotation], "mine")
	d.kubectl("hub", "annotate", "swc", "web", "-n", "team", v1alpha1.PausedAnnotation+"-")
	d.kubectl("annex", "delete", "-f", policy)
	probe(0)

	namesake := d.file("namesake.yaml", "{apiVersion: slipway.dev/v1alpha1, kind: Cluster, metadata: {name: web, namespace: team, annotations: {slipway.dev/paused: ''}}}")
	d.kubectl("annex", "apply", "-f", namesake)
	theirs := d.live("annex", "team", "web").UID
	d.expect(d.run("move", "web", "--to", "annex"), 1, `already has a cluster "web"`)
	asItWas()
	must.Match(d.t, "the namesake", d.live("annex", "team", "web").UID, theirs)
	d.must("delete", "cluster", "web", "-n", "team", "--context", "slipway-annex", "--yes")
	d.auditWhole("web", "hub", 2)
}

func undoMove(d *desk) {
	d.killedAt("inside copy 9", "move", "web", "--to", "annex")
	d.expect(d.run("scale", "cluster", "web", "--workers", "1"), 1, "slipway move cluster web --to annex")
	d.expect(d.tryKubectl("hub", "patch", "swc", "web", "-n", "team", "--type=merge", "-p", `{"spec":{"workers":[{"name":"md"}]}}`), 1, "being moved")
	d.must("generate", "support-bundle", "--cluster", "web", "-o", "moving.tar.gz")
	files := testkit.Unpack(d.t, filepath.Join(d.dir, "moving.tar.gz"))
	for name, text := range map[string]string{"SUMMARY.txt": "`slipway move` has not finished", "plane/machines.yaml": "web-control-plane", "other-plane/controlplanes.yaml": "web-control-plane"} {
		must.Contain(d.t, files["web-support/"+name], text)
	}
	d.must("move", "web", "--to", "hub")
	d.awaitReady("hub", "team", "web")
	d.auditHistory("web", 2)
	must.Match(d.t, "what annex has of web", d.objects(d.api("annex").client, client.ObjectKey{Namespace: "team", Name: "web"}), nil)
}

func roundTrip(d *desk) {
	d.expect(d.run("move", "hub", "--to", embedded), 1, "while it manages other clusters: team/web")
	d.expect(d.run("delete", "cluster", "hub", "--yes"), 1, "while it manages other clusters: team/web")
	d.expect(d.run("move", "--all", "-A", "--context", "slipway-hub", "--to-context", "slipway-annex"), 0, "management: {cluster: annex}")
	d.auditWhole("web", "annex", 2)
	must.Match(d.t, "hub's Secrets", d.kubectl("hub", "get", "secrets", "-n", "team", "-o", "name"), "")
	d.expect(d.run("apply", "-f", d.spec("web", "team", managedBy("hub"), mirrored)), 2, "slipway move")
	if testkit.Full() {
		for _, to := range []string{"web", embedded, "annex"} {
			d.must("move", "web", "--to", to)
			d.auditWhole("web", to, 2)
		}
	}
	// What was applied on one plane can be taken away on the next.
	d.must("apply", "-f", d.spec("web", "team", managedBy("annex"), mirrored, "controlPlane: {labels: {tier: front}}"))
	labelled := func() string {
		return d.kubectl("hub", "get", "kubeadmcontrolplanes", "-n", "team", "-o", "jsonpath={..spec.machineTemplate.metadata}")
	}
	d.must("move", "web", "--to", "hub")
	must.Contain(d.t, labelled(), "front")
	d.must("apply", "-f", d.spec("web", "team", managedBy("hub"), mirrored))
	must.Match(d.t, "whether the label is left", strings.Contains(labelled(), "front"), false)
	d.auditWhole("web", "hub", 2)
}

func secondAdministrator(first *desk) {
	d := first.another(first.t)
	d.file("kubeconfig", first.must("get", "kubeconfig", "hub"))
	d.expect(d.run("get", "clusters", "-A"), 0, "team", "web")
	d.expect(d.run("describe", "cluster", "web", "-n", "team"), 0, "web-control-plane-")
	d.expect(d.run("get", "kubeconfig", "web", "-n", "team"), 0, "slipway-web")
	d.expect(d.run("delete", "cluster", "--all", "--yes"), 0)
	d.expect(d.run("move", "web", "-n", "team", "--to", embedded), 1, "must run on the computer")

	// The first dies holding the lock, which the second is told of and then takes.
	first.killedAt("before machines 1", "scale", "cluster", "web", "--workers", "1")
	d.expect(d.run("scale", "cluster", "web", "-n", "team", "--workers", "1"), 0, "Waiting for `slipway scale cluster` (process")
	first.auditWhole("web", "hub", 3)
	first.expect(first.run("get", "machines", "--cluster", "web"), 0, "web-md-0-")
	must.Match(d.t, "the locks that are left", d.kubectl("hub", "get", "leases", "-n", "team", "-o", "name"), "")
}

func withoutProvider(admin *desk) {
	d := admin.another(admin.t).with(remoteVar + "=1")
	d.file("kubeconfig", admin.must("get", "kubeconfig", "hub"))
	d.must("create", "cluster", "--context", "slipway-hub", "-f", d.spec("afar", "afar", managedBy("hub")))
	admin.auditWhole("afar", "hub", 2)
	d.must("delete", "cluster", "afar", "--yes")
	admin.auditGone("afar", "afar")
}

func tenant(admin *desk) {
	admin.kubectl("hub", "create", "namespace", "tenant")
	admin.kubectl("hub", "create", "serviceaccount", "user", "-n", "tenant")
	admin.kubectl("hub", "create", "rolebinding", "user", "-n", "tenant", "--clusterrole=slipway-cluster-editor", "--serviceaccount=tenant:user")
	kubeconfig, err := admin.api("hub").kubeconfigOf(client.ObjectKey{Namespace: "tenant", Name: "user"})
	must.Succeed(admin.t, err)
	d := admin.another(admin.t).with("KUBECONFIG=" + kubeconfig)
	kubectl := func(args ...string) result { return d.exec(d.bundle.Binary("kubectl"), args...) }
	await := func(name, message string) {
		d.t.Helper()
		testkit.Eventually(d.t, patience, func() error {
			if r := kubectl("get", "swc", name, "-o", "wide"); !strings.Contains(r.output, message) {
				return errors.New(r.output)
			}
			return nil
		})
	}
	withID := func(name, id string) string {
		return d.file("id.yaml", fmt.Sprintf("{apiVersion: slipway.dev/v1alpha1, kind: Cluster, metadata: {name: %s, annotations: {slipway.dev/id: '%s'}}}", name, id))
	}
	d.expect(kubectl("apply", "-f", withID("web", d.owner("web").ID)), 1, "is another cluster's")
	d.expect(kubectl("apply", "-f", d.spec("own", "tenant", selfManaged)), 1, "spec.management.mode")
	d.expect(kubectl("apply", "-f", d.spec("own", "tenant", managedBy("annex"))), 1, "this is the management cluster hub")

	// annex is on no plane that hub sees, so it is the endpoint that refuses.
	annex := d.machines(d.owner("annex"))
	d.expect(kubectl("apply", "-f", withID("annex", d.owner("annex").ID)), 0)
	await("annex", "is not in the care of")
	d.expect(kubectl("delete", "swc", "annex"), 0)
	must.Match(d.t, "annex's machines", d.machines(d.owner("annex")), annex)

	// The Secret "login" exists only in the namespace team.
	d.expect(kubectl("apply", "-f", d.spec("own", "tenant", mirrored)), 0)
	await("own", "login")
	if made := d.machines(d.owner("own")); len(made) > 0 {
		d.t.Fatalf("%v were made with another namespace's credentials", made)
	}

	// With just that role, the command line works too.
	d.must("apply", "--kubeconfig", kubeconfig, "-f", d.spec("own", "tenant"))
	admin.auditWhole("own", "hub", 2)

	admin.kubectl("hub", "delete", "namespace", "tenant")
	must.Match(d.t, "what is left of a deleted namespace's cluster", d.owners("own"), nil)
}

func sharedSecrets(d *desk) {
	d.must("create", "cluster", "-f", d.spec("one", "shared", managedBy("hub"), mirrored))
	d.kubectl("hub", "create", "secret", "generic", "unrelated", "-n", "shared")
	d.kubectl("hub", "apply", "-f", d.spec("two", "shared", mirrored))
	d.awaitReady("hub", "shared", "two")
	d.must("delete", "cluster", "one", "--yes")
	d.auditGone("one", "shared")
	d.kubectl("hub", "get", "secret", "login", "-n", "shared")

	// Paused, it takes no edit, and `kubectl wait` does not say that it has.
	d.kubectl("hub", "annotate", "swc", "two", "-n", "shared", v1alpha1.PausedAnnotation+"=")
	d.kubectl("hub", "apply", "-f", d.spec("two", "shared", mirrored, workers(1)))
	d.expect(d.tryKubectl("hub", "wait", "--for=condition=Ready", "--timeout=2s", "-n", "shared", "swc/two"), 1, "timed out")
	d.expect(d.run("scale", "cluster", "two", "-n", "shared", "--workers", "2"), 1, "is paused", "Its spec is stored")
	d.auditHistory("two", 2)

	d.must("delete", "cluster", "--all", "-n", "shared", "--yes")
	d.auditGone("two", "shared")
	must.Match(d.t, "the Secrets that are left", d.kubectl("hub", "get", "secrets", "-n", "shared", "-o", "name"), "secret/unrelated\n")
	d.owner("web")
}

func skew(d *desk) {
	api, record := d.api("hub").client, &corev1.ConfigMap{}
	must.Succeed(d.t, api.Get(d.t.Context(), client.ObjectKey{Namespace: components.Namespace, Name: "slipway-components"}, record))
	installed := record.Data["data.json"]
	pretend := func(revision int) {
		record.Data["data.json"] = strings.Replace(installed, fmt.Sprintf(`"revision":%d`, components.Revision), fmt.Sprintf(`"revision":%d`, revision), 1)
		must.Succeed(d.t, api.Update(d.t.Context(), record))
	}
	pretend(components.Revision + 1)
	d.expect(d.run("scale", "cluster", "web", "--workers", "2"), 1, "too old for the manager")
	d.expect(d.run("upgrade", "management-components", "hub"), 1, "too old for the manager")
	d.expect(d.run("get", "clusters", "-A"), 0, "web")
	pretend(0)
	d.expect(d.run("scale", "cluster", "web", "--workers", "2"), 1, "too new for the manager", "upgrade management-components")
	d.expect(d.run("upgrade", "plan", "management-components", "hub", "-o", "json"), 0, `"team/web"`, `"changes": []`)
	d.expect(d.run("upgrade", "management-components", "hub"), 0, "No machine is replaced")
	d.must("scale", "cluster", "web", "--control-planes", "1")
	d.auditHistory("hub", 2)
}

func noLeak(d *desk) {
	d.expect(d.tryKubectl("hub", "get", "secret", "login", "-n", "team", "-o", "go-template={{.data.password | base64decode}}"), 0, marker)
	places := map[string]string{
		"the objects and events": d.kubectl("hub", "get", "swc,cluster-api,events,configmaps,leases,deployments", "-A", "-o", "yaml"),
		"describe":               d.must("describe", "cluster", "web"),
		"the support bundle's":   d.must("generate", "support-bundle", "--cluster", "web", "-o", "web.tar.gz"),
	}
	maps.Copy(places, testkit.Unpack(d.t, filepath.Join(d.dir, "web.tar.gz")))
	paths := argumentLists(d.t)
	must.Succeed(d.t, filepath.WalkDir(d.world.dir, func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".log") || strings.HasSuffix(path, ".json") && strings.HasPrefix(path, d.home()) {
			paths = append(paths, path)
		}
		return err
	}))
	for _, path := range paths {
		content, _ := os.ReadFile(path) // A process may have ended.
		places[path] = string(content)
	}
	must.Contain(d.t, places[filepath.Join(d.world.dir, "hub-manager.log")], "team/web")
	authority := d.kubectl("hub", "get", "secret", "web-ca", "-n", "team", "-o", `go-template={{index .data "tls.key"}}`)
	key, err := base64.StdEncoding.DecodeString(authority)
	must.Succeed(d.t, err)
	for what, secret := range map[string]string{
		"the password": marker, "the encoded login": base64.StdEncoding.EncodeToString([]byte("puller:" + marker)),
		"the CA's key": strings.Split(string(key), "\n")[10], "the CA's encoded key": authority[1000:1064],
	} {
		for place, content := range places {
			if strings.Contains(content, secret) {
				d.t.Errorf("%s is in %s", what, place)
			}
		}
	}
}

// argumentLists returns the files that hold those of this test's processes, which have a network namespace to themselves.
func argumentLists(t *testing.T) (paths []string) {
	ours, err := os.Readlink("/proc/self/ns/net")
	must.Succeed(t, err)
	processes, err := filepath.Glob("/proc/[0-9]*")
	must.Succeed(t, err)
	for _, process := range processes {
		if theirs, _ := os.Readlink(process + "/ns/net"); theirs == ours {
			paths = append(paths, process+"/cmdline")
		}
	}
	return paths
}

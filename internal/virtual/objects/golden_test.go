package objects_test

import (
	"bytes"
	"fmt"
	"net/netip"
	"os"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/node/record"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/must"
	"slipway.dev/slipway/internal/testkit/specs"
	"slipway.dev/slipway/internal/virtual"
	"slipway.dev/slipway/internal/virtual/fit"
	"slipway.dev/slipway/internal/virtual/objects"
)

const (
	shared = `{kubernetesVersion: "1.34", provider: {virtual: {}}, workers: [{name: web}]}`
	nested = `{kubernetesVersion: "1.34", provider: {virtual: {mode: virtual}}, workers: [{name: web}]}`
)

// input is a spec, with edits, on a host that is always the same.
func input(t *testing.T, text string, edits ...string) objects.Input {
	t.Helper()
	cluster := specs.Pin(t, specs.Edit(t, specs.Pinned(t, text), edits...))
	cluster.UID, cluster.Annotations[v1alpha1.IDAnnotation] = "5d0c7c1e-0000-4000-8000-000000000001", "abcdefghij"
	in := objects.Input{
		Cluster: cluster, Versions: must.Get(fit.FinalVersions(cluster))(t),
		Secrets:      map[string]*corev1.Secret{"login": {Data: map[string][]byte{"username": []byte("user"), "password": []byte("password")}}},
		ServiceRange: netip.MustParsePrefix("10.96.0.0/16"), APIAddress: netip.MustParseAddr("10.96.0.9"), PodSecurityLevel: v1alpha1.PodSecurityBaseline,
		Fence: &virtual.Fence{Closed: []netip.Prefix{netip.MustParsePrefix("10.244.0.0/16")}},
	}
	if !objects.IsShared(cluster) {
		in.ServiceRange = netip.MustParsePrefix(cluster.Spec.Network.Services)
	}
	return in
}

func groups(t *testing.T, in objects.Input) []objects.Group {
	t.Helper()
	return must.Get(in.Groups())(t)
}

func samples(t *testing.T) map[string]objects.Input {
	all := map[string]objects.Input{"shared": input(t, shared, "workers=null"), "virtual": input(t, nested)}
	for _, name := range []string{"shared-full", "virtual-full"} {
		in := input(t, string(must.Get(os.ReadFile("testdata/"+name+".spec.yaml"))(t)))
		in.Registry, in.Published, in.Fence = "registry.example.com/slipway", "published.example.com", nil
		all[name] = in
	}
	return all
}

// A CHANGED DIGEST MEANS REPLACED PODS: whoever upgrades Slipway would have every virtual
// cluster restarted, and an ephemeral one emptied. Once released, never update these files.
// Put the change behind a new field.
func TestPodDigestsNeverChange(t *testing.T) {
	for name, in := range samples(t) {
		var digests []byte
		for _, g := range groups(t, in) {
			digests = fmt.Appendln(digests, g.Digest(), g.Name)
		}
		testkit.Golden(t, "testdata/v1/"+name+".digests", digests)
	}
}

// These files may change, as long as no digest does.
func TestObjects(t *testing.T) {
	for name, in := range samples(t) {
		var documents [][]byte
		add := func(what string, value any) {
			documents = append(documents, fmt.Appendf(nil, "# %s\n%s", what, must.Get(yaml.Marshal(value))(t)))
		}
		all := append(append([]client.Object{in.APIService()}, in.Network()...), in.AgentRights()...)
		for _, g := range groups(t, in) {
			if g.IsServers() {
				all = append(all, g.Budget())
			}
			if objects.IsShared(in.Cluster) && !g.IsServers() {
				all = append(all, g.DaemonSet())
			} else {
				all = append(all, in.StatefulSet(g, g.Count))
			}
			certificates := g.Certificates
			if !objects.IsShared(in.Cluster) {
				certificates = append(certificates, g.NodeCertificates(int(g.Count))...)
			}
			var lines []string
			for _, request := range certificates {
				lines = append(lines, fmt.Sprint(request))
			}
			add("the Secret of "+g.Name, map[string]any{"authorities": g.Authorities, "certificates": lines, "files": readable(t, g.Files)})
		}
		add("the members", in.Members(3))
		for _, object := range all {
			add(fmt.Sprintf("%T", object), object)
		}
		testkit.Golden(t, "testdata/"+name+".yaml", bytes.Join(documents, []byte("---\n")))
	}
}

func readable(t *testing.T, files map[string][]byte) map[string]any {
	plain := map[string]any{}
	for name, content := range files {
		if plain[name] = string(content); name == virtual.NodeFile {
			config := decoded[virtual.NodeConfig](t, content)
			plain["the files in "+name], config.Files = readable(t, config.Files), nil
			plain[name] = config
		}
	}
	return plain
}

func decoded[T any](t *testing.T, data []byte) (value T) {
	t.Helper()
	if err := record.Unmarshal(data, &value); err != nil {
		t.Fatal(err)
	}
	return value
}

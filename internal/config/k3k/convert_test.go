package k3k_test

import (
	"regexp"
	"testing"

	"slipway.dev/slipway/internal/config/configtest"
	"slipway.dev/slipway/internal/config/k3k"
)

func TestGolden(t *testing.T) { configtest.Golden(t) }

func TestNothingDropped(t *testing.T) {
	configtest.NothingDropped(t, "spec", k3k.SpecTypes(), regexp.MustCompile(`^$`))
}

func TestRefusals(t *testing.T) {
	configtest.Refuses(t, "testdata/all.yaml", []configtest.Refusal{
		{Old: "mode: virtual", New: "mode: virtaul", Want: `:6: spec.mode: Unsupported value: "virtaul": must be shared or virtual or hcp; did you mean "virtual"?`},
		{Old: "servers: 3", New: "servers: 3\n  token: hunter2", Want: "spec.token: unknown field; only k3k.io/v1alpha1 has it"},
		{Old: "kind: VirtualClusterPolicy", New: "kind: ClusterSet", Want: "write a VirtualClusterPolicy"},
		{Old: "10.60.0.0/16", New: "10.60.0.0/16,10.70.0.0/16", Want: "spec.clusterCIDR"},
		{Old: "servers: 3", New: "servers: 0", Want: ":7: spec.servers: Invalid value: 0"},
		{Old: "agents: 2", New: "agents: -1", Want: "spec.agents"},
		{Old: "v1.33.1-k3s1", New: "latest", Want: "spec.version"},
		{Old: "10.61.0.53", New: "10.62.0.10", Want: "spec.clusterDNS"},
		{Old: "10.60.0.0/16", New: "10.60.0.0", Want: "spec.clusterCIDR"},
		{Old: "    loadBalancer:", New: "    nodePort: {}\n    loadBalancer:", Want: "spec.expose: set at most one"},
		{Old: "role: server", New: "role: both", Want: "spec.secretMounts[0].role"},
		{Old: "{disk: ssd}", New: "{disk: s s}", Want: "spec.nodeSelector[disk]"},
		{Old: "tier=web", New: "tier=w/b", Want: "spec.agentArgs[0]"},
		{Old: "      clientCA: {secretName: ca-client}\n", New: "", Want: "spec.customCAs.sources.clientCA.secretName: Required"},
		{Old: "Level: baseline", New: "Level: lax", Want: "spec.podSecurityAdmissionLevel"},
		{Old: "type: Container", New: "type: Box", Want: "spec.limit.limits[0].type"},
	})
}

func TestReadings(t *testing.T) {
	configtest.Reads(t, "apiVersion: k3k.io/v1beta1\nkind: Cluster\nmetadata: {name: a}\nspec:\n  mode: virtual\n  ", map[string]configtest.Reading{
		"a component's flag with dashes": {Text: "serverArgs: [--kube-apiserver-arg, --v=2]", Want: []string{`v: "2"`}},
		"a repeated argument": {
			Text: "serverArgs: [--kube-apiserver-arg=api-audiences=a, --kube-apiserver-arg=api-audiences=b]",
			Want: []string{"unsupported: spec.serverArgs[1]: not supported: api-audiences is given again"},
		},
		"lists of labels and taints": {
			Text: `serverArgs: ["--node-label=a=b,c=d", "--node-taint=e:NoSchedule,f:NoExecute"]`,
			Want: []string{"a: b\n", "c: d\n", "key: e\n", "key: f\n"},
		},
		"dual stack":                  {Text: "clusterCIDR: 2001:db8::/56,10.9.0.0/16", Want: []string{"unsupported: spec.clusterCIDR", "pods: 10.9.0.0/16"}},
		"no CoreDNS":                  {Text: `serverArgs: ["--disable=traefik,coredns"]`, Want: []string{"not supported: every cluster has CoreDNS"}},
		"a tag with its architecture": {Text: "version: v1.34.3-k3s1-arm64", Want: []string{"kubernetesVersion: 1.34.3"}},
	})
}

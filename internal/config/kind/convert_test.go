package kind_test

import (
	"reflect"
	"regexp"
	"testing"

	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"

	"slipway.dev/slipway/internal/config"
	"slipway.dev/slipway/internal/config/configtest"
	"slipway.dev/slipway/internal/config/source"
)

func TestGolden(t *testing.T) { configtest.Golden(t) }

func TestNothingDropped(t *testing.T) {
	// A patch applies to its kind in whichever version.
	exempt := regexp.MustCompile(`JSON6902\[\]\.(group|version)$`)
	configtest.NothingDropped(t, "", map[string]reflect.Type{"Cluster": reflect.TypeFor[v1alpha4.Cluster]()}, exempt)
}

func TestRefusals(t *testing.T) {
	configtest.Refuses(t, "testdata/all.yaml", []configtest.Refusal{
		{Old: "dev.example", New: "Dev", Want: `:3: name: Invalid value: "Dev"`},
		{Old: "kind.x-k8s.io/v1alpha4", New: "kind.sigs.k8s.io/v1alpha3", Want: "use kind.x-k8s.io/v1alpha4"},
		{Old: "kind.x-k8s.io/v1alpha4", New: "kind.k8s.io/v1alpha4", Want: `did you mean "kind.x-k8s.io"?`},
		{Old: "ipFamily: dual", New: "ipFamily: ipv4", Want: "networking.podSubnet"},
		{Old: "apiServerPort: 7443", New: "apiServerPort: 70000", Want: "networking.apiServerPort"},
		{Old: "kubeProxyMode: none", New: "kubeProxyMode: ebpf", Want: "networking.kubeProxyMode"},
		{Old: "  - role: worker\n    image", New: "  - role: wroker\n    image", Want: `nodes[4].role: Unsupported value: "wroker"`},
		{Old: "containerPort: 80,", New: "containerPort: 0,", Want: "nodes[0].extraPortMappings[0].containerPort"},
		{Old: "containerPort: 9, hostPort: 9, protocol: SCTP", New: "containerPort: 9, hostPort: 8080", Want: "nodes[0].extraPortMappings[2].hostPort"},
		{Old: "127.0.0.1, protocol", New: "here, protocol", Want: "nodes[0].extraPortMappings[1].listenAddress"},
		{Old: "containerPath: /site", New: "containerPath: site", Want: "nodes[3].extraMounts[0].containerPath"},
		{Old: "batch=1:NoSchedule", New: "batch=1", Want: "nodes[4].kubeadmConfigPatches[0]: Required value: NoSchedule"},
		{Old: "maxPod: 1", New: "maxPod: [", Want: "kubeadmConfigPatches[1]: line"},
		{Old: `password = "hunter2"}`, New: `password = "hunter2"`, Want: "containerdConfigPatches[1]: Invalid value: must be TOML"},
	})
}

func TestEvenControlPlane(t *testing.T) {
	const file = "kind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4\nnodes: [{}, {}]"
	result, err := configtest.Load(file, config.Options{Provider: "local"})
	if err != nil {
		t.Fatal(err)
	}
	if refusals := result.Refusals(false); len(refusals.Of(source.Unsupported)) != 1 || result.Refusals(true) != nil || *result.Clusters[0].Spec.ControlPlane.Count != 3 {
		t.Errorf("got %v", refusals)
	}
	if result, err = configtest.Load(file, config.Options{Provider: "local", ControlPlanes: new(int32(1))}); err != nil || result.Refusals(false) != nil {
		t.Errorf("with --control-planes: got %v, %v", result, err)
	}
}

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
		{Old: "  serviceSubnet: 10.11.0.1/16", New: "  serviceSubnet: 10.11.0.0/16,10.12.0.0/16", Want: "at most one IPv4 and one IPv6 range"},
		{Old: `["https://mirror.example.com/v2/hub", "localhost:5000"]`, New: `"localhost:5000"`, Want: "the mirror of docker.io must be a list"},
		{Old: "  dnsSearch:", New: "dnsSearch:", Want: `dnsSearch: unknown field; did you mean to indent it under "networking"?`},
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

func TestReadings(t *testing.T) {
	configtest.Reads(t, "kind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4\n", map[string]configtest.Reading{
		"an unknown field costs only itself": {
			Text: `kubeadmConfigPatches: ["{kind: KubeletConfiguration, maxPods: 7, logging: {colour: red}}"]`,
			Want: []string{"unsupported: kubeadmConfigPatches[0]: not supported: logging.colour: unknown field", "maxPods: 7"},
			Not:  []string{"colour: red"},
		},
		"an unknown field in a list costs the patch": {
			Text: `kubeadmConfigPatches: ["{kind: ClusterConfiguration, scheduler: {extraVolumes: [{name: a, hostPath: /a, mountPath: /a, mode: 1}]}}"]`,
			Want: []string{"this patch cannot be applied"},
			Not:  []string{"kubeadmPatches:"},
		},
		"a retired field only warns": {
			Text: `kubeadmConfigPatches: ["{kind: ClusterConfiguration, schedulerExtraArgs: {v: 1}, etcd: {local: {dataDir: /data}}}"]`,
			Want: []string{"schedulerExtraArgs is left out", "dataDir: /data"},
			Not:  []string{"unsupported"},
		},
		"patches of one version apply": {
			Text: `kubeadmConfigPatches: ["{kind: ClusterConfiguration, apiServer: {certSANs: [any]}}"]
kubeadmConfigPatchesJSON6902:
  - {version: v1beta4, kind: ClusterConfiguration, patch: "[{op: add, path: /apiServer/certSANs/-, value: four}]"}
  - {version: v1beta3, kind: ClusterConfiguration, patch: "[{op: add, path: /apiServer/certSANs/-, value: three}]"}
  - {version: v1beta4, kind: InitConfiguration, patch: "[{op: add, path: /skipPhases/-, value: preflight}]"}`,
			Want: []string{"note: kubeadmConfigPatchesJSON6902[0].patch: is left out", "[any]", "three", "preflight"},
			Not:  []string{"four"},
		},
		"restating a usual value only warns": {
			Text: `kubeadmConfigPatches:
  - "{kind: KubeletConfiguration, cgroupDriver: systemd}"
  - "{kind: JoinConfiguration, nodeRegistration: {criSocket: /run/containerd/containerd.sock}}"
  - "{kind: ClusterConfiguration, imageRepository: registry.k8s.io, certificatesDir: /etc/kubernetes/pki}"`,
			Want: []string{"cgroupDriver is left out", "criSocket is left out", "imageRepository is left out"},
			Not:  []string{"unsupported", "kubeadmPatches:"},
		},
		"another value is refused": {
			Text: `kubeadmConfigPatches: ["{kind: InitConfiguration, nodeRegistration: {criSocket: /run/crio/crio.sock}}"]`,
			Want: []string{"not supported: Slipway sets nodeRegistration.criSocket"},
		},
		"registry settings that containerd does not read": {
			Text: `containerdConfigPatches:
  - |
    [plugins.cri.registry]
    config_path = "/etc/containerd/certs.d/"
    mirrors."a.example" = {endpoint = ["https://b.example"], insecure = true}
    mirrors."http://c.example" = {endpoint = ["http://c.example"]}
    configs."b.example" = {insecure_skip_verify = true}`,
			Want: []string{"insecure in the mirror of a.example", "insecure_skip_verify in the config of b.example", "http://c.example is left out", "url: https://b.example"},
			Not:  []string{"unsupported", "url: http://c.example"},
		},
		"a path meant for a shell": {
			Text: "nodes: [{extraMounts: [{hostPath: ~/src, containerPath: /src}]}]",
			Want: []string{`note: nodes[0].extraMounts[0].hostPath: "~/src" is read as`},
		},
	})
}

package eksa_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"slipway.dev/slipway/internal/config"
	"slipway.dev/slipway/internal/config/configtest"
	"slipway.dev/slipway/internal/config/eksa"
)

func TestGolden(t *testing.T) { configtest.Golden(t) }

func TestNothingDropped(t *testing.T) {
	// An empty spec, a spec that is reported at its reference, and a label for people.
	exempt := regexp.MustCompile(`^(DockerDatacenterConfig|AWSIamConfig) spec$|certBundles\[\]\.name$`)
	configtest.NothingDropped(t, "spec", eksa.SpecTypes(), exempt)
}

type edit = configtest.Refusal

func TestRefusals(t *testing.T) {
	configtest.Refuses(t, "testdata/vsphere.yaml", []edit{
		{Old: "kubernetesVersion: 1.34", New: "kubernetesVersion: 1.34.3", Want: `:5: spec.kubernetesVersion: Invalid value: "1.34.3"`},
		{Old: "kubernetesVersion: 1.34", New: "kubernetesVerison: 1.34", Want: `did you mean "kubernetesVersion"?`},
		{Old: "eksaVersion: v", New: "eksaVersion: release-", Want: "spec.eksaVersion: Invalid value"},
		{Old: "numCPUs: 4", New: "numCPU: 4", Want: `VSphereMachineConfig spec.numCPU: unknown field; did you mean "numCPUs"?`},
		{Old: "numCPUs: 4", New: "numCPUs: four", Want: `VSphereMachineConfig spec.numCPUs: must be a whole number`},
		{Old: "name: dc}", New: "name: gone}", Want: `spec.datacenterRef.name: there is no VSphereDatacenterConfig named "gone"`},
		{Old: "name: bottlerocket}", New: "name: gone}", Want: `workerNodeGroupConfigurations[1].machineGroupRef.name: there is no`},
		{Old: "kind: VSphereDatacenterConfig, ", New: "kind: TinkerbellDatacenterConfig, ", Want: "the Tinkerbell provider, which Slipway does not have"},
		{Old: "{name: login, namespace: fleet}", New: "{name: login, namespace: other}", Want: "OIDCConfig metadata.namespace"},
		{Old: "    endpoint: {host: 192.0.2.10}\n", New: "", Want: "spec.controlPlaneConfiguration.endpoint.host: Required"},
		{Old: "maxCount: 9", New: "maxCount: 2", Want: "workerNodeGroupConfigurations[0].count: Invalid value: 3: must be between 1 and 2"},
		{Old: "maxSurge: 2, maxUnavailable: 1", New: "", Want: "[0].upgradeRolloutStrategy.rollingUpdate.maxSurge"},
		{Old: "PreferNoSchedule", New: "Never", Want: "workerNodeGroupConfigurations[0].taints[0].effect"},
		{Old: "{ssd: true}", New: "{ssd: a b}", Want: "workerNodeGroupConfigurations[0].labels[ssd]"},
		{Old: "{maxPods: 60}", New: "{providerID: x}", Want: "[0].kubeletConfiguration: Invalid value: providerID"},
		{Old: "{v: 2}", New: "{oidc-client-id: x}", Want: "apiServerExtraArgs[oidc-client-id]: conflicts"},
		{Old: "level: Metadata", New: "level: All", Want: "controlPlaneConfiguration.auditPolicyContent"},
		{Old: "maxUnhealthy: 50%", New: "maxUnhealthy: half", Want: ": spec.machineHealthCheck.maxUnhealthy"},
		{Old: "proxy.example.com:3128", New: "me:hunter2@proxy.example.com", Want: "spec.proxyConfiguration.httpProxy"},
		{Old: "cidrMaskSize: 25", New: "cidrMaskSize: 16", Want: "spec.clusterNetwork.nodes.cidrMaskSize"},
		{Old: "[10.96.0.0/12]", New: "[172.16.1.0/24]", Want: "spec.clusterNetwork.services.cidrBlocks[0]"},
		{Old: "ssh://git@", New: "https://me:hunter2@", Want: "FluxConfig spec.git.repositoryUrl"},
		{Old: "branch: release/1", New: "branch: a..b", Want: "FluxConfig spec.branch"},
		{Old: "  datastore: d0\n", New: "", Want: "VSphereMachineConfig spec.datastore: Required"},
	})
	configtest.Refuses(t, "testdata/pool.yaml", []edit{
		{Old: "    count: 1\n", New: "    count: 1\n    name: main\n", Want: "controlPlaneConfiguration.name: unknown field; the fields here are"},
		{Old: "prefix: 24", New: "prefix: 40", Want: "VSphereDatacenterConfig spec.ipPool.prefix: Invalid value: 40"},
		{Old: "192.0.2.20-", New: "192.0.1.20-", Want: "VSphereDatacenterConfig spec.ipPool.addresses[0]"},
		{Old: "spec:\n  kubernetesVersion: 1.34\n", New: "kubernetesVersion: 1.34\nspec:\n", Want: `did you mean to indent it under "spec"?`},
	})
	configtest.Refuses(t, "testdata/nutanix.yaml", []edit{
		{Old: "memorySize: 8Gi", New: "memorySize: 1Gi", Want: "spec.memorySize: Invalid value: 1Gi: must be at least 4Gi"},
		{Old: "{type: name, name: s0}", New: "{type: uuid, name: s0}", Want: "NutanixMachineConfig spec.subnet.uuid: Required"},
		{Old: "bootType: uefi", New: "bootType: efi", Want: "NutanixMachineConfig spec.bootType"},
		{Old: "  port: 9441\n", New: "", Want: "NutanixDatacenterConfig spec.port"},
		{Old: "{cilium: {skipUpgrade: true}}", New: "{kindnetd: {}}", Want: "kindnetd is only for Docker"},
	})
}

func TestMirrorCAFromTheEnvironment(t *testing.T) {
	withCA, err := configtest.Load(configtest.Samples(t, "testdata/vsphere.yaml")["testdata/vsphere.yaml"], config.Options{})
	if err != nil {
		t.Fatal(err)
	}
	ca, file := withCA.Clusters[0].Spec.RegistryMirrors[0].CABundle, filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(file, []byte(ca), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("EKSA_REGISTRY_MIRROR_CA", file)
	result, err := config.Load([]string{"testdata/docker.yaml"}, config.Options{})
	if err != nil || !strings.Contains(ca, "CERTIFICATE") || result.Clusters[0].Spec.RegistryMirrors[0].CABundle != ca {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestAMissingDatacenterHidesNoOtherError(t *testing.T) {
	cluster, _, _ := strings.Cut(configtest.Samples(t, "testdata/pool.yaml")["testdata/pool.yaml"], "  workerNodeGroupConfigurations:")
	if _, err := configtest.Load(cluster, config.Options{}); err == nil || !strings.Contains(err.Error(), "at least one worker group") {
		t.Errorf("got %v", err)
	}
}

func TestAnotherClusterDomainIsRefused(t *testing.T) {
	text := strings.Replace(configtest.Samples(t, "testdata/pool.yaml")["testdata/pool.yaml"], "cluster.local", "site.local", 1)
	configtest.Reads(t, "", map[string]configtest.Reading{
		"in a kubelet's configuration": {Text: text, Want: []string{"kubeletConfiguration.clusterDomain: not supported"}},
	})
}

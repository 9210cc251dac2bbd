package spec

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/api/v1alpha1"
)

const (
	vSphere = "provider: {vsphere: {server: vc.example.com, datacenter: dc}}, "
	nutanix = "provider: {nutanix: {server: pc.example.com}}, "
	vm      = "machine: {vsphere: {template: t, resourcePool: p, datastore: d, networks: [net]}}"
	vmSpec  = vSphere + "controlPlane: {endpoint: 192.0.2.1, " + vm + "}"
)

// cluster returns a defaulted Cluster whose spec has these fields.
func cluster(t *testing.T, fields string) *v1alpha1.Cluster {
	t.Helper()
	c := &v1alpha1.Cluster{}
	if err := yaml.UnmarshalStrict([]byte("metadata: {name: demo}\nspec: {"+fields+"}"), c); err != nil {
		t.Fatal(err)
	}
	Default(c)
	return c
}

// expect checks that the errors are at exactly the paths, which are below spec.
func expect(t *testing.T, input string, errs field.ErrorList, paths string) {
	t.Helper()
	var got []string
	for _, err := range errs {
		got = append(got, strings.TrimPrefix(err.Field, "spec."))
	}
	if !slices.Equal(got, strings.Fields(paths)) || len(errs) > 0 && strings.Contains(errs.ToAggregate().Error(), "hunter2") {
		t.Errorf("%s:\ngot  %v\nwant errors at %q", input, errs, paths)
	}
}

func TestValidate(t *testing.T) {
	for fields, paths := range map[string]string{
		"":                                   "",
		vmSpec:                               "",
		"provider: {virtual: {}}":            "",
		"controlPlane: {count: 2}, etcd: {}": "",

		"kubernetesVersion: '2'":                  "kubernetesVersion",
		"provider: {local: {}, docker: {}}":       "provider",
		"provider: {local: {subnet: 10.0.0.0/8}}": "provider.local.subnet",
		"management: {mode: self, cluster: demo}": "management.mode management.cluster",
		"etcd: {count: 2}":                        "etcd.count",
		"featureGates: {a-b: true}":               "featureGates[a-b]",

		"controlPlane: {count: 0, endpoint: api.example.com}":                "controlPlane.count controlPlane.endpoint",
		"controlPlane: {endpoint: 'https://127.0.0.1', certSANs: ['a b']}":   "controlPlane.endpoint controlPlane.certSANs[0]",
		"controlPlane: {machine: {cpus: 1, memory: 4096}}":                   "controlPlane.machine.cpus controlPlane.machine.memory",
		"controlPlane: {rollout: {maxSurge: 2, maxUnavailable: 1}}":          "controlPlane.rollout.maxUnavailable controlPlane.rollout.maxSurge",
		"controlPlane: {scheduler: {extraArgs: {--v: '1'}}}":                 "controlPlane.scheduler.extraArgs[--v]",
		"controlPlane: {kubelet: {config: {maxPod: 1}}}":                     "controlPlane.kubelet.config",
		"controlPlane: {apiServer: {oidc: {issuerURL: 'http://a.example'}}}": "controlPlane.apiServer.oidc.issuerURL controlPlane.apiServer.oidc.clientID",
		"controlPlane: {apiServer: {auditPolicy: {kind: Policy}}}":           "controlPlane.apiServer.auditPolicy controlPlane.apiServer.auditPolicy.rules",
		"controlPlane: {loadBalancer: external, machine: {osFamily: ubuntu, ntpServers: [a], vsphere: {}}}": "controlPlane.loadBalancer " +
			"controlPlane.machine.osFamily controlPlane.machine.ntpServers controlPlane.machine.vsphere",

		"workers: [{name: etcd}, {}, {name: a}, {name: a}]":                       "workers[0].name workers[1].name workers[3].name",
		"workers: [{autoscaling: {minCount: 2, maxCount: 1}}]":                    "workers[0].autoscaling.maxCount",
		"workers: [{rollout: {maxSurge: 0%}}]":                                    "workers[0].rollout.maxSurge",
		"workers: [{healthCheck: {startupTimeout: 1s}}]":                          "workers[0].healthCheck.startupTimeout",
		"workers: [{failureDomains: [east]}]":                                     "workers[0].failureDomains[0]",
		"workers: [{labels: {a: 'b c', slipway.dev/group: x}}]":                   "workers[0].labels[a] workers[0].labels[slipway.dev/group]",
		"workers: [{taints: [{key: node.kubernetes.io/unreachable}]}]":            "workers[0].taints[0].effect workers[0].taints[0].key",
		"workers: [{machine: {mounts: [{hostPath: a, machinePath: /}]}}]":         "workers[0].machine.mounts[0].hostPath workers[0].machine.mounts[0].machinePath",
		"workers: [{kubeadmPatches: [{target: InitConfiguration, patch: '{}'}]}]": "workers[0].kubeadmPatches[0].target",
		"controlPlane: {endpoint: 0.0.0.0}, workers: [{portMappings: [{hostPort: 6443, machinePort: 1}, {hostPort: 6443, machinePort: 1, protocol: UDP}]}]": "workers[0].portMappings[0].hostPort",

		"network: {pods: 10.0.0.1/16, services: 'fd00::/108'}":                        "network.pods network.services",
		"network: {pods: 10.96.0.0/12, nodePrefixLength: 29}":                         "network.services network.nodePrefixLength",
		"kubeadmPatches: [{target: ClusterConfiguration, patch: 'networking: {}'}]":   "kubeadmPatches[0].patch",
		"containerdPatches: ['a =', '[plugins.cri.registry.mirrors.a]']":              "containerdPatches[0] containerdPatches[1]",
		"registryMirrors: [{url: 'https://me:hunter2@a.example', caBundle: hunter2}]": "registryMirrors[0].url registryMirrors[0].caBundle",
		"proxy: {httpProxy: 'me:hunter2@a.example:1', noProxy: ['a,b']}":              "proxy.httpProxy proxy.noProxy[0]",
		"addons: [{name: A}]": "addons[0].name addons[0].manifests",
		"gitOps: {git: {url: 'https://me:hunter2@a.example/r'}, branch: a., path: ../a}": "gitOps.git.url gitOps.branch gitOps.path",

		vSphere: "controlPlane.endpoint controlPlane.machine.vsphere.resourcePool controlPlane.machine.vsphere.datastore controlPlane.machine.vsphere.networks",
		vmSpec + ", network: {addressPools: [{name: a, prefixLength: 24, gateway: 192.0.2.1, addresses: [192.0.2.9-192.0.2.2, 198.51.100.0/28, 192.0.2.16/28]}]}": "" +
			"network.addressPools[0].addresses[0] network.addressPools[0].addresses[1]",
		nutanix + "controlPlane: {endpoint: a, machine: {cpus: 3, nutanix: {coresPerSocket: 2, image: {uuid: a}, cluster: {name: a}}}}": "" +
			"controlPlane.machine.nutanix.image.uuid controlPlane.machine.nutanix.coresPerSocket controlPlane.machine.nutanix.subnets",
		"provider: {virtual: {expose: {port: 1}}}, etcd: {}": "provider.virtual.expose.port etcd",

		"provider: {virtual: {}}, kubeadmPatches: [{target: JoinConfiguration, patch: '{}'}]":              "kubeadmPatches",
		"provider: {virtual: {}}, workers: [{kubeadmPatches: [{target: JoinConfiguration, patch: '{}'}]}]": "workers[0].kubeadmPatches",
	} {
		c := cluster(t, fields)
		expect(t, fields, Validate(c), paths)
		twice := c.DeepCopy()
		Default(twice)
		if diff := cmp.Diff(c, twice); diff != "" {
			t.Errorf("%s: defaulting twice changes it:\n%s", fields, diff)
		}
	}
	long := cluster(t, "")
	long.Name = strings.Repeat("a", 64)
	expect(t, "a long name", Validate(long), "metadata.name")
}

func TestValidatePolicy(t *testing.T) {
	policy := &v1alpha1.ClusterPolicy{}
	const text = "spec: {allowedMode: hcp, limitRange: {limits: [{type: Pod, min: {cpu: 2}, max: {cpu: 1}}]}, sync: {secrets: {matchLabels: {a: 'b c'}}}}"
	if err := yaml.UnmarshalStrict([]byte(text), policy); err != nil {
		t.Fatal(err)
	}
	DefaultPolicy(policy)
	expect(t, text, ValidatePolicy(policy), "metadata.name allowedMode limitRange.limits[0].min[cpu] sync.secrets.matchLabels[a]")
}

func TestBlockers(t *testing.T) {
	for fields, paths := range map[string]string{
		vmSpec: "",
		"kubernetesVersion: '1.34', workers: [{kubernetesVersion: 1.34.3}, {name: a, kubernetesVersion: '1.31'}]": "",
		"kubernetesVersion: 1.34.0, workers: [{kubernetesVersion: 1.34.3}, {name: a, kubernetesVersion: '1.30'}]": "workers[0].kubernetesVersion workers[1].kubernetesVersion",
		"kubernetesVersion: '1.32', management: {mode: self}":                                                     "kubernetesVersion",
		"controlPlane: {endpoint: 10.96.0.5, rollout: {maxSurge: 0}}":                                             "controlPlane.rollout.maxSurge controlPlane.endpoint",
		"network: {pods: 10.1.0.0/23}, workers: [{count: 1}]":                                                     "",
		"network: {pods: 10.1.0.0/23}, workers: [{count: 2}]":                                                     "network.pods",
		"provider: {vsphere: {thumbprint: abc}}":                                                                  "provider.vsphere.thumbprint controlPlane.machine.vsphere.template",
		"provider: {virtual: {expose: {type: Ingress}}}, controlPlane: {count: 2, certSANs: [192.0.2.1]}":         "controlPlane.count controlPlane.certSANs",
	} {
		expect(t, fields, Blockers(cluster(t, fields)), paths)
	}
}

func TestVirtualBlockers(t *testing.T) {
	for fields, paths := range map[string]string{
		"provider: {virtual: {}}, management: {cluster: hub}":                                                 "",
		"provider: {virtual: {}}, workers: [{name: a}, {name: b}], containerdPatches: ['a = 1']":              "workers containerdPatches",
		"provider: {virtual: {mode: virtual}}, workers: [{name: a}, {name: b}], containerdPatches: ['a = 1']": "",
		"provider: {virtual: {mode: virtual}}, workers: [{name: a, autoscaling: {maxCount: 2}}]":              "workers[0].autoscaling",
		"provider: {virtual: {mode: virtual}}, workers: [{name: a, count: 4}], network: {pods: 10.52.0.0/23}": "network.pods",
	} {
		expect(t, fields, Blockers(cluster(t, fields)), paths)
	}
}

func TestValidateUpdate(t *testing.T) {
	const old = "kubernetesVersion: 1.33.4, workers: [{name: held, kubernetesVersion: '1.32'}, {name: free}]"
	for _, tc := range []struct{ was, now, paths string }{
		{old, "kubernetesVersion: '1.35', controlPlane: {count: 3}, workers: [{name: held}, {name: new, kubernetesVersion: '1.32'}]", ""},
		{old, "kubernetesVersion: '1.33'", ""},
		{old, "kubernetesVersion: 1.33.3", "kubernetesVersion"},
		{old, "kubernetesVersion: 1.33.4, workers: [{name: free, kubernetesVersion: '1.32'}, {name: held, kubernetesVersion: '1.31'}]", "workers[0].kubernetesVersion workers[1].kubernetesVersion"},
		{"", "provider: {docker: {}}, management: {mode: self}, controlPlane: {endpoint: 127.0.0.1}, etcd: {}", "provider management.mode controlPlane.endpoint etcd"},
		{"", "network: {pods: 10.1.0.0/16, services: 10.2.0.0/16, nodePrefixLength: 25, dnsDomain: a, cni: none, kubeProxy: none}",
			"network.pods network.services network.nodePrefixLength network.dnsDomain network.cni network.kubeProxy"},
		{vmSpec, strings.Replace(vmSpec, "datacenter: dc", "datacenter: other", 1), "provider.vsphere.datacenter"},
		{"provider: {virtual: {mode: virtual}}", "provider: {virtual: {}}, network: {pods: 10.52.0.0/16, services: 10.53.0.0/16, nodePrefixLength: 24, cni: builtin, kubeProxy: nftables}", "provider.virtual.mode"},
	} {
		expect(t, tc.now, ValidateUpdate(cluster(t, tc.was), cluster(t, tc.now)), tc.paths)
	}
	was, now := cluster(t, ""), cluster(t, "")
	now.Annotations = map[string]string{v1alpha1.IDAnnotation: "a"}
	expect(t, "gaining an ID", ValidateUpdate(was, now), "")
	was.Name = "other"
	expect(t, "losing it", ValidateUpdate(now, was), "metadata.name metadata.annotations[slipway.dev/id]")
}

package netpol

import (
	"net/netip"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/yaml"
)

const (
	namespaces = `[{metadata: {name: shop}}, {metadata: {name: ops, labels: {team: ops}}}]`
	pods       = `
- metadata: {namespace: shop, name: web, labels: {app: web}, creationTimestamp: "2020-01-02T00:00:00Z"}
  spec:
    containers: [{ports: [{name: http, containerPort: 8080}]}]
    initContainers:
    - {restartPolicy: Always, ports: [{name: stats, containerPort: 9000}]}
    - {ports: [{name: setup, containerPort: 9001}]}
  status: {podIPs: [{ip: "fd00::2"}, {ip: 10.244.0.2}]}
- {metadata: {namespace: shop, name: former, creationTimestamp: "2020-01-01T00:00:00Z"}, status: {podIPs: [{ip: 10.244.0.2}]}}
- {metadata: {namespace: ops, name: probe}, status: {podIPs: [{ip: 10.244.0.3}]}}
- metadata: {namespace: shop, name: db}
  spec: {containers: [{ports: [{name: http, containerPort: 81}]}]}
  status: {podIPs: [{ip: 10.244.1.2}]}
- {metadata: {namespace: shop, name: done}, status: {phase: Succeeded, podIPs: [{ip: 10.244.0.4}]}}
- {metadata: {namespace: shop, name: host}, spec: {hostNetwork: true}, status: {podIPs: [{ip: 192.0.2.1}]}}
- {metadata: {namespace: shop, name: pending}}
`
)

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := yaml.UnmarshalStrict([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestCompile(t *testing.T) {
	const toWeb, fromWeb, itself = "ip daddr { 10.244.0.2 } ", "ip saddr { 10.244.0.2 } ", "ip saddr . ip daddr { 10.244.0.2 . 10.244.0.2 } return"
	ingress := func(allowed ...string) Rules {
		return Rules{Ingress: slices.Concat([]string{"ip daddr { 10.244.0.3 } return", itself}, allowed, []string{"drop"})}
	}
	for name, test := range map[string]struct {
		spec string
		want Rules
	}{
		"deny all":                           {`{policyTypes: [Ingress]}`, ingress()},
		"allow all":                          {`{policyTypes: [Ingress], ingress: [{}]}`, ingress(toWeb + "return")},
		"rules of a type that is not listed": {`{policyTypes: [Ingress], egress: [{}]}`, ingress()},
		"only unknown pods wait for a policy that selects none": {
			`{policyTypes: [Ingress], podSelector: {matchLabels: {app: other}}, ingress: [{}]}`,
			Rules{Ingress: []string{"ip daddr { 10.244.0.2, 10.244.0.3 } return", "drop"}},
		},
		"peers": {
			`{policyTypes: [Ingress], ingress: [{from: [{podSelector: {}}, {namespaceSelector: {matchLabels: {team: ops}}}]}]}`,
			ingress(toWeb+"ip saddr { 10.244.0.2, 10.244.1.2 } return", toWeb+"ip saddr { 10.244.0.3 } return"),
		},
		"peers that match nothing allow nothing": {
			`{policyTypes: [Ingress], ingress: [{from: [{}, {podSelector: {matchLabels: {a: b}}}, {ipBlock: {cidr: "::/0"}}]}]}`, ingress(),
		},
		"a block is normalised": {
			`{policyTypes: [Ingress], ingress: [{from: [{ipBlock: {cidr: 010.1.2.3/8, except: [10.1.0.0/16]}}]}]}`,
			ingress(toWeb + "ip saddr 10.0.0.0/8 ip saddr != 10.1.0.0/16 return"),
		},
		"text never reaches a rule": {
			`{policyTypes: [Ingress], ingress: [{from: [{ipBlock: {cidr: "1.1.1.1/8; accept"}}]}, {ports: [{port: "x; accept"}, {protocol: "x; accept"}]}]}`, ingress(),
		},
		"ports": {
			`{policyTypes: [Ingress], ingress: [{ports: [{port: 80, endPort: 90}, {protocol: UDP}, {protocol: SCTP, port: 5},
				{port: stats}, {port: setup}, {port: http, protocol: UDP}]}]}`,
			ingress(toWeb+"tcp dport 80-90 return", toWeb+"meta l4proto udp return", toWeb+"sctp dport 5 return",
				toWeb+"ip daddr . tcp dport { 10.244.0.2 . 9000 } return"),
		},
		"an egress port's name is the destination's": {
			`{policyTypes: [Egress], egress: [{ports: [{port: http}]}]}`,
			Rules{Egress: []string{
				"ip saddr { 10.244.0.3 } return", itself,
				fromWeb + "ip daddr . tcp dport { 10.244.0.2 . 8080, 10.244.1.2 . 81 } return", "drop",
			}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			state := State{
				PodRange:   netip.MustParsePrefix("10.244.0.0/24"),
				Namespaces: decode[[]*corev1.Namespace](t, namespaces),
				Pods:       decode[[]*corev1.Pod](t, pods),
				Policies:   decode[[]*networkingv1.NetworkPolicy](t, "[{metadata: {namespace: shop}, spec: "+test.spec+"}]"),
			}
			if diff := cmp.Diff(test.want, Compile(state)); diff != "" {
				t.Error(diff)
			}
			slices.Reverse(state.Pods)
			for i, pod := range state.Pods {
				state.Pods[i] = TrimPod(pod)
			}
			if diff := cmp.Diff(test.want, Compile(state)); diff != "" {
				t.Errorf("with the pods trimmed and reversed: %s", diff)
			}
		})
	}
}

package kubeadmpatch

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	proxyv1 "k8s.io/kube-proxy/config/v1alpha1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"

	"slipway.dev/slipway/api/v1alpha1"
)

const (
	cluster = v1alpha1.PatchClusterConfiguration
	initial = v1alpha1.PatchInitConfiguration
	joining = v1alpha1.PatchJoinConfiguration
	kubelet = v1alpha1.PatchKubeletConfiguration
	proxy   = v1alpha1.PatchKubeProxyConfiguration
)

// patch makes a JSON patch of a list, and a merge patch of anything else.
func patch(target v1alpha1.KubeadmPatchTarget, text string) v1alpha1.KubeadmPatch {
	if strings.HasPrefix(text, "[") {
		return v1alpha1.KubeadmPatch{Target: target, Type: v1alpha1.PatchJSON, Patch: text}
	}
	return v1alpha1.KubeadmPatch{Target: target, Type: v1alpha1.PatchMerge, Patch: text}
}

func TestApply(t *testing.T) {
	const args = `{"apiServer":{"extraArgs":[{"name":"z","value":"1"},{"name":"b","value":"2"}]}}`
	for name, tc := range map[string]struct {
		target           v1alpha1.KubeadmPatchTarget
		doc, patch, want string
	}{
		"a map of arguments merges by name": {cluster, args,
			"apiVersion: kubeadm.k8s.io/v1beta3\nkind: ClusterConfiguration\nmetadata: {name: config}\napiServer: {extraArgs: {b: 1.30, a: true}}",
			`{"apiServer":{"extraArgs":[{"name":"z","value":"1"},{"name":"b","value":"1.30"},{"name":"a","value":"true"}]}}`},
		"so does a list": {cluster, args, `apiServer: {extraArgs: [{name: z, value: "$(x) {{y}}"}]}`,
			`{"apiServer":{"extraArgs":[{"name":"z","value":"$(x) {{y}}"},{"name":"b","value":"2"}]}}`},
		"null removes an argument": {cluster, args, `apiServer: {extraArgs: {z: null}}`, `{"apiServer":{"extraArgs":[{"name":"b","value":"2"}]}}`},
		"append to an empty list":  {cluster, `{}`, `[{op: add, path: /apiServer/certSANs/-, value: a.example}]`, `{"apiServer":{"certSANs":["a.example"]}}`},
		"certificate names are only added": {cluster, `{"apiServer":{"certSANs":["localhost"]}}`, `apiServer: {certSANs: [a.example]}`,
			`{"apiServer":{"certSANs":["localhost","a.example"]}}`},
		"add to an empty map": {cluster, `{}`, `[{op: add, path: /scheduler/extraArgs/v, value: 4}]`,
			`{"scheduler":{"extraArgs":[{"name":"v","value":"4"}]}}`},
		"append to v1beta4 arguments": {joining, `{}`, `[{op: add, path: /nodeRegistration/kubeletExtraArgs/-, value: {name: v, value: "4"}}]`,
			`{"nodeRegistration":{"kubeletExtraArgs":[{"name":"v","value":"4"}]}}`},
		"replace and remove what is not set": {cluster, `{}`, `[{op: replace, path: /dns/imageTag, value: v1}, {op: remove, path: /etcd/local/dataDir}]`,
			`{"dns":{"imageTag":"v1"}}`},
		"v1beta4 timeouts": {initial, `{"timeouts":{"discoverySeconds":5}}`, `timeouts: {kubeletHealthCheck: 2m}`,
			`{"timeouts":{"discoverySeconds":5,"kubeletHealthCheckSeconds":120}}`},
		"v1beta3 discovery timeout": {joining, `{}`, `discovery: {timeout: 1m}`, `{"timeouts":{"tlsBootstrapSeconds":60}}`},
		"certificate lifetime":      {cluster, `{}`, `certificateValidityPeriod: 48h`, `{"certificateValidityPeriodDays":2}`},
		"no taints":                 {initial, `{}`, `nodeRegistration: {taints: []}`, `{"nodeRegistration":{"taints":[]}}`},
	} {
		t.Run(name, func(t *testing.T) {
			doc := newDocument(tc.target)
			if err := json.Unmarshal([]byte(tc.doc), doc); err != nil {
				t.Fatal(err)
			}
			if err := Apply(tc.target, doc, []v1alpha1.KubeadmPatch{patch(proxy, "ignored: here"), patch(tc.target, tc.patch)}); err != nil {
				t.Fatal(err)
			}
			if got := encode(doc); !jsonpatch.Equal(got, []byte(tc.want)) {
				t.Errorf("got %s\nwant %s", got, tc.want)
			}
		})
	}
}

func TestControlPlaneTimeoutReachesInitAndJoin(t *testing.T) {
	patches := []v1alpha1.KubeadmPatch{patch(cluster, "apiServer: {timeoutForControlPlane: 8m}")}
	var c bootstrapv1.ClusterConfiguration
	var i bootstrapv1.InitConfiguration
	var j bootstrapv1.JoinConfiguration
	if err := errors.Join(Apply(cluster, &c, patches), Apply(initial, &i, patches), Apply(joining, &j, patches)); err != nil {
		t.Fatal(err)
	}
	const timeout = `{"timeouts":{"controlPlaneComponentHealthCheckSeconds":480}}`
	if got := string(encode([]any{c, i, j})); got != "[{},"+timeout+","+timeout+"]" {
		t.Errorf("got %s", got)
	}
}

func TestKubeProxyKeepsWhatWasSet(t *testing.T) {
	doc := proxyv1.KubeProxyConfiguration{Mode: "nftables", Conntrack: proxyv1.KubeProxyConntrackConfiguration{MaxPerCore: new(int32(0))}}
	doc.Kind = "KubeProxyConfiguration"
	err := Apply(proxy, &doc, []v1alpha1.KubeadmPatch{
		patch(proxy, "metricsBindAddress: 0.0.0.0"), patch(proxy, "[{op: add, path: /nodePortAddresses/-, value: primary}]"),
	})
	if err != nil || doc.Kind == "" || doc.Mode != "nftables" || doc.Conntrack.MaxPerCore == nil ||
		doc.MetricsBindAddress != "0.0.0.0" || len(doc.NodePortAddresses) != 1 {
		t.Errorf("got %+v, %v", doc, err)
	}
}

func TestRefusals(t *testing.T) {
	for _, tc := range []struct {
		target      v1alpha1.KubeadmPatchTarget
		patch, want string
	}{
		{cluster, "networking: {podSubnet: 10.0.0.0/8}", "networking: Slipway sets this; use spec.network"},
		{cluster, "[{op: add, path: /etcd/external/endpoints/-, value: x}]", "use spec.etcd"},
		{cluster, "[{op: add, path: /etcd, value: {external: {}}}]", "use spec.etcd"},
		{cluster, "[{op: remove, path: /controlPlaneEndpoint}]", "use spec.controlPlane.endpoint"},
		{cluster, "apiServer: {certSans: [a]}", `apiServer.certSans: unknown field; did you mean "certSANs"?`},
		{cluster, "apiServer: {extraArgs: {--v: 1}}", `without dashes, as "v"`},
		{cluster, "apiServer: {extraArgs: [{name: a, value: b}, {name: a, value: c}]}", `"a" is given twice`},
		{cluster, "apiServer: {extraArgs: {a: " + strings.Repeat("x", 1025) + "}}", "at most 1024"},
		{cluster, "[{op: remove, path: /apiServer/extraArgs/0}]", "/apiServer/extraArgs/NAME"},
		{cluster, "[{op: add, path: /apiServer/extraVolumes/999999999/name, value: x}]", "out of range"},
		{cluster, "[" + strings.Repeat("{op: remove, path: /a},", 101) + "]", "limit of 100 operations"},
		{cluster, "[{op: append, path: /a}]", "must be add, remove"},
		{cluster, "kind: JoinConfiguration", "the patch's target is ClusterConfiguration"},
		{cluster, "a: 1\na: 2", "line 2 of the text"},
		{joining, "discovery: {bootstrapToken: {token: x}}", "discovery.bootstrapToken: Slipway sets this"},
		{initial, "timeouts: {discovery: soon}", "must be a duration"},
		{kubelet, "maxPod: 1", `did you mean "maxPods"?`},
		{kubelet, "maxPods: many", "must be a whole number"},
		{proxy, "mode: ipvs", "use spec.network.kubeProxy"},
	} {
		failures := Check([]v1alpha1.KubeadmPatch{patch(proxy, "{}"), patch(tc.target, tc.patch)})
		if len(failures) != 1 || failures[0].Index != 1 || !strings.Contains(failures[0].Error(), tc.want) {
			t.Errorf("%.60s: got %v, want %q", tc.patch, failures, tc.want)
		}
	}
}

// The files are applied here as kubeadm applies them: with no allowance for missing parents.
func TestKubeletFilesApplyStrictly(t *testing.T) {
	files, err := Kubelet([]v1alpha1.KubeadmPatch{
		patch(kubelet, "kind: KubeletConfiguration\nsystemReserved: {cpu: 1}\nmaxPods: 50\nserializeImagePulls: no"),
		patch(cluster, "dns: {imageTag: v1}"),
		patch(kubelet, `[{op: add, path: /evictionHard/memory.available, value: 1Mi},
			{op: add, path: /tlsCipherSuites/-, value: a}, {op: add, path: /tlsCipherSuites/-, value: b},
			{op: add, path: /clusterDNS/-, value: 192.0.2.1},
			{op: replace, path: /authentication, value: {anonymous: {enabled: true}}}, {op: remove, path: /podPidsLimit}]`),
	})
	if err != nil {
		t.Fatal(err)
	}
	doc := []byte(`{"clusterDNS":["10.96.0.10"],"authentication":{"webhook":{"enabled":true}}}`)
	for _, file := range files {
		if file.Type == v1alpha1.PatchMerge {
			doc, err = jsonpatch.MergePatch(doc, file.JSON)
		} else if operations, decodeErr := jsonpatch.DecodePatch(file.JSON); decodeErr != nil {
			err = decodeErr
		} else {
			doc, err = operations.Apply(doc)
		}
		if err != nil {
			t.Fatalf("%s: %v", file.JSON, err)
		}
	}
	want := `{"clusterDNS":["10.96.0.10","192.0.2.1"],"authentication":{"anonymous":{"enabled":true}},"maxPods":50,"serializeImagePulls":false,
		"systemReserved":{"cpu":"1"},"evictionHard":{"memory.available":"1Mi"},"tlsCipherSuites":["a","b"]}`
	if !jsonpatch.Equal(doc, []byte(want)) {
		t.Errorf("got %s", doc)
	}
}

package addon

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/spec"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/must"
)

func builtinFor(s v1alpha1.ClusterSpec) []client.Object {
	cluster := &v1alpha1.Cluster{Spec: s}
	spec.Default(cluster)
	return Builtin(cluster, "192.0.2.1:6443", KubeProxyConfig(cluster))
}

func TestBuiltinGolden(t *testing.T) {
	for name, s := range map[string]v1alpha1.ClusterSpec{
		"default": {},
		"own-network": {Network: v1alpha1.Network{
			CNI: v1alpha1.CNINone, KubeProxy: v1alpha1.KubeProxyNone, Services: "172.20.4.128/25", DNSDomain: "corp.example",
		}},
	} {
		set, err := FromObjects(name, builtinFor(s))
		must.Succeed(t, err)
		var text bytes.Buffer
		for _, object := range set.Objects {
			text.WriteString("---\n" + mustYAML(object))
		}
		testkit.Golden(t, "testdata/"+name+".yaml", text.Bytes())
	}
}

func TestKubeProxyTunesOnlyItsOwnKernel(t *testing.T) {
	for _, provider := range []v1alpha1.Provider{
		{}, {Docker: &v1alpha1.DockerProvider{}}, {Virtual: &v1alpha1.VirtualProvider{}}, {VSphere: &v1alpha1.VSphereProvider{}},
	} {
		config := KubeProxyConfig(&v1alpha1.Cluster{Spec: v1alpha1.ClusterSpec{Provider: provider}})
		if tunes := config.Conntrack.MaxPerCore == nil; tunes != (provider.VSphere != nil) {
			t.Errorf("on %s, tuning conntrack is %t", provider.Name(), tunes)
		}
	}
}

func TestKubeProxyRestartsForANewConfig(t *testing.T) {
	template := func(s v1alpha1.ClusterSpec) string {
		objects := builtinFor(s)
		i := slices.IndexFunc(objects, func(o client.Object) bool {
			_, ok := o.(*appsv1.DaemonSet)
			return ok && o.GetName() == kubeProxyName
		})
		return mustYAML(objects[i].(*appsv1.DaemonSet).Spec.Template)
	}
	if template(v1alpha1.ClusterSpec{}) == template(v1alpha1.ClusterSpec{FeatureGates: map[string]bool{"AllBeta": true}}) {
		t.Error("a feature gate left the pod template as it was")
	}
}

func wantError(t *testing.T, err error, permanent bool, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", parts)
	}
	if IsPermanent(err) != permanent || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("want permanent=%t and no secret, got: %v", permanent, err)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("%q is missing from: %v", part, err)
		}
	}
}

package lab_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/config"
	"slipway.dev/slipway/internal/identity"
	"slipway.dev/slipway/internal/testkit/must"
	"slipway.dev/slipway/test/lab"
)

func load(t *testing.T, write func() (string, error)) *v1alpha1.Cluster {
	t.Helper()
	text, err := write()
	must.Succeed(t, err)
	result, err := config.Load([]string{"-"}, config.Options{Stdin: strings.NewReader(text)})
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	identity.Assign(result.Clusters[0])
	return result.Clusters[0]
}

func TestBothFormatsDescribeWhatTheInventoryHas(t *testing.T) {
	l := lab.New(t)
	for _, platform := range platforms {
		first := l.NewCluster(platform, "first")
		first.ControlPlane.Users = []v1alpha1.User{{Name: "admin"}}
		first.Workers, first.Etcd = first.ControlPlane, first.ControlPlane
		second := first
		second.Version, second.StaticPool = lab.Older, platform == lab.VSphere
		for _, g := range []*lab.Group{&second.ControlPlane, &second.Etcd, &second.Workers} {
			g.Count, g.CoresPerSocket, g.Template, g.Subnet, g.Compute, g.Datastore, g.Folder = 3, 2, 1, 1, 1, 1, 1
		}
		for _, c := range []lab.Cluster{first, second} {
			native, eksa := load(t, c.Native), load(t, c.EKSA)
			essence := func(s v1alpha1.ClusterSpec) []any {
				return []any{s.KubernetesVersion, s.Management, s.Network.AddressPools, s.Etcd, s.ControlPlane.Endpoint, s.ControlPlane.Machine, s.Workers[0].Machine}
			}
			if diff := cmp.Diff(essence(native.Spec), essence(eksa.Spec)); diff != "" {
				t.Errorf("on %s the formats differ:\n%s", platform, diff)
			}
			for _, cluster := range []*v1alpha1.Cluster{native, eksa} {
				if findings := newDriver(l, cluster.Spec.Provider).Check(t.Context(), cluster); len(findings) > 0 {
					t.Errorf("on %s: %v", platform, findings)
				}
			}
		}
	}
}

func TestANewPasswordEndsTheOld(t *testing.T) {
	l := lab.New(t)
	for _, platform := range platforms {
		cluster := defaulted(l.NewCluster(platform, "demo"))
		old := newDriver(l, cluster.Spec.Provider)
		if findings := old.Check(t.Context(), cluster); len(findings) > 0 {
			t.Fatal(findings)
		}
		must.Succeed(t, l.SetPassword(t.Context(), platform, "rotated"))
		if len(old.Check(t.Context(), cluster)) == 0 {
			t.Errorf("%s still accepts the old password", platform)
		}
		if findings := newDriver(l, cluster.Spec.Provider).Check(t.Context(), cluster); len(findings) > 0 {
			t.Errorf("%s with the new password: %v", platform, findings)
		}
	}
}

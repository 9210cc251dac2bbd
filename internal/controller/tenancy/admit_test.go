package tenancy

import (
	"fmt"
	"strings"
	"testing"
	"time"

	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/kubeversion"
	"slipway.dev/slipway/internal/pins"
	"slipway.dev/slipway/internal/testkit/specs"
	"slipway.dev/slipway/internal/virtual"
	"slipway.dev/slipway/internal/virtual/fit"
)

func TestJudge(t *testing.T) {
	const isNew, runs = false, true
	for _, c := range []struct {
		runs           bool
		edits, refusal string
		policy         v1alpha1.VirtualMode
	}{
		{isNew, `controlPlane.count=3`, "", "shared"},
		{isNew, `controlPlane.count=2`, "must be odd", ""},
		{isNew, `controlPlane.certSANs=["a b"]`, "certSANs", ""},
		{isNew, `provider.virtual.expose.type=Ingress`, "a DNS name", ""},
		{isNew, `provider.virtual.storage.storageClassName=gold`, "no storage class gold; set", ""},
		{isNew, `provider.virtual.mode=virtual`, "allows only shared mode; prepare host --mode virtual", "shared"},
		{isNew, `provider={docker: {}}`, "put spec.provider.virtual back", ""},
		{runs, `controlPlane.count=5`, "", ""},
		{runs, `controlPlane.count=5`, "allows only virtual mode", "virtual"},
		{runs, `kubernetesVersion="1.34"`, "", ""},
		{runs, `kubernetesVersion="1.32"`, "cannot be downgraded", ""},
		{runs, `kubernetesVersion="1.33.1"`, "a downgrade from 1.33.4", ""},
		{runs, `provider.virtual.mode=virtual`, "mode; cannot change", ""},
		{runs, `provider.virtual.storage={type: ephemeral}`, "storage.type; cannot change", ""},
		{runs, `provider.virtual.certificateAuthorities.serverRef.name=own`, "certificateAuthorities; cannot change", ""},
		{runs, `provider={docker: {}}`, "spec.provider; cannot change", ""},
	} {
		site := fit.Site{
			Host:    &virtual.Host{Shared: kubeversion.Set{{Minor: 32, Patch: 3}, {Minor: 33, Patch: 1}, {Minor: 33, Patch: 4}, {Minor: 34, Patch: 3}}},
			Classes: []storagev1.StorageClass{{ObjectMeta: metav1.ObjectMeta{Name: "local"}}},
		}
		old := specs.Defaulted(t, `{kubernetesVersion: "1.33", provider: {virtual: {storage: {storageClassName: local}}}}`)
		wanted := specs.Edit(t, old, c.edits)
		if !c.runs {
			old = nil
		} else if err := judge(nil, old, site); err != nil {
			t.Fatal(err)
		} else {
			site.Classes = nil // Its claims have been made.
		}
		if site.Policy.AllowedMode = c.policy; c.policy != "" {
			site.PolicyName = "teams"
		}
		err := judge(old, wanted, site)
		for part := range strings.SplitSeq(c.refusal, "; ") {
			if (err == nil) != (part == "") || !strings.Contains(fmt.Sprint(err), part) {
				t.Errorf("%s: got %v, want %q", c.edits, err, part)
			}
		}
		if pinned, _ := pins.Of(wanted); err == nil && pinned[wanted.Spec.KubernetesVersion].Bundle != fit.Images {
			t.Errorf("%s: it is accepted with the pins %v", c.edits, pinned)
		}
	}
}

func TestARestoreMayGoBackToAnOlderVersion(t *testing.T) {
	site := fit.Site{Host: &virtual.Host{Shared: kubeversion.Known()}}
	old := specs.Pinned(t, `{kubernetesVersion: "1.34", provider: {virtual: {}}}`)
	for _, version := range []string{"1.33", "1.34.0"} {
		wanted := specs.Edit(t, old, fmt.Sprintf("kubernetesVersion=%q", version))
		if err := judge(old, wanted.DeepCopy(), site); err == nil {
			t.Errorf("%s is accepted as an edit", version)
		}
		wanted.Annotations[v1alpha1.RestoringAnnotation] = "backup"
		if err := judge(old, wanted, site); err != nil {
			t.Errorf("%s: %v", version, err)
		}
	}
}

func TestAClusterExpiresOnlyIfBothItsSpecAndTheAcceptedOneSaySo(t *testing.T) {
	now := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	living := func(life string) *v1alpha1.Cluster {
		return specs.Defaulted(t, "{provider: {virtual: {timeToLive: "+life+"}}}")
	}
	for _, c := range []struct {
		accepted, asked string
		want            bool
	}{{"1h", "1h", true}, {"3h", "3h", false}, {"3h", "1h", false}, {"null", "1h", false}, {"1h", "3h", false}, {"1h", "null", false}} {
		s := &scope{now: now, cluster: living(c.asked), accepted: &virtual.Accepted{Spec: living(c.accepted).Spec}}
		if s.cluster.CreationTimestamp.Time = now.Add(-2 * time.Hour); s.expired() != c.want {
			t.Errorf("%+v after two hours: got %v", c, s.expired())
		}
	}
}

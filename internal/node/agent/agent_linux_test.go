package agent

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/addon"
	"slipway.dev/slipway/internal/node/agent/podnet"
	"slipway.dev/slipway/internal/node/agent/volume"
	"slipway.dev/slipway/internal/spec"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/kit"
	"slipway.dev/slipway/internal/testkit/must"
)

func TestMain(m *testing.M) { os.Exit(testkit.RunIsolated(m, kit.PrepareAPIServer)) }

func create[T client.Object](t *testing.T, admin client.Client, manifest string) (object T) {
	t.Helper()
	must.Succeed(t, yaml.UnmarshalStrict([]byte(manifest), &object))
	must.Succeed(t, admin.Create(t.Context(), object))
	return object
}

// start runs a part of the agent until stop is called or the test ends.
func start(t *testing.T, run func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- run(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		must.Succeed(t, <-done)
	})
	t.Cleanup(stop)
	return stop
}

// The agent has only the permissions that its manifests give it.
func TestAgent(t *testing.T) {
	config := kit.APIServer(t)
	admin, err := client.New(config, client.Options{})
	must.Succeed(t, err)
	cluster := &v1alpha1.Cluster{}
	spec.Default(cluster)
	set, err := addon.FromObjects("builtin", addon.Builtin(cluster, "127.0.0.1:6443", nil))
	must.Succeed(t, err)
	must.Succeed(t, addon.Sync(t.Context(), admin, []addon.Set{set}))
	config = rest.CopyConfig(config)
	config.Impersonate.UserName = "system:serviceaccount:kube-system:slipway-agent"
	own, err := kubernetes.NewForConfig(config)
	must.Succeed(t, err)
	node := create[*corev1.Node](t, admin, "metadata: {name: one, labels: {kubernetes.io/hostname: host-one}}")

	t.Run("network", func(t *testing.T) { testNetwork(t, admin, own, node) })
	t.Run("volumes", func(t *testing.T) { testVolumes(t, admin, own) })
}

func testNetwork(t *testing.T, admin client.Client, own kubernetes.Interface, node *corev1.Node) {
	options := podnet.Options{Node: node.Name, ClusterRange: netip.MustParsePrefix("10.244.0.0/16"), CNIDir: t.TempDir(), SysctlDir: "/proc/sys/net"}
	start(t, func(ctx context.Context) error { return podnet.Run(ctx, own, options) })
	node.Spec.PodCIDRs = []string{"10.244.3.0/24"}
	must.Succeed(t, admin.Update(t.Context(), node))
	var written []byte
	testkit.Eventually(t, time.Minute, func() (err error) {
		written, err = os.ReadFile(filepath.Join(options.CNIDir, "10-slipway.conflist"))
		return err
	})
	testkit.Golden(t, "testdata/10-slipway.conflist", written)

	awaitRule := func(rule string, want bool) {
		t.Helper()
		testkit.Eventually(t, time.Minute, func() error {
			out, err := exec.Command("nft", "list chain ip slipway-agent pod-ingress").CombinedOutput()
			if err == nil && strings.Contains(string(out), rule) != want {
				return fmt.Errorf("having %q is not %t of:\n%s", rule, want, out)
			}
			return err
		})
	}
	policy := create[*networkingv1.NetworkPolicy](t, admin, "{metadata: {namespace: default, name: web}, spec: {ingress: [{ports: [{port: 80}]}]}}")
	awaitRule("drop", true)
	pod := create[*corev1.Pod](t, admin, "{metadata: {namespace: default, name: web}, spec: {containers: [{name: a, image: a}]}}")
	pod.Status.PodIPs = []corev1.PodIP{{IP: "10.244.3.7"}}
	must.Succeed(t, admin.Status().Update(t.Context(), pod))
	awaitRule("ip daddr 10.244.3.7 tcp dport 80 return", true)
	must.Succeed(t, admin.Delete(t.Context(), policy))
	awaitRule("drop", false)
}

// The test plays the scheduler and kube-controller-manager.
func testVolumes(t *testing.T, admin client.Client, own kubernetes.Interface) {
	ctx, options := t.Context(), volume.Options{Node: "one", Dir: t.TempDir()}
	run := func(ctx context.Context) error { return volume.Run(ctx, own, options) }
	claim := func(name, node, mode string) string {
		return "pvc-" + string(create[*corev1.PersistentVolumeClaim](t, admin, fmt.Sprintf(`
metadata:
  namespace: default
  name: %s
  annotations: {volume.kubernetes.io/selected-node: %s, volume.kubernetes.io/storage-provisioner: slipway.dev/local}
spec: {accessModes: [%s], resources: {requests: {storage: 1Gi}}}`, name, node, mode)).UID)
	}
	await := func(name string) *corev1.PersistentVolume {
		pv := &corev1.PersistentVolume{}
		testkit.Eventually(t, time.Minute, func() error { return admin.Get(ctx, client.ObjectKey{Name: name}, pv) })
		return pv
	}
	release := func(pv *corev1.PersistentVolume) {
		pv.Status.Phase = corev1.VolumeReleased
		must.Succeed(t, admin.Status().Update(ctx, pv))
	}

	stop := start(t, run)
	elsewhere, shared := claim("elsewhere", "two", "ReadWriteOnce"), claim("shared", "one", "ReadWriteMany")
	retained, deleted := await(claim("retained", "one", "ReadWriteOnce")), await(claim("deleted", "one", "ReadWriteOncePod"))
	if info, err := os.Stat(retained.Spec.Local.Path); err != nil || info.Mode().Perm() != 0o777 {
		t.Fatalf("the folder is %v: %v", info, err)
	}
	if host := retained.Spec.NodeAffinity.Required.NodeSelectorTerms[0].MatchExpressions[0].Values[0]; host != "host-one" {
		t.Errorf("the volume is tied to %s", host)
	}
	for _, name := range []string{elsewhere, shared} {
		if err := admin.Get(ctx, client.ObjectKey{Name: name}, &corev1.PersistentVolume{}); !apierrors.IsNotFound(err) {
			t.Errorf("a claim that this node cannot serve got a volume: %v", err)
		}
	}
	testkit.Eventually(t, time.Minute, func() error {
		var events corev1.EventList
		must.Succeed(t, admin.List(ctx, &events, client.MatchingFields{"involvedObject.name": "shared"}))
		if len(events.Items) == 0 || !strings.Contains(events.Items[0].Message, "cannot be ReadWriteMany") {
			return fmt.Errorf("the claim's events are %v", events.Items)
		}
		return nil
	})

	data := filepath.Join(retained.Spec.Local.Path, "data")
	must.Succeed(t, os.WriteFile(data, nil, 0o600))
	stop()
	start(t, run)
	await(claim("after-restart", "one", "ReadWriteOnce"))

	// A volume that claims to be the agent's, but points at another's folder.
	lookalike := deleted.DeepCopy()
	lookalike.Name, lookalike.ResourceVersion, lookalike.Spec.Local.Path = "pvc-lookalike", "", retained.Spec.Local.Path
	must.Succeed(t, admin.Create(ctx, lookalike))
	release(lookalike)
	retained.Spec.PersistentVolumeReclaimPolicy = corev1.PersistentVolumeReclaimRetain
	must.Succeed(t, admin.Update(ctx, retained))
	release(retained)
	must.Succeed(t, admin.Delete(ctx, &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "deleted"}}))
	release(deleted)
	testkit.Eventually(t, time.Minute, func() error {
		if await(deleted.Name).DeletionTimestamp == nil {
			return errors.New("the released volume is not being deleted")
		}
		return nil
	})
	if _, err := os.Stat(deleted.Spec.Local.Path); !os.IsNotExist(err) {
		t.Errorf("the deleted volume's folder is left: %v", err)
	}
	_, err := os.Stat(data)
	must.Succeed(t, err)
}

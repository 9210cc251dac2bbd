package addon

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/kit"
	"slipway.dev/slipway/internal/testkit/must"
)

func TestMain(m *testing.M) { os.Exit(testkit.RunIsolated(m, kit.PrepareAPIServer)) }

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func setOf(t *testing.T, name string, documents ...string) Set {
	t.Helper()
	set := Set{Name: name}
	must.Succeed(t, set.addStream([]byte(strings.Join(documents, "\n---\n"))))
	return set
}

func settings(namespace, name, value string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {namespace: %q, name: %q}, data: {v: %s}}", namespace, name, value)
}

func namespace(name string) string {
	return "{apiVersion: v1, kind: Namespace, metadata: {name: " + name + "}}"
}

func TestSync(t *testing.T) {
	config := kit.APIServer(t)
	var writes atomic.Int64
	var afterApply atomic.Pointer[context.CancelFunc]
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			if r.Method != http.MethodGet {
				writes.Add(1)
			}
			if cancel := afterApply.Load(); cancel != nil && r.Method == http.MethodPatch {
				defer (*cancel)()
			}
			return next.RoundTrip(r)
		})
	})
	c, err := client.New(config, client.Options{})
	must.Succeed(t, err)
	ctx := t.Context()
	sync := func(sets ...Set) error { return Sync(ctx, c, sets) }
	// No controller finishes deleting a namespace here, so a marked object counts as gone.
	wantLive := func(t *testing.T, want bool, documents ...string) {
		t.Helper()
		for _, object := range setOf(t, "", documents...).Objects {
			err := c.Get(ctx, client.ObjectKeyFromObject(object), object)
			must.Succeed(t, client.IgnoreNotFound(err))
			if live := err == nil && object.GetDeletionTimestamp() == nil; live != want {
				t.Errorf("%s exists: %t, want %t", refOf(object), live, want)
			}
		}
	}
	wantValue := func(t *testing.T, name, want string) {
		t.Helper()
		var got corev1.ConfigMap
		must.Succeed(t, c.Get(ctx, client.ObjectKey{Namespace: "default", Name: name}, &got))
		if got.Data["v"] != want {
			t.Errorf("%s holds %q, want %q", name, got.Data["v"], want)
		}
	}

	t.Run("the built-in set applies, and then is left alone", func(t *testing.T) {
		set, err := FromObjects("slipway.builtin", builtinFor(v1alpha1.ClusterSpec{}))
		must.Succeed(t, err)
		start := time.Now()
		must.Succeed(t, sync(set))
		t.Log("applied in", time.Since(start))
		before := writes.Load()
		must.Succeed(t, sync(set))
		if n := writes.Load() - before; n != 0 || before < int64(len(set.Objects)) {
			t.Errorf("%d writes at first, and %d when idle", before, n)
		}
	})

	t.Run("an object waits for its CRD and namespace", func(t *testing.T) {
		const crd = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: toys.example.com},
			spec: {group: example.com, scope: Namespaced, names: {kind: Toy, plural: toys}, versions: [
			{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}},
			{name: v2, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}]}}`
		const toy = "{apiVersion: example.com/v1, kind: Toy, metadata: {name: top, namespace: default}}"
		app := setOf(t, "app", toy, settings("shop", "a", "x"), settings("", "free", "x"))
		wantError(t, sync(app), false, "add-on app: Toy default/top: waiting for its CustomResourceDefinition", `namespaces "shop" not found`)
		wantValue(t, "free", "x")
		testkit.Eventually(t, time.Minute, func() error { return sync(app, setOf(t, "base", crd, namespace("shop"))) })

		must.Succeed(t, sync(setOf(t, "app", strings.Replace(toy, "/v1", "/v2", 1), settings("shop", "a", "x"))))
		wantLive(t, true, toy, crd, namespace("shop"))
		must.Succeed(t, sync())
		wantLive(t, false, namespace("shop"), settings("shop", "a", "x"), settings("default", "free", "x"))
	})

	t.Run("what moved or is built in is not pruned", func(t *testing.T) {
		must.Succeed(t, sync(setOf(t, "one", settings("", "moved", "x"), settings("", "dropped", "x"), namespace("kube-node-lease"))))
		var before, after corev1.ConfigMap
		must.Succeed(t, c.Get(ctx, client.ObjectKey{Namespace: "default", Name: "moved"}, &before))
		must.Succeed(t, sync(setOf(t, "two", settings("default", "moved", "x"))))
		must.Succeed(t, c.Get(ctx, client.ObjectKeyFromObject(&before), &after))
		if before.UID != after.UID {
			t.Error("the moved object was made anew")
		}
		wantLive(t, true, namespace("kube-node-lease"))
		wantLive(t, false, settings("default", "dropped", "x"))
	})

	t.Run("the later add-on wins until it goes", func(t *testing.T) {
		first := setOf(t, "first", settings("", "shared", "first"))
		must.Succeed(t, sync(first, setOf(t, "second", settings("default", "shared", "second"))))
		wantValue(t, "shared", "second")
		must.Succeed(t, sync(first))
		wantValue(t, "shared", "first")
	})

	t.Run("an invalid edit loses nothing and can be undone", func(t *testing.T) {
		must.Succeed(t, c.Create(ctx, setOf(t, "", settings("default", "theirs", "x")).Objects[0]))
		good := setOf(t, "app", settings("", "old", "x"), settings("", "kept", "good"))
		must.Succeed(t, sync(good))
		wantError(t, sync(setOf(t, "app", settings("", "kept", "bad"), settings("", "theirs", "1"))), true, "ConfigMap theirs", "expected string")
		wantValue(t, "old", "x")
		must.Succeed(t, sync(good))
		wantValue(t, "kept", "good")
		wantValue(t, "theirs", "x")
	})

	t.Run("a Service waits for the server's range, and is refused outside it", func(t *testing.T) {
		at := func(address string) Set {
			return setOf(t, "app", "{apiVersion: v1, kind: Service, metadata: {name: fixed}, spec: {ports: [{port: 1}], clusterIP: "+address+"}}")
		}
		wantError(t, sync(at("10.200.0.1")), true, "does not match the current range")

		// Without its ServiceCIDR the server is as at its start. It makes that again within ten seconds.
		var early error
		testkit.Eventually(t, time.Minute, func() error {
			must.Succeed(t, errors.Join(sync(), c.DeleteAllOf(ctx, &networkingv1.ServiceCIDR{})))
			if early = sync(at("10.96.0.77")); early == nil {
				return errors.New("the server still has its range")
			}
			return nil
		})
		wantError(t, early, false, "Service fixed: waiting for the API server to learn the range")
		testkit.Eventually(t, time.Minute, func() error { return sync(at("10.96.0.77")) })
	})

	t.Run("errors quote no secret", func(t *testing.T) {
		set := setOf(t, "db", settings("", "typed", "[hunter2]"), "{apiVersion: v1, kind: ConfigMap, metadata: {name: label, labels: {a: hunter2!}}}")
		set.Confidential = true
		wantError(t, sync(set), true, "ConfigMap typed: it has an unknown field", "at metadata.labels")
	})

	t.Run("what an interrupted run applied is pruned", func(t *testing.T) {
		interrupted, cancel := context.WithCancel(ctx)
		defer cancel()
		afterApply.Store(&cancel)
		wantError(t, Sync(interrupted, c, []Set{setOf(t, "app", settings("", "orphan", "x"))}), false, "canceled")
		afterApply.Store(nil)
		wantValue(t, "orphan", "x")
		must.Succeed(t, sync())
		wantLive(t, false, settings("default", "orphan", "x"))
	})

	t.Run("a newer inventory is refused", func(t *testing.T) {
		stored := setOf(t, "", settings(metav1.NamespaceSystem, inventoryName, "x")).Objects[0]
		must.Succeed(t, unstructured.SetNestedField(stored.Object, `{"version": 2, "addons": []}`, "data", inventoryKey))
		must.Succeed(t, c.Update(ctx, stored))
		wantError(t, sync(), true, "version 2", "newer Slipway")
	})
}

//go:build linux

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/must"
	"slipway.dev/slipway/internal/testkit/scratch"
)

const appImageName = "example.test/app:1"

var appBinary = sync.OnceValues(func() ([]byte, error) {
	dir, err := os.MkdirTemp("", "app")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if _, err := testkit.Go("", nil, "build", "-ldflags=-s -w", "-o", filepath.Join(dir, "app"), "./testdata/app"); err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(dir, "app"))
})

// appImage returns an image of testdata/app, at /app, that serves on port 8080.
func appImage(t *testing.T) v1.Image {
	t.Helper()
	files := map[string][]byte{"app": must.Get(appBinary())(t)}
	return must.Get(scratch.Image(v1.Config{Entrypoint: []string{"/app", "serve"}, User: "65534"}, files))(t)
}

// loadApp puts the app's image on the cluster's nodes, from an archive such as `docker save` writes.
func (l *lab) loadApp(cluster string) {
	l.t.Helper()
	tag, err := name.NewTag(appImageName)
	must.Succeed(l.t, err)
	archive := filepath.Join(l.dir, "app.tar")
	must.Succeed(l.t, tarball.WriteToFile(archive, tag, appImage(l.t)))
	l.must("load", "image", archive, "--cluster", cluster)
}

// applyManifest applies YAML in which APP stands for the app's image.
func (l *lab) applyManifest(cluster, manifest string, args ...any) {
	l.t.Helper()
	l.kubectl(cluster, "apply", "-f", l.file("manifest.yaml", strings.ReplaceAll(fmt.Sprintf(manifest, args...), "APP", appImageName)))
}

// runPod runs the app as a pod, with more lines of its spec if given, and waits until it is Ready.
func (l *lab) runPod(cluster, pod, moreSpec string) {
	l.t.Helper()
	l.applyManifest(cluster, `
apiVersion: v1
kind: Pod
metadata: {name: %s, labels: {app: %[1]s}}
spec:
  terminationGracePeriodSeconds: 1
  containers: [{name: app, image: APP}]
  %s`, pod, moreSpec)
	l.awaitPod(cluster, pod)
}

func (l *lab) awaitPod(cluster, pod string) {
	l.t.Helper()
	l.kubectl(cluster, "wait", "--for=condition=Ready", "pod/"+pod, "--timeout="+patience.String())
}

// runKeeper runs the app as the pod "keeper", with the claim "data" at /data.
func (l *lab) runKeeper(cluster string) {
	l.t.Helper()
	l.applyManifest(cluster, `
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}
---
apiVersion: v1
kind: Pod
metadata: {name: keeper, labels: {app: keeper}}
spec:
  terminationGracePeriodSeconds: 1
  containers: [{name: app, image: APP, volumeMounts: [{name: data, mountPath: /data}]}]
  volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]`)
	l.awaitPod(cluster, "keeper")
}

//go:build linux

package e2e

import (
	"context"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/moby/moby/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/kubeversion"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/dockerd"
	"slipway.dev/slipway/internal/testkit/kit"
	"slipway.dev/slipway/internal/testkit/must"
)

// newDockerLab returns the computer of a user who is not root, may open an engine's socket, and has these bundles.
func newDockerLab(t *testing.T, versions ...kubeversion.Version) (*lab, *dockerd.Engine) {
	const user = 65532
	engine := dockerd.Start(t)
	// The test's own folders are closed to other users.
	programs, err := os.MkdirTemp("", "user")
	must.Succeed(t, err)
	t.Cleanup(func() { must.Succeed(t, os.RemoveAll(programs)) })
	l := newLab(t)
	must.Succeed(t, os.Chmod(filepath.Dir(l.dir), 0o755))
	must.Succeed(t, os.Chown(l.dir, user, user))

	bundles := filepath.Join(programs, "cache", "bundles")
	must.Succeed(t, os.MkdirAll(bundles, 0o700))
	l.binary = filepath.Join(programs, "slipway")
	linkOrCopy(t, kit.Slipway(), l.binary)
	for _, version := range versions {
		bundle := kit.Bundle(t, version)
		linkOrCopy(t, filepath.Dir(bundle.RootFS()), filepath.Join(bundles, bundle.ID))
	}
	must.Succeed(t, filepath.WalkDir(programs, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		return os.Chown(path, user, user)
	}))
	l.env = append(l.env, "DOCKER_HOST="+engine.Host, "SLIPWAY_CACHE="+filepath.Dir(bundles))
	l.user = &syscall.Credential{Uid: user, Gid: user, Groups: []uint32{dockerd.Group}}
	return l, engine
}

func linkOrCopy(t *testing.T, from, to string) {
	t.Helper()
	if exec.Command("cp", "--archive", "--link", from, to).Run() != nil {
		must.Succeed(t, os.RemoveAll(to))
		must.Succeed(t, exec.Command("cp", "--archive", from, to).Run())
	}
}

func TestDockerKindFile(t *testing.T) {
	const name = "kind"
	l, engine := newDockerLab(t, kubeversion.Default())
	before := engine.Inventory(t)
	l.file("shared/greeting", "hello from the host")
	file := l.file("kind.yaml", `
kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
nodes:
- role: control-plane
- role: worker
  extraPortMappings:
  - {containerPort: 30080, hostPort: 18081, listenAddress: 127.0.0.1}
  - {containerPort: 30053, hostPort: 18053, listenAddress: 127.0.0.1, protocol: UDP}
  extraMounts:
  - {hostPath: ./shared, containerPath: /shared, readOnly: true}
`)
	outsider := *l
	outsider.user = &syscall.Credential{Uid: l.user.Uid, Gid: l.user.Gid}
	outsider.fails(1, []string{"create", "cluster", "-f", file}, "may not open Docker's socket")

	l.must("create", "cluster", "-f", file)
	l.readyNodes(name, 2)

	l.step("the mount and the port mappings reach a pod", func(t *testing.T, l *lab) {
		l.loadApp(name)
		l.applyManifest(name, `
apiVersion: v1
kind: Pod
metadata: {name: web, labels: {app: web}}
spec:
  containers: [{name: app, image: APP, volumeMounts: [{name: shared, mountPath: /shared}]}]
  volumes: [{name: shared, hostPath: {path: /shared}}]
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {type: NodePort, selector: {app: web}, ports: [{port: 8080, nodePort: 30080}]}
---
apiVersion: v1
kind: Service
metadata: {name: outer-dns, namespace: kube-system}
spec: {type: NodePort, selector: {k8s-app: kube-dns}, ports: [{port: 53, nodePort: 30053, protocol: UDP}]}`)
		l.awaitPod(name, "web")
		must.Equal(t, "the file", l.kubectl(name, "exec", "web", "--", "/app", "read", "/shared/greeting"), "hello from the host")
		awaitAnswer(t, "http://127.0.0.1:18081", "web")
		l.kubectlUntil(name, "web", "exec", "web", "--", "/app", "get", "http://web:8080")
	})

	l.step("CoreDNS knows the engine's containers, through a UDP mapping", func(t *testing.T, l *lab) {
		worker := l.machines(name).InGroup("md-0")[0]
		resolver := net.Resolver{PreferGo: true, Dial: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "udp", "127.0.0.1:18053")
		}}
		container := "slipway-" + l.id(name) + "-" + worker.Name + "."
		testkit.Eventually(t, patience, func() error {
			ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
			defer cancel()
			found, err := resolver.LookupNetIP(ctx, "ip4", container)
			if err == nil && found[0].Unmap().String() != worker.Address {
				return fmt.Errorf("%s is at %v, not at %s", container, found, worker.Address)
			}
			return err
		})
	})

	l.must("delete", "cluster", "-f", file, "--yes")
	must.Equal(t, "the engine's inventory", engine.Inventory(t), before)
}

const dockerEKSA = `
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: Cluster
metadata: {name: %[1]s}
spec:
  kubernetesVersion: "%s"
  managementCluster: {name: hub}
  datacenterRef: {kind: DockerDatacenterConfig, name: %[1]s}
  controlPlaneConfiguration: {count: 1}
  workerNodeGroupConfigurations: [{name: md-0, count: %[3]d}]
  clusterNetwork:
    pods: {cidrBlocks: [192.168.0.0/16]}
    services: {cidrBlocks: [10.96.0.0/12]}
    cniConfig: {cilium: {}}
  %s
---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: DockerDatacenterConfig
metadata: {name: %[1]s}
spec: {}
`

func TestDockerEKSAnywhere(t *testing.T) {
	testkit.OnlyFull(t)
	l, engine := newDockerLab(t, kubeversion.Default(), kubeversion.Version{Minor: 33, Patch: 4})
	before := engine.Inventory(t)
	hub := func(version string, workers int) string {
		return l.file("hub.yaml", fmt.Sprintf(dockerEKSA, "hub", version, workers, ""))
	}

	l.step("create a cluster that manages itself, without the socket", func(t *testing.T, l *lab) {
		l.must("create", "cluster", "-f", hub("1.33", 1))
		l.readyNodes("hub", 2)
		must.Equal(t, "the management", l.cluster("hub").Spec.Management.Mode, v1alpha1.ManagementSelf)
		containers, err := engine.ContainerList(t.Context(), client.ContainerListOptions{})
		must.Succeed(t, err)
		var holders []string
		for _, c := range containers.Items {
			for _, mount := range c.Mounts {
				if mount.Source == strings.TrimPrefix(engine.Host, "unix://") {
					holders = append(holders, c.Names...)
				}
			}
		}
		must.Equal(t, "who holds the socket", holders, []string{"/slipway-" + l.id("hub") + "-hub_endpoint"})
	})
	l.step("scale", func(_ *testing.T, l *lab) {
		l.must("upgrade", "cluster", "-f", hub("1.33", 2), "--yes")
		l.readyNodes("hub", 3)
		l.must("upgrade", "cluster", "-f", hub("1.33", 1), "--yes")
		l.readyNodes("hub", 2)
	})
	l.step("upgrade", func(_ *testing.T, l *lab) {
		l.must("upgrade", "cluster", "-f", hub("1.34", 1), "--yes")
		l.allAtDefaultVersion("hub", 2)
	})
	l.step("stop and start", func(t *testing.T, l *lab) {
		machines := l.machines("hub").Names()
		l.must("stop", "cluster", "hub")
		must.Equal(t, "the phase", l.cluster("hub").Status.Phase, v1alpha1.ClusterStopped)
		// A reboot of the computer would stop these too.
		for _, part := range []string{"gateway", "endpoint"} {
			_, err := engine.ContainerKill(t.Context(), "slipway-"+l.id("hub")+"-hub_"+part, client.ContainerKillOptions{})
			must.Succeed(t, err)
		}
		l.must("start", "cluster", "hub")
		l.readyNodes("hub", 2)
		must.Equal(t, "the machines", l.machines("hub").Names(), machines)
	})
	l.step("a workload cluster with external etcd", func(t *testing.T, l *lab) {
		hubs := engine.Inventory(t)
		web := l.file("web.yaml", fmt.Sprintf(dockerEKSA, "web", "1.34", 1, "externalEtcdConfiguration: {count: 1}"))
		l.must("create", "cluster", "-f", web)
		l.readyNodes("web", 2)
		l.fails(1, []string{"delete", "cluster", "hub", "--yes"}, "web")
		l.must("delete", "cluster", "-f", web, "--yes")
		must.Equal(t, "the engine's inventory", engine.Inventory(t), hubs)
	})

	l.must("delete", "cluster", "-f", hub("1.34", 1), "--yes")
	must.Equal(t, "the engine's inventory", engine.Inventory(t), before)
}

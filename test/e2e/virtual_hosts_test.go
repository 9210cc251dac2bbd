//go:build linux

package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"net"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/internal/etcdclient"
	"slipway.dev/slipway/internal/pki"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/must"
	"slipway.dev/slipway/internal/virtual"
	"slipway.dev/slipway/internal/virtual/keys"
)

// etcdMembers asks etcd itself, from the first server's own network, and not the controller or the member's summary.
func (c tenant) etcdMembers() (names []string) {
	c.t.Helper()
	server := c.pods(virtual.RoleServer)[0].Name
	secret, err := c.api(hostName).CoreV1().Secrets(c.namespace).Get(c.t.Context(), strings.TrimSuffix(server, "-0"), metav1.GetOptions{})
	must.Succeed(c.t, err)
	files := keys.Files(secret.Data)
	forward := c.start(kubectlArgs(hostName, "-n", c.namespace, "port-forward", server, etcdclient.ClientPort)...)
	defer forward.signal(syscall.SIGKILL)
	forward.awaitOutput("Forwarding from")
	pair := files.Pair(virtual.EtcdClient)
	etcd, err := etcdclient.New(etcdclient.Credentials{CA: files.Pair(virtual.EtcdCA).Cert, Cert: pair.Cert, Key: pair.Key}, "127.0.0.1")
	must.Succeed(c.t, err)
	defer etcd.Close()
	list, err := etcd.MemberList(c.t.Context())
	must.Succeed(c.t, err)
	for _, member := range list.Members {
		names = append(names, member.Name)
	}
	return slices.Sorted(slices.Values(names))
}

const clusterAPIsOwn = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: clusters.cluster.x-k8s.io}
spec:
  group: cluster.x-k8s.io
  names: {kind: Cluster, plural: clusters}
  scope: Namespaced
  versions: [{name: v1beta1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]`

// TestVirtualOnAnotherHost has only a kubeconfig of its host, and so cannot reach its nodes.
func TestVirtualOnAnotherHost(t *testing.T) {
	testkit.OnlyFull(t)
	owner, site := newLab(t), newTestSite(t, "ci", "open-sesame")
	registry := site.Listener.Addr().String()
	login := []string{"SLIPWAY_REGISTRY_USERNAME=ci", "SLIPWAY_REGISTRY_PASSWORD=open-sesame"}
	owner.env = append(owner.env, login...)
	owner.createHost("registryMirrors: [{registry: %q, url: %q, caBundle: %s, credentialsRef: {name: login}}]", registry, site.URL, quoted(t, site.caPEM))
	owner.applyManifest(hostName, clusterAPIsOwn)
	capi := func(l *lab) string {
		return l.kubectl(hostName, "get", "crd", "clusters.cluster.x-k8s.io", "-o", "jsonpath={.metadata.generation} {.metadata.labels} {.spec}")
	}
	before := capi(owner)

	user := newLab(t)
	ca := user.file("ca.pem", site.caPEM)
	user.env = append(append(user.env, login...), "SSL_CERT_FILE="+ca)
	host := "--kubeconfig=" + user.file("host.conf", owner.must("get", "kubeconfig", hostName).stdout)

	user.step("preflight says where images can come from", func(_ *testing.T, l *lab) {
		l.fails(1, []string{"create", "cluster", "old", "--provider", "virtual", "--kubernetes-version", "1.33", host}, "has no registry", "kube-apiserver:v1.33.4", "bundle push")
		l.fails(1, []string{"prepare", "host", host, "--registry", registry + "/slipway", "--kubernetes-version", "1.33"}, "the registry lacks", "bundle push "+registry)
		must.Equal(l.t, "the CRDs", owner.in(l.t).kubectl(hostName, "get", "crd", "-o", "name"), "customresourcedefinition.apiextensions.k8s.io/clusters.cluster.x-k8s.io\n")
	})
	user.step("preloaded images are used", func(_ *testing.T, l *lab) {
		must.Contain(l.t, l.must("create", "cluster", "preloaded", "--provider", "virtual", host).stdout, "Kubernetes 1.34.3")
		l.kubectl("preloaded", "get", "nodes")
		l.must("delete", "cluster", "preloaded", "--yes")
	})

	authority, err := pki.NewAuthority("a company's own")
	must.Succeed(t, err)
	const settings = `
  kubernetesVersion: "1.33"
  provider:
    virtual:
      certificateAuthorities: {serverRef: {name: company}}
      expose: %s
      sync: {ingresses: {enabled: true}, priorityClasses: {enabled: true}}
  controlPlane:
    certSANs: [old.example.test]
    machine: {memory: 2Gi, virtual: {priorityClassName: tenants, nodeSelector: {slipway.dev/group: md-0}}}
  addons: [{name: hello, manifests: [{apiVersion: v1, kind: Namespace, metadata: {name: hello}}]}]
---
apiVersion: v1
kind: Secret
metadata: {name: company, namespace: guests}
data: {tls.crt: %s, tls.key: %s}`
	file := func(l *lab, expose string) string {
		return l.tenant("guests", "old").file(settings, expose, base64.StdEncoding.EncodeToString(authority.Cert), base64.StdEncoding.EncodeToString(authority.Key))
	}
	user.step("images come from a registry", func(t *testing.T, l *lab) {
		c := owner.in(t).tenant("guests", "old")
		c.kubectl(hostName, "create", "priorityclass", "tenants", "--value=5")
		for _, version := range []string{"1.33", "1.34"} {
			l.must("bundle", "push", registry+"/slipway", "--kubernetes-version", version)
		}
		l.must("prepare", "host", host, "--registry", registry+"/slipway")
		l.must("create", "cluster", host, "-f", file(l, "{type: NodePort, port: 30443}"))
		l.kubectl("old", "get", "namespace", "hello")
		server := c.pods(virtual.RoleServer)[0]
		var limit int64
		for _, container := range server.Spec.Containers {
			must.Contain(t, container.Image, registry+"/slipway/")
			limit += container.Resources.Limits.Memory().Value()
		}
		must.Equal(t, "the server's memory, in MiB", (limit+1024)>>20, 2048)
		must.Equal(t, "its priority", *server.Spec.Priority, 5)
		must.Contain(t, server.Spec.NodeName, "md-0")

		roots := x509.NewCertPool()
		roots.AppendCertsFromPEM(authority.Cert)
		conn, err := tls.DialWithDialer(&net.Dialer{Timeout: 10 * time.Second}, "tcp", c.object().Status.Endpoint, &tls.Config{RootCAs: roots, ServerName: "old.example.test"})
		must.Succeed(t, err)
		must.Succeed(t, conn.Close())

		l.kubectl("old", "create", "priorityclass", "urgent", "--value=7")
		l.kubectl("old", "create", "ingress", "shop", "--rule=shop.example.test/*=web:80")
		c.kubectlUntil(hostName, "urgent", "get", "priorityclasses")
		c.kubectlUntil(hostName, "shop.example.test", "-n", "guests", "get", "ingresses")
	})
	// The host has neither a load balancer nor an ingress controller, so the test plays the first and reads the objects.
	user.step("other ways to expose it replace no pod", func(t *testing.T, l *lab) {
		c := owner.in(t).tenant("guests", "old")
		servers := uidsOf(c.pods(virtual.RoleServer))
		apply := l.start("apply", "-f", file(l, "{type: LoadBalancer, port: 8443}"))
		c.kubectlUntil(hostName, "no address", "-n", "guests", "get", "swc", "-o", "wide")
		c.onHost("patch", "service", "old-api", "--subresource=status", "-p", fmt.Sprintf(`{"status": {"loadBalancer": {"ingress": [{"ip": %q}]}}}`, testHost))
		must.Equal(t, "the exit status", apply.wait().code, 0)
		must.Contain(t, l.must("get", "kubeconfig", "old").stdout, "https://"+testHost+":8443")

		l.must("apply", "-f", file(l, "{type: Ingress, ingressClassName: passthrough}"))
		must.Contain(t, l.must("get", "kubeconfig", "old").stdout, "https://old.example.test:443")
		must.Contain(t, c.onHost("get", "ingress", "old-api"), "passthrough", "old.example.test")
		must.Equal(t, "the Service's type", c.onHost("get", "service", "old-api", "-o", "jsonpath={.spec.type}"), string(corev1.ServiceTypeClusterIP))

		l.must("apply", "-f", file(l, "{type: ClusterIP}"))
		l.kubectl("old", "get", "namespace", "hello")
		must.Equal(t, "the servers", uidsOf(c.pods(virtual.RoleServer)), servers)
	})
	user.step("what is no longer synced leaves the host", func(t *testing.T, l *lab) {
		c := owner.in(t).tenant("guests", "old")
		c.edit("{provider: {virtual: {sync: {ingresses: {enabled: false}, priorityClasses: {enabled: false}}}}}")
		testkit.Eventually(t, patience, func() error {
			if left := c.onHost("get", "priorityclasses,ingresses", "-l", virtual.TenantLabel, "-o", "name"); left != "" {
				return fmt.Errorf("the host still has %s", left)
			}
			return nil
		})
		l.kubectl("old", "get", "priorityclass/urgent", "ingress/shop")
		id := c.object().Status.Virtual.ID
		l.must("delete", "cluster", "old", "--yes")
		must.Equal(t, "what is left", c.onTheHost(id), nil)
		must.Equal(t, "the Secrets", c.onHost("get", "secrets", "-o", "name"), "")
		must.Equal(t, "Cluster API's CRD", capi(c.lab), before)
	})
}

func TestVirtualOnAManagementCluster(t *testing.T) {
	testkit.OnlyFull(t)
	l := newLab(t)
	l.createHost("management: {mode: self}")
	c := l.tenant("default", "guest")
	c.onHost("apply", "-f", c.file(" {provider: {virtual: {}}}"))
	l.kubectlUntil(hostName, "slipway prepare host host", "get", "swc", "guest", "-o", "wide")
	l.must("prepare", "host", hostName)
	c.awaitReady()
	must.Contain(t, l.must("get", "clusters").stdout, "guest")
	l.runPod("guest", "app", "")

	l.fails(1, kubectlArgs(hostName, "patch", "swc", "guest", "--type=merge", "-p", `spec: {kubernetesVersion: "1.33"}`), "cannot be downgraded")
	l.fails(1, []string{"move", "cluster", "guest", "--to", "embedded"}, "cannot be moved")
	must.Contain(t, l.must("move", "cluster", "--all", "--to", "embedded").stderr, `"guest" stays`)
	l.fails(1, []string{"delete", "cluster", hostName, "--yes"}, "default/guest")
	l.must("apply", "-f", c.file(" {provider: {virtual: {}}, controlPlane: {count: 3}}"))
	c.requireServers(3)
	must.Equal(t, "the machines", len(l.machines(hostName)), 2)
	c.deleteWithoutTrace()
}

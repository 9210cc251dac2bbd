package tenant

import (
	"context"
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/retry"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/kubeversion"
	"slipway.dev/slipway/internal/pki"
	"slipway.dev/slipway/internal/tenant/rights"
	"slipway.dev/slipway/internal/tenant/translate"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/kit"
	"slipway.dev/slipway/internal/testkit/must"
	"slipway.dev/slipway/internal/virtual"
)

func TestMain(m *testing.M) {
	log.SetLogger(klog.Background())
	os.Exit(testkit.RunIsolated(m, kit.PrepareAPIServer))
}

const (
	hostNamespace = "tenants"
	nodeName      = "n1"
	agentUser     = "agent"
	patience      = 30 * time.Second
)

// world is a host and a tenant. The tests play both schedulers, and the host's kubelet and controllers.
type world struct {
	translate.Tenant
	host, tenant             client.Client
	hostConfig, tenantConfig *rest.Config
	// dir holds the credentials and the tenant's kubeconfig.
	dir       string
	authority pki.Pair
	// writes counts what agents write, apart from leases.
	writes atomic.Int64
}

func newWorld(t *testing.T) *world {
	w := &world{dir: t.TempDir()}
	var err error
	w.authority, err = pki.NewAuthority("tenant")
	must.Succeed(t, err)
	must.Succeed(t, os.WriteFile(w.file(virtual.ClientCA+".crt"), w.authority.Cert, 0o600))
	w.issue(t, virtual.KubeletServer)
	w.issue(t, virtual.KubeletClient)

	w.hostConfig = kit.APIServer(t)
	w.tenantConfig = kit.APIServer(t, func(server *envtest.APIServer) {
		server.Configure().
			Set("kubelet-certificate-authority", w.file(virtual.ClientCA+".crt")).
			Set("kubelet-client-certificate", w.file(virtual.KubeletClient+".crt")).
			Set("kubelet-client-key", w.file(virtual.KubeletClient+".key"))
	})
	w.host, err = client.New(w.hostConfig, client.Options{})
	must.Succeed(t, err)
	w.tenant, err = client.New(w.tenantConfig, client.Options{})
	must.Succeed(t, err)
	w.bindVolumes(t)

	on := v1alpha1.SyncRule{Enabled: new(true)}
	w.KubeletConfig = virtual.KubeletConfig{
		ID: "one", Namespace: hostNamespace, Group: "agents", KubernetesVersion: "v1.34.3", DNSDomain: "tenant.test",
		Owner:            metav1.OwnerReference{APIVersion: "slipway.dev/v1alpha1", Kind: "Cluster", Name: "one", UID: "owner"},
		API:              netip.MustParseAddrPort("10.96.7.7:443"),
		PodSecurityLevel: v1alpha1.PodSecurityBaseline,
		Fence:            &virtual.Fence{Closed: []netip.Prefix{netip.MustParsePrefix("10.244.0.0/16")}},
		Sync: v1alpha1.VirtualSync{
			Services: on, ConfigMaps: on, Secrets: on, PersistentVolumeClaims: on, Ingresses: on, PriorityClasses: on, StorageClasses: on,
		},
	}

	namespaced, cluster, priorityClasses := rights.HostRules()
	subjects := []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: agentUser}}
	create(t, w.host,
		&corev1.Namespace{ObjectMeta: named("", hostNamespace)},
		&rbacv1.Role{ObjectMeta: named(hostNamespace, agentUser), Rules: namespaced},
		&rbacv1.RoleBinding{ObjectMeta: named(hostNamespace, agentUser), Subjects: subjects, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: agentUser}},
		&rbacv1.ClusterRole{ObjectMeta: named("", agentUser), Rules: append(cluster, priorityClasses...)},
		&rbacv1.ClusterRoleBinding{ObjectMeta: named("", agentUser), Subjects: subjects, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: agentUser}},
		&corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: nodeName, Labels: map[string]string{corev1.LabelHostname: nodeName, "rack": "7"}},
			Status: corev1.NodeStatus{
				Capacity:        corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("4")},
				Conditions:      []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
				Addresses:       []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: "127.0.0.1"}},
				DaemonEndpoints: corev1.NodeDaemonEndpoints{KubeletEndpoint: corev1.DaemonEndpoint{Port: hostKubelet(t)}},
			},
		},
		service(metav1.NamespaceSystem, "kube-dns", "10.96.0.10"),
	)
	create(t, w.tenant, service(metav1.NamespaceSystem, "kube-dns", "10.96.0.10"))
	return w
}

func (w *world) file(name string) string { return filepath.Join(w.dir, name) }

func (w *world) issue(t *testing.T, name string) pki.Pair {
	pair, err := w.authority.Issue(&x509.Certificate{
		Subject:     pkix.Name{CommonName: virtual.CommonName(name)},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotAfter:    time.Now().Add(time.Hour),
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	})
	must.Succeed(t, err)
	must.Succeed(t, os.WriteFile(w.file(name+".crt"), pair.Cert, 0o600))
	must.Succeed(t, os.WriteFile(w.file(name+".key"), pair.Key, 0o600))
	return pair
}

func (w *world) command(ctx context.Context, t *testing.T, name string, args ...string) *exec.Cmd {
	binary := kit.Bundle(t, kubeversion.Default()).Binary(name)
	command := exec.CommandContext(ctx, binary, append([]string{"--kubeconfig", w.file("kubeconfig")}, args...)...)
	command.Env = []string{"HOME=" + w.dir}
	return command
}

// bindVolumes runs the part of the tenant's kube-controller-manager that must accept the agent's volumes.
func (w *world) bindVolumes(t *testing.T) {
	c := w.tenantConfig
	must.Succeed(t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"t": {Server: c.Host, CertificateAuthorityData: c.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"t": {ClientCertificateData: c.CertData, ClientKeyData: c.KeyData}},
		Contexts:       map[string]*clientcmdapi.Context{"t": {Cluster: "t", AuthInfo: "t"}},
		CurrentContext: "t",
	}, w.file("kubeconfig")))
	manager := w.command(t.Context(), t, "kube-controller-manager", "--leader-elect=false", "--secure-port=0",
		"--controllers=persistentvolume-binder,pvc-protection,pv-protection", "--flex-volume-plugin-dir="+w.file("flex"))
	must.Succeed(t, testkit.StartTied(manager))
	t.Cleanup(func() { _ = manager.Wait() })
}

// running is an agent.
type running struct {
	kubelet, health string
	stop            func() error
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// start runs an agent that has only the rights that HostRules gives.
func (w *world) start(t *testing.T, node string) running {
	a := agent{config: w.KubeletConfig, node: node, address: "127.0.0.1", credentials: w.dir, host: rest.CopyConfig(w.hostConfig), tenant: rest.CopyConfig(w.tenantConfig)}
	a.host.Impersonate.UserName = agentUser
	for _, config := range []*rest.Config{a.host, a.tenant} {
		config.Wrap(func(next http.RoundTripper) http.RoundTripper {
			return roundTripper(func(r *http.Request) (*http.Response, error) {
				if r.Method != http.MethodGet && !strings.Contains(r.URL.Path, "/leases") {
					w.writes.Add(1)
				}
				return next.RoundTrip(r)
			})
		})
	}
	// The tenant's API does not answer at first.
	var calls atomic.Int64
	a.tenant.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			if calls.Add(1) <= 2 {
				return nil, syscall.ECONNREFUSED
			}
			return next.RoundTrip(r)
		})
	})
	a.kubelet, a.health = listen(t), listen(t)
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	go func() { ended <- a.run(ctx) }()
	r := running{kubelet: a.kubelet.Addr().String(), health: a.health.Addr().String(), stop: sync.OnceValue(func() error {
		cancel()
		return <-ended
	})}
	t.Cleanup(func() { must.Succeed(t, r.stop()) })
	testkit.Eventually(t, patience, func() error {
		response, err := http.Get("http://" + r.health + "/readyz")
		if err != nil {
			return err
		}
		defer response.Body.Close()
		return expect("readiness", response.StatusCode, http.StatusOK)
	})
	return r
}

func listen(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must.Succeed(t, err)
	return listener
}

// namespace makes a namespace in the tenant, with its default service account.
func (w *world) namespace(t *testing.T, name string) string {
	create(t, w.tenant, &corev1.Namespace{ObjectMeta: named("", name)}, &corev1.ServiceAccount{ObjectMeta: named(name, "default")})
	return name
}

// onHost returns the name and namespace of an object's copy.
func (w *world) onHost(origin client.Object) metav1.ObjectMeta {
	return named(hostNamespace, w.Name(origin.GetNamespace(), origin.GetName()))
}

// run has the host schedule and start a tenant's pod, and returns the host's.
func (w *world) run(t *testing.T, pod *corev1.Pod, address string) *corev1.Pod {
	t.Helper()
	onHost := &corev1.Pod{ObjectMeta: w.onHost(pod)}
	await(t, w.host, onHost, nil)
	must.Succeed(t, w.host.SubResource("binding").Create(t.Context(), onHost, &corev1.Binding{Target: corev1.ObjectReference{Name: nodeName}}))
	editStatus(t, w.host, onHost, func() {
		onHost.Status.Phase, onHost.Status.PodIP = corev1.PodRunning, address
		onHost.Status.Conditions = append(onHost.Status.Conditions, corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionTrue})
		onHost.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "app", Ready: true, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}}
	})
	await(t, w.tenant, pod, func() error { return expect("address", pod.Status.PodIP, address) })
	return onHost
}

// awaitEvent waits for an Event in the tenant.
func (w *world) awaitEvent(t *testing.T, about client.Object, reason, text string) {
	t.Helper()
	testkit.Eventually(t, patience, func() error {
		var events corev1.EventList
		must.Succeed(t, w.tenant.List(t.Context(), &events, client.MatchingFields{"involvedObject.uid": string(about.GetUID()), "reason": reason}))
		var messages []string
		for _, event := range events.Items {
			messages = append(messages, event.Message)
		}
		return contains("events", strings.Join(messages, "\n"), text)
	})
}

func named(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

func service(namespace, name, address string) *corev1.Service {
	return &corev1.Service{ObjectMeta: named(namespace, name), Spec: corev1.ServiceSpec{
		ClusterIP: address, Selector: map[string]string{"app": name}, Ports: []corev1.ServicePort{{Port: 53}},
	}}
}

func newPod(namespace, name string, volumes ...corev1.VolumeSource) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: named(namespace, name), Spec: corev1.PodSpec{
		NodeName: nodeName, ServiceAccountName: "default", Containers: []corev1.Container{{Name: "app", Image: "app:1"}},
	}}
	for i, source := range volumes {
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: fmt.Sprint("v", i), VolumeSource: source})
	}
	return pod
}

func expect[T comparable](what string, got, want T) error {
	if got != want {
		return fmt.Errorf("%s: got %v, want %v", what, got, want)
	}
	return nil
}

func contains(what, got, want string) error {
	if !strings.Contains(got, want) {
		return fmt.Errorf("%s: got %q, want it to hold %q", what, got, want)
	}
	return nil
}

func create(t *testing.T, c client.Client, objects ...client.Object) {
	t.Helper()
	for _, object := range objects {
		must.Succeed(t, c.Create(t.Context(), object))
	}
}

// await reads an object until it exists and passes the check, which may be nil.
func await(t *testing.T, c client.Client, object client.Object, check func() error) {
	t.Helper()
	testkit.Eventually(t, patience, func() error {
		if err := c.Get(t.Context(), client.ObjectKeyFromObject(object), object); err != nil || check == nil {
			return err
		}
		return check()
	})
}

func absent(t *testing.T, c client.Client, object client.Object) error {
	if err := c.Get(t.Context(), client.ObjectKeyFromObject(object), object); !apierrors.IsNotFound(err) {
		return fmt.Errorf("%T %s is there (error: %w)", object, object.GetName(), err)
	}
	return nil
}

func awaitGone(t *testing.T, c client.Client, objects ...client.Object) {
	t.Helper()
	for _, object := range objects {
		testkit.Eventually(t, patience, func() error { return absent(t, c, object) })
	}
}

func edit(t *testing.T, c client.Client, object client.Object, change func()) {
	t.Helper()
	editPart(t, c, object, "", change)
}

func editStatus(t *testing.T, c client.Client, object client.Object, change func()) {
	t.Helper()
	editPart(t, c, object, "status", change)
}

func editPart(t *testing.T, c client.Client, object client.Object, subresource string, change func()) {
	t.Helper()
	must.Succeed(t, retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		await(t, c, object, nil)
		if change(); subresource == "" {
			return c.Update(t.Context(), object)
		}
		return c.SubResource(subresource).Update(t.Context(), object)
	}))
}

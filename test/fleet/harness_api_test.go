//go:build linux

package fleet

import (
	"context"
	"crypto"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	capikubeconfig "sigs.k8s.io/cluster-api/util/kubeconfig"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/internal/components"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/guest"
)

// apiServer is a real one, with the CAs that Cluster API put in the machine's boot data.
type apiServer struct {
	powered context.Context
	root    string
	// kubeconfig is the path of an administrator's.
	kubeconfig string
	client     client.Client
}

func until(ctx context.Context, check func() error) error {
	return wait.PollUntilContextCancel(ctx, 100*time.Millisecond, true, func(context.Context) (bool, error) { return check() == nil, nil })
}

func (w *world) runControlPlane(powered context.Context, cluster *simulated, root string, request driver.Machine) error {
	powered, powerOff := context.WithCancel(powered)
	var running sync.WaitGroup
	defer running.Wait()
	defer powerOff()
	run := func(cmd *exec.Cmd) {
		running.Go(func() { _ = testkit.RunTied(cmd) }) // It ends by being killed.
	}
	api := &apiServer{powered: powered, root: root, kubeconfig: filepath.Join(root, "admin.conf")}
	if err := errors.Join(guest.WriteFiles(root, request), api.writeCredentials(cluster)); err != nil {
		return err
	}
	pki, name := filepath.Join(root, "etc/kubernetes/pki"), request.Owner.Name
	run(w.command(powered, name+"-apiserver", w.bundle.Binary("kube-apiserver"),
		"--etcd-servers="+w.etcd, "--etcd-prefix=/"+request.Owner.ID, "--authorization-mode=RBAC",
		"--bind-address="+cluster.endpoint.Addr().String(), fmt.Sprint("--secure-port=", cluster.endpoint.Port()),
		"--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none", "--enable-priority-and-fairness=false", "--allow-privileged",
		"--tls-cert-file="+root+"/server.crt", "--tls-private-key-file="+pki+"/ca.key", "--client-ca-file="+pki+"/ca.crt",
		"--service-account-issuer=https://slipway.invalid", "--service-account-key-file="+pki+"/sa.pub", "--service-account-signing-key-file="+pki+"/sa.key",
		"--service-cluster-ip-range="+serviceRange, "--disable-admission-plugins=ServiceAccount",
	))
	err := until(powered, func() (err error) {
		if api.client, err = clientOf(api.kubeconfig); err != nil {
			return err
		}
		return errors.Join(api.client.Get(powered, client.ObjectKey{Name: metav1.NamespaceDefault}, &corev1.Namespace{}),
			api.client.Get(powered, client.ObjectKey{Name: metav1.NamespaceSystem}, &corev1.Namespace{}))
	})
	if err != nil {
		return err
	}
	cluster.api = api
	close(cluster.serving)
	if err := guest.Join(powered, api.client, request); err != nil {
		return err
	}

	deployment := &appsv1.Deployment{}
	find := func() error { return api.client.Get(powered, managerKey, deployment) }
	for collects := false; until(powered, find) == nil; collects = true {
		if !collects {
			running.Go(func() { w.runFlux(api, name) })
			run(w.command(powered, name+"-collector", w.bundle.Binary("kube-controller-manager"), "--kubeconfig="+api.kubeconfig,
				"--controllers=garbage-collector-controller,namespace-controller", "--leader-elect=false", "--secure-port=0"))
		}
		if err := w.runManager(api, name, deployment); err != nil {
			return err
		}
	}
	return nil
}

var managerKey = client.ObjectKey{Namespace: components.Namespace, Name: "slipway-manager"}

// serviceRange is the default, in which the built-in add-ons have their addresses.
const serviceRange = "10.96.0.0/16"

// runManager runs one replica as the Deployment's own account, on its Service's address, until the Deployment goes.
// Like a kubelet, it restarts one that has lost its lease.
func (w *world) runManager(api *apiServer, name string, deployment *appsv1.Deployment) error {
	ctx, stop := context.WithCancel(api.powered)
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	service := &corev1.Service{}
	if err := api.client.Get(ctx, managerKey, service); err != nil {
		return err
	}
	address := service.Spec.ClusterIP
	kubeconfig, err := api.kubeconfigOf(managerKey)
	if err := errors.Join(err, testkit.AddToLoopback(address)); err != nil {
		return err
	}
	running.Go(func() {
		wait.UntilWithContext(ctx, func(ctx context.Context) {
			manager := w.command(ctx, name+"-manager", w.binary, "role", components.Role, "--bind-address="+address, "--webhook-port=443")
			manager.Env = append(manager.Env, "KUBECONFIG="+kubeconfig)
			_ = testkit.RunTied(manager) // Its log says why it ended.
		}, time.Second)
	})

	return wait.PollUntilContextCancel(ctx, 200*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		if err := api.client.Get(ctx, managerKey, deployment); err != nil || deployment.Status.ObservedGeneration == deployment.Generation {
			return err != nil, client.IgnoreNotFound(err)
		}
		if response, err := http.Get("http://" + address + ":8081/readyz"); err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK {
			all := *deployment.Spec.Replicas
			deployment.Status = appsv1.DeploymentStatus{
				ObservedGeneration: deployment.Generation, Replicas: all, UpdatedReplicas: all, ReadyReplicas: all, AvailableReplicas: all,
			}
			_ = api.client.Status().Update(ctx, deployment) // It is tried again.
		}
		return false, nil
	})
}

// kubeconfigOf writes a kubeconfig for a ServiceAccount, in its namespace, and returns the path.
func (a *apiServer) kubeconfigOf(account client.ObjectKey) (string, error) {
	token := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(24 * 3600))}}
	holder := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: account.Namespace, Name: account.Name}}
	config, err := clientcmd.LoadFromFile(a.kubeconfig)
	if err := errors.Join(err, a.client.SubResource("token").Create(a.powered, holder, token)); err != nil {
		return "", err
	}
	current := config.Contexts[config.CurrentContext]
	current.Namespace, config.AuthInfos[current.AuthInfo] = account.Namespace, &clientcmdapi.AuthInfo{Token: token.Status.Token}
	path := filepath.Join(a.root, account.Name+".conf")
	return path, clientcmd.WriteToFile(*config, path)
}

func (a *apiServer) writeCredentials(cluster *simulated) error {
	ca, err := tls.LoadX509KeyPair(a.root+"/etc/kubernetes/pki/ca.crt", a.root+"/etc/kubernetes/pki/ca.key")
	if err != nil {
		return err
	}
	key := ca.PrivateKey.(crypto.Signer)
	server, serverErr := x509.CreateCertificate(rand.Reader, &x509.Certificate{
		IPAddresses: []net.IP{cluster.endpoint.Addr().AsSlice()}, NotAfter: time.Now().AddDate(0, 0, 1),
	}, ca.Leaf, key.Public(), key)
	admin, adminErr := capikubeconfig.New("simulated", "https://"+cluster.endpoint.String(), ca.Leaf, key)
	if err := errors.Join(serverErr, adminErr); err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(a.root+"/server.crt", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server}), 0o600),
		clientcmd.WriteToFile(*admin, a.kubeconfig),
	)
}

package plane

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/internal/controller"
	"slipway.dev/slipway/internal/controller/crd"
	"slipway.dev/slipway/internal/loopback"
)

// etcd listens on sockets in the plane's folder, whose mode keeps other users
// out. The names are relative, because a socket's path may be only 100 bytes
// long, and have a port because etcd's URLs must.
const (
	etcdSocket     = "etcd.sock:0"
	etcdPeerSocket = "etcd-peer.sock:0"
)

const startTimeout = 3 * time.Minute

func (p *Plane) startAPI(ctx context.Context) error {
	if admit := p.options.Admit; admit != nil {
		if err := admit(); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(p.options.Folder.PlaneDir(), 0o700); err != nil {
		return err
	}
	p.removeRuntimeFiles()
	port, err := loopback.FreePort()
	if err != nil {
		return err
	}
	if err := p.writeCredentials(port); err != nil {
		return err
	}
	if err := errors.Join(p.startEtcd(), p.startAPIServer(port), p.connect()); err != nil {
		return err
	}

	ctx, cancel := p.While(ctx)
	defer cancel()
	if err := p.awaitAPI(ctx); err != nil {
		return err
	}
	crds, err := crd.Install(ctx, p.Client)
	if err == nil {
		err = errors.Join(p.skipNewCRDDelay(ctx, crds), controller.RemoveWebhooks(ctx, p.Client), p.awaitDiscovery(ctx, crds), p.awaitCaches(ctx, crds))
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// writeCredentials makes new certificates at every start, so none ever expires.
func (p *Plane) writeCredentials(port int) error {
	server, err := loopback.NewIdentity("slipway-plane")
	if err != nil {
		return err
	}
	admin, err := loopback.NewIdentity("slipway", "system:masters")
	if err != nil {
		return err
	}
	const name = "slipway-plane"
	return errors.Join(
		os.WriteFile(p.path("server.crt"), server.CertPEM, 0o600),
		os.WriteFile(p.path("server.key"), server.KeyPEM, 0o600),
		os.WriteFile(p.path("client.crt"), admin.CertPEM, 0o600),
		clientcmd.WriteToFile(clientcmdapi.Config{
			Clusters: map[string]*clientcmdapi.Cluster{name: {
				Server: fmt.Sprintf("https://%s:%d", loopback.Host, port), CertificateAuthorityData: server.CertPEM,
			}},
			AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {ClientCertificateData: admin.CertPEM, ClientKeyData: admin.KeyPEM}},
			Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
			CurrentContext: name,
		}, p.path(kubeconfigFile)),
	)
}

func (p *Plane) startEtcd() error {
	return p.start(program{name: "etcd", path: p.options.Site.Binary, args: []string{
		"role", "etcd",
		"--name=plane",
		"--data-dir=etcd",
		"--listen-client-urls=unix://" + etcdSocket,
		"--advertise-client-urls=unix://" + etcdSocket,
		"--listen-peer-urls=unix://" + etcdPeerSocket,
		"--initial-advertise-peer-urls=unix://" + etcdPeerSocket,
		"--initial-cluster=plane=unix://" + etcdPeerSocket,
		// A lone member has nobody to wait for before it elects itself.
		"--heartbeat-interval=20",
		"--election-timeout=100",
		// etcd 3.6 compacts its log in memory every 100 entries. With no snapshot to start from, that takes the
		// first entry before raft counts it as applied, and an election at that moment panics.
		"--snapshot-count=100",
		"--log-level=warn",
	}})
}

func (p *Plane) startAPIServer(port int) error {
	return p.start(program{name: "kube-apiserver", path: p.options.Bundle.Binary("kube-apiserver"), args: []string{
		"--etcd-servers=unix://" + etcdSocket,
		"--bind-address=" + loopback.Host,
		"--advertise-address=" + loopback.Host,
		"--secure-port=" + strconv.Itoa(port),
		"--tls-cert-file=server.crt",
		"--tls-private-key-file=server.key",
		// One certificate is trusted, and its holder may do anything.
		"--client-ca-file=client.crt",
		"--anonymous-auth=false",
		"--authorization-mode=AlwaysAllow",
		// Required, though no pod or Service ever exists here.
		"--service-account-issuer=https://slipway.invalid",
		"--service-account-key-file=server.crt",
		"--service-account-signing-key-file=server.key",
		"--service-cluster-ip-range=192.0.2.0/24",
		"--endpoint-reconciler-type=none",
		"--enable-priority-and-fairness=false",
		"--profiling=false",
	}})
}

func (p *Plane) awaitAPI(ctx context.Context) error {
	api, err := discovery.NewDiscoveryClientForConfig(p.Config)
	if err != nil {
		return err
	}
	return p.poll(ctx, "kube-apiserver", func(ctx context.Context) error {
		// This hook first sleeps for a second, and makes what only pods use.
		const podPriorities = "poststarthook/scheduling/bootstrap-system-priority-classes"
		return api.RESTClient().Get().AbsPath("/readyz").Param("exclude", podPriorities).MaxRetries(0).Do(ctx).Error()
	})
}

// awaitCaches returns once every kind is served from a filled cache. The API server makes a kind's cache at
// the first request, and tells whoever comes before it is full to wait for a second. Controllers would meet
// the kinds one after another.
func (p *Plane) awaitCaches(ctx context.Context, crds []*apiextensionsv1.CustomResourceDefinition) error {
	api, err := discovery.NewDiscoveryClientForConfig(p.Config)
	if err != nil {
		return err
	}
	var kinds errgroup.Group
	for _, c := range crds {
		kinds.Go(func() error {
			return p.poll(ctx, "kube-apiserver", func(ctx context.Context) error {
				return api.RESTClient().Get().AbsPath("/apis", c.Spec.Group, c.Spec.Versions[0].Name, c.Spec.Names.Plural).
					Param("resourceVersion", "0").Param("fieldSelector", "metadata.name=none").MaxRetries(0).Do(ctx).Error()
			})
		})
	}
	return kinds.Wait()
}

// awaitDiscovery returns once the kinds can be looked up, which is a moment after they are established.
func (p *Plane) awaitDiscovery(ctx context.Context, crds []*apiextensionsv1.CustomResourceDefinition) error {
	return p.poll(ctx, "kube-apiserver", func(context.Context) error {
		for _, c := range crds {
			kind := schema.GroupKind{Group: c.Spec.Group, Kind: c.Spec.Names.Kind}
			if _, err := p.Client.RESTMapper().RESTMapping(kind, c.Spec.Versions[0].Name); err != nil {
				return err
			}
		}
		return nil
	})
}

func (p *Plane) poll(ctx context.Context, program string, check func(context.Context) error) error {
	var last error
	err := wait.PollUntilContextTimeout(ctx, 25*time.Millisecond, startTimeout, true, func(ctx context.Context) (bool, error) {
		last = check(ctx)
		return last == nil, nil
	})
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	default:
		return fmt.Errorf("the management plane's %s is not ready after %s (its log is %s): %w", program, startTimeout, p.logPath(program), last)
	}
}

// skipNewCRDDelay backdates the CRDs. For five seconds after one is established,
// the API server delays each create by two, for the sake of peers that this one lacks.
func (p *Plane) skipNewCRDDelay(ctx context.Context, crds []*apiextensionsv1.CustomResourceDefinition) error {
	longAgo := metav1.NewTime(time.Now().Add(-10 * time.Second))
	var updates errgroup.Group
	for _, c := range crds {
		updates.Go(func() error {
			return retry.RetryOnConflict(retry.DefaultRetry, func() error {
				established := apihelpers.FindCRDCondition(c, apiextensionsv1.Established)
				if established.LastTransitionTime.Before(&longAgo) {
					return nil
				}
				established.LastTransitionTime = longAgo
				err := p.Client.Status().Update(ctx, c)
				if apierrors.IsConflict(err) {
					return errors.Join(err, p.Client.Get(ctx, client.ObjectKeyFromObject(c), c))
				}
				return err
			})
		})
	}
	return updates.Wait()
}

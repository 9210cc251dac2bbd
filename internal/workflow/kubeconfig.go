package workflow

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	capicerts "sigs.k8s.io/cluster-api/util/certs"
	capikubeconfig "sigs.k8s.io/cluster-api/util/kubeconfig"
	"sigs.k8s.io/cluster-api/util/secret"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/kubeconfig"
	"slipway.dev/slipway/internal/loopback"
	"slipway.dev/slipway/internal/plane"
	"slipway.dev/slipway/internal/state"
)

// saveKubeconfig copies the administrator's credentials from the plane as soon
// as they exist, and again whenever Cluster API has renewed them.
func (o *operation) saveKubeconfig(ctx context.Context) error {
	if err := o.saveAccess(ctx); err != nil {
		return err
	}
	data, err := o.generatedKubeconfig(ctx)
	if data == nil {
		return err
	}
	if needsTunnel(o.record.Cluster) {
		config, err := clientcmd.Load(data)
		if err == nil {
			err = o.routeByTunnel(config, true)
		}
		if err == nil {
			data, err = clientcmd.Write(*config)
		}
		if err != nil {
			return err
		}
	}
	if old, err := os.ReadFile(o.folder.KubeconfigPath()); err == nil && bytes.Equal(old, data) {
		return nil
	}
	for _, path := range o.record.Kubeconfigs {
		if err := kubeconfig.At(path).Refresh(data); err != nil {
			o.Display.Notef("warning: the renewed credentials were not written to %s: %v", path, err)
		}
	}
	return o.folder.SaveKubeconfig(data)
}

// generatedKubeconfig returns the administrator's, with Slipway's names and the published address, or nil if there is none yet.
func (o *operation) generatedKubeconfig(ctx context.Context) ([]byte, error) {
	endpoint := o.record.Cluster.Status.Endpoint
	if endpoint == "" {
		return nil, nil
	}
	generated := &corev1.Secret{}
	key := client.ObjectKey{Namespace: o.key().Namespace, Name: secret.Name(o.folder.Name, secret.Kubeconfig)}
	if err := o.plane.Client.Get(ctx, key, generated); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return kubeconfig.ForUser(generated.Data[secret.KubeconfigDataName], aliasOf(o.record), serverURL(endpoint))
}

// renewOwnCredentials does what Cluster API does not while it is paused, when
// the manager needs them to see the nodes come back.
func (o *operation) renewOwnCredentials(ctx context.Context) error {
	if o.isVirtual() {
		return nil // Its controller renews them while it sleeps.
	}
	stored, err := secret.Get(ctx, o.plane.Client, o.key(), secret.Kubeconfig)
	if err != nil {
		return client.IgnoreNotFound(err)
	}
	if due, err := capikubeconfig.NeedsClientCertRotation(stored, capicerts.ClientCertificateRenewalDuration); err != nil || !due {
		return err
	}
	return capikubeconfig.RegenerateSecret(ctx, o.plane.Client, stored)
}

// serverURL returns the URL of an endpoint. One that listens everywhere is dialled on loopback.
func serverURL(endpoint string) string {
	if host, port, err := net.SplitHostPort(endpoint); err == nil {
		if addr, err := netip.ParseAddr(host); err == nil && addr.IsUnspecified() {
			endpoint = net.JoinHostPort(loopback.Host, port)
		}
	}
	return "https://" + endpoint
}

// Access is the way into a cluster.
type Access struct {
	Cluster *v1alpha1.Cluster
	// Path is a file that holds Kubeconfig, the administrator's.
	Path       string
	Kubeconfig []byte
}

// Access returns a cluster's credentials.
func (r *Runner) Access(ctx context.Context, name string) (*Access, error) {
	o, err := r.look(ctx, "get kubeconfig", name)
	if err != nil {
		return nil, err
	}
	data, err := readKubeconfig(o.folder)
	if err != nil && o.manager != nil {
		if o.down != nil {
			return nil, o.down
		}
		// Looking passes over a refusal to show them, which is the cause here.
		if err := o.saveKubeconfig(ctx); err != nil {
			return nil, err
		}
		data, err = readKubeconfig(o.folder)
	}
	return &Access{Cluster: o.record.Cluster, Path: o.folder.KubeconfigPath(), Kubeconfig: data}, err
}

// ManagementKubeconfig returns the credentials of the plane that has a cluster's objects.
func (r *Runner) ManagementKubeconfig(ctx context.Context, name string) ([]byte, error) {
	found, err := r.locate(ctx, name)
	if err != nil {
		return nil, err
	}
	if found.manager == nil {
		return plane.Kubeconfig(found.folder)
	}
	scope := Scope{manager: found.manager}
	if own := r.own(found.manager.Owner); own != nil {
		scope = Scope{folder: &own.folder}
	}
	return r.In(scope).Kubeconfig(ctx, found.manager.Name)
}

// Kubeconfig returns the administrator's kubeconfig of a cluster.
func (r *Runner) Kubeconfig(ctx context.Context, name string) ([]byte, error) {
	access, err := r.Access(ctx, name)
	if err != nil {
		return nil, err
	}
	return access.Kubeconfig, nil
}

func readKubeconfig(folder state.Folder) ([]byte, error) {
	if _, err := folder.Record(); err != nil {
		return nil, err
	}
	data, err := os.ReadFile(folder.KubeconfigPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, noCredentials(folder.Name)
	}
	return data, err
}

func noCredentials(cluster string) error {
	return fmt.Errorf("the cluster %q has no credentials yet; run its create command again to finish it", cluster)
}

// workloadClient returns a client for the cluster's own API.
func workloadClient(folder state.Folder) (kubernetes.Interface, error) {
	data, err := readKubeconfig(folder)
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.RESTConfigFromKubeConfig(data)
	if err != nil {
		return nil, err
	}
	config.Timeout, config.QPS = 20*time.Second, -1
	return kubernetes.NewForConfig(config)
}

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
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	capicerts "sigs.k8s.io/cluster-api/util/certs"
	capikubeconfig "sigs.k8s.io/cluster-api/util/kubeconfig"
	"sigs.k8s.io/cluster-api/util/secret"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/internal/kubeconfig"
	"slipway.dev/slipway/internal/loopback"
	"slipway.dev/slipway/internal/state"
)

// saveKubeconfig copies the administrator's credentials from the plane as soon
// as they exist, and again whenever Cluster API has renewed them.
func (o *operation) saveKubeconfig(ctx context.Context) error {
	endpoint := o.record.Cluster.Status.Endpoint
	if endpoint == "" {
		return nil
	}
	generated := &corev1.Secret{}
	key := client.ObjectKey{Namespace: o.key().Namespace, Name: secret.Name(o.folder.Name, secret.Kubeconfig)}
	if err := o.plane.Client.Get(ctx, key, generated); err != nil {
		return client.IgnoreNotFound(err)
	}
	data, err := kubeconfig.ForUser(generated.Data[secret.KubeconfigDataName], o.folder.Name, serverURL(endpoint))
	if err != nil {
		return err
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

// renewOwnCredentials does what Cluster API does not while it is paused, when
// the manager needs them to see the nodes come back.
func (o *operation) renewOwnCredentials(ctx context.Context) error {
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

func (o *operation) kubeconfigStep() step {
	return step{name: "kubeconfig", title: "Adding the context " + kubeconfig.ContextName(o.folder.Name), run: o.addContext}
}

func (o *operation) addContext(ctx context.Context) error {
	if err := errors.Join(o.saveKubeconfig(ctx), o.awaitDefaultAccount(ctx)); err != nil {
		return err
	}
	data, err := Kubeconfig(o.folder)
	if err != nil {
		return err
	}
	file, err := kubeconfig.Users()
	if err != nil {
		return err
	}
	// Recorded first, so that delete finds the entry whenever a kill comes.
	err = o.updateRecord(func(record *state.Record) {
		if !slices.Contains(record.Kubeconfigs, file.Path) {
			record.Kubeconfigs = append(record.Kubeconfigs, file.Path)
		}
	})
	if err != nil {
		return err
	}
	return file.Add(data)
}

// awaitDefaultAccount makes sure that the user's very next command can run a pod.
func (o *operation) awaitDefaultAccount(ctx context.Context) error {
	api, err := workloadClient(o.folder)
	if err != nil {
		return err
	}
	var last error
	err = wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		_, last = api.CoreV1().ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{})
		return last == nil, nil
	})
	if err != nil {
		return fmt.Errorf("the cluster cannot run pods yet: %w", errors.Join(context.Cause(ctx), last))
	}
	return nil
}

// Kubeconfig returns the administrator's kubeconfig of a cluster.
func Kubeconfig(folder state.Folder) ([]byte, error) {
	if _, err := folder.Record(); err != nil {
		return nil, err
	}
	data, err := os.ReadFile(folder.KubeconfigPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the cluster %q has no credentials yet; run its create command again to finish it", folder.Name)
	}
	return data, err
}

// workloadClient returns a client for the cluster's own API.
func workloadClient(folder state.Folder) (kubernetes.Interface, error) {
	data, err := Kubeconfig(folder)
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

package workflow

import (
	"cmp"
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/cluster-api/util/secret"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/internal/pki"
	"slipway.dev/slipway/internal/virtual"
	"slipway.dev/slipway/internal/virtual/keys"
)

// Credential says what a kubeconfig is to hold in place of the administrator's. The zero value changes nothing.
type Credential struct {
	// With a User, a new certificate is issued.
	User     string
	Groups   []string
	Lifetime time.Duration
	// Server, if set, is the API's URL.
	Server string
}

// IssueKubeconfig returns a kubeconfig of a cluster with another user or address. It stores nothing.
func (r *Runner) IssueKubeconfig(ctx context.Context, name string, wanted Credential) ([]byte, error) {
	o, err := r.look(ctx, "get kubeconfig", name)
	if err != nil {
		return nil, err
	}
	defer o.closePlane()
	if o.down != nil {
		return nil, o.down
	}
	if o.manager == nil {
		if err := o.openPlane(ctx); err != nil {
			return nil, err
		}
	}
	admin, err := o.generatedKubeconfig(ctx)
	if admin == nil {
		return nil, cmp.Or(err, noCredentials(name))
	}
	config, err := clientcmd.Load(admin)
	if err != nil {
		return nil, err
	}
	cluster, user := config.Clusters[config.CurrentContext], config.AuthInfos[config.CurrentContext]
	if wanted.User != "" {
		issued, err := o.issue(ctx, wanted)
		if err != nil {
			return nil, err
		}
		user.ClientCertificateData, user.ClientKeyData = issued.Cert, issued.Key
	}
	if wanted.Server != "" {
		cluster.Server = wanted.Server
	} else if err := o.routeByTunnel(config, wanted.User == ""); err != nil {
		return nil, err
	}
	return clientcmd.Write(*config)
}

func (o *operation) issue(ctx context.Context, wanted Credential) (pki.Pair, error) {
	name, stem := secret.Name(o.folder.Name, secret.ClusterCA), "tls"
	if o.isVirtual() {
		name, stem = virtual.NamesOf(o.folder.Name).Authorities(), virtual.ClientCA
	}
	stored := &corev1.Secret{}
	if err := o.plane.Client.Get(ctx, client.ObjectKey{Namespace: o.key().Namespace, Name: name}, stored); err != nil {
		return pki.Pair{}, fmt.Errorf("read the cluster's authority: %w", err)
	}
	authority, expires := keys.Files(stored.Data).Pair(stem), time.Now().Add(wanted.Lifetime)
	if ca, err := authority.Parse(); err == nil && expires.After(ca.NotAfter) {
		return pki.Pair{}, fmt.Errorf("the cluster's authority ends on %s; give a shorter --lifetime", ca.NotAfter.Format(time.DateOnly))
	}
	return authority.Issue(keys.Request{User: wanted.User, Groups: wanted.Groups}.Template(expires))
}

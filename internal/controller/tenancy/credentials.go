package tenancy

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/utils/ptr"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/virtual"
	"slipway.dev/slipway/internal/virtual/keys"
)

// ensureAuthorities makes the cluster's CAs once. A restore puts the backup's there first.
func (r *reconciler) ensureAuthorities(ctx context.Context, s *scope) error {
	name := s.names().Authorities()
	stored, err := r.secret(ctx, s, name)
	switch {
	case err != nil:
		return err
	case stored != nil:
		s.authorities = stored.Data
	case s.cluster.Status.KubernetesVersion != "":
		return driver.Refusef("the Secret %s, with the cluster's authorities, is gone; restore a backup, or delete the cluster", name)
	default:
		given := ptr.Deref(s.in.Cluster.Spec.Provider.Virtual.CertificateAuthorities, v1alpha1.CertificateAuthorities{})
		s.authorities, err = keys.NewAuthorities(given, func(name string) (map[string][]byte, error) {
			found, err := r.secret(ctx, s, name)
			if err != nil {
				return nil, fmt.Errorf("read the Secret %s: %w", name, err)
			}
			if found == nil {
				return nil, driver.Refusef("the Secret %s, which certificateAuthorities names, is missing; create it in the namespace %s", name, s.cluster.Namespace)
			}
			return found.Data, nil
		})
		if _, unusable := errors.AsType[*keys.UnusableError](err); unusable {
			return &driver.RefusedError{Err: err}
		} else if err != nil {
			return err
		}
	}
	return r.apply(ctx, s, &corev1.Secret{ObjectMeta: s.in.Meta(name), Data: s.authorities})
}

// applyFiles keeps the Secret that a group's pods mount. held is that Secret as it is, or nil, and nodes how many pods there may be.
func (r *reconciler) applyFiles(ctx context.Context, s *scope, g *group, held *corev1.Secret, nodes int, more keys.Files) error {
	requests := g.Certificates
	if !s.shared() {
		requests = slices.Concat(requests, g.NodeCertificates(nodes))
	}
	files, err := s.authorities.Renew(ptr.Deref(held, corev1.Secret{}).Data, requests, s.now)
	if err != nil {
		return err
	}
	maps.Copy(files, g.Files)
	maps.Copy(files, more)
	for _, name := range g.Authorities {
		files[name] = s.authorities[name]
	}
	if err := r.apply(ctx, s, &corev1.Secret{ObjectMeta: g.Meta, Data: files}); err != nil {
		return err
	}
	return r.announceFiles(ctx, s, g, files)
}

// applyKubeconfig keeps the administrator's kubeconfig, for the address at which the cluster is exposed.
func (r *reconciler) applyKubeconfig(ctx context.Context, s *scope) error {
	name := virtual.KubeconfigName(s.cluster.Name)
	stored, err := r.secret(ctx, s, name)
	if err != nil {
		return err
	}
	admin, err := s.admin(ptr.Deref(stored, corev1.Secret{}).Data[virtual.KubeconfigKey])
	if err != nil {
		return err
	}
	server := clientcmdapi.Cluster{Server: "https://" + s.internalEndpoint(), CertificateAuthorityData: s.authorities.Pair(virtual.ServerCA).Cert}
	if s.endpoint != "" {
		server.Server = "https://" + s.endpoint
	}
	// An Ingress goes by the name that the client asks for.
	if s.in.Cluster.Spec.Provider.Virtual.Expose.Type != v1alpha1.ExposeIngress && s.in.Cluster.Spec.ControlPlane.Endpoint == "" {
		server.TLSServerName = keys.ServerName
	}
	return r.apply(ctx, s, &corev1.Secret{ObjectMeta: s.in.Meta(name), Data: map[string][]byte{
		virtual.KubeconfigKey: keys.Kubeconfig(s.cluster.Name, server, admin),
	}})
}

// admin returns the credentials in a kubeconfig if they still serve, and else new ones.
func (s *scope) admin(kubeconfig []byte) (clientcmdapi.AuthInfo, error) {
	files, err := s.authorities.Renew(keys.AdminIn(kubeconfig), []keys.Request{keys.Admin()}, s.now)
	if err != nil {
		return clientcmdapi.AuthInfo{}, fmt.Errorf("the Secret %s: %w", s.names().Authorities(), err)
	}
	pair := files.Pair(keys.Admin().Name)
	return clientcmdapi.AuthInfo{ClientCertificateData: pair.Cert, ClientKeyData: pair.Key}, nil
}

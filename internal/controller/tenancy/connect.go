package tenancy

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/internal/virtual"
	"slipway.dev/slipway/internal/virtual/keys"
	"slipway.dev/slipway/internal/virtual/objects"
)

var errNoAPI = errors.New("waiting for the cluster's API to answer")

// tenantClient is the controller's way into one tenant's API.
type tenantClient struct {
	client.Client

	http *http.Client
	// kubeconfig holds its address and credentials.
	kubeconfig []byte
}

func (c *tenantClient) close() {
	if c != nil {
		utilnet.CloseIdleConnectionsFor(c.http.Transport)
	}
}

// reachTenant reads the tenant's Nodes, if its API answers. It goes to a server's own
// address: the Service follows a second or more behind, and may lead to one that is leaving.
func (r *reconciler) reachTenant(ctx context.Context, s *scope) error {
	i := slices.IndexFunc(s.pods, func(pod corev1.Pod) bool {
		return pod.DeletionTimestamp == nil && s.members[pod.Name].HasLeader &&
			slices.ContainsFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return c.Name == objects.APIContainer && c.Ready })
	})
	if i < 0 || s.asleep() {
		return nil
	}
	tenant, err := r.connect(s, fmt.Sprintf("https://%s:%d", s.pods[i].Status.PodIP, virtual.APIPort))
	if err != nil {
		return err
	}
	var nodes corev1.NodeList
	if err := tenant.List(ctx, &nodes); err != nil {
		s.addonsErr = fmt.Errorf("%w: %w", errNoAPI, err)
		return nil
	}
	s.tenant, s.nodes = tenant, map[string]*corev1.Node{}
	for i := range nodes.Items {
		s.nodes[nodes.Items[i].Name] = &nodes.Items[i]
	}
	return nil
}

func (r *reconciler) connect(s *scope, server string) (client.Client, error) {
	var held []byte
	if s.memory.tenant != nil {
		held = s.memory.tenant.kubeconfig
	}
	admin, err := s.admin(held)
	if err != nil {
		return nil, err
	}
	ca := s.authorities.Pair(virtual.ServerCA).Cert
	next := &tenantClient{kubeconfig: keys.Kubeconfig("tenant", clientcmdapi.Cluster{Server: server, CertificateAuthorityData: ca}, admin)}
	if bytes.Equal(held, next.kubeconfig) {
		return s.memory.tenant, nil
	}
	config := &rest.Config{
		Host: server, Timeout: 10 * time.Second, QPS: -1, WarningHandler: rest.NoWarnings{},
		TLSClientConfig: rest.TLSClientConfig{ServerName: keys.ServerName, CAData: ca, CertData: admin.ClientCertificateData, KeyData: admin.ClientKeyData},
		// This also keeps client-go from caching the transport for ever.
		Proxy: func(*http.Request) (*url.URL, error) { return nil, nil },
	}
	if next.http, err = rest.HTTPClientFor(config); err != nil {
		return nil, err
	}
	if next.Client, err = client.New(config, client.Options{Scheme: r.client.Scheme(), HTTPClient: next.http}); err != nil {
		return nil, err
	}
	s.memory.tenant.close()
	s.memory.tenant = next
	return next, nil
}

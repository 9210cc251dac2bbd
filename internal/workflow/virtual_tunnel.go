package workflow

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/loopback"
	"slipway.dev/slipway/internal/state"
	"slipway.dev/slipway/internal/virtual"
	"slipway.dev/slipway/internal/virtual/tunnel"
)

// needsTunnel reports whether a cluster has no address outside its host.
func needsTunnel(cluster *v1alpha1.Cluster) bool {
	provider := cluster.Spec.Provider.Virtual
	return provider != nil && provider.Expose.Type == v1alpha1.ExposeClusterIP && cluster.Spec.ControlPlane.Endpoint == ""
}

// routeByTunnel has the kubeconfig of such a cluster go through its host's API.
func (o *operation) routeByTunnel(config *clientcmdapi.Config, isAdmin bool) error {
	if !needsTunnel(o.record.Cluster) {
		return nil
	}
	if o.record.TunnelPort == 0 {
		port, err := o.freeTunnelPort()
		if err := errors.Join(err, o.updateRecord(func(record *state.Record) { record.TunnelPort = cmp.Or(record.TunnelPort, port) })); err != nil {
			return err
		}
	}
	route := tunnel.Route{
		Kubeconfig: o.manager.Kubeconfig, Context: o.manager.Context,
		Namespace: o.key().Namespace, Service: virtual.NamesOf(o.folder.Name).API(), Port: o.record.TunnelPort,
	}
	if isAdmin {
		route.Secret = virtual.KubeconfigName(o.folder.Name)
	}
	// Under sudo, the user's own kubectl cannot read the state folder.
	if own := o.own(o.manager.Owner); own != nil && len(own.record.Kubeconfigs) > 0 {
		route.Kubeconfig, route.Context = own.record.Kubeconfigs[0], ContextName(own.record)
	} else if own != nil {
		route.Kubeconfig, route.Context = own.folder.KubeconfigPath(), ""
	} else if route.Kubeconfig == "" {
		route.Kubeconfig = fileOfContext(route.Context) // KUBECONFIG may name just this file by then.
	}
	name := config.CurrentContext
	config.Clusters[name].Server = "https://" + net.JoinHostPort(loopback.Host, strconv.Itoa(route.Port))
	config.AuthInfos[name] = &clientcmdapi.AuthInfo{Exec: route.Exec(o.Site.Binary, config.AuthInfos[name].ClientCertificateData, config.AuthInfos[name].ClientKeyData)}
	return nil
}

func fileOfContext(name string) string {
	if raw, err := clientConfig("", "").RawConfig(); err == nil && raw.Contexts[name] != nil {
		return raw.Contexts[name].LocationOfOrigin
	}
	return ""
}

// freeTunnelPort picks one below those that the kernel hands out, since it stands unused for long.
func (o *operation) freeTunnelPort() (port int, err error) {
	all, _ := o.known("") // What cannot be read has none.
	for range 100 {
		port = 20000 + rand.IntN(10000)
		if slices.ContainsFunc(all, func(k known) bool { return k.record != nil && k.record.TunnelPort == port }) {
			continue
		}
		var listener net.Listener
		if listener, err = net.Listen("tcp", net.JoinHostPort(loopback.Host, strconv.Itoa(port))); err == nil {
			return port, listener.Close()
		}
	}
	return 0, fmt.Errorf("find a free port for the cluster's tunnel: %w", err)
}

package keys

import (
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"slipway.dev/slipway/internal/pki"
	"slipway.dev/slipway/internal/virtual"
)

// ServerName is in the API's certificate from the start, whatever address the host later gives it.
const ServerName = "kubernetes"

// Admin is the administrator's certificate.
func Admin() Request {
	return Request{Name: "admin", Authority: virtual.ClientCA, User: "kubernetes-admin", Groups: []string{"system:masters"}}
}

// Kubeconfig returns a file with one context.
func Kubeconfig(name string, cluster clientcmdapi.Cluster, user clientcmdapi.AuthInfo) []byte {
	data, _ := clientcmd.Write(clientcmdapi.Config{ // It always encodes.
		Clusters:       map[string]*clientcmdapi.Cluster{name: &cluster},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: &user},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	})
	return data
}

// AdminIn returns the pair in a file that Kubeconfig wrote. It is empty if there is none.
func AdminIn(kubeconfig []byte) Files {
	held := Files{}
	if config, err := clientcmd.Load(kubeconfig); err == nil {
		if user := config.AuthInfos[config.CurrentContext]; user != nil {
			held.put(Admin().Name, pki.Pair{Cert: user.ClientCertificateData, Key: user.ClientKeyData})
		}
	}
	return held
}

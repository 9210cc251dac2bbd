package addon

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientcmdv1 "k8s.io/client-go/tools/clientcmd/api/v1"
	kubeproxyv1alpha1 "k8s.io/kube-proxy/config/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/image"
	"slipway.dev/slipway/internal/spec"
)

const (
	kubeProxyName     = "kube-proxy"
	kubeProxyPath     = "/usr/local/bin/kube-proxy"
	kubeProxyDir      = "/var/lib/kube-proxy"
	serviceAccountDir = "/var/run/secrets/kubernetes.io/serviceaccount"
	xtablesLock       = "/run/xtables.lock"
)

// KubeProxyConfig returns kube-proxy's configuration for a defaulted cluster,
// or nil for a cluster that runs none. kube-proxy defaults what is left zero.
func KubeProxyConfig(cluster *v1alpha1.Cluster) *kubeproxyv1alpha1.KubeProxyConfiguration {
	network := cluster.Spec.Network
	if network.KubeProxy == v1alpha1.KubeProxyNone {
		return nil
	}
	config := &kubeproxyv1alpha1.KubeProxyConfiguration{
		TypeMeta:     typeMeta(kubeproxyv1alpha1.SchemeGroupVersion, "KubeProxyConfiguration"),
		Mode:         kubeproxyv1alpha1.ProxyMode(network.KubeProxy),
		ClusterCIDR:  network.Pods,
		FeatureGates: maps.Clone(cluster.Spec.FeatureGates),
	}
	config.ClientConnection.Kubeconfig = kubeProxyDir + "/kubeconfig.conf"
	if !spec.OnVMs(cluster) {
		// The kernel is the host's. An explicit zero tells kube-proxy to leave a setting alone.
		config.Conntrack.MaxPerCore = new(int32(0))
		config.Conntrack.TCPEstablishedTimeout = &metav1.Duration{}
		config.Conntrack.TCPCloseWaitTimeout = &metav1.Duration{}
		config.OOMScoreAdj = new(int32(0))
	}
	return config
}

// kubeProxyObjects uses kubeadm's names, which other tools rely on.
func kubeProxyObjects(config *kubeproxyv1alpha1.KubeProxyConfiguration, endpoint string) []client.Object {
	configFile, kubeconfigFile := mustYAML(config), mustYAML(serviceAccountKubeconfig(endpoint))
	daemon := nodeDaemon(kubeProxyName, corev1.Container{
		Name:            kubeProxyName,
		Image:           image.KubeProxy,
		ImagePullPolicy: corev1.PullNever,
		Command: []string{
			kubeProxyPath,
			"--config=" + kubeProxyDir + "/config.conf",
			"--hostname-override=$(NODE_NAME)",
		},
		Resources:       requests("10m", "32Mi"),
		SecurityContext: &corev1.SecurityContext{Privileged: new(true)},
		VolumeMounts: []corev1.VolumeMount{
			{Name: kubeProxyName, MountPath: kubeProxyDir},
			{Name: "xtables-lock", MountPath: xtablesLock},
		},
	}, []corev1.Volume{
		configMapVolume(kubeProxyName),
		hostVolume("xtables-lock", xtablesLock, corev1.HostPathFileOrCreate),
	})
	daemon.Spec.Template.Annotations = map[string]string{"slipway.dev/config-hash": digest([]byte(configFile + kubeconfigFile))}

	readConfig := allow(corev1.GroupName, "configmaps", "get")
	readConfig.ResourceNames = []string{kubeProxyName}
	return []client.Object{
		serviceAccount(kubeProxyName),
		clusterRoleBinding("kubeadm:node-proxier", "system:node-proxier", kubeProxyName),
		configMap(kubeProxyName, map[string]string{"config.conf": configFile, "kubeconfig.conf": kubeconfigFile}),
		&rbacv1.Role{
			TypeMeta:   typeMeta(rbacv1.SchemeGroupVersion, "Role"),
			ObjectMeta: systemMeta(kubeProxyName),
			Rules:      []rbacv1.PolicyRule{readConfig},
		},
		&rbacv1.RoleBinding{
			TypeMeta:   typeMeta(rbacv1.SchemeGroupVersion, "RoleBinding"),
			ObjectMeta: systemMeta(kubeProxyName),
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: kubeProxyName},
			Subjects: []rbacv1.Subject{
				{APIGroup: rbacv1.GroupName, Kind: rbacv1.GroupKind, Name: "system:bootstrappers:kubeadm:default-node-token"},
			},
		},
		daemon,
	}
}

func serviceAccountKubeconfig(endpoint string) *clientcmdv1.Config {
	const name = "default"
	return &clientcmdv1.Config{
		APIVersion: "v1",
		Kind:       "Config",
		Clusters: []clientcmdv1.NamedCluster{{Name: name, Cluster: clientcmdv1.Cluster{
			Server:               "https://" + endpoint,
			CertificateAuthority: serviceAccountDir + "/ca.crt",
		}}},
		AuthInfos:      []clientcmdv1.NamedAuthInfo{{Name: name, AuthInfo: clientcmdv1.AuthInfo{TokenFile: serviceAccountDir + "/token"}}},
		Contexts:       []clientcmdv1.NamedContext{{Name: name, Context: clientcmdv1.Context{Cluster: name, AuthInfo: name}}},
		CurrentContext: name,
	}
}

// mustYAML is for API types, whose every value can be written.
func mustYAML(object any) string {
	text, err := yaml.Marshal(object)
	utilruntime.Must(err)
	return string(text)
}

package k3k

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// The specs of k3k's kinds, as of its 1.2.

type clusterSpec struct {
	confinement `json:",inline"`

	Version     string `json:"version"`
	Mode        string `json:"mode"`
	Servers     *int32 `json:"servers"`
	Agents      int32  `json:"agents"`
	ClusterCIDR string `json:"clusterCIDR"`
	ServiceCIDR string `json:"serviceCIDR"`
	ClusterDNS  string `json:"clusterDNS"`
	Persistence struct {
		Type               string             `json:"type"`
		StorageClassName   string             `json:"storageClassName"`
		StorageRequestSize *resource.Quantity `json:"storageRequestSize"`
	} `json:"persistence"`
	Expose         expose                  `json:"expose"`
	TokenSecretRef *corev1.SecretReference `json:"tokenSecretRef"`
	Token          string                  `json:"token"`
	TLSSANs        []string                `json:"tlsSANs"`
	Addons         []struct {
		SecretNamespace string `json:"secretNamespace"`
		SecretRef       string `json:"secretRef"`
	} `json:"addons"`
	MirrorHostNodes bool       `json:"mirrorHostNodes"`
	CustomCAs       *customCAs `json:"customCAs"`
	Sync            syncConfig `json:"sync"`

	NodeSelector       map[string]string          `json:"nodeSelector"`
	PriorityClass      string                     `json:"priorityClass"`
	PodSecurityContext *corev1.PodSecurityContext `json:"podSecurityContext"`
	SecretMounts       []secretMount              `json:"secretMounts"`

	ServerAffinity  *corev1.Affinity             `json:"serverAffinity"`
	ServerArgs      []string                     `json:"serverArgs"`
	ServerEnvs      []corev1.EnvVar              `json:"serverEnvs"`
	ServerLimit     corev1.ResourceList          `json:"serverLimit"`
	ServerResources *corev1.ResourceRequirements `json:"serverResources"`

	AgentAffinity   *corev1.Affinity             `json:"agentAffinity"`
	AgentArgs       []string                     `json:"agentArgs"`
	AgentEnvs       []corev1.EnvVar              `json:"agentEnvs"`
	WorkerLimit     corev1.ResourceList          `json:"workerLimit"`
	WorkerResources *corev1.ResourceRequirements `json:"workerResources"`
}

type confinement struct {
	SecurityContext  *corev1.SecurityContext `json:"securityContext"`
	RuntimeClassName string                  `json:"runtimeClassName"`
	HostUsers        *bool                   `json:"hostUsers"`
}

type expose struct {
	Annotations map[string]string `json:"annotations"`
	Ingress     *struct {
		Annotations      map[string]string `json:"annotations"`
		Enabled          bool              `json:"enabled"`
		IngressClassName string            `json:"ingressClassName"`
	} `json:"ingress"`
	LoadBalancer *ports `json:"loadBalancer"`
	NodePort     *ports `json:"nodePort"`
}

type ports struct {
	Enabled    bool  `json:"enabled"`
	ServerPort int32 `json:"serverPort"`
	EtcdPort   int32 `json:"etcdPort"`
}

type secretName struct {
	SecretName string `json:"secretName"`
}

type customCAs struct {
	Enabled *bool `json:"enabled"`
	Sources struct {
		ServerCA            secretName `json:"serverCA"`
		ClientCA            secretName `json:"clientCA"`
		RequestHeaderCA     secretName `json:"requestHeaderCA"`
		EtcdServerCA        secretName `json:"etcdServerCA"`
		EtcdPeerCA          secretName `json:"etcdPeerCA"`
		ServiceAccountToken secretName `json:"serviceAccountToken"`
	} `json:"sources"`
}

type syncRule struct {
	Enabled  *bool             `json:"enabled"`
	Selector map[string]string `json:"selector"`
}

type syncConfig struct {
	Services               syncRule `json:"services"`
	ConfigMaps             syncRule `json:"configMaps"`
	Secrets                syncRule `json:"secrets"`
	PersistentVolumeClaims syncRule `json:"persistentVolumeClaims"`
	PriorityClasses        syncRule `json:"priorityClasses"`
	StorageClasses         syncRule `json:"storageClasses"`
	Ingresses              struct {
		syncRule                    `json:",inline"`
		DisableTLSSecretTranslation bool `json:"disableTLSSecretTranslation"`
	} `json:"ingresses"`
}

type secretMount struct {
	corev1.SecretVolumeSource `json:",inline"`
	Name                      string `json:"name"`
	MountPath                 string `json:"mountPath"`
	SubPath                   string `json:"subPath"`
	Role                      string `json:"role"`
}

type policySpec struct {
	confinement `json:",inline"`

	AllowedMode               string                    `json:"allowedMode"`
	Quota                     *corev1.ResourceQuotaSpec `json:"quota"`
	Limit                     *corev1.LimitRangeSpec    `json:"limit"`
	DefaultNodeSelector       map[string]string         `json:"defaultNodeSelector"`
	DefaultPriorityClass      string                    `json:"defaultPriorityClass"`
	DefaultServerAffinity     *corev1.Affinity          `json:"defaultServerAffinity"`
	DefaultAgentAffinity      *corev1.Affinity          `json:"defaultAgentAffinity"`
	DisableNetworkPolicy      bool                      `json:"disableNetworkPolicy"`
	PodSecurityAdmissionLevel string                    `json:"podSecurityAdmissionLevel"`
	Sync                      syncConfig                `json:"sync"`
}

package eksa

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// The specs of EKS Anywhere's kinds, as of its v0.26. What Slipway can only
// report as a whole is left opaque.

type opaque = *runtime.RawExtension

type ref struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

type clusterSpec struct {
	KubernetesVersion string `json:"kubernetesVersion"`
	EksaVersion       string `json:"eksaVersion"`
	BundlesRef        opaque `json:"bundlesRef"`
	LicenseToken      string `json:"licenseToken"`
	DatacenterRef     ref    `json:"datacenterRef"`
	ManagementCluster struct {
		Name string `json:"name"`
	} `json:"managementCluster"`
	IdentityProviderRefs []ref `json:"identityProviderRefs"`
	GitOpsRef            *ref  `json:"gitOpsRef"`
	PodIAMConfig         *struct {
		ServiceAccountIssuer string `json:"serviceAccountIssuer"`
	} `json:"podIamConfig"`
	ControlPlane controlPlane  `json:"controlPlaneConfiguration"`
	Workers      []workerGroup `json:"workerNodeGroupConfigurations"`
	ExternalEtcd *struct {
		Count           int32 `json:"count"`
		MachineGroupRef *ref  `json:"machineGroupRef"`
	} `json:"externalEtcdConfiguration"`
	Network clusterNetwork `json:"clusterNetwork"`
	Proxy   *struct {
		HTTPProxy  string   `json:"httpProxy"`
		HTTPSProxy string   `json:"httpsProxy"`
		NoProxy    []string `json:"noProxy"`
	} `json:"proxyConfiguration"`
	RegistryMirror     *registryMirror `json:"registryMirrorConfiguration"`
	MachineHealthCheck healthCheck     `json:"machineHealthCheck"`
	EtcdEncryption     []opaque        `json:"etcdEncryption"`
	Packages           *struct {
		Disable    bool   `json:"disable"`
		Controller opaque `json:"controller"`
		CronJob    opaque `json:"cronjob"`
	} `json:"packages"`
}

type nodeGroup struct {
	MachineGroupRef      *ref              `json:"machineGroupRef"`
	Taints               []corev1.Taint    `json:"taints"`
	Labels               map[string]string `json:"labels"`
	KubeletConfiguration opaque            `json:"kubeletConfiguration"`
	MachineHealthCheck   healthCheck       `json:"machineHealthCheck"`
}

type controlPlane struct {
	nodeGroup `json:",inline"`
	Count     int32 `json:"count"`
	Endpoint  struct {
		Host string `json:"host"`
	} `json:"endpoint"`
	Rollout *rolloutStrategy[struct {
		MaxSurge int32 `json:"maxSurge"`
	}] `json:"upgradeRolloutStrategy"`
	CertSANs                        []string          `json:"certSans"`
	APIServerExtraArgs              map[string]string `json:"apiServerExtraArgs"`
	AuditPolicyContent              string            `json:"auditPolicyContent"`
	SkipLoadBalancerDeployment      bool              `json:"skipLoadBalancerDeployment"`
	SkipAdmissionForSystemResources bool              `json:"skipAdmissionForSystemResources"`
}

type workerGroup struct {
	nodeGroup   `json:",inline"`
	Name        string `json:"name"`
	Count       *int32 `json:"count"`
	Autoscaling *struct {
		MinCount int32 `json:"minCount"`
		MaxCount int32 `json:"maxCount"`
	} `json:"autoscalingConfiguration"`
	Rollout *rolloutStrategy[struct {
		MaxSurge       int32 `json:"maxSurge"`
		MaxUnavailable int32 `json:"maxUnavailable"`
	}] `json:"upgradeRolloutStrategy"`
	KubernetesVersion string   `json:"kubernetesVersion"`
	FailureDomains    []string `json:"failureDomains"`
}

type rolloutStrategy[Pace any] struct {
	Type          string `json:"type"`
	RollingUpdate *Pace  `json:"rollingUpdate"`
}

type healthCheck struct {
	NodeStartupTimeout      *metav1.Duration    `json:"nodeStartupTimeout"`
	UnhealthyMachineTimeout *metav1.Duration    `json:"unhealthyMachineTimeout"`
	MaxUnhealthy            *intstr.IntOrString `json:"maxUnhealthy"`
}

type ranges struct {
	CIDRBlocks []string `json:"cidrBlocks"`
}

type clusterNetwork struct {
	Pods     ranges `json:"pods"`
	Services ranges `json:"services"`
	Nodes    struct {
		CIDRMaskSize int32 `json:"cidrMaskSize"`
	} `json:"nodes"`
	DNS struct {
		ResolvConf struct {
			Path string `json:"path"`
		} `json:"resolvConf"`
	} `json:"dns"`
	CNI       string `json:"cni"`
	CNIConfig *struct {
		Cilium   *cilium   `json:"cilium"`
		Kindnetd *struct{} `json:"kindnetd"`
	} `json:"cniConfig"`
}

type cilium struct {
	PolicyEnforcementMode      string `json:"policyEnforcementMode"`
	EgressMasqueradeInterfaces string `json:"egressMasqueradeInterfaces"`
	RoutingMode                string `json:"routingMode"`
	IPv4NativeRoutingCIDR      string `json:"ipv4NativeRoutingCIDR"`
	IPv6NativeRoutingCIDR      string `json:"ipv6NativeRoutingCIDR"`
	CNIExclusive               *bool  `json:"cniExclusive"`
	SkipUpgrade                bool   `json:"skipUpgrade"`
	HelmValues                 opaque `json:"helmValues"`
}

type registryMirror struct {
	Endpoint      string `json:"endpoint"`
	Port          string `json:"port"`
	OCINamespaces []struct {
		Registry  string `json:"registry"`
		Namespace string `json:"namespace"`
	} `json:"ociNamespaces"`
	CACertContent      string `json:"caCertContent"`
	Authenticate       bool   `json:"authenticate"`
	InsecureSkipVerify bool   `json:"insecureSkipVerify"`
}

type oidcSpec struct {
	ClientID       string `json:"clientId"`
	IssuerURL      string `json:"issuerUrl"`
	UsernameClaim  string `json:"usernameClaim"`
	UsernamePrefix string `json:"usernamePrefix"`
	GroupsClaim    string `json:"groupsClaim"`
	GroupsPrefix   string `json:"groupsPrefix"`
	RequiredClaims []struct {
		Claim string `json:"claim"`
		Value string `json:"value"`
	} `json:"requiredClaims"`
}

type gitHub struct {
	Owner      string `json:"owner"`
	Repository string `json:"repository"`
	Personal   bool   `json:"personal"`
}

type gitLocation struct {
	Branch            string `json:"branch"`
	ClusterConfigPath string `json:"clusterConfigPath"`
}

type fluxSpec struct {
	gitLocation     `json:",inline"`
	SystemNamespace string  `json:"systemNamespace"`
	GitHub          *gitHub `json:"github"`
	Git             *struct {
		RepositoryURL   string `json:"repositoryUrl"`
		SSHKeyAlgorithm string `json:"sshKeyAlgorithm"`
	} `json:"git"`
}

type gitOpsSpec struct {
	Flux struct {
		GitHub struct {
			gitHub              `json:",inline"`
			gitLocation         `json:",inline"`
			FluxSystemNamespace string `json:"fluxSystemNamespace"`
		} `json:"github"`
	} `json:"flux"`
}

type user struct {
	Name              string   `json:"name"`
	SSHAuthorizedKeys []string `json:"sshAuthorizedKeys"`
}

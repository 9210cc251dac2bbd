package addon

import (
	"net"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/image"
	"slipway.dev/slipway/internal/node/agent/layout"
)

const agentName = "slipway-agent"

func agentObjects(network v1alpha1.Network, endpoint string) []client.Object {
	host, port, err := net.SplitHostPort(endpoint)
	if err != nil {
		host, port = endpoint, "6443"
	}
	container := corev1.Container{
		Name:            "agent",
		Image:           image.Slipway,
		ImagePullPolicy: corev1.PullNever,
		Args:            []string{"role", "agent", "--node=$(NODE_NAME)"},
		// The agent must work before Services do.
		Env:       []corev1.EnvVar{{Name: "KUBERNETES_SERVICE_HOST", Value: host}, {Name: "KUBERNETES_SERVICE_PORT", Value: port}},
		Resources: requests("20m", "64Mi"),
		// These let it delete the files that pods left in a volume.
		SecurityContext:          confined("DAC_OVERRIDE", "FOWNER"),
		VolumeMounts:             []corev1.VolumeMount{{Name: "volumes", MountPath: layout.VolumeDir}},
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
	}
	volumes := []corev1.Volume{hostVolume("volumes", layout.VolumeDir, corev1.HostPathDirectoryOrCreate)}
	rules := []rbacv1.PolicyRule{
		allow(corev1.GroupName, "nodes", "get", "list", "watch"),
		allow(corev1.GroupName, "persistentvolumeclaims", "list", "watch"),
		allow(corev1.GroupName, "persistentvolumes", "get", "list", "watch", "create", "delete"),
		allow(corev1.GroupName, "events", "create", "patch"),
		allow(storagev1.GroupName, "storageclasses", "get"),
	}

	if network.CNI != v1alpha1.CNINone {
		container.Args = append(container.Args, "--pod-range="+network.Pods)
		capabilities := container.SecurityContext.Capabilities
		capabilities.Add = append(capabilities.Add, "NET_ADMIN")
		container.VolumeMounts = append(container.VolumeMounts,
			corev1.VolumeMount{Name: "cni", MountPath: layout.CNIDir},
			corev1.VolumeMount{Name: "net-sysctls", MountPath: layout.NetSysctlDir},
		)
		volumes = append(volumes,
			hostVolume("cni", layout.CNIDir, corev1.HostPathDirectoryOrCreate),
			hostVolume("net-sysctls", "/proc/sys/net", corev1.HostPathDirectory),
		)
		rules = append(rules,
			allow(corev1.GroupName, "namespaces", "list", "watch"),
			allow(corev1.GroupName, "pods", "list", "watch"),
			allow(networkingv1.GroupName, "networkpolicies", "list", "watch"),
		)
	}

	return []client.Object{
		serviceAccount(agentName),
		clusterRole(agentName, rules...),
		clusterRoleBinding(agentName, agentName, agentName),
		nodeDaemon(agentName, container, volumes),
		&storagev1.StorageClass{
			TypeMeta: typeMeta(storagev1.SchemeGroupVersion, "StorageClass"),
			ObjectMeta: metav1.ObjectMeta{
				Name:        "standard",
				Annotations: map[string]string{"storageclass.kubernetes.io/is-default-class": "true"},
			},
			Provisioner:       layout.Provisioner,
			ReclaimPolicy:     new(corev1.PersistentVolumeReclaimDelete),
			VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
		},
	}
}

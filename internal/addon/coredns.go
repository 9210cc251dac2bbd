package addon

import (
	"fmt"
	"net/netip"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/image"
	"slipway.dev/slipway/internal/spec"
)

const (
	coreDNSName = "coredns"
	coreDNSRole = "system:coredns"
	// dnsApp is the Service's name and the pods' label in every Kubernetes distribution.
	dnsApp = "kube-dns"
)

const corefile = `.:53 {
    errors
    health {
        lameduck 5s
    }
    ready
    kubernetes %s in-addr.arpa ip6.arpa {
        pods insecure
        fallthrough in-addr.arpa ip6.arpa
        ttl 30
    }
    prometheus :9153
    # Nothing listens at the last address. It lets CoreDNS start on a node
    # that has no nameserver, where outside names then fail at once.
    forward . /etc/resolv.conf 127.0.0.1:9 {
        policy sequential
        max_concurrent 1000
    }
    cache 30 {
        disable success %[1]s
        disable denial %[1]s
    }
    loop
    reload
    loadbalance
}
`

func coreDNSObjects(network v1alpha1.Network) []client.Object {
	ports := []corev1.ContainerPort{
		{Name: "dns", ContainerPort: 53, Protocol: corev1.ProtocolUDP},
		{Name: "dns-tcp", ContainerPort: 53, Protocol: corev1.ProtocolTCP},
		{Name: "metrics", ContainerPort: 9153, Protocol: corev1.ProtocolTCP},
	}
	service := &corev1.Service{
		TypeMeta:   typeMeta(corev1.SchemeGroupVersion, "Service"),
		ObjectMeta: appMeta(dnsApp, dnsApp),
		Spec:       corev1.ServiceSpec{ClusterIP: DNSAddress(network.Services), Selector: map[string]string{appLabel: dnsApp}},
	}
	// These make `kubectl cluster-info` list it.
	service.Labels["kubernetes.io/cluster-service"] = "true"
	service.Labels["kubernetes.io/name"] = "CoreDNS"
	for _, port := range ports {
		service.Spec.Ports = append(service.Spec.Ports, corev1.ServicePort{
			Name: port.Name, Protocol: port.Protocol, Port: port.ContainerPort, TargetPort: intstr.FromInt32(port.ContainerPort),
		})
	}
	return []client.Object{
		serviceAccount(coreDNSName),
		clusterRole(coreDNSRole,
			allow(corev1.GroupName, "namespaces", "list", "watch"),
			allow(corev1.GroupName, "pods", "list", "watch"),
			allow(corev1.GroupName, "services", "list", "watch"),
			allow(discoveryv1.GroupName, "endpointslices", "list", "watch"),
		),
		clusterRoleBinding(coreDNSRole, coreDNSRole, coreDNSName),
		configMap(coreDNSName, map[string]string{"Corefile": fmt.Sprintf(corefile, network.DNSDomain)}),
		service,
		coreDNSDeployment(ports),
		coreDNSBudget(),
	}
}

// coreDNSBudget keeps a drain from evicting both replicas, which begin on the first node.
func coreDNSBudget() *policyv1.PodDisruptionBudget {
	return &policyv1.PodDisruptionBudget{
		TypeMeta:   typeMeta(policyv1.SchemeGroupVersion, "PodDisruptionBudget"),
		ObjectMeta: appMeta(coreDNSName, dnsApp),
		Spec: policyv1.PodDisruptionBudgetSpec{
			Selector:                   &metav1.LabelSelector{MatchLabels: map[string]string{appLabel: dnsApp}},
			MaxUnavailable:             new(intstr.FromInt32(1)),
			UnhealthyPodEvictionPolicy: new(policyv1.AlwaysAllow),
		},
	}
}

// DNSAddress returns the tenth address of the Service range, which kubeadm
// gives to every kubelet. Without a range the API server picks an address.
func DNSAddress(services string) string {
	prefix, err := netip.ParsePrefix(services)
	if err != nil {
		return ""
	}
	address := prefix.Masked().Addr()
	for range 10 {
		address = address.Next()
	}
	return address.String()
}

func coreDNSDeployment(ports []corev1.ContainerPort) *appsv1.Deployment {
	const nobody = int64(65534)
	selector := &metav1.LabelSelector{MatchLabels: map[string]string{appLabel: dnsApp}}
	pod := corev1.PodSpec{
		ServiceAccountName: coreDNSName,
		PriorityClassName:  "system-cluster-critical",
		DNSPolicy:          corev1.DNSDefault,
		NodeSelector:       map[string]string{corev1.LabelOSStable: "linux"},
		Tolerations: []corev1.Toleration{
			{Key: "CriticalAddonsOnly", Operator: corev1.TolerationOpExists},
			{Key: spec.ControlPlaneTaint, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule},
		},
		Affinity: &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
			PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{{
				Weight:          100,
				PodAffinityTerm: corev1.PodAffinityTerm{LabelSelector: selector, TopologyKey: corev1.LabelHostname},
			}},
		}},
		SecurityContext: &corev1.PodSecurityContext{
			RunAsNonRoot: new(true),
			RunAsUser:    new(nobody),
			RunAsGroup:   new(nobody),
			// NET_BIND_SERVICE would reach a non-root process only through a file capability.
			Sysctls:        []corev1.Sysctl{{Name: "net.ipv4.ip_unprivileged_port_start", Value: "53"}},
			SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		},
		Containers: []corev1.Container{{
			Name:            coreDNSName,
			Image:           image.CoreDNS,
			ImagePullPolicy: corev1.PullNever,
			Args:            []string{"-conf", "/etc/coredns/Corefile"},
			Ports:           ports,
			Resources:       requests("50m", "70Mi"),
			SecurityContext: confined(),
			VolumeMounts:    []corev1.VolumeMount{{Name: coreDNSName, MountPath: "/etc/coredns", ReadOnly: true}},
			ReadinessProbe:  &corev1.Probe{ProbeHandler: httpGet("/ready", 8181), PeriodSeconds: 1, TimeoutSeconds: 3, FailureThreshold: 5},
			LivenessProbe:   &corev1.Probe{ProbeHandler: httpGet("/health", 8080), InitialDelaySeconds: 60, TimeoutSeconds: 5, FailureThreshold: 5},
		}},
		Volumes: []corev1.Volume{configMapVolume(coreDNSName)},
	}
	return &appsv1.Deployment{
		TypeMeta:   typeMeta(appsv1.SchemeGroupVersion, "Deployment"),
		ObjectMeta: appMeta(coreDNSName, dnsApp),
		Spec: appsv1.DeploymentSpec{
			Replicas: new(int32(2)),
			Selector: selector,
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: selector.MatchLabels}, Spec: pod},
		},
	}
}

func httpGet(path string, port int32) corev1.ProbeHandler {
	return corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: path, Port: intstr.FromInt32(port)}}
}

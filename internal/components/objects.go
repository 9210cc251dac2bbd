package components

import (
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strconv"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/image"
	"slipway.dev/slipway/internal/kubeversion"
	"slipway.dev/slipway/internal/spec"
	"slipway.dev/slipway/internal/vmimage"
)

const (
	replicas = 2

	webhookPort = 9443
	metricsPort = 8080
	probePort   = 8081
	// relayPort is on the pod's loopback, where only a port-forward gets.
	relayPort = 9444

	controlPlaneRole = spec.ControlPlaneTaint
	nobody           = int64(65534)
)

func managerLabels() map[string]string {
	return map[string]string{"app.kubernetes.io/name": managerName}
}

// Spec is all that the components are made from.
type Spec struct {
	// Cluster is the management cluster's own.
	Cluster *v1alpha1.Cluster
	// Endpoint is where its nodes reach its API.
	Endpoint clusterv1.APIEndpoint
	Hosting  driver.Hosting
	// Image is set for VMs, and Bundles for other machines.
	Image   vmimage.Image
	Bundles kubeversion.Catalog
	Version string
}

// Record returns what will say that the Spec is installed.
func (s Spec) Record() Record {
	installed := Record{Revision: Revision, Program: s.Hosting.ProgramDir, Image: s.Image}
	installed.Provider = s.Cluster.Spec.Provider.Name()
	installed.Owner, installed.Namespace, installed.Version = driver.OwnerOf(s.Cluster), s.Cluster.Namespace, s.Version
	return installed
}

// objects returns all but the CRDs, in the order of installing.
func (s Spec) objects() []client.Object {
	mutating, validating := controller.WebhookConfigurations(func(path string) admissionv1.WebhookClientConfig {
		// The manager fills in its certificates.
		return admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Namespace: Namespace, Name: managerName, Path: &path}}
	})
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name: Namespace, Labels: map[string]string{"pod-security.kubernetes.io/enforce": "privileged"}, // For the one read-only hostPath.
	}}
	return slices.Concat([]client.Object{namespace}, rbacObjects(), selfProtection(s.Cluster), []client.Object{
		configMap(bundlesName, s.Bundles), secret(accessName, s.Hosting.Access), configMap(recordName, s.Record()),
		validating, mutating, service(), budget(), s.deployment(),
	})
}

func service() *corev1.Service {
	return &corev1.Service{ObjectMeta: metaOf(managerName), Spec: corev1.ServiceSpec{Selector: managerLabels(), Ports: []corev1.ServicePort{
		{Name: "webhooks", Port: 443, TargetPort: intstr.FromInt32(webhookPort)},
		{Name: "metrics", Port: metricsPort, TargetPort: intstr.FromInt32(metricsPort)},
	}}}
}

// budget keeps a manager running through the drain that it has ordered itself.
func budget() *policyv1.PodDisruptionBudget {
	return &policyv1.PodDisruptionBudget{ObjectMeta: metaOf(managerName), Spec: policyv1.PodDisruptionBudgetSpec{
		MinAvailable:               new(intstr.FromInt32(1)),
		Selector:                   &metav1.LabelSelector{MatchLabels: managerLabels()},
		UnhealthyPodEvictionPolicy: new(policyv1.AlwaysAllow),
	}}
}

// deployment runs the image that every node has, with the program that the driver has put beside it.
// So a new manager needs neither a registry nor a new machine.
func (s Spec) deployment() *appsv1.Deployment {
	const programDir = "/manager"
	probe := func(path string, period, failures int32) *corev1.Probe {
		return &corev1.Probe{
			ProbeHandler:  corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: path, Port: intstr.FromInt32(probePort)}},
			PeriodSeconds: period, FailureThreshold: failures, TimeoutSeconds: 5,
		}
	}
	selector := &metav1.LabelSelector{MatchLabels: managerLabels()}
	return &appsv1.Deployment{ObjectMeta: metaOf(managerName), Spec: appsv1.DeploymentSpec{
		Replicas: new(int32(replicas)),
		Selector: selector,
		Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: managerLabels(), Annotations: map[string]string{
				"prometheus.io/scrape": "true", "prometheus.io/port": strconv.Itoa(metricsPort),
				// The manager reads these only as it starts.
				"slipway.dev/digest": fmt.Sprintf("%x", sha256.Sum256(encode([]any{s.Record(), s.Hosting.Access.Address, s.Hosting.Access.ServerCert}))),
			}},
			Spec: corev1.PodSpec{
				ServiceAccountName: managerName,
				PriorityClassName:  "system-cluster-critical",
				// It must be able to mend a cluster whose DNS is down.
				DNSPolicy:    corev1.DNSDefault,
				NodeSelector: map[string]string{controlPlaneRole: ""},
				Tolerations:  tolerations(s.Cluster),
				TopologySpreadConstraints: []corev1.TopologySpreadConstraint{{
					MaxSkew: 1, TopologyKey: corev1.LabelHostname, WhenUnsatisfiable: corev1.ScheduleAnyway, LabelSelector: selector,
				}},
				SecurityContext: &corev1.PodSecurityContext{RunAsNonRoot: new(true), RunAsUser: new(nobody), RunAsGroup: new(nobody)},
				Volumes: []corev1.Volume{{Name: "program", VolumeSource: corev1.VolumeSource{
					HostPath: &corev1.HostPathVolumeSource{Path: s.Hosting.ProgramDir, Type: new(corev1.HostPathDirectory)},
				}}},
				Containers: []corev1.Container{{
					Name: "manager", Image: image.Slipway, ImagePullPolicy: corev1.PullNever,
					Command: []string{path.Join(programDir, "slipway"), "role", Role},
					// The Service "kubernetes" would go on naming a machine that the manager has just removed.
					Env: []corev1.EnvVar{
						{Name: "KUBERNETES_SERVICE_HOST", Value: s.Endpoint.Host},
						{Name: "KUBERNETES_SERVICE_PORT", Value: strconv.Itoa(int(s.Endpoint.Port))},
					},
					Ports:          []corev1.ContainerPort{{Name: "webhooks", ContainerPort: webhookPort}, {Name: "metrics", ContainerPort: metricsPort}},
					VolumeMounts:   []corev1.VolumeMount{{Name: "program", MountPath: programDir, ReadOnly: true}},
					StartupProbe:   probe("/healthz", 1, 180),
					LivenessProbe:  probe("/healthz", 20, 3),
					ReadinessProbe: probe("/readyz", 1, 10),
					// The API server learns a moment late that a pod has left the Service.
					Lifecycle: &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: 2}}},
					Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{
						corev1.ResourceCPU: resource.MustParse("100m"), corev1.ResourceMemory: resource.MustParse("128Mi"),
					}},
					SecurityContext:          unprivileged(),
					TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
				}},
			},
		},
	}}
}

func unprivileged() *corev1.SecurityContext {
	return &corev1.SecurityContext{
		AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true),
		Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
	}
}

// tolerations name the control plane's taints. Tolerating all would put a pod back on the node that is being drained.
func tolerations(cluster *v1alpha1.Cluster) []corev1.Toleration {
	all := []corev1.Toleration{{Key: controlPlaneRole, Operator: corev1.TolerationOpExists}}
	for _, taint := range cluster.Spec.ControlPlane.Taints {
		if toleration := (corev1.Toleration{Key: taint.Key, Operator: corev1.TolerationOpExists}); !slices.Contains(all, toleration) {
			all = append(all, toleration)
		}
	}
	return all
}

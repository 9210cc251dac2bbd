package components

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootdata"
	"slipway.dev/slipway/internal/controller/crd"
	"slipway.dev/slipway/internal/controller/tenancy"
	"slipway.dev/slipway/internal/image"
	"slipway.dev/slipway/internal/tenant/rights"
	"slipway.dev/slipway/internal/virtual"
	"slipway.dev/slipway/internal/virtual/objects"
)

// InstallVirtual makes a cluster a host of virtual clusters: two CRDs, and one controller with its rights.
// It installs no webhook and nothing of Cluster API's. It does not wait for the controller.
func InstallVirtual(ctx context.Context, c client.Client, host *virtual.Host) error {
	// A management cluster's CRDs are its manager's.
	if _, err := ReadRecord(ctx, c); errors.Is(err, ErrNotInstalled) {
		if err := crd.InstallVirtual(ctx, c); err != nil {
			return err
		}
	} else if err != nil {
		return err
	}
	if err := client.IgnoreAlreadyExists(c.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: Namespace}})); err != nil {
		return err
	}
	// The record says that all of it is there, so it comes last.
	return applyAll(ctx, c, append(virtualRights(), virtualDeployment(host), hostRecord(host)), func(string) {})
}

// RecordHost stores what a host has been given since its controller was installed.
func RecordHost(ctx context.Context, c client.Client, host *virtual.Host) error {
	return applyAll(ctx, c, []client.Object{hostRecord(host)}, func(string) {})
}

func hostRecord(host *virtual.Host) client.Object {
	return &corev1.ConfigMap{ObjectMeta: metaOf(virtual.ControllerName), Data: virtual.RecordData(host)}
}

func virtualRights() []client.Object {
	const name, readers = virtual.ControllerName, virtual.ControllerName + "-record"
	controller := []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: Namespace, Name: name}}
	everywhere, own := tenancy.Rules()
	agent, agentReads, agentPriorities := rights.HostRules()
	clusterRole := func(name string, rules []rbacv1.PolicyRule) client.Object {
		return &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: name}, Rules: rules}
	}
	return []client.Object{
		&corev1.ServiceAccount{ObjectMeta: metaOf(name)},
		clusterRole(name, everywhere),
		&rbacv1.ClusterRoleBinding{ObjectMeta: metav1.ObjectMeta{Name: name}, RoleRef: roleRef("ClusterRole", name), Subjects: controller},
		&rbacv1.Role{ObjectMeta: metaOf(name), Rules: own},
		&rbacv1.RoleBinding{ObjectMeta: metaOf(name), RoleRef: roleRef("Role", name), Subjects: controller},
		clusterRole(objects.AgentRole, agent), clusterRole(objects.AgentClusterRole, agentReads), clusterRole(objects.AgentPriorityRole, agentPriorities),

		// A command tells what kind of cluster it has reached by these two.
		&rbacv1.Role{ObjectMeta: metaOf(readers), Rules: []rbacv1.PolicyRule{named(verbs{"get"}.on(corev1.GroupName, "configmaps"), name, recordName)}},
		&rbacv1.RoleBinding{ObjectMeta: metaOf(readers), RoleRef: roleRef("Role", readers), Subjects: everyUser()},
		clusterRole(name+"-editor", []rbacv1.PolicyRule{
			manage.on(v1alpha1.GroupName, "clusters"), manage.on(corev1.GroupName, "secrets"), manage.on("coordination.k8s.io", "leases"),
			read.on(corev1.GroupName, "events", "pods", "pods/log", "services", "configmaps"),
			verbs{"get", "create"}.on(corev1.GroupName, "pods/exec", "pods/portforward"),
		}),
	}
}

func virtualDeployment(host *virtual.Host) *appsv1.Deployment {
	labels := map[string]string{"app.kubernetes.io/name": virtual.ControllerName}
	container := corev1.Container{
		Name: "controller", Command: []string{bootdata.SlipwayPath, "role", virtual.ControllerRole},
		Ports: []corev1.ContainerPort{{Name: "metrics", ContainerPort: tenancy.MetricsPort}},
		LivenessProbe: &corev1.Probe{
			ProbeHandler:  corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/healthz", Port: intstr.FromInt32(tenancy.ProbePort)}},
			PeriodSeconds: 20, TimeoutSeconds: 10, FailureThreshold: 6,
		},
		Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{
			corev1.ResourceCPU: resource.MustParse("20m"), corev1.ResourceMemory: resource.MustParse("64Mi"),
		}},
		SecurityContext:          unprivileged(),
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
	}
	if container.Image, container.ImagePullPolicy = objects.Image(host.Registry, image.Virtual); host.Registry != "" {
		container.ImagePullPolicy = corev1.PullAlways // A newer Slipway is pushed under the same tag.
	}
	return &appsv1.Deployment{ObjectMeta: metaOf(virtual.ControllerName), Spec: appsv1.DeploymentSpec{
		Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: labels, Annotations: map[string]string{"slipway.dev/release": host.Release}},
			Spec: corev1.PodSpec{
				ServiceAccountName: virtual.ControllerName,
				NodeSelector:       map[string]string{corev1.LabelOSStable: "linux"},
				Tolerations:        []corev1.Toleration{{Key: controlPlaneRole, Operator: corev1.TolerationOpExists}},
				SecurityContext: &corev1.PodSecurityContext{
					RunAsNonRoot: new(true), RunAsUser: new(nobody), RunAsGroup: new(nobody),
					SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
				},
				Containers: []corev1.Container{container},
			},
		},
	}}
}

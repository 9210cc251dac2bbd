package tenant

import (
	"errors"
	"fmt"
	"testing"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/internal/tenant/translate"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/must"
	"slipway.dev/slipway/internal/virtual"
)

func TestAgent(t *testing.T) {
	w := newWorld(t)
	first := w.start(t, nodeName)
	t.Run("Node", w.testNode)
	t.Run("Services", w.testServices)
	t.Run("a pod's life", w.testPod)
	t.Run("a removed host pod", w.testRemoval)
	t.Run("refusals", w.testRefusals)
	t.Run("NetworkPolicies", w.testNetworkPolicies)
	t.Run("claims", w.testClaims)
	t.Run("optional kinds", w.testOptionalKinds)
	t.Run("kubelet API", func(t *testing.T) { w.testKubeletAPI(t, first) })
	t.Run("an agent that does not lead", w.testFollower)
	t.Run("idle", w.testIdle)
	t.Run("restart", func(t *testing.T) { w.testRestart(t, first) })
	t.Run("another cluster", func(t *testing.T) {
		if err := watchIdentity(t.Context(), kubernetes.NewForConfigOrDie(w.tenantConfig), "earlier"); !errors.Is(err, errReplaced) {
			t.Errorf("got %v, want %v", err, errReplaced)
		}
	})
}

var token = corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{
	Sources: []corev1.VolumeProjection{{ServiceAccountToken: &corev1.ServiceAccountTokenProjection{Path: "token"}}},
}}

func (w *world) tokens(pod *corev1.Pod) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: named(hostNamespace, w.TokensName(pod.Namespace, pod.Name))}
}

func onlyValue(secret *corev1.Secret) string {
	for _, value := range secret.Data {
		return string(value)
	}
	return ""
}

func (w *world) testNode(t *testing.T) {
	node, onHost := &corev1.Node{ObjectMeta: named("", nodeName)}, &corev1.Node{ObjectMeta: named("", nodeName)}
	is := func(ready corev1.ConditionStatus, cordoned bool) func() error {
		return func() error {
			return errors.Join(expect("Ready", node.Status.Conditions[0].Status, ready), expect("cordon", node.Spec.Unschedulable, cordoned))
		}
	}
	await(t, w.tenant, node, is(corev1.ConditionTrue, false))
	await(t, w.tenant, &coordinationv1.Lease{ObjectMeta: named(corev1.NamespaceNodeLease, nodeName)}, nil)

	edit(t, w.tenant, node, func() { node.Labels["mine"] = "yes" })
	edit(t, w.host, onHost, func() { onHost.Spec.Unschedulable = true })
	editStatus(t, w.host, onHost, func() { onHost.Status.Conditions[0].Status = corev1.ConditionFalse })
	await(t, w.tenant, node, is(corev1.ConditionFalse, true))
	edit(t, w.host, onHost, func() { onHost.Spec.Unschedulable = false })
	editStatus(t, w.host, onHost, func() { onHost.Status.Conditions[0].Status = corev1.ConditionTrue })
	await(t, w.tenant, node, is(corev1.ConditionTrue, false))
	must.Succeed(t, expect("labels", fmt.Sprint(node.Labels), "map[kubernetes.io/hostname:n1 mine:yes slipway.dev/group:agents]"))

	// So kube-controller-manager marks a Node that it has not heard from.
	editStatus(t, w.tenant, node, func() { node.Status.Conditions[0].Status = corev1.ConditionUnknown })
	await(t, w.tenant, node, is(corev1.ConditionTrue, false))
	must.Succeed(t, w.tenant.Delete(t.Context(), node))
	await(t, w.tenant, node, is(corev1.ConditionTrue, false))
}

func (w *world) testServices(t *testing.T) {
	namespace := w.namespace(t, "services")
	dns := &corev1.Service{ObjectMeta: named(metav1.NamespaceSystem, "kube-dns")}
	await(t, w.tenant, dns, nil)
	w.awaitEvent(t, dns, "ClusterIPChanged", "not free on the host")

	landlords, free, taken := service(hostNamespace, "landlord", "10.96.0.20"), service(namespace, "free", "10.96.0.21"), service(namespace, "taken", "10.96.0.20")
	for _, s := range []*corev1.Service{landlords, taken} {
		s.Spec.Type, s.Spec.Ports[0].NodePort, s.Spec.ExternalTrafficPolicy = corev1.ServiceTypeLoadBalancer, 30020, corev1.ServiceExternalTrafficPolicyLocal
	}
	create(t, w.host, landlords)
	create(t, w.tenant, free, taken)
	uid := taken.UID

	onHost := &corev1.Service{ObjectMeta: w.onHost(free)}
	await(t, w.host, onHost, func() error { return expect("address", onHost.Spec.ClusterIP, "10.96.0.21") })
	edit(t, w.tenant, free, func() { free.Spec.Type, free.Spec.Ports[0].NodePort = corev1.ServiceTypeNodePort, 30021 })
	await(t, w.host, onHost, func() error { return expect("node port", onHost.Spec.Ports[0].NodePort, 30021) })
	edit(t, w.tenant, free, func() {
		free.Spec = corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: "example.test"}
	})
	awaitGone(t, w.host, onHost)

	onHost = &corev1.Service{ObjectMeta: w.onHost(taken)}
	editStatus(t, w.host, onHost, func() { onHost.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{Hostname: "lb.test"}} })
	await(t, w.tenant, taken, func() error {
		return errors.Join(
			expect("UID", taken.UID, uid),
			expect("address", taken.Spec.ClusterIP, onHost.Spec.ClusterIP),
			expect("node port", taken.Spec.Ports[0].NodePort, onHost.Spec.Ports[0].NodePort),
			expect("load balancers", len(taken.Status.LoadBalancer.Ingress), 1),
		)
	})
	edit(t, w.tenant, taken, func() { taken.Spec.Ports[0].NodePort = 30020 })
	await(t, w.tenant, taken, func() error { return expect("node port", taken.Spec.Ports[0].NodePort, onHost.Spec.Ports[0].NodePort) })
	must.Succeed(t, absent(t, w.host, &corev1.Service{ObjectMeta: named(hostNamespace, w.Name("default", "kubernetes"))}))

	manual, pod := service(namespace, "manual", ""), newPod(namespace, "db")
	manual.Spec.Selector = nil
	slice := &discoveryv1.EndpointSlice{
		ObjectMeta:  metav1.ObjectMeta{Namespace: namespace, Name: "manual", Labels: map[string]string{discoveryv1.LabelServiceName: "manual"}},
		AddressType: discoveryv1.AddressTypeIPv4,
		Endpoints:   []discoveryv1.Endpoint{{Addresses: []string{"10.244.9.9"}}, {Addresses: []string{"10.244.0.2"}}},
	}
	create(t, w.tenant, manual, slice, pod)
	w.run(t, pod, "10.244.0.2")
	sliceOnHost := &discoveryv1.EndpointSlice{ObjectMeta: w.onHost(slice)}
	await(t, w.host, sliceOnHost, func() error { return expect("endpoints", len(sliceOnHost.Endpoints), 1) })
	must.Succeed(t, expect("endpoint", sliceOnHost.Endpoints[0].Addresses[0], "10.244.0.2"))
	w.awaitEvent(t, manual, "Withheld", "10.244.9.9")
}

func (w *world) testPod(t *testing.T) {
	namespace := w.namespace(t, "life")
	settings := &corev1.ConfigMap{ObjectMeta: named(namespace, "settings"), Data: map[string]string{"colour": "red"}}
	unused := &corev1.Secret{ObjectMeta: named(namespace, "unused")}
	pod := newPod(namespace, "web.1", token,
		corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: "settings"}}},
		corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: "late"}},
		corev1.VolumeSource{DownwardAPI: &corev1.DownwardAPIVolumeSource{Items: []corev1.DownwardAPIVolumeFile{{Path: "labels", FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.labels"}}}}},
	)
	pod.Spec.ReadinessGates = []corev1.PodReadinessGate{{ConditionType: "example.test/gate"}}
	pod.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "ME", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.name"}}}}
	pod.Spec.Containers[0].Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1")}
	create(t, w.tenant, unused, settings, pod)
	onHost := w.run(t, pod, "10.244.0.3")

	dns := &corev1.Service{ObjectMeta: named(metav1.NamespaceSystem, "kube-dns")}
	await(t, w.tenant, dns, func() error { return expect("name server", onHost.Spec.DNSConfig.Nameservers[0], dns.Spec.ClusterIP) })
	tokens := w.tokens(pod)
	await(t, w.host, tokens, nil)
	review := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: onlyValue(tokens)}}
	create(t, w.tenant, review)
	must.Succeed(t, expect("the token's pod", fmt.Sprint(review.Status.User.Extra["authentication.kubernetes.io/pod-uid"]), "["+string(pod.UID)+"]"))

	ready := func(want corev1.ConditionStatus) func() error {
		return func() error { return expect("Ready", translate.Condition(&pod.Status, corev1.PodReady).Status, want) }
	}
	await(t, w.tenant, pod, ready(corev1.ConditionFalse))
	editStatus(t, w.tenant, pod, func() {
		pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: "example.test/gate", Status: corev1.ConditionTrue})
	})
	await(t, w.tenant, pod, ready(corev1.ConditionTrue))
	await(t, w.host, onHost, func() error {
		gate := translate.Condition(&onHost.Status, translate.GatesCondition)
		return expect("the gate is open", gate != nil && gate.Status == corev1.ConditionTrue, true)
	})

	late := &corev1.Secret{ObjectMeta: named(namespace, "late")}
	create(t, w.host, &corev1.Event{
		ObjectMeta: named(hostNamespace, "mount"), Reason: "FailedMount", Message: fmt.Sprintf("secret %q not found", w.onHost(late).Name),
		InvolvedObject: corev1.ObjectReference{Kind: "Pod", Namespace: hostNamespace, Name: onHost.Name, UID: onHost.UID},
	})
	w.awaitEvent(t, pod, "FailedMount", `secret "late" not found`)
	create(t, w.tenant, late)
	lateOnHost, settingsOnHost := &corev1.Secret{ObjectMeta: w.onHost(late)}, &corev1.ConfigMap{ObjectMeta: w.onHost(settings)}
	await(t, w.host, lateOnHost, nil)
	must.Succeed(t, absent(t, w.host, &corev1.Secret{ObjectMeta: w.onHost(unused)}))
	edit(t, w.tenant, settings, func() { settings.Data["colour"] = "blue" })
	await(t, w.host, settingsOnHost, func() error { return expect("colour", settingsOnHost.Data["colour"], "blue") })

	edit(t, w.tenant, pod, func() { pod.Spec.Containers[0].Image, pod.Labels = "app:2", map[string]string{"tier": "front"} })
	editPart(t, w.tenant, pod, "ephemeralcontainers", func() {
		pod.Spec.EphemeralContainers = []corev1.EphemeralContainer{
			{EphemeralContainerCommon: corev1.EphemeralContainerCommon{Name: "refused", Image: "debug", SecurityContext: &corev1.SecurityContext{
				Capabilities: &corev1.Capabilities{Add: []corev1.Capability{"SYS_PTRACE"}},
			}}},
			{EphemeralContainerCommon: corev1.EphemeralContainerCommon{Name: "debug", Image: "debug"}},
		}
	})
	editStatus(t, w.host, onHost, func() { onHost.Status.ContainerStatuses[0].Resources = &onHost.Spec.Containers[0].Resources })
	await(t, w.tenant, pod, func() error {
		return expect("resources are reported", pod.Status.ContainerStatuses[0].Resources != nil, true)
	})
	editPart(t, w.tenant, pod, "resize", func() { pod.Spec.Containers[0].Resources.Requests[corev1.ResourceCPU] = resource.MustParse("2") })
	await(t, w.host, onHost, func() error {
		return errors.Join(
			expect("image", onHost.Spec.Containers[0].Image, "app:2"),
			expect("CPUs", onHost.Spec.Containers[0].Resources.Requests.Cpu().Value(), 2),
			expect("ephemeral containers", len(onHost.Spec.EphemeralContainers), 1),
			contains("annotations", fmt.Sprint(onHost.Annotations), `tier="front"`),
		)
	})
	must.Succeed(t, expect("ephemeral container", onHost.Spec.EphemeralContainers[0].Name, "debug"))
	w.awaitEvent(t, pod, translate.ReasonPodSecurity, "SYS_PTRACE")

	must.Succeed(t, w.tenant.Delete(t.Context(), pod, client.GracePeriodSeconds(17)))
	await(t, w.host, onHost, func() error { return expect("deleting", onHost.DeletionTimestamp != nil, true) })
	must.Succeed(t, expect("grace", *onHost.DeletionGracePeriodSeconds, 17))
	await(t, w.tenant, pod, nil)
	must.Succeed(t, w.host.Delete(t.Context(), onHost, client.GracePeriodSeconds(0)))
	awaitGone(t, w.tenant, pod)
	awaitGone(t, w.host, tokens, lateOnHost, settingsOnHost)
}

func (w *world) testRemoval(t *testing.T) {
	pod := newPod(w.namespace(t, "removal"), "web", token)
	create(t, w.tenant, pod)
	onHost := w.run(t, pod, "10.244.0.4")
	must.Succeed(t, w.host.Delete(t.Context(), onHost, client.GracePeriodSeconds(0)))
	await(t, w.tenant, pod, func() error { return expect("phase", pod.Status.Phase, corev1.PodFailed) })
	w.awaitEvent(t, pod, translate.ReasonRemoved, "evicted or deleted")
	awaitGone(t, w.host, w.tokens(pod), onHost)
}

func (w *world) testRefusals(t *testing.T) {
	namespace := w.namespace(t, "refusals")
	waits := func(pod *corev1.Pod, reason, text string) {
		t.Helper()
		await(t, w.tenant, pod, func() error {
			return errors.Join(expect("phase", pod.Status.Phase, corev1.PodPending), expect("reason", pod.Status.Reason, reason), contains("message", pod.Status.Message, text))
		})
		w.awaitEvent(t, pod, reason, text)
	}
	greedy := newPod(namespace, "greedy", corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/data"}})
	create(t, w.tenant, greedy)
	waits(greedy, translate.ReasonPodSecurity, "privileged")
	must.Succeed(t, absent(t, w.host, &corev1.Pod{ObjectMeta: w.onHost(greedy)}))

	none := corev1.ResourceList{corev1.ResourcePods: resource.MustParse("0")}
	quota := &corev1.ResourceQuota{ObjectMeta: named(hostNamespace, "full"), Spec: corev1.ResourceQuotaSpec{Hard: none}}
	create(t, w.host, quota)
	editStatus(t, w.host, quota, func() { quota.Status = corev1.ResourceQuotaStatus{Hard: none, Used: none} })
	testkit.Eventually(t, patience, func() error {
		return contains("the quota's verdict", fmt.Sprint(w.host.Create(t.Context(), newPod(hostNamespace, "probe"), client.DryRunAll)), "exceeded")
	})
	pod := newPod(namespace, "web")
	create(t, w.tenant, pod)
	waits(pod, translate.ReasonHostRefused, `pods "web" is forbidden: exceeded quota`)
	must.Succeed(t, w.host.Delete(t.Context(), quota))

	onHost := &corev1.Pod{ObjectMeta: w.onHost(pod)}
	editStatus(t, w.host, onHost, func() {
		onHost.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Message: "1 Insufficient cpu"}}
	})
	waits(pod, translate.ReasonUnschedulable, "Insufficient cpu")
	w.run(t, pod, "10.244.0.5")
	must.Succeed(t, expect("reason", pod.Status.Reason, ""))
}

func (w *world) testNetworkPolicies(t *testing.T) {
	namespace := w.namespace(t, "policies")
	pod := newPod(namespace, "web")
	create(t, w.tenant, pod)
	podOnHost := &corev1.Pod{ObjectMeta: w.onHost(pod)}
	labelled := func(ingress string) func() error {
		return func() error {
			return errors.Join(expect("ingress", podOnHost.Labels[virtual.IngressLabel], ingress), expect("egress", podOnHost.Labels[virtual.EgressLabel], virtual.Open))
		}
	}
	await(t, w.host, podOnHost, labelled(virtual.Open))

	friends := map[string]string{"friend": "yes"}
	policy := &networkingv1.NetworkPolicy{ObjectMeta: named(namespace, "friends"), Spec: networkingv1.NetworkPolicySpec{Ingress: []networkingv1.NetworkPolicyIngressRule{
		{From: []networkingv1.NetworkPolicyPeer{{NamespaceSelector: &metav1.LabelSelector{MatchLabels: friends}}}},
		{From: []networkingv1.NetworkPolicyPeer{{IPBlock: &networkingv1.IPBlock{CIDR: "10.0.0.0/8"}}}},
	}}}
	create(t, w.tenant, policy)
	await(t, w.host, podOnHost, labelled(virtual.Guarded))
	onHost := &networkingv1.NetworkPolicy{ObjectMeta: w.onHost(policy)}
	await(t, w.host, onHost, func() error { return expect("rules", len(onHost.Spec.Ingress), 1) })
	friend := &corev1.Namespace{ObjectMeta: named("", namespace)}
	edit(t, w.tenant, friend, func() { friend.Labels = friends })
	await(t, w.host, onHost, func() error { return expect("rules", len(onHost.Spec.Ingress), 2) })

	must.Succeed(t, w.tenant.Delete(t.Context(), policy))
	awaitGone(t, w.host, onHost)
	await(t, w.host, podOnHost, labelled(virtual.Open))
}

func (w *world) testClaims(t *testing.T) {
	namespace := w.namespace(t, "claims")
	create(t, w.host, &storagev1.StorageClass{
		ObjectMeta:  metav1.ObjectMeta{Name: "local", Annotations: map[string]string{"storageclass.kubernetes.io/is-default-class": "true"}},
		Provisioner: "example.test/local", AllowVolumeExpansion: new(true),
	})
	for _, name := range []string{"local", translate.DefaultClass} {
		class := &storagev1.StorageClass{ObjectMeta: named("", name)}
		await(t, w.tenant, class, func() error { return expect("expansion", *class.AllowVolumeExpansion, true) })
	}

	size := func(text string) corev1.ResourceList {
		return corev1.ResourceList{corev1.ResourceStorage: resource.MustParse(text)}
	}
	modes := []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: named(namespace, "data"), Spec: corev1.PersistentVolumeClaimSpec{
		AccessModes: modes, Resources: corev1.VolumeResourceRequirements{Requests: size("1Gi")},
	}}
	pod := newPod(namespace, "db", corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"}})
	create(t, w.tenant, claim, pod)
	await(t, w.tenant, pod, func() error { return expect("reason", pod.Status.Reason, translate.ReasonWaiting) })
	edit(t, w.tenant, claim, func() { metav1.SetMetaDataAnnotation(&claim.ObjectMeta, virtual.SelectedNodeAnnotation, nodeName) })

	onHost := &corev1.PersistentVolumeClaim{ObjectMeta: w.onHost(claim)}
	await(t, w.host, onHost, func() error { return expect("node", onHost.Annotations[virtual.SelectedNodeAnnotation], nodeName) })
	create(t, w.host, &corev1.PersistentVolume{ObjectMeta: named("", "disk"), Spec: corev1.PersistentVolumeSpec{
		Capacity: size("1Gi"), AccessModes: modes, PersistentVolumeSource: corev1.PersistentVolumeSource{Local: &corev1.LocalVolumeSource{Path: "/disk"}},
		NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchExpressions: []corev1.NodeSelectorRequirement{{Key: "rack", Operator: corev1.NodeSelectorOpIn, Values: []string{"7"}}},
		}}}},
	}})
	edit(t, w.host, onHost, func() { onHost.Spec.VolumeName = "disk" })
	editStatus(t, w.host, onHost, func() { onHost.Status.Phase, onHost.Status.Capacity = corev1.ClaimBound, size("1Gi") })
	await(t, w.tenant, claim, func() error { return expect("phase", claim.Status.Phase, corev1.ClaimBound) })
	volume := &corev1.PersistentVolume{ObjectMeta: named("", claim.Spec.VolumeName)}
	await(t, w.tenant, volume, func() error { return contains("affinity", volume.Spec.NodeAffinity.String(), "Values:[n1]") })
	await(t, w.host, &corev1.Pod{ObjectMeta: w.onHost(pod)}, nil)

	edit(t, w.tenant, claim, func() { claim.Spec.Resources.Requests = size("2Gi") })
	await(t, w.host, onHost, func() error { return expect("request", onHost.Spec.Resources.Requests.Storage().String(), "2Gi") })
	editStatus(t, w.host, onHost, func() { onHost.Status.Capacity = size("2Gi") })
	await(t, w.tenant, claim, func() error { return expect("capacity", claim.Status.Capacity.Storage().String(), "2Gi") })

	must.Succeed(t, w.tenant.Delete(t.Context(), pod))
	must.Succeed(t, w.tenant.Delete(t.Context(), claim))
	awaitGone(t, w.tenant, claim, volume)
	await(t, w.host, onHost, func() error { return expect("deleting", onHost.DeletionTimestamp != nil, true) })
}

func (w *world) testOptionalKinds(t *testing.T) {
	namespace := w.namespace(t, "optional")
	class := &schedulingv1.PriorityClass{ObjectMeta: named("", "urgent"), Value: 1000}
	certificate := &corev1.Secret{ObjectMeta: named(namespace, "certificate")}
	ingress := &networkingv1.Ingress{ObjectMeta: named(namespace, "web"), Spec: networkingv1.IngressSpec{
		TLS:            []networkingv1.IngressTLS{{SecretName: certificate.Name}},
		DefaultBackend: &networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{Name: "web", Port: networkingv1.ServiceBackendPort{Number: 80}}},
	}}
	budget := &policyv1.PodDisruptionBudget{ObjectMeta: named(namespace, "web"), Spec: policyv1.PodDisruptionBudgetSpec{
		Selector: &metav1.LabelSelector{}, MaxUnavailable: new(intstr.FromInt32(2)),
	}}
	create(t, w.tenant, class, certificate, ingress, budget)

	await(t, w.host, &corev1.Secret{ObjectMeta: w.onHost(certificate)}, nil)
	ingressOnHost := &networkingv1.Ingress{ObjectMeta: w.onHost(ingress)}
	editStatus(t, w.host, ingressOnHost, func() {
		ingressOnHost.Status.LoadBalancer.Ingress = []networkingv1.IngressLoadBalancerIngress{{Hostname: "lb.test"}}
	})
	await(t, w.tenant, ingress, func() error { return expect("load balancers", len(ingress.Status.LoadBalancer.Ingress), 1) })

	editStatus(t, w.tenant, budget, func() { budget.Status.ExpectedPods, budget.Status.DesiredHealthy = 5, 3 })
	budgetOnHost := &policyv1.PodDisruptionBudget{ObjectMeta: w.onHost(budget)}
	await(t, w.host, budgetOnHost, func() error { return expect("minAvailable", budgetOnHost.Spec.MinAvailable.IntValue(), 3) })

	pod := newPod(namespace, "web")
	pod.Spec.PriorityClassName = class.Name
	create(t, w.tenant, pod)
	onHost := &corev1.Pod{ObjectMeta: w.onHost(pod)}
	await(t, w.host, onHost, func() error {
		return errors.Join(expect("priority", *onHost.Spec.Priority, 1000), expect("preemption", *onHost.Spec.PreemptionPolicy, corev1.PreemptNever))
	})
	must.Succeed(t, w.tenant.Delete(t.Context(), class))
	awaitGone(t, w.host, &schedulingv1.PriorityClass{ObjectMeta: named("", w.Name("", class.Name))})
}

func (w *world) testFollower(t *testing.T) {
	create(t, w.host, &corev1.Node{ObjectMeta: named("", "n2")})
	follower := w.start(t, "n2")
	pod := newPod(w.namespace(t, "follower"), "web", token)
	pod.Spec.NodeName = "n2"
	create(t, w.tenant, pod)
	onHost := &corev1.Pod{ObjectMeta: w.onHost(pod)}
	await(t, w.host, onHost, func() error { return contains("affinity", onHost.Spec.Affinity.String(), "Values:[n2]") })

	// The leader clears up after a node that has no agent any more.
	must.Succeed(t, follower.stop())
	lease := w.lease()
	await(t, w.host, lease, nil)
	must.Succeed(t, expect("leader", *lease.Spec.HolderIdentity, nodeName))
	must.Succeed(t, w.tenant.Delete(t.Context(), pod, client.GracePeriodSeconds(0)))
	awaitGone(t, w.host, onHost, w.tokens(pod))
}

func (w *world) lease() *coordinationv1.Lease {
	return &coordinationv1.Lease{ObjectMeta: named(hostNamespace, "agents-"+translate.Hash(w.ID))}
}

// testIdle uses the leader's renewals as its clock.
func (w *world) testIdle(t *testing.T) {
	lease := w.lease()
	renewal := func() {
		last := lease.ResourceVersion
		await(t, w.host, lease, func() error { return expect("renewed", lease.ResourceVersion != last, true) })
	}
	renewal()
	testkit.Eventually(t, patience, func() error {
		renewal()
		before := w.writes.Load()
		renewal()
		return expect("writes", w.writes.Load()-before, 0)
	})
}

func (w *world) testRestart(t *testing.T, first running) {
	namespace := w.namespace(t, "restart")
	kept, asleep, orphan := newPod(namespace, "kept", token), newPod(namespace, "asleep"), newPod(namespace, "orphan", token)
	replaced := service(namespace, "replaced", "")
	create(t, w.tenant, kept, asleep, orphan, replaced)
	keptOnHost, asleepOnHost := w.run(t, kept, "10.244.0.6"), w.run(t, asleep, "10.244.0.7")
	orphanOnHost, replacedOnHost := &corev1.Pod{ObjectMeta: w.onHost(orphan)}, &corev1.Service{ObjectMeta: w.onHost(replaced)}
	await(t, w.host, orphanOnHost, nil)
	await(t, w.host, replacedOnHost, nil)

	must.Succeed(t, first.stop())
	lease := w.lease()
	await(t, w.host, lease, nil)
	must.Succeed(t, errors.Join(expect("holder", *lease.Spec.HolderIdentity, ""), expect("tenant", lease.Labels[virtual.TenantLabel], w.ID)))

	// These look like orphans but for one label each.
	var others []client.Object
	for key, value := range map[string]string{virtual.TenantLabel: "two", virtual.RoleLabel: virtual.RoleServer} {
		other := w.Secret(&corev1.Secret{ObjectMeta: named(namespace, value)})
		other.Labels[key] = value
		others = append(others, other)
	}
	create(t, w.host, others...)
	must.Succeed(t, w.host.Delete(t.Context(), asleepOnHost, client.GracePeriodSeconds(0)))
	must.Succeed(t, w.tenant.Delete(t.Context(), orphan, client.GracePeriodSeconds(0)))
	must.Succeed(t, w.tenant.Delete(t.Context(), replaced))
	replaced = service(namespace, "replaced", "")
	// As an agent leaves a Service if it dies while it changes the address.
	moving := &corev1.Service{ObjectMeta: named(namespace, "moving"), Spec: corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: "moving.invalid"}}
	moving.Annotations = map[string]string{"tenant.slipway.dev/moving": `{"clusterIP":"10.96.0.30","ports":[{"port":80}]}`}
	create(t, w.tenant, replaced, moving)
	tokens := w.tokens(kept)
	edit(t, w.host, tokens, func() { tokens.Annotations[translate.RefreshAnnotation] = time.Now().Format(time.RFC3339) })
	old, uid := onlyValue(tokens), keptOnHost.UID

	second := w.start(t, nodeName)
	node := &corev1.Node{ObjectMeta: named("", nodeName)}
	await(t, w.tenant, node, func() error {
		return expect("kubelet", fmt.Sprint(node.Status.Addresses[0].Address, ":", node.Status.DaemonEndpoints.KubeletEndpoint.Port), second.kubelet)
	})
	await(t, w.host, tokens, func() error { return expect("the token is new", onlyValue(tokens) != old, true) })
	w.run(t, asleep, "10.244.0.8")
	awaitGone(t, w.host, orphanOnHost, w.tokens(orphan))
	await(t, w.host, replacedOnHost, func() error {
		return expect("the copy is the new one's", translate.StandsFor(replacedOnHost, replaced), true)
	})
	await(t, w.tenant, moving, func() error { return expect("address", moving.Spec.ClusterIP, "10.96.0.30") })
	await(t, w.host, keptOnHost, func() error { return expect("UID", keptOnHost.UID, uid) })
	for _, other := range others {
		await(t, w.host, other, nil)
	}
}

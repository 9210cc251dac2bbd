package render

import (
	"errors"
	"net"
	"net/netip"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/kubeadmpatch"
	"slipway.dev/slipway/internal/pins"
	"slipway.dev/slipway/internal/spec"
)

// RenewalDays is how long before its certificates expire that a machine is replaced.
const RenewalDays = 30

func controlPlane(cluster *v1alpha1.Cluster, pin pins.Pin) (ControlPlane, error) {
	cp := cluster.Spec.ControlPlane
	nodes := cp.NodeGroup
	nodes.Taints = ControlPlaneTaints(cluster)

	files, err := nodeFiles(cluster, nodes, etcdServices(cluster)...)
	if err != nil {
		return ControlPlane{}, err
	}
	addProbePatches(files, cluster)
	kubeadm, err := controlPlaneKubeadm(cluster, files)
	if err != nil {
		return ControlPlane{}, err
	}
	group, kubeadm := blueprint{
		cluster: cluster, name: v1alpha1.ControlPlaneGroup, group: nodes, pin: pin, kubeadm: kubeadm, files: files,
	}.finish()

	meta := groupMeta(cluster, group.Name, GroupName(cluster.Name, group.Name))
	// Slipway keeps these two itself, from images that each node already holds.
	meta.Annotations = map[string]string{
		controlplanev1.SkipCoreDNSAnnotation:   "",
		controlplanev1.SkipKubeProxyAnnotation: "",
	}
	return ControlPlane{Group: group, KubeadmControlPlane: &controlplanev1.KubeadmControlPlane{
		TypeMeta:   typeMeta(controlplanev1.GroupVersion, "KubeadmControlPlane"),
		ObjectMeta: meta,
		Spec: controlplanev1.KubeadmControlPlaneSpec{
			Replicas:          cp.Count,
			Version:           "v" + pin.Version.String(),
			KubeadmConfigSpec: kubeadm,
			MachineTemplate: controlplanev1.KubeadmControlPlaneMachineTemplate{
				ObjectMeta: clusterv1.ObjectMeta{Labels: group.Labels},
				Spec: controlplanev1.KubeadmControlPlaneMachineTemplateSpec{
					InfrastructureRef: group.templateRef(),
					Taints:            group.Taints,
					Deletion: controlplanev1.KubeadmControlPlaneMachineTemplateDeletionSpec{
						NodeDrainTimeoutSeconds: seconds(cp.Rollout.DrainTimeout),
					},
				},
			},
			Rollout: controlplanev1.KubeadmControlPlaneRolloutSpec{
				Before: controlplanev1.KubeadmControlPlaneRolloutBeforeSpec{CertificatesExpiryDays: RenewalDays},
				Strategy: controlplanev1.KubeadmControlPlaneRolloutStrategy{
					Type:          controlplanev1.RollingUpdateStrategyType,
					RollingUpdate: controlplanev1.KubeadmControlPlaneRolloutStrategyRollingUpdate{MaxSurge: cp.Rollout.MaxSurge},
				},
			},
		},
	}}, nil
}

// ControlPlaneTaints returns the spec's taints, and the one that keeps
// ordinary pods away if the control plane is not schedulable.
func ControlPlaneTaints(cluster *v1alpha1.Cluster) []v1alpha1.Taint {
	cp := cluster.Spec.ControlPlane
	schedulable := !slices.ContainsFunc(cluster.Spec.Workers, func(g v1alpha1.WorkerGroup) bool {
		return *g.Count > 0 || g.Autoscaling != nil
	})
	if cp.Schedulable != nil {
		schedulable = *cp.Schedulable
	}
	keepAway := v1alpha1.Taint{Key: spec.ControlPlaneTaint, Effect: corev1.TaintEffectNoSchedule}
	if schedulable || slices.ContainsFunc(cp.Taints, func(t v1alpha1.Taint) bool {
		return t.Key == keepAway.Key && t.Effect == keepAway.Effect
	}) {
		return cp.Taints
	}
	return append(slices.Clone(cp.Taints), keepAway)
}

// controlPlaneKubeadm returns kubeadm's configuration, and adds the files that it names.
func controlPlaneKubeadm(cluster *v1alpha1.Cluster, files files) (bootstrapv1.KubeadmConfigSpec, error) {
	cp := cluster.Spec.ControlPlane
	gates := featureGateArgs(cluster.Spec.FeatureGates)
	nodeRange := args{"node-cidr-mask-size": strconv.Itoa(int(cluster.Spec.Network.NodePrefixLength))}
	// At its default of 20 requests a second, a new leader spends five seconds on its controllers' tokens.
	prompt := args{"kube-api-qps": "100", "kube-api-burst": "200", "leader-elect-retry-period": "1s"}
	config := bootstrapv1.KubeadmConfigSpec{
		ClusterConfiguration: bootstrapv1.ClusterConfiguration{
			APIServer:         apiServer(cluster, files),
			ControllerManager: bootstrapv1.ControllerManager{ExtraArgs: mergeArgs(gates, nodeRange, prompt, cp.ControllerManager.ExtraArgs)},
			Scheduler:         bootstrapv1.Scheduler{ExtraArgs: mergeArgs(gates, cp.Scheduler.ExtraArgs)},
			Etcd:              kubeadmEtcd(cluster),
		},
		InitConfiguration: bootstrapv1.InitConfiguration{
			NodeRegistration: nodeRegistration(cluster),
			SkipPhases:       append(skippedPreflight(cluster), "addon/coredns", "addon/kube-proxy"),
			Patches:          bootstrapv1.Patches{Directory: patchDir},
		},
		JoinConfiguration: joinConfiguration(cluster),
	}

	bindToVirtualIP(cluster, &config)
	patches := patchesFor(cluster, cp.NodeGroup)
	if err := kubeadmpatch.Apply(v1alpha1.PatchClusterConfiguration, &config.ClusterConfiguration, patches); err != nil {
		return config, err
	}
	if cluster.Spec.Etcd != nil && config.ClusterConfiguration.Etcd.Local.IsDefined() {
		return config, errors.New("a kubeadm patch sets etcd.local, which a cluster with spec.etcd does not have; remove one of them")
	}
	if err := kubeadmpatch.Apply(v1alpha1.PatchInitConfiguration, &config.InitConfiguration, patches); err != nil {
		return config, err
	}
	if err := kubeadmpatch.Apply(v1alpha1.PatchJoinConfiguration, &config.JoinConfiguration, patches); err != nil {
		return config, err
	}
	// Cluster API requires the two to agree, and a user patches only one.
	initTimeouts, joinTimeouts := &config.InitConfiguration.Timeouts, &config.JoinConfiguration.Timeouts
	if initTimeouts.ControlPlaneComponentHealthCheckSeconds == nil {
		initTimeouts.ControlPlaneComponentHealthCheckSeconds = joinTimeouts.ControlPlaneComponentHealthCheckSeconds
	}
	joinTimeouts.ControlPlaneComponentHealthCheckSeconds = initTimeouts.ControlPlaneComponentHealthCheckSeconds
	return config, nil
}

// certSANs returns the names by which users reach the API. kubeadm adds the nodes' own endpoint.
func certSANs(cp v1alpha1.ControlPlane) []string {
	names := append([]string{"127.0.0.1", "localhost"}, cp.CertSANs...)
	if host, _, err := net.SplitHostPort(cp.Endpoint); err == nil {
		if addr, err := netip.ParseAddr(host); err != nil || !addr.IsUnspecified() {
			names = append(names, host)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// addProbePatches has kubelet ask each second whether a component has started.
// kubeadm's own probes first ask after ten, and every control-plane rollout
// waits for the answer. The time allowed stays the same.
func addProbePatches(files files, cluster *v1alpha1.Cluster) {
	components := []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler"}
	if cluster.Spec.Etcd == nil {
		components = append(components, "etcd")
	}
	const probe = "/spec/containers/0/startupProbe/"
	for _, component := range components {
		files.addJSON(patchDir+"/"+component+"+json.json", []patchOperation[int]{
			{Op: "add", Path: probe + "initialDelaySeconds", Value: 0},
			{Op: "add", Path: probe + "periodSeconds", Value: 1},
			{Op: "add", Path: probe + "failureThreshold", Value: 250},
		})
	}
}

type patchOperation[T any] struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value T      `json:"value"`
}

package render

import (
	"fmt"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/kubeadmpatch"
	"slipway.dev/slipway/internal/pins"
)

// cluster-autoscaler reads these to size a group that has no machine to look at.
const capacityAnnotationPrefix = "capacity.cluster-autoscaler.kubernetes.io/"

func workers(cluster *v1alpha1.Cluster, wanted v1alpha1.WorkerGroup, pin pins.Pin) (Workers, error) {
	files, err := nodeFiles(cluster, wanted.NodeGroup)
	if err != nil {
		return Workers{}, err
	}
	kubeadm := bootstrapv1.KubeadmConfigSpec{JoinConfiguration: joinConfiguration(cluster)}
	patches := patchesFor(cluster, wanted.NodeGroup)
	if err := kubeadmpatch.Apply(v1alpha1.PatchJoinConfiguration, &kubeadm.JoinConfiguration, patches); err != nil {
		return Workers{}, err
	}
	// A cluster-wide patch may tune how control planes join; here it would make this machine one.
	kubeadm.JoinConfiguration.ControlPlane = nil
	group, kubeadm := blueprint{
		cluster: cluster, name: wanted.Name, group: wanted.NodeGroup, pin: pin, kubeadm: kubeadm, files: files,
	}.finish()

	bootstrap := &bootstrapv1.KubeadmConfigTemplate{
		TypeMeta:   typeMeta(bootstrapv1.GroupVersion, "KubeadmConfigTemplate"),
		ObjectMeta: groupMeta(cluster, group.Name, group.Template.Name),
		Spec:       bootstrapv1.KubeadmConfigTemplateSpec{Template: bootstrapv1.KubeadmConfigTemplateResource{Spec: kubeadm}},
	}
	meta := groupMeta(cluster, group.Name, GroupName(cluster.Name, group.Name))
	meta.Annotations = deploymentAnnotations(wanted)
	return Workers{Group: group, Bootstrap: bootstrap, Deployment: &clusterv1.MachineDeployment{
		TypeMeta:   typeMeta(clusterv1.GroupVersion, "MachineDeployment"),
		ObjectMeta: meta,
		Spec: clusterv1.MachineDeploymentSpec{
			ClusterName:   cluster.Name,
			Replicas:      wanted.Count,
			Selector:      metav1.LabelSelector{MatchLabels: groupLabels(cluster, group.Name)},
			MachineNaming: clusterv1.MachineNamingSpec{Template: meta.Name + "-{{ .random }}"},
			Rollout: clusterv1.MachineDeploymentRolloutSpec{Strategy: clusterv1.MachineDeploymentRolloutStrategy{
				Type: clusterv1.RollingUpdateMachineDeploymentStrategyType,
				RollingUpdate: clusterv1.MachineDeploymentRolloutStrategyRollingUpdate{
					MaxSurge:       wanted.Rollout.MaxSurge,
					MaxUnavailable: wanted.Rollout.MaxUnavailable,
				},
			}},
			Template: clusterv1.MachineTemplateSpec{
				ObjectMeta: clusterv1.ObjectMeta{Labels: group.Labels},
				Spec: clusterv1.MachineSpec{
					ClusterName:       cluster.Name,
					Version:           "v" + pin.Version.String(),
					InfrastructureRef: group.templateRef(),
					Bootstrap: clusterv1.Bootstrap{ConfigRef: clusterv1.ContractVersionedObjectReference{
						APIGroup: bootstrapv1.GroupVersion.Group, Kind: bootstrap.Kind, Name: bootstrap.Name,
					}},
					Taints:   group.Taints,
					Deletion: clusterv1.MachineDeletionSpec{NodeDrainTimeoutSeconds: seconds(wanted.Rollout.DrainTimeout)},
				},
			},
		},
	}}, nil
}

func deploymentAnnotations(group v1alpha1.WorkerGroup) map[string]string {
	annotations := map[string]string{}
	if group.KubernetesVersion != "" {
		// These would keep a group that lags on purpose from growing or healing.
		annotations[clusterv1.MachineSetSkipPreflightChecksAnnotation] = fmt.Sprintf("%s,%s",
			clusterv1.MachineSetPreflightCheckKubeadmVersionSkew, clusterv1.MachineSetPreflightCheckControlPlaneVersionSkew)
	}
	if bounds := group.Autoscaling; bounds != nil {
		annotations[clusterv1.AutoscalerMinSizeAnnotation] = strconv.Itoa(int(bounds.MinCount))
		annotations[clusterv1.AutoscalerMaxSizeAnnotation] = strconv.Itoa(int(bounds.MaxCount))
		annotations[capacityAnnotationPrefix+"cpu"] = strconv.Itoa(int(group.Machine.CPUs))
		annotations[capacityAnnotationPrefix+"memory"] = group.Machine.Memory.String()
	}
	return annotations
}

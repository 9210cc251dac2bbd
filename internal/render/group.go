package render

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/pins"
	"slipway.dev/slipway/internal/spec"
)

const criSocket = "unix:///run/containerd/containerd.sock"

// blueprint is all that makes a group's machines what they are.
type blueprint struct {
	cluster *v1alpha1.Cluster
	name    string
	group   v1alpha1.NodeGroup
	pin     pins.Pin
	// kubeadm has no Files yet: their Secret is named by the hash of the rest.
	kubeadm bootstrapv1.KubeadmConfigSpec
	files   files
}

// finish names the blueprint by its content, and returns the group's objects
// and its whole kubeadm configuration.
func (b blueprint) finish() (Group, bootstrapv1.KubeadmConfigSpec) {
	withAuth := needsRegistryAuth(b.cluster)
	template := machineTemplate(b.cluster, b.name, b.group.Machine, b.pin, b.kubeadm, b.files, withAuth)
	name := template.Name
	inputsOf(b.cluster, b.name, b.group, b.pin).storeIn(template)

	secret, entries := b.files.asSecret(groupMeta(b.cluster, b.name, name))
	kubeadm := b.kubeadm
	kubeadm.Files = entries
	if withAuth {
		kubeadm.Files = append(kubeadm.Files, secretFile(registryAuthPath, registryAuthName(b.cluster.Name), registryAuthKey))
	}

	labels := maps.Clone(b.group.Labels)
	if labels == nil {
		labels = map[string]string{}
	}
	maps.Copy(labels, groupLabels(b.cluster, b.name))
	return Group{
		Name:        b.name,
		Template:    template,
		Files:       secret,
		HealthCheck: healthCheck(b.cluster, b.name, b.group.HealthCheck),
		Labels:      labels,
		Taints:      machineTaints(b.group.Taints),
	}, kubeadm
}

// machineTemplate returns a template that is named by its content, and by all else that its machines boot with.
func machineTemplate(cluster *v1alpha1.Cluster, group string, machine v1alpha1.Machine, pin pins.Pin, boot ...any) *v1alpha1.SlipwayMachineTemplate {
	pattern := v1alpha1.SlipwayMachineSpec{
		Group: group, KubernetesVersion: pin.Version.String(), Bundle: pin.Bundle, Machine: canonicalMachine(machine, pin),
	}
	if domains := failureDomainsOf(cluster, group); domains != nil {
		boot = append(boot, domains)
	}
	name := GroupName(cluster.Name, group) + "-" + digest(append([]any{pattern}, boot...)...)
	return &v1alpha1.SlipwayMachineTemplate{
		TypeMeta:   typeMeta(v1alpha1.GroupVersion, v1alpha1.SlipwayMachineTemplateKind),
		ObjectMeta: groupMeta(cluster, group, name),
		Spec:       v1alpha1.SlipwayMachineTemplateSpec{Template: v1alpha1.SlipwayMachinePattern{Spec: pattern}},
	}
}

// canonicalMachine writes equal sizes alike, so that 4096Mi for 4Gi replaces nothing.
func canonicalMachine(m v1alpha1.Machine, pin pins.Pin) v1alpha1.Machine {
	m.Memory, m.Disk = canonicalSize(m.Memory), canonicalSize(m.Disk)
	return atVersion(m, pin.Version)
}

func (g Group) templateRef() clusterv1.ContractVersionedObjectReference {
	return clusterv1.ContractVersionedObjectReference{
		APIGroup: v1alpha1.GroupName,
		Kind:     v1alpha1.SlipwayMachineTemplateKind,
		Name:     g.Template.Name,
	}
}

// machineTaints go on the Machine and not in kubeadm's configuration, where a
// change would replace it.
func machineTaints(taints []v1alpha1.Taint) []clusterv1.MachineTaint {
	var out []clusterv1.MachineTaint
	for _, t := range taints {
		out = append(out, clusterv1.MachineTaint{
			Key: t.Key, Value: t.Value, Effect: t.Effect,
			Propagation: clusterv1.MachineTaintPropagationAlways,
		})
	}
	return out
}

func nodeRegistration(cluster *v1alpha1.Cluster) bootstrapv1.NodeRegistrationOptions {
	// An empty list, unlike none, keeps kubeadm from tainting a control plane.
	options := bootstrapv1.NodeRegistrationOptions{CRISocket: criSocket, Taints: &[]corev1.Taint{}}
	if spec.OnVMs(cluster) {
		// kubeadm would ask a registry for add-ons that are not used. Kubelet pulls what a template lacks.
		options.ImagePullPolicy = corev1.PullNever
	}
	return options
}

func joinConfiguration(cluster *v1alpha1.Cluster) bootstrapv1.JoinConfiguration {
	return bootstrapv1.JoinConfiguration{
		NodeRegistration: nodeRegistration(cluster),
		SkipPhases:       skippedPreflight(cluster),
		Patches:          bootstrapv1.Patches{Directory: patchDir},
	}
}

func patchesFor(cluster *v1alpha1.Cluster, group v1alpha1.NodeGroup) []v1alpha1.KubeadmPatch {
	return slices.Concat(cluster.Spec.KubeadmPatches, group.KubeadmPatches)
}

func seconds(d *metav1.Duration) *int32 {
	if d == nil {
		return nil
	}
	return new(int32(d.Seconds()))
}

func canonicalSize(q *resource.Quantity) *resource.Quantity {
	if q == nil {
		return nil
	}
	return resource.NewQuantity(q.Value(), resource.BinarySI)
}

// skippedPreflight skips kubeadm's checks in a container, where they would judge the host.
func skippedPreflight(cluster *v1alpha1.Cluster) []string {
	if spec.MakesContainers(cluster.Spec.Provider.Name()) {
		return []string{"preflight"}
	}
	return nil
}

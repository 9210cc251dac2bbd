package k3k

import (
	"cmp"
	"maps"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/config/source"
	"slipway.dev/slipway/internal/config/yamldoc"
)

// role is what a k3k Cluster says about its servers, or about its agents.
type role struct {
	native string
	// name starts the names of most of its fields, and sizeName those of its limits.
	name, sizeName string
	affinity       *corev1.Affinity
	args           []string
	env            []corev1.EnvVar
	limits         corev1.ResourceList
	resources      *corev1.ResourceRequirements
}

func (c *converter) groups() {
	in := c.in
	for i, mount := range in.SecretMounts {
		at := c.at.Child("secretMounts").Index(i)
		source.OneOf(at.Child("role"), mount.Role, "server", "agent", "all")
		if mount.Name != "" && len(validation.IsDNS1123Label(mount.Name)) > 0 {
			at.Child("name").Errorf("Invalid value: %q: must be a DNS label", mount.Name)
		} else if mount.Name != "" {
			at.Child("name").Notef("is left out; Slipway names the volume itself")
		}
	}

	c.Spec.ControlPlane.Count = in.Servers
	c.From("spec.controlPlane.count", c.at.Child("servers"))
	c.group(&c.Spec.ControlPlane.NodeGroup,
		role{"spec.controlPlane", "server", "server", in.ServerAffinity, in.ServerArgs, in.ServerEnvs, in.ServerLimit, in.ServerResources})

	agents := v1alpha1.WorkerGroup{Count: &in.Agents}
	c.From("spec.workers[0].count", c.at.Child("agents"))
	c.group(&agents.NodeGroup,
		role{"spec.workers[0]", "agent", "worker", in.AgentAffinity, in.AgentArgs, in.AgentEnvs, in.WorkerLimit, in.WorkerResources})
	// A group of none still holds the settings for later agents, and for shared mode's pods.
	if in.Agents != 0 || !c.rehearsal && !reflect.ValueOf(agents.NodeGroup).IsZero() {
		c.Spec.Workers = []v1alpha1.WorkerGroup{agents}
	}
	if in.Agents > 0 && c.virtual.Mode == v1alpha1.VirtualModeShared && !c.rehearsal {
		c.at.Child("agents").Notef("has no effect in shared mode, where the host's nodes run the pods")
	}
}

func (c *converter) group(out *v1alpha1.NodeGroup, r role) {
	native := r.native + ".machine.virtual"
	pod := v1alpha1.VirtualMachine{Env: r.env, Resources: r.resources, PodSettings: c.in.settings(c.in.NodeSelector, c.in.PriorityClass, r.affinity)}
	pod.PodSecurityContext = c.in.PodSecurityContext
	c.Copied(native, c.at)
	c.From(native+".priorityClassName", c.at.Child("priorityClass"))
	c.Copied(native+".env", c.at.Child(r.name+"Envs"))
	c.Copied(native+".resources", c.at.Child(r.sizeName+"Resources"))

	if limit := c.at.Child(r.sizeName + "Limit"); len(r.limits) > 0 {
		pod.Resources = cmp.Or(pod.Resources, &corev1.ResourceRequirements{})
		if len(pod.Resources.Limits) > 0 {
			limit.Notef("is left out, because %sResources has limits", r.sizeName)
		} else {
			pod.Resources.Limits = maps.Clone(r.limits)
			c.Copied(native+".resources.limits", limit)
		}
	}
	for i, mount := range c.in.SecretMounts {
		if mount.Role == r.name || cmp.Or(mount.Role, "all") == "all" {
			c.Copied(yamldoc.Index(native+".secretMounts", len(pod.SecretMounts)), c.at.Child("secretMounts").Index(i))
			pod.SecretMounts = append(pod.SecretMounts, v1alpha1.SecretMount{MountPath: mount.MountPath, SubPath: mount.SubPath, SecretVolumeSource: mount.SecretVolumeSource})
		}
	}
	if !reflect.ValueOf(pod).IsZero() {
		out.Machine.Virtual = pod.DeepCopy()
	}
	for _, arg := range parseArguments(c.at.Child(r.name+"Args"), r.args) {
		c.argument(r.native, out, arg)
	}
}

func (c confinement) settings(nodeSelector map[string]string, priorityClass string, affinity *corev1.Affinity) v1alpha1.PodSettings {
	if len(nodeSelector) == 0 {
		nodeSelector = nil
	}
	return v1alpha1.PodSettings{
		NodeSelector: nodeSelector, PriorityClassName: priorityClass, Affinity: affinity,
		SecurityContext: c.SecurityContext, RuntimeClassName: c.RuntimeClassName, HostUsers: c.HostUsers,
	}
}

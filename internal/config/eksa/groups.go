package eksa

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/config/source"
	"slipway.dev/slipway/internal/config/yamldoc"
	"slipway.dev/slipway/internal/kubeadmpatch"
	"slipway.dev/slipway/internal/spec"
)

func (c *converter) controlPlane() {
	const native = "spec.controlPlane"
	in, out, at := c.in.ControlPlane, &c.Spec.ControlPlane, c.at.Child("controlPlaneConfiguration")
	if in.Taints != nil {
		out.Schedulable = new(true) // A list of taints replaces the usual one.
	}
	c.group(native, at, in.nodeGroup, &out.NodeGroup)
	if cpus := &out.Machine.CPUs; *cpus == 1 {
		c.Locate(native+".machine.cpus").Notef("a control plane needs %d CPUs, and gets them", spec.ControlPlaneCPUs)
		*cpus = spec.ControlPlaneCPUs
	}
	out.Count = &in.Count

	host := at.Child("endpoint.host")
	c.From(native+".endpoint", host)
	switch {
	case c.machineKind != "":
		out.Endpoint = in.Endpoint.Host
		if in.SkipLoadBalancerDeployment {
			out.LoadBalancer = v1alpha1.LoadBalancerExternal
		}
	case in.Endpoint.Host != "":
		host.Notef("is left out, because on Docker the API is published on this computer")
	}
	if c.machineKind == "" && in.SkipLoadBalancerDeployment {
		at.Child("skipLoadBalancerDeployment").Notef("is left out, because it means nothing on Docker")
	}
	if in.SkipAdmissionForSystemResources {
		at.Child("skipAdmissionForSystemResources").Unsupportedf("it needs EKS Distro's API server, and Slipway runs upstream's")
	}

	out.CertSANs, out.APIServer.ExtraArgs = in.CertSANs, in.APIServerExtraArgs
	c.Copied(native+".certSANs", at.Child("certSans"))
	c.Copied(native+".apiServer.extraArgs", at.Child("apiServerExtraArgs"))
	if in.AuditPolicyContent != "" {
		c.From(native+".apiServer.auditPolicy", at.Child("auditPolicyContent"))
		out.APIServer.AuditPolicy = source.Embedded(at.Child("auditPolicyContent"), in.AuditPolicyContent)
	}
	if pace := in.Rollout.pace(at); pace != nil {
		out.Rollout.MaxSurge = new(intstr.FromInt32(pace.MaxSurge))
	}
}

func (c *converter) workers() {
	list := c.at.Child("workerNodeGroupConfigurations")
	list.Require(len(c.in.Workers) > 0 || OtherProvider(c.in.DatacenterRef.Kind) != "", "at least one worker group")
	c.Spec.Workers = make([]v1alpha1.WorkerGroup, len(c.in.Workers))
	for i, in := range c.in.Workers {
		native, at, out := yamldoc.Index("spec.workers", i), list.Index(i), &c.Spec.Workers[i]
		c.group(native, at, in.nodeGroup, &out.NodeGroup)
		out.Name, out.Count = in.Name, in.Count
		if i == 0 {
			out.Name = cmp.Or(in.Name, spec.FirstGroupName)
		}
		out.KubernetesVersion = c.version(native+".kubernetesVersion", at.Child("kubernetesVersion"), in.KubernetesVersion)
		if a := in.Autoscaling; a != nil {
			out.Autoscaling = &v1alpha1.Autoscaling{MinCount: a.MinCount, MaxCount: a.MaxCount}
			c.Copied(native+".autoscaling", at.Child("autoscalingConfiguration"))
		}
		if in.Rollout != nil && in.Rollout.Type == "RollingUpdate" {
			at.Child("upgradeRolloutStrategy.rollingUpdate").Require(in.Rollout.RollingUpdate != nil, "maxSurge and maxUnavailable")
		}
		if pace := in.Rollout.pace(at); pace != nil {
			out.Rollout.MaxSurge, out.Rollout.MaxUnavailable = new(intstr.FromInt32(pace.MaxSurge)), new(intstr.FromInt32(pace.MaxUnavailable))
		}
		if out.FailureDomains = in.FailureDomains; c.broken {
			at.Child("failureDomains").Silence()
		}
		for _, domain := range c.domainsOf[out.Name] {
			if !slices.Contains(out.FailureDomains, domain) {
				out.FailureDomains = append(out.FailureDomains, domain)
			}
		}
		delete(c.domainsOf, out.Name)
	}
	for _, group := range slices.Sorted(maps.Keys(c.domainsOf)) {
		c.Locate("spec.provider.nutanix.failureDomains").Notef("workerMachineGroups names %q, which is no worker group of this cluster", group)
	}
	if len(c.in.Workers) > 0 && c.Spec.Management.Cluster == "" && !slices.ContainsFunc(c.in.Workers, takesPods) {
		list.Index(0).Child("taints").Report(source.Invalid,
			"every worker group has a NoSchedule or NoExecute taint, and a cluster that manages itself needs one group without")
	}
}

func takesPods(group workerGroup) bool {
	return !slices.ContainsFunc(group.Taints, func(t corev1.Taint) bool {
		return t.Effect == corev1.TaintEffectNoSchedule || t.Effect == corev1.TaintEffectNoExecute
	})
}

func (c *converter) etcd() {
	if in := c.in.ExternalEtcd; in != nil {
		at := c.at.Child("externalEtcdConfiguration")
		c.Copied("spec.etcd", at)
		c.Spec.Etcd = &v1alpha1.Etcd{Count: &in.Count, Machine: c.machine("spec.etcd.machine", at, in.MachineGroupRef)}
	}
}

func (c *converter) group(native string, at source.Place, in nodeGroup, out *v1alpha1.NodeGroup) {
	c.Copied(native, at)
	c.Copied(native+".rollout", at.Child("upgradeRolloutStrategy.rollingUpdate"))
	c.From(native+".kubelet", at.Child("kubeletConfiguration"))
	out.Machine = c.machine(native+".machine", at, in.MachineGroupRef)
	if out.Labels = in.Labels; in.KubeletConfiguration != nil {
		out.Kubelet.Config = kubeletConfig(at.Child("kubeletConfiguration"))
	}
	for i, taint := range in.Taints {
		c.AddTaint(native, out, at.Child("taints").Index(i), taint)
	}

	// The path is one on the VM's own image, which a rehearsal's nodes do not have.
	if path := c.in.Network.DNS.ResolvConf.Path; path != "" {
		resolvConf := c.at.Child("clusterNetwork.dns.resolvConf.path")
		if c.overrides.Rehearsal {
			resolvConf.Notef("is left out of a rehearsal, whose nodes have no such file")
		} else {
			source.Put(&out.Kubelet.ExtraArgs, "resolv-conf", path)
			c.From(native+".kubelet.extraArgs", resolvConf)
		}
	}

	own, shared := in.MachineHealthCheck, c.in.MachineHealthCheck
	out.HealthCheck = v1alpha1.HealthCheck{
		StartupTimeout:   cmp.Or(own.NodeStartupTimeout, shared.NodeStartupTimeout),
		UnhealthyTimeout: cmp.Or(own.UnhealthyMachineTimeout, shared.UnhealthyMachineTimeout),
		MaxUnhealthy:     cmp.Or(own.MaxUnhealthy, shared.MaxUnhealthy),
	}
	for ours, theirs := range map[string]string{"startupTimeout": "nodeStartupTimeout", "unhealthyTimeout": "unhealthyMachineTimeout", "maxUnhealthy": "maxUnhealthy"} {
		origin := at.Child("machineHealthCheck." + theirs)
		if !origin.Written() {
			origin = c.at.Child("machineHealthCheck." + theirs)
		}
		c.From(native+".healthCheck."+ours, origin)
	}
}

// kubeletConfig leaves out what Slipway sets itself. providerID stays, to be
// refused, because EKS Anywhere refuses it too.
func kubeletConfig(at source.Place) opaque {
	for _, owned := range kubeadmpatch.OwnedFields(v1alpha1.PatchKubeletConfiguration) {
		if owned.Path == "providerID" {
			continue
		}
		switch value := yamldoc.Take(at.Node(), owned.Path); {
		case value == nil:
		case owned.Harmless(value.Value):
			at.Child(owned.Path).Notef("is left out, because Slipway sets it to the same effect")
		default:
			at.Child(owned.Path).Unsupportedf("Slipway sets this; %s", owned.Instead)
		}
	}
	return &runtime.RawExtension{Raw: yamldoc.JSON(at.Node())}
}

// pace returns the settings of a group's rolling update, or nil.
func (r *rolloutStrategy[Pace]) pace(group source.Place) *Pace {
	if r == nil {
		return nil
	}
	at := group.Child("upgradeRolloutStrategy")
	source.OneOf(at.Child("type"), r.Type, "RollingUpdate", "InPlace")
	if r.Type == "InPlace" {
		at.Child("type").Unsupportedf("Slipway upgrades by replacing machines, never in place")
		if r.RollingUpdate != nil {
			at.Child("rollingUpdate").Errorf("must not be set when the type is InPlace")
		}
	}
	return r.RollingUpdate
}

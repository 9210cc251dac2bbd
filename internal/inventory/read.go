package inventory

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/render"
)

// Of selects the objects that belong to a cluster.
func Of(cluster client.ObjectKey) []client.ListOption {
	return []client.ListOption{client.InNamespace(cluster.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: cluster.Name}}
}

// Read lists a cluster's machines on its management plane.
func Read(ctx context.Context, reader client.Reader, cluster client.ObjectKey) (Machines, error) {
	own := &v1alpha1.Cluster{}
	if err := reader.Get(ctx, cluster, own); client.IgnoreNotFound(err) != nil && !meta.IsNoMatchError(err) {
		return nil, err // Going on would say that a virtual cluster has no machines.
	}
	if own.Spec.Provider.Virtual != nil {
		return OfVirtual(own), nil
	}
	var (
		machines  clusterv1.MachineList
		infra     v1alpha1.SlipwayMachineList
		templates v1alpha1.SlipwayMachineTemplateList
	)
	if err := errors.Join(
		reader.List(ctx, &machines, Of(cluster)...),
		reader.List(ctx, &infra, Of(cluster)...),
		reader.List(ctx, &templates, Of(cluster)...),
	); err != nil && !meta.IsNoMatchError(err) { // A host of virtual clusters may have no such kinds.
		return nil, err
	}
	return Assemble(machines.Items, infra.Items, templates.Items), nil
}

// Assemble joins the objects behind each machine.
func Assemble(machines []clusterv1.Machine, infra []v1alpha1.SlipwayMachine, templates []v1alpha1.SlipwayMachineTemplate) Machines {
	inputs := map[string]render.Inputs{}
	for i := range templates {
		inputs[templates[i].Name] = render.InputsOf(&templates[i])
	}
	infraByName := map[string]*v1alpha1.SlipwayMachine{}
	var all Machines
	for i := range infra {
		infraByName[infra[i].Name] = &infra[i]
		if infra[i].Spec.Group == v1alpha1.EtcdGroup {
			all = append(all, fromEtcd(&infra[i]))
		}
	}
	for i := range machines {
		all = append(all, fromMachine(&machines[i], infraByName[machines[i].Spec.InfrastructureRef.Name]))
	}
	for i := range all {
		all[i].Inputs = inputs[all[i].Template]
	}
	slices.SortFunc(all, func(a, b Machine) int {
		return cmp.Or(cmp.Compare(rank(b.Group), rank(a.Group)), cmp.Compare(a.Group, b.Group),
			a.Created.Compare(b.Created.Time), cmp.Compare(a.Name, b.Name))
	})
	return all
}

func rank(group string) int {
	return slices.Index([]string{v1alpha1.ControlPlaneGroup, v1alpha1.EtcdGroup}, group)
}

// fromInfra describes a machine as its driver sees it.
func fromInfra(infra *v1alpha1.SlipwayMachine) Machine {
	m := Machine{
		Name:              infra.Name,
		Group:             infra.Spec.Group,
		Phase:             Pending,
		KubernetesVersion: infra.Spec.KubernetesVersion,
		ProviderID:        infra.Spec.ProviderID,
		Template:          infra.Annotations[clusterv1.TemplateClonedFromNameAnnotation],
		Created:           infra.CreationTimestamp,
		BootLog:           infra.Status.BootLog,
		HandledRequest:    infra.Status.HandledRequest,
	}
	if len(infra.Status.Addresses) > 0 {
		m.Address = infra.Status.Addresses[0].Address
	}
	if ready := meta.FindStatusCondition(infra.Status.Conditions, v1alpha1.ReadyCondition); ready != nil {
		m.Message = ready.Message
		switch ready.Reason {
		case v1alpha1.ReadyReason:
			m.Phase, m.Booted = Ready, true
		case v1alpha1.MachineBootingReason:
			m.Phase = Booting
		case v1alpha1.MachineBootFailedReason, v1alpha1.MachineRefusedReason:
			m.Phase = Failed
		case v1alpha1.MachineStoppedReason, v1alpha1.MachineLostReason:
			m.Phase, m.Off, m.Lost = Stopped, true, ready.Reason == v1alpha1.MachineLostReason
		}
	}
	if infra.DeletionTimestamp != nil {
		m.Phase, m.Message = Deleting, ""
	}
	return m
}

// fromEtcd adds what is known of the machine's etcd member.
func fromEtcd(infra *v1alpha1.SlipwayMachine) Machine {
	m := fromInfra(infra)
	if expiry, err := time.Parse(time.RFC3339, infra.Annotations[clusterv1.MachineCertificatesExpiryDateAnnotation]); err == nil {
		m.CertificatesExpire = new(metav1.NewTime(expiry))
	}
	if _, m.Unhealthy = infra.Annotations[v1alpha1.SilentSinceAnnotation]; m.Unhealthy && m.Phase == Ready {
		m.Phase, m.Message = NotReady, "its etcd member does not answer"
	}
	return m
}

// fromMachine adds what Cluster API knows of the machine's Node. infra may be nil.
func fromMachine(machine *clusterv1.Machine, infra *v1alpha1.SlipwayMachine) Machine {
	m := Machine{Phase: Pending}
	if infra != nil {
		m = fromInfra(infra)
	}
	m.Name, m.Group, m.Created = machine.Name, machine.Labels[v1alpha1.GroupLabel], machine.CreationTimestamp
	m.KubernetesVersion = strings.TrimPrefix(machine.Spec.Version, "v")
	m.Node = machine.Status.NodeRef.Name
	if expiry := machine.Status.CertificatesExpiryDate; !expiry.IsZero() {
		m.CertificatesExpire = &expiry
	} else if m.Group == v1alpha1.ControlPlaneGroup && m.Node != "" {
		// A command may end before Cluster API has read the date. This is kubeadm's default.
		m.CertificatesExpire = new(metav1.NewTime(m.Created.AddDate(0, 0, 365)))
	}

	conditions := machine.Status.Conditions
	m.Paused = meta.IsStatusConditionTrue(conditions, clusterv1.PausedCondition)
	m.Unhealthy = meta.IsStatusConditionFalse(conditions, clusterv1.MachineHealthCheckSucceededCondition)
	if ready := meta.FindStatusCondition(conditions, clusterv1.MachineReadyCondition); ready != nil && ready.Status != metav1.ConditionTrue {
		m.Unfit = OneLine(ready.Message)
	}
	node := meta.FindStatusCondition(conditions, clusterv1.MachineNodeReadyCondition)
	switch {
	case machine.DeletionTimestamp != nil:
		m.Phase, m.Message = Deleting, ""
		if deleting := meta.FindStatusCondition(conditions, clusterv1.MachineDeletingCondition); deleting != nil {
			m.Message = OneLine(deleting.Message)
		}
	case m.Phase != Ready:
	case m.Node == "" || node == nil:
		m.Phase, m.Message = NotReady, "its Node has not registered"
	case node.Status != metav1.ConditionTrue:
		m.Phase, m.Message = NotReady, NodeProblem(node.Message)
	}
	return m
}

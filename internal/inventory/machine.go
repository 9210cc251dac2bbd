// Package inventory describes a cluster's machines in the terms that people and
// plans use, from the several objects that stand behind each one.
package inventory

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/render"
)

// Phase is how far a machine has come, or what is wrong with it.
type Phase string

// The phases of a machine.
const (
	// Pending machines wait for their turn or for their bootstrap data.
	Pending Phase = "Pending"
	// Booting machines run their bootstrap data.
	Booting Phase = "Booting"
	// NotReady machines have booted, and their Node is missing or not Ready.
	NotReady Phase = "NotReady"
	Ready    Phase = "Ready"
	// Failed machines will not become Ready by waiting.
	Failed   Phase = "Failed"
	Stopped  Phase = "Stopped"
	Deleting Phase = "Deleting"
)

// Machine is one machine. Its JSON form is stored in the state folder and
// printed by `get machines`.
type Machine struct {
	Name  string `json:"name"`
	Group string `json:"group"`
	Phase Phase  `json:"phase"`
	// Message says what the machine waits for, or what failed.
	Message           string `json:"message,omitempty"`
	KubernetesVersion string `json:"kubernetesVersion,omitempty"`
	Address           string `json:"address,omitempty"`
	ProviderID        string `json:"providerID,omitempty"`
	// Node is the name of the machine's Node, once it has registered.
	Node string `json:"node,omitempty"`
	// Template is the name of the template that the machine was made from.
	Template string      `json:"template,omitempty"`
	Created  metav1.Time `json:"created"`
	// CertificatesExpire is set for machines that hold certificates of their own.
	CertificatesExpire *metav1.Time `json:"certificatesExpire,omitempty"`
	// BootLog is the end of the machine's log after a failed boot.
	BootLog string `json:"bootLog,omitempty"`

	// Inputs are the template's, and nil if it is gone.
	Inputs render.Inputs `json:"-"`
	// Booted is true once the bootstrap data has succeeded and while the machine runs.
	Booted bool `json:"-"`
	// Lost is true if the provider no longer has the machine.
	Lost bool `json:"-"`
	// Unhealthy is true once the machine has failed its health check.
	Unhealthy bool `json:"-"`
	// Off is true while the machine does not run, also if it is being deleted.
	Off bool `json:"-"`
	// SickSince is when its Node ceased to be Ready, if the Node has been asked. It is
	// the beginning of time for one that is silent or gone, and will not mend itself.
	SickSince *time.Time `json:"-"`
	// Paused is true while Cluster API leaves the machine alone.
	Paused bool `json:"-"`
	// Unfit says why Cluster API does not count the machine as available, if it does not.
	Unfit string `json:"-"`
	// Outdated is true for a virtual cluster's pod that its controller has yet to replace.
	Outdated bool `json:"-"`
	// HandledRequest is the last request that the machine's status reflects.
	HandledRequest string `json:"-"`
}

// Machines is a cluster's machines: etcd, the control plane, then the worker
// groups by name, each oldest first.
type Machines []Machine

// Where returns the machines that keep accepts.
func (ms Machines) Where(keep func(Machine) bool) Machines {
	return slices.DeleteFunc(slices.Clone(ms), func(m Machine) bool { return !keep(m) })
}

// InGroup returns one group's machines.
func (ms Machines) InGroup(group string) Machines {
	return ms.Where(func(m Machine) bool { return m.Group == group })
}

// InPhase returns the machines in one of the phases.
func (ms Machines) InPhase(phases ...Phase) Machines {
	return ms.Where(func(m Machine) bool { return slices.Contains(phases, m.Phase) })
}

// Exceed reports whether a template has more than count machines that are not being deleted, so that a
// scale-down is to come. A rollout's extra machine is no such case: those that it replaces are of another template.
func (ms Machines) Exceed(template string, count int32) bool {
	return len(ms.Where(func(m Machine) bool { return m.Template == template && m.Phase != Deleting })) > int(count)
}

// Names returns the machines' names.
func (ms Machines) Names() []string {
	var names []string
	for _, m := range ms {
		names = append(names, m.Name)
	}
	return names
}

// Groups returns the names of the groups that have machines, in order.
func (ms Machines) Groups() []string {
	var groups []string
	for _, m := range ms {
		groups = append(groups, m.Group)
	}
	return slices.Compact(groups)
}

// IsWorker reports whether the machine belongs to a worker group.
func (m Machine) IsWorker() bool {
	return m.Group != v1alpha1.ControlPlaneGroup && m.Group != v1alpha1.EtcdGroup
}

// Describe says in one line what the machine is doing.
func (m Machine) Describe() string {
	if m.Message == "" {
		return m.Name + " is " + string(m.Phase)
	}
	return m.Name + " is " + string(m.Phase) + ": " + m.Message
}

// Tally says how many of a cluster's wanted machines are Ready, such as "2/3".
func Tally(status v1alpha1.ClusterStatus) string {
	groups := []v1alpha1.MachineCounts{status.ControlPlane, ptr.Deref(status.Etcd, v1alpha1.MachineCounts{})}
	for _, workers := range status.Workers {
		groups = append(groups, workers.MachineCounts)
	}
	var ready, desired int32
	for _, counts := range groups {
		ready, desired = ready+counts.Ready, desired+counts.Desired
	}
	return fmt.Sprintf("%d/%d", ready, desired)
}

// Package plan says what applying a spec will do to each machine, and why. It is pure.
package plan

import (
	"slices"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/inventory"
	"slipway.dev/slipway/internal/pins"
	"slipway.dev/slipway/internal/render"
)

// Input is the old state and the new spec.
type Input struct {
	// Old is the Cluster on the management plane, or nil if there is none.
	Old *v1alpha1.Cluster
	// New is defaulted, valid and pinned, and has Old's status.
	New      *v1alpha1.Cluster
	Machines inventory.Machines
	// ChangedSecrets names the Secrets whose content differs from the plane's.
	ChangedSecrets []string
	// ChangedPolicies names the ClusterPolicies that differ from the host's.
	ChangedPolicies []string
	Workloads       Workloads
	Now             time.Time
}

// Plan is what applying a spec will do. Its JSON form is what `plan -o json` prints.
type Plan struct {
	// Cluster is the cluster's name.
	Cluster string `json:"cluster"`
	// Changes has one entry for each machine that is affected.
	Changes []Change `json:"changes"`
	// Settings lists what changes without touching a machine.
	Settings []string `json:"settings,omitempty"`
	// Upgrade lists the versions that the control plane will run, from its present one on.
	Upgrade []string `json:"upgrade,omitempty"`
	// Capacity is what is needed, at the peak, beyond the machines that exist.
	Capacity []Capacity `json:"capacity,omitempty"`
	// BlockingBudgets will hold up a drain until they allow a disruption.
	BlockingBudgets []BlockingBudget `json:"blockingBudgets,omitempty"`
	// LostVolumes are on machines that will be replaced or deleted.
	LostVolumes []LostVolume `json:"lostVolumes,omitempty"`

	// Surplus names the machines that go for a count alone. Left to itself, Cluster API might pick others.
	Surplus []string `json:"-"`
}

// Action is what happens to a machine.
type Action string

// The actions.
const (
	Create  Action = "create"
	Update  Action = "update"
	Replace Action = "replace"
	Delete  Action = "delete"
)

// Change is what happens to one machine.
type Change struct {
	Action Action `json:"action"`
	Group  string `json:"group"`
	// Machine is empty for one that does not exist yet.
	Machine string `json:"machine"`
	// Reasons are the paths of the fields that cause the change, or one of the Reason constants.
	Reasons []string `json:"reasons"`
}

// The reasons that are not fields of the spec.
const (
	ReasonBundle       = "bundle"
	ReasonCertificates = "certificates"
	ReasonFailed       = "failed"
	ReasonUnhealthy    = "unhealthy"
	ReasonTemplate     = "template"
)

// Compute returns the plan.
func Compute(in Input) (*Plan, error) {
	if in.New.Spec.Provider.Virtual != nil {
		return computeVirtual(in)
	}
	groups, err := groupsOf(in)
	if err != nil {
		return nil, err
	}
	p := &Plan{Cluster: in.New.Name, Changes: []Change{}}
	var edited []string
	if in.Old != nil {
		edited = Differences(in.Old, in.New)
	}
	for _, g := range groups {
		g.recounted = slices.Contains(edited, g.countPath)
		g.ownNetwork = in.New.Spec.Network.CNI == v1alpha1.CNINone
		changes := g.changes(in.Machines.InGroup(g.name), in.Now)
		p.Changes = append(p.Changes, changes...)
		for _, change := range changes {
			if change.Action == Delete && change.Reasons[0] == g.countPath {
				p.Surplus = append(p.Surplus, change.Machine)
			}
		}
		if capacity, needed := g.capacity(changes); needed {
			p.Capacity = append(p.Capacity, capacity)
		}
	}
	isWanted := func(name string) bool {
		return slices.ContainsFunc(groups, func(g group) bool { return g.name == name })
	}
	if err := p.finish(in, isWanted); err != nil {
		return nil, err
	}
	p.BlockingBudgets, p.LostVolumes = in.Workloads.affectedBy(p.Machines(Replace, Delete))
	return p, nil
}

// finish adds what no wanted group accounts for: the machines of removed groups, the settings and the upgrade.
func (p *Plan) finish(in Input, isWanted func(group string) bool) (err error) {
	for _, machine := range in.Machines {
		if machine.Phase != inventory.Deleting && !isWanted(machine.Group) {
			p.Changes = append(p.Changes, Change{Action: Delete, Group: machine.Group, Machine: machine.Name, Reasons: []string{"spec.workers"}})
		}
	}
	p.Settings = changedSettings(in, p.Changes)
	p.Upgrade, err = upgradeChain(in.New)
	return err
}

// Empty reports whether there is nothing to do.
func (p *Plan) Empty() bool { return len(p.Changes) == 0 && len(p.Settings) == 0 }

// Count returns how many machines one of the actions happens to.
func (p *Plan) Count(actions ...Action) int { return len(p.Machines(actions...)) }

// Machines returns the names of the machines that one of the actions happens to.
func (p *Plan) Machines(actions ...Action) []string {
	var names []string
	for _, change := range p.Changes {
		if slices.Contains(actions, change.Action) {
			names = append(names, change.Machine)
		}
	}
	return names
}

func upgradeChain(cluster *v1alpha1.Cluster) ([]string, error) {
	running := cluster.Status.KubernetesVersion
	pinned, err := pins.Of(cluster)
	if err != nil || running == "" {
		return nil, err
	}
	chain := []string{running}
	for _, step := range pins.Chain(cluster) {
		chain = append(chain, pinned[step].Version.String())
	}
	if chain = slices.Compact(chain); len(chain) == 1 {
		return nil, nil
	}
	return chain, nil
}

func groupsOf(in Input) ([]group, error) {
	rendered, err := render.Cluster(in.New, in.New.Spec.KubernetesVersion)
	if err != nil {
		return nil, err
	}
	var groups []group
	if rendered.Etcd != nil {
		groups = append(groups, etcdGroup(in, rendered.Etcd))
	}
	groups = append(groups, controlPlaneGroup(in, rendered.ControlPlane.Group))
	for i, workers := range rendered.Workers {
		groups = append(groups, workerGroup(in, i, workers.Group))
	}
	return groups, nil
}

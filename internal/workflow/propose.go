package workflow

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/inventory"
	"slipway.dev/slipway/internal/kubeversion"
	"slipway.dev/slipway/internal/pins"
	"slipway.dev/slipway/internal/plan"
	"slipway.dev/slipway/internal/spec"
	"slipway.dev/slipway/internal/usersecret"
	"slipway.dev/slipway/internal/virtual"
	"slipway.dev/slipway/internal/virtual/objects"
)

// Plan says what Apply would do. It changes nothing and builds no bundle.
func (r *Runner) Plan(ctx context.Context, change Change) (*plan.Plan, error) {
	ctx, o, err := r.openIf(ctx, change.Command, change.Name, func(o *operation) error { return o.requireUsable(false) })
	if err != nil {
		return nil, err
	}
	defer o.end()
	proposal, err := o.propose(ctx, change, false)
	if err != nil {
		return nil, err
	}
	return proposal.plan, nil
}

// RefusedEditError is an edit that the cluster cannot take.
type RefusedEditError struct {
	Cluster string
	Errors  field.ErrorList
}

func (e *RefusedEditError) Error() string {
	lines := []string{fmt.Sprintf("the cluster %q cannot take this change, and was left as it is:", e.Cluster)}
	for _, err := range e.Errors {
		lines = append(lines, "  "+err.Error())
	}
	return strings.Join(lines, "\n")
}

// proposal is a change that has been checked and planned.
type proposal struct {
	// old is nil if the cluster is to be made from nothing.
	old    *v1alpha1.Cluster
	wanted Wanted
	plan   *plan.Plan
}

// propose plans a change, with no manager running. With forReal it also checks
// this computer and builds the bundles.
func (o *operation) propose(ctx context.Context, change Change, forReal bool) (*proposal, error) {
	in := plan.Input{Now: time.Now()}
	if o.record != nil {
		if err := o.show(ctx, "Reading the cluster", func(ctx context.Context) error { return o.readState(ctx, &in) }); err != nil {
			return nil, err
		}
	}
	current := in.Old
	if current == nil && o.record != nil {
		current = o.record.Cluster
	}
	wanted, err := change.Want(current.DeepCopy())
	if err != nil {
		return nil, err
	}
	in.New = wanted.Cluster.DeepCopy()
	wanted.Cluster = in.New
	if in.Old != nil {
		adopt(in.New, in.Old)
		o.placeOnHost(in.New)
	} else if err := o.adoptNew(in.New); err != nil {
		return nil, err
	}

	catalog, err := o.catalog(ctx)
	if err != nil {
		return nil, err
	}
	chosen, err := choosePins(in, change.UpdateBundles, o.knownVersions(ctx, in.New, catalog, change.UpdateBundles))
	if err != nil {
		return nil, err
	}
	if forReal && in.Old != nil {
		err := o.checkAll(ctx, in.Old, wanted, chosen.Unbuilt())
		if err == nil {
			err = o.fillBundles(ctx, in.New, chosen)
		}
		if err != nil {
			return nil, err
		}
	} else if err := chosen.Fill(func(v kubeversion.Version) (string, error) { return catalog[v], nil }); err != nil {
		return nil, err
	}
	chosen.StoreIn(in.New)

	if in.Old != nil {
		if in.ChangedSecrets, err = o.changedSecrets(ctx, wanted.Secrets); err != nil {
			return nil, err
		}
		if in.ChangedPolicies, err = o.changedPolicies(ctx); err != nil {
			return nil, err
		}
	}
	p, err := plan.Compute(in)
	if err == nil && p.Count(plan.Replace, plan.Delete) > 0 && (!o.isVirtual() || !objects.IsShared(in.New)) {
		if in.Workloads, err = o.readWorkloads(ctx); err != nil {
			o.Display.Notef("warning: the cluster's API does not answer, so the plan names no disruption budgets or volumes: %v", err)
		}
		p, err = plan.Compute(in)
	}
	if err != nil {
		return nil, err
	}
	if change.NoReplace && p.Count(plan.Replace) > 0 {
		return nil, &ReplacesError{Plan: p}
	}
	return &proposal{old: in.Old, wanted: wanted, plan: p}, nil
}

// readState fills in the cluster as it is. It leaves out one that never came to life.
func (o *operation) readState(ctx context.Context, in *plan.Input) error {
	if falseStart, err := o.isFalseStart(ctx); falseStart || err != nil {
		return err
	}
	if err := o.openPlane(ctx); err != nil {
		return err
	}
	var err error
	if in.Old, err = o.liveCluster(ctx); in.Old == nil {
		return err
	}
	if o.isVirtual() {
		return o.readVirtual(ctx, in)
	}
	machines, err := inventory.Read(ctx, o.plane.Client, o.key())
	if err != nil {
		return err
	}
	// A stopped cluster's machines are not sick, and will be started before anything is applied.
	if in.Machines, err = o.withProviderState(ctx, in.Old, machines); allDown(in.Machines) {
		for i := range in.Machines {
			in.Machines[i].Phase = inventory.NotReady
		}
	} else if nodes := readNodes(ctx, o.folder); nodes != nil {
		// Healing begins with the manager, and counts from when a Node fell sick.
		in.Machines = withNodeState(in.Machines, nodes)
	}
	return err
}

// readVirtual goes by the spec that is in force, which the object's is not if its controller has refused that.
func (o *operation) readVirtual(ctx context.Context, in *plan.Input) error {
	in.Machines = inventory.OfVirtual(in.Old)
	accepted, err := virtual.ReadAccepted(ctx, o.plane.Client, o.key())
	if accepted != nil && accepted.UID == in.Old.UID {
		in.Old = accepted.Over(in.Old)
	}
	spec.Default(in.Old)
	if apierrors.IsForbidden(err) {
		return nil
	}
	return err
}

// choosePins checks that the edit is allowed, and resolves its versions.
func choosePins(in plan.Input, updateBundles bool, versions kubeversion.Set) (pins.Pins, error) {
	if in.Old != nil {
		if errs := slices.Concat(spec.ValidateUpdate(pins.InForce(in.Old), in.New), spec.Validate(in.New), spec.Blockers(in.New)); len(errs) > 0 {
			return nil, &RefusedEditError{Cluster: in.New.Name, Errors: errs}
		}
	}
	old, err := pins.Of(in.New)
	if err != nil {
		return nil, err
	}
	if updateBundles {
		old = nil
	}
	chosen, err := pins.Choose(in.New, old, versions)
	if err != nil || in.Old == nil {
		return chosen, err
	}
	chosen.StoreIn(in.New)
	if errs := pins.Downgrades(pins.InForce(in.Old), in.New); len(errs) > 0 {
		return nil, &RefusedEditError{Cluster: in.New.Name, Errors: errs}
	}
	return chosen, nil
}

func (o *operation) changedSecrets(ctx context.Context, secrets []*corev1.Secret) ([]string, error) {
	var changed []string
	for _, secret := range secrets {
		live := &corev1.Secret{}
		if err := o.plane.Client.Get(ctx, client.ObjectKey{Namespace: o.key().Namespace, Name: secret.Name}, live); client.IgnoreNotFound(err) != nil {
			return nil, err
		}
		if !equality.Semantic.DeepEqual(live.Data, usersecret.Data(secret)) {
			changed = append(changed, secret.Name)
		}
	}
	return changed, nil
}

func (o *operation) readWorkloads(ctx context.Context) (plan.Workloads, error) {
	api, err := workloadClient(o.folder)
	if err != nil {
		return plan.Workloads{}, err
	}
	budgets, err := api.PolicyV1().PodDisruptionBudgets("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return plan.Workloads{}, err
	}
	pods, podsErr := api.CoreV1().Pods("").List(ctx, metav1.ListOptions{})
	volumes, volumesErr := api.CoreV1().PersistentVolumes().List(ctx, metav1.ListOptions{})
	if err := errors.Join(podsErr, volumesErr); err != nil {
		return plan.Workloads{}, err
	}
	return plan.Workloads{Pods: pods.Items, Budgets: budgets.Items, Volumes: volumes.Items}, nil
}

// ReplacesError is a plan that --no-replace refuses.
type ReplacesError struct{ Plan *plan.Plan }

func (e *ReplacesError) Error() string {
	return fmt.Sprintf("the plan replaces %s, which --no-replace forbids; nothing was changed",
		strings.Join(e.Plan.Machines(plan.Replace), ", "))
}

package machine

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/spec"
)

// observation is what became of a machine. With no reason, nothing was learnt.
type observation struct {
	reason, message string
	instance        *driver.Instance
	bootLog         string
}

// observe makes the machine if it never existed, powers it as the cluster asks, and says how it is.
func (r *Reconciler) observe(ctx context.Context, s scope) (observation, error) {
	power := s.cluster.Annotations[v1alpha1.PowerAnnotation]
	if s.machine.Spec.ProviderID == "" {
		if power == v1alpha1.PowerOff {
			return observation{reason: v1alpha1.WaitingReason, message: "the cluster is stopped"}, nil
		}
		return r.create(ctx, s)
	}

	instance, err := find(ctx, s)
	if err != nil {
		return observation{}, err
	}
	// Made again from its old bootstrap data, it would come back with an empty disk and an old identity.
	if instance == nil {
		return observation{reason: v1alpha1.MachineLostReason, message: "it no longer exists at its provider"}, nil
	}
	if power == v1alpha1.PowerOff && r.Home.Is(s.cluster) {
		power = "" // The manager would be the first to go. The command line stops these.
	}
	if err := setPower(ctx, s, instance, power); err != nil && instance.Running {
		return observation{}, err // Called stopped, it would let the cluster pass for that.
	} else if err != nil {
		return observation{reason: v1alpha1.MachineStoppedReason, message: err.Error(), instance: instance}, err
	}
	return inspect(ctx, s, instance)
}

func (r *Reconciler) create(ctx context.Context, s scope) (observation, error) {
	data, err := r.bootData(ctx, s)
	if err != nil {
		return observation{reason: v1alpha1.WaitingReason, message: err.Error()}, err
	}
	if data == nil {
		return observation{reason: v1alpha1.WaitingReason, message: "waiting for its bootstrap data"}, nil
	}
	var instance driver.Instance
	request := driver.Machine{Owner: s.owner, Name: s.machine.Name, Spec: s.machine.Spec, BootData: data}
	if err = r.place(ctx, s, &request); err == nil {
		instance, err = s.driver.Ensure(ctx, request)
	}
	switch {
	case driver.IsRefused(err):
		return observation{reason: v1alpha1.MachineRefusedReason, message: err.Error()}, nil
	case err != nil:
		return observation{reason: v1alpha1.WaitingReason, message: "retrying: " + err.Error()}, err
	}
	return inspect(ctx, s, &instance)
}

func find(ctx context.Context, s scope) (*driver.Instance, error) {
	instances, err := s.driver.List(ctx, s.owner)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(instances, func(i driver.Instance) bool { return i.Name == s.machine.Name }); i >= 0 {
		return &instances[i], nil
	}
	return nil, nil
}

func setPower(ctx context.Context, s scope, instance *driver.Instance, power string) error {
	wantRunning := power != v1alpha1.PowerOff
	if power == "" || instance.Running == wantRunning {
		return nil
	}
	machines, ok := s.driver.(driver.PowerSwitch)
	if !ok {
		return fmt.Errorf("the provider %s cannot stop and start machines", s.cluster.Spec.Provider.Name())
	}
	flip := machines.Stop
	if wantRunning {
		flip = machines.Start
	}
	if err := flip(ctx, s.owner, instance.Name); err != nil {
		return err
	}
	instance.Running = wantRunning
	return nil
}

func inspect(ctx context.Context, s scope, instance *driver.Instance) (observation, error) {
	// Where the boot cannot be seen, the Node's arrival tells instead.
	boot := driver.Boot{State: driver.BootSucceeded}
	// A VM's console is far away, and has nothing to add once the boot has succeeded.
	isKnown := spec.OnVMs(s.cluster) && meta.IsStatusConditionTrue(s.machine.Status.Conditions, v1alpha1.ReadyCondition)
	if reporter, ok := s.driver.(driver.BootReporter); ok && !isKnown {
		var err error
		if boot, err = reporter.Boot(ctx, s.owner, instance.Name); err != nil {
			return observation{}, err
		}
	}
	return judge(instance, boot), nil
}

func judge(instance *driver.Instance, boot driver.Boot) observation {
	seen := observation{instance: instance, reason: v1alpha1.ReadyReason}
	switch {
	case boot.State == driver.BootFailed:
		seen.reason, seen.message, seen.bootLog = v1alpha1.MachineBootFailedReason, boot.Message, boot.Log
	case !instance.Running:
		seen.reason, seen.message = v1alpha1.MachineStoppedReason, "it is powered off"
	case boot.State == driver.BootRunning:
		seen.reason, seen.message = v1alpha1.MachineBootingReason, boot.Message
	}
	return seen
}

func (o observation) applyTo(machine *v1alpha1.SlipwayMachine) {
	ready := metav1.Condition{Type: v1alpha1.ReadyCondition, Status: metav1.ConditionFalse, Reason: o.reason, Message: o.message}
	if o.reason == v1alpha1.ReadyReason {
		ready.Status = metav1.ConditionTrue
	}
	meta.SetStatusCondition(&machine.Status.Conditions, ready)
	machine.Status.BootLog = o.bootLog
	if o.instance == nil {
		return
	}
	machine.Status.Initialization.Provisioned = true
	if o.instance.Address.IsValid() {
		machine.Status.Addresses = []v1alpha1.MachineAddress{
			{Type: string(clusterv1.MachineInternalIP), Address: o.instance.Address.String()},
		}
	}
}

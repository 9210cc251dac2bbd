package workflow

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/inventory"
	"slipway.dev/slipway/internal/leaselock"
)

const (
	// leaseLife is how long a command that has died on another computer keeps its cluster locked.
	leaseLife = 15 * time.Second
	// A management cluster's API may stand still while it replaces its own machines, and its manager may be starting.
	dialPatience, writePatience = 20 * time.Second, 2 * time.Minute
)

// connect makes the management cluster the operation's plane. It changes nothing there.
func (o *operation) connect(ctx context.Context) (err error) {
	if o.link == nil {
		if o.link, err = o.dial(ctx, o.manager); err != nil {
			return err
		}
	}
	o.plane = o.link.Plane
	return nil
}

// attach is connect for a command that may change the cluster: it checks that
// it may, takes the lock that other computers see, and brings the record up to date.
func (o *operation) attach(ctx context.Context) error {
	if err := retryPassing(ctx, dialPatience, func() error { return o.connect(ctx) }); err != nil {
		return err
	}
	if !o.ignoreSkew {
		if err := o.link.checkSkew(); err != nil {
			return err
		}
	}
	if o.link.isManager() {
		o.mendEndpoint(ctx, o.manager.Owner)
	}
	return retryPassing(ctx, dialPatience, func() error {
		if o.record == nil {
			return nil
		}
		if err := o.takeLease(ctx); err != nil {
			return err
		}
		return o.refresh(ctx)
	})
}

// mendEndpoint starts a manager's endpoint if it has died, which only this computer can.
func (r *Runner) mendEndpoint(ctx context.Context, manager driver.Owner) {
	own := r.own(manager)
	if own == nil {
		return
	}
	if host, ok := r.Site.Drivers[own.record.Cluster.Spec.Provider.Name()].(driver.Host); ok {
		if err := host.ReopenEndpoint(ctx, manager); err != nil {
			r.Display.Notef("warning: %v", err)
		}
	}
}

func (o *operation) takeLease(ctx context.Context) (err error) {
	if o.lease != nil {
		return nil
	}
	host, _ := os.Hostname() // Only people read it.
	machine, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	o.lease, err = leaselock.Acquire(ctx, o.plane.Client, leaselock.Claim{
		Key: client.ObjectKey{Namespace: o.key().Namespace, Name: "slipway-command-" + o.folder.Name},
		// Whoever else had this state folder's lock has ended.
		Seat:    fmt.Sprintf("%x", sha256.Sum224(fmt.Append(machine, host, o.Site.Home))),
		Holder:  fmt.Sprintf("`slipway %s` (process %d on %s, since %s)", o.command, os.Getpid(), host, time.Now().Format(time.TimeOnly+" MST")),
		Life:    leaseLife,
		Waiting: o.announceWait(),
		Lost:    o.abort,
	})
	// A namespace that is missing or going holds nothing to guard.
	if apierrors.IsNotFound(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return nil
	}
	return err
}

func (o *operation) releaseLease() {
	if o.lease != nil {
		o.lease.Release()
		o.lease = nil
	}
}

// refresh brings the record and the kubeconfig up to date with a management
// cluster, which works on when no command runs. It sets o.gone if the Cluster is.
func (o *operation) refresh(ctx context.Context) error {
	o.namespace = o.key().Namespace
	live, err := getCluster(ctx, o.plane.Client, o.key())
	if err != nil {
		return err
	}
	if live == nil {
		o.gone = o.record.Cluster.UID != "" && !o.record.ManagesItself()
		return nil
	}
	machines, err := inventory.Read(ctx, o.plane.Client, o.key())
	if err != nil {
		return err
	}
	if err := o.remember(live, machines); err != nil {
		return err
	}
	// Somebody who may look at a cluster need not be allowed into it.
	if err := o.saveKubeconfig(ctx); !apierrors.IsForbidden(err) {
		return err
	}
	return nil
}

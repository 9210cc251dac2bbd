// Package leaselock is a lock between computers, kept in a Lease, that says who
// holds it. A holder that has stopped renewing it blocks nobody for long.
package leaselock

import (
	"context"
	"fmt"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const holderAnnotation = "slipway.dev/holder"

// Claim is a wish for a lock.
type Claim struct {
	Key client.ObjectKey
	// Seat is where the claimant sits. The caller knows that nobody else in the
	// same seat is alive, so a lock from there is taken over at once.
	Seat string
	// Holder is how others are told of the claimant.
	Holder string
	// Life is how long a silent holder is waited for.
	Life time.Duration
	// Waiting is told who has the lock, on every attempt that finds it held.
	Waiting func(holder string)
	// Lost is called if another has taken the lock, because this holder was silent for too long.
	Lost func(error)
}

// Lock is a held lock.
type Lock struct {
	client  client.Client
	claim   Claim
	stop    context.CancelFunc
	stopped chan struct{}
}

// Acquire waits for the lock.
func Acquire(ctx context.Context, c client.Client, claim Claim) (*Lock, error) {
	l := &Lock{client: c, claim: claim, stopped: make(chan struct{})}
	// Silence is timed here, since the holder's clock may be wrong.
	var lastVersion string
	var lastChange time.Time
	err := wait.PollUntilContextCancel(ctx, claim.Life/40, true, func(ctx context.Context) (bool, error) {
		lease, err := l.read(ctx)
		if err != nil {
			return false, err
		}
		if lease.ResourceVersion != lastVersion {
			lastVersion, lastChange = lease.ResourceVersion, time.Now()
		}
		if l.isAnothers(lease) && time.Since(lastChange) < claim.Life {
			claim.Waiting(lease.Annotations[holderAnnotation])
			return false, nil
		}
		if err = l.write(ctx, lease); apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
			return false, nil
		}
		return err == nil, err
	})
	if err != nil {
		return nil, err
	}
	renewing, stop := context.WithCancel(context.WithoutCancel(ctx))
	l.stop = stop
	go func() {
		defer close(l.stopped)
		wait.UntilWithContext(renewing, l.renew, claim.Life/8)
	}()
	return l, nil
}

// renew takes an API that does not answer lightly: nobody else can take the lock meanwhile either.
func (l *Lock) renew(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, l.claim.Life/3)
	defer cancel()
	switch lease, err := l.read(ctx); {
	case err != nil:
	case l.isAnothers(lease):
		l.claim.Lost(fmt.Errorf("%s has taken over", lease.Annotations[holderAnnotation]))
		l.stop()
	default:
		_ = l.write(ctx, lease)
	}
}

// Release gives the lock up. If that fails, it lapses.
func (l *Lock) Release() {
	l.stop()
	<-l.stopped
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	if lease, err := l.read(ctx); err == nil && lease.UID != "" && !l.isAnothers(lease) {
		// Another who takes over keeps the Lease, and so its UID.
		_ = l.client.Delete(ctx, lease, client.Preconditions{UID: &lease.UID, ResourceVersion: &lease.ResourceVersion})
	}
}

// read returns a Lease with no UID if there is none.
func (l *Lock) read(ctx context.Context) (*coordinationv1.Lease, error) {
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: l.claim.Key.Namespace, Name: l.claim.Key.Name}}
	return lease, client.IgnoreNotFound(l.client.Get(ctx, l.claim.Key, lease))
}

func (l *Lock) isAnothers(lease *coordinationv1.Lease) bool {
	return ptr.Deref(lease.Spec.HolderIdentity, l.claim.Seat) != l.claim.Seat
}

func (l *Lock) write(ctx context.Context, lease *coordinationv1.Lease) error {
	metav1.SetMetaDataAnnotation(&lease.ObjectMeta, holderAnnotation, l.claim.Holder)
	lease.Spec = coordinationv1.LeaseSpec{
		HolderIdentity: &l.claim.Seat, RenewTime: new(metav1.NowMicro()), LeaseDurationSeconds: new(int32(max(l.claim.Life.Seconds(), 1))),
	}
	if lease.UID == "" {
		return l.client.Create(ctx, lease)
	}
	return l.client.Update(ctx, lease)
}

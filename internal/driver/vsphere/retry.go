package vsphere

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/vmware/govmomi/fault"
	"github.com/vmware/govmomi/vim25/types"

	"slipway.dev/slipway/internal/driver"
)

const (
	attempts       = 6
	firstRacePause = 50 * time.Millisecond
)

// errOvertaken means that somebody else changed what a step had just read.
var errOvertaken = errors.New("another client is changing the same object")

// do runs work that may be repeated from its start, and repeats it when the
// session has expired or another client got in the way.
func (d *Driver) do(ctx context.Context, work func(*vcenter) error) error {
	var expired *vcenter
	for attempt := 0; ; attempt++ {
		vc, err := d.sessions.open(ctx, expired)
		if err == nil {
			err = work(vc)
		}
		switch {
		case attempt == attempts-1:
			return classify(err)
		case isExpiry(err):
			expired = vc
		case isRace(err):
			if err := pause(ctx, firstRacePause<<attempt); err != nil {
				return err
			}
		default:
			return classify(err)
		}
	}
}

func isAny(err error, faults ...types.BaseMethodFault) bool {
	return slices.ContainsFunc(faults, func(f types.BaseMethodFault) bool { return fault.Is(err, f) })
}

func isExpiry(err error) bool { return isAny(err, &types.NotAuthenticated{}) }

func isRace(err error) bool {
	return errors.Is(err, errOvertaken) ||
		isAny(err, &types.TaskInProgress{}, &types.ConcurrentAccess{}, &types.ManagedObjectNotFound{}, &types.InvalidPowerState{})
}

// classify makes refusals of the faults that no retry mends.
func classify(err error) error {
	if err == nil || driver.IsRefused(err) {
		return err
	}
	var denied *types.NoPermission
	if _, ok := fault.As(err, &denied); ok {
		return driver.Problemf(checkPrivileges, "grant it to the user's role", "the user lacks %s (%v)", describeDenial(denied), err)
	}
	if isAny(err, &types.InvalidArgument{}, &types.InvalidName{}, &types.InvalidDeviceSpec{}, &types.InvalidVmConfig{}, &types.NotSupported{}) {
		return driver.Refusef("%w: change the machine's settings or its template", err)
	}
	return err
}

func describeDenial(denied *types.NoPermission) string {
	switch {
	case len(denied.MissingPrivileges) > 0:
		missing := denied.MissingPrivileges[0]
		return fmt.Sprintf("%v on %s", missing.PrivilegeIds, missing.Entity)
	case denied.Object != nil:
		return fmt.Sprintf("%s on %s", denied.PrivilegeId, denied.Object)
	}
	return "a privilege"
}

func pause(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(length):
		return nil
	}
}

// until asks ever less often, since most tasks take a moment and a clone takes minutes.
func until(ctx context.Context, done func() (bool, error)) error {
	for interval := 10 * time.Millisecond; ; interval = min(2*interval, 2*time.Second) {
		if ok, err := done(); ok || err != nil {
			return err
		}
		if err := pause(ctx, interval); err != nil {
			return err
		}
	}
}

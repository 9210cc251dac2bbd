package workflow

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"syscall"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/wait"
)

// retryPassing tries again while an API server, or the manager behind it, fails as one does that is being replaced.
func retryPassing(ctx context.Context, patience time.Duration, try func() error) error {
	var last error
	_ = wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, patience, true, func(context.Context) (bool, error) {
		last = try()
		return !isPassing(last), nil
	}) // Out of time, the last failure says more.
	return last
}

func isPassing(err error) bool {
	if err == nil {
		return false
	}
	timeout, isNetwork := errors.AsType[net.Error](err)
	return apierrors.IsInternalError(err) || apierrors.IsServiceUnavailable(err) || apierrors.IsTimeout(err) || apierrors.IsServerTimeout(err) ||
		apierrors.IsConflict(err) || utilnet.IsConnectionReset(err) || utilnet.IsHTTP2ConnectionLost(err) ||
		errors.Is(err, syscall.EHOSTUNREACH) || // A virtual IP is between two machines.
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || isNetwork && timeout.Timeout()
}

func ignorePassing(err error) error {
	if isPassing(err) {
		return nil
	}
	return err
}

// persist tries until it succeeds, and says why not whenever it has failed for long.
func (o *operation) persist(ctx context.Context, what string, try func(context.Context) error) error {
	var last error
	explained := time.Now()
	err := wait.PollUntilContextCancel(ctx, 250*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		if last = try(ctx); last != nil && time.Since(explained) > patience {
			explained = time.Now()
			o.Display.Notef("Still trying to %s: %v", what, last)
		}
		return last == nil, nil
	})
	if err != nil {
		return errors.Join(context.Cause(ctx), fmt.Errorf("%s: %w", what, last))
	}
	return nil
}

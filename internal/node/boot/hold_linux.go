package boot

import (
	"context"
	"os"

	"slipway.dev/slipway/internal/bootdata"
)

// awaitRelease returns once the boot data's hold, if it has one, has been removed.
func awaitRelease(ctx context.Context) error {
	reason, err := os.ReadFile(bootdata.HoldPath)
	if err == nil {
		if err := report(Status{State: Running, Message: string(reason)}); err != nil {
			return err
		}
	}
	for ; err == nil; _, err = os.Stat(bootdata.HoldPath) {
		if !sleep(ctx, pollInterval) {
			return context.Cause(ctx)
		}
	}
	if os.IsNotExist(err) {
		return nil
	}
	return err
}

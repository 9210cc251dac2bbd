package cli

import (
	"errors"
	"io"
	"runtime/pprof"
	"strings"
	"testing"
	"time"

	"slipway.dev/slipway/internal/testkit"
)

func TestAnEndedCommandWaitsForNoSignal(t *testing.T) {
	if status := Main([]string{"version"}, Streams{Out: io.Discard, Err: io.Discard}); status != 0 {
		t.Fatalf("the exit status is %d", status)
	}
	testkit.Eventually(t, 10*time.Second, func() error {
		var stacks strings.Builder
		if err := pprof.Lookup("goroutine").WriteTo(&stacks, 2); err != nil {
			return err
		}
		if strings.Contains(stacks.String(), "internal/cli.Main") {
			return errors.New("a goroutine of Main is left")
		}
		return nil
	})
}

package testkit

import (
	"testing"

	"slipway.dev/slipway/internal/testkit/must"
)

func TestAClaimOnTheCoresLastsAsLongAsItsTest(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	free := func(t *testing.T) bool {
		lock := coresLock()
		defer lock.Close()
		taken, err := lock.TryRLock()
		must.Succeed(t, err)
		return taken
	}

	GiveWay(t) // If this kept its lock, the claim would hang.
	t.Run("claimed", func(t *testing.T) {
		ClaimCores(t)
		must.Equal(t, "whether a matrix may go on", free(t), false)
	})
	must.Equal(t, "whether a matrix may go on", free(t), true)
}

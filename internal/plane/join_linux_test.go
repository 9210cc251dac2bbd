package plane

import (
	"errors"
	"os"
	"testing"
	"time"

	"slipway.dev/slipway/internal/filelock"
	"slipway.dev/slipway/internal/loopback"
	"slipway.dev/slipway/internal/state"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/must"
)

func TestMain(m *testing.M) { os.Exit(testkit.RunIsolated(m, nil)) }

// killedServe is a plane just after `slipway serve` was killed: its files are there,
// its API server has gone, and another child still holds the lock.
func killedServe(t *testing.T) *Plane {
	p := &Plane{options: Options{Folder: state.Home(t.TempDir()).Cluster("dev")}}
	p.lock = must.Get(filelock.Try(p.options.Folder.PlaneLockPath(), "serve"))(t)
	t.Cleanup(p.lock.Release)
	must.Succeed(t, os.MkdirAll(p.options.Folder.PlaneDir(), 0o700))
	must.Succeed(t, errors.Join(p.writeCredentials(must.Get(loopback.FreePort())(t)), p.Share()))
	return p
}

func TestAKilledCommandsPlaneIsStartedAgainAndNotJoined(t *testing.T) {
	for name, joinAny := range map[string]bool{"to change the cluster": false, "to look at it": true} {
		t.Run(name, func(t *testing.T) {
			killed, errStarting := killedServe(t), errors.New("starting")
			_, err := Open(t.Context(), Options{
				Folder: killed.options.Folder, JoinAny: joinAny,
				Waiting: func(string) { killed.lock.Release() },
				Admit:   func() error { return errStarting },
			})
			if !errors.Is(err, errStarting) {
				t.Fatalf("Open did not go on to start a plane: %v", err)
			}
		})
	}
}

func TestAPlaneThatStaysSilentEndsTheWait(t *testing.T) {
	silent := killedServe(t)
	_, err := lock(t.Context(), silent.options, silent.joinCheck(t.Context(), 200*time.Millisecond))
	must.Contain(t, err.Error(), "that `slipway serve` (process", "has not answered", "end that command")
}

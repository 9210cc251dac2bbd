package leaselock

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
)

const life = 15 * time.Second

func newAPI() client.WithWatch {
	return fake.NewClientBuilder().WithInterceptorFuncs(interceptor.Funcs{
		Create: func(ctx context.Context, c client.WithWatch, object client.Object, options ...client.CreateOption) error {
			object.SetUID(uuid.NewUUID())
			return c.Create(ctx, object, options...)
		},
	}).Build()
}

func claimFrom(t *testing.T, seat string) Claim {
	return Claim{
		Key: client.ObjectKey{Namespace: "team", Name: "web"}, Seat: seat, Holder: "the command at " + seat, Life: life,
		Waiting: func(string) {}, Lost: func(err error) { t.Errorf("%s lost the lock: %v", seat, err) },
	}
}

func acquire(t *testing.T, api client.Client, claim Claim) *Lock {
	t.Helper()
	lock, err := Acquire(t.Context(), api, claim)
	if err != nil {
		t.Fatal(err)
	}
	return lock
}

func TestALivingHolderIsNamedAndWaitedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := newAPI()
		first, second := acquire(t, api, claimFrom(t, "first")), claimFrom(t, "second")
		var told string
		second.Waiting = func(holder string) { told = holder }
		ctx, cancel := context.WithTimeout(t.Context(), 3*life)
		defer cancel()
		if _, err := Acquire(ctx, api, second); !errors.Is(err, context.DeadlineExceeded) || told != "the command at first" {
			t.Fatalf("got %v, and was told of %q", err, told)
		}

		first.Release()
		second.Waiting = func(string) { t.Error("a released lock was waited for") }
		acquire(t, api, second).Release()
		var left coordinationv1.LeaseList
		if err := api.List(t.Context(), &left); err != nil || len(left.Items) > 0 {
			t.Errorf("%d Leases are left: %v", len(left.Items), err)
		}
	})
}

func TestADeadHolderBlocksNobody(t *testing.T) {
	for seat, waits := range map[string]time.Duration{"first": 0, "second": life} {
		synctest.Test(t, func(t *testing.T) {
			api := newAPI()
			dead := acquire(t, api, claimFrom(t, "first"))
			dead.stop()
			<-dead.stopped
			began := time.Now()
			acquire(t, api, claimFrom(t, seat)).Release()
			if waited := time.Since(began).Truncate(time.Second); waited != waits {
				t.Errorf("%s waited %s, want %s", seat, waited, waits)
			}
		})
	}
}

func TestAHolderThatWasCutOffLearnsOfItsLoss(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api, lost, began := newAPI(), make(chan error, 1), time.Now()
		cutOff := interceptor.NewClient(api, interceptor.Funcs{
			Get: func(ctx context.Context, c client.WithWatch, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
				if since := time.Since(began); since > 0 && since < 2*life {
					return errors.New("no route")
				}
				return c.Get(ctx, key, object, options...)
			},
		})
		claim := claimFrom(t, "first")
		claim.Lost = func(err error) { lost <- err }
		first := acquire(t, cutOff, claim)
		defer acquire(t, api, claimFrom(t, "second")).Release()
		if err := <-lost; !strings.Contains(err.Error(), "the command at second") {
			t.Errorf("it was told: %v", err)
		}
		first.Release()
		if err := api.Get(t.Context(), claim.Key, &coordinationv1.Lease{}); err != nil {
			t.Errorf("the loser released the winner's lock: %v", err)
		}
	})
}

func TestALateReleaseSparesTheNextHolder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api, claim := newAPI(), claimFrom(t, "first")
		var second *Lock
		slow := interceptor.NewClient(api, interceptor.Funcs{
			Delete: func(ctx context.Context, c client.WithWatch, object client.Object, options ...client.DeleteOption) error {
				second = acquire(t, api, claimFrom(t, "second"))
				return c.Delete(context.WithoutCancel(ctx), object, options...)
			},
		})
		acquire(t, slow, claim).Release()
		defer second.Release()
		if err := api.Get(t.Context(), claim.Key, &coordinationv1.Lease{}); err != nil {
			t.Errorf("the next holder's lock was released: %v", err)
		}
	})
}

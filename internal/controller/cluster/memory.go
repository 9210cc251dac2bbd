package cluster

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"slipway.dev/slipway/api/v1alpha1"
)

// memory spares a cluster work that was just done. Losing it costs only time.
// One cluster is never reconciled twice at once, so it needs no lock.
type memory struct {
	// applied is, by kind and name, what was last applied.
	applied   map[string]appliedRecord
	addons    addonAttempt
	headStart headStart
	// lastWake is when Cluster API's controllers were last woken.
	lastWake time.Time
	// startingSince is when the cluster was first seen to be starting.
	startingSince time.Time
	// connectBy is when the cluster should first have answered this manager. It is zero once it has.
	connectBy time.Time
}

// addonAttempt is the last sync of the add-ons that had this digest.
type addonAttempt struct {
	digest string
	at     time.Time
	err    error
}

type appliedRecord struct {
	digest     string
	uid        types.UID
	generation int64
}

type memories struct{ byUID sync.Map }

func (m *memories) of(cluster *v1alpha1.Cluster) *memory {
	found, _ := m.byUID.LoadOrStore(cluster.UID, &memory{applied: map[string]appliedRecord{}, connectBy: time.Now().Add(whileSettled)})
	return found.(*memory)
}

func (m *memories) forget(cluster *v1alpha1.Cluster) { m.byUID.Delete(cluster.UID) }

package tenancy

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// memory is what the controller keeps of a cluster between reconciles. Losing it costs only time.
type memory struct {
	// changed is when the spec or the phase last did.
	changed time.Time
	applied map[objectKey]appliedVersion
	tenant  *tenantClient
	// hasNoPriorities saves looking for them at every reconcile.
	hasNoPriorities bool
}

type memories struct{ byUID sync.Map }

func (m *memories) of(uid types.UID) *memory {
	stored, _ := m.byUID.LoadOrStore(uid, &memory{applied: map[objectKey]appliedVersion{}})
	return stored.(*memory)
}

func (m *memories) forget(uid types.UID) {
	m.of(uid).tenant.close()
	m.byUID.Delete(uid)
}

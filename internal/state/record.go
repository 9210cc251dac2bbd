package state

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/filelock"
	"slipway.dev/slipway/internal/inventory"
	"slipway.dev/slipway/internal/kubeversion"
)

// Record is what is known of a cluster without starting its management plane.
// It is written before anything is made, and holds the ID that marks all of it.
type Record struct {
	Versioned

	// Cluster is the object as last seen on the plane, which has the last word.
	Cluster  *v1alpha1.Cluster  `json:"cluster"`
	Machines inventory.Machines `json:"machines,omitempty"`
	// PlaneVersion is the Kubernetes version of the embedded plane's API server.
	PlaneVersion kubeversion.Version `json:"planeVersion,omitzero"`
	// Kubeconfigs are the user's files that may hold the cluster's context.
	Kubeconfigs []string `json:"kubeconfigs,omitempty"`
	// Alias stands for the name in that context, if a namesake had taken it.
	Alias string `json:"alias,omitempty"`

	// Manager is the cluster that holds this one's objects. It is nil if the embedded plane does.
	Manager *Manager `json:"manager,omitempty"`
	// Move is set from the beginning of a move to its end.
	Move *Move `json:"move,omitempty"`
	// TunnelPort is where this computer reaches a virtual cluster that has no address outside its host.
	TunnelPort int `json:"tunnelPort,omitempty"`
	// Borrowed marks the record of a cluster that was made elsewhere, or with kubectl.
	Borrowed bool `json:"borrowed,omitempty"`
}

// Manager is a management cluster, and the way to it if it has no folder here.
type Manager struct {
	driver.Owner

	// Kubeconfig is empty for the user's usual one.
	Kubeconfig string `json:"kubeconfig,omitempty"`
	Context    string `json:"context,omitempty"`
	// HostOnly means that it runs virtual clusters, and manages no machines.
	HostOnly bool `json:"hostOnly,omitempty"`
}

// Mark identifies the management cluster. It is zero for nil, the embedded plane.
func (m *Manager) Mark() driver.Owner {
	if m == nil {
		return driver.Owner{}
	}
	return m.Owner
}

// Move is a move between management planes. A nil end is the embedded plane.
type Move struct {
	From *Manager `json:"from,omitempty"`
	To   *Manager `json:"to,omitempty"`
	// Settling means that it is the last part of making a self-managed cluster.
	Settling bool `json:"settling,omitempty"`
	// WasReady says that the cluster should be Ready again at its end.
	WasReady bool `json:"wasReady,omitempty"`
}

// ManagesItself reports whether the cluster holds its own objects.
func (r *Record) ManagesItself() bool { return r.Manager.Mark() == driver.OwnerOf(r.Cluster) }

// NotFoundError says that there is no such cluster.
type NotFoundError struct {
	Name string
	Home Home
	// Elsewhere is set if it was looked for in another place than Home.
	Elsewhere string
}

func (e *NotFoundError) Error() string {
	return fmt.Sprintf("there is no cluster %q in %s; `slipway get clusters` lists those that there are", e.Name, cmp.Or(e.Elsewhere, string(e.Home)))
}

// IsNotFound reports whether err says that there is no such cluster.
func IsNotFound(err error) bool {
	_, ok := errors.AsType[*NotFoundError](err)
	return ok
}

func (f Folder) recordPath() string { return filepath.Join(f.Dir(), "record.json") }

// Record reads the cluster's record.
func (f Folder) Record() (*Record, error) {
	record := &Record{}
	err := readJSON(f.recordPath(), record)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, &NotFoundError{Name: f.Name, Home: f.home}
	case err != nil:
		return nil, err
	case record.Cluster == nil:
		return nil, &DamagedError{Path: f.recordPath(), Err: errors.New("it holds no cluster")}
	}
	return record, nil
}

// SaveRecord writes the cluster's record.
func (f Folder) SaveRecord(record *Record) error {
	record.Format = format
	return writeJSON(f.recordPath(), record)
}

// UpdateRecord changes the record as it now is on disk. `slipway serve` and a
// command may both be writing it.
func (f Folder) UpdateRecord(change func(*Record)) (*Record, error) {
	lock, err := f.lockRecord()
	if err != nil {
		return nil, err
	}
	defer lock.Release()
	record, err := f.Record()
	if err != nil {
		return nil, err
	}
	change(record)
	return record, f.SaveRecord(record)
}

func (f Folder) lockRecord() (*filelock.Lock, error) {
	return filelock.Acquire(context.Background(), f.ownLockPath(".record"), "", func(*filelock.HeldError) error { return nil })
}

// Package backup is the format of a backup file: a gzipped tar archive, perhaps
// encrypted with age, that holds these entries in this order.
//
//	manifest.json   the format's version, the time, and the Cluster with its status
//	secrets.json    the CAs, the service-account key and the user's Secrets
//	snapshot.db     etcd's snapshot, which ends with etcd's own hash
//	SHA256SUMS      the checksums of the others, as sha256sum reads them
package backup

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"time"

	corev1 "k8s.io/api/core/v1"

	"slipway.dev/slipway/api/v1alpha1"
)

// format is the version that is written, and the newest that is read.
const format = 1

const (
	manifestEntry  = "manifest.json"
	secretsEntry   = "secrets.json"
	snapshotEntry  = "snapshot.db"
	checksumsEntry = "SHA256SUMS"
)

// Contents is all that a backup holds besides the snapshot.
type Contents struct {
	Taken time.Time `json:"taken"`
	// Cluster has its ID and pins, and a status with the published endpoint and picked ports.
	Cluster *v1alpha1.Cluster `json:"cluster"`
	// Secrets have an entry of their own, so that the manifest can be shown.
	Secrets []*corev1.Secret `json:"-"`
}

type manifest struct {
	Format int `json:"format"`
	Contents
}

// Snapshot is etcd's snapshot as a stream of known length.
type Snapshot struct {
	io.Reader
	Size int64
}

// NewerError says that a file was written by a later Slipway.
type NewerError struct{ Format int }

func (e *NewerError) Error() string {
	return fmt.Sprintf("it has format %d, and this Slipway reads up to %d; use a newer Slipway", e.Format, format)
}

// ErrDamaged is the cause when a file is not, or is no longer, what Write wrote.
var ErrDamaged = errors.New("it is damaged, or is not a Slipway backup")

// checkSnapshot checks the hash that etcd puts at the end of a snapshot.
func checkSnapshot(snapshot io.Reader, size int64) error {
	hash, trailer := sha256.New(), make([]byte, sha256.Size)
	if _, err := io.CopyN(hash, snapshot, size-sha256.Size); err != nil {
		return err
	}
	if _, err := io.ReadFull(snapshot, trailer); err != nil {
		return err
	}
	if !bytes.Equal(hash.Sum(nil), trailer) {
		return errors.New("the snapshot does not match etcd's hash of it")
	}
	return nil
}

func checksumLine(sum []byte, entry string) string { return fmt.Sprintf("%x  %s\n", sum, entry) }

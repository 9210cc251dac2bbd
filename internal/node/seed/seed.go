// Package seed fills a new machine's etcd folder from a snapshot.
package seed

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"go.etcd.io/etcd/etcdutl/v3/snapshot"
	"go.etcd.io/etcd/pkg/v3/traceutil"
	"go.etcd.io/etcd/server/v3/lease"
	"go.etcd.io/etcd/server/v3/storage/backend"
	"go.etcd.io/etcd/server/v3/storage/datadir"
	"go.etcd.io/etcd/server/v3/storage/mvcc"
	"go.uber.org/zap"

	"slipway.dev/slipway/internal/bootdata"
	"slipway.dev/slipway/internal/etcdclient"
)

const (
	// Role is the name under which Slipway's binary plays Main.
	Role = "etcd-seed"

	// RevisionBump is added to the snapshot's revision, so that no client has seen
	// a later one. It covers more than a week of a thousand writes a second.
	RevisionBump = 1_000_000_000
)

// Main restores the snapshot on stdin as the only member of a new etcd cluster.
func Main(args []string) error {
	if len(args) != 2 {
		return errors.New("usage: slipway role " + Role + " NAME ADDRESS < SNAPSHOT")
	}
	return restore(os.Stdin, bootdata.EtcdDataDir, args[0], etcdclient.PeerURL(args[1]))
}

func restore(from io.Reader, dir, name, peerURL string) error {
	if _, err := os.Stat(datadir.ToMemberDir(dir)); err == nil {
		return fmt.Errorf("%s already holds a member of etcd", dir)
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	work, err := os.MkdirTemp(dir, "seed")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	received, err := os.Create(filepath.Join(work, "snapshot.db"))
	if err != nil {
		return err
	}
	_, err = io.Copy(received, from)
	if err := errors.Join(err, received.Close()); err != nil {
		return err
	}
	return RestoreFile(received.Name(), dir, name, peerURL, name)
}

// RestoreFile fills dir, which exists and holds no member, from the snapshot at
// path. The IDs of the new cluster and of its only member follow from token.
func RestoreFile(path, dir, name, peerURL, token string) error {
	restored, err := os.MkdirTemp(dir, "seed")
	if err != nil {
		return err
	}
	defer os.RemoveAll(restored)
	err = snapshot.NewV3(zap.NewNop()).Restore(snapshot.RestoreConfig{
		SnapshotPath: path, OutputDataDir: restored,
		Name: name, PeerURLs: []string{peerURL}, InitialCluster: name + "=" + peerURL, InitialClusterToken: token,
		// Marked as compacted, the old revisions end every watch, and its client lists again.
		RevisionBump: RevisionBump, MarkCompacted: true,
	})
	if err != nil {
		return err
	}
	if err := forgetOldServers(datadir.ToBackendFileName(restored)); err != nil {
		return err
	}
	return os.Rename(datadir.ToMemberDir(restored), datadir.ToMemberDir(dir))
}

// forgetOldServers removes the old control plane's claims, which the new one
// would honour until they lapse: the API servers' addresses, from which the
// Service "kubernetes" gets its endpoints, and the two leader elections.
func forgetOldServers(database string) error {
	db := backend.NewDefaultBackend(zap.NewNop(), database)
	store := mvcc.NewStore(zap.NewNop(), db, &lease.FakeLessor{}, mvcc.StoreConfig{})
	txn := store.Write(traceutil.TODO())
	txn.DeleteRange([]byte("/registry/masterleases/"), []byte("/registry/masterleases0"))
	txn.DeleteRange([]byte("/registry/leases/kube-system/kube-controller-manager"), nil)
	txn.DeleteRange([]byte("/registry/leases/kube-system/kube-scheduler"), nil)
	txn.End()
	store.Commit()
	return errors.Join(store.Close(), db.Close())
}

package member

import (
	"errors"

	"go.etcd.io/etcd/server/v3/storage/datadir"
	"go.etcd.io/etcd/server/v3/storage/wal"
	"go.etcd.io/raft/v3/raftpb"
	"go.uber.org/zap"
)

// commitLog keeps the writes at the end of the log, which a forced start would
// drop. The old leader may have acknowledged them without telling this member.
func commitLog(data string) error {
	dir := datadir.ToWALDir(data)
	snapshots, err := wal.ValidSnapshotEntries(zap.NewNop(), dir)
	if err != nil {
		return err
	}
	if len(snapshots) == 0 {
		return errors.New("it has no starting point")
	}
	file, err := wal.Open(zap.NewNop(), dir, snapshots[len(snapshots)-1])
	if err != nil {
		return err
	}
	_, state, entries, err := file.ReadAll()
	if err == nil {
		state.Commit = lastToKeep(state.Commit, entries)
		err = file.Save(state, nil)
	}
	return errors.Join(err, file.Close())
}

// lastToKeep stops short of a change of members that is in doubt, which could be this member's removal.
func lastToKeep(committed uint64, entries []raftpb.Entry) uint64 {
	for _, entry := range entries {
		if entry.Index <= committed {
			continue
		}
		if entry.Type != raftpb.EntryNormal {
			break
		}
		committed = entry.Index
	}
	return committed
}

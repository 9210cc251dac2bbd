package member

import (
	"errors"
	"testing"

	"go.etcd.io/etcd/server/v3/storage/datadir"
	"go.etcd.io/etcd/server/v3/storage/wal"
	"go.etcd.io/etcd/server/v3/storage/wal/walpb"
	"go.etcd.io/raft/v3/raftpb"
	"go.uber.org/zap"
)

func TestCommitLogKeepsWritesUpToAChangeInDoubt(t *testing.T) {
	data := t.TempDir()
	file, err := wal.Create(zap.NewNop(), datadir.ToWALDir(data), nil)
	if err != nil {
		t.Fatal(err)
	}
	var entries []raftpb.Entry
	for i, kind := range []raftpb.EntryType{raftpb.EntryConfChange, raftpb.EntryNormal, raftpb.EntryNormal, raftpb.EntryConfChange, raftpb.EntryNormal} {
		entries = append(entries, raftpb.Entry{Term: 1, Index: uint64(i + 1), Type: kind})
	}
	if err := errors.Join(file.Save(raftpb.HardState{Term: 1, Commit: 1}, entries), file.Close(), commitLog(data)); err != nil {
		t.Fatal(err)
	}
	state, err := wal.Verify(zap.NewNop(), datadir.ToWALDir(data), walpb.Snapshot{})
	if err != nil || state.Commit != 3 {
		t.Errorf("want entry 3 committed, got %v, %v", state, err)
	}
}

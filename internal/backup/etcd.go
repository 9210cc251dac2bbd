package backup

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"

	"slipway.dev/slipway/internal/etcdclient"
)

// statusTimeout is how long a member has to say how far it has come.
const statusTimeout = 5 * time.Second

// TakeSnapshot streams a snapshot, until ctx ends, from whichever of the
// members at these addresses has applied the most. It needs no quorum.
func TakeSnapshot(ctx context.Context, authority etcdclient.Authority, members []string) (Snapshot, error) {
	var (
		best    pb.MaintenanceClient
		applied uint64
		silent  []error
	)
	for _, member := range members {
		conn, err := authority.Connect(member)
		if err != nil {
			return Snapshot{}, err
		}
		context.AfterFunc(ctx, func() { conn.Close() })
		// The client's own methods hide the snapshot's size, and turn every failure to connect into a timeout.
		client := pb.NewMaintenanceClient(conn.ActiveConnection())
		asking, cancel := context.WithTimeout(ctx, statusTimeout)
		status, err := client.Status(asking, &pb.StatusRequest{})
		cancel()
		if err != nil {
			silent = append(silent, fmt.Errorf("%s: %w", member, err))
		} else if !status.IsLearner && status.RaftAppliedIndex > applied {
			best, applied = client, status.RaftAppliedIndex
		}
	}
	if best == nil {
		return Snapshot{}, errors.Join(append([]error{errors.New("no member of etcd answers")}, silent...)...)
	}

	stream, err := best.Snapshot(ctx, &pb.SnapshotRequest{})
	if err != nil {
		return Snapshot{}, fmt.Errorf("ask etcd for a snapshot: %w", err)
	}
	first, err := stream.Recv()
	if err != nil {
		return Snapshot{}, fmt.Errorf("ask etcd for a snapshot: %w", err)
	}
	return Snapshot{
		Reader: &snapshotReader{stream: stream, unread: first.Blob},
		Size:   int64(len(first.Blob)) + int64(first.RemainingBytes) + sha256.Size,
	}, nil
}

type snapshotReader struct {
	stream pb.Maintenance_SnapshotClient
	unread []byte
}

func (r *snapshotReader) Read(into []byte) (int, error) {
	for len(r.unread) == 0 {
		next, err := r.stream.Recv()
		if err != nil {
			return 0, err
		}
		r.unread = next.Blob
	}
	n := copy(into, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

package workflow

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/backup"
	"slipway.dev/slipway/internal/bootdata"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/inventory"
	"slipway.dev/slipway/internal/virtual"
	"slipway.dev/slipway/internal/virtual/member"
	"slipway.dev/slipway/internal/virtual/objects"
)

func memberCommand(name string) []string {
	return []string{bootdata.SlipwayPath, "role", virtual.MemberRole, name}
}

// snapshotVirtual streams a snapshot, until ctx ends, from the first server that gives one. A Ready one is asked first.
func (o *operation) snapshotVirtual(ctx context.Context) (backup.Snapshot, error) {
	pods, err := o.reachPods(ctx, objects.EtcdContainer)
	if err != nil {
		return backup.Snapshot{}, err
	}
	servers := o.record.Machines.InGroup(v1alpha1.ControlPlaneGroup)
	errs := []error{fmt.Errorf("no server of %q gives a snapshot; if it is asleep, wake it with `slipway start cluster %[1]s`", o.folder.Name)}
	for _, server := range slices.Concat(servers.InPhase(inventory.Ready), servers.Where(func(m inventory.Machine) bool { return m.Phase != inventory.Ready })) {
		stream, writer := io.Pipe()
		context.AfterFunc(ctx, func() { stream.Close() })
		go func() {
			var stderr bytes.Buffer
			err := pods.Exec(ctx, pods.owner, server.Name, driver.Command{Args: memberCommand(member.SnapshotCommand), Stdout: writer, Stderr: &stderr})
			if err != nil {
				err = fmt.Errorf("%s: %w %s", server.Name, err, strings.TrimSpace(stderr.String()))
			}
			writer.CloseWithError(err)
		}()
		var size int64
		err := binary.Read(stream, binary.BigEndian, &size)
		if err == nil {
			return backup.Snapshot{Reader: stream, Size: size}, nil
		}
		errs = append(errs, err)
	}
	return backup.Snapshot{}, errors.Join(errs...)
}

package main

import (
	"context"
	"errors"
	"fmt"

	"slipway.dev/slipway/test/bench/report"
	"slipway.dev/slipway/test/lab"
)

// againstKind compares work of Slipway's with kind's create of a cluster.
func againstKind(ours work, theirs shape) method {
	return method{needs{kind: true}, func(ctx context.Context, b *bench) (report.Row, error) {
		if err := b.startEngines(ctx); err != nil {
			return report.Row{}, err
		}
		if err := b.warmUp(ctx, ours, createKind(theirs)); err != nil {
			return report.Row{}, err
		}
		return b.compare(ctx, report.Seconds, ours, createKind(theirs))
	}}
}

func create(f flavour, s shape) work {
	return work{fmt.Sprintf("%s %s", f.name, s), func(ctx context.Context, b *bench) (float64, error) {
		took, err := seconds(func() error { return b.slipway.create(ctx, cluster{"bench", f, s, lab.Newer}) })
		return took, errors.Join(err, b.slipway.deleteAll(ctx))
	}}
}

func createKind(s shape) work {
	return work{"kind " + s.String(), func(ctx context.Context, b *bench) (float64, error) {
		took, err := seconds(func() error {
			if err := b.kind.Create(ctx, s.controlPlanes, s.workers); err != nil {
				return err
			}
			// kind's own --wait looks at control planes only.
			return awaitNodes(ctx, access{file: b.kind.Kubeconfig()}, s.nodes(), lab.Newer)
		})
		return took, errors.Join(err, b.deleteKind(context.WithoutCancel(ctx)))
	}}
}

// deleteKind copes with a node that is killed while its runc has a pod frozen, which on cgroup v1 then cannot end.
func (b *bench) deleteKind(ctx context.Context) error {
	if b.kind.Delete(ctx) == nil {
		return nil
	}
	b.engines[1].Thaw()
	return b.kind.Delete(ctx)
}

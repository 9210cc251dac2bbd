package workflow

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	clustercontroller "slipway.dev/slipway/internal/controller/cluster"
	"slipway.dev/slipway/internal/plane"
)

func (o *operation) planeOptions() plane.Options {
	return plane.Options{Site: o.Site, Folder: o.folder, Purpose: o.command, Waiting: o.announceWait(), ManagerLog: o.ManagerLog}
}

// openPlane starts or joins the cluster's management plane. Nothing acts on the cluster yet.
func (o *operation) openPlane(ctx context.Context) (err error) {
	if o.plane != nil {
		return nil
	}
	options := o.planeOptions()
	if options.Bundle, err = o.Site.Bundles.Ensure(ctx, o.record.PlaneVersion, o.Display.Detail); err != nil {
		return fmt.Errorf("the management plane needs the bundle for Kubernetes %s: %w", o.record.PlaneVersion, err)
	}
	options.Admit, options.JoinAny = o.admitPlane, o.joinAny
	o.plane, err = plane.Open(ctx, options)
	return err
}

func (o *operation) startManager(ctx context.Context) error {
	if err := o.openPlane(ctx); err != nil {
		return err
	}
	return o.plane.StartManager(ctx)
}

// writePaused makes a write that a manager must not get ahead of. If none runs
// yet, Cluster API stays paused until the cluster controller has seen the write.
func (o *operation) writePaused(ctx context.Context, write func() error) error {
	// The API server takes a moment to forget the last manager's webhooks.
	return retry.OnError(wait.Backoff{Duration: 100 * time.Millisecond, Steps: 50}, apierrors.IsInternalError, func() error {
		if err := write(); err != nil || o.plane.HasManager() {
			return err
		}
		capiCluster := &clusterv1.Cluster{}
		if err := o.plane.Client.Get(ctx, o.key(), capiCluster); err != nil {
			return client.IgnoreNotFound(err)
		}
		return clustercontroller.SetPaused(ctx, o.plane.Client, capiCluster, true)
	})
}

func (o *operation) closePlane() {
	if o.plane != nil {
		o.plane.Close()
		o.plane = nil
	}
}

func (o *operation) key() client.ObjectKey { return client.ObjectKeyFromObject(o.record.Cluster) }

// liveCluster reads the Cluster from the plane. It returns nil if a create was stopped before writing it.
func (o *operation) liveCluster(ctx context.Context) (*v1alpha1.Cluster, error) {
	cluster := &v1alpha1.Cluster{}
	err := o.plane.Client.Get(ctx, o.key(), cluster)
	switch {
	case err == nil:
		return cluster, nil
	case !apierrors.IsNotFound(err):
		return nil, err
	case o.record.Cluster.UID != "":
		// Writing it again would give the old machines a new CA.
		return nil, fmt.Errorf("the management plane in %s no longer holds the cluster %q; restore a backup, or delete the cluster",
			o.folder.PlaneDir(), o.folder.Name)
	default:
		return nil, nil
	}
}

package workflow

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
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
	options.Admit = o.admitPlane
	o.plane, err = plane.Open(ctx, options)
	return err
}

func (o *operation) startManager(ctx context.Context) error {
	if err := o.openPlane(ctx); err != nil {
		return err
	}
	return o.plane.StartManager(ctx)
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

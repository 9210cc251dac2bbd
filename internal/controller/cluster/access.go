package cluster

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/drivers"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/render"
	"slipway.dev/slipway/internal/spec"
	"slipway.dev/slipway/internal/vmaccess"
)

func (r *Reconciler) findDriver(ctx context.Context, s *scope) (err error) {
	if spec.OnVMs(s.cluster) {
		if err := r.keepAccess(ctx, s); err != nil {
			return err
		}
	}
	s.driver, err = r.Drivers.For(ctx, s.cluster)
	return err
}

// keepAccess makes a cluster's keys, once, and keeps the user's login beside them. That copy has a
// finalizer, so the VMs can still be deleted when the user's Secret has gone with its namespace.
func (r *Reconciler) keepAccess(ctx context.Context, s *scope) error {
	ref := spec.LoginRef(s.cluster.Spec.Provider)
	given, err := r.secret(ctx, s, ref)
	if err != nil {
		return err
	}
	var login driver.Login
	if given != nil {
		login = vmaccess.LoginIn(given)
	} else if login, err = r.homeLogin(ctx, s); err != nil {
		return err
	}
	key := client.ObjectKey{Namespace: s.cluster.Namespace, Name: vmaccess.SecretName(s.cluster.Name)}
	stored, err := getOrNil(ctx, r.Cache, key, &corev1.Secret{})
	if err != nil {
		return err
	}
	var access vmaccess.Access
	switch {
	case stored != nil:
		access, err = vmaccess.FromSecret(stored)
	case login == driver.Login{}:
		return fmt.Errorf("waiting for the Secret %s, with the keys username and password", ref.Name)
	default:
		access, err = vmaccess.New(s.cluster.Name)
	}
	if err != nil {
		return err
	}
	if login == (driver.Login{}) {
		login = access.Login
	}
	if stored != nil && login == access.Login && ownedBy(stored, s.cluster) {
		return nil
	}
	access.Login = login
	if err := r.storeAccess(ctx, s, stored, access); err != nil {
		return fmt.Errorf("store the Secret %s: %w", key.Name, err)
	}
	return wait.PollUntilContextTimeout(ctx, 5*time.Millisecond, 5*time.Second, true, func(ctx context.Context) (bool, error) {
		cached, err := drivers.ReadAccess(ctx, r.Cache, s.key())
		return cached.Login == login, client.IgnoreNotFound(err)
	})
}

// homeLogin returns the management cluster's own login, for a cluster of its namespace at the same
// provider. An EKS Anywhere file for vSphere cannot name one, and that namespace is the administrators'.
func (r *Reconciler) homeLogin(ctx context.Context, s *scope) (driver.Login, error) {
	if !r.Home.InCluster() || r.Home.Is(s.cluster) || s.cluster.Namespace != r.Home.Namespace {
		return driver.Login{}, nil
	}
	key := client.ObjectKey{Namespace: r.Home.Namespace, Name: r.Home.Name}
	own, err := getOrNil(ctx, r.Cache, key, &v1alpha1.Cluster{})
	if own == nil || !spec.SamePlace(own.Spec.Provider, s.cluster.Spec.Provider) {
		return driver.Login{}, err
	}
	access, err := drivers.ReadAccess(ctx, r.Cache, key)
	return access.Login, client.IgnoreNotFound(err)
}

// storeAccess never applies: working from a stale cache, that would replace the keys.
func (r *Reconciler) storeAccess(ctx context.Context, s *scope, stored *corev1.Secret, access vmaccess.Access) error {
	secret := render.VMAccess(s.cluster, access)
	if stored != nil {
		secret.ObjectMeta = stored.ObjectMeta
	}
	if secret.OwnerReferences = render.OwnedBy(s.cluster); secret.DeletionTimestamp == nil {
		controllerutil.AddFinalizer(secret, finalizer)
	}
	if stored == nil {
		return r.Client.Create(ctx, secret)
	}
	return r.Client.Update(ctx, secret)
}

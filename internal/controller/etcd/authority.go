package etcd

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/secret"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/etcdclient"
	"slipway.dev/slipway/internal/render"
)

// keyName is where an external etcd's CA keeps its key. Under the usual name,
// Cluster API would copy it to every control-plane machine.
const keyName = "ca.key"

// ReadAuthority returns the CA of a cluster's etcd, stacked or external.
func ReadAuthority(ctx context.Context, c client.Reader, cluster client.ObjectKey) (etcdclient.Authority, error) {
	stored, err := secret.Get(ctx, c, cluster, secret.EtcdCA)
	if err != nil {
		return etcdclient.Authority{}, err
	}
	key, external := stored.Data[keyName]
	if !external {
		key = stored.Data[secret.TLSKeyDataName]
	}
	return etcdclient.Authority{Cert: stored.Data[secret.TLSCrtDataName], Key: key}, nil
}

// ensureAuthority returns etcd's CA, which only an etcd that is yet to be founded may lack.
func (k Keeper) ensureAuthority(ctx context.Context, cluster *v1alpha1.Cluster, isNew bool) (etcdclient.Authority, error) {
	authority, err := ReadAuthority(ctx, k.Live, client.ObjectKeyFromObject(cluster))
	switch {
	case apierrors.IsNotFound(err) && isNew:
		if authority, err = etcdclient.NewAuthority(); err == nil {
			err = k.store(ctx, cluster, secret.EtcdCA, map[string][]byte{secret.TLSCrtDataName: authority.Cert, keyName: authority.Key})
		}
	case apierrors.IsNotFound(err):
		err = driver.Refusef("the Secret %s with etcd's CA is gone; put it back, or restore a backup", secret.Name(cluster.Name, secret.EtcdCA))
	}
	if err != nil || !isNew {
		return authority, err
	}

	// Cluster API insists on a client certificate for all API servers. Each gets one of
	// its own at boot, so this one is made expired.
	placeholder, err := authority.Client("unused", time.Now())
	if err != nil {
		return authority, err
	}
	data := map[string][]byte{secret.TLSCrtDataName: placeholder.Cert, secret.TLSKeyDataName: placeholder.Key}
	return authority, client.IgnoreAlreadyExists(k.store(ctx, cluster, secret.APIServerEtcdClient, data))
}

func (k Keeper) store(ctx context.Context, cluster *v1alpha1.Cluster, purpose secret.Purpose, data map[string][]byte) error {
	name := secret.Name(cluster.Name, purpose)
	err := k.Client.Create(ctx, &corev1.Secret{Data: data, ObjectMeta: metav1.ObjectMeta{
		Namespace: cluster.Namespace, Name: name, OwnerReferences: render.OwnedBy(cluster),
		Labels: map[string]string{clusterv1.ClusterNameLabel: cluster.Name},
	}})
	if err != nil {
		return fmt.Errorf("store the Secret %s: %w", name, err)
	}
	return nil
}

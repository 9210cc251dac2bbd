package machine

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootdata"
	"slipway.dev/slipway/internal/controller/etcd"
	"slipway.dev/slipway/internal/etcdclient"
	"slipway.dev/slipway/internal/node/record"
)

// etcdConfig returns what an etcd machine boots from. Its bootstrap ends when its member serves.
func (r *Reconciler) etcdConfig(ctx context.Context, s scope) (*bootdata.CloudConfig, error) {
	authority, members, err := r.readEtcd(ctx, s)
	if err != nil {
		return nil, err
	}
	expires, err := time.Parse(time.RFC3339, s.machine.Annotations[clusterv1.MachineCertificatesExpiryDateAnnotation])
	if err != nil {
		return nil, err
	}
	credentials, issueErr := authority.Member(s.machine.Name, expires)
	seed, seedErr := record.Marshal(bootdata.EtcdSeed{
		Name: s.machine.Name, Members: members, Founder: s.machine.Annotations[v1alpha1.EtcdMemberAnnotation] == v1alpha1.EtcdFounder,
	})
	settings, settingsErr := json.Marshal(bootdata.Settings{
		NoKubernetes: true, Services: []bootdata.Service{bootdata.RoleService(bootdata.EtcdMemberRole)},
	})
	if err := errors.Join(issueErr, seedErr, settingsErr); err != nil {
		return nil, err
	}
	config := &bootdata.CloudConfig{
		WriteFiles: []bootdata.File{
			bootdata.NewFile(bootdata.SettingsPath, settings),
			bootdata.NewFile(bootdata.EtcdSeedPath, seed),
			bootdata.NewFile(bootdata.EtcdCAPath, credentials.CA),
			bootdata.NewFile(bootdata.EtcdMemberCertPath, credentials.Cert),
			bootdata.NewFile(bootdata.EtcdMemberKeyPath, credentials.Key),
		},
		RunCmd: []string{"until test -e " + bootdata.SuccessMarker + "; do sleep 0.1; done"},
	}
	if trusted := s.machine.Spec.Machine.CABundle; trusted != "" {
		config.WriteFiles = append(config.WriteFiles, bootdata.NewFile(bootdata.TrustedCAPath, []byte(trusted)))
	}
	return config, nil
}

// addEtcdClient gives a control-plane machine the members' addresses, and a certificate of its own.
func (r *Reconciler) addEtcdClient(ctx context.Context, s scope, config *bootdata.CloudConfig) error {
	authority, members, err := r.readEtcd(ctx, s)
	if err != nil {
		return err
	}
	credentials, issueErr := authority.Client(s.machine.Name, time.Now().Add(etcdclient.CertificateLife))
	seed, seedErr := record.Marshal(bootdata.EtcdSeed{Members: members})
	config.WriteFiles = append(
		slices.DeleteFunc(config.WriteFiles, func(f bootdata.File) bool {
			return f.Path == bootdata.EtcdClientCertPath || f.Path == bootdata.EtcdClientKeyPath
		}),
		bootdata.NewFile(bootdata.EtcdSeedPath, seed),
		bootdata.NewFile(bootdata.EtcdClientCertPath, credentials.Cert),
		bootdata.NewFile(bootdata.EtcdClientKeyPath, credentials.Key),
	)
	return errors.Join(issueErr, seedErr)
}

// mayHoldMajority reports whether destroying a deleted machine could cost etcd its majority.
func (r *Reconciler) mayHoldMajority(ctx context.Context, s scope) bool {
	switch {
	case s.cluster.DeletionTimestamp != nil || s.machine.Spec.Group != s.cluster.Spec.EtcdHolders():
		return false
	case s.machine.Spec.Group == v1alpha1.EtcdGroup:
		return s.machine.Annotations[v1alpha1.EtcdMemberAnnotation] != ""
	}
	err := r.leaveStackedEtcd(ctx, s)
	if err != nil {
		ctrl.LoggerFrom(ctx).Info("The machine is kept until its etcd member has left", "err", err.Error())
	}
	return err != nil
}

func (r *Reconciler) leaveStackedEtcd(ctx context.Context, s scope) error {
	instance, err := find(ctx, s)
	if instance == nil || !instance.Address.IsValid() {
		return err
	}
	authority, others, err := r.readEtcd(ctx, s)
	if err != nil || len(others) == 0 {
		return err
	}
	return etcd.Expel(ctx, authority, instance.Address.String(), others)
}

// readEtcd returns etcd's CA, and the addresses of the machines that hold it, other than this one.
func (r *Reconciler) readEtcd(ctx context.Context, s scope) (etcdclient.Authority, []string, error) {
	authority, err := etcd.ReadAuthority(ctx, r.Client, client.ObjectKeyFromObject(s.cluster))
	if err != nil {
		return authority, nil, err
	}
	instances, err := s.driver.List(ctx, s.owner)
	var members []string
	for _, instance := range instances {
		if instance.Group == s.cluster.Spec.EtcdHolders() && instance.Name != s.machine.Name && instance.Address.IsValid() {
			members = append(members, instance.Address.String())
		}
	}
	return authority, members, err
}

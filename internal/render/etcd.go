package render

import (
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootdata"
	"slipway.dev/slipway/internal/image"
	"slipway.dev/slipway/internal/pins"
)

// etcdProxyURL never changes, so that replacing a member replaces no control plane.
const etcdProxyURL = "https://127.0.0.1:2379"

func etcdTemplate(cluster *v1alpha1.Cluster, pin pins.Pin) *v1alpha1.SlipwayMachineTemplate {
	template := machineTemplate(cluster, v1alpha1.EtcdGroup, cluster.Spec.Etcd.Machine, pin)
	machineInputs(cluster.Spec.Etcd.Machine, pin).storeIn(template)
	return template
}

func kubeadmEtcd(cluster *v1alpha1.Cluster) bootstrapv1.Etcd {
	if cluster.Spec.Etcd == nil {
		return bootstrapv1.Etcd{Local: bootstrapv1.LocalEtcd{ImageRepository: image.Repository, ImageTag: image.EtcdTag}}
	}
	return bootstrapv1.Etcd{External: bootstrapv1.ExternalEtcd{
		Endpoints: []string{etcdProxyURL},
		CAFile:    bootdata.EtcdCAPath, CertFile: bootdata.EtcdClientCertPath, KeyFile: bootdata.EtcdClientKeyPath,
	}}
}

// etcdServices returns what a control-plane machine runs to reach etcd.
func etcdServices(cluster *v1alpha1.Cluster) []bootdata.Service {
	if cluster.Spec.Etcd == nil {
		return nil
	}
	return []bootdata.Service{bootdata.RoleService(bootdata.EtcdProxyRole)}
}

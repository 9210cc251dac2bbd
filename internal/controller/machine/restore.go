package machine

import (
	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootdata"
)

// holdForRestore keeps a machine from starting an empty etcd in a cluster that is being restored.
func holdForRestore(s scope, data []byte) ([]byte, error) {
	if _, restoring := s.cluster.Annotations[v1alpha1.RestoringAnnotation]; !restoring || s.machine.Spec.Group != s.cluster.Spec.EtcdHolders() {
		return data, nil
	}
	config, err := bootdata.Parse(data)
	if err != nil {
		return nil, err
	}
	config.WriteFiles = append(config.WriteFiles, bootdata.NewFile(bootdata.HoldPath, []byte(bootdata.AwaitingSnapshot)))
	return config.Marshal()
}

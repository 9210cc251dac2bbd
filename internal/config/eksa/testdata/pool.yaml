apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: Cluster
metadata: {name: static}
spec:
  kubernetesVersion: 1.34
  datacenterRef: {kind: VSphereDatacenterConfig, name: site}
  clusterNetwork:
    cni: cilium
    pods: {cidrBlocks: [172.16.0.0/16]}
    services: {cidrBlocks: [10.96.0.0/12]}
  controlPlaneConfiguration:
    count: 1
    endpoint: {host: 192.0.2.10}
    machineGroupRef: {kind: VSphereMachineConfig, name: small}
  workerNodeGroupConfigurations:
    - machineGroupRef: {kind: VSphereMachineConfig, name: small}
      kubeletConfiguration: {cgroupDriver: systemd, clusterDomain: cluster.local, maxPods: 50}
---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: VSphereDatacenterConfig
metadata: {name: site}
spec:
  server: vcenter.example.com
  datacenter: dc0
  network: vms
  disableCSI: true
  ipPool: {name: nodes, addresses: [192.0.2.20-192.0.2.40], prefix: 24, gateway: 192.0.2.1, nameservers: [192.0.2.2]}
---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: VSphereMachineConfig
metadata: {name: small}
spec: {osFamily: ubuntu, template: ubuntu, datastore: d0, resourcePool: p0}

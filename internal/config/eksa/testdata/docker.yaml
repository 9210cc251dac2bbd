apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: FluxConfig
metadata: {name: flux}
spec:
  github: {owner: example, repository: fleet, personal: true}
---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: DockerDatacenterConfig
metadata: {name: docker}
spec: {}
---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: Cluster
metadata: {name: dev}
spec:
  kubernetesVersion: "1.34"
  datacenterRef: {kind: DockerDatacenterConfig, name: docker}
  gitOpsRef: {kind: FluxConfig, name: flux}
  controlPlaneConfiguration: {count: 1}
  workerNodeGroupConfigurations:
    - {name: md-0, count: 2}
  clusterNetwork:
    pods: {cidrBlocks: [172.16.0.0/16]}
    services: {cidrBlocks: [10.96.0.0/12]}
    cni: cilium
  registryMirrorConfiguration: {endpoint: mirror.example.com}
---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: Cluster
metadata: {name: dev-2}
spec:
  kubernetesVersion: "1.34"
  managementCluster: {name: dev}
  datacenterRef: {kind: DockerDatacenterConfig, name: docker}
  controlPlaneConfiguration: {count: 1}
  workerNodeGroupConfigurations: [{}]
  clusterNetwork:
    pods: {cidrblocks: [172.17.0.0/16]}
    services: {cidrBlocks: [10.96.0.0/12]}
    cniConfig: {kindnetd: {}}

apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: Cluster
metadata: {name: edge}
spec:
  kubernetesVersion: "1.33"
  bundlesRef: {name: bundles-1}
  managementCluster: {name: hub}
  datacenterRef: {kind: NutanixDatacenterConfig, name: prism}
  gitOpsRef: {kind: GitOpsConfig, name: old}
  controlPlaneConfiguration:
    count: 3
    endpoint: {host: "192.0.2.10:8443"}
    machineGroupRef: {kind: NutanixMachineConfig, name: by-name}
    taints: []
  workerNodeGroupConfigurations:
    - machineGroupRef: {kind: NutanixMachineConfig, name: by-uuid}
  clusterNetwork:
    pods: {cidrBlocks: [172.16.0.0/16]}
    services: {cidrBlocks: [10.96.0.0/12]}
    cniConfig: {cilium: {skipUpgrade: true}}
---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: NutanixDatacenterConfig
metadata: {name: prism}
spec:
  endpoint: prism.example.com
  port: 9441
  insecure: true
  credentialRef: {kind: Secret, name: prism-login}
  ccmExcludeNodeIPs: [192.0.2.10]
  additionalTrustBundle: |
    -----BEGIN CERTIFICATE-----
    MIIBOjCB7aADAgECAhQZV3XT04mzKC0h50M5suxZIRrN2DAFBgMrZXAwEjEQMA4G
    A1UEAwwHdGVzdC1jYTAgFw0yNjEyMjUxMzAwMDJaGA8yMTI2MTIwMTEzMDAwMlow
    EjEQMA4GA1UEAwwHdGVzdC1jYTAqMAUGAytlcAMhABiIyStK9A/6+nVBlHVW9g2S
    TWzYapBfLPlBiwgBkY0Ko1MwUTAdBgNVHQ4EFgQU0m9OoAXkfM0uSpbRWl4Sdm7W
    BYIwHwYDVR0jBBgwFoAU0m9OoAXkfM0uSpbRWl4Sdm7WBYIwDwYDVR0TAQH/BAUw
    AwEB/zAFBgMrZXADQQCPk6PKEN/YyU2S0oLQ6QjC478L0DF4kScKuWegu57P3w+5
    YRrE7L7qGMcd7EOwvIqeRrvpe4MnDCOtaUN0/5gK
    -----END CERTIFICATE-----
  failureDomains:
    - name: one
      cluster: {type: name, name: pe1}
      subnets: [{type: name, name: s1}]
      workerMachineGroups: [md-0]
    - name: two
      cluster: {type: uuid, uuid: 00000000-0000-4000-8000-000000000001}
      subnets: [{type: uuid, uuid: 00000000-0000-4000-8000-000000000002}]
---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: NutanixMachineConfig
metadata: {name: by-name}
spec:
  osFamily: redhat
  vcpusPerSocket: 2
  vcpuSockets: 3
  memorySize: 8Gi
  systemDiskSize: 50Gi
  bootType: uefi
  image: {type: name, name: rhel-kube}
  cluster: {type: name, name: pe0}
  subnet: {type: name, name: s0}
  project: {type: name, name: platform}
  additionalCategories: [{key: Environment, value: Production}]
  gpus: [{type: name, name: Ampere}, {type: deviceID, deviceID: 8757}]
  users: [{name: admin, sshAuthorizedKeys: [ssh-ed25519 AAAA]}]
---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: NutanixMachineConfig
metadata: {name: by-uuid}
spec:
  vcpusPerSocket: 1
  vcpuSockets: 2
  memorySize: 4Gi
  systemDiskSize: 40Gi
  image: {type: uuid, uuid: 00000000-0000-4000-8000-000000000003}
  cluster: {type: uuid, uuid: 00000000-0000-4000-8000-000000000004}
  subnet: {type: uuid, uuid: 00000000-0000-4000-8000-000000000005}
  project: {type: uuid, uuid: 00000000-0000-4000-8000-000000000006}
---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: GitOpsConfig
metadata: {name: old}
spec:
  flux:
    github: {owner: example, repository: fleet, personal: true, branch: trunk, clusterConfigPath: edge, fluxSystemNamespace: gitops}

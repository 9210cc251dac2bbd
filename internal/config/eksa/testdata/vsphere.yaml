apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: Cluster
metadata: {name: Prod, namespace: fleet, labels: {team: a}}
spec:
  kubernetesVersion: 1.34
  eksaVersion: v0.26.0
  licenseToken: hunter2
  managementCluster: {name: Prod}
  datacenterRef: {kind: VSphereDatacenterConfig, name: dc}
  identityProviderRefs:
    - {kind: OIDCConfig, name: login}
    - {kind: AWSIamConfig, name: iam}
  gitOpsRef: {kind: FluxConfig, name: flux}
  podIamConfig: {serviceAccountIssuer: "https://issuer.example.com"}
  controlPlaneConfiguration:
    count: 4
    endpoint: {host: 192.0.2.10}
    machineGroupRef: {kind: VSphereMachineConfig, name: ubuntu}
    labels: {zone: 1}
    taints:
      - {key: example.com/infra, value: "yes", effect: NoSchedule}
      - {key: node-role.kubernetes.io/control-plane, effect: NoSchedule}
    upgradeRolloutStrategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 0}}
    certSans: [api.example.com]
    apiServerExtraArgs: {v: 2}
    kubeletConfiguration: {kind: KubeletConfiguration, maxPods: 50, cgroupDriver: systemd}
    auditPolicyContent: |
      apiVersion: audit.k8s.io/v1
      kind: Policy
      rules: [{level: Metadata}]
    skipLoadBalancerDeployment: true
    skipAdmissionForSystemResources: true
    machineHealthCheck: {nodeStartupTimeout: 11m, unhealthyMachineTimeout: 6m, maxUnhealthy: 1}
  workerNodeGroupConfigurations:
    - name: web
      count: 3
      autoscalingConfiguration: {minCount: 1, maxCount: 9}
      machineGroupRef: {kind: VSphereMachineConfig, name: ubuntu}
      labels: {ssd: true}
      taints: [{key: example.com/web, effect: PreferNoSchedule}]
      upgradeRolloutStrategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 2, maxUnavailable: 1}}
      kubernetesVersion: 1.33
      failureDomains: [east]
      kubeletConfiguration: {maxPods: 60}
      machineHealthCheck: {nodeStartupTimeout: 12m, unhealthyMachineTimeout: 7m, maxUnhealthy: 2}
    - name: rockets
      machineGroupRef: {kind: VSphereMachineConfig, name: bottlerocket}
      upgradeRolloutStrategy: {type: InPlace}
  externalEtcdConfiguration:
    count: 3
    machineGroupRef: {kind: VSphereMachineConfig, name: ubuntu}
  clusterNetwork:
    pods: {cidrBlocks: [172.16.0.0/16]}
    services: {cidrBlocks: [10.96.0.0/12]}
    nodes: {cidrMaskSize: 25}
    dns: {resolvConf: {path: /etc/resolv.own}}
    cniConfig:
      cilium:
        policyEnforcementMode: always
        egressMasqueradeInterfaces: eth0
        routingMode: direct
        ipv4NativeRoutingCIDR: 172.16.0.0/16
        ipv6NativeRoutingCIDR: 2001:db8::/32
        cniExclusive: false
        helmValues: {debug: {enabled: true}}
  proxyConfiguration:
    httpProxy: proxy.example.com:3128
    httpsProxy: https://proxy.example.com:3129
    noProxy: ["a.example.com,b.example.com"]
  registryMirrorConfiguration:
    endpoint: mirror.example.com
    port: 5000
    ociNamespaces: [{registry: registry.example.com, namespace: upstream}]
    authenticate: true
    insecureSkipVerify: true
    caCertContent: |
      -----BEGIN CERTIFICATE-----
      MIIBOjCB7aADAgECAhQZV3XT04mzKC0h50M5suxZIRrN2DAFBgMrZXAwEjEQMA4G
      A1UEAwwHdGVzdC1jYTAgFw0yNjEyMjUxMzAwMDJaGA8yMTI2MTIwMTEzMDAwMlow
      EjEQMA4GA1UEAwwHdGVzdC1jYTAqMAUGAytlcAMhABiIyStK9A/6+nVBlHVW9g2S
      TWzYapBfLPlBiwgBkY0Ko1MwUTAdBgNVHQ4EFgQU0m9OoAXkfM0uSpbRWl4Sdm7W
      BYIwHwYDVR0jBBgwFoAU0m9OoAXkfM0uSpbRWl4Sdm7WBYIwDwYDVR0TAQH/BAUw
      AwEB/zAFBgMrZXADQQCPk6PKEN/YyU2S0oLQ6QjC478L0DF4kScKuWegu57P3w+5
      YRrE7L7qGMcd7EOwvIqeRrvpe4MnDCOtaUN0/5gK
      -----END CERTIFICATE-----
  machineHealthCheck: {nodeStartupTimeout: 13m, unhealthyMachineTimeout: 8m, maxUnhealthy: 50%}
  etcdEncryption:
    - resources: [secrets]
  packages: {disable: false, controller: {tag: v1}, cronjob: {disable: true}}
---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: VSphereDatacenterConfig
metadata: {name: dc, namespace: fleet}
spec:
  server: vcenter.example.com
  datacenter: dc1
  network: vms
  thumbprint: 00:11:22:33:44:55:66:77:88:99:AA:BB:CC:DD:EE:FF:00:11:22:33
  insecure: false
  failureDomains:
    - {name: east, computeCluster: c1, resourcePool: p1, datastore: d1, folder: f1, network: /dc1/network/east}
---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: VSphereMachineConfig
metadata: {name: ubuntu, namespace: fleet}
spec:
  numCPUs: 4
  memoryMiB: 6144
  diskGiB: 30
  osFamily: ubuntu
  template: ubuntu-kube
  cloneMode: fullClone
  datastore: d0
  resourcePool: p0
  folder: f0
  storagePolicyName: gold
  networks: [front, /dc1/network/back]
  tags: [urn:tag:1]
  users: [{name: admin, sshAuthorizedKeys: [ssh-ed25519 AAAA]}]
  hostOSConfiguration: {ntpConfiguration: {servers: [ntp.example.com]}}
---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: VSphereMachineConfig
metadata: {name: bottlerocket, namespace: fleet}
spec:
  memoryMiB: 1024
  datastore: d0
  resourcePool: p0
  hostOSConfiguration:
    bottlerocketConfiguration: {kernel: {sysctlSettings: {vm.swappiness: "0"}}}
    certBundles:
      - name: ours
        data: |
          -----BEGIN CERTIFICATE-----
          MIIBOjCB7aADAgECAhQZV3XT04mzKC0h50M5suxZIRrN2DAFBgMrZXAwEjEQMA4G
          A1UEAwwHdGVzdC1jYTAgFw0yNjEyMjUxMzAwMDJaGA8yMTI2MTIwMTEzMDAwMlow
          EjEQMA4GA1UEAwwHdGVzdC1jYTAqMAUGAytlcAMhABiIyStK9A/6+nVBlHVW9g2S
          TWzYapBfLPlBiwgBkY0Ko1MwUTAdBgNVHQ4EFgQU0m9OoAXkfM0uSpbRWl4Sdm7W
          BYIwHwYDVR0jBBgwFoAU0m9OoAXkfM0uSpbRWl4Sdm7WBYIwDwYDVR0TAQH/BAUw
          AwEB/zAFBgMrZXADQQCPk6PKEN/YyU2S0oLQ6QjC478L0DF4kScKuWegu57P3w+5
          YRrE7L7qGMcd7EOwvIqeRrvpe4MnDCOtaUN0/5gK
          -----END CERTIFICATE-----
---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: OIDCConfig
metadata: {name: login, namespace: fleet}
spec:
  clientId: kubernetes
  issuerUrl: https://login.example.com
  usernameClaim: email
  usernamePrefix: "u:"
  groupsClaim: groups
  groupsPrefix: "g:"
  requiredClaims: [{claim: hd, value: example.com}]
---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: AWSIamConfig
metadata: {name: iam, namespace: fleet}
spec: {awsRegion: nowhere}
---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: FluxConfig
metadata: {name: flux, namespace: fleet}
spec:
  systemNamespace: gitops
  branch: release/1
  clusterConfigPath: fleet/prod
  git: {repositoryUrl: "ssh://git@git.example.com/fleet.git", sshKeyAlgorithm: ed25519}

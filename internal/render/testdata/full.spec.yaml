# A spec that uses every field that works on the local provider.
kubernetesVersion: "1.34"
provider: {local: {subnet: 172.30.9.0/24}}
management: {mode: embedded}
controlPlane:
  count: 3
  endpoint: 127.0.0.2:7443
  certSANs: [api.example.com]
  schedulable: false
  apiServer:
    extraArgs: {v: "2", feature-gates: Own=true}
    auditPolicy: {apiVersion: audit.k8s.io/v1, kind: Policy, rules: [{level: Metadata}]}
    oidc:
      issuerURL: https://issuer.example.com
      clientID: kubernetes
      usernameClaim: email
      usernamePrefix: "user:"
      groupsClaim: groups
      groupsPrefix: "group:"
      requiredClaims: {team: blue, site: north}
      caBundle: &ca |
        -----BEGIN CERTIFICATE-----
        MIIBejCCASGgAwIBAgIUReNcex95xdFvNMtjRr8n0EeEKiowCgYIKoZIzj0EAwIw
        EjEQMA4GA1UEAwwHZXhhbXBsZTAgFw0yNjEyMjUxMzA4NTZaGA8yMTI2MTIwMTEz
        MDg1NlowEjEQMA4GA1UEAwwHZXhhbXBsZTBZMBMGByqGSM49AgEGCCqGSM49AwEH
        A0IABDE18IAN00ZwX8nnxEzfdmzPcC1rTuLU6AcB53ofxDnwhmLyBZ9ziyPtzBxh
        bdN/0ipSpLt2JHzlb0CvnevMlVqjUzBRMB0GA1UdDgQWBBRECMNUUEYbYPeOH99r
        oPaOp/uXLTAfBgNVHSMEGDAWgBRECMNUUEYbYPeOH99roPaOp/uXLTAPBgNVHRMB
        Af8EBTADAQH/MAoGCCqGSM49BAMCA0cAMEQCIEyfarlM/8pi0OVAkkwsce6b+DJl
        5uY9saOQYc7y0SmlAiAPfFmR/6CfYf8/i6YJmn4JRh/2gSFVQUiqqJ8TnpRPgw==
        -----END CERTIFICATE-----
  controllerManager: {extraArgs: {v: "3"}}
  scheduler: {extraArgs: {v: "4"}}
  machine: &machine
    cpus: 4
    memory: 4Gi
    disk: 20Gi
    caBundle: *ca
    mounts: [{hostPath: /srv/data, machinePath: /data, readOnly: true, propagation: HostToContainer}]
  labels: {tier: control}
  taints: [{key: example.com/control, value: "yes", effect: PreferNoSchedule}]
  kubelet: &kubelet
    extraArgs: {v: "5"}
    config: {maxPods: 50, cpuCFSQuota: false}
  kubeadmPatches:
    - {target: InitConfiguration, patch: "timeouts: {controlPlaneComponentHealthCheck: 6m}"}
  portMappings: [{hostAddress: 127.0.0.3, hostPort: 8443, machinePort: 30443, protocol: TCP}]
  rollout: {maxSurge: 0, drainTimeout: 2m}
  healthCheck: {startupTimeout: 7m, unhealthyTimeout: 3m, maxUnhealthy: 1}
workers:
  - name: web
    count: 2
    machine: *machine
    labels: {tier: web}
    taints: [{key: example.com/web, value: "yes", effect: NoSchedule}]
    kubelet: *kubelet
    kubeadmPatches:
      - {target: KubeletConfiguration, type: json, patch: '[{"op": "add", "path": "/podPidsLimit", "value": 512}]'}
    portMappings: [{hostPort: 8080, machinePort: 30080}]
    rollout: {maxSurge: 50%, maxUnavailable: 1, drainTimeout: 1m}
    healthCheck: {startupTimeout: 8m, unhealthyTimeout: 4m, maxUnhealthy: 50%}
  - name: batch
    kubernetesVersion: "1.33"
    autoscaling: {minCount: 1, maxCount: 5}
    healthCheck: {disabled: true}
network: {pods: 10.10.0.0/16, services: 10.20.0.0/20, nodePrefixLength: 25, dnsDomain: demo.local, cni: builtin, kubeProxy: iptables}
featureGates: {InPlacePodVerticalScaling: true, UserNamespacesSupport: false}
kubeadmPatches:
  - {target: ClusterConfiguration, patch: "apiServer: {extraArgs: [{name: event-ttl, value: 2h}]}"}
  - {target: JoinConfiguration, patch: "nodeRegistration: {ignorePreflightErrors: [Swap]}"}
  - {target: KubeletConfiguration, patch: "serializeImagePulls: false"}
  - {target: KubeProxyConfiguration, patch: "iptables: {masqueradeAll: true}"}
containerdPatches: ["[debug]\nlevel = 'warn'\n"]
registryMirrors:
  - {registry: images.example.com, url: "https://z.example.com/cache", caBundle: *ca, credentialsRef: {name: login}}
  - {registry: images.example.com, url: "https://a.example.com:5000", insecureSkipVerify: true}
  - {url: "http://all.example.com"}
proxy: {httpProxy: "http://proxy.example.com:3128", httpsProxy: "http://proxy.example.com:3129", noProxy: [.example.com]}
addons:
  - name: settings
    manifests: [{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: default}}]
  - {name: private, secretRef: {name: private}}

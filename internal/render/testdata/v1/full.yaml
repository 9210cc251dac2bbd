apiVersion: slipway.dev/v1alpha1
kind: SlipwayInfrastructure
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: demo
  name: demo
  namespace: default
status:
  initialization:
    provisioned: true
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: demo
  name: demo
  namespace: default
spec:
  clusterNetwork:
    pods:
      cidrBlocks:
      - 10.10.0.0/16
    serviceDomain: demo.local
    services:
      cidrBlocks:
      - 10.20.0.0/20
  controlPlaneEndpoint:
    host: 192.0.2.1
    port: 6443
  controlPlaneRef:
    apiGroup: controlplane.cluster.x-k8s.io
    kind: KubeadmControlPlane
    name: demo-control-plane
  infrastructureRef:
    apiGroup: slipway.dev
    kind: SlipwayInfrastructure
    name: demo
  paused: false
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata:
  annotations:
    controlplane.cluster.x-k8s.io/skip-coredns: ""
    controlplane.cluster.x-k8s.io/skip-kube-proxy: ""
  labels:
    cluster.x-k8s.io/cluster-name: demo
    slipway.dev/group: control-plane
  name: demo-control-plane
  namespace: default
spec:
  kubeadmConfigSpec:
    clusterConfiguration:
      apiServer:
        certSANs:
        - 127.0.0.1
        - 127.0.0.2
        - api.example.com
        - localhost
        extraArgs:
        - name: audit-log-maxage
          value: "30"
        - name: audit-log-maxbackup
          value: "10"
        - name: audit-log-maxsize
          value: "100"
        - name: audit-log-path
          value: /var/log/kubernetes/audit/audit.log
        - name: audit-policy-file
          value: /etc/kubernetes/audit/policy.json
        - name: feature-gates
          value: InPlacePodVerticalScaling=true,UserNamespacesSupport=false,Own=true
        - name: oidc-ca-file
          value: /etc/kubernetes/pki/oidc-ca.crt
        - name: oidc-client-id
          value: kubernetes
        - name: oidc-groups-claim
          value: groups
        - name: oidc-groups-prefix
          value: 'group:'
        - name: oidc-issuer-url
          value: https://issuer.example.com
        - name: oidc-username-claim
          value: email
        - name: oidc-username-prefix
          value: 'user:'
        - name: v
          value: "2"
        - name: event-ttl
          value: 2h
        extraVolumes:
        - hostPath: /etc/kubernetes/audit
          mountPath: /etc/kubernetes/audit
          name: audit-policy
          pathType: DirectoryOrCreate
          readOnly: true
        - hostPath: /var/log/kubernetes/audit
          mountPath: /var/log/kubernetes/audit
          name: audit-log
          pathType: DirectoryOrCreate
          readOnly: false
      controllerManager:
        extraArgs:
        - name: feature-gates
          value: InPlacePodVerticalScaling=true,UserNamespacesSupport=false
        - name: kube-api-burst
          value: "200"
        - name: kube-api-qps
          value: "100"
        - name: leader-elect-retry-period
          value: 1s
        - name: node-cidr-mask-size
          value: "25"
        - name: v
          value: "3"
      etcd:
        local:
          imageRepository: slipway.dev
          imageTag: "3.6"
      scheduler:
        extraArgs:
        - name: feature-gates
          value: InPlacePodVerticalScaling=true,UserNamespacesSupport=false
        - name: v
          value: "4"
    files:
    - contentFrom:
        secret:
          key: 00-hosts.toml
          name: demo-control-plane-5ec907c944
      encoding: base64
      path: /etc/containerd/certs.d/_default/hosts.toml
      permissions: "0600"
    - contentFrom:
        secret:
          key: 01-hosts.toml
          name: demo-control-plane-5ec907c944
      encoding: base64
      path: /etc/containerd/certs.d/a.example.com:5000/hosts.toml
      permissions: "0600"
    - contentFrom:
        secret:
          key: 02-hosts.toml
          name: demo-control-plane-5ec907c944
      encoding: base64
      path: /etc/containerd/certs.d/all.example.com/hosts.toml
      permissions: "0600"
    - contentFrom:
        secret:
          key: 03-hosts.toml
          name: demo-control-plane-5ec907c944
      encoding: base64
      path: /etc/containerd/certs.d/images.example.com/hosts.toml
      permissions: "0600"
    - contentFrom:
        secret:
          key: 04-mirror-0.crt
          name: demo-control-plane-5ec907c944
      encoding: base64
      path: /etc/containerd/certs.d/mirror-0.crt
      permissions: "0600"
    - contentFrom:
        secret:
          key: 05-hosts.toml
          name: demo-control-plane-5ec907c944
      encoding: base64
      path: /etc/containerd/certs.d/z.example.com/hosts.toml
      permissions: "0600"
    - contentFrom:
        secret:
          key: 06-000.toml
          name: demo-control-plane-5ec907c944
      encoding: base64
      path: /etc/containerd/conf.d/000.toml
      permissions: "0600"
    - contentFrom:
        secret:
          key: 07-policy.json
          name: demo-control-plane-5ec907c944
      encoding: base64
      path: /etc/kubernetes/audit/policy.json
      permissions: "0600"
    - contentFrom:
        secret:
          key: 08-etcd_json.json
          name: demo-control-plane-5ec907c944
      encoding: base64
      path: /etc/kubernetes/patches/etcd+json.json
      permissions: "0600"
    - contentFrom:
        secret:
          key: 09-kube-apiserver_json.json
          name: demo-control-plane-5ec907c944
      encoding: base64
      path: /etc/kubernetes/patches/kube-apiserver+json.json
      permissions: "0600"
    - contentFrom:
        secret:
          key: 10-kube-apiserver-claims_json.json
          name: demo-control-plane-5ec907c944
      encoding: base64
      path: /etc/kubernetes/patches/kube-apiserver-claims+json.json
      permissions: "0600"
    - contentFrom:
        secret:
          key: 11-kube-controller-manager_json.json
          name: demo-control-plane-5ec907c944
      encoding: base64
      path: /etc/kubernetes/patches/kube-controller-manager+json.json
      permissions: "0600"
    - contentFrom:
        secret:
          key: 12-kube-scheduler_json.json
          name: demo-control-plane-5ec907c944
      encoding: base64
      path: /etc/kubernetes/patches/kube-scheduler+json.json
      permissions: "0600"
    - contentFrom:
        secret:
          key: 13-kubeletconfiguration000_merge.json
          name: demo-control-plane-5ec907c944
      encoding: base64
      path: /etc/kubernetes/patches/kubeletconfiguration000+merge.json
      permissions: "0600"
    - contentFrom:
        secret:
          key: 14-kubeletconfiguration001_merge.json
          name: demo-control-plane-5ec907c944
      encoding: base64
      path: /etc/kubernetes/patches/kubeletconfiguration001+merge.json
      permissions: "0600"
    - contentFrom:
        secret:
          key: 15-kubeletconfiguration002_merge.json
          name: demo-control-plane-5ec907c944
      encoding: base64
      path: /etc/kubernetes/patches/kubeletconfiguration002+merge.json
      permissions: "0600"
    - contentFrom:
        secret:
          key: 16-oidc-ca.crt
          name: demo-control-plane-5ec907c944
      encoding: base64
      path: /etc/kubernetes/pki/oidc-ca.crt
      permissions: "0600"
    - contentFrom:
        secret:
          key: 17-node.json
          name: demo-control-plane-5ec907c944
      encoding: base64
      path: /etc/slipway/node.json
      permissions: "0600"
    - contentFrom:
        secret:
          key: 18-slipway.crt
          name: demo-control-plane-5ec907c944
      encoding: base64
      path: /usr/local/share/ca-certificates/slipway.crt
      permissions: "0600"
    - contentFrom:
        secret:
          key: auth.toml
          name: demo-registry-auth
      encoding: base64
      path: /etc/containerd/conf.d/auth.toml
      permissions: "0600"
    initConfiguration:
      nodeRegistration:
        criSocket: unix:///run/containerd/containerd.sock
        taints: []
      patches:
        directory: /etc/kubernetes/patches
      skipPhases:
      - preflight
      - addon/coredns
      - addon/kube-proxy
      timeouts:
        controlPlaneComponentHealthCheckSeconds: 360
    joinConfiguration:
      nodeRegistration:
        criSocket: unix:///run/containerd/containerd.sock
        ignorePreflightErrors:
        - Swap
        taints: []
      patches:
        directory: /etc/kubernetes/patches
      skipPhases:
      - preflight
      timeouts:
        controlPlaneComponentHealthCheckSeconds: 360
  machineTemplate:
    metadata:
      labels:
        cluster.x-k8s.io/cluster-name: demo
        slipway.dev/group: control-plane
        tier: control
    spec:
      deletion:
        nodeDrainTimeoutSeconds: 120
      infrastructureRef:
        apiGroup: slipway.dev
        kind: SlipwayMachineTemplate
        name: demo-control-plane-5ec907c944
      taints:
      - effect: PreferNoSchedule
        key: example.com/control
        propagation: Always
        value: "yes"
      - effect: NoSchedule
        key: node-role.kubernetes.io/control-plane
        propagation: Always
  replicas: 3
  rollout:
    before:
      certificatesExpiryDays: 30
    strategy:
      rollingUpdate:
        maxSurge: 0
      type: RollingUpdate
  version: v1.34.3
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: demo
    slipway.dev/group: web
  name: demo-web
  namespace: default
spec:
  clusterName: demo
  machineNaming:
    template: demo-web-{{ .random }}
  replicas: 2
  rollout:
    strategy:
      rollingUpdate:
        maxSurge: 50%
        maxUnavailable: 1
      type: RollingUpdate
  selector:
    matchLabels:
      cluster.x-k8s.io/cluster-name: demo
      slipway.dev/group: web
  template:
    metadata:
      labels:
        cluster.x-k8s.io/cluster-name: demo
        slipway.dev/group: web
        tier: web
    spec:
      bootstrap:
        configRef:
          apiGroup: bootstrap.cluster.x-k8s.io
          kind: KubeadmConfigTemplate
          name: demo-web-ddf78d5a5f
      clusterName: demo
      deletion:
        nodeDrainTimeoutSeconds: 60
      infrastructureRef:
        apiGroup: slipway.dev
        kind: SlipwayMachineTemplate
        name: demo-web-ddf78d5a5f
      taints:
      - effect: NoSchedule
        key: example.com/web
        propagation: Always
        value: "yes"
      version: v1.34.3
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: demo
    slipway.dev/group: web
  name: demo-web-ddf78d5a5f
  namespace: default
spec:
  template:
    spec:
      files:
      - contentFrom:
          secret:
            key: 00-hosts.toml
            name: demo-web-ddf78d5a5f
        encoding: base64
        path: /etc/containerd/certs.d/_default/hosts.toml
        permissions: "0600"
      - contentFrom:
          secret:
            key: 01-hosts.toml
            name: demo-web-ddf78d5a5f
        encoding: base64
        path: /etc/containerd/certs.d/a.example.com:5000/hosts.toml
        permissions: "0600"
      - contentFrom:
          secret:
            key: 02-hosts.toml
            name: demo-web-ddf78d5a5f
        encoding: base64
        path: /etc/containerd/certs.d/all.example.com/hosts.toml
        permissions: "0600"
      - contentFrom:
          secret:
            key: 03-hosts.toml
            name: demo-web-ddf78d5a5f
        encoding: base64
        path: /etc/containerd/certs.d/images.example.com/hosts.toml
        permissions: "0600"
      - contentFrom:
          secret:
            key: 04-mirror-0.crt
            name: demo-web-ddf78d5a5f
        encoding: base64
        path: /etc/containerd/certs.d/mirror-0.crt
        permissions: "0600"
      - contentFrom:
          secret:
            key: 05-hosts.toml
            name: demo-web-ddf78d5a5f
        encoding: base64
        path: /etc/containerd/certs.d/z.example.com/hosts.toml
        permissions: "0600"
      - contentFrom:
          secret:
            key: 06-000.toml
            name: demo-web-ddf78d5a5f
        encoding: base64
        path: /etc/containerd/conf.d/000.toml
        permissions: "0600"
      - contentFrom:
          secret:
            key: 07-kubeletconfiguration000_merge.json
            name: demo-web-ddf78d5a5f
        encoding: base64
        path: /etc/kubernetes/patches/kubeletconfiguration000+merge.json
        permissions: "0600"
      - contentFrom:
          secret:
            key: 08-kubeletconfiguration001_merge.json
            name: demo-web-ddf78d5a5f
        encoding: base64
        path: /etc/kubernetes/patches/kubeletconfiguration001+merge.json
        permissions: "0600"
      - contentFrom:
          secret:
            key: 09-kubeletconfiguration002_merge.json
            name: demo-web-ddf78d5a5f
        encoding: base64
        path: /etc/kubernetes/patches/kubeletconfiguration002+merge.json
        permissions: "0600"
      - contentFrom:
          secret:
            key: 10-kubeletconfiguration003_merge.json
            name: demo-web-ddf78d5a5f
        encoding: base64
        path: /etc/kubernetes/patches/kubeletconfiguration003+merge.json
        permissions: "0600"
      - contentFrom:
          secret:
            key: 11-kubeletconfiguration004_json.json
            name: demo-web-ddf78d5a5f
        encoding: base64
        path: /etc/kubernetes/patches/kubeletconfiguration004+json.json
        permissions: "0600"
      - contentFrom:
          secret:
            key: 12-node.json
            name: demo-web-ddf78d5a5f
        encoding: base64
        path: /etc/slipway/node.json
        permissions: "0600"
      - contentFrom:
          secret:
            key: 13-slipway.crt
            name: demo-web-ddf78d5a5f
        encoding: base64
        path: /usr/local/share/ca-certificates/slipway.crt
        permissions: "0600"
      - contentFrom:
          secret:
            key: auth.toml
            name: demo-registry-auth
        encoding: base64
        path: /etc/containerd/conf.d/auth.toml
        permissions: "0600"
      joinConfiguration:
        nodeRegistration:
          criSocket: unix:///run/containerd/containerd.sock
          ignorePreflightErrors:
          - Swap
          taints: []
        patches:
          directory: /etc/kubernetes/patches
        skipPhases:
        - preflight
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  annotations:
    capacity.cluster-autoscaler.kubernetes.io/cpu: "2"
    capacity.cluster-autoscaler.kubernetes.io/memory: 4Gi
    cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "5"
    cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "1"
    machineset.cluster.x-k8s.io/skip-preflight-checks: KubeadmVersionSkew,ControlPlaneVersionSkew
  labels:
    cluster.x-k8s.io/cluster-name: demo
    slipway.dev/group: batch
  name: demo-batch
  namespace: default
spec:
  clusterName: demo
  machineNaming:
    template: demo-batch-{{ .random }}
  replicas: 1
  rollout:
    strategy:
      rollingUpdate:
        maxSurge: 1
        maxUnavailable: 0
      type: RollingUpdate
  selector:
    matchLabels:
      cluster.x-k8s.io/cluster-name: demo
      slipway.dev/group: batch
  template:
    metadata:
      labels:
        cluster.x-k8s.io/cluster-name: demo
        slipway.dev/group: batch
    spec:
      bootstrap:
        configRef:
          apiGroup: bootstrap.cluster.x-k8s.io
          kind: KubeadmConfigTemplate
          name: demo-batch-9f294d99e2
      clusterName: demo
      infrastructureRef:
        apiGroup: slipway.dev
        kind: SlipwayMachineTemplate
        name: demo-batch-9f294d99e2
      version: v1.33.4
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: demo
    slipway.dev/group: batch
  name: demo-batch-9f294d99e2
  namespace: default
spec:
  template:
    spec:
      files:
      - contentFrom:
          secret:
            key: 00-hosts.toml
            name: demo-batch-9f294d99e2
        encoding: base64
        path: /etc/containerd/certs.d/_default/hosts.toml
        permissions: "0600"
      - contentFrom:
          secret:
            key: 01-hosts.toml
            name: demo-batch-9f294d99e2
        encoding: base64
        path: /etc/containerd/certs.d/a.example.com:5000/hosts.toml
        permissions: "0600"
      - contentFrom:
          secret:
            key: 02-hosts.toml
            name: demo-batch-9f294d99e2
        encoding: base64
        path: /etc/containerd/certs.d/all.example.com/hosts.toml
        permissions: "0600"
      - contentFrom:
          secret:
            key: 03-hosts.toml
            name: demo-batch-9f294d99e2
        encoding: base64
        path: /etc/containerd/certs.d/images.example.com/hosts.toml
        permissions: "0600"
      - contentFrom:
          secret:
            key: 04-mirror-0.crt
            name: demo-batch-9f294d99e2
        encoding: base64
        path: /etc/containerd/certs.d/mirror-0.crt
        permissions: "0600"
      - contentFrom:
          secret:
            key: 05-hosts.toml
            name: demo-batch-9f294d99e2
        encoding: base64
        path: /etc/containerd/certs.d/z.example.com/hosts.toml
        permissions: "0600"
      - contentFrom:
          secret:
            key: 06-000.toml
            name: demo-batch-9f294d99e2
        encoding: base64
        path: /etc/containerd/conf.d/000.toml
        permissions: "0600"
      - contentFrom:
          secret:
            key: 07-kubeletconfiguration000_merge.json
            name: demo-batch-9f294d99e2
        encoding: base64
        path: /etc/kubernetes/patches/kubeletconfiguration000+merge.json
        permissions: "0600"
      - contentFrom:
          secret:
            key: 08-kubeletconfiguration001_merge.json
            name: demo-batch-9f294d99e2
        encoding: base64
        path: /etc/kubernetes/patches/kubeletconfiguration001+merge.json
        permissions: "0600"
      - contentFrom:
          secret:
            key: 09-node.json
            name: demo-batch-9f294d99e2
        encoding: base64
        path: /etc/slipway/node.json
        permissions: "0600"
      - contentFrom:
          secret:
            key: auth.toml
            name: demo-registry-auth
        encoding: base64
        path: /etc/containerd/conf.d/auth.toml
        permissions: "0600"
      joinConfiguration:
        nodeRegistration:
          criSocket: unix:///run/containerd/containerd.sock
          ignorePreflightErrors:
          - Swap
          taints: []
        patches:
          directory: /etc/kubernetes/patches
        skipPhases:
        - preflight
---
apiVersion: slipway.dev/v1alpha1
kind: SlipwayMachineTemplate
metadata:
  annotations:
    slipway.dev/inputs: '{"apiServer.auditPolicy":"c56b74def9","apiServer.extraArgs":"0d34d21ff8","apiServer.oidc":"361595e673","bundle":"5b9020cdea","certSANs":"398c7b2710","controllerManager.extraArgs":"6ab549d44f","kubeadmPatches":"c4f81fb35d","kubelet.config":"ff5256ac96","kubelet.extraArgs":"4e0dd3ae4a","kubernetesVersion":"de79b3c066","machine.caBundle":"472c2d1e5f","machine.cpus":"e5e8ed10d8","machine.disk":"1d1ff6cc4b","machine.memory":"33a12a2070","machine.mounts":"4f18e61386","scheduler.extraArgs":"d0934bcb1f","spec.containerdPatches":"50c7d29aa1","spec.featureGates":"1764e9699c","spec.kubeadmPatches":"f1b8f9a540","spec.proxy":"06f56c40da","spec.registryMirrors":"0f5ca649db"}'
  labels:
    cluster.x-k8s.io/cluster-name: demo
    slipway.dev/group: control-plane
  name: demo-control-plane-5ec907c944
  namespace: default
spec:
  template:
    spec:
      bundle: bundle-1.34.3
      group: control-plane
      kubernetesVersion: 1.34.3
      machine:
        caBundle: |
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
        cpus: 4
        disk: 20Gi
        memory: 4Gi
        mounts:
        - hostPath: /srv/data
          machinePath: /data
          propagation: HostToContainer
          readOnly: true
---
apiVersion: v1
immutable: true
kind: Secret
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: demo
    slipway.dev/group: control-plane
  name: demo-control-plane-5ec907c944
  namespace: default
stringData:
  00-hosts.toml: |
    [host.'http://all.example.com']
    capabilities = ['pull', 'resolve']
  01-hosts.toml: |
    [host.'https://a.example.com:5000']
    capabilities = ['pull', 'resolve']
    skip_verify = true
  02-hosts.toml: |
    [host.'http://all.example.com']
    capabilities = ['pull', 'resolve']
  03-hosts.toml: |
    [host.'https://z.example.com/v2/cache']
    capabilities = ['pull', 'resolve']
    ca = '/etc/containerd/certs.d/mirror-0.crt'
    override_path = true
    [host.'https://a.example.com:5000']
    capabilities = ['pull', 'resolve']
    skip_verify = true
  04-mirror-0.crt: |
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
  05-hosts.toml: |
    [host.'https://z.example.com']
    capabilities = ['pull', 'resolve']
    ca = '/etc/containerd/certs.d/mirror-0.crt'
  06-000.toml: |
    [debug]
    level = 'warn'
  07-policy.json: '{"apiVersion":"audit.k8s.io/v1","kind":"Policy","rules":[{"level":"Metadata"}]}'
  08-etcd_json.json: '[{"op":"add","path":"/spec/containers/0/startupProbe/initialDelaySeconds","value":0},{"op":"add","path":"/spec/containers/0/startupProbe/periodSeconds","value":1},{"op":"add","path":"/spec/containers/0/startupProbe/failureThreshold","value":250}]'
  09-kube-apiserver_json.json: '[{"op":"add","path":"/spec/containers/0/startupProbe/initialDelaySeconds","value":0},{"op":"add","path":"/spec/containers/0/startupProbe/periodSeconds","value":1},{"op":"add","path":"/spec/containers/0/startupProbe/failureThreshold","value":250}]'
  10-kube-apiserver-claims_json.json: '[{"op":"add","path":"/spec/containers/0/command/-","value":"--oidc-required-claim=site=north"},{"op":"add","path":"/spec/containers/0/command/-","value":"--oidc-required-claim=team=blue"}]'
  11-kube-controller-manager_json.json: '[{"op":"add","path":"/spec/containers/0/startupProbe/initialDelaySeconds","value":0},{"op":"add","path":"/spec/containers/0/startupProbe/periodSeconds","value":1},{"op":"add","path":"/spec/containers/0/startupProbe/failureThreshold","value":250}]'
  12-kube-scheduler_json.json: '[{"op":"add","path":"/spec/containers/0/startupProbe/initialDelaySeconds","value":0},{"op":"add","path":"/spec/containers/0/startupProbe/periodSeconds","value":1},{"op":"add","path":"/spec/containers/0/startupProbe/failureThreshold","value":250}]'
  13-kubeletconfiguration000_merge.json: '{"cgroupDriver":"cgroupfs","failSwapOn":false,"failCgroupV1":false,"imageGCHighThresholdPercent":100,"evictionHard":{"imagefs.available":"0%","nodefs.available":"0%","nodefs.inodesFree":"0%"},"featureGates":{"InPlacePodVerticalScaling":true,"UserNamespacesSupport":false}}'
  14-kubeletconfiguration001_merge.json: '{"cpuCFSQuota":false,"maxPods":50}'
  15-kubeletconfiguration002_merge.json: '{"serializeImagePulls":false}'
  16-oidc-ca.crt: |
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
  17-node.json: '{"kubeletArgs":["--v=5"],"env":["HTTP_PROXY=http://proxy.example.com:3128","http_proxy=http://proxy.example.com:3128","HTTPS_PROXY=http://proxy.example.com:3129","https_proxy=http://proxy.example.com:3129","NO_PROXY=localhost,127.0.0.1,10.10.0.0/16,10.20.0.0/20,.svc,.demo.local,.example.com","no_proxy=localhost,127.0.0.1,10.10.0.0/16,10.20.0.0/20,.svc,.demo.local,.example.com"]}'
  18-slipway.crt: |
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
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineHealthCheck
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: demo
    slipway.dev/group: control-plane
  name: demo-control-plane
  namespace: default
spec:
  checks:
    nodeStartupTimeoutSeconds: 420
    unhealthyNodeConditions:
    - status: Unknown
      timeoutSeconds: 180
      type: Ready
    - status: "False"
      timeoutSeconds: 180
      type: Ready
  clusterName: demo
  remediation:
    triggerIf:
      unhealthyLessThanOrEqualTo: 1
  selector:
    matchLabels:
      cluster.x-k8s.io/cluster-name: demo
      slipway.dev/group: control-plane
---
apiVersion: slipway.dev/v1alpha1
kind: SlipwayMachineTemplate
metadata:
  annotations:
    slipway.dev/inputs: '{"bundle":"5b9020cdea","kubeadmPatches":"c2d62b5050","kubelet.config":"ff5256ac96","kubelet.extraArgs":"4e0dd3ae4a","kubernetesVersion":"de79b3c066","machine.caBundle":"472c2d1e5f","machine.cpus":"e5e8ed10d8","machine.disk":"1d1ff6cc4b","machine.memory":"33a12a2070","machine.mounts":"4f18e61386","spec.containerdPatches":"50c7d29aa1","spec.featureGates":"1764e9699c","spec.kubeadmPatches":"6b801a924e","spec.proxy":"06f56c40da","spec.registryMirrors":"0f5ca649db"}'
  labels:
    cluster.x-k8s.io/cluster-name: demo
    slipway.dev/group: web
  name: demo-web-ddf78d5a5f
  namespace: default
spec:
  template:
    spec:
      bundle: bundle-1.34.3
      group: web
      kubernetesVersion: 1.34.3
      machine:
        caBundle: |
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
        cpus: 4
        disk: 20Gi
        memory: 4Gi
        mounts:
        - hostPath: /srv/data
          machinePath: /data
          propagation: HostToContainer
          readOnly: true
---
apiVersion: v1
immutable: true
kind: Secret
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: demo
    slipway.dev/group: web
  name: demo-web-ddf78d5a5f
  namespace: default
stringData:
  00-hosts.toml: |
    [host.'http://all.example.com']
    capabilities = ['pull', 'resolve']
  01-hosts.toml: |
    [host.'https://a.example.com:5000']
    capabilities = ['pull', 'resolve']
    skip_verify = true
  02-hosts.toml: |
    [host.'http://all.example.com']
    capabilities = ['pull', 'resolve']
  03-hosts.toml: |
    [host.'https://z.example.com/v2/cache']
    capabilities = ['pull', 'resolve']
    ca = '/etc/containerd/certs.d/mirror-0.crt'
    override_path = true
    [host.'https://a.example.com:5000']
    capabilities = ['pull', 'resolve']
    skip_verify = true
  04-mirror-0.crt: |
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
  05-hosts.toml: |
    [host.'https://z.example.com']
    capabilities = ['pull', 'resolve']
    ca = '/etc/containerd/certs.d/mirror-0.crt'
  06-000.toml: |
    [debug]
    level = 'warn'
  07-kubeletconfiguration000_merge.json: '{"cgroupDriver":"cgroupfs","failSwapOn":false,"failCgroupV1":false,"imageGCHighThresholdPercent":100,"evictionHard":{"imagefs.available":"0%","nodefs.available":"0%","nodefs.inodesFree":"0%"},"featureGates":{"InPlacePodVerticalScaling":true,"UserNamespacesSupport":false}}'
  08-kubeletconfiguration001_merge.json: '{"cpuCFSQuota":false,"maxPods":50}'
  09-kubeletconfiguration002_merge.json: '{"serializeImagePulls":false}'
  10-kubeletconfiguration003_merge.json: '{"podPidsLimit":null}'
  11-kubeletconfiguration004_json.json: '[{"op":"add","path":"/podPidsLimit","value":512}]'
  12-node.json: '{"kubeletArgs":["--v=5"],"env":["HTTP_PROXY=http://proxy.example.com:3128","http_proxy=http://proxy.example.com:3128","HTTPS_PROXY=http://proxy.example.com:3129","https_proxy=http://proxy.example.com:3129","NO_PROXY=localhost,127.0.0.1,10.10.0.0/16,10.20.0.0/20,.svc,.demo.local,.example.com","no_proxy=localhost,127.0.0.1,10.10.0.0/16,10.20.0.0/20,.svc,.demo.local,.example.com"]}'
  13-slipway.crt: |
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
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineHealthCheck
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: demo
    slipway.dev/group: web
  name: demo-web
  namespace: default
spec:
  checks:
    nodeStartupTimeoutSeconds: 480
    unhealthyNodeConditions:
    - status: Unknown
      timeoutSeconds: 240
      type: Ready
    - status: "False"
      timeoutSeconds: 240
      type: Ready
  clusterName: demo
  remediation:
    triggerIf:
      unhealthyLessThanOrEqualTo: 50%
  selector:
    matchLabels:
      cluster.x-k8s.io/cluster-name: demo
      slipway.dev/group: web
---
apiVersion: slipway.dev/v1alpha1
kind: SlipwayMachineTemplate
metadata:
  annotations:
    slipway.dev/inputs: '{"bundle":"601ebcb4b7","kubernetesVersion":"7dfade6040","machine.cpus":"1c2d2d73e3","machine.memory":"33a12a2070","spec.containerdPatches":"50c7d29aa1","spec.featureGates":"1764e9699c","spec.kubeadmPatches":"6b801a924e","spec.proxy":"06f56c40da","spec.registryMirrors":"0f5ca649db"}'
  labels:
    cluster.x-k8s.io/cluster-name: demo
    slipway.dev/group: batch
  name: demo-batch-9f294d99e2
  namespace: default
spec:
  template:
    spec:
      bundle: bundle-1.33.4
      group: batch
      kubernetesVersion: 1.33.4
      machine:
        cpus: 2
        memory: 4Gi
---
apiVersion: v1
immutable: true
kind: Secret
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: demo
    slipway.dev/group: batch
  name: demo-batch-9f294d99e2
  namespace: default
stringData:
  00-hosts.toml: |
    [host.'http://all.example.com']
    capabilities = ['pull', 'resolve']
  01-hosts.toml: |
    [host.'https://a.example.com:5000']
    capabilities = ['pull', 'resolve']
    skip_verify = true
  02-hosts.toml: |
    [host.'http://all.example.com']
    capabilities = ['pull', 'resolve']
  03-hosts.toml: |
    [host.'https://z.example.com/v2/cache']
    capabilities = ['pull', 'resolve']
    ca = '/etc/containerd/certs.d/mirror-0.crt'
    override_path = true
    [host.'https://a.example.com:5000']
    capabilities = ['pull', 'resolve']
    skip_verify = true
  04-mirror-0.crt: |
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
  05-hosts.toml: |
    [host.'https://z.example.com']
    capabilities = ['pull', 'resolve']
    ca = '/etc/containerd/certs.d/mirror-0.crt'
  06-000.toml: |
    [debug]
    level = 'warn'
  07-kubeletconfiguration000_merge.json: '{"cgroupDriver":"cgroupfs","failSwapOn":false,"failCgroupV1":false,"imageGCHighThresholdPercent":100,"evictionHard":{"imagefs.available":"0%","nodefs.available":"0%","nodefs.inodesFree":"0%"},"featureGates":{"InPlacePodVerticalScaling":true,"UserNamespacesSupport":false}}'
  08-kubeletconfiguration001_merge.json: '{"serializeImagePulls":false}'
  09-node.json: '{"env":["HTTP_PROXY=http://proxy.example.com:3128","http_proxy=http://proxy.example.com:3128","HTTPS_PROXY=http://proxy.example.com:3129","https_proxy=http://proxy.example.com:3129","NO_PROXY=localhost,127.0.0.1,10.10.0.0/16,10.20.0.0/20,.svc,.demo.local,.example.com","no_proxy=localhost,127.0.0.1,10.10.0.0/16,10.20.0.0/20,.svc,.demo.local,.example.com"]}'
---
apiVersion: v1
kind: Secret
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: demo
  name: demo-registry-auth
  namespace: default
stringData:
  auth.toml: |
    [plugins]
    [plugins.'io.containerd.grpc.v1.cri']
    [plugins.'io.containerd.grpc.v1.cri'.registry]
    [plugins.'io.containerd.grpc.v1.cri'.registry.configs]
    [plugins.'io.containerd.grpc.v1.cri'.registry.configs.'z.example.com']
    [plugins.'io.containerd.grpc.v1.cri'.registry.configs.'z.example.com'.auth]
    username = 'user'
    password = 'password'

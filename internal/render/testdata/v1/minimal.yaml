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
      - 10.244.0.0/16
    serviceDomain: cluster.local
    services:
      cidrBlocks:
      - 10.96.0.0/16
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
        - localhost
      controllerManager:
        extraArgs:
        - name: kube-api-burst
          value: "200"
        - name: kube-api-qps
          value: "100"
        - name: leader-elect-retry-period
          value: 1s
        - name: node-cidr-mask-size
          value: "24"
      etcd:
        local:
          imageRepository: slipway.dev
          imageTag: "3.6"
    files:
    - contentFrom:
        secret:
          key: 00-etcd_json.json
          name: demo-control-plane-c61685656a
      encoding: base64
      path: /etc/kubernetes/patches/etcd+json.json
      permissions: "0600"
    - contentFrom:
        secret:
          key: 01-kube-apiserver_json.json
          name: demo-control-plane-c61685656a
      encoding: base64
      path: /etc/kubernetes/patches/kube-apiserver+json.json
      permissions: "0600"
    - contentFrom:
        secret:
          key: 02-kube-controller-manager_json.json
          name: demo-control-plane-c61685656a
      encoding: base64
      path: /etc/kubernetes/patches/kube-controller-manager+json.json
      permissions: "0600"
    - contentFrom:
        secret:
          key: 03-kube-scheduler_json.json
          name: demo-control-plane-c61685656a
      encoding: base64
      path: /etc/kubernetes/patches/kube-scheduler+json.json
      permissions: "0600"
    - contentFrom:
        secret:
          key: 04-kubeletconfiguration000_merge.json
          name: demo-control-plane-c61685656a
      encoding: base64
      path: /etc/kubernetes/patches/kubeletconfiguration000+merge.json
      permissions: "0600"
    - contentFrom:
        secret:
          key: 05-node.json
          name: demo-control-plane-c61685656a
      encoding: base64
      path: /etc/slipway/node.json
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
    joinConfiguration:
      nodeRegistration:
        criSocket: unix:///run/containerd/containerd.sock
        taints: []
      patches:
        directory: /etc/kubernetes/patches
      skipPhases:
      - preflight
  machineTemplate:
    metadata:
      labels:
        cluster.x-k8s.io/cluster-name: demo
        slipway.dev/group: control-plane
    spec:
      infrastructureRef:
        apiGroup: slipway.dev
        kind: SlipwayMachineTemplate
        name: demo-control-plane-c61685656a
  replicas: 1
  rollout:
    before:
      certificatesExpiryDays: 30
    strategy:
      rollingUpdate:
        maxSurge: 1
      type: RollingUpdate
  version: v1.34.3
---
apiVersion: slipway.dev/v1alpha1
kind: SlipwayMachineTemplate
metadata:
  annotations:
    slipway.dev/inputs: '{"bundle":"5b9020cdea","certSANs":"e45c5db08f","kubernetesVersion":"de79b3c066","machine.cpus":"1c2d2d73e3","machine.memory":"33a12a2070"}'
  labels:
    cluster.x-k8s.io/cluster-name: demo
    slipway.dev/group: control-plane
  name: demo-control-plane-c61685656a
  namespace: default
spec:
  template:
    spec:
      bundle: bundle-1.34.3
      group: control-plane
      kubernetesVersion: 1.34.3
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
    slipway.dev/group: control-plane
  name: demo-control-plane-c61685656a
  namespace: default
stringData:
  00-etcd_json.json: '[{"op":"add","path":"/spec/containers/0/startupProbe/initialDelaySeconds","value":0},{"op":"add","path":"/spec/containers/0/startupProbe/periodSeconds","value":1},{"op":"add","path":"/spec/containers/0/startupProbe/failureThreshold","value":250}]'
  01-kube-apiserver_json.json: '[{"op":"add","path":"/spec/containers/0/startupProbe/initialDelaySeconds","value":0},{"op":"add","path":"/spec/containers/0/startupProbe/periodSeconds","value":1},{"op":"add","path":"/spec/containers/0/startupProbe/failureThreshold","value":250}]'
  02-kube-controller-manager_json.json: '[{"op":"add","path":"/spec/containers/0/startupProbe/initialDelaySeconds","value":0},{"op":"add","path":"/spec/containers/0/startupProbe/periodSeconds","value":1},{"op":"add","path":"/spec/containers/0/startupProbe/failureThreshold","value":250}]'
  03-kube-scheduler_json.json: '[{"op":"add","path":"/spec/containers/0/startupProbe/initialDelaySeconds","value":0},{"op":"add","path":"/spec/containers/0/startupProbe/periodSeconds","value":1},{"op":"add","path":"/spec/containers/0/startupProbe/failureThreshold","value":250}]'
  04-kubeletconfiguration000_merge.json: '{"cgroupDriver":"cgroupfs","failSwapOn":false,"failCgroupV1":false,"imageGCHighThresholdPercent":100,"evictionHard":{"imagefs.available":"0%","nodefs.available":"0%","nodefs.inodesFree":"0%"}}'
  05-node.json: '{}'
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
    nodeStartupTimeoutSeconds: 600
    unhealthyNodeConditions:
    - status: Unknown
      timeoutSeconds: 300
      type: Ready
    - status: "False"
      timeoutSeconds: 300
      type: Ready
  clusterName: demo
  remediation:
    triggerIf:
      unhealthyLessThanOrEqualTo: 100%
  selector:
    matchLabels:
      cluster.x-k8s.io/cluster-name: demo
      slipway.dev/group: control-plane

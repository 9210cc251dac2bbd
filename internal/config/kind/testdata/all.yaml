kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
name: dev.example
featureGates: {InPlacePodVerticalScaling: true}
runtimeConfig: {api/alpha: false, api/beta: true}
networking:
  ipFamily: dual
  apiServerAddress: 192.0.2.5
  apiServerPort: 7443
  podSubnet: 2001:db8:1::/56,10.10.0.0/16
  serviceSubnet: 10.11.0.1/16
  disableDefaultCNI: true
  kubeProxyMode: none
  dnsSearch: [example.com]
kubeadmConfigPatches:
  - |
    apiVersion: kubeadm.k8s.io/v1beta3
    kind: ClusterConfiguration
    metadata: {name: config}
    networking: {dnsDomain: dev.local}
    controlPlaneEndpoint: api.example.com
    apiServer:
      extraArgs: {v: 4}
    ---
    kind: JoinConfiguration
    nodeRegistration:
      kubeletExtraArgs:
        - {name: node-labels, value: joined=true}
  - "kind: KubeletConfiguration\nmaxPod: 1\n"
kubeadmConfigPatchesJSON6902:
  - group: kubeadm.k8s.io
    version: v1beta3
    kind: ClusterConfiguration
    patch: |
      - {op: add, path: /apiServer/certSANs/-, value: api.example.com}
containerdConfigPatches:
  - |
    [plugins."io.containerd.grpc.v1.cri".registry]
      config_path = "/etc/containerd/certs.d"
    [plugins."io.containerd.grpc.v1.cri".registry.mirrors."docker.io"]
      endpoint = ["https://mirror.example.com/v2/hub", "localhost:5000"]
    [plugins."io.containerd.grpc.v1.cri".containerd]
      discard_unpacked_layers = false
  - |
    [plugins."io.containerd.grpc.v1.cri".registry.configs."mirror.example.com"]
      tls = {insecure_skip_verify = true, ca_file = "/ca.crt"}
      auth = {username = "puller", password = "hunter2"}
containerdConfigPatchesJSON6902: ["[]"]
nodes:
  - role: control-plane
    image: kindest/node:v1.34.3@sha256:0000
    extraPortMappings:
      - {containerPort: 80, hostPort: 8080}
      - {containerPort: 53, hostPort: -1, listenAddress: 127.0.0.1, protocol: udp}
      - {containerPort: 9, hostPort: 9, protocol: SCTP}
    kubeadmConfigPatches:
      - |
        kind: InitConfiguration
        nodeRegistration:
          taints: []
          kubeletExtraArgs: {node-labels: "ingress-ready=true", v: "2"}
      - "kind: KubeletConfiguration\nmaxPods: 200\n"
  - role: control-plane
  - {}
  - &web
    role: worker
    labels: {tier: web}
    extraMounts:
      - {hostPath: /srv/site, containerPath: /site, readOnly: true, selinuxRelabel: true, propagation: HostToContainer}
  - role: worker
    image: example.com/own-node:v1.33.4-1
    kubeadmConfigPatches:
      - |
        kind: JoinConfiguration
        nodeRegistration:
          kubeletExtraArgs: {register-with-taints: "example.com/batch=1:NoSchedule"}
      - "kind: InitConfiguration\nskipPhases: [preflight]\n"
    kubeadmConfigPatchesJSON6902:
      - {group: kubelet.config.k8s.io, version: v1beta1, kind: KubeletConfiguration, patch: "[{op: add, path: /maxPods, value: 10}]"}
  - *web

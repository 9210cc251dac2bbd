apiVersion: k3k.io/v1beta1
kind: Cluster
metadata: {name: full, namespace: tenants}
spec:
  version: v1.33.1-k3s1
  mode: virtual
  servers: 3
  agents: 2
  clusterCIDR: 10.60.0.0/16
  serviceCIDR: 10.61.0.0/16
  clusterDNS: 10.61.0.53
  persistence: {type: dynamic, storageClassName: fast, storageRequestSize: 5Gi}
  expose:
    annotations: {example.com/lb: internal}
    loadBalancer: {serverPort: 8443, etcdPort: 2379}
  nodeSelector: {disk: ssd}
  priorityClass: tenants
  serverAffinity: &affinity
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname}]
  agentAffinity: *affinity
  tokenSecretRef: {name: token}
  tlsSANs: [api.example.com]
  serverArgs:
    - --tls-san=api.example.com,192.0.2.1
    - --kube-apiserver-arg
    - v=2
    - --kube-scheduler-arg="v=3" --kube-controller-manager-arg=profiling
    - --cluster-domain tenant.local
    - --flannel-backend=none
    - --token=hunter2
    - --secrets-encryption
  agentArgs: [--node-label=tier=web, "--node-taint=example.com/web=1:NoSchedule", --kubelet-arg=max-pods=50]
  serverEnvs: [{name: GOGC, value: 50}]
  agentEnvs: [{name: GOGC, value: "60"}]
  addons: [{secretNamespace: elsewhere, secretRef: base.addon}]
  serverLimit: {cpu: 1, memory: 2Gi}
  workerLimit: {cpu: 2}
  serverResources: {requests: {cpu: 500m}}
  workerResources: {limits: {cpu: 3}}
  mirrorHostNodes: true
  customCAs:
    enabled: true
    sources:
      serverCA: {secretName: ca-server}
      clientCA: {secretName: ca-client}
      requestHeaderCA: {secretName: ca-proxy}
      etcdServerCA: {secretName: ca-etcd}
      etcdPeerCA: {secretName: ca-peer}
      serviceAccountToken: {secretName: sa-key}
  sync: &sync
    services: {enabled: false, selector: {a: 1}}
    configMaps: {enabled: false, selector: {b: 2}}
    secrets: {enabled: false, selector: {c: 3}}
    persistentVolumeClaims: {enabled: false, selector: {d: 4}}
    ingresses: {enabled: true, selector: {e: 5}, disableTLSSecretTranslation: true}
    priorityClasses: {enabled: true, selector: {f: 6}}
    storageClasses: {enabled: true, selector: {g: 7}}
  secretMounts:
    - {name: extra, secretName: files, mountPath: /etc/extra, subPath: a, role: server, optional: true, defaultMode: 0400, items: [{key: a, path: a}]}
  podSecurityContext: {fsGroup: 1000}
  securityContext: {runAsUser: 1000}
  runtimeClassName: kata
  hostUsers: false
---
apiVersion: k3k.io/v1beta1
kind: VirtualClusterPolicy
metadata: {name: tenants}
spec:
  allowedMode: virtual
  quota: {hard: {cpu: 10}}
  limit: {limits: [{type: Container, default: {cpu: 500m}}]}
  defaultNodeSelector: {pool: tenants}
  defaultPriorityClass: low
  defaultServerAffinity: *affinity
  defaultAgentAffinity: *affinity
  disableNetworkPolicy: true
  podSecurityAdmissionLevel: baseline
  sync: *sync
  runtimeClassName: kata
  securityContext: {runAsUser: 1000}
  hostUsers: false
---
apiVersion: k3k.io/v1alpha1
kind: Cluster
metadata: {name: by-node-port}
spec:
  persistence: {type: ephemeral}
  expose: {nodePort: {serverPort: 30443, etcdPort: 30379}}
---
apiVersion: k3k.io/v1beta1
kind: Cluster
metadata: {name: by-ingress}
spec:
  mode: hcp
  version: v1.34.3+k3s1
  expose: {ingress: {ingressClassName: nginx, annotations: {example.com/passthrough: true}}}

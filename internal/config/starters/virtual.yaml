# Check this file with `slipway validate -f FILE`. docs/reference.md lists every field.
apiVersion: slipway.dev/v1alpha1
kind: Cluster
metadata:
  name: $NAME
spec:
  kubernetesVersion: "$VERSION" # A minor, or an exact patch.
  provider:
    virtual: # The cluster runs in pods of a host cluster.
      # shared: its pods run as the host's. virtual: its nodes are privileged pods.
      mode: shared
      storage:
        type: persistent # Or ephemeral.
        size: 2Gi
      expose:
        type: NodePort # Or ClusterIP, LoadBalancer or Ingress.
      # timeToLive: 8h
  controlPlane:
    count: 1 # The servers.
  # In virtual mode, the agents:
  # workers:
  #   - {name: md-0, count: 2}

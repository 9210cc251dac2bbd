# yaml-language-server: $schema=../docs/schema/cluster.schema.json
# This release validates this file, and rehearses its Cluster with --provider local.
apiVersion: slipway.dev/v1alpha1
kind: Cluster
metadata:
  name: team-a
  namespace: tenants
spec:
  provider:
    virtual:
      mode: shared
      expose: {type: Ingress, ingressClassName: passthrough}
      timeToLive: 8h
  controlPlane:
    certSANs: [team-a.example.com]
---
# It binds the host namespaces that have the label slipway.dev/policy=tenants.
apiVersion: slipway.dev/v1alpha1
kind: ClusterPolicy
metadata:
  name: tenants
spec:
  podSecurityLevel: baseline
  quota:
    hard: {cpu: 8, memory: 16Gi}

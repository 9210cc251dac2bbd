# yaml-language-server: $schema=../docs/schema/cluster.schema.json
# A name alone is a whole cluster: one local node that also runs workloads.
apiVersion: slipway.dev/v1alpha1
kind: Cluster
metadata:
  name: demo

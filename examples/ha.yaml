# yaml-language-server: $schema=../docs/schema/cluster.schema.json
# Three control planes, and two groups of workers.
apiVersion: slipway.dev/v1alpha1
kind: Cluster
metadata:
  name: ha
spec:
  kubernetesVersion: "1.34"
  controlPlane:
    count: 3
  workers:
    - name: web
      count: 2
      labels:
        tier: web
    - name: batch
      count: 1
      taints:
        - {key: example.com/dedicated, value: batch, effect: NoSchedule}

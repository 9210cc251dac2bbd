# yaml-language-server: $schema=../docs/schema/cluster.schema.json
# This release validates this file, and rehearses it with --provider local.
apiVersion: slipway.dev/v1alpha1
kind: Cluster
metadata:
  name: edge
spec:
  kubernetesVersion: "1.34"
  provider:
    nutanix:
      server: prism.example.com
  controlPlane:
    count: 3
    endpoint: 198.51.100.10
    machine: &machine
      nutanix:
        image: {name: ubuntu-2404-kube-v1.34}
        cluster: {name: element-1}
        subnets: [{name: vm-network}]
  workers:
    - name: md-0
      count: 2
      machine: *machine

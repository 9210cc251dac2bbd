# yaml-language-server: $schema=../docs/schema/cluster.schema.json
# This release validates this file, and rehearses it with --provider local.
apiVersion: slipway.dev/v1alpha1
kind: Cluster
metadata:
  name: prod
spec:
  kubernetesVersion: "1.34"
  provider:
    vsphere:
      server: vcenter.example.com
      datacenter: dc1
  controlPlane:
    count: 3
    endpoint: 192.0.2.10
    machine: &machine
      addressPool: nodes
      vsphere:
        template: ubuntu-2404-kube-v1.34
        resourcePool: cluster1/Resources
        datastore: datastore1
        networks: [VM Network]
  workers:
    - name: md-0
      autoscaling: {minCount: 2, maxCount: 6}
      machine:
        <<: *machine
        cpus: 4
        memory: 16Gi
  network:
    addressPools:
      - name: nodes
        addresses: [192.0.2.20-192.0.2.40]
        prefixLength: 24
        gateway: 192.0.2.1
        nameservers: [192.0.2.53]

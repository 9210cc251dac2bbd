# Check this file with `slipway validate -f FILE`. docs/reference.md lists every field.
apiVersion: slipway.dev/v1alpha1
kind: Cluster
metadata:
  name: $NAME
spec:
  kubernetesVersion: "$VERSION" # A minor, or an exact patch.
  provider:
    vsphere: # Replace these, and the machine's settings, with your own.
      server: vcenter.example.com
      datacenter: Datacenter
      # Set caBundle or thumbprint unless a public authority signed vCenter's certificate.
  controlPlane:
    count: 3 # Odd; 3 survive the loss of one.
    endpoint: 192.0.2.10 # A free address on the VMs' network, outside DHCP's range.
    machine: &machine
      cpus: 2
      memory: 8Gi
      disk: 25Gi
      osFamily: ubuntu # Or redhat.
      # users:
      #   - name: admin
      #     sshAuthorizedKeys: [ssh-ed25519 AAAA...]
      vsphere:
        template: ubuntu-2404-kube-v$VERSION # From image-builder, for this version.
        resourcePool: Cluster/Resources
        datastore: Datastore
        networks: [VM Network]
  workers:
    - name: md-0
      count: 2
      machine:
        <<: *machine # As above, but for what follows.
        cpus: 4
  network: # These cannot change later, and must not overlap your own networks.
    pods: 10.244.0.0/16
    services: 10.96.0.0/16

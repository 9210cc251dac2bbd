# Check this file with `slipway validate -f FILE`. docs/reference.md lists every field.
apiVersion: slipway.dev/v1alpha1
kind: Cluster
metadata:
  name: $NAME
spec:
  kubernetesVersion: "$VERSION" # A minor, or an exact patch.
  provider:
    nutanix: # Replace this, and the machine's settings, with your own.
      server: prism.example.com:9440
      # Set caBundle unless a public authority signed Prism Central's certificate.
  controlPlane:
    count: 3 # Odd; 3 survive the loss of one.
    endpoint: 192.0.2.10 # A free address on the VMs' subnet, outside its pool.
    machine: &machine
      cpus: 2
      memory: 4Gi
      disk: 40Gi
      nutanix: # Each of these takes a name or a uuid.
        image: {name: ubuntu-2404-kube-v$VERSION} # From image-builder, for this version.
        cluster: {name: prism-element}
        subnets:
          - name: vm-network
  workers:
    - name: md-0
      count: 2
      machine:
        <<: *machine # As above, but for what follows.
        memory: 8Gi
  network: # These cannot change later, and must not overlap your own networks.
    pods: 10.244.0.0/16
    services: 10.96.0.0/16

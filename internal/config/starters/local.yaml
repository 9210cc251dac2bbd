# Check this file with `slipway validate -f FILE`. docs/reference.md lists every field.
apiVersion: slipway.dev/v1alpha1
kind: Cluster
metadata:
  name: $NAME
spec:
  kubernetesVersion: "$VERSION" # A minor, or an exact patch.
  provider:
    $PROVIDER: {} # Machines are containers on this computer.
  controlPlane:
    count: 1 # Odd; 3 survive the loss of one.
    machine:
      cpus: 2
      memory: 4Gi
  # Without workers, the control plane runs your pods.
  workers:
    - name: md-0
      count: 1
      # labels:
      #   tier: web
      # taints:
      #   - {key: example.com/dedicated, value: web, effect: NoSchedule}
      # portMappings:
      #   - {hostPort: 8080, machinePort: 30080}
      machine:
        cpus: 2
        memory: 4Gi
        # mounts:
        #   - {hostPath: ./data, machinePath: /data}
  network: # These cannot change later.
    pods: 10.244.0.0/16
    services: 10.96.0.0/16
    cni: builtin # Or none, to install your own.
  # addons:
  #   - name: base
  #     manifests: [./manifests] # Files or folders beside this file.

# yaml-language-server: $schema=../docs/schema/cluster.schema.json
# Publishes a node port on this computer, and keeps a Service on it. Pods with
# the label app=web in the namespace web answer at http://127.0.0.1:8080.
apiVersion: slipway.dev/v1alpha1
kind: Cluster
metadata:
  name: ingress
spec:
  controlPlane:
    labels:
      ingress-ready: "true"
    portMappings:
      - {hostPort: 8080, machinePort: 30080}
  addons:
    - name: web
      manifests:
        - manifests/web.yaml

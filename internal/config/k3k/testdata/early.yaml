apiVersion: k3k.io/v1alpha1
kind: Cluster
metadata: {name: early}
spec:
  token: hunter2
  expose:
    ingress: {enabled: false}
    loadBalancer: {enabled: false}
    nodePort: {enabled: true}

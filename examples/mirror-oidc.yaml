# yaml-language-server: $schema=../docs/schema/cluster.schema.json
# Pulls through a registry mirror, and accepts tokens from an OIDC issuer. Set
# SLIPWAY_REGISTRY_USERNAME and SLIPWAY_REGISTRY_PASSWORD before creating it.
apiVersion: slipway.dev/v1alpha1
kind: Cluster
metadata:
  name: office
spec:
  registryMirrors:
    - registry: docker.io
      url: https://mirror.example.com/docker-hub
      credentialsRef:
        name: mirror-login
  controlPlane:
    apiServer:
      oidc:
        issuerURL: https://login.example.com
        clientID: kubernetes
        usernameClaim: email
        groupsClaim: groups
        groupsPrefix: "oidc:"

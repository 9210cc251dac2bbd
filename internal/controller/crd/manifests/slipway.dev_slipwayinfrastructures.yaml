---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: slipwayinfrastructures.slipway.dev
spec:
  group: slipway.dev
  names:
    categories:
    - cluster-api
    kind: SlipwayInfrastructure
    listKind: SlipwayInfrastructureList
    plural: slipwayinfrastructures
    singular: slipwayinfrastructure
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          SlipwayInfrastructure is Cluster API's infrastructure cluster, without which
          its health checks judge no machine. Slipway writes one for each Cluster; users do not.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          status:
            description: status is written with the object, once the cluster's network
              exists.
            properties:
              initialization:
                description: initialization tells Cluster API that machines can be
                  made.
                properties:
                  provisioned:
                    description: provisioned is true once it has been made.
                    type: boolean
                type: object
            type: object
        type: object
    served: true
    storage: true

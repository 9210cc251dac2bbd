---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: slipwaymachines.slipway.dev
spec:
  group: slipway.dev
  names:
    categories:
    - slipway
    - cluster-api
    kind: SlipwayMachine
    listKind: SlipwayMachineList
    plural: slipwaymachines
    shortNames:
    - swm
    singular: slipwaymachine
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.group
      name: Group
      type: string
    - jsonPath: .spec.kubernetesVersion
      name: Version
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: State
      type: string
    - jsonPath: .status.addresses[0].address
      name: Address
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          SlipwayMachine is one machine of any provider. It is Cluster API's
          infrastructure machine, and also stands for an external etcd member, which
          has no Node. Slipway writes these; users do not.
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
          spec:
            description: spec is the machine that is wanted.
            properties:
              bundle:
                description: bundle is the ID of the bundle that the machine boots
                  from.
                type: string
              group:
                description: group is a worker group's name, control-plane or etcd.
                type: string
              kubernetesVersion:
                description: kubernetesVersion is the exact version.
                type: string
              machine:
                description: machine is the machine's size and settings.
                properties:
                  addressPool:
                    description: |-
                      addressPool names the entry of network.addressPools that gives a VM its
                      address. Default: DHCP.
                    type: string
                  caBundle:
                    description: |-
                      caBundle holds PEM certificates that the machine trusts, besides the
                      public authorities.
                    type: string
                  cpus:
                    description: 'cpus is the number of CPUs. A control-plane machine
                      needs 2. Default: 2.'
                    format: int32
                    type: integer
                  disk:
                    anyOf:
                    - type: integer
                    - type: string
                    description: |-
                      disk is the size of the system disk. On local and docker, machines share
                      this computer's disk, and this is the ephemeral storage that a Node offers
                      to pods. Default: 25Gi on vsphere, 40Gi on nutanix, otherwise no limit.
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                    x-kubernetes-int-or-string: true
                  memory:
                    anyOf:
                    - type: integer
                    - type: string
                    description: 'memory is the amount of memory. Default: 4Gi; 8Gi
                      on vsphere.'
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                    x-kubernetes-int-or-string: true
                  mounts:
                    description: |-
                      mounts show files or folders of this computer inside each machine, on
                      local and docker.
                    items:
                      description: Mount shows a file or folder of this computer inside
                        a machine.
                      properties:
                        hostPath:
                          description: |-
                            hostPath is the path on this computer. In a file given to the command
                            line it may be relative to the working folder.
                          type: string
                        machinePath:
                          description: machinePath is the absolute path inside the
                            machine.
                          type: string
                        propagation:
                          description: 'propagation says which way later mounts below
                            it travel. Default: None.'
                          enum:
                          - None
                          - HostToContainer
                          - Bidirectional
                          type: string
                        readOnly:
                          description: readOnly keeps the machine from writing to
                            it.
                          type: boolean
                      required:
                      - hostPath
                      - machinePath
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  ntpServers:
                    description: ntpServers are a VM's time servers.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  nutanix:
                    description: nutanix holds the settings of a Nutanix VM.
                    properties:
                      bootType:
                        description: 'bootType is legacy or uefi. Default: legacy.'
                        enum:
                        - legacy
                        - uefi
                        type: string
                      categories:
                        description: categories are attached to the VM.
                        items:
                          description: NutanixCategory is a category's key and value.
                          properties:
                            key:
                              description: key is the category's key.
                              type: string
                            value:
                              description: value is the category's value.
                              type: string
                          required:
                          - key
                          - value
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      cluster:
                        description: cluster is the Prism Element cluster.
                        properties:
                          name:
                            description: name is the entity's name, which must be
                              unambiguous.
                            type: string
                          uuid:
                            description: uuid is the entity's UUID.
                            type: string
                        type: object
                      coresPerSocket:
                        description: 'coresPerSocket divides the machine''s cpus into
                          sockets. Default: 1.'
                        format: int32
                        type: integer
                      gpus:
                        description: gpus are attached to the VM.
                        items:
                          description: NutanixGPU identifies a kind of GPU. Set name
                            or deviceID, not both.
                          properties:
                            deviceID:
                              description: deviceID is the GPU's PCI device ID.
                              format: int64
                              type: integer
                            name:
                              description: name is the GPU profile's name.
                              type: string
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      image:
                        description: image is the disk image to boot.
                        properties:
                          name:
                            description: name is the entity's name, which must be
                              unambiguous.
                            type: string
                          uuid:
                            description: uuid is the entity's UUID.
                            type: string
                        type: object
                      project:
                        description: project is the project that owns the VM.
                        properties:
                          name:
                            description: name is the entity's name, which must be
                              unambiguous.
                            type: string
                          uuid:
                            description: uuid is the entity's UUID.
                            type: string
                        type: object
                      subnets:
                        description: |-
                          subnets are the subnets, one for each interface. The first carries the
                          node's address.
                        items:
                          description: NutanixReference identifies an entity in Prism
                            Central. Set name or uuid, not both.
                          properties:
                            name:
                              description: name is the entity's name, which must be
                                unambiguous.
                              type: string
                            uuid:
                              description: uuid is the entity's UUID.
                              type: string
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      upgradeImages:
                        additionalProperties:
                          description: NutanixReference identifies an entity in Prism
                            Central. Set name or uuid, not both.
                          properties:
                            name:
                              description: name is the entity's name, which must be
                                unambiguous.
                              type: string
                            uuid:
                              description: uuid is the entity's UUID.
                              type: string
                          type: object
                        description: |-
                          upgradeImages are the images for the minors that an upgrade passes
                          through, keyed by minor version.
                        type: object
                    type: object
                  osFamily:
                    description: 'osFamily is the operating system of a VM''s template.
                      Default: ubuntu.'
                    enum:
                    - ubuntu
                    - redhat
                    type: string
                  users:
                    description: users are the accounts on a VM.
                    items:
                      description: User is an account on a VM, with sudo.
                      properties:
                        name:
                          description: name is the login name.
                          type: string
                        sshAuthorizedKeys:
                          description: sshAuthorizedKeys are public keys that may
                            log in.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - name
                      type: object
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  virtual:
                    description: virtual holds the settings of a virtual cluster's
                      pods.
                    properties:
                      affinity:
                        description: affinity is the pods' affinity.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      env:
                        description: env holds environment variables.
                        items:
                          description: EnvVar represents an environment variable present
                            in a Container.
                          properties:
                            name:
                              description: |-
                                Name of the environment variable.
                                May consist of any printable ASCII characters except '='.
                              type: string
                            value:
                              description: |-
                                Variable references $(VAR_NAME) are expanded
                                using the previously defined environment variables in the container and
                                any service environment variables. If a variable cannot be resolved,
                                the reference in the input string will be unchanged. Double $$ are reduced
                                to a single $, which allows for escaping the $(VAR_NAME) syntax: i.e.
                                "$$(VAR_NAME)" will produce the string literal "$(VAR_NAME)".
                                Escaped references will never be expanded, regardless of whether the variable
                                exists or not.
                                Defaults to "".
                              type: string
                            valueFrom:
                              description: Source for the environment variable's value.
                                Cannot be used if value is not empty.
                              properties:
                                configMapKeyRef:
                                  description: Selects a key of a ConfigMap.
                                  properties:
                                    key:
                                      description: The key to select.
                                      type: string
                                    name:
                                      default: ""
                                      description: |-
                                        Name of the referent.
                                        This field is effectively required, but due to backwards compatibility is
                                        allowed to be empty. Instances of this type with an empty value here are
                                        almost certainly wrong.
                                        More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                                      type: string
                                    optional:
                                      description: Specify whether the ConfigMap or
                                        its key must be defined
                                      type: boolean
                                  required:
                                  - key
                                  type: object
                                  x-kubernetes-map-type: atomic
                                fieldRef:
                                  description: |-
                                    Selects a field of the pod: supports metadata.name, metadata.namespace, `metadata.labels['<KEY>']`, `metadata.annotations['<KEY>']`,
                                    spec.nodeName, spec.serviceAccountName, status.hostIP, status.podIP, status.podIPs.
                                  properties:
                                    apiVersion:
                                      description: Version of the schema the FieldPath
                                        is written in terms of, defaults to "v1".
                                      type: string
                                    fieldPath:
                                      description: Path of the field to select in
                                        the specified API version.
                                      type: string
                                  required:
                                  - fieldPath
                                  type: object
                                  x-kubernetes-map-type: atomic
                                fileKeyRef:
                                  description: |-
                                    FileKeyRef selects a key of the env file.
                                    Requires the EnvFiles feature gate to be enabled.
                                  properties:
                                    key:
                                      description: |-
                                        The key within the env file. An invalid key will prevent the pod from starting.
                                        The keys defined within a source may consist of any printable ASCII characters except '='.
                                        During Alpha stage of the EnvFiles feature gate, the key size is limited to 128 characters.
                                      type: string
                                    optional:
                                      default: false
                                      description: |-
                                        Specify whether the file or its key must be defined. If the file or key
                                        does not exist, then the env var is not published.
                                        If optional is set to true and the specified key does not exist,
                                        the environment variable will not be set in the Pod's containers.

                                        If optional is set to false and the specified key does not exist,
                                        an error will be returned during Pod creation.
                                      type: boolean
                                    path:
                                      description: |-
                                        The path within the volume from which to select the file.
                                        Must be relative and may not contain the '..' path or start with '..'.
                                      type: string
                                    volumeName:
                                      description: The name of the volume mount containing
                                        the env file.
                                      type: string
                                  required:
                                  - key
                                  - path
                                  - volumeName
                                  type: object
                                  x-kubernetes-map-type: atomic
                                resourceFieldRef:
                                  description: |-
                                    Selects a resource of the container: only resources limits and requests
                                    (limits.cpu, limits.memory, limits.ephemeral-storage, requests.cpu, requests.memory and requests.ephemeral-storage) are currently supported.
                                  properties:
                                    containerName:
                                      description: 'Container name: required for volumes,
                                        optional for env vars'
                                      type: string
                                    divisor:
                                      anyOf:
                                      - type: integer
                                      - type: string
                                      description: Specifies the output format of
                                        the exposed resources, defaults to "1"
                                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                      x-kubernetes-int-or-string: true
                                    resource:
                                      description: 'Required: resource to select'
                                      type: string
                                  required:
                                  - resource
                                  type: object
                                  x-kubernetes-map-type: atomic
                                secretKeyRef:
                                  description: Selects a key of a secret in the pod's
                                    namespace
                                  properties:
                                    key:
                                      description: The key of the secret to select
                                        from.  Must be a valid secret key.
                                      type: string
                                    name:
                                      default: ""
                                      description: |-
                                        Name of the referent.
                                        This field is effectively required, but due to backwards compatibility is
                                        allowed to be empty. Instances of this type with an empty value here are
                                        almost certainly wrong.
                                        More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                                      type: string
                                    optional:
                                      description: Specify whether the Secret or its
                                        key must be defined
                                      type: boolean
                                  required:
                                  - key
                                  type: object
                                  x-kubernetes-map-type: atomic
                              type: object
                          required:
                          - name
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      hostUsers:
                        description: hostUsers, when false, runs the pods in a user
                          namespace.
                        type: boolean
                      nodeSelector:
                        additionalProperties:
                          type: string
                        description: nodeSelector limits the pods to host nodes with
                          these labels.
                        type: object
                      podSecurityContext:
                        description: podSecurityContext is the pods' security context.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      priorityClassName:
                        description: priorityClassName is the pods' priority class.
                        type: string
                      resources:
                        description: |-
                          resources are the pod's requests and limits. The machine's cpus and
                          memory, when set, are limits that this overrides.
                        properties:
                          claims:
                            description: |-
                              Claims lists the names of resources, defined in spec.resourceClaims,
                              that are used by this container.

                              This field depends on the
                              DynamicResourceAllocation feature gate.

                              This field is immutable. It can only be set for containers.
                            items:
                              description: ResourceClaim references one entry in PodSpec.ResourceClaims.
                              properties:
                                name:
                                  description: |-
                                    Name must match the name of one entry in pod.spec.resourceClaims of
                                    the Pod where this field is used. It makes that resource available
                                    inside a container.
                                  type: string
                                request:
                                  description: |-
                                    Request is the name chosen for a request in the referenced claim.
                                    If empty, everything from the claim is made available, otherwise
                                    only the result of this request.
                                  type: string
                              required:
                              - name
                              type: object
                            type: array
                            x-kubernetes-list-map-keys:
                            - name
                            x-kubernetes-list-type: map
                          limits:
                            additionalProperties:
                              anyOf:
                              - type: integer
                              - type: string
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                            description: |-
                              Limits describes the maximum amount of compute resources allowed.
                              More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                            type: object
                          requests:
                            additionalProperties:
                              anyOf:
                              - type: integer
                              - type: string
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                            description: |-
                              Requests describes the minimum amount of compute resources required.
                              If Requests is omitted for a container, it defaults to Limits if that is explicitly specified,
                              otherwise to an implementation-defined value. Requests cannot exceed Limits.
                              More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                            type: object
                        type: object
                      runtimeClassName:
                        description: runtimeClassName is the pods' runtime class.
                        type: string
                      secretMounts:
                        description: secretMounts show Secrets as files.
                        items:
                          description: SecretMount shows a Secret of the Cluster's
                            namespace as files.
                          properties:
                            defaultMode:
                              description: |-
                                defaultMode is Optional: mode bits used to set permissions on created files by default.
                                Must be an octal value between 0000 and 0777 or a decimal value between 0 and 511.
                                YAML accepts both octal and decimal values, JSON requires decimal values
                                for mode bits. Defaults to 0644.
                                Directories within the path are not affected by this setting.
                                This might be in conflict with other options that affect the file
                                mode, like fsGroup, and the result can be other mode bits set.
                              format: int32
                              type: integer
                            items:
                              description: |-
                                items If unspecified, each key-value pair in the Data field of the referenced
                                Secret will be projected into the volume as a file whose name is the
                                key and content is the value. If specified, the listed keys will be
                                projected into the specified paths, and unlisted keys will not be
                                present. If a key is specified which is not present in the Secret,
                                the volume setup will error unless it is marked optional. Paths must be
                                relative and may not contain the '..' path or start with '..'.
                              items:
                                description: Maps a string key to a path within a
                                  volume.
                                properties:
                                  key:
                                    description: key is the key to project.
                                    type: string
                                  mode:
                                    description: |-
                                      mode is Optional: mode bits used to set permissions on this file.
                                      Must be an octal value between 0000 and 0777 or a decimal value between 0 and 511.
                                      YAML accepts both octal and decimal values, JSON requires decimal values for mode bits.
                                      If not specified, the volume defaultMode will be used.
                                      This might be in conflict with other options that affect the file
                                      mode, like fsGroup, and the result can be other mode bits set.
                                    format: int32
                                    type: integer
                                  path:
                                    description: |-
                                      path is the relative path of the file to map the key to.
                                      May not be an absolute path.
                                      May not contain the path element '..'.
                                      May not start with the string '..'.
                                    type: string
                                required:
                                - key
                                - path
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            mountPath:
                              description: mountPath is the absolute path at which
                                the files appear.
                              type: string
                            optional:
                              description: optional field specify whether the Secret
                                or its keys must be defined
                              type: boolean
                            secretName:
                              description: |-
                                secretName is the name of the secret in the pod's namespace to use.
                                More info: https://kubernetes.io/docs/concepts/storage/volumes#secret
                              type: string
                            subPath:
                              description: subPath mounts just this file of the Secret.
                              type: string
                          required:
                          - mountPath
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      securityContext:
                        description: securityContext is the containers' security context.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      tolerations:
                        description: tolerations are the pods' tolerations.
                        items:
                          description: |-
                            The pod this Toleration is attached to tolerates any taint that matches
                            the triple <key,value,effect> using the matching operator <operator>.
                          properties:
                            effect:
                              description: |-
                                Effect indicates the taint effect to match. Empty means match all taint effects.
                                When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                              type: string
                            key:
                              description: |-
                                Key is the taint key that the toleration applies to. Empty means match all taint keys.
                                If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                              type: string
                            operator:
                              description: |-
                                Operator represents a key's relationship to the value.
                                Valid operators are Exists, Equal, Lt, and Gt. Defaults to Equal.
                                Exists is equivalent to wildcard for value, so that a pod can
                                tolerate all taints of a particular category.
                                Lt and Gt perform numeric comparisons (requires feature gate TaintTolerationComparisonOperators).
                              type: string
                            tolerationSeconds:
                              description: |-
                                TolerationSeconds represents the period of time the toleration (which must be
                                of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default,
                                it is not set, which means tolerate the taint forever (do not evict). Zero and
                                negative values will be treated as 0 (evict immediately) by the system.
                              format: int64
                              type: integer
                            value:
                              description: |-
                                Value is the taint value the toleration matches to.
                                If the operator is Exists, the value should be empty, otherwise just a regular string.
                              type: string
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
                  vsphere:
                    description: vsphere holds the settings of a vSphere VM.
                    properties:
                      cloneMode:
                        description: |-
                          cloneMode is full or linked. Default: linked if the template has a
                          snapshot and its disk has the wanted size, otherwise full.
                        enum:
                        - full
                        - linked
                        type: string
                      datastore:
                        description: datastore is the datastore's name or path.
                        type: string
                      folder:
                        description: 'folder is the VM folder''s path. Default: the
                          datacenter''s root folder.'
                        type: string
                      networks:
                        description: |-
                          networks are the networks' names or paths, one for each interface. The
                          first carries the node's address.
                        items:
                          type: string
                        type: array
                        x-kubernetes-list-type: atomic
                      resourcePool:
                        description: resourcePool is the resource pool's name or path.
                        type: string
                      storagePolicy:
                        description: storagePolicy is the storage policy's name.
                        type: string
                      tags:
                        description: tags are the IDs of tags to attach.
                        items:
                          type: string
                        type: array
                        x-kubernetes-list-type: atomic
                      template:
                        description: template is the name or path of the template
                          to clone.
                        type: string
                      upgradeTemplates:
                        additionalProperties:
                          type: string
                        description: |-
                          upgradeTemplates are the templates for the minors that an upgrade passes
                          through, keyed by minor version.
                        type: object
                    type: object
                type: object
              providerID:
                description: |-
                  providerID identifies the machine to Cluster API and on its Node. It is
                  set once the machine exists.
                type: string
            required:
            - group
            - kubernetesVersion
            type: object
          status:
            description: status is the machine as last observed.
            properties:
              addresses:
                description: addresses are the machine's addresses.
                items:
                  description: MachineAddress is one address of a machine.
                  properties:
                    address:
                      description: address is the address.
                      type: string
                    type:
                      description: type is InternalIP, ExternalIP or Hostname.
                      type: string
                  required:
                  - address
                  - type
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              bootLog:
                description: bootLog is the end of the machine's log, after a failed
                  boot.
                type: string
              conditions:
                description: conditions holds Ready, which is true when the machine
                  runs and has booted.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              handledRequest:
                description: |-
                  handledRequest is the last value of the Cluster's annotation
                  slipway.dev/request that this status takes into account.
                type: string
              initialization:
                description: initialization tells Cluster API that the machine exists.
                properties:
                  provisioned:
                    description: provisioned is true once it has been made.
                    type: boolean
                type: object
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}

package v1alpha1

// Annotations on a Cluster. What must survive a move between management planes
// is kept here, because status and UIDs do not survive one.
const (
	// IDAnnotation is the cluster's random ID. Every machine is marked with it,
	// so that two clusters of one name are never confused.
	IDAnnotation = "slipway.dev/id"
	// RendererAnnotation is the version of the rules that turn the Cluster into
	// Cluster API objects. It keeps a newer Slipway from replacing machines.
	RendererAnnotation = "slipway.dev/renderer"
	// PinsAnnotation records, as JSON, the exact patch and bundle behind each
	// Kubernetes version that the spec names.
	PinsAnnotation = "slipway.dev/pins"
	// PausedAnnotation, with any value, stops all reconciling of the cluster.
	PausedAnnotation = "slipway.dev/paused"
	// PowerAnnotation is PowerOff or PowerStarting while the machines are not
	// meant to be up. Nothing is healed or replaced while it is present.
	PowerAnnotation = "slipway.dev/power"
	// RequestAnnotation, set to a new value, asks for a fresh look at the
	// cluster. The value appears in status.handledRequest once that is done.
	RequestAnnotation = "slipway.dev/request"
)

// The values of PowerAnnotation.
const (
	// PowerOff stops every machine.
	PowerOff = "off"
	// PowerStarting starts every machine. The manager removes it when they are Ready.
	PowerStarting = "starting"
)

// Labels that Slipway sets or reads.
const (
	// GroupLabel names the group of a machine and of its Node: a worker
	// group's name, ControlPlaneGroup or EtcdGroup.
	GroupLabel = "slipway.dev/group"
	// PolicyLabel on a host namespace binds it to the ClusterPolicy of that name.
	PolicyLabel = "slipway.dev/policy"
)

// Group names that no worker group may take.
const (
	ControlPlaneGroup = "control-plane"
	EtcdGroup         = "etcd"
)

package kind

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/config/source"
	"slipway.dev/slipway/internal/config/yamldoc"
)

// placed is a value and where it was written. Only the value is encoded.
type placed[T any] struct {
	Value T
	at    source.Place
}

// node is one of kind's nodes in native terms. Nodes that encode alike make one group.
type node struct {
	at      source.Place
	Version string
	Labels  map[string]placed[string]
	Taints  []placed[corev1.Taint]
	// OwnTaints says that a list of taints replaces the usual ones.
	OwnTaints bool
	Mounts    []placed[v1alpha1.Mount]
	Ports     []placed[v1alpha1.PortMapping]
	Patches   []placed[v1alpha1.KubeadmPatch]
}

func (n node) shape() string {
	data, _ := json.Marshal(n) // It holds only plain values.
	return string(data)
}

func (c *converter) nodes() {
	list, nodes := c.doc.At("nodes"), c.in.Nodes
	if len(nodes) == 0 {
		nodes = []v1alpha4.Node{{}}
	}
	shared := c.readPatches(c.doc.At(""), c.in.KubeadmConfigPatches, c.in.KubeadmConfigPatchesJSON6902)
	for _, p := range shared {
		c.share(p)
	}
	var controlPlane, workers []node
	for i, in := range nodes {
		source.OneOf(list.Index(i).Child("role"), in.Role, "control-plane", "worker")
		isWorker := cmp.Or(in.Role, v1alpha4.ControlPlaneRole) != v1alpha4.ControlPlaneRole
		n := c.node(list.Index(i), in)
		c.patchNode(&n, in, shared, !isWorker && len(controlPlane) == 0)
		if isWorker {
			workers = append(workers, n)
		} else {
			controlPlane = append(controlPlane, n)
		}
	}
	if len(controlPlane) == 0 {
		list.Report(source.Invalid, "Required value: at least one node with the role control-plane")
		return
	}
	c.controlPlane(controlPlane)
	c.workers(workers)
}

func (c *converter) controlPlane(nodes []node) {
	list, count, first := c.doc.At("nodes"), int32(len(nodes)), nodes[0]
	if count%2 == 0 {
		list.UnsupportedUnless(c.overrides.ControlPlanes, "etcd needs an odd number of control-plane nodes, so %d become %d", count, count+1)
		count++
	}
	c.Spec.ControlPlane.Count, c.Spec.KubernetesVersion = &count, first.Version
	c.From("spec.controlPlane.count", list)
	c.From("spec.kubernetesVersion", first.at.Child("image"))
	if i := slices.IndexFunc(nodes, func(n node) bool { return n.shape() != first.shape() }); i >= 0 {
		nodes[i].at.Notef("control-plane nodes are all alike in Slipway, so each gets the labels, taints, mounts, ports and patches of all")
	}
	for _, n := range nodes[1:] {
		if n.Version != "" && n.Version != first.Version {
			n.at.Child("image").UnsupportedUnless(c.overrides.Version, "control-plane nodes all run the first one's version")
		}
		first.absorb(n)
	}
	if first.OwnTaints {
		c.Spec.ControlPlane.Schedulable = new(true)
	}
	c.fill("spec.controlPlane", &c.Spec.ControlPlane.NodeGroup, first)
}

// absorb adds what another control-plane node has and this one lacks.
func (n *node) absorb(other node) {
	for _, key := range slices.Sorted(maps.Keys(other.Labels)) {
		label := other.Labels[key]
		if own, ok := n.Labels[key]; !ok {
			n.Labels[key] = label
		} else if own.Value != label.Value {
			label.at.Unsupportedf("control-plane nodes all have the same labels, and %s is %q on an earlier one", key, own.Value)
		}
	}
	n.OwnTaints = n.OwnTaints || other.OwnTaints
	n.Taints = union(n.Taints, other.Taints, func(t corev1.Taint) any { return t.Key + ":" + string(t.Effect) })
	n.Mounts = union(n.Mounts, other.Mounts, func(m v1alpha1.Mount) any { return m.MachinePath })
	n.Ports = union(n.Ports, other.Ports, func(p v1alpha1.PortMapping) any { return p })
	n.Patches = union(n.Patches, other.Patches, func(p v1alpha1.KubeadmPatch) any { return p })
}

func union[T comparable](own, other []placed[T], key func(T) any) []placed[T] {
	known := map[any]T{}
	for _, item := range own {
		known[key(item.Value)] = item.Value
	}
	for _, item := range other {
		if value, ok := known[key(item.Value)]; !ok {
			own = append(own, item)
		} else if value != item.Value {
			item.at.Unsupportedf("control-plane nodes are all alike, and an earlier one sets %v differently", key(item.Value))
		}
	}
	return own
}

func (c *converter) workers(nodes []node) {
	counts := map[string]*int32{}
	for _, n := range nodes {
		if n.Version == c.Spec.KubernetesVersion {
			n.Version = ""
		}
		if count, ok := counts[n.shape()]; ok {
			*count++
			continue
		}
		i := len(c.Spec.Workers)
		group, native := v1alpha1.WorkerGroup{Name: fmt.Sprintf("md-%d", i), Count: new(int32(1)), KubernetesVersion: n.Version}, yamldoc.Index("spec.workers", i)
		c.From(native+".kubernetesVersion", n.at.Child("image"))
		c.fill(native, &group.NodeGroup, n)
		counts[n.shape()], c.Spec.Workers = group.Count, append(c.Spec.Workers, group)
	}
}

func (c *converter) fill(native string, out *v1alpha1.NodeGroup, n node) {
	c.From(native, n.at)
	for key, label := range n.Labels {
		source.Put(&out.Labels, key, label.Value)
		c.From(yamldoc.Index(native+".labels", key), label.at)
	}
	for _, taint := range n.Taints {
		c.AddTaint(native, out, taint.at, taint.Value)
	}
	for i, mount := range n.Mounts {
		out.Machine.Mounts = append(out.Machine.Mounts, mount.Value)
		path := yamldoc.Index(native+".machine.mounts", i)
		c.Copied(path, mount.at)
		c.From(path+".machinePath", mount.at.Child("containerPath"))
	}
	for i, port := range n.Ports {
		out.PortMappings = append(out.PortMappings, port.Value)
		path := yamldoc.Index(native+".portMappings", i)
		c.Copied(path, port.at)
		c.From(path+".machinePort", port.at.Child("containerPort"))
		c.From(path+".hostAddress", port.at.Child("listenAddress"))
	}
	for i, patch := range n.Patches {
		out.KubeadmPatches = append(out.KubeadmPatches, patch.Value)
		c.From(yamldoc.Index(native+".kubeadmPatches", i), patch.at)
	}
}

func (c *converter) node(at source.Place, in v1alpha4.Node) node {
	n := node{at: at, Version: c.imageVersion(at.Child("image"), in.Image), Labels: map[string]placed[string]{}}
	for key, value := range in.Labels {
		n.Labels[key] = placed[string]{value, at.Child("labels").Key(key)}
	}
	for i, m := range in.ExtraMounts {
		at := at.Child("extraMounts").Index(i)
		if m.SelinuxRelabel {
			at.Child("selinuxRelabel").Unsupportedf("Slipway does not relabel your files; label them with chcon")
		}
		n.Mounts = append(n.Mounts, placed[v1alpha1.Mount]{v1alpha1.Mount{
			HostPath: source.HostPath(at.Child("hostPath"), m.HostPath), MachinePath: m.ContainerPath, ReadOnly: m.Readonly,
			Propagation: cmp.Or(corev1.MountPropagationMode(m.Propagation), corev1.MountPropagationNone),
		}, at})
	}
	for i, p := range in.ExtraPortMappings {
		at := at.Child("extraPortMappings").Index(i)
		protocol := cmp.Or(corev1.Protocol(strings.ToUpper(string(p.Protocol))), corev1.ProtocolTCP)
		if source.OneOf(at.Child("protocol"), protocol, "TCP", "UDP", "SCTP"); protocol == corev1.ProtocolSCTP {
			at.Child("protocol").Unsupportedf("only TCP and UDP ports can be published")
			continue
		}
		n.Ports = append(n.Ports, placed[v1alpha1.PortMapping]{v1alpha1.PortMapping{
			HostAddress: cmp.Or(p.ListenAddress, "0.0.0.0"), HostPort: hostPort(at.Child("hostPort"), p.HostPort),
			MachinePort: p.ContainerPort, Protocol: protocol,
		}, at})
	}
	return n
}

var (
	stockImage = regexp.MustCompile(`(^|/)kindest/node:v?1\.\d+\.\d+(@|$)`)
	imageTag   = regexp.MustCompile(`:v?(1\.\d+\.\d+)[^/:]*(@.*)?$`)
)

func (c *converter) imageVersion(at source.Place, image string) (version string) {
	if parts := imageTag.FindStringSubmatch(image); parts != nil {
		version = parts[1]
	}
	if image != "" && !stockImage.MatchString(image) {
		at.UnsupportedUnless(c.overrides.Version, "nodes run Slipway's bundle, and not the image %q; use kindest/node with a version, or --kubernetes-version", image)
	}
	if c.overrides.Version {
		return "" // So that nodes which differ only in this make one group.
	}
	return version
}

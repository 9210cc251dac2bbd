package kind

import (
	"bytes"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/config/source"
	"slipway.dev/slipway/internal/config/yamldoc"
	"slipway.dev/slipway/internal/kubeadmpatch"
)

// patch is one of kind's kubeadm patches, split into what has a native field and the rest.
type patch struct {
	at source.Place
	// rest has no text when nothing is left.
	rest      v1alpha1.KubeadmPatch
	labels    []string
	taints    []corev1.Taint
	ownTaints bool
	// settings change the Cluster, if the patch turns out to apply.
	settings []func()
}

func (c *converter) readPatches(parent source.Place, merges []string, operations []v1alpha4.PatchJSON6902) []patch {
	type written struct {
		patch
		body    *yaml.Node
		version string
	}
	var all []written
	versions := map[v1alpha1.KubeadmPatchTarget]string{}
	read := func(at source.Place, text, kind, version string, patchType v1alpha1.PatchType) {
		documents, faults := c.patchParser.Parse([]byte(text))
		for _, fault := range faults {
			at.Errorf("line %d of the text: %v", max(fault.Line, 1), fault)
		}
		for _, body := range documents {
			if patchType == v1alpha1.PatchMerge {
				kind = yamldoc.Text(body, "kind")
				_, version, _ = strings.Cut(yamldoc.Text(body, "apiVersion"), "/")
			}
			target := v1alpha1.KubeadmPatchTarget(kind)
			all = append(all, written{patch{at: at, rest: v1alpha1.KubeadmPatch{Target: target, Type: patchType}}, body, version})
			if slices.Index(kubeadmVersions, version) > slices.Index(kubeadmVersions, versions[target]) {
				versions[target] = version
			}
		}
	}
	for i, text := range merges {
		read(parent.Child("kubeadmConfigPatches").Index(i), text, "", "", v1alpha1.PatchMerge)
	}
	for i, p := range operations {
		read(parent.Child("kubeadmConfigPatchesJSON6902").Index(i).Child("patch"), p.Patch, p.Kind, p.Version, v1alpha1.PatchJSON)
	}
	var patches []patch
	for _, w := range all {
		if chosen := versions[w.rest.Target]; slices.Contains(kubeadmVersions, w.version) && w.version != chosen {
			w.at.Notef("is left out, because it is for %s and another patch is for %s; kind too applies those of one version", w.version, chosen)
		} else if c.split(&w.patch, w.body) {
			patches = append(patches, w.patch)
		}
	}
	return patches
}

// kubeadmVersions ends with the one that wins when a file repeats its patches
// for several. kind generates v1beta3 for Kubernetes 1.23 to 1.35.
var kubeadmVersions = []string{"v1beta1", "v1beta2", "v1beta4", "v1beta3"}

// split fills a patch from its body, and reports whether it can have any effect.
func (c *converter) split(p *patch, body *yaml.Node) bool {
	var targets []string
	for _, target := range kubeadmpatch.Targets() {
		targets = append(targets, string(target))
	}
	switch kind := string(p.rest.Target); {
	case p.rest.Type == v1alpha1.PatchMerge && body.Kind != yaml.MappingNode:
		p.at.Errorf("must be a YAML object with a kind")
		return false
	case p.rest.Type == v1alpha1.PatchJSON && body.Kind != yaml.SequenceNode:
		p.at.Errorf("must be a list of operations, each with op and path")
		return false
	case !slices.Contains(targets, kind):
		p.at.Notef("is left out, as it is by kind, because kubeadm reads no document of the kind %q%s", kind, source.Suggest(kind, targets))
		return false
	}
	c.liftNative(p, body)
	for _, owned := range kubeadmpatch.OwnedFields(p.rest.Target) {
		switch value := take(body, owned.Path); {
		case value == nil:
		case owned.Harmless(value.Value):
			p.at.Notef("%s is left out, because Slipway sets it to the same effect", owned.Path)
		default:
			p.at.Unsupportedf("Slipway sets %s itself; %s", owned.Path, owned.Instead)
		}
	}
	for _, header := range []string{"apiVersion", "kind", "metadata"} {
		yamldoc.Take(body, header)
	}
	p.write(body)
	p.dropUnknown(body)
	return true
}

// retired are the fields of kubeadm's oldest versions that files still carry.
var retired = []string{
	"apiServerCertSANs", "apiServerExtraArgs", "apiServerExtraVolumes", "controllerManagerExtraArgs", "controllerManagerExtraVolumes",
	"schedulerExtraArgs", "schedulerExtraVolumes", "dns.type", "useHyperKubeImage",
}

// dropUnknown keeps the rest of a merge patch that has an unknown field, as kubeadm does.
func (p *patch) dropUnknown(body *yaml.Node) {
	if p.rest.Type != v1alpha1.PatchMerge || p.rest.Patch == "" {
		return
	}
	unknown := kubeadmpatch.UnknownFields(p.rest)
	if len(unknown) == 0 || len(unknown) > kubeadmpatch.MaxItems {
		return
	}
	for _, fault := range unknown {
		switch {
		case take(body, fault.Path) == nil: // It is inside a list, so the whole patch is refused.
		case slices.Contains(retired, fault.Path):
			p.at.Notef("%s is left out, because kubeadm no longer reads it, in kind either", fault.Path)
		default:
			p.at.Unsupportedf("%v", fault)
		}
	}
	p.write(body)
}

func (p *patch) write(body *yaml.Node) {
	if len(body.Content) == 0 {
		p.rest.Patch = ""
		return
	}
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := encoder.Encode(body); err != nil {
		p.at.Errorf("%v", err)
	}
	p.rest.Patch = text.String()
}

// take removes a field from a merge patch, or the operation that sets it from
// a JSON patch, and returns its value.
func take(body *yaml.Node, dotted string) (value *yaml.Node) {
	keys := strings.Split(dotted, ".")
	if body.Kind == yaml.MappingNode {
		return yamldoc.Take(body, keys...)
	}
	body.Content = slices.DeleteFunc(body.Content, func(operation *yaml.Node) bool {
		op := yamldoc.Text(operation, "op")
		sets := (op == "add" || op == "replace") && yamldoc.Text(operation, "path") == "/"+strings.Join(keys, "/")
		if sets {
			value = yamldoc.Find(operation, "value")
		}
		return sets
	})
	return value
}

// takeArgument removes a kubelet argument, in either of kubeadm's shapes, and returns its list of values.
func takeArgument(body *yaml.Node, name string) []string {
	value := yamldoc.Text(take(body, "nodeRegistration.kubeletExtraArgs."+name))
	if list := yamldoc.Find(body, "nodeRegistration", "kubeletExtraArgs"); list != nil && list.Kind == yaml.SequenceNode {
		list.Content = slices.DeleteFunc(list.Content, func(arg *yaml.Node) bool {
			if yamldoc.Text(arg, "name") == name {
				value += "," + yamldoc.Text(arg, "value")
			}
			return yamldoc.Text(arg, "name") == name
		})
		if len(list.Content) == 0 {
			yamldoc.Take(body, "nodeRegistration", "kubeletExtraArgs")
		}
	}
	return strings.Fields(strings.ReplaceAll(value, ",", " "))
}

func (c *converter) liftNative(p *patch, body *yaml.Node) {
	at := p.at
	setting := func(path string, set func(source.Place, string)) {
		if value := take(body, path); value != nil {
			p.settings = append(p.settings, func() { set(at, yamldoc.Text(value)) })
		}
	}
	switch p.rest.Target {
	case v1alpha1.PatchClusterConfiguration:
		setting("networking.podSubnet", c.podSubnet)
		setting("networking.serviceSubnet", c.serviceSubnet)
		setting("networking.dnsDomain", c.dnsDomain)
	case v1alpha1.PatchKubeletConfiguration:
		setting("clusterDomain", c.dnsDomain)
	case v1alpha1.PatchKubeProxyConfiguration:
		setting("mode", c.proxyMode)
	default:
		p.labels = takeArgument(body, "node-labels")
		if list := take(body, "nodeRegistration.taints"); !yamldoc.IsNull(list) {
			var decoder yamldoc.Decoder
			decoder.Decode(list, &p.taints)
			for _, fault := range decoder.Faults {
				at.Errorf("nodeRegistration.taints%v", fault)
			}
			p.ownTaints = true
		}
		for _, taint := range takeArgument(body, "register-with-taints") {
			p.taints = append(p.taints, source.ParseTaint(taint))
		}
	}
}

func (c *converter) dnsDomain(at source.Place, domain string) {
	c.Spec.Network.DNSDomain = domain
	c.From("spec.network.dnsDomain", at)
}

// accept makes a patch's settings, and reports whether the rest of it applies
// after the earlier patches. kind does not judge a patch's fields, so one that
// fails leaves the file valid.
func accept(p patch, earlier []v1alpha1.KubeadmPatch) bool {
	for _, set := range p.settings {
		set()
	}
	if p.rest.Patch == "" {
		return false
	}
	if len(earlier) >= kubeadmpatch.MaxItems {
		p.at.Errorf("a node takes at most %d patches", kubeadmpatch.MaxItems)
		return false
	}
	if len(kubeadmpatch.Check([]v1alpha1.KubeadmPatch{p.rest})) == 0 {
		return true
	}
	// It may change what an earlier patch added.
	for _, failure := range kubeadmpatch.Check(append(slices.Clip(earlier), p.rest)) {
		if failure.Index == len(earlier) {
			p.at.Unsupportedf("this patch cannot be applied: %s", strings.ReplaceAll(failure.Err.Error(), "\n", "; "))
			return false
		}
	}
	return true
}

// share adds a patch to those of the whole cluster.
func (c *converter) share(p patch) {
	if accept(p, c.Spec.KubeadmPatches) {
		c.From(yamldoc.Index("spec.kubeadmPatches", len(c.Spec.KubeadmPatches)), p.at)
		c.Spec.KubeadmPatches = append(c.Spec.KubeadmPatches, p.rest)
	}
}

// patchNode gives a node the patches that kubeadm would read on it: the first
// control-plane node runs init, and every other joins.
func (c *converter) patchNode(n *node, in v1alpha4.Node, shared []patch, isFirst bool) {
	registration := v1alpha1.PatchJoinConfiguration
	if isFirst {
		registration = v1alpha1.PatchInitConfiguration
	}
	for _, p := range shared {
		if p.rest.Target == registration {
			n.register(p)
		}
	}
	earlier := slices.Clone(c.Spec.KubeadmPatches)
	for _, p := range c.readPatches(n.at, in.KubeadmConfigPatches, in.KubeadmConfigPatchesJSON6902) {
		switch target := p.rest.Target; {
		case target == registration || target == v1alpha1.PatchKubeletConfiguration && !isFirst:
			n.register(p)
			if accept(p, earlier) {
				earlier, n.Patches = append(earlier, p.rest), append(n.Patches, placed[v1alpha1.KubeadmPatch]{p.rest, p.at})
			}
		case isFirst && target != v1alpha1.PatchJoinConfiguration:
			c.share(p) // kubeadm hands the first node's to all the others.
		default:
			p.at.Notef("is left out, because kubeadm reads no %s on this node, in kind either", target)
		}
	}
}

func (n *node) register(p patch) {
	for _, label := range p.labels {
		key, value, _ := strings.Cut(label, "=")
		n.Labels[key] = placed[string]{value, p.at}
	}
	if p.ownTaints {
		n.OwnTaints, n.Taints = true, nil
	}
	for _, taint := range p.taints {
		n.Taints = append(n.Taints, placed[corev1.Taint]{taint, p.at})
	}
}

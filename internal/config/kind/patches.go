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
	var patches []patch
	read := func(at source.Place, text, kind string, patchType v1alpha1.PatchType) {
		documents, faults := c.patchParser.Parse([]byte(text))
		for _, fault := range faults {
			at.Errorf("line %d of the text: %v", max(fault.Line, 1), fault)
		}
		for _, body := range documents {
			if patchType == v1alpha1.PatchMerge {
				kind = yamldoc.Text(body, "kind")
			}
			p := patch{at: at, rest: v1alpha1.KubeadmPatch{Target: v1alpha1.KubeadmPatchTarget(kind), Type: patchType}}
			if c.split(&p, body) {
				patches = append(patches, p)
			}
		}
	}
	for i, text := range merges {
		read(parent.Child("kubeadmConfigPatches").Index(i), text, "", v1alpha1.PatchMerge)
	}
	for i, p := range operations {
		read(parent.Child("kubeadmConfigPatchesJSON6902").Index(i).Child("patch"), p.Patch, p.Kind, v1alpha1.PatchJSON)
	}
	return patches
}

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
		if take(body, owned.Path) != nil {
			p.at.Unsupportedf("Slipway sets %s itself; %s", owned.Path, owned.Instead)
		}
	}
	for _, header := range []string{"apiVersion", "kind", "metadata"} {
		yamldoc.Take(body, header)
	}
	if len(body.Content) == 0 {
		return true
	}
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := encoder.Encode(body); err != nil {
		p.at.Errorf("%v", err)
	}
	p.rest.Patch = text.String()
	return true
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
// after the earlier patches. kubeadm only warns of a field that it does not
// know, so such a patch leaves the file valid.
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

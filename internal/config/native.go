package config

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/config/source"
	"slipway.dev/slipway/internal/config/yamldoc"
)

func readPolicy(doc *source.Document) source.Policy {
	var object source.Object[v1alpha1.ClusterPolicySpec]
	doc.Decode(yamldoc.Decoder{}, &object)
	policy := source.NewPolicy(doc, object.Metadata)
	policy.Spec = object.Spec
	policy.Copied("", doc.At(""))
	return policy
}

func (l *loader) readCluster(doc *source.Document) source.Cluster {
	var object source.Object[v1alpha1.ClusterSpec]
	doc.Decode(yamldoc.Decoder{}, &object)
	cluster := source.NewCluster(doc, object.Metadata)
	cluster.Spec = object.Spec
	cluster.Copied("", doc.At(""))

	s := &cluster.Spec
	providerWithoutSettings(doc, &s.Provider)
	for path, machine := range machines(s) {
		for i := range machine.Mounts {
			mount := &machine.Mounts[i]
			mount.HostPath = source.HostPath(doc.At(path+".mounts").Index(i).Child("hostPath"), mount.HostPath)
		}
	}
	if api := &s.ControlPlane.APIServer; api.AuditPolicy != nil {
		if text, ok := asText(*api.AuditPolicy); ok {
			api.AuditPolicy = source.Embedded(doc.At("spec.controlPlane.apiServer.auditPolicy"), text)
		}
	}
	for i := range s.Addons {
		l.readManifests(cluster, doc.At("spec.addons").Index(i).Child("manifests"), &s.Addons[i])
	}
	return cluster
}

// providerWithoutSettings reads `docker:` as `docker: {}`, where YAML's null would mean local.
func providerWithoutSettings(doc *source.Document, p *v1alpha1.Provider) {
	for key, value := range yamldoc.Pairs(yamldoc.Find(doc.Node, "spec", "provider")) {
		if yamldoc.IsNull(value) && *p == (v1alpha1.Provider{}) {
			*p = emptyProvider(v1alpha1.ProviderName(key.Value))
		}
	}
}

func asText(raw runtime.RawExtension) (text string, ok bool) {
	ok = bytes.HasPrefix(raw.Raw, []byte(`"`)) && json.Unmarshal(raw.Raw, &text) == nil
	return text, ok
}

// readManifests replaces an add-on's strings, paths and Lists by their objects.
func (l *loader) readManifests(cluster source.Cluster, list source.Place, addon *v1alpha1.Addon) {
	var objects []runtime.RawExtension
	add := func(at source.Place, node *yaml.Node) {
		if yamldoc.Text(node, "apiVersion") == "v1" && yamldoc.Text(node, "kind") == "Secret" {
			at.Notef("this Secret will stand in the Cluster, for all who can read that; keep it out with the add-on's secretRef")
		}
		cluster.From(list.Index(len(objects)).Path, at)
		objects = append(objects, runtime.RawExtension{Raw: yamldoc.JSON(node)})
	}
	for i, entry := range addon.Manifests {
		at := list.Index(i)
		text, isText := asText(entry)
		if isText && !strings.Contains(text, "\n") && !strings.Contains(text, ": ") && !strings.HasPrefix(text, "{") {
			for _, doc := range l.readManifestFiles(at, text) {
				add(doc.At(""), doc.Node)
			}
			continue
		}
		var nodes []*yaml.Node
		var faults []yamldoc.Fault
		if isText {
			nodes, faults = l.parse([]byte(text))
		} else {
			nodes, faults = l.objects(at.Node())
		}
		for _, fault := range faults {
			at.Report(source.Invalid, "line %d of the text: %v", max(fault.Line, 1), fault)
		}
		at.Require(len(nodes)+len(faults) > 0 || l.parser.Exhausted(), "an object, YAML text or a path")
		for _, node := range nodes {
			add(at, node)
		}
	}
	if len(objects) == 0 && len(addon.Manifests) > 0 {
		list.Silence()
	}
	addon.Manifests = objects
}

func (l *loader) readManifestFiles(at source.Place, path string) []*source.Document {
	if strings.Contains(path, "://") {
		at.Errorf("%q is a URL, and Slipway fetches none; download it and give its path", path)
		return nil
	}
	if !at.Require(path != "" && path != "-", "an object, YAML text or a path") {
		return nil
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(at.Doc.Dir, path)
	}
	files, err := l.list(path)
	var docs []*source.Document
	for i := 0; err == nil && i < len(files); i++ {
		var more []*source.Document
		path = files[i]
		more, err = l.readFile(path)
		docs = append(docs, more...)
	}
	if err != nil {
		at.Errorf("%s cannot be read: %s", path, cause(err))
	} else if len(docs) == 0 && l.complete {
		at.Errorf("%s holds no objects; sub-folders are not read", path)
	}
	return docs
}

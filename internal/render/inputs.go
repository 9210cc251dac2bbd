package render

import (
	"encoding/json"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/pins"
)

const inputsAnnotation = "slipway.dev/inputs"

// The inputs that are not fields of the spec as written.
const (
	InputVersion = "kubernetesVersion"
	InputBundle  = "bundle"
)

// Inputs holds a hash of each field that went into a template, so that a plan
// can say why a machine of any age differs from the spec. A key that begins with
// "spec." is a field of the whole cluster; the others are relative to the group.
// Inputs only explain: the template's name decides.
type Inputs map[string]string

// InputsOf reads a template's inputs. It returns nil if they cannot be read.
func InputsOf(template *v1alpha1.SlipwayMachineTemplate) Inputs {
	var inputs Inputs
	if json.Unmarshal([]byte(template.Annotations[inputsAnnotation]), &inputs) != nil {
		return nil
	}
	return inputs
}

// Changed lists the keys on which two templates' inputs differ.
func (in Inputs) Changed(other Inputs) []string {
	all := Inputs{}
	maps.Copy(all, in)
	maps.Copy(all, other)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(key string) bool { return in[key] == other[key] })
}

func (in Inputs) storeIn(template *v1alpha1.SlipwayMachineTemplate) {
	text, _ := json.Marshal(in) // A map of strings always encodes.
	metav1.SetMetaDataAnnotation(&template.ObjectMeta, inputsAnnotation, string(text))
}

// add records a value, unless it is empty.
func (in Inputs) add(key string, value any) {
	text, _ := json.Marshal(value) // API types always encode.
	if !slices.Contains([]string{"null", `""`, "[]", "{}"}, string(text)) {
		in[key] = digest(CanonicalJSON(text))
	}
}

// addFields records each field that a struct has set.
func (in Inputs) addFields(prefix string, value any) {
	text, _ := json.Marshal(value)
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(text, &fields) // value is a struct.
	for name, field := range fields {
		in.add(prefix+"."+name, field)
	}
}

func machineInputs(machine v1alpha1.Machine, pin pins.Pin) Inputs {
	in := Inputs{}
	in.add(InputVersion, pin.Version)
	in.add(InputBundle, pin.Bundle)
	in.addFields("machine", canonicalMachine(machine, pin))
	return in
}

func inputsOf(cluster *v1alpha1.Cluster, name string, group v1alpha1.NodeGroup, pin pins.Pin) Inputs {
	s := cluster.Spec
	in := machineInputs(group.Machine, pin)
	in.addFields("kubelet", group.Kubelet)
	in.add("failureDomains", failureDomainsOf(cluster, name))
	in.add("spec.featureGates", s.FeatureGates)
	in.add("spec.containerdPatches", s.ContainerdPatches)
	in.add("spec.registryMirrors", s.RegistryMirrors)
	in.add("spec.proxy", s.Proxy)

	targets := []v1alpha1.KubeadmPatchTarget{v1alpha1.PatchJoinConfiguration, v1alpha1.PatchKubeletConfiguration}
	if name == v1alpha1.ControlPlaneGroup {
		targets = append(targets, v1alpha1.PatchClusterConfiguration, v1alpha1.PatchInitConfiguration)
		in.add("certSANs", certSANs(s.ControlPlane))
		in.addFields("apiServer", s.ControlPlane.APIServer)
		in.addFields("controllerManager", s.ControlPlane.ControllerManager)
		in.addFields("scheduler", s.ControlPlane.Scheduler)
	}
	relevant := func(patches []v1alpha1.KubeadmPatch) []v1alpha1.KubeadmPatch {
		return slices.DeleteFunc(slices.Clone(patches), func(p v1alpha1.KubeadmPatch) bool { return !slices.Contains(targets, p.Target) })
	}
	in.add("spec.kubeadmPatches", relevant(s.KubeadmPatches))
	in.add("kubeadmPatches", relevant(group.KubeadmPatches))
	return in
}

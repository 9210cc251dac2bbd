package kubeadmpatch

import (
	"reflect"
	"slices"

	kubeletv1 "k8s.io/kubelet/config/v1beta1"

	"slipway.dev/slipway/api/v1alpha1"
)

// KubeletPatch is a file for kubeadm's patch folder.
type KubeletPatch struct {
	// Type is also the suffix of the file's name: kubeletconfiguration0+merge.json.
	Type v1alpha1.PatchType
	JSON []byte
}

// Kubelet returns the KubeletConfiguration patches in a form that kubeadm can
// apply in order. There may be more of them than were given. Pass a group's
// kubelet.config as a merge patch too, so that appending to its lists works.
func Kubelet(patches []v1alpha1.KubeadmPatch) ([]KubeletPatch, error) {
	var files []KubeletPatch
	// sofar follows what the patches set. The one list that kubeadm fills is there from the start.
	sofar := &kubeletv1.KubeletConfiguration{ClusterDNS: []string{""}}
	for i, patch := range patches {
		if patch.Target != v1alpha1.PatchKubeletConfiguration {
			continue
		}
		more, err := kubeletFiles(sofar, patch)
		if err != nil {
			return nil, &Error{i, err}
		}
		files = append(files, more...)
	}
	return files, nil
}

func kubeletFiles(sofar *kubeletv1.KubeletConfiguration, patch v1alpha1.KubeadmPatch) ([]KubeletPatch, error) {
	tree, err := toKubeadm(sofar)
	if err != nil {
		return nil, err
	}
	if _, err := applyOne(sofar, patch); err != nil {
		return nil, err
	}
	typed, err := toKubeadm(sofar)
	if err != nil {
		return nil, err
	}
	steps, err := parse(patch)
	if err != nil {
		return nil, err
	}
	var files []KubeletPatch
	for _, step := range steps {
		files = append(files, step.forKubeadm(tree, typed)...)
		if tree, err = step.apply(tree); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// forKubeadm makes up for kubeadm's JSON patches, which fail on a missing parent.
func (s step) forKubeadm(before, typed object) []KubeletPatch {
	if s.merge != nil {
		return []KubeletPatch{{v1alpha1.PatchMerge, encode(retype(s.merge, typed))}}
	}
	keys := split(s.Path)
	if last := len(keys) - 1; s.Op == "add" && last > 0 && slices.IndexFunc(keys, isIndex) == last {
		if _, exists := get(before, keys[:last]); !exists {
			keys, s.Path, s.Value = keys[:last], join(keys[:last]), []any{s.Value}
		}
	}
	if slices.ContainsFunc(keys, isIndex) || s.Op != "add" && s.Op != "remove" {
		return []KubeletPatch{{v1alpha1.PatchJSON, encode([]step{s})}}
	}
	// Removing the field by a merge patch also makes its parents.
	removal := object{}
	set(removal, keys, nil)
	files := []KubeletPatch{{v1alpha1.PatchMerge, encode(removal)}}
	if s.Op == "add" {
		value, _ := get(typed, keys)
		s.Value = retype(s.Value, value)
		files = append(files, KubeletPatch{v1alpha1.PatchJSON, encode([]step{s})})
	}
	return files
}

// retype gives scalars the types that they took in the typed document, so that
// `cpu: 1` reaches kubelet as the text that it wants.
func retype(value, typed any) any {
	switch value := value.(type) {
	case object:
		fields, _ := typed.(object)
		out := object{}
		for key, child := range value {
			out[key] = retype(child, fields[key])
		}
		return out
	case nil, []any:
		return value
	default:
		if typed == nil || reflect.TypeOf(typed) == reflect.TypeOf(value) {
			return value
		}
		return typed
	}
}

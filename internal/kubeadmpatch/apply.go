// Package kubeadmpatch applies users' patches, written in kubeadm's own shape
// (v1beta2 to v1beta4), to the typed documents that Slipway renders.
package kubeadmpatch

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	proxyv1 "k8s.io/kube-proxy/config/v1alpha1"
	kubeletv1 "k8s.io/kubelet/config/v1beta1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/config/yamldoc"
)

// Error is the failure of one patch.
type Error struct {
	// Index is the patch's place in the list that was given.
	Index int
	Err   error
}

func (e *Error) Error() string { return fmt.Sprintf("kubeadm patch %d: %v", e.Index, e.Err) }
func (e *Error) Unwrap() error { return e.Err }

// Targets returns the documents that can be patched.
func Targets() []v1alpha1.KubeadmPatchTarget {
	return []v1alpha1.KubeadmPatchTarget{
		v1alpha1.PatchClusterConfiguration, v1alpha1.PatchInitConfiguration, v1alpha1.PatchJoinConfiguration,
		v1alpha1.PatchKubeletConfiguration, v1alpha1.PatchKubeProxyConfiguration,
	}
}

// newDocument returns a pointer to an empty document, or nil for an unknown target.
func newDocument(target v1alpha1.KubeadmPatchTarget) any {
	switch target {
	case v1alpha1.PatchClusterConfiguration:
		return &bootstrapv1.ClusterConfiguration{}
	case v1alpha1.PatchInitConfiguration:
		return &bootstrapv1.InitConfiguration{}
	case v1alpha1.PatchJoinConfiguration:
		return &bootstrapv1.JoinConfiguration{}
	case v1alpha1.PatchKubeletConfiguration:
		return &kubeletv1.KubeletConfiguration{}
	case v1alpha1.PatchKubeProxyConfiguration:
		return &proxyv1.KubeProxyConfiguration{}
	default:
		return nil
	}
}

// Apply applies, in order, those of the patches that have the target. doc
// points to Cluster API's ClusterConfiguration, InitConfiguration or
// JoinConfiguration, or to kube-proxy's KubeProxyConfiguration. A patch that
// fails gives an *Error.
//
// Cluster API wants one control-plane timeout for init and join, so whichever
// of the patches sets it last sets it for both.
func Apply(target v1alpha1.KubeadmPatchTarget, doc any, patches []v1alpha1.KubeadmPatch) error {
	if want := newDocument(target); reflect.TypeOf(doc) != reflect.TypeOf(want) {
		return fmt.Errorf("patches for %s apply to a %T, not a %T", target, want, doc)
	}
	for i, patch := range patches {
		if patch.Target != target {
			continue
		}
		if _, err := applyOne(doc, patch); err != nil {
			return &Error{i, err}
		}
	}
	if seconds := controlPlaneTimeout(patches); seconds != nil {
		switch doc := doc.(type) {
		case *bootstrapv1.InitConfiguration:
			doc.Timeouts.ControlPlaneComponentHealthCheckSeconds = seconds
		case *bootstrapv1.JoinConfiguration:
			doc.Timeouts.ControlPlaneComponentHealthCheckSeconds = seconds
		}
	}
	return nil
}

// Check applies the patches to empty documents, and returns every failure.
// Patches with an unknown target are left to the caller.
func Check(patches []v1alpha1.KubeadmPatch) []*Error {
	var failures []*Error
	docs := map[v1alpha1.KubeadmPatchTarget]any{}
	for _, target := range Targets() {
		docs[target] = newDocument(target)
	}
	for i, patch := range patches {
		if doc, known := docs[patch.Target]; known {
			if _, err := applyOne(doc, patch); err != nil {
				failures = append(failures, &Error{i, err})
			}
		}
	}
	return failures
}

// UnknownFields returns the fields that a patch sets and its document does not have.
func UnknownFields(patch v1alpha1.KubeadmPatch) []yamldoc.Fault {
	var unknown []yamldoc.Fault
	for _, failure := range Check([]v1alpha1.KubeadmPatch{patch}) {
		if joined, ok := failure.Err.(interface{ Unwrap() []error }); ok {
			for _, err := range joined.Unwrap() {
				if fault, ok := errors.AsType[yamldoc.Fault](err); ok && fault.Unknown {
					unknown = append(unknown, fault)
				}
			}
		}
	}
	return unknown
}

// applyOne changes doc only if it succeeds. It returns the control-plane
// timeout that the patched document holds, wherever its version keeps that.
func applyOne(doc any, patch v1alpha1.KubeadmPatch) (*int32, error) {
	steps, err := parse(patch)
	if err != nil {
		return nil, err
	}
	tree, err := toKubeadm(doc)
	if err != nil {
		return nil, err
	}
	order := argumentOrder(tree)
	if err := argumentsToMaps(tree); err != nil {
		return nil, err
	}
	for _, step := range steps {
		if tree, err = step.apply(tree); err != nil {
			return nil, err
		}
	}
	timeout, err := fromKubeadm(tree, order)
	if err != nil {
		return nil, err
	}
	patched := newDocument(patch.Target)
	var errs []error
	for _, fault := range yamldoc.Unmarshal(encode(tree), patched) {
		errs = append(errs, fault)
	}
	if before, ok := doc.(*bootstrapv1.ClusterConfiguration); ok {
		keepNames(before, patched.(*bootstrapv1.ClusterConfiguration))
	}
	if err := errors.Join(append(errs, checkLimits(patched))...); err != nil {
		return nil, err
	}
	reflect.ValueOf(doc).Elem().Set(reflect.ValueOf(patched).Elem())
	return timeout, nil
}

// keepNames makes a patch's certSANs add to those there were. A merge patch
// would replace them, and with them the name that Slipway reaches the API by.
func keepNames(before, after *bootstrapv1.ClusterConfiguration) {
	names := slices.Clone(before.APIServer.CertSANs)
	for _, name := range after.APIServer.CertSANs {
		if !slices.Contains(names, name) && len(names) <= MaxItems {
			names = append(names, name)
		}
	}
	after.APIServer.CertSANs = names
}

func controlPlaneTimeout(patches []v1alpha1.KubeadmPatch) (seconds *int32) {
	for _, patch := range patches {
		// A patch that fails is reported when its own target is patched.
		if doc := newDocument(patch.Target); doc != nil {
			if timeout, err := applyOne(doc, patch); err == nil && timeout != nil {
				seconds = timeout
			}
		}
	}
	return seconds
}

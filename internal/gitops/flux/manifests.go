// Package flux installs Flux, points it at a repository, and follows what it applies.
package flux

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/spec"
)

// Version is that of the flux program that Slipway fetches, where there is none on the PATH.
const Version = "2.8.8"

// Export has Flux's own program write its manifests for a cluster. That needs no network.
func Export(ctx context.Context, program string, cluster *v1alpha1.Cluster, components []string) ([]byte, error) {
	settings := cluster.Spec.GitOps.Flux
	// With no worker left, Flux must still be there to bring one back.
	tolerated := []string{spec.ControlPlaneTaint}
	for _, taint := range cluster.Spec.ControlPlane.Taints {
		tolerated = append(tolerated, taint.Key)
	}
	slices.Sort(tolerated)
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, "install", "--export", "--namespace="+settings.Namespace,
		"--components="+strings.Join(components, ","), "--toleration-keys="+strings.Join(slices.Compact(tolerated), ","),
		"--cluster-domain="+cluster.Spec.Network.DNSDomain,
		// Its policies select every pod of their namespace.
		fmt.Sprint("--network-policy=", settings.Namespace != metav1.NamespaceDefault))
	cmd.Stderr = &stderr
	manifests, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s install --export: %w: %s", program, err, strings.TrimSpace(stderr.String()))
	}
	return manifests, nil
}

// Sync is a GitRepository and a Kustomization of one name, which apply a folder of a repository.
type Sync struct {
	types.NamespacedName
	URL, Branch, Path string
	Secret            string
	// ProxySecret is empty if Flux needs no proxy to get there.
	ProxySecret string
}

// OwnSync is named as `flux bootstrap` names its own, so that Flux's commands and documents fit.
func OwnSync(namespace string) Sync {
	return Sync{NamespacedName: types.NamespacedName{Namespace: namespace, Name: namespace}, Secret: "flux-system"}
}

// GuestSync is for a Flux that somebody else has installed.
func GuestSync(namespace string) Sync {
	return Sync{NamespacedName: types.NamespacedName{Namespace: namespace, Name: "slipway"}, Secret: "slipway-git"}
}

// Manifests returns the two objects as YAML.
func (s Sync) Manifests() (manifests []byte, err error) {
	objectMeta := metav1.ObjectMeta{Namespace: s.Namespace, Name: s.Name}
	source := &sourcev1.GitRepository{
		TypeMeta: metav1.TypeMeta{APIVersion: sourcev1.GroupVersion.String(), Kind: sourcev1.GitRepositoryKind}, ObjectMeta: objectMeta,
		Spec: sourcev1.GitRepositorySpec{
			URL: s.URL, Reference: &sourcev1.GitRepositoryRef{Branch: s.Branch}, SecretRef: &meta.LocalObjectReference{Name: s.Secret},
			Interval: metav1.Duration{Duration: time.Minute},
		},
	}
	if s.ProxySecret != "" {
		source.Spec.ProxySecretRef = &meta.LocalObjectReference{Name: s.ProxySecret}
	}
	kustomization := &kustomizev1.Kustomization{
		TypeMeta: metav1.TypeMeta{APIVersion: kustomizev1.GroupVersion.String(), Kind: kustomizev1.KustomizationKind}, ObjectMeta: objectMeta,
		Spec: kustomizev1.KustomizationSpec{
			Path: "./" + s.Path, Prune: true, SourceRef: kustomizev1.CrossNamespaceSourceReference{Kind: sourcev1.GitRepositoryKind, Name: s.Name},
			Interval: metav1.Duration{Duration: 10 * time.Minute}, RetryInterval: &metav1.Duration{Duration: 15 * time.Second},
		},
	}
	for _, object := range []runtime.Object{source, kustomization} {
		fields, convertErr := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
		delete(fields, "status")
		text, marshalErr := yaml.Marshal(fields)
		manifests, err = fmt.Appendf(manifests, "---\n%s", text), errors.Join(err, convertErr, marshalErr)
	}
	return manifests, err
}

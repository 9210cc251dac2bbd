package flux

import (
	"context"
	"net/url"
	"path"
	"strings"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Live is a Kustomization, and its source if that is a git repository which exists.
type Live struct {
	Kustomization *kustomizev1.Kustomization
	Source        *sourcev1.GitRepository
}

// Get returns a Kustomization and its source. The first is nil if there is no such one.
func Get(ctx context.Context, c client.Reader, key client.ObjectKey) (live Live, err error) {
	kustomization := &kustomizev1.Kustomization{}
	if err := c.Get(ctx, key, kustomization); err != nil {
		return live, ignoreAbsent(err)
	}
	return withSource(ctx, c, kustomization)
}

func ignoreAbsent(err error) error {
	if apimeta.IsNoMatchError(err) {
		return nil
	}
	return client.IgnoreNotFound(err)
}

func withSource(ctx context.Context, c client.Reader, kustomization *kustomizev1.Kustomization) (Live, error) {
	live, ref, source := Live{Kustomization: kustomization}, kustomization.Spec.SourceRef, &sourcev1.GitRepository{}
	if ref.Kind != sourcev1.GitRepositoryKind {
		return live, nil
	}
	if ref.Namespace == "" {
		ref.Namespace = kustomization.Namespace
	}
	if err := c.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, source); err != nil {
		return live, ignoreAbsent(err)
	}
	live.Source = source
	return live, nil
}

// Find returns the Kustomization that applies a folder of a repository already, or the zero Live. Two would fight over its objects.
func Find(ctx context.Context, c client.Reader, address, branch, folder string) (found Live, err error) {
	var all kustomizev1.KustomizationList
	if err := c.List(ctx, &all); err != nil {
		return found, ignoreAbsent(err)
	}
	longest := 0
	for i := range all.Items {
		live, err := withSource(ctx, c, &all.Items[i])
		if err != nil {
			return found, err
		}
		if length := len(folderPrefix(live.Kustomization.Spec.Path)); live.Covers(address, branch, folder) && length > longest {
			found, longest = live, length
		}
	}
	return found, nil
}

func folderPrefix(folder string) string { return strings.TrimSuffix(path.Clean("/"+folder), "/") + "/" }

// Covers reports whether the Kustomization applies a folder on a branch of a repository.
func (l Live) Covers(address, branch, folder string) bool {
	if l.Source == nil || l.Source.Spec.Reference == nil {
		return false
	}
	ref := *l.Source.Spec.Reference
	return (ref == sourcev1.GitRepositoryRef{Branch: branch} || ref == sourcev1.GitRepositoryRef{Name: "refs/heads/" + branch}) && l.Kustomization.Spec.KubeConfig == nil &&
		sameRepository(l.Source.Spec.URL, address) && strings.HasPrefix(folderPrefix(folder), folderPrefix(l.Kustomization.Spec.Path))
}

// sameRepository reports whether two URLs lead to one repository, by whichever protocol.
func sameRepository(a, b string) bool {
	name := func(address string) string {
		u, err := url.Parse(address)
		if err != nil {
			return address
		}
		return u.Hostname() + strings.TrimSuffix(path.Clean(u.Path), ".git")
	}
	return strings.EqualFold(name(a), name(b))
}

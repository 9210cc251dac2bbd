// Package crd holds the CustomResourceDefinitions that a management plane needs.
package crd

import (
	"context"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"fmt"
	"io/fs"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

//go:embed manifests/*.yaml
var manifests embed.FS

const digestAnnotation = "slipway.dev/digest"

// Install creates or updates every CRD, and returns them once they are established.
func Install(ctx context.Context, c client.Client) ([]*apiextensionsv1.CustomResourceDefinition, error) {
	files, err := fs.Glob(manifests, "manifests/*.yaml")
	if err != nil {
		return nil, err
	}
	return installFiles(ctx, c, files)
}

// InstallVirtual is Install for the two CRDs that a host of virtual clusters needs.
func InstallVirtual(ctx context.Context, c client.Client) error {
	_, err := installFiles(ctx, c, []string{"manifests/slipway.dev_clusters.yaml", "manifests/slipway.dev_clusterpolicies.yaml"})
	return err
}

func installFiles(ctx context.Context, c client.Client, files []string) ([]*apiextensionsv1.CustomResourceDefinition, error) {
	crds := make([]*apiextensionsv1.CustomResourceDefinition, len(files))
	group, ctx := errgroup.WithContext(ctx)
	for i, file := range files {
		group.Go(func() (err error) {
			if crds[i], err = load(file); err != nil {
				return err
			}
			if err := install(ctx, c, crds[i]); err != nil {
				return fmt.Errorf("install the CRD %s: %w", crds[i].Name, err)
			}
			return nil
		})
	}
	return crds, group.Wait()
}

func load(file string) (*apiextensionsv1.CustomResourceDefinition, error) {
	data, err := manifests.ReadFile(file)
	if err != nil {
		return nil, err
	}
	crd := &apiextensionsv1.CustomResourceDefinition{}
	if err := yaml.Unmarshal(data, crd); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	// Cluster API finds the version of a kind that fulfils its contract by this label.
	metav1.SetMetaDataLabel(&crd.ObjectMeta, clusterv1.GroupVersion.String(), crd.Spec.Versions[0].Name)
	sum := sha256.Sum256(data)
	metav1.SetMetaDataAnnotation(&crd.ObjectMeta, digestAnnotation, hex.EncodeToString(sum[:8]))
	return crd, nil
}

func install(ctx context.Context, c client.Client, crd *apiextensionsv1.CustomResourceDefinition) error {
	key := client.ObjectKeyFromObject(crd)
	live := &apiextensionsv1.CustomResourceDefinition{}
	err := c.Get(ctx, key, live)
	switch {
	case apierrors.IsNotFound(err):
		err = c.Create(ctx, crd)
	case err != nil:
	case live.Annotations[digestAnnotation] != crd.Annotations[digestAnnotation]:
		crd.ResourceVersion = live.ResourceVersion
		err = c.Update(ctx, crd)
	default:
		live.DeepCopyInto(crd)
	}
	if err != nil {
		return err
	}
	written := crd.ResourceVersion
	return wait.PollUntilContextCancel(ctx, 50*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		if isEstablished(crd) {
			return true, nil
		}
		// Reading from the API server's cache spares it the decoding, which would hold up what is awaited.
		err := c.Get(ctx, key, crd, &client.GetOptions{Raw: &metav1.GetOptions{ResourceVersion: written}})
		return err == nil && isEstablished(crd), err
	})
}

func isEstablished(crd *apiextensionsv1.CustomResourceDefinition) bool {
	return apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established)
}

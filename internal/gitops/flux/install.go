package flux

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/internal/gitops"
)

const (
	componentLabel = "app.kubernetes.io/component"
	applier        = "kustomize-controller"
)

// Running returns the namespace of the cluster's Flux, or "" if it has none.
func Running(ctx context.Context, c client.Reader) (string, error) {
	var deployments appsv1.DeploymentList
	err := c.List(ctx, &deployments)
	for i := range deployments.Items {
		if d := &deployments.Items[i]; isApplier(d) {
			return d.Namespace, nil
		}
	}
	return "", err
}

// Flux's own manifests have the label, and its Helm chart the name.
func isApplier(deployment client.Object) bool {
	return deployment.GetName() == applier || deployment.GetLabels()[componentLabel] == applier
}

// Apply writes manifests in Flux's name, so that it can later take away what git no longer has. The Deployment
// by which Running knows Flux comes last, so an interrupted install is not taken for a whole one.
func Apply(ctx context.Context, c client.Client, manifests []byte, applied func()) error {
	var objects, last []*unstructured.Unstructured
	for decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(manifests)); ; {
		object := &unstructured.Unstructured{}
		if err := decoder.Decode(&object.Object); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return fmt.Errorf("read Flux's manifests: %w", err)
		}
		if object.GetKind() == "Deployment" && isApplier(object) {
			last = append(last, object)
		} else if len(object.Object) > 0 {
			objects = append(objects, object)
		}
	}
	for _, object := range append(objects, last...) {
		if err := c.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), client.FieldOwner(gitops.FluxManager), client.ForceOwnership); err != nil {
			return fmt.Errorf("apply the %s %s: %w", object.GetKind(), object.GetName(), err)
		}
		applied()
	}
	return nil
}

// Deployments lists Flux's controllers in its namespace.
func Deployments(ctx context.Context, c client.Reader, namespace string) ([]appsv1.Deployment, error) {
	var deployments appsv1.DeploymentList
	err := c.List(ctx, &deployments, client.InNamespace(namespace), client.MatchingLabels{"app.kubernetes.io/part-of": "flux"})
	return deployments.Items, err
}

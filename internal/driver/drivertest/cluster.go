// Package drivertest holds the conformance suite that every driver passes, and
// a fake driver for testing what stands above drivers.
package drivertest

import (
	"crypto/rand"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/spec"
)

// NewCluster returns a defaulted local Cluster with a new random ID.
func NewCluster(name string) *v1alpha1.Cluster {
	cluster := &v1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{
		Name:        name,
		Annotations: map[string]string{v1alpha1.IDAnnotation: strings.ToLower(rand.Text()[:10])},
	}}
	spec.Default(cluster)
	return cluster
}

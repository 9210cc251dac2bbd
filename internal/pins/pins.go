// Package pins ties each Kubernetes version that a spec names to an exact patch
// and bundle, so that "1.34" stays what it was until the user asks for more.
package pins

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/kubeversion"
)

// Pin is what one version in a spec stands for.
type Pin struct {
	Version kubeversion.Version `json:"version"`
	// Bundle is the bundle's ID. It is empty until one has been built.
	Bundle string `json:"bundle,omitempty"`
}

// Pins maps versions, as the spec writes them, to what they stand for.
type Pins map[string]Pin

// Of reads a Cluster's pins. A Cluster that was never applied has none.
func Of(cluster *v1alpha1.Cluster) (Pins, error) {
	pins := Pins{}
	text := cluster.Annotations[v1alpha1.PinsAnnotation]
	if text == "" {
		return pins, nil
	}
	if err := json.Unmarshal([]byte(text), &pins); err != nil {
		return nil, fmt.Errorf("the annotation %s is damaged: %w", v1alpha1.PinsAnnotation, err)
	}
	return pins, nil
}

// StoreIn records the pins on a Cluster.
func (p Pins) StoreIn(cluster *v1alpha1.Cluster) {
	text, _ := json.Marshal(p) // Strings and versions always encode.
	metav1.SetMetaDataAnnotation(&cluster.ObjectMeta, v1alpha1.PinsAnnotation, string(text))
}

// Get returns the pin of a version as the spec writes it.
func (p Pins) Get(version string) (Pin, error) {
	pin, ok := p[version]
	if !ok {
		return Pin{}, fmt.Errorf("version %s has not been resolved to a bundle yet", version)
	}
	return pin, nil
}

// Unbuilt lists the versions that have no bundle yet, oldest first.
func (p Pins) Unbuilt() []kubeversion.Version {
	var versions []kubeversion.Version
	for _, pin := range p {
		if pin.Bundle == "" {
			versions = append(versions, pin.Version)
		}
	}
	slices.SortFunc(versions, kubeversion.Version.Compare)
	return slices.Compact(versions)
}

// Fill gives each pin without a bundle the one that find returns.
func (p Pins) Fill(find func(kubeversion.Version) (bundleID string, err error)) error {
	for _, key := range slices.Sorted(maps.Keys(p)) {
		pin := p[key]
		if pin.Bundle != "" {
			continue
		}
		id, err := find(pin.Version)
		if err != nil {
			return err
		}
		p[key] = Pin{Version: pin.Version, Bundle: id}
	}
	return nil
}

// Within reports whether other has every one of these pins, with its bundle.
func (p Pins) Within(other Pins) bool {
	for key, pin := range p {
		if pin.Bundle == "" || other[key] != pin {
			return false
		}
	}
	return true
}

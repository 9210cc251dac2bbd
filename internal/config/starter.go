package config

import (
	"bytes"
	"embed"
	"fmt"
	"strings"

	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/kubeversion"
	"slipway.dev/slipway/internal/spec"
)

// Starters are kept as text for the sake of their comments.
//
//go:embed starters/*.yaml
var starters embed.FS

// Starter returns a commented, valid file for a provider; "" means local.
func Starter(name string, provider v1alpha1.ProviderName) ([]byte, error) {
	if provider == "" {
		provider = v1alpha1.ProviderLocal
	}
	if _, err := FromFlags(Options{Name: name}); err != nil {
		return nil, err
	}
	file := string(provider)
	if provider == v1alpha1.ProviderDocker {
		file = string(v1alpha1.ProviderLocal) // They differ only in name.
	}
	text, err := starters.ReadFile("starters/" + file + ".yaml")
	if err != nil {
		return nil, fmt.Errorf("there is no provider %q; choose one of %s", provider, strings.Join(spec.ProviderNames(), ", "))
	}
	scalar, err := yaml.Marshal(name) // Quotes a name such as 123 or no.
	if err != nil {
		return nil, err
	}
	return []byte(strings.NewReplacer(
		"$NAME", string(bytes.TrimSpace(scalar)),
		"$VERSION", kubeversion.Default().MinorOnly().String(),
		"$PROVIDER", string(provider),
	).Replace(string(text))), nil
}

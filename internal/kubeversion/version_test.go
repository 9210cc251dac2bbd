package kubeversion_test

import (
	"strings"
	"testing"

	"slipway.dev/slipway/internal/kubeversion"
)

func TestResolve(t *testing.T) {
	known := kubeversion.Known(kubeversion.Version{Minor: 33, Patch: 8}, kubeversion.Default())
	for text, want := range map[string]string{
		"1.34":     "1.34.3",
		"v1.34.0":  "1.34.0",
		"1.34.1":   "1.34.0",
		"1.34.99":  "1.34.3",
		"1.33":     "1.33.8",
		"1.33.6":   "1.33.8",
		"1.30":     "no bundle for Kubernetes 1.30; the known versions are 1.31.4, 1.32.3, 1.33.4, 1.33.8, 1.34.0, 1.34.3",
		"1.3":      "no bundle for Kubernetes 1.3;",
		"1.034":    "is not a Kubernetes version",
		"2.0":      "is not a Kubernetes version",
		"1.34.3.1": "is not a Kubernetes version",
		"latest":   "is not a Kubernetes version",
	} {
		version, err := kubeversion.Parse(text)
		if err == nil {
			version, err = known.Resolve(version)
		}
		if err == nil && version.String() != want || err != nil && (strings.HasPrefix(want, "1.") || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s: got %v, %v; want %s", text, version, err, want)
		}
	}
}

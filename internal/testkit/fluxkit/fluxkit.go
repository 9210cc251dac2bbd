// Package fluxkit builds Flux's source and kustomize controllers from their Go modules, for where their images cannot be pulled.
package fluxkit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"slipway.dev/slipway/internal/bundle"
	"slipway.dev/slipway/internal/gitops/flux"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/scratch"
)

const dirVar = "SLIPWAY_TEST_FLUX"

// Build brings the controllers in bin/flux up to date, and fetches the flux program into the cache. It may need the network.
func Build() error {
	root, err := testkit.ModuleRoot()
	if err != nil {
		return err
	}
	dir := filepath.Join(root, "bin", "flux")
	if _, err := testkit.Go(filepath.Join(root, "hack", "flux"), []string{"GOGC=400"}, "build", "-ldflags=-s -w", "-o", dir+"/", "tool"); err != nil {
		return fmt.Errorf("build Flux's controllers: %w", err)
	}
	_, err = Program()
	return errors.Join(err, os.Setenv(dirVar, dir))
}

// Program returns the flux program that Slipway would use.
func Program() (string, error) {
	cache, err := bundle.DefaultCacheDir()
	if err != nil {
		return "", err
	}
	return bundle.Open(cache, bundle.OptionsFromEnv()).Tool(context.Background(), "flux", flux.Version)
}

// Binary returns the path of a controller that Build has built.
func Binary(component string) string { return filepath.Join(os.Getenv(dirVar), component) }

// Images returns the controllers' images, under the names that Flux's manifests ask for.
func Images() (map[string]v1.Image, error) {
	program, err := Program()
	if err != nil {
		return nil, err
	}
	manifests, err := exec.Command(program, "install", "--export").Output()
	if err != nil {
		return nil, err
	}
	images := map[string]v1.Image{}
	for _, component := range []string{"source-controller", "kustomize-controller"} {
		match := regexp.MustCompile(`image: (\S+/` + component + `:\S+)`).FindSubmatch(manifests)
		if match == nil {
			return nil, fmt.Errorf("the manifests name no image of %s", component)
		}
		if images[string(match[1])], err = image(component); err != nil {
			return nil, err
		}
	}
	return images, nil
}

func image(component string) (v1.Image, error) {
	const authorities = "etc/ssl/certs/ca-certificates.crt"
	program, err := os.ReadFile(Binary(component))
	if err != nil {
		return nil, err
	}
	trusted, err := os.ReadFile("/" + authorities)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return scratch.Image(v1.Config{User: "65534:65534", Entrypoint: []string{"/" + component}}, map[string][]byte{component: program, authorities: trusted})
}

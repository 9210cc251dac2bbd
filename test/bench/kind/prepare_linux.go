package kind

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"slipway.dev/slipway/internal/bundle"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/test/lab/template"
)

// Parts is what Prepare has made, as paths.
type Parts struct {
	// Programs holds kind and the shield.
	Programs string `json:"programs"`
	// Docker is Docker's client, which kind runs.
	Docker string `json:"docker"`
	// Module is kind's source.
	Module string `json:"module"`
	// Root is a node's file system.
	Root string `json:"root"`
}

// Prepare builds kind into a checkout's bin/kind, and a node for a bundle's Kubernetes into the lab's cache. It may need the network.
func Prepare(checkout, cache string, b *bundle.Bundle) (p Parts, err error) {
	p.Programs = filepath.Join(checkout, "bin", "kind")
	pinned := filepath.Join(checkout, "hack", "kind")
	if _, err := testkit.Go(pinned, nil, "build", "-o", p.Programs+"/", "tool"); err != nil {
		return p, err
	}
	if _, err := testkit.Go(checkout, nil, "build", "-o", p.Programs+"/", "./test/bench/kind/shield"); err != nil {
		return p, err
	}
	if p.Module, err = testkit.Go(pinned, nil, "list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/kind"); err != nil {
		return p, err
	}
	if p.Docker, err = fetchDocker(cache); err != nil {
		return p, err
	}
	p.Root, err = buildRoot(cache, p.Module, b)
	return p, err
}

// fetchDocker unpacks the client that goes with the tests' engine.
func fetchDocker(cache string) (string, error) {
	dir := filepath.Join(cache, "docker-cli")
	return filepath.Join(dir, "docker"), template.Publish(dir, func(draft string) error {
		work := filepath.Join(draft, "work")
		if err := os.Mkdir(work, 0o755); err != nil {
			return err
		}
		root := filepath.Join(work, "root")
		if _, err := bundle.ExtractPackages(context.Background(), bundle.OptionsFromEnv(), []string{"docker-cli"}, root, work); err != nil {
			return fmt.Errorf("fetch Docker's client: %w", err)
		}
		return errors.Join(os.Rename(filepath.Join(root, "usr/bin/docker"), filepath.Join(draft, "docker")), os.RemoveAll(work))
	})
}

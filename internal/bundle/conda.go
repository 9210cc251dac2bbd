package bundle

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"slipway.dev/slipway/internal/kubeversion"
)

var errNotInChannel = errors.New("the conda channel lacks this version")

func usesConda(o Options) bool {
	_, err := exec.LookPath("micromamba")
	return err == nil && o.CondaChannel != noCondaChannel
}

// condaEnvironment is an environment file. The channel goes in one because its
// address may hold credentials, which an argument would show to every user.
type condaEnvironment struct {
	Channels     []string `json:"channels"`
	Dependencies []string `json:"dependencies"`
}

// fetchFromConda puts Kubernetes' binaries in dir.
func fetchFromConda(ctx context.Context, o Options, v kubeversion.Version, dir, scratch string) error {
	var packages []string
	for _, part := range []string{"server", "node", "client"} {
		packages = append(packages, fmt.Sprintf("kubernetes-%s==%s", part, v))
	}
	return fetchPrograms(ctx, o, packages, allBinaries(), dir, scratch)
}

// fetchPrograms puts some packages' programs in dir. micromamba gets an empty package
// cache under scratch, so it verifies every byte that it installs, and no file
// of Slipway's is shared with the user's own environments.
func fetchPrograms(ctx context.Context, o Options, packages, programs []string, dir, scratch string) error {
	environment := condaEnvironment{Channels: []string{cmp.Or(o.CondaChannel, defaultCondaChannel)}, Dependencies: packages}
	data, err := json.Marshal(environment)
	if err != nil {
		return err
	}
	file, prefix := filepath.Join(scratch, "environment.yml"), filepath.Join(scratch, "env")
	if err := errors.Join(os.MkdirAll(scratch, 0o700), os.WriteFile(file, data, 0o600)); err != nil {
		return err
	}

	micromamba := func(args ...string) error {
		return command{
			args: slices.Concat([]string{"micromamba"}, args, []string{"--yes", "--root-prefix", scratch, "--prefix", prefix}),
			env:  []string{"CONDA_PKGS_DIRS=" + filepath.Join(scratch, "packages")},
		}.run(ctx, o)
	}
	err = micromamba("create", "--override-channels", "--no-deps", "--file", file)
	if failed, ok := errors.AsType[*commandError](err); ok {
		if strings.Contains(failed.output, "Could not solve for environment specs") {
			return errNotInChannel
		}
		return fetchFailed("%w\ncheck the network, the proxy variables and %s, or set that to %q for the release downloads",
			err, condaChannelVar, noCondaChannel)
	}
	if err != nil {
		return err
	}

	for _, name := range programs {
		if err := copyProgram(ctx, filepath.Join(prefix, "bin", name), filepath.Join(dir, name)); err != nil {
			return fmt.Errorf("take %s from the conda packages: %w", name, err)
		}
	}
	// This only takes the environment off the user's list of them, so it may fail.
	_ = micromamba("env", "remove")
	return os.RemoveAll(scratch)
}

func copyProgram(ctx context.Context, from, to string) error {
	f, err := os.Open(from)
	if err != nil {
		return err
	}
	defer f.Close()
	_, err = writeFile(ctx, to, 0o755, f)
	return err
}

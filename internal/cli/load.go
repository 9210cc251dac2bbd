package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"slipway.dev/slipway/internal/workflow"
)

func (a *app) loadImageCommand() *cobra.Command {
	var cluster string
	command := &cobra.Command{
		Use:   "image FILE.tar... --cluster NAME",
		Short: "Load image archives into every node of a cluster",
		Long: `Load image archives into every node of a cluster. An archive comes from
"docker save" or is in OCI layout; - reads one from standard input.

Machines that are made later do not have the images.`,
		Example: "  docker save app:1.0 | slipway load image - --cluster demo",
		Args:    cobra.MinimumNArgs(1),
		RunE: a.run(func(ctx context.Context, runner *workflow.Runner, paths []string) error {
			name, err := chooseCluster(ctx, runner, cluster)
			if err != nil {
				return err
			}
			for _, path := range paths {
				archive, err := a.openArchive(path)
				if err != nil {
					return err
				}
				nodes, err := runner.LoadImage(ctx, name, archive)
				archive.Close()
				if err != nil {
					return err
				}
				fmt.Fprintf(a.Out, "Loaded %s into %s.\n", path, count(nodes, "node"))
			}
			return nil
		}),
	}
	addClusterFlag(command, &cluster)
	return command
}

// openArchive returns a file that every node can read from its start, which a pipe is not.
func (a *app) openArchive(path string) (*os.File, error) {
	source := a.In
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, usagef("%w; an image is given as an archive, such as `docker save IMAGE -o FILE.tar` writes", err)
		}
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return file, nil
		}
		defer file.Close()
		source = file
	}
	spool, err := os.CreateTemp("", "image-*.tar")
	if err != nil {
		return nil, err
	}
	_, err = io.Copy(spool, source)
	if err := errors.Join(err, os.Remove(spool.Name())); err != nil {
		spool.Close()
		return nil, err
	}
	return spool, nil
}

package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"slipway.dev/slipway/internal/bundle"
	"slipway.dev/slipway/internal/kubeversion"
	"slipway.dev/slipway/internal/workflow"
)

func (a *app) bundleCommand() *cobra.Command {
	return group("bundle", "Manage the cached bundles that nodes boot from",
		a.bundleBuildCommand(), a.bundleListCommand(), a.bundleVerifyCommand(), a.bundleRemoveCommand(),
		a.bundleExportCommand(), a.bundleImportCommand(), a.bundlePushCommand())
}

// exactVersion resolves a minor to its newest known patch, and takes a patch as it is.
func exactVersion(runner *workflow.Runner, text string) (kubeversion.Version, error) {
	if text == "" {
		return kubeversion.Default(), nil
	}
	version, err := kubeversion.Parse(text)
	if err == nil && (!version.Exact() || !version.Supported()) {
		version, err = runner.Site.Bundles.Versions().Resolve(version)
	}
	if err != nil {
		return version, usageError{err}
	}
	return version, nil
}

func (a *app) bundleBuildCommand() *cobra.Command {
	var (
		text    string
		refresh bool
	)
	command := &cobra.Command{
		Use:   "build",
		Short: "Build a version's bundle, unless it is cached",
		Args:  cobra.NoArgs,
		RunE: a.run(func(ctx context.Context, runner *workflow.Runner, _ []string) error {
			version, err := exactVersion(runner, text)
			if err != nil {
				return err
			}
			var built *bundle.Bundle
			if refresh {
				runner.Display.Begin("Building the bundle for Kubernetes " + version.String())
				built, err = runner.Site.Bundles.Build(ctx, version, runner.Display.Detail)
				runner.Display.End(err)
			} else {
				built, err = runner.Bundle(ctx, version)
			}
			if err == nil {
				fmt.Fprintf(a.Out, "Bundle %s for Kubernetes %s is ready.\n", built.ID, built.KubernetesVersion)
			}
			return err
		}),
	}
	addVersionFlag(command, &text, "a minor, or any exact patch (default "+kubeversion.Default().String()+")")
	command.Flags().BoolVar(&refresh, "refresh", false, "build it again, to pick up Debian's fixes")
	return command
}

func (a *app) bundleListCommand() *cobra.Command {
	var output format
	command := &cobra.Command{
		Use:   "list",
		Short: "List the cached bundles",
		Args:  cobra.NoArgs,
		RunE: a.run(func(_ context.Context, runner *workflow.Runner, _ []string) error {
			bundles, err := runner.Site.Bundles.List()
			if output != "" {
				return errors.Join(output.print(a.Out, listOf(bundles)), err)
			}
			if len(bundles) == 0 {
				fmt.Fprintf(a.Err, "There are no bundles in %s. These versions are built when first needed: %s.\n", runner.Site.CacheDir, kubeversion.Known())
				return err
			}
			rows := [][]string{{"ID", "KUBERNETES", "ARCH", "SOURCE", "SIZE", "AGE"}}
			for _, b := range bundles {
				rows = append(rows, []string{b.ID, b.KubernetesVersion.String(), b.Arch, b.Source, fmt.Sprintf("%d MiB", b.Size>>20), age(b.Created)})
			}
			return errors.Join(printTable(a.Out, rows), err)
		}),
	}
	addOutputFlag(command, &output)
	return command
}

func (a *app) bundleVerifyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "verify",
		Short: "Check every file of every cached bundle against its checksum",
		Args:  cobra.NoArgs,
		RunE: a.run(func(ctx context.Context, runner *workflow.Runner, _ []string) error {
			bundles, err := runner.Site.Bundles.List()
			for _, b := range bundles {
				if damage := runner.Site.Bundles.Verify(ctx, b); damage != nil {
					err = errors.Join(err, damage)
					continue
				}
				fmt.Fprintf(a.Out, "Bundle %s for Kubernetes %s is whole.\n", b.ID, b.KubernetesVersion)
			}
			return err
		}),
	}
}

func (a *app) bundleRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "remove ID",
		Short: "Remove a bundle from the cache; clusters keep their own copy",
		Args:  cobra.ExactArgs(1),
		RunE: a.run(func(_ context.Context, runner *workflow.Runner, args []string) error {
			err := runner.Site.Bundles.Remove(args[0])
			if err == nil {
				fmt.Fprintf(a.Out, "Removed the bundle %s.\n", args[0])
			}
			return err
		}),
	}
}

func (a *app) bundleExportCommand() *cobra.Command {
	var text, path string
	command := &cobra.Command{
		Use:     "export FILE",
		Short:   "Write a version's bundle to a file, for a site with no network",
		Example: "  slipway bundle export bundle.tar --kubernetes-version 1.34",
		Args:    cobra.MaximumNArgs(1),
		RunE: a.run(func(ctx context.Context, runner *workflow.Runner, args []string) error {
			if (len(args) == 1) == (path != "") {
				return usagef("name the file to write, once")
			}
			if len(args) == 1 {
				path = args[0]
			}
			version, err := exactVersion(runner, text)
			if err != nil {
				return err
			}
			found, err := runner.Bundle(ctx, version)
			if err != nil {
				return err
			}
			err = a.writeArchive(path, func(w io.Writer) error { return runner.Site.Bundles.Export(ctx, found, w) })
			if err == nil && path != "-" {
				fmt.Fprintf(a.Out, "Wrote the bundle %s for Kubernetes %s to %s.\n", found.ID, found.KubernetesVersion, path)
			}
			return err
		}),
	}
	addVersionFlag(command, &text, "the bundle's version (default "+kubeversion.Default().String()+")")
	command.Flags().StringVarP(&path, "output", "o", "", "the file to write, in place of the argument; - is standard output")
	return command
}

// writeArchive makes a file appear whole or not at all. The path - is standard output.
func (a *app) writeArchive(path string, write func(io.Writer) error) error {
	if path == "-" {
		return write(a.Out)
	}
	// The rename would put a file in the place of a device or a link, such as /dev/null or /dev/stdout.
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return usagef("%s is not a regular file; name one, or give - for standard output", path)
	}
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o644))
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }() // After the rename there is nothing to clean.
	if err := write(file); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

func (a *app) bundleImportCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "import FILE",
		Short: "Verify an exported bundle and add it to the cache; - is standard input",
		Args:  cobra.ExactArgs(1),
		RunE: a.run(func(ctx context.Context, runner *workflow.Runner, args []string) error {
			source := a.In
			if args[0] != "-" {
				file, err := os.Open(args[0])
				if err != nil {
					return usageError{err}
				}
				defer file.Close()
				source = file
			}
			runner.Display.Begin("Importing " + args[0])
			imported, err := runner.Site.Bundles.Import(ctx, source, runner.Display.Detail)
			runner.Display.End(err)
			if err == nil {
				fmt.Fprintf(a.Out, "Imported the bundle %s for Kubernetes %s.\n", imported.ID, imported.KubernetesVersion)
			}
			return err
		}),
	}
}

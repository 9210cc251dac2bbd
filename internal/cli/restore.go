package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"slipway.dev/slipway/internal/backup"
	"slipway.dev/slipway/internal/config"
	"slipway.dev/slipway/internal/workflow"
)

func (a *app) restoreCommand() *cobra.Command {
	var (
		from     string
		keyFiles []string
		yes      bool
	)
	command := &cobra.Command{
		Use:   "restore (FILE | cluster [NAME] --from FILE)",
		Short: "Make a cluster again from a backup, on new machines",
		Long: `Make a cluster again from a backup, on new machines, with its objects, CAs and
endpoint: old kubeconfigs and tokens still work. Any machines that it has are
deleted first, with their volumes. If this is interrupted, run it again.

A passphrase is read from ` + passphraseVariable + `.`,
		Example: `  slipway restore demo.backup
  slipway restore demo.backup --identity key.txt --yes`,
		RunE: a.run(func(ctx context.Context, runner *workflow.Runner, args []string) error {
			if args = withoutNoun(args); from == "" && len(args) > 0 {
				from, args = args[len(args)-1], args[:len(args)-1]
			}
			if from == "" || len(args) > 1 {
				return usagef("give one backup: `slipway restore FILE`")
			}
			file, err := openBackup(from, keyFiles)
			if err != nil {
				return err
			}
			defer file.Close()
			name := file.Cluster.Name
			if len(args) > 0 && args[0] != name {
				return usagef("%s is a backup of %q, not of %q, and a restore keeps the name", from, name, args[0])
			}
			taken := file.Taken.Local().Format(time.DateTime + " MST")
			secrets, _ := config.FillSecrets(&config.Result{}, file.Cluster, os.Getenv) // Only a newer login at the provider matters.
			lost, err := runner.Given(workflow.Wanted{Cluster: file.Cluster, Secrets: secrets}).Restore(ctx, file, func(machines []string) error {
				return a.confirm(ctx, yes, fmt.Sprintf("delete %s of %q (%s), with all their volumes, and put the cluster back to %s",
					count(len(machines), "machine"), name, strings.Join(machines, ", "), taken))
			})
			if err != nil {
				return withNextSteps(ctx, runner, name, err)
			}
			if len(lost) > 0 {
				fmt.Fprintf(a.Err, "warning: a backup holds no volume data, and the local volumes of these claims went with their machines:\n  %s\n"+
					"Their pods cannot start until the claims are deleted and made again.\n", strings.Join(lost, "\n  "))
			}
			fmt.Fprintf(a.Out, "Restored the cluster %q as of %s, after %s.\n", name, taken, runner.Display.Elapsed())
			return nil
		}),
	}
	command.Flags().StringVarP(&from, "from", "f", "", "the backup")
	command.Flags().StringArrayVar(&keyFiles, "identity", nil, "an age key file that opens the backup; may be repeated")
	addYesFlag(command, &yes)
	a.addSkipChecksFlag(command)
	a.addTimeoutFlag(command)
	return command
}

func openBackup(path string, keyFiles []string) (*backup.File, error) {
	identities, err := backup.Identities(keyFiles, os.Getenv(passphraseVariable))
	if err != nil {
		return nil, err
	}
	file, err := backup.Open(path, identities)
	if errors.Is(err, backup.ErrEncrypted) || errors.Is(err, backup.ErrWrongKey) {
		err = fmt.Errorf("%w; give its key file with --identity, or its passphrase in %s", err, passphraseVariable)
	}
	return file, err
}

package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"slipway.dev/slipway/internal/backup"
	"slipway.dev/slipway/internal/workflow"
)

const passphraseVariable = "SLIPWAY_BACKUP_PASSPHRASE"

func (a *app) backupCommand() *cobra.Command {
	var (
		cluster, output string
		publicKeys      []string
		byPassphrase    bool
	)
	command := &cobra.Command{
		Use:   "backup [cluster] NAME",
		Short: "Write a cluster's etcd snapshot, CAs and spec to one file",
		Long: `Write a cluster's etcd snapshot, CAs, spec and Secrets to one verified file, from
which ` + "`slipway restore`" + ` makes the cluster again. It holds no volume data.

Whoever can read the file owns the cluster. Encrypt it before it leaves this computer.`,
		Example: `  slipway backup cluster demo
  slipway backup cluster demo -o demo.backup --recipient age1...`,
		Args:              func(cmd *cobra.Command, args []string) error { return clusterNames(0, 1)(cmd, withoutNoun(args)) },
		ValidArgsFunction: completeClusters,
		RunE: a.run(func(ctx context.Context, runner *workflow.Runner, args []string) error {
			named, err := oneName(cluster, withoutNoun(args))
			if err != nil {
				return err
			}
			if output == "-" {
				return usagef("a backup is read back to verify it, so --output must name a file")
			}
			recipients, err := chooseRecipients(publicKeys, byPassphrase)
			if err != nil {
				return usageError{err}
			}
			name, err := chooseCluster(ctx, runner, named)
			if err != nil {
				return err
			}
			path := cmp.Or(output, workflow.BackupName(name, time.Now()))
			if err := runner.Backup(ctx, name, path, recipients); err != nil {
				return err
			}
			if len(recipients) == 0 {
				fmt.Fprintln(a.Err, "The file is not encrypted, and holds the cluster's keys and Secrets. It holds no volume data.")
			}
			fmt.Fprintf(a.Out, "Backed up the cluster %q to %s\n", name, path)
			return nil
		}),
	}
	addClusterFlag(command, &cluster)
	command.Flags().StringVarP(&output, "output", "o", "", "the file to write, which must not exist (default NAME-TIME.backup)")
	command.Flags().StringArrayVar(&publicKeys, "recipient", nil, "encrypt to this age public key; may be repeated")
	command.Flags().BoolVar(&byPassphrase, "encrypt", false, "encrypt with the passphrase in "+passphraseVariable)
	a.addTimeoutFlag(command)
	addIdleYesFlag(command)
	return command
}

func chooseRecipients(publicKeys []string, byPassphrase bool) ([]backup.Recipient, error) {
	passphrase := os.Getenv(passphraseVariable)
	switch {
	case !byPassphrase:
		return backup.Recipients(publicKeys, "")
	case len(publicKeys) > 0:
		return nil, errors.New("a backup is encrypted to --recipient keys or with --encrypt's passphrase, not both")
	case passphrase == "":
		return nil, fmt.Errorf("--encrypt needs a passphrase in %s; or give an age public key with --recipient", passphraseVariable)
	default:
		return backup.Recipients(nil, passphrase)
	}
}

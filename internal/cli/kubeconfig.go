package cli

import (
	"context"
	"net/url"
	"time"

	"github.com/spf13/cobra"

	"slipway.dev/slipway/internal/workflow"
)

func (a *app) getKubeconfigCommand() *cobra.Command {
	var (
		management bool
		wanted     workflow.Credential
	)
	command := &cobra.Command{
		Use:   "kubeconfig NAME",
		Short: "Print a cluster's administrator kubeconfig, or issue another",
		Long: `Print a cluster's administrator kubeconfig, or with --user issue one for somebody else.

A new user may do only what the cluster's RBAC grants the name or its groups.
Kubernetes cannot revoke a certificate, so keep its lifetime short.`,
		Example:           "  slipway get kubeconfig demo --user ci --group deployers --lifetime 2h",
		Args:              clusterNames(1, 1),
		ValidArgsFunction: completeClusters,
	}
	command.RunE = a.run(func(ctx context.Context, runner *workflow.Runner, args []string) (err error) {
		var data []byte
		switch server, _ := url.Parse(wanted.Server); {
		case wanted.User == "" && (len(wanted.Groups) > 0 || command.Flags().Changed("lifetime")):
			return usagef("--group and --lifetime need --user")
		case wanted.Lifetime <= 0:
			return usagef("--lifetime must be above zero, such as 8h")
		case wanted.Server != "" && (server == nil || server.Scheme != "https" || server.Host == ""):
			return usagef("--server must be a URL such as https://api.example.com:6443")
		case management:
			data, err = runner.ManagementKubeconfig(ctx, args[0])
		case wanted.User != "" || wanted.Server != "":
			data, err = runner.IssueKubeconfig(ctx, args[0], wanted)
		default:
			data, err = runner.Kubeconfig(ctx, args[0])
		}
		if err == nil {
			_, err = a.Out.Write(data)
		}
		return err
	})
	flags := command.Flags()
	flags.BoolVar(&management, "management", false, "print that of its management plane; an embedded one's is valid while that runs")
	flags.StringVar(&wanted.User, "user", "", "issue a new certificate for this user")
	flags.StringArrayVar(&wanted.Groups, "group", nil, "a group of that user; may be repeated")
	flags.DurationVar(&wanted.Lifetime, "lifetime", 24*time.Hour, "how long that certificate lasts")
	flags.StringVar(&wanted.Server, "server", "", "the API's URL, for a kubeconfig that is used elsewhere")
	command.MarkFlagsMutuallyExclusive("management", "user")
	command.MarkFlagsMutuallyExclusive("management", "server")
	return command
}

// Package cli is the command line: flags in, text out. It decides nothing.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"golang.org/x/term"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"slipway.dev/slipway/internal/progress"
	"slipway.dev/slipway/internal/site"
	"slipway.dev/slipway/internal/workflow"
)

// Streams are a command's standard streams. Results go to Out, and all else to Err.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// app is what every command shares.
type app struct {
	Streams

	adapt      []func(*workflow.Runner)
	scope      workflow.Scope
	verbose    bool
	timeout    time.Duration
	skipChecks []string
	tracePath  string
	// ran is set once the arguments have been accepted; an error before that is bad usage.
	ran bool
}

// Main runs a command line and returns its exit status. Each of adapt may change the Runner before it is used.
func Main(args []string, streams Streams, adapt ...func(*workflow.Runner)) int {
	// The libraries' own logs belong to the manager's file, not to the user's screen.
	klog.SetLogger(logr.Discard())
	ctrllog.SetLogger(logr.Discard())

	ctx, interrupt := context.WithCancelCause(context.Background())
	defer interrupt(nil)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		select {
		case <-signals:
		case <-ctx.Done():
		}
		signal.Stop(signals) // A second one kills at once, which is safe too.
		interrupt(errInterrupted)
	}()

	a := &app{Streams: streams, adapt: adapt}
	root := a.rootCommand()
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	if err != nil && !a.ran {
		err = usagef("%w\nSee `%s --help`.", err, command.CommandPath())
	}
	if err != nil && ctx.Err() != nil && !errors.Is(err, errInterrupted) {
		err = errors.Join(errInterrupted, err)
	}
	return a.report(err)
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "slipway",
		Short: "Create Kubernetes clusters from one YAML document, and keep them so",
		Example: `  slipway create cluster demo --workers 2
  slipway plan -f cluster.yaml
  slipway delete cluster demo`,
		Version:       buildInfo().Version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(a.In)
	root.SetOut(a.Out)
	root.SetErr(a.Err)
	root.PersistentFlags().BoolVarP(&a.verbose, "verbose", "v", false, "show the controllers' log as well")

	section := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, command := range commands {
			command.GroupID = title
		}
		root.AddCommand(commands...)
	}
	scoped := a.scoped
	section("Clusters",
		group("create", "Create a cluster", scoped(a.createCommand())),
		scoped(a.planCommand("plan")),
		scoped(a.applyCommand("apply")),
		group("scale", "Change a cluster's number of machines", scoped(a.scaleCommand())),
		group("upgrade", "Change a cluster, or upgrade a management cluster's manager",
			scoped(a.applyCommand("cluster")), scoped(a.componentsCommand(false)),
			group("plan", "Preview an upgrade", scoped(a.planCommand("cluster")), scoped(a.componentsCommand(true)))),
		group("stop", "Power a cluster off", scoped(a.stopCommand())),
		group("start", "Power a cluster on", scoped(a.startCommand())),
		a.serveCommand(),
		group("prepare", "Prepare a host of virtual clusters", scoped(a.prepareHostCommand())),
		scoped(a.moveCommand()),
		scoped(a.backupCommand()),
		scoped(a.restoreCommand()),
		group("renew", "Renew a cluster's certificates", scoped(a.renewCommand())),
		group("delete", "Delete clusters", scoped(a.deleteCommand())),
	)
	section("Using a cluster",
		group("get", "List clusters or machines, or print a kubeconfig",
			scoped(a.getClustersCommand()), scoped(a.getMachinesCommand()), scoped(a.getKubeconfigCommand())),
		group("describe", "Show a cluster's machines and conditions", scoped(a.describeCommand())),
		scoped(a.kubectlCommand()),
		scoped(a.execCommand()),
		group("load", "Load an image into a cluster's nodes", scoped(a.loadImageCommand())),
	)
	section("Files and bundles",
		a.validateCommand(),
		a.convertCommand(),
		group("generate", "Write a starter file or a support bundle", a.generateConfigCommand(), scoped(a.supportBundleCommand())),
		a.bundleCommand(),
	)
	root.AddCommand(a.versionCommand())
	a.addTraceFlags(root)
	return root
}

// group returns a verb whose objects are its subcommands.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	command := &cobra.Command{
		Use:   name,
		Short: short,
		// Without this, cobra answers a wrong object with help and success.
		RunE: func(cmd *cobra.Command, args []string) error {
			var objects []string
			for _, sub := range cmd.Commands() {
				objects = append(objects, sub.Name())
			}
			if len(args) == 0 {
				return fmt.Errorf("`%s` must be followed by one of: %s", cmd.CommandPath(), strings.Join(objects, ", "))
			}
			return fmt.Errorf("`%s` takes %s, and not %q", cmd.CommandPath(), strings.Join(objects, " or "), args[0])
		},
	}
	command.AddCommand(commands...)
	return command
}

// run adapts a command's body, giving it a runner and the time that --timeout allows.
func (a *app) run(body func(ctx context.Context, runner *workflow.Runner, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		a.ran = true
		ctx, cancel := context.WithCancel(cmd.Context())
		defer cancel()
		if cmd.Flags().Lookup(timeoutFlag) != nil && a.timeout > 0 {
			ctx, cancel = context.WithTimeoutCause(ctx, a.timeout, &timeoutError{after: a.timeout})
			defer cancel()
		}
		here, err := site.FromEnv()
		if err != nil {
			return err
		}
		if err := a.checkScope(); err != nil {
			return err
		}
		runner := &workflow.Runner{Site: here, Display: a.display(ctx), Scope: a.scope, SkipChecks: a.skipChecks}
		defer here.VMs.Close()
		for _, adapt := range a.adapt {
			adapt(runner)
		}
		if a.verbose {
			runner.ManagerLog = a.Err
		}
		return a.traced(ctx, cmd.CommandPath(), runner.Display, func() error { return body(ctx, runner, args) })
	}
}

func (a *app) display(ctx context.Context) *progress.Display {
	fd, ok := terminalOf(a.Err)
	if !ok || a.verbose || os.Getenv("TERM") == "dumb" {
		return progress.Plain(a.Err)
	}
	return progress.Live(ctx, a.Err, func() (int, int) {
		if width, height, err := term.GetSize(fd); err == nil && width > 0 {
			return width, height
		}
		return 80, 24
	})
}

func terminalOf(stream any) (fd int, ok bool) {
	file, isFile := stream.(*os.File)
	if !isFile {
		return 0, false
	}
	fd = int(file.Fd())
	return fd, term.IsTerminal(fd)
}

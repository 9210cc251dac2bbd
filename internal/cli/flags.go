package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"slipway.dev/slipway/internal/kubeversion"
	"slipway.dev/slipway/internal/spec"
)

func addVersionFlag(command *cobra.Command, version *string, usage string) {
	command.Flags().StringVar(version, "kubernetes-version", "", usage)
	completeFlag(command, "kubernetes-version",
		cobra.FixedCompletions(strings.Split(kubeversion.Known().String(), ", "), cobra.ShellCompDirectiveNoFileComp))
}

const timeoutFlag = "timeout"

func (a *app) addTimeoutFlag(command *cobra.Command) {
	command.Flags().DurationVar(&a.timeout, timeoutFlag, time.Hour, "stop waiting after this long, which loses nothing; 0 waits for ever")
}

func (a *app) addSkipChecksFlag(command *cobra.Command) {
	command.Flags().StringSliceVar(&a.skipChecks, "skip-checks", nil, "go on despite these preflight checks, by the names that their findings show")
}

func requireFlag(command *cobra.Command, flag string) { cobra.CheckErr(command.MarkFlagRequired(flag)) }

func completeFlag(command *cobra.Command, flag string, complete cobra.CompletionFunc) {
	cobra.CheckErr(command.RegisterFlagCompletionFunc(flag, complete))
}

// optionalCount is a count flag that tells zero from absent.
type optionalCount struct{ value *int32 }

func (c *optionalCount) Type() string { return "int" }

func (c *optionalCount) String() string {
	if c.value == nil {
		return ""
	}
	return strconv.Itoa(int(*c.value))
}

func (c *optionalCount) Set(text string) error {
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil || n < 0 {
		return errors.New("it must be a whole number, 0 or more")
	}
	c.value = new(int32(n))
	return nil
}

// providerFlag is a provider's name.
type providerFlag string

func (p *providerFlag) add(command *cobra.Command, shorthand, usage string) {
	command.Flags().VarP(p, "provider", shorthand, usage)
	completeFlag(command, "provider", cobra.FixedCompletions(spec.ProviderNames(), cobra.ShellCompDirectiveNoFileComp))
}

func (p *providerFlag) Type() string   { return "name" }
func (p *providerFlag) String() string { return string(*p) }

func (p *providerFlag) Set(name string) error {
	if !slices.Contains(spec.ProviderNames(), name) {
		return fmt.Errorf("it must be one of %s", strings.Join(spec.ProviderNames(), ", "))
	}
	*p = providerFlag(name)
	return nil
}

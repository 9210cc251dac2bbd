package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

func addYesFlag(command *cobra.Command, yes *bool) {
	command.Flags().BoolVarP(yes, "yes", "y", false, "do not ask before machines are replaced or deleted")
}

// addIdleYesFlag is for a command that asks nothing: scripts pass --yes to every command.
func addIdleYesFlag(command *cobra.Command) {
	addYesFlag(command, new(bool))
	cobra.CheckErr(command.Flags().MarkHidden("yes"))
}

// confirm asks on a terminal. Elsewhere there is nobody to ask, and --yes is required.
func (a *app) confirm(ctx context.Context, yes bool, action string) error {
	if yes {
		return nil
	}
	if _, ok := terminalOf(a.In); !ok {
		return usagef("this would %s, and there is no terminal to ask on; add --yes", action)
	}
	if answer := a.ask(ctx, fmt.Sprintf("This will %s. Go on? [y/N] ", action)); answer == "y" || answer == "yes" {
		return nil
	}
	return errors.New("cancelled; nothing was changed")
}

// ask returns a line from the terminal in lower case, or nothing if none comes.
func (a *app) ask(ctx context.Context, question string) string {
	fmt.Fprint(a.Err, question)
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(a.In).ReadString('\n') // The end of input is no answer.
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answers:
		return answer
	case <-ctx.Done():
		fmt.Fprintln(a.Err)
		return ""
	}
}

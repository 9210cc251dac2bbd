// Slipway creates, changes and deletes Kubernetes clusters from one YAML document.
package main

import (
	"fmt"
	"os"

	"slipway.dev/slipway/internal/cli"
	"slipway.dev/slipway/internal/role"
)

func main() {
	if play, args := role.Select(os.Args); play != nil {
		if err := play(args); err != nil {
			fmt.Fprintln(os.Stderr, "error:", err)
			os.Exit(1)
		}
		return
	}
	os.Exit(cli.Main(os.Args[1:], cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
}

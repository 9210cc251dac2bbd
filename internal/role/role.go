// Package role lets Slipway's one binary play the other programs that a cluster
// needs. A role is chosen by "slipway role NAME", or by a link of that name.
package role

import "path/filepath"

// Main runs a role with the arguments that follow its name.
type Main func(args []string) error

// Select returns the role that a command line asks for, and its arguments. It
// returns nil for an ordinary command.
func Select(argv []string) (Main, []string) {
	if main := byName(filepath.Base(argv[0])); main != nil {
		return main, argv[1:]
	}
	if len(argv) > 2 && argv[1] == "role" {
		return byName(argv[2]), argv[3:]
	}
	return nil, nil
}

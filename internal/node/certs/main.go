package certs

import (
	"encoding/json"
	"errors"
	"os"
)

// Role is the name under which Slipway's binary plays Main. A machine keeps the
// binary that it was made with, so the verbs and their JSON never change.
const Role = "certificates"

// The verbs of Main.
const (
	// List prints the machine's Set.
	List = "list"
	// Replace reads a Set, and puts it in place.
	Replace = "replace"
	// Restart, followed by a token, restarts what holds on to old certificates.
	Restart = "restart"
)

// Main carries out one verb on this machine.
func Main(args []string) error {
	switch {
	case len(args) == 1 && args[0] == List:
		found, err := list("/")
		if err != nil {
			return err
		}
		return json.NewEncoder(os.Stdout).Encode(found)
	case len(args) == 1 && args[0] == Replace:
		var renewed Set
		if err := json.NewDecoder(os.Stdin).Decode(&renewed); err != nil {
			return err
		}
		return replace(renewed)
	case len(args) == 2 && args[0] == Restart:
		return errors.Join(restartComponents("/", args[1]), restartKubelet())
	default:
		return errors.New("usage: slipway role " + Role + " (list | replace | restart TOKEN)")
	}
}

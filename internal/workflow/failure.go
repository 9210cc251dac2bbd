package workflow

import (
	"strings"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/inventory"
)

// FailedError is a cluster that will not become Ready by waiting. It has been left as it is.
type FailedError struct {
	Cluster, Cause string
	// Machine is the one that failed, if one did.
	Machine, Log string
}

func (e *FailedError) Error() string { return e.Cause + LogExcerpt(e.Machine, e.Log) }

func failure(cluster *v1alpha1.Cluster, machines inventory.Machines) error {
	err := &FailedError{Cluster: cluster.Name, Cause: readyMessage(cluster)}
	for _, m := range machines.InPhase(inventory.Failed) {
		if strings.HasPrefix(err.Cause, m.Name) {
			err.Machine, err.Log = m.Name, m.BootLog
		}
	}
	return err
}

// LogExcerpt sets off the end of a machine's log, to follow a message. It is empty for an empty log.
func LogExcerpt(machine, log string) string {
	if log = strings.TrimSpace(log); log == "" {
		return ""
	}
	return "\nThe end of " + machine + "'s log:\n  | " + strings.ReplaceAll(log, "\n", "\n  | ")
}

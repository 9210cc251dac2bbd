package boot

import (
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strconv"
	"strings"
)

// failure is why a bootstrap failed, with the log that explains it.
type failure struct {
	message string
	// log is a path below /var.
	log string
}

func (f *failure) Error() string { return f.message }

// With kubelet's back-off, the third restart comes about a minute after the first start.
const maxStaticPodRestarts = 3

// refusedFlag matches the last words of a program that no restart will help.
var refusedFlag = regexp.MustCompile(`(?m)^\S+ std\w+ F (Error: (unknown flag|invalid argument)|flag provided but not defined)`)

// crashingStaticPod looks through /var for a control-plane container that keeps
// exiting. Kubelet names each container's log by its restart count.
func crashingStaticPod(varFiles fs.FS) *failure {
	// The others fail when one before them does, so the first is the cause.
	for _, name := range []string{"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"} {
		logs, _ := fs.Glob(varFiles, fmt.Sprintf("log/pods/kube-system_%s-*/%s/*.log", name, name))
		for _, log := range logs {
			restarts, err := strconv.Atoi(strings.TrimSuffix(path.Base(log), ".log"))
			if err == nil && refusedFlag.MatchString(tail(varFiles, log)) {
				return &failure{message: name + " does not take its arguments", log: log}
			}
			if err != nil || restarts < maxStaticPodRestarts {
				continue
			}
			// The newest run may not have said anything yet.
			if ended := fmt.Sprintf("%s/%d.log", path.Dir(log), restarts-1); tail(varFiles, ended) != "" {
				log = ended
			}
			return &failure{message: fmt.Sprintf("%s keeps exiting, and has been restarted %d times", name, restarts), log: log}
		}
	}
	return nil
}

var commandName = regexp.MustCompile(`^\s*(kubeadm (?:init|join)|[\w./-]+)(?:\s|$)`)

// describeCommand names a bootstrap command without its arguments, which may be secret.
func describeCommand(index, count int, command string) string {
	description := fmt.Sprintf("command %d of %d", index+1, count)
	if match := commandName.FindStringSubmatch(command); match != nil {
		description += " (" + match[1] + ")"
	}
	return description
}

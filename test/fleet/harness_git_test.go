//go:build linux

package fleet

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/githost"
)

// gitDesk is a desk whose management cluster, hub, follows a repository.
type gitDesk struct {
	*desk
	git                                *githost.Host
	repository, branch, path, fluxHome string
}

func newGitDesk(t *testing.T, repository string) gitDesk {
	return gitDesk{desk: newFleet(t), git: githost.Start(t, "127.0.0.1"), repository: repository, branch: "main", path: "clusters/hub", fluxHome: "flux-system"}
}

func (g gitDesk) with(env ...string) gitDesk {
	g.desk = g.desk.with(env...)
	return g
}

// step runs a subtest that later ones build on.
func (g gitDesk) step(name string, test func(g gitDesk)) {
	g.t.Helper()
	if !g.t.Run(name, func(t *testing.T) {
		sub := g
		sub.desk = g.in(t)
		test(sub)
	}) {
		g.t.FailNow()
	}
}

func (g gitDesk) clone() *githost.Clone { return g.git.Clone(g.t, g.repository, g.branch) }

// fetch spares the test Flux's minute between fetches.
func (g gitDesk) fetch() {
	g.t.Helper()
	g.kubectl("hub", "annotate", "gitrepository", "--all", "-n", g.fluxHome, "--overwrite", fmt.Sprint("reconcile.fluxcd.io/requestedAt=", time.Now().UnixNano()))
}

func (g gitDesk) push(c *githost.Clone) string {
	g.t.Helper()
	commit := c.Push()
	g.fetch()
	return commit
}

// until runs a command until its output has every text.
func (g gitDesk) until(run func(...string) result, args []string, texts ...string) {
	g.t.Helper()
	testkit.Eventually(g.t, patience/3, func() error {
		output := run(args...).output
		for _, text := range texts {
			if !strings.Contains(output, text) {
				return fmt.Errorf("%q is missing from:\n%s%s", text, output, g.managerErrors())
			}
		}
		return nil
	})
}

func (g gitDesk) described(name, namespace string, texts ...string) {
	g.t.Helper()
	g.until(g.run, []string{"describe", "cluster", name, "-n", namespace}, texts...)
}

func (g gitDesk) got(want string, args ...string) {
	g.t.Helper()
	g.until(func(args ...string) result { return g.tryKubectl("hub", args...) }, append([]string{"get"}, args...), want)
}

// follows waits until a cluster has a commit with no error, and is Ready.
func (g gitDesk) follows(name, namespace, commit string) {
	g.t.Helper()
	g.got(commit+"<>", "swc", name, "-n", namespace, "-o", "jsonpath={.status.gitOps.revision}<{.status.gitOps.error}>")
	g.awaitReady("hub", namespace, name)
}

func (g gitDesk) templates(namespace string) string {
	return g.kubectl("hub", "get", "machinedeployments,kubeadmcontrolplanes", "-n", namespace, "-o", "jsonpath={..infrastructureRef.name}")
}

func (g gitDesk) everBorn(name string) int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.born[name]
}

// auditCommits checks that no commit has ever held a secret.
func (g gitDesk) auditCommits() {
	g.clone().MustHoldNone(g.git.Token, g.git.Passphrase, marker)
}

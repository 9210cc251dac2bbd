//go:build linux

package e2e

import (
	"slices"
	"strings"
	"testing"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/etcdclient"
	"slipway.dev/slipway/internal/inventory"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/must"
)

// etcdOn returns a client of one machine's member, with an API server's credentials.
func (l *lab) etcdOn(cluster string, member inventory.Machine) *clientv3.Client {
	l.t.Helper()
	holder := member.Name
	if member.Group == v1alpha1.EtcdGroup {
		holder = l.machines(cluster).InGroup(v1alpha1.ControlPlaneGroup)[0].Name
	}
	read := func(file string) []byte {
		return []byte(l.inMachine(cluster, holder, "cat", "/etc/kubernetes/pki/"+file))
	}
	client, err := etcdclient.New(etcdclient.Credentials{
		CA: read("etcd/ca.crt"), Cert: read("apiserver-etcd-client.crt"), Key: read("apiserver-etcd-client.key"),
	}, member.Address)
	must.Succeed(l.t, err)
	l.t.Cleanup(func() { client.Close() })
	return client
}

// expel makes sure that a control-plane machine's member has left etcd.
func (l *lab) expel(cluster, machine string) {
	l.t.Helper()
	client := l.etcdOn(cluster, l.machines(cluster)[0])
	testkit.Eventually(l.t, patience, func() error {
		list, err := client.MemberList(l.t.Context())
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(list.Members, func(m *etcdserverpb.Member) bool { return m.Name == machine }); i >= 0 {
			_, err = client.MemberRemove(l.t.Context(), list.Members[i].ID)
		}
		return err
	})
}

// requireMembers checks with etcd itself that its members are exactly the machines of a group, and all vote.
func (l *lab) requireMembers(cluster, group string, want int) {
	l.t.Helper()
	holders := l.machines(cluster).InGroup(group)
	list, err := l.etcdOn(cluster, holders[0]).MemberList(l.t.Context())
	must.Succeed(l.t, err)
	var voters []string
	for _, member := range list.Members {
		must.Equal(l.t, member.Name+" is a learner", member.IsLearner, false)
		voters = append(voters, member.Name)
	}
	must.Equal(l.t, "etcd's members", slices.Sorted(slices.Values(voters)), slices.Sorted(slices.Values(holders.Names())))
	must.Equal(l.t, "the number of members", len(voters), want)
}

func TestLocalExternalEtcd(t *testing.T) {
	const name = "outside"
	l := newLab(t)
	version := "1.34"
	if testkit.Full() {
		version = "1.33"
	}
	members := func(count int) string {
		return l.spec(name, "\n  kubernetesVersion: %s\n  etcd: {count: %d}\n  controlPlane: {healthCheck: {unhealthyTimeout: 15s}}", version, count)
	}
	must.Contain(t, l.must("create", "cluster", "-f", members(3)).stdout, "3 etcd members")
	before := l.remember(name)
	controlPlane := l.machines(name).InGroup(v1alpha1.ControlPlaneGroup).Names()
	intact := func(t *testing.T, l *lab, count int) {
		t.Helper()
		l.requireMembers(name, v1alpha1.EtcdGroup, count)
		must.Equal(t, "the control plane", l.machines(name).InGroup(v1alpha1.ControlPlaneGroup).Names(), controlPlane)
		l.kubectlUntil(name, "before", "get", "configmap", "note", "-o", "jsonpath={.data.text}")
	}
	resize := func(count int) func(*testing.T, *lab) {
		return func(t *testing.T, l *lab) {
			l.applyAsPlanned(name, members(count))
			intact(t, l, count)
		}
	}

	l.step("its CA is its own, and the key is on no machine", func(t *testing.T, l *lab) {
		intact(t, l, 3)
		for _, machine := range l.machines(name) {
			must.Equal(t, "etcd's CA key is on "+machine.Name,
				strings.Contains(l.inMachine(name, machine.Name, "ls", "/etc/kubernetes/pki/etcd"), "ca.key"), false)
		}
		l.fails(2, []string{"scale", "cluster", name, "--etcd", "4"}, "must be odd")
	})
	l.step("a killed member is replaced", func(t *testing.T, l *lab) {
		l.start("serve").awaitOutput(name + ": served")
		victim := l.machines(name)[0].Name
		l.kill(name, victim)
		l.awaitReplacement(name, victim)
		intact(t, l, 3)
	})
	if !testkit.Full() {
		return
	}

	l.step("3 to 5", resize(5))
	l.step("5 to 3", resize(3))
	l.step("an upgrade replaces etcd, and then the control plane", func(t *testing.T, l *lab) {
		version = "1.34"
		must.Equal(t, "the machines replaced", len(l.applyAsPlanned(name, members(3)).Changes), 4)
		machines := l.machines(name)
		newest := machines[len(machines)-1]
		for _, member := range machines.InGroup(v1alpha1.EtcdGroup) {
			must.Equal(t, member.Name+" is older than the control plane", member.Created.Before(&newest.Created), true)
		}
		controlPlane = []string{newest.Name}
		intact(t, l, 3)
		l.allAtDefaultVersion(name, 1)
	})
	l.step("without a majority nothing is replaced, and start mends it", func(t *testing.T, l *lab) {
		machines := l.machines(name).Names()
		l.kill(name, machines[0])
		l.kill(name, machines[1])
		l.fails(1, []string{"apply", "-f", members(3), "--yes"}, "etcd has lost its majority", "slipway start")
		l.must("start", "cluster", name)
		must.Equal(t, "the machines", l.machines(name).Names(), machines)
		intact(t, l, 3)
	})
	l.step("its certificates are renewed", func(t *testing.T, l *lab) {
		l.must("renew", "certificates", name)
		intact(t, l, 3)
	})
	l.step("it is restored from a backup", func(t *testing.T, l *lab) {
		before.cluster, before.machines = l.cluster(name), l.machines(name).Names()
		l.must("backup", name, "-o", "outside.backup")
		l.must("restore", "outside.backup", "--yes")
		l.requireRestored(before, 1)
		controlPlane = l.machines(name).InGroup(v1alpha1.ControlPlaneGroup).Names()
		intact(t, l, 3)
	})
	l.step("3 to 1", resize(1))
}

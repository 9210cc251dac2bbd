package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/driver/drivertest"
	"slipway.dev/slipway/internal/testkit/must"
)

// echoing is a driver whose every command copies its input, complains of its arguments, and exits with 3.
type echoing struct{ *drivertest.Fake }

func (echoing) Exec(_ context.Context, _ driver.Owner, _ string, command driver.Command) error {
	if _, err := io.Copy(command.Stdout, command.Stdin); err != nil {
		return err
	}
	fmt.Fprint(command.Stderr, command.Args)
	return &failure{Message: "exit status 3", Status: 3}
}

func startServer(t *testing.T, admit func(Intent) error) (*drivertest.Fake, driver.Access) {
	fake, keys, listener := drivertest.NewFake(), must.Value(NewKeys()), must.Value(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	server := Server{Machines: echoing{fake}, Admit: func(_ context.Context, intent Intent) error { return admit(intent) }}
	go func() { _ = server.Serve(listener, keys) }() // It ends with its listener.
	return fake, keys.Access(listener.Addr().String())
}

func admitAll(Intent) error { return nil }

func TestAClientConforms(t *testing.T) {
	fake, access := startServer(t, admitAll)
	c := must.Value(NewClient(access, nil))
	drivertest.Conformance(t, drivertest.Subject{
		Driver: c,
		Crash: func(t testing.TB, machine driver.Machine, point int) bool {
			if point > 0 {
				return false
			}
			fake.FailNext(drivertest.PowerOn, errors.New("crash"))
			if _, err := c.Ensure(t.Context(), machine); err == nil {
				t.Fatal("Ensure hid the injected failure")
			}
			return true
		},
		Machine: func(_ testing.TB, cluster *v1alpha1.Cluster, name string) driver.Machine {
			return driver.Machine{Owner: driver.OwnerOf(cluster), Name: name, Spec: v1alpha1.SlipwayMachineSpec{Group: "md-0"}}
		},
	})
}

func TestACommandKeepsItsStreamsAndItsStatus(t *testing.T) {
	_, access := startServer(t, admitAll)
	input := bytes.Repeat([]byte("line\x00\n"), maxRequest/5) // More than a request's first line may be.
	var stdout, stderr bytes.Buffer
	err := must.Value(NewClient(access, nil)).Exec(t.Context(), web, "a", driver.Command{
		Args: []string{"cat", "-"}, Stdin: bytes.NewReader(input), Stdout: &stdout, Stderr: &stderr,
	})
	if !bytes.Equal(stdout.Bytes(), input) || stderr.String() != "[cat -]" || driver.ExitStatus(err) != 3 {
		t.Errorf("got %d of %d bytes, %q and %v", stdout.Len(), len(input), stderr.String(), err)
	}
}

func TestTheGuardSeesEveryRequest(t *testing.T) {
	intents := make(chan Intent, 1)
	_, access := startServer(t, func(intent Intent) error {
		intents <- intent
		return driver.Refusef("not yours")
	})
	c, ctx, cluster := must.Value(NewClient(access, nil)), t.Context(), drivertest.NewCluster("web")
	owner := driver.OwnerOf(cluster)
	machine := driver.Machine{Owner: owner, Name: "a"}
	machine.Spec.Machine.Mounts = []v1alpha1.Mount{{HostPath: "/srv"}}
	for name, test := range map[verb]struct {
		call func() error
		want Intent
	}{
		verbEnsure:        {func() error { _, err := c.Ensure(ctx, machine); return err }, Intent{Makes: true, Mounts: machine.Spec.Machine.Mounts}},
		verbEnsureNetwork: {func() error { _, err := c.EnsureNetwork(ctx, driver.NetworkRequest{Cluster: cluster}); return err }, Intent{Makes: true}},
		verbDeleteNetwork: {func() error { return c.DeleteNetwork(ctx, owner) }, Intent{Ends: true}},
		verbList:          {call: func() error { _, err := c.List(ctx, owner); return err }},
		verbBoot:          {call: func() error { _, err := c.Boot(ctx, owner, "a"); return err }},
		verbDelete:        {call: func() error { return c.Delete(ctx, owner, "a") }},
		verbStart:         {call: func() error { return c.Start(ctx, owner, "a") }},
		verbStop:          {call: func() error { return c.Stop(ctx, owner, "a") }},
		verbExec:          {call: func() error { return c.Exec(ctx, owner, "a", driver.Command{}) }},
	} {
		if err := test.call(); !driver.IsRefused(err) || err.Error() != "not yours" {
			t.Fatalf("%s: got %v, want the guard's refusal", name, err)
		}
		test.want.Owner = owner
		if diff := cmp.Diff(test.want, <-intents); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestErrorsKeepTheirKind(t *testing.T) {
	fake, access := startServer(t, admitAll)
	c := must.Value(NewClient(access, nil))
	if _, err := c.Boot(t.Context(), web, "absent"); !errors.Is(err, driver.ErrNotFound) {
		t.Errorf("a missing machine gave %v", err)
	}
	fake.FailNext(drivertest.List, errors.New("busy"))
	if _, err := c.List(t.Context(), web); err == nil || err.Error() != "busy" || driver.IsRefused(err) {
		t.Errorf("a passing failure gave %v", err)
	}
	if err := c.do(t.Context(), "resize", request{}); !driver.IsRefused(err) || !strings.Contains(err.Error(), "upgrade management-components") {
		t.Errorf("a newer manager's verb gave %v", err)
	}
}

func TestEachEndTrustsOnlyTheOther(t *testing.T) {
	var heard atomic.Int32
	_, access := startServer(t, func(Intent) error { heard.Add(1); return nil })
	others := must.Value(NewKeys())
	wrongClient, wrongServer := access, access
	wrongClient.ClientCert, wrongClient.ClientKey = others.Client.CertPEM, others.Client.KeyPEM
	wrongServer.ServerCert = others.Server.CertPEM
	for name, wrong := range map[string]driver.Access{"client": wrongClient, "server": wrongServer} {
		if _, err := must.Value(NewClient(wrong, nil)).List(t.Context(), web); err == nil || heard.Load() > 0 {
			t.Errorf("with another endpoint's %s certificate, the request was heard: %v", name, err)
		}
	}
	if _, err := must.Value(NewClient(access, nil)).List(t.Context(), web); err != nil || heard.Load() != 1 {
		t.Errorf("with the right ones: %v", err)
	}
}

package inventory

import (
	"context"
	"errors"
	"slices"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/testkit/must"
)

func parse[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := yaml.UnmarshalStrict([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestPhases(t *testing.T) {
	const ready = `status: {nodeRef: {name: m}, conditions: [{type: NodeReady, status: "True"}]}`
	for _, test := range []struct{ machine, reason, want string }{
		{``, "", "m is Pending"},
		{``, v1alpha1.WaitingReason, "m is Pending: said"},
		{``, v1alpha1.MachineBootingReason, "m is Booting: said"},
		{``, v1alpha1.MachineBootFailedReason, "m is Failed: said"},
		{``, v1alpha1.MachineRefusedReason, "m is Failed: said"},
		{``, v1alpha1.ReadyReason, "m is NotReady: its Node has not registered"},
		{ready, v1alpha1.ReadyReason, "m is Ready: said"},
		// A Node's status outlives its machine.
		{ready, v1alpha1.MachineStoppedReason, "m is Stopped: said"},
		{ready, v1alpha1.MachineLostReason, "m is Stopped: said"},
		{`status: {nodeRef: {name: m}, conditions: [{type: NodeReady, status: "False", message: "* Node.Ready: PLEG is down"}]}`,
			v1alpha1.ReadyReason, "m is NotReady: PLEG is down"},
		{`status: {nodeRef: {name: m}, conditions: [{type: NodeReady, status: "False", message: "reason:NetworkPluginNotReady"}]}`,
			v1alpha1.ReadyReason, "m is NotReady: its pod network is not up"},
		{`{metadata: {deletionTimestamp: "2026-01-01T00:00:00Z"}, status: {conditions: [{type: Deleting, message: "Drain:\n* Pod a\n  * Pod b"}]}}`,
			v1alpha1.ReadyReason, "m is Deleting: Drain: Pod a; Pod b"},
	} {
		machine := parse[clusterv1.Machine](t, test.machine)
		machine.Name, machine.Spec.InfrastructureRef.Name = "m", "m"
		var infra []v1alpha1.SlipwayMachine
		if test.reason != "" {
			infra = parse[[]v1alpha1.SlipwayMachine](t, `[{metadata: {name: m}, status: {conditions: [{type: Ready, message: said, reason: `+test.reason+`}]}}]`)
		}
		got := Assemble([]clusterv1.Machine{machine}, infra, nil)[0]
		if got.Describe() != test.want || got.Booted != (test.reason == v1alpha1.ReadyReason) || got.Lost != (test.reason == v1alpha1.MachineLostReason) {
			t.Errorf("got %+v, want %q", got, test.want)
		}
	}
}

func TestAssembleOrdersAndJoins(t *testing.T) {
	machines := Assemble(parse[[]clusterv1.Machine](t, `
- metadata: {name: b-new, labels: {slipway.dev/group: b}, creationTimestamp: "2026-01-02T00:00:00Z"}
- metadata: {name: b-old, labels: {slipway.dev/group: b}, creationTimestamp: "2026-01-01T00:00:00Z"}
- metadata: {name: a, labels: {slipway.dev/group: a}}
- metadata: {name: cp, labels: {slipway.dev/group: control-plane}}
  spec: {version: v1.34.3, infrastructureRef: {name: infra}}
  status: {certificatesExpiryDate: "2027-01-01T00:00:00Z"}
`), parse[[]v1alpha1.SlipwayMachine](t, `
- {metadata: {name: member}, spec: {group: etcd}}
- metadata: {name: infra, annotations: {cluster.x-k8s.io/cloned-from-name: template}}
  status: {addresses: [{address: 192.0.2.1}]}
`), parse[[]v1alpha1.SlipwayMachineTemplate](t, `[{metadata: {name: template, annotations: {slipway.dev/inputs: '{"bundle": "x"}'}}}]`))

	if got := machines.Names(); !slices.Equal(got, []string{"member", "cp", "a", "b-old", "b-new"}) {
		t.Fatalf("the order is %q", got)
	}
	if got := machines.Where(Machine.IsWorker).Groups(); !slices.Equal(got, []string{"a", "b"}) {
		t.Errorf("the worker groups are %q", got)
	}
	if cp := machines[1]; cp.KubernetesVersion != "1.34.3" || cp.Address != "192.0.2.1" || cp.Inputs["bundle"] != "x" || cp.CertificatesExpire.Year() != 2027 {
		t.Errorf("got %+v", cp)
	}
}

func TestReadTellsAFailureFromNoMachines(t *testing.T) {
	scheme := runtime.NewScheme()
	must.Succeed(t, errors.Join(v1alpha1.AddToScheme(scheme), clusterv1.AddToScheme(scheme)))
	away := apierrors.NewServiceUnavailable("away")
	for _, test := range []struct{ answer, want error }{
		{away, away},
		{apierrors.NewNotFound(schema.GroupResource{}, "demo"), nil},
		{&meta.NoKindMatchError{}, nil},
	} {
		reader := fake.NewClientBuilder().WithScheme(scheme).WithInterceptorFuncs(interceptor.Funcs{
			Get: func(context.Context, client.WithWatch, client.ObjectKey, client.Object, ...client.GetOption) error {
				return test.answer
			},
		}).Build()
		if _, err := Read(t.Context(), reader, client.ObjectKey{Name: "demo"}); !errors.Is(err, test.want) {
			t.Errorf("after %v: got %v, want %v", test.answer, err, test.want)
		}
	}
}

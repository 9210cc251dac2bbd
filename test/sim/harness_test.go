//go:build linux

package sim

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/klog/v2"
	"k8s.io/klog/v2/textlogger"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/driver/drivertest"
	"slipway.dev/slipway/internal/identity"
	"slipway.dev/slipway/internal/inventory"
	"slipway.dev/slipway/internal/kubeversion"
	"slipway.dev/slipway/internal/pins"
	"slipway.dev/slipway/internal/plan"
	"slipway.dev/slipway/internal/plane"
	"slipway.dev/slipway/internal/progress"
	"slipway.dev/slipway/internal/site"
	"slipway.dev/slipway/internal/state"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/kit"
	"slipway.dev/slipway/internal/testkit/must"
	"slipway.dev/slipway/internal/workflow"
)

// patience bounds every wait. It catches a hang, and asserts no speed.
const patience = 4 * time.Minute

func TestMain(m *testing.M) {
	os.Exit(testkit.RunIsolated(m, func() error {
		return errors.Join(kit.PrepareAPIServer(), kit.Bundles(kubeversion.Version{Minor: 33, Patch: 4}))
	}))
}

// simulation is one cluster under `slipway serve`. A process can hold only one manager, and so one of these.
type simulation struct {
	*machines

	site *site.Site
	key  client.ObjectKey
}

func newSimulation(t *testing.T, cluster *v1alpha1.Cluster) *simulation {
	dir := t.TempDir()
	t.Setenv("KUBECONFIG", filepath.Join(dir, "kubeconfig"))
	t.Setenv("SUDO_UID", "")
	logManagerOnFailure(t, filepath.Join(dir, "manager.log"))
	workload := kit.APIServer(t)
	workload.QPS = -1
	server, err := url.Parse(workload.Host)
	must.Succeed(t, err)
	s := &simulation{
		machines: &machines{Fake: drivertest.NewFake(), t: t, endpoint: server.Host},
		site:     site.New(state.Home(filepath.Join(dir, "state")), os.Getenv("SLIPWAY_CACHE"), kit.Slipway()),
		key:      client.ObjectKeyFromObject(cluster),
	}
	s.site.Drivers = driver.Set{v1alpha1.ProviderLocal: s.machines}
	s.workload, err = client.New(workload, client.Options{})
	must.Succeed(t, err)

	// With its record in place, create finishes the cluster on the plane that is already served.
	identity.Assign(cluster)
	chosen, err := pins.Choose(cluster, nil, s.site.Bundles.Versions())
	must.Succeed(t, err)
	must.Succeed(t, chosen.Fill(func(v kubeversion.Version) (string, error) { return kit.Bundle(t, v).ID, nil }))
	chosen.StoreIn(cluster)
	folder := s.site.Home.Cluster(cluster.Name)
	must.Succeed(t, folder.SaveRecord(&state.Record{Cluster: cluster, PlaneVersion: kubeversion.Default()}))
	s.serve(t, folder)
	must.Succeed(t, s.plane.Create(t.Context(), kubeconfigSecret(t, s.key, workload)))

	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	_, err = s.runner(t).Create(ctx, workflow.Wanted{Cluster: cluster})
	must.Succeed(t, err)
	return s
}

func (s *simulation) serve(t *testing.T, folder state.Folder) {
	served, err := plane.Open(t.Context(), plane.Options{Site: s.site, Folder: folder, Bundle: kit.Bundle(t, kubeversion.Default())})
	must.Succeed(t, err)
	t.Cleanup(served.Close)
	s.plane = served.Client

	ready, ended := make(chan struct{}), make(chan error, 1)
	go func() {
		ended <- controller.Run(t.Context(), served.Config, controller.Options{
			Drivers: s.site.Drivers, Bundles: s.site.Bundles, Ready: func() { close(ready) },
		})
	}()
	select {
	case <-ready:
		t.Cleanup(func() { <-ended })
	case err := <-ended:
		t.Fatalf("the manager ended: %v", err)
	}
	must.Succeed(t, errors.Join(served.StartCollector(), served.Share()))
}

func logManagerOnFailure(t *testing.T, path string) {
	file, err := os.Create(path)
	must.Succeed(t, err)
	ctrl.SetLogger(textlogger.NewLogger(textlogger.NewConfig(textlogger.Output(file))))
	klog.SetLogger(logr.Discard())
	t.Cleanup(func() {
		if log, _ := os.ReadFile(path); t.Failed() {
			t.Logf("The end of the manager's log:\n%s", log[max(0, len(log)-12000):])
		}
		file.Close()
	})
}

// kubeconfigSecret leads Cluster API to the API server that stands for the control plane's.
func kubeconfigSecret(t *testing.T, key client.ObjectKey, config *rest.Config) *corev1.Secret {
	data, err := clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{key.Name: {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{key.Name: {ClientCertificateData: config.CertData, ClientKeyData: config.KeyData}},
		Contexts:       map[string]*clientcmdapi.Context{key.Name: {Cluster: key.Name, AuthInfo: key.Name}},
		CurrentContext: key.Name,
	})
	must.Succeed(t, err)
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name + "-kubeconfig", Labels: map[string]string{clusterv1.ClusterNameLabel: key.Name}},
		Data:       map[string][]byte{"value": data},
	}
}

func (s *simulation) runner(t *testing.T) *workflow.Runner {
	return &workflow.Runner{Site: s.site, Display: progress.Plain(t.Output())}
}

func (s *simulation) cluster(t *testing.T) *v1alpha1.Cluster {
	t.Helper()
	cluster := &v1alpha1.Cluster{}
	must.Succeed(t, s.plane.Get(t.Context(), s.key, cluster))
	return cluster
}

func (s *simulation) inventory(t *testing.T) inventory.Machines {
	t.Helper()
	machines, err := inventory.Read(t.Context(), s.plane, s.key)
	must.Succeed(t, err)
	return machines
}

func (s *simulation) nodes(t *testing.T) map[string]corev1.Node {
	t.Helper()
	var list corev1.NodeList
	must.Succeed(t, s.workload.List(t.Context(), &list))
	nodes := map[string]corev1.Node{}
	for _, node := range list.Items {
		nodes[node.Name] = node
	}
	return nodes
}

func change(wanted *v1alpha1.Cluster) workflow.Change {
	return workflow.Change{
		Command: "apply", Name: wanted.Name, Confirm: func(*plan.Plan) error { return nil },
		Want: func(*v1alpha1.Cluster) (workflow.Wanted, error) { return workflow.Wanted{Cluster: wanted}, nil },
	}
}

func (s *simulation) plan(t *testing.T, wanted *v1alpha1.Cluster) *plan.Plan {
	t.Helper()
	p, err := s.runner(t).Plan(t.Context(), change(wanted))
	must.Succeed(t, err)
	return p
}

func (s *simulation) tryApply(t *testing.T, wanted *v1alpha1.Cluster) error {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	_, err := s.runner(t).Apply(ctx, change(wanted))
	return err
}

func (s *simulation) apply(t *testing.T, wanted *v1alpha1.Cluster) {
	t.Helper()
	must.Succeed(t, s.tryApply(t, wanted))
}

// kill powers a node off, and reports its Node as the controller manager would.
func (s *simulation) kill(t *testing.T, name string) {
	t.Helper()
	must.Succeed(t, s.Stop(t.Context(), driver.OwnerOf(s.cluster(t)), name))
	node := s.nodes(t)[name]
	before := node.DeepCopy()
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionUnknown, LastTransitionTime: metav1.Now()}}
	must.Succeed(t, s.workload.Status().Patch(t.Context(), &node, client.MergeFrom(before)))
}

// awaitReady returns once the cluster is Ready, and none of these machines is left.
func (s *simulation) awaitReady(t *testing.T, gone ...string) {
	t.Helper()
	testkit.Eventually(t, patience, func() error {
		machines, status := s.inventory(t).Names(), s.cluster(t).Status
		if status.Phase != v1alpha1.ClusterReady || slices.ContainsFunc(gone, func(name string) bool { return slices.Contains(machines, name) }) {
			return fmt.Errorf("it has %v, and %+v", machines, status.Conditions)
		}
		return nil
	})
}

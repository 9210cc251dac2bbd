package workflow

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"slipway.dev/slipway/internal/backup"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/progress"
	"slipway.dev/slipway/internal/site"
	"slipway.dev/slipway/internal/state"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/must"
	"slipway.dev/slipway/internal/testkit/specs"
	"slipway.dev/slipway/internal/virtual"
)

func TestMain(m *testing.M) { os.Exit(testkit.RunIsolated(m, nil)) }

func hub() *state.Manager {
	return &state.Manager{Owner: driver.Owner{Name: "hub", ID: "hub-id"}, Context: "hub"}
}

// recorded returns a Runner whose state folder has one record, and whose user has no kubeconfig yet.
func recorded(t *testing.T, record *state.Record) (*Runner, state.Folder) {
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "config"))
	home := state.Home(t.TempDir())
	folder := home.Cluster(record.Cluster.Name)
	must.Succeed(t, folder.SaveRecord(record))
	return &Runner{Site: &site.Site{Home: home}, Display: progress.Plain(io.Discard)}, folder
}

// serveEmptyHost makes the current context that of a host which has no virtual cluster.
func serveEmptyHost(t *testing.T, host *state.Manager) {
	leases := metav1.GroupVersionForDiscovery{GroupVersion: "coordination.k8s.io/v1", Version: "v1"}
	answers := map[string]any{
		"/api":                         metav1.APIVersions{Versions: []string{"v1"}},
		"/api/v1":                      metav1.APIResourceList{APIResources: []metav1.APIResource{{Name: "configmaps", Kind: "ConfigMap", Namespaced: true}}},
		"/apis":                        metav1.APIGroupList{Groups: []metav1.APIGroup{{Name: "coordination.k8s.io", Versions: []metav1.GroupVersionForDiscovery{leases}}}},
		"/apis/" + leases.GroupVersion: metav1.APIResourceList{APIResources: []metav1.APIResource{{Name: "leases", Kind: "Lease", Namespaced: true}}},
	}
	answers["/api/v1/namespaces/"+virtual.SystemNamespace+"/configmaps/"+virtual.ControllerName] = corev1.ConfigMap{
		Data: virtual.RecordData(&virtual.Host{Owner: host.Owner}),
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		answer, ok := answers[request.URL.Path]
		if !ok {
			http.NotFound(w, request)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(answer) // The client reports a broken answer.
	}))
	t.Cleanup(server.Close)
	must.Succeed(t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{host.Name: {Server: server.URL}},
		Contexts:       map[string]*clientcmdapi.Context{host.Context: {Cluster: host.Name}},
		CurrentContext: host.Context,
	}, os.Getenv("KUBECONFIG")))
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}

func TestAnExpiredVirtualClusterIsMadeAgainOnTheCurrentContext(t *testing.T) {
	file := specs.Pinned(t, "provider: {virtual: {}}")
	expired := file.DeepCopy()
	expired.UID = "gone"
	r, _ := recorded(t, &state.Record{Cluster: expired, Manager: hub()})
	serveEmptyHost(t, hub())

	_, o, err := r.For(file).resume(t.Context(), "create cluster", file.Name)
	must.Succeed(t, err)
	defer o.end()
	if o.record != nil || o.link == nil || o.manager.Mark() != hub().Owner {
		t.Errorf("it has the record %v, and is to be made on %s", o.record, describePlane(o.manager))
	}
}

func TestRestoringAVirtualClusterOverADamagedRecordAsksForItsHost(t *testing.T) {
	cluster := specs.Pinned(t, "provider: {virtual: {}}")
	r, folder := recorded(t, &state.Record{Cluster: cluster, Manager: hub()})
	must.Succeed(t, os.Truncate(filepath.Join(folder.Dir(), "record.json"), 10))

	_, err := r.Restore(t.Context(), &backup.File{Contents: backup.Contents{Cluster: cluster}}, nil)
	wantError(t, err, "name that with --context")
}

func TestMissingCredentialsAreBlamedOnAManagerThatIsOutOfReach(t *testing.T) {
	cluster := specs.Pinned(t, "management: {cluster: hub}")
	cluster.Status.Endpoint = "127.0.0.1:6443"
	r, _ := recorded(t, &state.Record{Cluster: cluster, Manager: hub()})

	_, err := r.Access(t.Context(), cluster.Name)
	wantError(t, err, `has no context "hub"`)
}

func TestAClusterThatLeftGitForAMoveHasNothingToRemoveThere(t *testing.T) {
	record := &state.Record{Cluster: specs.Pinned(t, "{management: {cluster: hub}, gitOps: {}}"), Manager: hub(), Move: &state.Move{From: hub()}}
	r, folder := recorded(t, record)
	// During a move, a delete has not reached the manager by this step.
	o := &operation{Runner: r, place: place{folder: folder, manager: hub()}, record: record}
	must.Succeed(t, o.leaveGit(t.Context()))
}

func TestARemedyNamesNoNamesakesContext(t *testing.T) {
	cluster := specs.Defaulted(t, "provider: {vsphere: {}}")
	itself := &state.Manager{Owner: driver.OwnerOf(cluster)}
	record := &state.Record{Cluster: cluster, Manager: itself, Alias: "demo.own"}
	r, folder := recorded(t, record)
	workload := specs.Pinned(t, "{}")
	workload.Name = "web"
	must.Succeed(t, r.Site.Home.Cluster("web").SaveRecord(&state.Record{Cluster: workload, Manager: itself}))

	o := &operation{Runner: r, place: place{folder: folder, manager: itself}, record: record, down: &stoppedError{cluster.Name}}
	wantError(t, o.requireNoWorkloads(t.Context(), itself.Owner, "delete"), "--context slipway-demo.own")
}

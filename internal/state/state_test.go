package state_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/kubeversion"
	"slipway.dev/slipway/internal/state"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/vmaccess"
)

func TestDefaultHome(t *testing.T) {
	for _, test := range []struct{ slipway, xdg, want string }{
		{"/srv/slipway", "/xdg", "/srv/slipway"},
		{"", "/xdg", "/xdg/slipway"},
		{"", "", "/home/user/.local/state/slipway"},
	} {
		t.Setenv("SLIPWAY_HOME", test.slipway)
		t.Setenv("XDG_STATE_HOME", test.xdg)
		t.Setenv("HOME", "/home/user")
		if got, err := state.DefaultHome(); string(got) != test.want || err != nil {
			t.Errorf("%+v: got %q, %v", test, got, err)
		}
	}
}

func newCluster(t *testing.T) state.Folder {
	t.Helper()
	folder := state.Home(filepath.Join(t.TempDir(), "state")).Cluster("demo")
	record := &state.Record{Cluster: &v1alpha1.Cluster{}, PlaneVersion: kubeversion.Default()}
	if err := errors.Join(folder.SaveRecord(record), folder.SaveJournal(&state.Journal{}), folder.SaveKubeconfig([]byte("secret"))); err != nil {
		t.Fatal(err)
	}
	return folder
}

func TestOnlyTheOwnerCanRead(t *testing.T) {
	err := filepath.Walk(filepath.Dir(newCluster(t).Dir()), func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

// The fixture is a state folder of format 1. It is never rewritten: every later Slipway must open it.
func TestFormat1Opens(t *testing.T) {
	folder := state.Home("testdata/format-1").Cluster("demo")
	record, err := folder.Record()
	if err != nil {
		t.Fatal(err)
	}
	cluster := record.Cluster
	if cluster.Annotations[v1alpha1.IDAnnotation] == "" || *cluster.Spec.Workers[0].Count != 2 || cluster.Status.Phase != v1alpha1.ClusterReady ||
		len(record.Machines.InGroup("md-0")) != 2 || record.PlaneVersion.String() != "1.34.3" || len(record.Kubeconfigs) != 1 {
		t.Errorf("the record was not read whole: %+v", record)
	}
	if journal, err := folder.Journal(); err != nil || journal.Unfinished() || !journal.Did("machines") {
		t.Errorf("the journal was not read whole: %+v, %v", journal, err)
	}
	testkit.OpenedWhole(t, filepath.Join(folder.Dir(), "record.json"), record)
}

func TestFormat1OfAManagedClusterOpens(t *testing.T) {
	folder := state.Home("testdata/format-1").Cluster("team")
	record, recordErr := folder.Record()
	keys, keysErr := folder.Keys()
	access, accessErr := folder.Access()
	if err := errors.Join(recordErr, keysErr, accessErr); err != nil {
		t.Fatal(err)
	}
	testkit.OpenedWhole(t, filepath.Join(folder.Dir(), "record.json"), record)
	testkit.OpenedWhole(t, filepath.Join(folder.Dir(), "keys.json"), keys)
	testkit.OpenedWhole(t, filepath.Join(folder.Dir(), "access.json"), struct {
		state.Versioned
		vmaccess.Access
	}{state.Versioned{Format: 1}, access})
}

func TestUnreadableRecords(t *testing.T) {
	is := map[string]func(error) bool{
		"newer":   func(err error) bool { _, ok := errors.AsType[*state.NewerError](err); return ok },
		"damaged": func(err error) bool { _, ok := errors.AsType[*state.DamagedError](err); return ok },
	}
	for content, want := range map[string]string{
		`{"format": 2, "cluster": "anything"}`: "newer",
		`{"format": 1, "clus`:                  "damaged",
		`{"format": 1}`:                        "damaged",
		``:                                     "damaged",
	} {
		folder := newCluster(t)
		if err := os.WriteFile(filepath.Join(folder.Dir(), "record.json"), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := folder.Record(); !is[want](err) {
			t.Errorf("%q: got %v, want it %s", content, err, want)
		}
	}
}

func TestUpdatesAreNotLost(t *testing.T) {
	folder := newCluster(t)
	var writers sync.WaitGroup
	for i := range 4 {
		writers.Go(func() {
			if _, err := folder.UpdateRecord(func(r *state.Record) { r.Kubeconfigs = append(r.Kubeconfigs, strconv.Itoa(i)) }); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	if record, err := folder.Record(); err != nil || len(record.Kubeconfigs) != 4 {
		t.Errorf("got %+v, %v", record, err)
	}

	if err := folder.Remove(); err != nil {
		t.Fatal(err)
	}
	if _, err := folder.UpdateRecord(func(*state.Record) {}); !state.IsNotFound(err) {
		t.Errorf("updating a deleted cluster: got %v", err)
	}
}

func TestRemoveTakesTheLockFileOfAKilledUpdate(t *testing.T) {
	folder := newCluster(t)
	lock := folder.LockPath() + ".record"
	if err := errors.Join(os.MkdirAll(filepath.Dir(lock), 0o700), os.WriteFile(lock, nil, 0o600), folder.Remove()); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{lock, folder.Dir()} {
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s is left: %v", path, err)
		}
	}
}

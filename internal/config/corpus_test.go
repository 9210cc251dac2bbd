package config_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/config"
	"slipway.dev/slipway/internal/config/configtest"
	"slipway.dev/slipway/internal/kubeversion"
)

// The peers' own example files lie beside the module, not in it.
const corpus = "../../../shared/corpus"

func TestCorpus(t *testing.T) {
	manifest, err := os.ReadFile(filepath.Join(corpus, "MANIFEST.tsv"))
	if err != nil {
		t.Skipf("the peers' example files are absent: %v", err)
	}
	lines := strings.Split(strings.TrimSpace(string(manifest)), "\n") // Quotes in it are plain text, so it is no CSV.
	if files, _ := filepath.Glob(filepath.Join(corpus, "*", "*.yaml")); len(files) == 0 || len(files) != len(lines)-1 {
		t.Fatalf("there are %d files and %d rows", len(files), len(lines)-1)
	}
	columns := strings.Split(lines[0], "\t")
	for _, line := range lines[1:] {
		row := map[string]string{}
		for i, value := range strings.Split(line, "\t") {
			row[columns[i]] = strings.TrimPrefix(value, "-")
		}
		t.Run(row["file"], func(t *testing.T) {
			path := filepath.Join(corpus, row["file"])
			result, err := config.Load([]string{path}, config.Options{})
			switch {
			case row["verdict"] == "valid" && err != nil:
				t.Fatal(err)
			case row["verdict"] == "valid":
				checkConversion(t, row, result)
				checkStable(t, result)
				checkRehearsal(t, path)
			case err != nil:
				checkNamed(t, row["field"], err.Error())
			case row["verdict"] == "partial":
				checkNamed(t, row["field"], result.Warnings.Error())
				checkConversion(t, row, result)
			default:
				t.Errorf("accepted, although %s is invalid: %s", row["field"], row["reason"])
			}
		})
	}
}

func checkNamed(t *testing.T, fields, messages string) {
	t.Helper()
	for field := range strings.SplitSeq(fields, ", ") {
		want := strings.NewReplacer("[]", "[0]", "(syntax)", "not valid YAML").Replace(field)
		if !strings.Contains(messages, ": "+want+":") {
			t.Errorf("%s is not named in:\n%s", want, messages)
		}
	}
}

func checkConversion(t *testing.T, row map[string]string, result *config.Result) {
	t.Helper()
	if row["provider"] == "k3k-policy" {
		if len(result.Clusters) != 0 || len(result.Policies) != 1 || result.Policies[0].Name != row["cluster_name"] {
			t.Errorf("got %+v", result)
		}
		return
	}
	if len(result.Clusters) != 1 {
		t.Fatalf("got %d clusters", len(result.Clusters))
	}
	s := result.Clusters[0].Spec
	provider := string(s.Provider.Name())
	if s.Provider.Virtual != nil {
		provider = "k3k-" + string(s.Provider.Virtual.Mode)
	}
	var workers int32
	for _, group := range s.Workers {
		workers += *group.Count
	}
	etcd := cmp.Or(s.Etcd, &v1alpha1.Etcd{Count: new(int32)})
	version, _, _ := strings.Cut(strings.TrimPrefix(row["kubernetes_version"], "v"), "-")
	got := fmt.Sprintln(result.Clusters[0].Name, provider, s.KubernetesVersion, *s.ControlPlane.Count, workers, *etcd.Count)
	want := fmt.Sprintln(cmp.Or(row["cluster_name"], "kind"), strings.Replace(row["provider"], "kind", "docker", 1),
		cmp.Or(version, kubeversion.Default().MinorOnly().String()), row["control_plane_count"], row["worker_count"], row["external_etcd_count"])
	if got != want {
		t.Errorf("got  %swant %s", got, want)
	}
}

// checkStable checks that converting the output again changes nothing.
func checkStable(t testing.TB, result *config.Result) {
	t.Helper()
	first := configtest.Print(t, result)
	again, err := configtest.Load(first, config.Options{})
	if err != nil {
		t.Fatalf("the output does not load: %v\n%s", err, first)
	}
	if second := configtest.Print(t, again); second != first {
		t.Fatalf("the first conversion gave\n%s\nand the second\n%s", first, second)
	}
}

// checkRehearsal checks that only unsupported fields stop a rehearsal.
func checkRehearsal(t *testing.T, path string) {
	t.Helper()
	result, err := config.Load([]string{path}, config.Options{Provider: v1alpha1.ProviderLocal, KubernetesVersion: "1.34"})
	if err != nil {
		t.Fatalf("as a rehearsal: %v", err)
	}
	for _, refusal := range result.Refusals(true) {
		t.Errorf("as a rehearsal: %s", refusal)
	}
	checkStable(t, result)
}

package config_test

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"slipway.dev/slipway/internal/config"
	"slipway.dev/slipway/internal/config/configtest"
	"slipway.dev/slipway/internal/config/yamldoc"
)

const header = "apiVersion: slipway.dev/v1alpha1\nkind: Cluster\nmetadata: {name: demo}\n"

func load(t testing.TB, text string, o config.Options) *config.Result {
	t.Helper()
	result, err := configtest.Load(text, o)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func samples(t testing.TB) map[string]string { return configtest.Samples(t, "*/testdata/*.yaml") }

func sample(t testing.TB, path string) string { return samples(t)[path] }

func writeFiles(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func inUTF16(text string, order binary.AppendByteOrder) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestShapesGiveTheSameResult(t *testing.T) {
	for path, text := range samples(t) {
		documents, _ := new(yamldoc.Parser).Parse([]byte(text))
		var items []any
		var stream string
		for _, document := range documents {
			items, stream = append(items, yamldoc.Value(document)), stream+string(yamldoc.JSON(document))+"\n"
		}
		list, err := json.MarshalIndent(map[string]any{"apiVersion": "v1", "kind": "List", "items": items}, "", "\t")
		if err != nil {
			t.Fatal(err)
		}
		crlf := strings.ReplaceAll(text, "\n", "\r\n")
		want := configtest.Print(t, load(t, text, config.Options{}))
		for name, variant := range map[string]string{
			"CRLF":                      crlf,
			"a byte-order mark":         "\ufeff" + text,
			"joined files with marks":   "\ufeff" + strings.ReplaceAll(text, "\n---\n", "\n---\n\ufeff"),
			"UTF-16LE":                  inUTF16(crlf, binary.LittleEndian),
			"UTF-16BE":                  inUTF16(text, binary.BigEndian),
			"comments":                  "# first\n" + strings.ReplaceAll(text, "\n---\n", "\n# last\n--- # next\n"),
			"empty documents":           "---\n--- \n" + strings.ReplaceAll(text, "\n---\n", "\n--- \n\n---\n") + "...\n---\n",
			"a List in JSON, with tabs": string(list),
			"a stream of JSON objects":  stream,
		} {
			if result, err := configtest.Load(variant, config.Options{}); err != nil {
				t.Errorf("%s with %s: %v", path, name, err)
			} else if got := configtest.Print(t, result); got != want {
				t.Errorf("%s with %s gives\n%s", path, name, got)
			}
		}
	}
}

func TestSpellingsOfOneCluster(t *testing.T) {
	want := configtest.Print(t, load(t, header+`spec:
  kubernetesVersion: "1.30"
  workers:
    - {name: a, count: 2, kubernetesVersion: "1.30", labels: {x: "true", y: "1", z: "010"}, kubelet: {extraArgs: {e: "😀"}}}
    - {name: b, count: 3, kubernetesVersion: "1.30", labels: {x: "true", y: "1", z: "010"}, kubelet: {extraArgs: {e: "😀"}}}`, config.Options{}))
	const group = `"kubernetesVersion":1.30,"labels":{"x":true,"y":1,"z":"010"},"kubelet":{"extraArgs":{"e":"\ud83d\ude00"}}`
	for name, text := range map[string]string{
		"unquoted, with a merge key": header + `spec:
  kubernetesVersion: 1.30
  workers:
    - &a {name: a, count: 2, kubernetesVersion: 1.30, labels: {x: true, y: 1, z: 010}, kubelet: {extraArgs: {e: 😀}}}
    - {name: b, <<: [{count: 3}, *a]}`,
		"as kubectl prints it": `{"apiVersion":"slipway.dev\/v1alpha1","kind":"Cluster","status":{"phase":"Ready","later":1},
			"metadata":{"name":"demo","uid":"1","resourceVersion":"2","generation":3,"creationTimestamp":"2026-01-02T03:04:05Z","finalizers":["a"],
				"annotations":{"kubectl.kubernetes.io/last-applied-configuration":"{}"},"managedFields":[{"manager":"m","fieldsV1":{"f:spec":{}}}]},
			"spec":{"kubernetesVersion":"v1.30","workers":[{"name":"a","count":2,` + group + `},{"name":"b","count":3,` + group + `}]}}`,
	} {
		if got := configtest.Print(t, load(t, text, config.Options{})); got != want || !strings.Contains(got, `kubernetesVersion: "1.30"`) {
			t.Errorf("%s gives\n%s", name, got)
		}
	}
}

func TestErrors(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	for name, tc := range map[string]struct {
		text string
		want []string
	}{
		"all in one run": {header + "spec:\n  controlPlane:\n    count: 2\n  workers:\n    - lables: {}\n      count: \"3\"\n  network: {cni: buitlin}", []string{
			"<stdin>:6: spec.controlPlane.count: Invalid value: 2: must be odd",
			`<stdin>:8: spec.workers[0].lables: unknown field; did you mean "labels"?`,
			`<stdin>:9: spec.workers[0].count: must be a whole number, not the quoted text "3"`,
			`<stdin>:10: spec.network.cni: Unsupported value: "buitlin"`,
		}},
		"a duplicate key":     {header + "spec:\n  workers: []\n  workers: []", []string{`<stdin>:6: spec.workers: duplicate key "workers", first set on line 5`}},
		"a tab":               {header + "spec:\n\tworkers: []", []string{"<stdin>:5: not valid YAML: this line is indented with a tab"}},
		"a tab after a value": {header + "spec:\n  kubernetesVersion: 1.34\n\n\tworkers: []", []string{"<stdin>:7: not valid YAML: this line is indented with a tab"}},
		"a no-break space":    {strings.Replace(header, "kind: ", "kind:\u00a0", 1), []string{"<stdin>:2: not valid YAML: this line has a no-break space"}},
		"a fence":             {"```yaml\n" + header, []string{"<stdin>:1: not valid YAML: this line is a Markdown fence"}},
		"a fraction":          {header + "spec: {controlPlane: {count: 1.5}}", []string{`must be a whole number, not "1.5"`}},
		"a huge count":        {header + "spec: {controlPlane: {count: 4294967297}}", []string{"must be a smaller whole number"}},
		"a huge quantity":     {header + "spec: {controlPlane: {machine: {memory: 1e2000000000}}}", []string{"must be a quantity"}},
		"a template":          {header + "spec: {kubernetesVersion: {{ .Version }}}", []string{"put a value that starts with {{ in quotes", "must be text"}},
		"no apiVersion":       {"kind: VSphereMachineConfig", []string{"apiVersion: Required value: this VSphereMachineConfig document needs one, such as anywhere.eks"}},
		"a newer version":     {strings.Replace(header, "v1alpha1", "v1", 1), []string{"<stdin>:1: apiVersion: this release does not read"}},
		"a misspelt kind":     {strings.Replace(header, "Cluster", "cluster", 1), []string{`did you mean "Cluster"?`}},
		"nothing":             {"# only this\n", []string{"<stdin>: no Cluster found"}},
		"a scalar":            {"hello", []string{"must be an object"}},
		"twice":               {header + "---\n" + header, []string{`<stdin>:7: metadata.name: there is another Cluster named "demo", at <stdin>:3`}},
		"Latin-1":             {header + "# caf\xe9\n", []string{"save the file as UTF-8"}},
		"too large":           {header + "#" + strings.Repeat("x", 4<<20), []string{"limit of 4 MiB"}},
		"too many documents":  {strings.Repeat("---\na: 1\n", 1001), []string{"limit of 1000 documents"}},
		"too many items":      {"kind: List\nitems:\n" + strings.Repeat("- a: 1\n", 1001), []string{"limit of 1000 documents"}},
		"too long a list":     {header + "spec: {workers: [" + strings.Repeat("{},", 1001) + "]}", []string{"spec.workers: has more than the limit of 1000 items"}},
		"too deep":            {strings.Repeat("[", 102) + strings.Repeat("]", 102), []string{"limit of 100 levels"}},
		"far too deep":        {strings.Repeat("[", 100_000), []string{"limit of 100 levels"}},
		"a cycle":             {"&a [*a]", []string{"limit of 100 levels"}},
		"too many aliases":    {bomb, []string{"aliases expand past the limit"}},
		"too long aliases":    {"a: &a " + strings.Repeat("x", 1<<20) + "\nb: [*a, *a, *a, *a, *a]", []string{"aliases expand past the limit"}},
		"a proxy's password":  {header + "spec: {proxy: {httpProxy: 'http://me:hunter2%@proxy:x'}}", []string{`"http://xxxxx@proxy:x"`}},
		"a misplaced proxy":   {header + "spec: {proxy: 'http://me:hunter2@proxy'}", []string{"must be a mapping"}},
		"a Secret's value": {header + "---\napiVersion: v1\nkind: Secret\nmetadata: {name: s}\ndata: {password: hunter2!}\nstringData: hunter2", []string{
			"<stdin>:8: Secret data[password]: must be base64 text", "<stdin>:9: Secret stringData: must be a mapping",
		}},
		"a password as an alias": {"password: *hunter2", []string{"an alias has no anchor"}},
		"a missing manifest":     {header + "spec: {addons: [{name: a, manifests: [absent.yaml]}]}", []string{"spec.addons[0].manifests[0]: absent.yaml cannot be read: no such file"}},
		"a manifest's URL":       {header + "spec: {addons: [{name: a, manifests: ['https://example.com/a.yaml']}]}", []string{"fetches none"}},
		"a nameless manifest":    {header + "spec: {addons: [{name: a, manifests: [{apiVersion: v1, kind: Secret, stringData: {a: hunter2}}]}]}", []string{"metadata.name"}},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := configtest.Load(tc.text, config.Options{})
			got, _ := errors.AsType[config.Diagnostics](err)
			matches := func(d config.Diagnostic, want string) bool { return strings.Contains(d.String(), want) }
			if !slices.EqualFunc(got, tc.want, matches) || strings.Contains(got.Error(), "hunter2") {
				t.Errorf("got\n%.2000v\nwant %q", err, tc.want)
			}
		})
	}
}

func TestFoldersAndSeveralInputs(t *testing.T) {
	parts := strings.SplitN(sample(t, "eksa/testdata/docker.yaml"), "---\n", 3)
	dir := writeFiles(t, map[string]string{
		"z-flux.yml": parts[0], "clusters.yaml": parts[2], "kustomization.yaml": "resources: [clusters.yaml]",
		"other.json": `{"apiVersion": "apps/v1", "kind": "Deployment"}`, "notes.txt": "\t", ".hidden.yaml": "\t", "below/more.yaml": "\t",
	})
	result, err := config.Load([]string{dir, "-", filepath.Join(dir, "z-flux.yml")}, config.Options{Stdin: strings.NewReader(parts[1])})
	if err != nil {
		t.Fatal(err)
	}
	if warnings := result.Warnings.Error(); len(result.Clusters) != 2 ||
		!strings.Contains(warnings, "kustomization.yaml: skipped") || !strings.Contains(warnings, "other.json:1: kind: skipped") {
		t.Errorf("got %d clusters, and\n%s", len(result.Clusters), warnings)
	}
	if _, err := config.Load([]string{"absent.yaml"}, config.Options{}); err == nil || err.Error() != "absent.yaml: cannot be read: no such file or directory" {
		t.Errorf("got %v", err)
	}
}

func TestAddonsAndPaths(t *testing.T) {
	object := func(name string) string {
		return "{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + ", labels: {a: 1.10}}, immutable: true}\n"
	}
	files := map[string]string{
		"one.yaml": object("a") + "---\n" + object("b"), "more/c.yaml": object("c"),
		"cluster.yaml": header + fmt.Sprintf(`spec:
  controlPlane:
    machine: {mounts: [{hostPath: data, machinePath: /data}]}
    apiServer: {auditPolicy: "{apiVersion: audit.k8s.io/v1, kind: Policy, rules: [{level: None}]}"}
  addons:
    - name: all
      manifests: [one.yaml, more, %q, {kind: List, items: [%s]}]`, object("d"), strings.TrimSpace(object("e"))),
	}
	result, err := config.Load([]string{filepath.Join(writeFiles(t, files), "cluster.yaml")}, config.Options{})
	if err != nil {
		t.Fatal(err)
	}
	s := result.Clusters[0].Spec
	for i, name := range []string{"a", "b", "c", "d", "e"} {
		want := `{"apiVersion":"v1","immutable":true,"kind":"ConfigMap","metadata":{"labels":{"a":"1.10"},"name":"` + name + `"}}`
		if got := string(s.Addons[0].Manifests[i].Raw); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if wd, _ := os.Getwd(); s.ControlPlane.Machine.Mounts[0].HostPath != filepath.Join(wd, "data") {
		t.Errorf("got the mount %+v", s.ControlPlane.Machine.Mounts[0])
	}
	checkStable(t, result)

	files["more/c.yaml"] = "# c\n{kind: ConfigMap}"
	if _, err := config.Load([]string{filepath.Join(writeFiles(t, files), "cluster.yaml")}, config.Options{}); err == nil || !strings.Contains(err.Error(), "c.yaml:2: ") {
		t.Errorf("a fault in a manifest file: got %v", err)
	}
}

package config_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/config"
	"slipway.dev/slipway/internal/config/configtest"
	"slipway.dev/slipway/internal/config/source"
	"slipway.dev/slipway/internal/kubeversion"
)

func TestFromFlags(t *testing.T) {
	result, err := config.FromFlags(config.Options{Name: "demo", Provider: "local", KubernetesVersion: "v1.33", ControlPlanes: new(int32(3)), Workers: new(int32(2))})
	if err != nil || result.Warnings != nil {
		t.Fatalf("got %v, %v", result, err)
	}
	want := load(t, header+"spec: {kubernetesVersion: 1.33, controlPlane: {count: 3}, workers: [{count: 2}]}", config.Options{})
	if diff := cmp.Diff(configtest.Print(t, want), configtest.Print(t, result)); diff != "" {
		t.Error(diff)
	}
	for want, o := range map[string]config.Options{
		"NAME: Required":                          {},
		`NAME: Invalid value: "Demo"`:             {Name: "Demo"},
		"--control-planes: Invalid value: 2":      {Name: "a", ControlPlanes: new(int32(2))},
		"--workers: Invalid value: -1":            {Name: "a", Workers: new(int32(-1))},
		`--kubernetes-version: Invalid value: "x`: {Name: "a", KubernetesVersion: "x"},
		`--provider: Unsupported value: "aws"`:    {Name: "a", Provider: "aws"},
		"--provider: vsphere needs settings":      {Name: "a", Provider: "vsphere"},
	} {
		if _, err := config.FromFlags(o); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestRehearsal(t *testing.T) {
	text := sample(t, "eksa/testdata/vsphere.yaml")
	native := configtest.Print(t, load(t, text, config.Options{}))
	native = strings.Replace(native, "\nmetadata:\n", "\nmetadata:\n  annotations: {slipway.dev/id: production}\n", 1)
	for _, text := range []string{text, native} {
		result := load(t, text, config.Options{Provider: v1alpha1.ProviderLocal, KubernetesVersion: "1.34"})
		printed := configtest.Print(t, result)
		for _, trace := range []string{"192.0.2.10", "vcenter", "git.example.com", "mode: self", "production", "osFamily", "1.33"} {
			if strings.Contains(printed, trace) {
				t.Errorf("%q is left in\n%s", trace, printed)
			}
		}
		if s := result.Clusters[0].Spec; *s.ControlPlane.Count != 4 || s.Etcd == nil || s.Workers[0].Labels["ssd"] != "true" || s.Workers[0].Machine.CPUs != 4 {
			t.Errorf("the shape is lost in\n%s", printed)
		}
		if warnings := result.Warnings.Error(); strings.Count(warnings, "rehearsal: ") != 1 ||
			!strings.Contains(warnings, "left out: GitOps, self-management, the endpoint 192.0.2.10") {
			t.Errorf("got\n%s", warnings)
		}
		if refusals := result.Refusals(false).Error(); strings.Contains(refusals, "Bottlerocket") || len(result.Refusals(true)) != 0 {
			t.Errorf("got\n%s", refusals)
		}
	}
}

func TestRefusals(t *testing.T) {
	docker := sample(t, "eksa/testdata/docker.yaml")
	for name, tc := range map[string]struct {
		text    string
		options config.Options
		class   source.Class
		want    string
	}{
		"no bundle":         {header + "spec: {kubernetesVersion: 1.21}", config.Options{}, source.NoBundle, "--kubernetes-version"},
		"an overridden one": {header + "spec: {workers: [{kubernetesVersion: 1.21}]}", config.Options{KubernetesVersion: "1.34"}, source.Note, "own version, 1.21"},
		"the nearest patch": {header + "spec: {kubernetesVersion: 1.35.1}", config.Options{Versions: kubeversion.Set{{Minor: 35, Patch: 2}}}, source.Note, "1.35.2, will be used"},
		"skew":              {header + "spec: {kubernetesVersion: 1.33, workers: [{kubernetesVersion: 1.34}]}", config.Options{}, source.Blocker, "newer than"},
		"no refusal":        {header + "---\napiVersion: v1\nkind: Namespace", config.Options{}, source.Note, "skipped"},
		"a bare provider":   {header + "spec:\n  provider:\n    virtual:\n  proxy: {httpProxy: 'http://a.example'}", config.Options{}, source.Blocker, "in shared mode"},
		"an endpoint in the pod range": {header + "spec: {controlPlane: {endpoint: 10.244.0.9}}", config.Options{}, source.Blocker,
			`"10.244.0.9": lies inside the pod range 10.244.0.0/16`},
	} {
		result := load(t, tc.text, tc.options)
		if w := result.Warnings; len(w) != 1 || w[0].Class != tc.class || !strings.Contains(w[0].Message, tc.want) || (result.Refusals(true) == nil) != (tc.class == source.Note) {
			t.Errorf("%s: got %+v", name, []config.Diagnostic(w))
		}
	}
	badCA := load(t, strings.Replace(docker, "{endpoint: ", "{caCertContent: abc, endpoint: ", 1), config.Options{Provider: "local"}).Refusals(true)
	if len(badCA) != 1 || badCA[0].Path != "spec.registryMirrorConfiguration.caCertContent" {
		t.Errorf("a CA that is no certificate: got %v", badCA)
	}
	if _, err := configtest.Load(docker, config.Options{Name: "one"}); err == nil || !strings.Contains(err.Error(), "holds 2 clusters") {
		t.Errorf("one name for two clusters: got %v", err)
	}
}

// Each is a fault that EKS Anywhere once had.
func TestTraps(t *testing.T) {
	text := sample(t, "eksa/testdata/vsphere.yaml")
	convert := func(pairs ...string) *config.Result {
		return load(t, strings.NewReplacer(pairs...).Replace(text), config.Options{})
	}
	original := configtest.Print(t, convert())

	t.Run("a certificate survives any separator", func(t *testing.T) {
		_, pem, _ := strings.Cut(text, "caCertContent: |\n")
		pem, _, _ = strings.Cut(strings.ReplaceAll(pem, "      ", ""), "  machineHealthCheck")
		if got := convert("\n---\n", "\r\n--- # note\r\n", "\n", "\r\n").Clusters[0].Spec.RegistryMirrors[0].CABundle; got != pem || pem == "" {
			t.Errorf("got %q, want %q", got, pem)
		}
	})
	t.Run("1.30 is not 1.3", func(t *testing.T) {
		if got := configtest.Print(t, convert("Version: 1.34", "Version: 1.30", "Version: 1.33", "Version: 1.30")); strings.Count(got, `kubernetesVersion: "1.30"`) != 2 {
			t.Error(got)
		}
	})
	t.Run("a referenced object has no apiVersion", func(t *testing.T) {
		_, err := configtest.Load(strings.Replace(text, "apiVersion: anywhere.eks.amazonaws.com/v1alpha1\nkind: OIDC", "kind: OIDC", 1), config.Options{})
		if err == nil || !strings.Contains(err.Error(), "this OIDCConfig document needs one") || !strings.Contains(err.Error(), `no OIDCConfig named "login"`) {
			t.Errorf("got %v", err)
		}
	})
	t.Run("the endpoint lies in the service range", func(t *testing.T) {
		const want = `spec.controlPlaneConfiguration.endpoint.host: Invalid value: "10.100.0.1": lies inside the service range 10.96.0.0/12`
		if got := convert("192.0.2.10", "10.100.0.1").Refusals(true).Error(); !strings.Contains(got, want) {
			t.Error(got)
		}
	})
	t.Run("a machine config is renamed", func(t *testing.T) {
		if diff := cmp.Diff(original, configtest.Print(t, convert("name: ubuntu", "name: renamed"))); diff != "" {
			t.Error(diff)
		}
	})
	t.Run("only autoscaling is added", func(t *testing.T) {
		got := convert("    - name: rockets\n", "    - name: rockets\n      autoscalingConfiguration: {minCount: 2, maxCount: 4}\n").Clusters[0].Spec.Workers[1]
		if got.Autoscaling == nil || got.Autoscaling.MaxCount != 4 || *got.Count != 2 {
			t.Errorf("got %+v", got)
		}
	})
}

func TestFillSecrets(t *testing.T) {
	const (
		mirrors = header + "spec: {registryMirrors: [{url: 'https://a.example', credentialsRef: {name: login}}, {url: 'https://b.example', credentialsRef: {name: login}}]}\n"
		secret  = "---\napiVersion: v1\nkind: Secret\nmetadata: {name: login%s}\ndata: {username: ZmlsZQ==}\nstringData: {%s: 0123}"
	)
	both := map[string]string{"SLIPWAY_REGISTRY_USERNAME": "ours", "SLIPWAY_REGISTRY_PASSWORD": "1", "REGISTRY_USERNAME": "theirs", "REGISTRY_PASSWORD": "2"}
	for _, tc := range []struct {
		text string
		env  map[string]string
		want string
	}{
		{mirrors + fmt.Sprintf(secret, "", "password"), both, "login=file:0123;"},
		{mirrors + fmt.Sprintf(secret, ", namespace: other", "password"), both, "login=ours:1;"},
		{mirrors, map[string]string{"REGISTRY_USERNAME": "theirs", "REGISTRY_PASSWORD": "2"}, "login=theirs:2;"},
		{mirrors, map[string]string{"REGISTRY_USERNAME": "theirs"}, "spec.registryMirrors[0].credentialsRef: REGISTRY_USERNAME is set, but REGISTRY_PASSWORD is not"},
		{mirrors, nil, "set SLIPWAY_REGISTRY_USERNAME and SLIPWAY_REGISTRY_PASSWORD"},
		{mirrors + fmt.Sprintf(secret, "", "pass"), nil, "needs the keys username and password"},
		{header + "spec: {addons: [{name: a, secretRef: {name: more}}]}", both, `spec.addons[0].secretRef: no file holds the Secret "more"`},
		{sample(t, "kind/testdata/all.yaml"), nil, "dev-example-registry-0=puller:hunter2;"},
	} {
		result := load(t, tc.text, config.Options{})
		secrets, err := config.FillSecrets(result, result.Clusters[0], func(name string) string { return tc.env[name] })
		got := ""
		for _, s := range secrets {
			got += fmt.Sprintf("%s=%s:%s;", s.Name, s.Data["username"], s.Data["password"])
		}
		if got != tc.want && (err == nil || !strings.Contains(err.Error(), tc.want)) {
			t.Errorf("got %q, %v; want %q", got, err, tc.want)
		}
	}
}

func TestStarter(t *testing.T) {
	for _, provider := range []v1alpha1.ProviderName{"local", "docker", "vsphere", "nutanix", "virtual"} {
		text, err := config.Starter("007", provider)
		if err != nil {
			t.Fatal(err)
		}
		result := load(t, string(text), config.Options{})
		if c := result.Clusters[0]; c.Name != "007" || c.Spec.Provider.Name() != provider || len(result.Warnings) > 0 {
			t.Errorf("%s: got %s on %s, and %v", provider, c.Name, c.Spec.Provider.Name(), result.Warnings)
		}
	}
	for name, provider := range map[string]v1alpha1.ProviderName{"a: b": "local", "demo": "aws"} {
		if _, err := config.Starter(name, provider); err == nil {
			t.Errorf("%q on %s was accepted", name, provider)
		}
	}
}

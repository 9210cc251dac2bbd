package render_test

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/pelletier/go-toml/v2"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootdata"
	"slipway.dev/slipway/internal/render"
	"slipway.dev/slipway/internal/testkit/must"
	"slipway.dev/slipway/internal/testkit/specs"
)

// expand does what kubelet does to a container's command, in an environment of HOME and http_proxy.
func expand(text string) string {
	return regexp.MustCompile(`\$\$|\$\([^)]*\)`).ReplaceAllStringFunc(text, func(match string) string {
		switch match {
		case "$$":
			return "$"
		case "$(HOME)", "$(http_proxy)":
			return "expanded"
		}
		return match
	})
}

func TestUsersTextStaysText(t *testing.T) {
	for _, text := range []string{
		`"double" and 'single' \n`, "`id` ${HOME}", "$(touch x)", "$(HOME)", "$(http_proxy)", "$$", "$$$(HOME)", "5$",
		"$(echo $$)", "$(echo $(HOME))", "{{ .Name }} {% raw %}", "two\nlines: x\r\n", "<&> \u00e9",
	} {
		t.Run(text, func(t *testing.T) {
			cluster := specs.Pinned(t, "")
			args := map[string]string{"text": text}
			cp := &cluster.Spec.ControlPlane
			cp.APIServer.ExtraArgs, cp.Kubelet.ExtraArgs = args, args
			cp.Kubelet.Config = &runtime.RawExtension{Raw: must.Get(json.Marshal(map[string]string{"podLogsDir": text}))(t)}
			cluster.Spec.ContainerdPatches = []string{text}
			cluster.Spec.RegistryMirrors = []v1alpha1.RegistryMirror{
				{Registry: "*", URL: "https://a.example.com", CredentialsRef: &v1alpha1.SecretReference{Name: "login"}},
			}
			objects := rendered(t, cluster)

			var settings bootdata.Settings
			var config map[string]string
			var auth struct {
				Plugins map[string]struct {
					Registry struct {
						Configs map[string]struct{ Auth struct{ Password string } }
					}
				}
			}
			for _, err := range []error{
				json.Unmarshal([]byte(controlPlaneFile(t, objects, bootdata.SettingsPath)), &settings),
				json.Unmarshal([]byte(controlPlaneFile(t, objects, "/etc/kubernetes/patches/kubeletconfiguration001+merge.json")), &config),
				toml.Unmarshal([]byte(decoded(t, must.Get(render.RegistryAuth(cluster, login("user", text)))(t)).StringData["auth.toml"]), &auth),
			} {
				if err != nil {
					t.Fatal(err)
				}
			}
			for place, got := range map[string]string{
				"kube-apiserver's argument": expand(*objects.ControlPlane.KubeadmControlPlane.Spec.KubeadmConfigSpec.ClusterConfiguration.APIServer.ExtraArgs[0].Value),
				"kubelet's argument":        strings.TrimPrefix(settings.KubeletArgs[0], "--text="),
				"kubelet's configuration":   config["podLogsDir"],
				"containerd's patch":        controlPlaneFile(t, objects, bootdata.ContainerdPatchDir+"/000.toml"),
				"the mirror's password":     auth.Plugins["io.containerd.grpc.v1.cri"].Registry.Configs["a.example.com"].Auth.Password,
			} {
				if got != text {
					t.Errorf("%s is %q", place, got)
				}
			}
		})
	}
}

func TestLargeIntegersSurvive(t *testing.T) {
	const config = `{"podPidsLimit":9223372036854775807}`
	cluster := specs.Pinned(t, "")
	cluster.Spec.ControlPlane.Kubelet.Config = &runtime.RawExtension{Raw: []byte(config)}
	if got := controlPlaneFile(t, rendered(t, cluster), "/etc/kubernetes/patches/kubeletconfiguration001+merge.json"); got != config {
		t.Errorf("kubelet gets %s", got)
	}
}

func TestMirrorsAreTriedInTheSpecsOrder(t *testing.T) {
	text := controlPlaneFile(t, rendered(t, fullCluster(t)), bootdata.RegistryHostsDir+"/images.example.com/hosts.toml")
	type host struct {
		Capabilities []string
		CA           string
		SkipVerify   bool `toml:"skip_verify"`
		OverridePath bool `toml:"override_path"`
	}
	var file struct{ Host map[string]host }
	if err := toml.NewDecoder(strings.NewReader(text)).DisallowUnknownFields().Decode(&file); err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	const first, second = "https://z.example.com/v2/cache", "https://a.example.com:5000"
	pull := []string{"pull", "resolve"}
	if diff := cmp.Diff(map[string]host{
		first:  {Capabilities: pull, CA: bootdata.RegistryHostsDir + "/mirror-0.crt", OverridePath: true},
		second: {Capabilities: pull, SkipVerify: true},
	}, file.Host); diff != "" {
		t.Error(diff)
	}
	if strings.Index(text, first) > strings.Index(text, second) {
		t.Errorf("the mirrors changed places:\n%s", text)
	}
}

func TestAMissingLoginIsNamed(t *testing.T) {
	if _, err := render.RegistryAuth(fullCluster(t), login("user", "")); err == nil || !strings.Contains(err.Error(), `registryMirrors[0].credentialsRef: the Secret "login"`) {
		t.Errorf("got %v", err)
	}
}

func TestLongNamesStayDistinctLabels(t *testing.T) {
	long := strings.Repeat("g", 62)
	for _, name := range []string{strings.Repeat("c", 38), strings.Repeat("c", 44), strings.Repeat("c", 63)} {
		cluster := specs.Pinned(t, "workers: [{name: "+long+"a}, {name: "+long+"b}]")
		cluster.Name = name
		var names []string
		for _, group := range rendered(t, cluster).Groups() {
			names = append(names, group.Template.Name, render.GroupName(name, group.Name))
		}
		for _, name := range names {
			if problems := validation.IsDNS1123Label(name); len(problems) > 0 {
				t.Errorf("%s: %v", name, problems)
			}
		}
		if len(slices.Compact(slices.Sorted(slices.Values(names)))) != len(names) {
			t.Errorf("names collide: %q", names)
		}
	}
}

func TestOtherRulesAndUnpinnedVersionsAreRefused(t *testing.T) {
	for annotation, want := range map[string]string{
		v1alpha1.RendererAnnotation: `rules version "{}"`,
		v1alpha1.PinsAnnotation:     "has not been resolved",
	} {
		cluster := specs.Pinned(t, "")
		cluster.Annotations[annotation] = "{}"
		if _, err := render.Cluster(cluster, cluster.Spec.KubernetesVersion); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", annotation, err, want)
		}
	}
}

func TestAControlPlaneWithoutWorkersIsSchedulable(t *testing.T) {
	for text, taints := range map[string]int{
		``:                               0,
		`workers: [{count: 0}]`:          0,
		`workers: [{count: 1}]`:          1,
		`controlPlane: {schedulable: n}`: 1,

		`workers: [{autoscaling: {minCount: 0, maxCount: 1}}]`:                                                        1,
		`{workers: [{}], controlPlane: {schedulable: true}}`:                                                          0,
		`{workers: [{}], controlPlane: {taints: [{key: node-role.kubernetes.io/control-plane, effect: NoSchedule}]}}`: 1,
	} {
		if got := render.ControlPlaneTaints(specs.Pinned(t, text)); len(got) != taints {
			t.Errorf("%s: got %v", text, got)
		}
	}
}

func TestAPercentageBrakeAlwaysAllowsOne(t *testing.T) {
	for _, test := range []struct {
		limit    string
		machines int32
		want     string
	}{{"40%", 2, "1"}, {"40%", 3, "40%"}, {"0%", 2, "0%"}, {"0", 2, "0"}, {"3", 1, "3"}} {
		if got := render.Brake(new(intstr.Parse(test.limit)), test.machines).String(); got != test.want {
			t.Errorf("%s of %d is %s, want %s", test.limit, test.machines, got, test.want)
		}
	}
}

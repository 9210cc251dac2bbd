package objects_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	psa "k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/testkit/must"
	"slipway.dev/slipway/internal/virtual"
	"slipway.dev/slipway/internal/virtual/objects"
)

func equal(t *testing.T, what string, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func replaced(t *testing.T, before, after objects.Input) string {
	var names []string
	was := groups(t, before)
	for i, g := range groups(t, after) {
		if g.Digest() != was[i].Digest() {
			names = append(names, g.Name)
		}
	}
	return strings.Join(names, " ")
}

func TestWhichEditsNeedNewPods(t *testing.T) {
	const none, servers, agents, all, onlyVirtual = "", "control-plane", "web", "control-plane web", "-"
	for edit, want := range map[string][2]string{
		`controlPlane.count=3`:                            {none, none},
		`controlPlane.certSANs=[api.example.com]`:         {none, none},
		`provider.virtual.expose={type: NodePort}`:        {none, none},
		`provider.virtual.storage.size=9Gi`:               {none, none},
		`provider.virtual.timeToLive=1h`:                  {none, none},
		`addons=[{name: a, secretRef: {name: a}}]`:        {none, none},
		`workers.0.labels.a=b`:                            {none, none},
		`workers.0.taints=[{key: a, effect: NoSchedule}]`: {none, none},
		`workers.0.count=4`:                               {onlyVirtual, none},
		`controlPlane.schedulable=false`:                  {onlyVirtual, none},

		`controlPlane.apiServer.extraArgs.v="2"`:                                                                 {servers, servers},
		`controlPlane.scheduler.extraArgs.v="2"`:                                                                 {servers, servers},
		`controlPlane.controllerManager.extraArgs.v="2"`:                                                         {servers, servers},
		`controlPlane.machine.virtual.env=[{name: A, value: b}]`:                                                 {servers, servers},
		`controlPlane.apiServer.auditPolicy={apiVersion: audit.k8s.io/v1, kind: Policy, rules: [{level: None}]}`: {servers, servers},

		`workers.0.machine.virtual.env=[{name: A, value: b}]`: {agents, agents},
		`workers.0.machine.virtual.nodeSelector.a=b`:          {agents, agents},
		`workers.0.machine.memory=1Gi`:                        {agents, agents},
		`workers.0.kubelet.config={maxPods: 9}`:               {onlyVirtual, agents},
		`provider.virtual.sync.ingresses.enabled=true`:        {agents, none},
		`featureGates.A=true`:                                 {servers, all},
		`containerdPatches=["a = 1"]`:                         {onlyVirtual, all},
		`kubernetesVersion="1.33"`:                            {all, all},
	} {
		for i, base := range []string{shared, nested} {
			if want[i] != onlyVirtual {
				equal(t, edit+" on "+base, replaced(t, input(t, base), input(t, base, edit)), want[i])
			}
		}
	}
}

func TestAFileThatIsReadOnlyAtTheStartNeedsANewPodButItsSpellingDoesNot(t *testing.T) {
	audit := func(policy string) objects.Input {
		in := input(t, shared, "controlPlane.apiServer.auditPolicy={apiVersion: audit.k8s.io/v1, kind: Policy, rules: [{level: None}]}")
		in.Cluster.Spec.ControlPlane.APIServer.AuditPolicy.Raw = []byte(policy)
		return in
	}
	before := audit(`{"kind":"Policy","rules":[{"level":"None"}]}`)
	equal(t, "other rules", replaced(t, before, audit(`{"kind":"Policy","rules":[{"level":"Metadata"}]}`)), "control-plane")
	equal(t, "another order", replaced(t, before, audit(`{"rules": [{"level": "None"}], "kind": "Policy"}`)), "")
}

// expand does to an argument what kubelet does, with every variable defined.
var expand = strings.NewReplacer("$$", "$", "$(", "EXPANDED(").Replace

func TestUsersTextStaysText(t *testing.T) {
	for _, text := range []string{"$(SLIPWAY_POD_IP)", "$$(A) $", "a b; `c` | d > e", `"a" 'b' \n`, "{{ .A }} %s", "a: b # c", "é=ü,--x"} {
		quoted := string(must.Get(json.Marshal(text))(t))
		in := input(t, nested,
			"controlPlane.apiServer.extraArgs.text="+quoted, "controlPlane.controllerManager.extraArgs.text="+quoted, "controlPlane.scheduler.extraArgs.text="+quoted,
			fmt.Sprintf("controlPlane.apiServer.oidc={issuerURL: 'https://issuer.example.com', clientID: %s, requiredClaims: {a: %[1]s}}", quoted),
			"controlPlane.machine.virtual.env=[{name: TEXT, value: "+quoted+"}]", "controlPlane.kubelet.config={podLogsDir: "+quoted+"}")
		servers := groups(t, in)[0]
		wanted := map[string][]string{
			"kube-apiserver":          {"--text=" + text, "--oidc-client-id=" + text, "--oidc-required-claim=a=" + text, "--advertise-address=EXPANDED(SLIPWAY_POD_IP)"},
			"kube-controller-manager": {"--text=" + text},
			"kube-scheduler":          {"--text=" + text},
		}
		for _, c := range servers.Template.Spec.Containers {
			wanted[c.Name] = slices.DeleteFunc(wanted[c.Name], func(want string) bool {
				return slices.ContainsFunc(c.Args, func(arg string) bool { return expand(arg) == want })
			})
			// A variable is Kubernetes' own type, and keeps the meaning that it has there.
			equal(t, "the last variable of "+c.Name, c.Env[len(c.Env)-1], corev1.EnvVar{Name: "TEXT", Value: text})
		}
		for name, missing := range wanted {
			if len(missing) > 0 {
				t.Errorf("%s does not get %q", name, missing)
			}
		}
		var kubelet struct{ PodLogsDir string }
		if err := json.Unmarshal(decoded[virtual.NodeConfig](t, servers.Files[virtual.NodeFile]).Files[virtual.KubeletConfigPath], &kubelet); err != nil {
			t.Fatal(err)
		}
		equal(t, "kubelet's setting", kubelet.PodLogsDir, text)
	}
}

func TestSharedModeMeetsTheRestrictedLevel(t *testing.T) {
	checks := must.Get(policy.NewEvaluator(policy.DefaultChecks(), nil))(t)
	for name, in := range samples(t) {
		for _, g := range groups(t, in) {
			pod := g.Template
			result := policy.AggregateCheckResults(checks.EvaluatePod(psa.LevelVersion{Level: psa.LevelRestricted, Version: psa.LatestVersion()}, &pod.ObjectMeta, &pod.Spec))
			equal(t, name+" "+g.Name+" is allowed: "+result.ForbiddenDetail(), result.Allowed, objects.IsShared(in.Cluster))
		}
	}
}

func TestAgentsHoldNoAuthoritysKeyAndOnlySharedOnesAHostToken(t *testing.T) {
	for name, in := range samples(t) {
		for _, g := range groups(t, in) {
			mount := g.Template.Spec.AutomountServiceAccountToken
			equal(t, name+" "+g.Name+" has a token", mount == nil || *mount, objects.IsShared(in.Cluster) && !g.IsServers())
			equal(t, name+" "+g.Name+" can sign", slices.ContainsFunc(g.Authorities, func(file string) bool { return strings.HasSuffix(file, ".key") }), g.IsServers())
		}
	}
}

func TestContainersShareTheSizeOfTheirPod(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 50 {
		limits, requests := corev1.ResourceList{"example.com/device": resource.MustParse("1")}, corev1.ResourceList{}
		limit := 100 + random.IntN(4000)
		limits[corev1.ResourceCPU], limits[corev1.ResourceMemory] = resource.MustParse(fmt.Sprint(limit, "m")), resource.MustParse(fmt.Sprint(limit, "Mi"))
		if request := 50 + random.IntN(limit-50); request%2 == 0 {
			requests[corev1.ResourceCPU], requests[corev1.ResourceMemory] = resource.MustParse(fmt.Sprint(request, "m")), resource.MustParse(fmt.Sprint(request, "Mi"))
		}
		size := string(must.Get(json.Marshal(corev1.ResourceRequirements{Limits: limits, Requests: requests}))(t))
		containers := groups(t, input(t, []string{shared, nested}[random.IntN(2)], "controlPlane.machine.virtual.resources="+size))[0].Template.Spec.Containers
		for name, whole := range limits {
			var limited, requested int64
			for _, c := range containers {
				limit, request := c.Resources.Limits[name], c.Resources.Requests[name]
				if request.Cmp(limit) > 0 {
					t.Errorf("%s: %s asks for more %s than its limit", size, c.Name, name)
				}
				limited, requested = limited+limit.MilliValue(), requested+request.MilliValue()
			}
			// Each share is rounded down.
			adds := func(sum int64, whole resource.Quantity) bool {
				return sum <= whole.MilliValue() && sum >= whole.MilliValue()*9/10
			}
			if request, given := requests[name]; !adds(limited, whole) || given && !adds(requested, request) {
				t.Errorf("%s: the containers' %s adds up to %dm of at most %dm", size, name, requested, limited)
			}
		}
	}
}

func TestAPolicyGivesDefaultsForPlacementAndOverridesSync(t *testing.T) {
	in := input(t, shared, "workers.0.machine.virtual.nodeSelector.pool=own", "provider.virtual.sync={priorityClasses: {enabled: true}, ingresses: {enabled: true}}")
	rights := len(in.AgentRights())
	in.Policy = v1alpha1.ClusterPolicySpec{
		ServerDefaults: v1alpha1.PodSettings{NodeSelector: map[string]string{"pool": "servers"}},
		AgentDefaults:  v1alpha1.PodSettings{NodeSelector: map[string]string{"pool": "agents"}, PriorityClassName: "low"},
		Sync:           v1alpha1.VirtualSync{PriorityClasses: v1alpha1.SyncRule{Enabled: new(false)}},
	}
	all := groups(t, in)
	config := decoded[virtual.KubeletConfig](t, all[1].Files[virtual.KubeletFile])
	equal(t, "the servers' pool", all[0].Template.Spec.NodeSelector["pool"], "servers")
	equal(t, "the agents' pool", all[1].Template.Spec.NodeSelector["pool"], "own")
	equal(t, "the tenant's pods", config.Pods, v1alpha1.PodSettings{NodeSelector: map[string]string{"pool": "own"}, PriorityClassName: "low"})
	equal(t, "priority classes, Ingresses and Services are synced",
		[]bool{*config.Sync.PriorityClasses.Enabled, *config.Sync.Ingresses.Enabled, *config.Sync.Services.Enabled}, []bool{false, true, true})
	equal(t, "the agents' rights", len(in.AgentRights()), rights-1)
}

func TestUnderAPolicyATenantCannotAskForPriorityClasses(t *testing.T) {
	in := input(t, shared, "provider.virtual.sync.priorityClasses.enabled=true")
	equal(t, "with no policy", in.SyncsPriorities(), true)
	in.Policy.AllowedMode = v1alpha1.VirtualModeShared
	equal(t, "with one that is silent", in.SyncsPriorities(), false)
	in.Policy.Sync.PriorityClasses.Enabled = new(true)
	equal(t, "with one that allows it", in.SyncsPriorities(), true)
}

func TestOnlyANewOrEphemeralClusterFoundsAnEmptyEtcd(t *testing.T) {
	for storage, keepsData := range map[string]bool{"persistent": true, "ephemeral": false} {
		in := input(t, shared, "provider.virtual.storage={type: "+storage+"}")
		equal(t, storage+", new", in.Members(1).AwaitSnapshot, false)
		in.Cluster.Status.KubernetesVersion = "1.34.3"
		equal(t, storage+", having run", in.Members(1).AwaitSnapshot, keepsData)
		in.Cluster.Annotations[v1alpha1.RestoringAnnotation] = ""
		equal(t, storage+", being restored", in.Members(1).AwaitSnapshot, true)
	}
}

func TestTheAPIsService(t *testing.T) {
	for expose, want := range map[string]string{
		"{annotations: {a: b}}":                "ClusterIP [443/0] map[a:b]",
		"{type: NodePort, port: 30443}":        "NodePort [443/30443] map[]",
		"{type: LoadBalancer, port: 443}":      "LoadBalancer [443/0] map[]",
		"{type: LoadBalancer, port: 8443}":     "LoadBalancer [443/0 8443/0] map[]",
		"{type: Ingress, annotations: {a: b}}": "ClusterIP [443/0] map[]",
	} {
		service := input(t, shared, "provider.virtual.expose="+expose, "controlPlane.certSANs=[api.example.com]").APIService()
		var ports []string
		for _, port := range service.Spec.Ports {
			ports = append(ports, fmt.Sprint(port.Port, "/", port.NodePort))
		}
		equal(t, expose, fmt.Sprintf("%s %v %v", service.Spec.Type, ports, service.Annotations), want)
	}
}

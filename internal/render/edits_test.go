package render_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/plan"
	"slipway.dev/slipway/internal/render"
	"slipway.dev/slipway/internal/spec"
	"slipway.dev/slipway/internal/testkit/must"
	"slipway.dev/slipway/internal/testkit/specs"
)

// The effects of an edit. Any other is a list of the groups whose machines it replaces.
const (
	everyGroup = "control-plane web batch"
	// inPlace changes what is rendered, and no template.
	inPlace = "in place"
	// notRendered is read from the Cluster itself, by the driver or the add-on sync.
	notRendered = "not rendered"
	// refused cannot change, or means nothing on the local provider.
	refused = "refused"
)

// fieldEdits maps edits of testdata/full.spec.yaml to their effects.
func fieldEdits() map[string]string {
	const cp = v1alpha1.ControlPlaneGroup
	edits := map[string]string{
		`kubernetesVersion="1.34.0"`:   refused,
		`provider={docker: {}}`:        refused,
		`provider.local.subnet=null`:   refused,
		`management={mode: self}`:      refused,
		`etcd={count: 3}`:              refused,
		`gitOps={}`:                    refused,
		`network.pods=10.11.0.0/16`:    refused,
		`network.services=null`:        refused,
		`network.nodePrefixLength=26`:  refused,
		`network.dnsDomain=null`:       refused,
		`network.cni=none`:             refused,
		`network.kubeProxy=nftables`:   refused,
		`network.addressPools=[{}]`:    refused,
		`controlPlane.endpoint=null`:   refused,
		`controlPlane.count=2`:         refused,
		`controlPlane.count=5`:         inPlace,
		`controlPlane.schedulable=yes`: inPlace,

		`controlPlane.loadBalancer=external`:                        refused,
		`controlPlane.rollout.maxUnavailable=1`:                     refused,
		`controlPlane.certSANs.-=other.example.com`:                 cp,
		`controlPlane.apiServer.extraArgs.v="9"`:                    cp,
		`controlPlane.apiServer.auditPolicy.rules.0.level=None`:     cp,
		`controlPlane.apiServer.oidc.issuerURL=https://id.example`:  cp,
		`controlPlane.apiServer.oidc.clientID=other`:                cp,
		`controlPlane.apiServer.oidc.caBundle=null`:                 cp,
		`controlPlane.apiServer.oidc.usernameClaim=null`:            cp,
		`controlPlane.apiServer.oidc.usernamePrefix=null`:           cp,
		`controlPlane.apiServer.oidc.groupsClaim=null`:              cp,
		`controlPlane.apiServer.oidc.groupsPrefix=null`:             cp,
		`controlPlane.apiServer.oidc.requiredClaims.team=red`:       cp,
		`controlPlane.controllerManager.extraArgs.v="9"`:            cp,
		`controlPlane.scheduler.extraArgs.v="9"`:                    cp,
		`workers.0.name=front`:                                      "front",
		`workers.0.count=0`:                                         inPlace,
		`workers.0.autoscaling={minCount: 1, maxCount: 3}`:          inPlace,
		`workers.0.rollout.maxUnavailable=2`:                        inPlace,
		`workers.0.kubernetesVersion="1.34.3"`:                      inPlace,
		`workers.1.autoscaling.minCount=0`:                          inPlace,
		`workers.1.autoscaling.maxCount=9`:                          inPlace,
		`workers.1.kubernetesVersion=null`:                          "batch",
		`featureGates.UserNamespacesSupport=true`:                   everyGroup,
		`kubeadmPatches.0.patch="scheduler: {extraVolumes: []}"`:    cp,
		`kubeadmPatches.1=null`:                                     everyGroup,
		`kubeadmPatches=[]`:                                         everyGroup,
		`kubeadmPatches.2.patch="serializeImagePulls: true"`:        everyGroup,
		`kubeadmPatches.3.patch="iptables: {masqueradeAll: false}"`: inPlace,
		`containerdPatches.-="version = 2"`:                         everyGroup,
		`registryMirrors.0.registry=other.example.com`:              everyGroup,
		`registryMirrors.0.url=https://z.example.com/other`:         everyGroup,
		`registryMirrors.0.caBundle=null`:                           everyGroup,
		`registryMirrors.0.credentialsRef=null`:                     everyGroup,
		`registryMirrors.1.insecureSkipVerify=false`:                everyGroup,
		`proxy.httpProxy=null`:                                      everyGroup,
		`proxy.httpsProxy=null`:                                     everyGroup,
		`proxy.noProxy.-=10.0.0.0/8`:                                everyGroup,
		`addons.0.name=renamed`:                                     notRendered,
		`addons.0.manifests.0.metadata.name=other`:                  notRendered,
		`addons.1.secretRef.name=other`:                             notRendered,
	}
	for path, group := range map[string]string{"controlPlane.": cp, "workers.0.": "web"} {
		for edit, effect := range map[string]string{
			`machine.cpus=8`:                       group,
			`machine.memory=8Gi`:                   group,
			`machine.disk=null`:                    group,
			`machine.caBundle=null`:                group,
			`machine.mounts.0.hostPath=/srv/other`: group,
			`machine.mounts.0.machinePath=/other`:  group,
			`machine.mounts.0.readOnly=false`:      group,
			`machine.mounts.0.propagation=None`:    group,
			`kubelet.extraArgs.v="9"`:              group,
			`kubelet.config.maxPods=60`:            group,
			`kubeadmPatches=null`:                  group,
			`labels.tier=other`:                    inPlace,
			`taints.0.key=example.com/other`:       inPlace,
			`taints.0.value=null`:                  inPlace,
			`taints.0.effect=NoExecute`:            inPlace,
			`rollout.maxSurge=1`:                   inPlace,
			`rollout.drainTimeout=null`:            inPlace,
			`healthCheck.disabled=true`:            inPlace,
			`healthCheck.startupTimeout=9m`:        inPlace,
			`healthCheck.unhealthyTimeout=9m`:      inPlace,
			`healthCheck.maxUnhealthy=2`:           inPlace,
			`portMappings.0.hostAddress=127.0.0.9`: notRendered,
			`portMappings.0.hostPort=9000`:         notRendered,
			`portMappings.0.machinePort=9000`:      notRendered,
			`portMappings.0.protocol=UDP`:          notRendered,
			`failureDomains=[north]`:               refused,
			`machine.osFamily=redhat`:              refused,
			`machine.users=[{name: admin}]`:        refused,
			`machine.ntpServers=[192.0.2.1]`:       refused,
			`machine.addressPool=static`:           refused,
			`machine.vsphere={}`:                   refused,
			`machine.nutanix={}`:                   refused,
			`machine.virtual={}`:                   refused,
		} {
			edits[path+edit] = effect
		}
	}
	return edits
}

func TestEachEditReplacesOnlyTheGroupsConcerned(t *testing.T) {
	old := specs.Pin(t, specs.Edit(t, fullCluster(t), `kubernetesVersion="1.34.3"`))
	everything := func(cluster *v1alpha1.Cluster) []byte {
		return append(readable(t, cluster), must.Get(json.Marshal(must.Get(render.BuiltinAddons(cluster, endpoint))(t)))(t)...)
	}
	before := everything(old)
	for edit, want := range fieldEdits() {
		t.Run(edit, func(t *testing.T) {
			edited := specs.Edit(t, old, edit)
			problems := slices.Concat(spec.ValidateUpdate(old, edited), spec.Validate(edited), spec.Blockers(edited))
			got := refused
			if len(problems) == 0 {
				got = replacedGroups(t, old, specs.Pin(t, edited))
			}
			if got == "" {
				got = inPlace
				if bytes.Equal(before, everything(edited)) {
					got = notRendered
				}
			}
			if got != want {
				t.Errorf("the effect is %q, want %q (%v)", got, want, problems)
			}
			if len(plan.Differences(old, edited)) == 0 {
				t.Error("no plan would mention the edit")
			}
		})
	}
}

// replacedGroups names the groups that have a new template, each of which must be able to say why.
func replacedGroups(t *testing.T, old, edited *v1alpha1.Cluster) string {
	t.Helper()
	before := map[string]*v1alpha1.SlipwayMachineTemplate{}
	for _, group := range rendered(t, old).Groups() {
		before[group.Name] = group.Template
	}
	var replaced []string
	for _, group := range rendered(t, edited).Groups() {
		was := before[group.Name]
		if was == nil || was.Name != group.Template.Name {
			replaced = append(replaced, group.Name)
		}
		if was != nil && was.Name != group.Template.Name && len(render.InputsOf(was).Changed(render.InputsOf(group.Template))) == 0 {
			t.Errorf("%s has a new template, and no input to blame", group.Name)
		}
	}
	return strings.Join(replaced, " ")
}

// A field that is added to the API fails here until it has a row, and so an effect.
func TestEveryFieldHasAnEdit(t *testing.T) {
	index := regexp.MustCompile(`\.(\d+|-)(\.|$)`)
	edited, wholly := map[string]bool{}, map[string]bool{}
	for edit, effect := range fieldEdits() {
		path, _, _ := strings.Cut(edit, "=")
		path = index.ReplaceAllString(path, "$2")
		edited[path] = true
		// These are judged whole: by a refusal, or by package kubeadmpatch.
		wholly[path] = wholly[path] || effect == refused || strings.HasSuffix(path, "kubeadmPatches")
	}
	var walk func(path string, typ reflect.Type)
	walk = func(path string, typ reflect.Type) {
		for typ.Kind() == reflect.Pointer || typ.Kind() == reflect.Slice {
			typ = typ.Elem()
		}
		ours := typ.Kind() == reflect.Struct && typ.PkgPath() == reflect.TypeFor[v1alpha1.Cluster]().PkgPath()
		switch {
		case wholly[path]:
		case ours && typ != reflect.TypeFor[v1alpha1.SecretReference]():
			for field := range typ.Fields() {
				name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
				walk(strings.Trim(path+"."+name, "."), field.Type)
			}
		case !slices.ContainsFunc(slices.Collect(maps.Keys(edited)), func(p string) bool { return strings.HasPrefix(p+".", path+".") }):
			t.Errorf("spec.%s has no row in fieldEdits", path)
		}
	}
	walk("", reflect.TypeFor[v1alpha1.ClusterSpec]())
}

func TestAnotherSpellingReplacesNothing(t *testing.T) {
	old := fullCluster(t)
	for _, edit := range []string{
		`kubernetesVersion="1.34.3"`,
		`workers.1.kubernetesVersion="v1.33.4"`,
		`controlPlane.machine.memory=4096Mi`,
		`workers.0.machine.memory=4294967296`,
		`workers.0.machine.disk=20480Mi`,
		`controlPlane.certSANs=[localhost, api.example.com, api.example.com]`,
		`kubeadmPatches.2.patch='{ "serializeImagePulls":  false }'`,
		`registryMirrors.0.credentialsRef.name=renamed`,
	} {
		if got := replacedGroups(t, old, specs.Pin(t, specs.Edit(t, old, edit))); got != "" {
			t.Errorf("%s replaces %s", edit, got)
		}
	}

	shuffled := old.DeepCopy()
	slices.Reverse(shuffled.Spec.Workers)
	shuffled.Spec.ControlPlane.Kubelet.Config.Raw = []byte(`{"maxPods": 50.0, "cpuCFSQuota": false}`)
	shuffled.Spec.ControlPlane.APIServer.AuditPolicy.Raw = []byte(`{"rules": [{"level": "Metadata"}], "kind": "Policy", "apiVersion": "audit.k8s.io/v1"}`)
	if got := replacedGroups(t, old, shuffled); got != "" {
		t.Errorf("the order of groups and keys replaces %s", got)
	}
}

func TestAnUpgradeSparesAGroupWithItsOwnVersion(t *testing.T) {
	old := specs.Pinned(t, `{kubernetesVersion: "1.33", workers: [{name: web}, {name: batch, kubernetesVersion: "1.33"}]}`)
	if got := replacedGroups(t, old, specs.Pin(t, specs.Edit(t, old, `kubernetesVersion="1.34"`))); got != "control-plane web" {
		t.Errorf("the upgrade replaces %s", got)
	}
}

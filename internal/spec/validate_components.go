package spec

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/config/yamldoc"
	"slipway.dev/slipway/internal/kubeadmpatch"
)

// slipwaysItems is the room kept in Cluster API's lists for Slipway's own entries.
const slipwaysItems = 20

func (c *checker) arguments(path *field.Path, component v1alpha1.Component) {
	path = path.Child("extraArgs")
	c.atMost(path, len(component.ExtraArgs), kubeadmpatch.MaxItems-slipwaysItems)
	for _, name := range sortedKeys(component.ExtraArgs) {
		if err := kubeadmpatch.CheckArgument(name, component.ExtraArgs[name]); err != nil {
			c.invalid(path.Key(name), name, "%v", err)
		}
	}
}

func (c *checker) apiServer(path *field.Path, api v1alpha1.APIServer) {
	c.arguments(path, api.Component)
	for _, name := range sortedKeys(api.ExtraArgs) {
		at := path.Child("extraArgs").Key(name)
		c.forbid(at, api.OIDC != nil && (strings.HasPrefix(name, "oidc-") || name == "authentication-config"),
			"conflicts with the cluster's OIDC settings; use one or the other")
		c.forbid(at, api.AuditPolicy != nil && name == "audit-policy-file", "conflicts with the cluster's audit policy; use one or the other")
	}
	if api.AuditPolicy != nil {
		c.auditPolicy(path.Child("auditPolicy"), api.AuditPolicy)
	}
	if api.OIDC != nil {
		c.oidc(path.Child("oidc"), api.OIDC)
	}
}

// auditPolicy is strict because kube-apiserver does not start with a bad one.
func (c *checker) auditPolicy(path *field.Path, raw *runtime.RawExtension) {
	var policy auditv1.Policy
	faults := yamldoc.Unmarshal(raw.Raw, &policy)
	for _, fault := range faults {
		c.invalid(path, field.OmitValueType{}, "%v", fault)
	}
	if len(faults) > 0 {
		return
	}
	if want := auditv1.SchemeGroupVersion.String(); policy.APIVersion != want || policy.Kind != "Policy" {
		c.invalid(path, strings.TrimSpace(policy.APIVersion+" "+policy.Kind), "must have apiVersion %s and kind Policy", want)
	}
	c.require(path.Child("rules"), len(policy.Rules) > 0, "at least one rule")
	levels := []auditv1.Level{auditv1.LevelNone, auditv1.LevelMetadata, auditv1.LevelRequest, auditv1.LevelRequestResponse}
	stages := policy.OmitStages
	for i, rule := range policy.Rules {
		if !slices.Contains(levels, rule.Level) {
			c.invalid(path, rule.Level, "rules[%d].level must be one of %q", i, levels)
		}
		stages = append(stages, rule.OmitStages...)
	}
	for _, stage := range stages {
		oneOf(c, path.Child("omitStages"), stage, auditv1.StageRequestReceived, auditv1.StageResponseStarted, auditv1.StageResponseComplete, auditv1.StagePanic)
	}
}

func (c *checker) oidc(path *field.Path, oidc *v1alpha1.OIDC) {
	if u := c.url(path.Child("issuerURL"), oidc.IssuerURL, "https"); u != nil {
		c.forbid(path.Child("issuerURL"), u.User != nil, "must not hold a user or password")
	}
	c.require(path.Child("clientID"), oidc.ClientID != "", "the audience that tokens are issued for")
	c.certificates(path.Child("caBundle"), oidc.CABundle)
	for _, claim := range sortedKeys(oidc.RequiredClaims) {
		c.require(path.Child("requiredClaims").Key(claim), claim != "", "the claim's name")
	}
	for _, value := range []string{oidc.IssuerURL, oidc.ClientID, oidc.UsernameClaim, oidc.UsernamePrefix, oidc.GroupsClaim, oidc.GroupsPrefix} {
		if len(value) > kubeadmpatch.MaxArgumentValue {
			c.invalid(path, field.OmitValueType{}, "each value may have at most %d characters", kubeadmpatch.MaxArgumentValue)
		}
	}
}

func (c *checker) kubelet(path *field.Path, kubelet v1alpha1.Kubelet) {
	c.arguments(path, kubelet.Component)
	_, setsID := kubelet.ExtraArgs["provider-id"]
	c.forbid(path.Child("extraArgs").Key("provider-id"), setsID, "Slipway sets this; it ties a Node to its machine")
	if kubelet.Config != nil {
		asPatch := v1alpha1.KubeadmPatch{Target: v1alpha1.PatchKubeletConfiguration, Patch: string(kubelet.Config.Raw)}
		for _, failure := range kubeadmpatch.Check([]v1alpha1.KubeadmPatch{asPatch}) {
			c.patchFailure(path.Child("config"), failure)
		}
	}
}

// patches checks those at path, which apply after the earlier ones.
func (c *clusterChecker) patches(path *field.Path, earlier, patches []v1alpha1.KubeadmPatch) {
	c.atMost(path, len(patches), kubeadmpatch.MaxItems)
	if len(patches) == 0 || max(len(earlier), len(patches)) > kubeadmpatch.MaxItems {
		return
	}
	c.forbid(path, c.provider == v1alpha1.ProviderVirtual, "does not apply to a virtual cluster, which has no kubeadm; use the components' extraArgs, and kubelet.config")
	for i, patch := range patches {
		c.require(path.Index(i).Child("target"), patch.Target != "", fmt.Sprintf("one of %q", kubeadmpatch.Targets()))
		oneOf(&c.checker, path.Index(i).Child("target"), patch.Target, kubeadmpatch.Targets()...)
		oneOf(&c.checker, path.Index(i).Child("type"), patch.Type, v1alpha1.PatchMerge, v1alpha1.PatchJSON)
	}
	for _, failure := range kubeadmpatch.Check(slices.Concat(earlier, patches)) {
		if i := failure.Index - len(earlier); i >= 0 {
			c.patchFailure(path.Index(i).Child("patch"), failure)
		}
	}
}

func (c *checker) patchFailure(path *field.Path, failure *kubeadmpatch.Error) {
	for line := range strings.SplitSeq(failure.Err.Error(), "\n") {
		c.invalid(path, field.OmitValueType{}, "%s", line)
	}
}

func (c *clusterChecker) addons(path *field.Path) {
	names, objects := map[string]bool{}, map[string]bool{}
	size := 0
	for i, addon := range c.spec.Addons {
		path := path.Index(i)
		c.dnsLabel(path.Child("name"), addon.Name)
		c.unique(path.Child("name"), names, addon.Name)
		c.require(path.Child("manifests"), len(addon.Manifests) > 0 || addon.SecretRef != nil, "manifests or secretRef")
		c.secretRef(path.Child("secretRef"), addon.SecretRef)
		for j, manifest := range addon.Manifests {
			size += len(manifest.Raw)
			c.manifest(path.Child("manifests").Index(j), manifest, objects)
		}
	}
	const mostBytes = 1 << 20 // etcd stores an object of 1.5 MiB at most.
	if size > mostBytes {
		c.invalid(path, field.OmitValueType{}, "the manifests take %d KiB, and a Cluster holds %d KiB; move some to a Secret and name it in secretRef", size>>10, mostBytes>>10)
	}
}

// manifest never shows the object, which may be a Secret.
func (c *checker) manifest(path *field.Path, manifest runtime.RawExtension, seen map[string]bool) {
	var object struct {
		metav1.TypeMeta
		Metadata struct{ Name, Namespace string }
	}
	if err := json.Unmarshal(manifest.Raw, &object); err != nil || object.APIVersion == "" || object.Kind == "" || object.Metadata.Name == "" {
		c.invalid(path, field.OmitValueType{}, "must be a Kubernetes object with apiVersion, kind and metadata.name")
		return
	}
	name := strings.TrimPrefix(object.Metadata.Namespace+"/"+object.Metadata.Name, "/")
	c.unique(path, seen, object.GroupVersionKind().GroupKind().String()+" "+name)
}

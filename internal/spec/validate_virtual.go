package spec

import (
	"maps"
	"net"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"slipway.dev/slipway/api/v1alpha1"
)

func (c *checker) resources(path *field.Path, amounts, limits corev1.ResourceList) {
	for _, name := range slices.Sorted(maps.Keys(amounts)) {
		amount := amounts[name]
		if limit, limited := limits[name]; amount.Sign() < 0 {
			c.invalid(path.Key(string(name)), amount.String(), "must not be negative")
		} else if limited && amount.Cmp(limit) > 0 {
			c.invalid(path.Key(string(name)), amount.String(), "must not be above the limit, %s", limit.String())
		}
	}
}

func (c *clusterChecker) virtual(path *field.Path, v *v1alpha1.VirtualProvider) {
	oneOf(&c.checker, path.Child("mode"), v.Mode, v1alpha1.VirtualModeShared, v1alpha1.VirtualModeVirtual)

	storage := path.Child("storage")
	oneOf(&c.checker, storage.Child("type"), v.Storage.Type, v1alpha1.StoragePersistent, v1alpha1.StorageEphemeral)
	c.positiveQuantity(storage.Child("size"), v.Storage.Size)
	c.forbid(storage, v.Storage.Type == v1alpha1.StorageEphemeral && (v.Storage.Size != nil || v.Storage.StorageClassName != ""),
		"ephemeral storage has no class or size")

	expose, e := path.Child("expose"), v.Expose
	oneOf(&c.checker, expose.Child("type"), e.Type, v1alpha1.ExposeClusterIP, v1alpha1.ExposeNodePort, v1alpha1.ExposeLoadBalancer, v1alpha1.ExposeIngress)
	c.between(expose.Child("port"), e.Port, 0, 65535)
	c.forbid(expose.Child("port"), e.Port != 0 && e.Type != v1alpha1.ExposeNodePort && e.Type != v1alpha1.ExposeLoadBalancer, "is only for NodePort and LoadBalancer")
	c.forbid(expose.Child("ingressClassName"), e.IngressClassName != "" && e.Type != v1alpha1.ExposeIngress, "is only for Ingress")
	c.errs = append(c.errs, apivalidation.ValidateAnnotations(e.Annotations, expose.Child("annotations"))...)

	c.sync(path.Child("sync"), v.Sync)
	c.duration(path.Child("timeToLive"), v.TimeToLive)
	refs := AuthorityRefs(v.CertificateAuthorities)
	for _, name := range sortedKeys(refs) {
		c.secretRef(path.Child("certificateAuthorities", name), refs[name])
	}
}

// AuthorityRefs returns a virtual cluster's references to authorities, by field name. Some may be nil.
func AuthorityRefs(a *v1alpha1.CertificateAuthorities) map[string]*v1alpha1.SecretReference {
	if a == nil {
		return nil
	}
	return map[string]*v1alpha1.SecretReference{
		"serverRef": a.ServerRef, "clientRef": a.ClientRef, "frontProxyRef": a.FrontProxyRef,
		"etcdServerRef": a.EtcdServerRef, "etcdPeerRef": a.EtcdPeerRef, "serviceAccountRef": a.ServiceAccountRef,
	}
}

func hasDNSName(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return net.ParseIP(name) == nil })
}

func (c *checker) sync(path *field.Path, s v1alpha1.VirtualSync) {
	rules := map[string]v1alpha1.SyncRule{
		"services": s.Services, "configMaps": s.ConfigMaps, "secrets": s.Secrets, "persistentVolumeClaims": s.PersistentVolumeClaims,
		"ingresses": s.Ingresses, "priorityClasses": s.PriorityClasses, "storageClasses": s.StorageClasses,
	}
	for _, name := range sortedKeys(rules) {
		c.labels(path.Child(name, "matchLabels"), rules[name].MatchLabels)
	}
}

func (c *checker) virtualMachine(path *field.Path, m *v1alpha1.VirtualMachine) {
	if m == nil {
		return
	}
	for i, env := range m.Env {
		if len(validation.IsRelaxedEnvVarName(env.Name)) > 0 {
			c.invalid(path.Child("env").Index(i).Child("name"), Redact(env.Name), "must be a variable's name, without =")
		}
	}
	if r := m.Resources; r != nil {
		c.resources(path.Child("resources", "limits"), r.Limits, nil)
		c.resources(path.Child("resources", "requests"), r.Requests, r.Limits)
	}
	targets := map[string]bool{}
	for i, mount := range m.SecretMounts {
		path := path.Child("secretMounts").Index(i)
		c.objectName(path.Child("secretName"), mount.SecretName)
		c.absolute(path.Child("mountPath"), mount.MountPath)
		c.unique(path.Child("mountPath"), targets, mount.MountPath)
	}
	c.podSettings(path, m.PodSettings)
}

func (c *checker) podSettings(path *field.Path, s v1alpha1.PodSettings) {
	c.labels(path.Child("nodeSelector"), s.NodeSelector)
	if s.PriorityClassName != "" {
		c.objectName(path.Child("priorityClassName"), s.PriorityClassName)
	}
	if s.RuntimeClassName != "" {
		c.objectName(path.Child("runtimeClassName"), s.RuntimeClassName)
	}
}

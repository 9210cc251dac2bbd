package spec

import (
	"errors"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/kubeversion"
)

// clusterChecker checks one Cluster.
type clusterChecker struct {
	checker
	spec     *v1alpha1.ClusterSpec
	provider v1alpha1.ProviderName
}

func specPath(names ...string) *field.Path { return field.NewPath("spec", names...) }

// Validate returns all that is wrong with a defaulted Cluster. No error holds a password.
func Validate(cluster *v1alpha1.Cluster) field.ErrorList {
	s := &cluster.Spec
	c := &clusterChecker{spec: s, provider: s.Provider.Name()}

	metadata := field.NewPath("metadata")
	c.dnsLabel(metadata.Child("name"), cluster.Name)
	if cluster.Namespace != "" {
		c.dnsLabel(metadata.Child("namespace"), cluster.Namespace)
	}
	c.labels(metadata.Child("labels"), cluster.Labels)
	c.errs = append(c.errs, apivalidation.ValidateAnnotations(cluster.Annotations, metadata.Child("annotations"))...)

	c.version(specPath("kubernetesVersion"), s.KubernetesVersion)
	c.providers(specPath("provider"))
	c.management(specPath("management"), cluster.Name)
	c.controlPlane(specPath("controlPlane"))
	c.etcd(specPath("etcd"))
	c.workers(specPath("workers"))
	c.portMappings()
	c.network(specPath("network"))
	c.featureGates(specPath("featureGates"))
	c.patches(specPath("kubeadmPatches"), nil, s.KubeadmPatches)
	c.containerdPatches(specPath("containerdPatches"))
	c.mirrors(specPath("registryMirrors"))
	c.proxy(specPath("proxy"))
	c.addons(specPath("addons"))
	c.gitOps(specPath("gitOps"))
	return c.errs
}

func (c *checker) version(path *field.Path, text string) {
	if _, err := kubeversion.Parse(text); err != nil {
		c.invalid(path, text, "must be a minor such as %q or a patch such as %q", kubeversion.Default().MinorOnly(), kubeversion.Default())
	}
}

// onlyOn refuses a field that is set on a provider to which it means nothing.
func (c *clusterChecker) onlyOn(path *field.Path, isSet bool, providers ...v1alpha1.ProviderName) {
	names := make([]string, len(providers))
	for i, provider := range providers {
		if provider == c.provider {
			return
		}
		names[i] = string(provider)
	}
	c.forbid(path, isSet, "is only for the provider %s, and this cluster's is %s", strings.Join(names, " or "), c.provider)
}

func (c *clusterChecker) onlyVMs(path *field.Path, isSet bool) {
	c.onlyOn(path, isSet, v1alpha1.ProviderVSphere, v1alpha1.ProviderNutanix)
}

func (c *clusterChecker) onlyContainers(path *field.Path, isSet bool) {
	c.onlyOn(path, isSet, v1alpha1.ProviderLocal, v1alpha1.ProviderDocker)
}

func (c *clusterChecker) notVirtual(path *field.Path, isSet bool) {
	c.forbid(path, isSet && c.provider == v1alpha1.ProviderVirtual, "does not apply to a virtual cluster")
}

func (c *clusterChecker) management(path *field.Path, name string) {
	m := c.spec.Management
	oneOf(&c.checker, path.Child("mode"), m.Mode, v1alpha1.ManagementEmbedded, v1alpha1.ManagementSelf)
	c.notVirtual(path.Child("mode"), m.Mode != "")
	if m.Cluster == "" {
		return
	}
	c.dnsLabel(path.Child("cluster"), m.Cluster)
	c.forbid(path.Child("mode"), m.Mode != "", "set mode or cluster, not both")
	if m.Cluster == name {
		c.invalid(path.Child("cluster"), m.Cluster, "is this cluster's own name; set mode: self instead")
	}
}

var gateName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9]*$`)

func (c *clusterChecker) featureGates(path *field.Path) {
	const mostText = 1024 // All gates make one argument.
	length := -len(",")
	for _, name := range sortedKeys(c.spec.FeatureGates) {
		if length += len(name + "=false,"); !gateName.MatchString(name) {
			c.invalid(path.Key(name), name, "must be a feature's name, such as InPlacePodVerticalScaling")
		}
	}
	if length > mostText {
		c.invalid(path, field.OmitValueType{}, "the gates take %d characters as one argument, and Cluster API allows %d", length, mostText)
	}
}

func (c *clusterChecker) containerdPatches(path *field.Path) {
	for i, patch := range c.spec.ContainerdPatches {
		var config struct {
			Plugins map[string]struct {
				Registry struct {
					Mirrors any
					Configs map[string]struct{ TLS any }
				}
			}
		}
		// The text is left out of errors, because it may hold a registry's password.
		if err := toml.Unmarshal([]byte(patch), &config); err != nil {
			line := 1
			if located, ok := errors.AsType[*toml.DecodeError](err); ok {
				line, _ = located.Position()
			}
			c.invalid(path.Index(i), field.OmitValueType{}, "must be TOML; line %d of the text: %v", line, err)
			continue
		}
		for _, name := range sortedKeys(config.Plugins) {
			registry := config.Plugins[name].Registry
			clashes := registry.Mirrors != nil
			for _, host := range registry.Configs {
				clashes = clashes || host.TLS != nil
			}
			c.forbid(path.Index(i), clashes,
				"containerd refuses registry.mirrors and registry.configs.*.tls beside the config_path that nodes have; use spec.registryMirrors")
		}
	}
}

func (c *clusterChecker) mirrors(path *field.Path) {
	seen := map[string]bool{}
	for i, mirror := range c.spec.RegistryMirrors {
		path := path.Index(i)
		if mirror.Registry != v1alpha1.AllRegistries {
			c.hostPort(path.Child("registry"), mirror.Registry, 1)
		}
		if u := c.url(path.Child("url"), mirror.URL, "https", "http"); u != nil {
			c.forbid(path.Child("url"), u.User != nil, "must not hold a user or password; put them in the Secret of credentialsRef")
			c.unique(path, seen, mirror.Registry+" at "+Redact(mirror.URL))
		}
		c.certificates(path.Child("caBundle"), mirror.CABundle)
		c.secretRef(path.Child("credentialsRef"), mirror.CredentialsRef)
	}
}

func (c *clusterChecker) proxy(path *field.Path) {
	p := c.spec.Proxy
	if p == nil {
		return
	}
	c.require(path, p.HTTPProxy != "" || p.HTTPSProxy != "", "httpProxy or httpsProxy")
	if p.HTTPProxy != "" {
		c.url(path.Child("httpProxy"), p.HTTPProxy, "http", "https", "socks5")
	}
	if p.HTTPSProxy != "" {
		c.url(path.Child("httpsProxy"), p.HTTPSProxy, "http", "https", "socks5")
	}
	for i, entry := range p.NoProxy {
		if entry == "" || strings.ContainsAny(entry, ", \t\r\n") {
			c.invalid(path.Child("noProxy").Index(i), entry, "must be one host, domain or CIDR")
		}
	}
}

package eksa

import (
	"cmp"
	"crypto/x509"
	"net"
	"net/netip"
	"net/url"
	"os"
	"strconv"
	"strings"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/config/source"
	"slipway.dev/slipway/internal/config/yamldoc"
	"slipway.dev/slipway/internal/spec"
)

func (c *converter) network() {
	in, out, at := c.in.Network, &c.Spec.Network, c.at.Child("clusterNetwork")
	out.Pods = c.oneRange("spec.network.pods", at.Child("pods.cidrBlocks"), in.Pods)
	out.Services = c.oneRange("spec.network.services", at.Child("services.cidrBlocks"), in.Services)
	out.NodePrefixLength = in.Nodes.CIDRMaskSize
	mask := at.Child("nodes.cidrMaskSize")
	c.From("spec.network.nodePrefixLength", mask)
	if pods, err := netip.ParsePrefix(out.Pods); err == nil && pods.Bits() == int(cmp.Or(out.NodePrefixLength, 24)) {
		mask.Errorf("Invalid value: %d: must be larger than the mask of the pod range %s", pods.Bits(), pods)
	}

	name, cni := in.CNI, at.Child("cni")
	source.OneOf(cni, in.CNI, "cilium", "cilium-enterprise", "kindnetd")
	config := at.Child("cniConfig")
	switch {
	case in.CNI != "" && in.CNIConfig != nil:
		cni.Errorf("set cni or cniConfig, not both")
	case in.CNI != "":
	case in.CNIConfig == nil || (in.CNIConfig.Cilium == nil) == (in.CNIConfig.Kindnetd == nil):
		config.Errorf("must hold exactly one of cilium: {} and kindnetd: {}")
		return
	case in.CNIConfig.Cilium != nil:
		name, cni = "cilium", config.Child("cilium")
		ciliumOptions(cni, in.CNIConfig.Cilium)
	default:
		name, cni = "kindnetd", config.Child("kindnetd")
	}
	if name == "kindnetd" && c.machineKind != "" {
		cni.Errorf("kindnetd is only for Docker; use cilium")
	}
	cni.Notef("Slipway's own pod network, which enforces NetworkPolicy, takes the place of %s", name)
}

func (c *converter) oneRange(native string, at source.Place, in ranges) string {
	c.From(native, at.Index(0))
	if len(in.CIDRBlocks) != 1 || in.CIDRBlocks[0] == "" {
		at.Errorf("Invalid value: %q: must hold exactly one range, such as 10.96.0.0/12", in.CIDRBlocks)
		return ""
	}
	return source.IPv4Range(at.Index(0), in.CIDRBlocks[0])
}

func ciliumOptions(at source.Place, in *cilium) {
	source.OneOf(at.Child("policyEnforcementMode"), in.PolicyEnforcementMode, "default", "always", "never")
	source.OneOf(at.Child("routingMode"), in.RoutingMode, "overlay", "direct")
	if in.RoutingMode == "direct" && in.HelmValues == nil {
		at.Child("ipv4NativeRoutingCIDR").Require(in.IPv4NativeRoutingCIDR != "", "a range, because routingMode is direct")
	}
	if in.SkipUpgrade && in.PolicyEnforcementMode != "" {
		at.Child("skipUpgrade").Errorf("excludes Cilium's other settings; remove policyEnforcementMode")
	}
	for _, option := range []struct {
		name  string
		isSet bool
	}{
		{"policyEnforcementMode", in.PolicyEnforcementMode != "" && in.PolicyEnforcementMode != "default"},
		{"egressMasqueradeInterfaces", in.EgressMasqueradeInterfaces != ""},
		{"routingMode", in.RoutingMode == "direct"},
		{"ipv4NativeRoutingCIDR", in.IPv4NativeRoutingCIDR != ""},
		{"ipv6NativeRoutingCIDR", in.IPv6NativeRoutingCIDR != ""},
		{"cniExclusive", in.CNIExclusive != nil},
		{"skipUpgrade", in.SkipUpgrade},
		{"helmValues", in.HelmValues != nil},
	} {
		if option.isSet {
			at.Child(option.name).Unsupportedf("Slipway does not install Cilium; to run your own, convert the file and set spec.network.cni: none")
		}
	}
}

func (c *converter) proxy() {
	in, at := c.in.Proxy, c.at.Child("proxyConfiguration")
	if in == nil {
		return
	}
	c.Copied("spec.proxy", at)
	c.Spec.Proxy = &v1alpha1.Proxy{HTTPProxy: proxyURL(at.Child("httpProxy"), in.HTTPProxy), HTTPSProxy: proxyURL(at.Child("httpsProxy"), in.HTTPSProxy)}
	if in.HTTPProxy == "" && in.HTTPSProxy == "" {
		at.Silence()
	}
	for i, entry := range in.NoProxy { // EKS Anywhere joins them with commas, so one may hold several.
		for _, host := range strings.Fields(strings.ReplaceAll(entry, ",", " ")) {
			c.From(yamldoc.Index("spec.proxy.noProxy", len(c.Spec.Proxy.NoProxy)), at.Child("noProxy").Index(i))
			c.Spec.Proxy.NoProxy = append(c.Spec.Proxy.NoProxy, host)
		}
	}
}

func proxyURL(at source.Place, written string) string {
	if !at.Require(written != "", "the proxy's host:port; both httpProxy and httpsProxy are needed") {
		return ""
	}
	address := written
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	if u, err := url.Parse(address); err != nil || !isPort(u.Port()) {
		at.Errorf("Invalid value: %q: must be host:port, with a port between 1 and 65535", spec.Redact(written))
	}
	return address
}

func isPort(text string) bool {
	port, err := strconv.ParseUint(text, 10, 16)
	return err == nil && port > 0
}

func (c *converter) registryMirror() {
	in, at := c.in.RegistryMirror, c.at.Child("registryMirrorConfiguration")
	if in == nil {
		return
	}
	at.Child("endpoint").Require(in.Endpoint != "", "the registry's host")
	if strings.Contains(in.Endpoint, "://") {
		at.Child("endpoint").Errorf("Invalid value: %q: must be a host, without a scheme", spec.Redact(in.Endpoint))
	}
	port := cmp.Or(in.Port, "443")
	if !isPort(port) {
		at.Child("port").Errorf("Invalid value: %q: must be between 1 and 65535", port)
		port = "443"
	}
	host, prefix, _ := strings.Cut(in.Endpoint, "/")
	host = strings.TrimSuffix(net.JoinHostPort(host, port), ":443")
	base := v1alpha1.RegistryMirror{CABundle: c.mirrorCA(at.Child("caCertContent"), in.CACertContent), InsecureSkipVerify: in.InsecureSkipVerify}
	// EKS Anywhere does not look inside it, so the file is valid.
	if base.CABundle != "" && !x509.NewCertPool().AppendCertsFromPEM([]byte(base.CABundle)) {
		at.Child("caCertContent").Report(source.Blocker, "holds no PEM certificate, and is left out; put the registry's CA there")
		base.CABundle = ""
	}
	if in.Authenticate {
		base.CredentialsRef = &v1alpha1.SecretReference{Name: "registry-credentials"}
	}
	add := func(origin source.Place, registry, path string) {
		native := yamldoc.Index("spec.registryMirrors", len(c.Spec.RegistryMirrors))
		c.From(native, origin)
		c.From(native+".url", at.Child("endpoint"))
		c.From(native+".caBundle", at.Child("caCertContent"))
		mirror := *base.DeepCopy()
		mirror.Registry, mirror.URL = registry, strings.TrimSuffix("https://"+host+"/"+strings.Trim(path, "/"), "/")
		c.Spec.RegistryMirrors = append(c.Spec.RegistryMirrors, mirror)
	}
	if len(in.OCINamespaces) == 0 {
		add(at, v1alpha1.AllRegistries, prefix)
		return
	}
	for i, namespace := range in.OCINamespaces {
		registry := at.Child("ociNamespaces").Index(i).Child("registry")
		registry.Require(namespace.Registry != "", "the registry to mirror, such as public.ecr.aws")
		add(registry, namespace.Registry, prefix+"/"+namespace.Namespace)
	}
	// Images that name the mirror itself need its CA and credentials too.
	if base != (v1alpha1.RegistryMirror{}) && in.OCINamespaces[0].Registry != host {
		add(at.Child("endpoint"), host, "")
	}
}

func (c *converter) mirrorCA(at source.Place, content string) string {
	const variable = "EKSA_REGISTRY_MIRROR_CA"
	file := c.getenv(variable)
	if content != "" || file == "" {
		return content
	}
	data, err := os.ReadFile(file)
	if err != nil {
		at.Errorf("is not set, and the file in %s cannot be read: %v", variable, err)
	}
	at.Notef("is taken from the file in %s", variable)
	return string(data)
}

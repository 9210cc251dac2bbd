// Package k3k converts k3k's Cluster and VirtualClusterPolicy to native objects.
package k3k

import (
	"cmp"
	"maps"
	"net/netip"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/config/source"
	"slipway.dev/slipway/internal/config/yamldoc"
)

// Group is k3k's API group, and PolicyKind its other kind.
const (
	Group      = "k3k.io"
	PolicyKind = "VirtualClusterPolicy"
)

const providerPath = "spec.provider.virtual"

type converter struct {
	source.Cluster
	in *clusterSpec
	// at is the place of the Cluster's spec.
	at        source.Place
	virtual   *v1alpha1.VirtualProvider
	rehearsal bool
}

// Convert returns the native form of a k3k Cluster.
func Convert(doc *source.Document, overrides source.Overrides) source.Cluster {
	var object source.Object[clusterSpec]
	// v1alpha1 differs in case alone, as in loadbalancer.
	isAlpha := strings.HasSuffix(doc.APIVersion, "/v1alpha1")
	doc.Decode(yamldoc.Decoder{FoldCase: isAlpha}, &object)
	in := &object.Spec
	c := converter{Cluster: source.NewCluster(doc, object.Metadata), in: in, at: doc.At("spec"), rehearsal: overrides.Rehearsal}
	c.virtual = &v1alpha1.VirtualProvider{MirrorHostNodes: in.MirrorHostNodes}
	c.Spec.Provider.Virtual = c.virtual
	c.From("spec.provider", c.at.Child("mode"))

	c.virtual.Mode = mode(c.at.Child("mode"), in.Mode, c.rehearsal)
	c.virtual.Sync = convertSync(c.Origins, providerPath+".sync", c.at.Child("sync"), in.Sync, c.rehearsal)
	c.Spec.ControlPlane.CertSANs = in.TLSSANs
	c.Copied("spec.controlPlane.certSANs", c.at.Child("tlsSANs"))
	if !overrides.Version {
		c.version()
	}
	c.earlyFields(isAlpha)
	c.network()
	c.storage()
	c.expose()
	c.authorities()
	c.addons()
	c.groups()
	if in.TokenSecretRef != nil {
		c.at.Child("tokenSecretRef").Notef("is left out, because Slipway joins agents without a shared token")
	}
	return c.Cluster
}

// earlyFields reads what only the first releases of v1alpha1 had.
func (c *converter) earlyFields(isAlpha bool) {
	isSet := func(at source.Place) bool {
		if at.Written() && !isAlpha {
			at.Errorf("unknown field; only %s/v1alpha1 has it", Group)
		}
		return at.Written()
	}
	if at := c.at.Child("token"); isSet(at) {
		at.Notef("is left out, because Slipway joins agents without a shared token")
	}
	in := &c.in.Expose
	if in.Ingress != nil && isSet(c.at.Child("expose.ingress.enabled")) && !in.Ingress.Enabled {
		in.Ingress = nil
	}
	if in.LoadBalancer != nil && isSet(c.at.Child("expose.loadBalancer.enabled")) && !in.LoadBalancer.Enabled {
		in.LoadBalancer = nil
	}
	if in.NodePort != nil && isSet(c.at.Child("expose.nodePort.enabled")) && !in.NodePort.Enabled {
		in.NodePort = nil
	}
}

func mode(at source.Place, mode string, moot bool) v1alpha1.VirtualMode {
	source.OneOf(at, mode, "shared", "virtual", "hcp")
	if mode == "hcp" {
		at.UnsupportedUnless(moot, "Slipway has no hosted-control-plane mode; use shared or virtual")
		return v1alpha1.VirtualModeShared
	}
	return v1alpha1.VirtualMode(cmp.Or(mode, "shared"))
}

var k3sTag = regexp.MustCompile(`^v?(1\.\d+(?:\.\d+)?)(?:-rc\d+)?(?:[-+]k3s\d+)?(?:-(?:amd64|arm64|arm))?$`)

func (c *converter) version() {
	at := c.at.Child("version")
	c.From("spec.kubernetesVersion", at)
	switch parts := k3sTag.FindStringSubmatch(c.in.Version); {
	case c.in.Version == "":
		at.Notef("is not set, so the cluster gets Slipway's default version and not the host's")
	case parts == nil:
		at.Errorf("Invalid value: %q: must be a K3s version such as v1.34.3-k3s1", c.in.Version)
	default:
		c.Spec.KubernetesVersion = parts[1]
		at.Notef("upstream Kubernetes %s takes the place of K3s %s", parts[1], c.in.Version)
	}
}

func (c *converter) network() {
	n, pods, services := &c.Spec.Network, c.at.Child("clusterCIDR"), c.at.Child("serviceCIDR")
	n.Pods, n.Services = ipv4Of(pods, c.in.ClusterCIDR), ipv4Of(services, c.in.ServiceCIDR)
	c.From("spec.network.pods", pods)
	c.From("spec.network.nodePrefixLength", pods)
	c.From("spec.network.services", services)
	if c.in.ClusterDNS == "" {
		return
	}
	const usualLastByte = 10
	at := c.at.Child("clusterDNS")
	address, err := netip.ParseAddr(c.in.ClusterDNS)
	prefix, _ := netip.ParsePrefix(n.Services) // Not valid when the range is left to the host.
	switch {
	case err != nil:
		at.Errorf("Invalid value: %q: must be an IP address", c.in.ClusterDNS)
	case prefix.IsValid() && !prefix.Contains(address):
		at.Errorf("Invalid value: %q: must lie inside serviceCIDR, %s", c.in.ClusterDNS, prefix)
	case address.As16()[15] == usualLastByte:
		at.Notef("is left out; DNS takes the tenth address of the service range")
	default:
		at.Unsupportedf("DNS always takes the tenth address of the service range")
	}
}

// ipv4Of returns the IPv4 one of K3s's ranges, of which dual stack has two.
func ipv4Of(at source.Place, ranges string) string {
	first, second, _ := strings.Cut(ranges, ",")
	first, second = source.IPv4Range(at, first), source.IPv4Range(at, second)
	if first != "" && second != "" {
		return ranges // The native rules refuse it.
	}
	return cmp.Or(first, second)
}

func (c *converter) storage() {
	in, at := c.in.Persistence, c.at.Child("persistence")
	c.From(providerPath+".storage", at)
	c.From(providerPath+".storage.size", at.Child("storageRequestSize"))
	source.OneOf(at.Child("type"), in.Type, "dynamic", "ephemeral")
	if in.Type != "ephemeral" {
		c.virtual.Storage = v1alpha1.VirtualStorage{StorageClassName: in.StorageClassName, Size: cmp.Or(in.StorageRequestSize, new(resource.MustParse("2G")))}
		return
	}
	c.virtual.Storage.Type = v1alpha1.StorageEphemeral
	if in.StorageClassName != "" || in.StorageRequestSize != nil {
		at.Notef("the class and size are left out, because the type is ephemeral")
	}
}

func (c *converter) expose() {
	in, out, at := c.in.Expose, &c.virtual.Expose, c.at.Child("expose")
	c.From(providerPath+".expose", at)
	out.Annotations = in.Annotations
	setType := func(t v1alpha1.ExposeType) {
		if out.Type != "" {
			at.Errorf("set at most one of ingress, loadBalancer and nodePort")
		}
		out.Type = t
	}
	service := func(t v1alpha1.ExposeType, at source.Place, p *ports) {
		if p == nil {
			return
		}
		setType(t)
		if out.Port = max(p.ServerPort, 0); p.ServerPort < 0 {
			at.Child("serverPort").UnsupportedUnless(c.rehearsal, "a Service that is exposed always carries the API's port")
		}
		c.From(providerPath+".expose.port", at.Child("serverPort"))
		if p.EtcdPort > 0 {
			at.Child("etcdPort").UnsupportedUnless(c.rehearsal, "Slipway never exposes etcd")
		}
	}
	service(v1alpha1.ExposeLoadBalancer, at.Child("loadBalancer"), in.LoadBalancer)
	service(v1alpha1.ExposeNodePort, at.Child("nodePort"), in.NodePort)
	if in.Ingress != nil {
		setType(v1alpha1.ExposeIngress)
		out.IngressClassName, out.Annotations = in.Ingress.IngressClassName, maps.Clone(in.Ingress.Annotations)
		if len(in.Annotations) > 0 {
			at.Child("annotations").UnsupportedUnless(c.rehearsal, "with an Ingress, only the Ingress takes annotations")
		}
	}
}

func (c *converter) authorities() {
	in, at := c.in.CustomCAs, c.at.Child("customCAs")
	if in == nil {
		return
	}
	if !ptr.Deref(in.Enabled, true) {
		at.Notef("is left out, because it is not enabled")
		return
	}
	ref := func(ours, theirs string, name secretName) *v1alpha1.SecretReference {
		c.From(providerPath+".certificateAuthorities."+ours, at.Child("sources."+theirs+".secretName"))
		return &v1alpha1.SecretReference{Name: name.SecretName}
	}
	c.virtual.CertificateAuthorities = &v1alpha1.CertificateAuthorities{
		ServerRef:         ref("serverRef", "serverCA", in.Sources.ServerCA),
		ClientRef:         ref("clientRef", "clientCA", in.Sources.ClientCA),
		FrontProxyRef:     ref("frontProxyRef", "requestHeaderCA", in.Sources.RequestHeaderCA),
		EtcdServerRef:     ref("etcdServerRef", "etcdServerCA", in.Sources.EtcdServerCA),
		EtcdPeerRef:       ref("etcdPeerRef", "etcdPeerCA", in.Sources.EtcdPeerCA),
		ServiceAccountRef: ref("serviceAccountRef", "serviceAccountToken", in.Sources.ServiceAccountToken),
	}
}

func (c *converter) addons() {
	for i, addon := range c.in.Addons {
		at := c.at.Child("addons").Index(i)
		if own := cmp.Or(c.Namespace, metav1.NamespaceDefault); addon.SecretNamespace != "" && addon.SecretNamespace != own {
			at.Child("secretNamespace").Unsupportedf("an add-on's Secret is read from the cluster's own namespace; copy it there from %q", addon.SecretNamespace)
		}
		at.Child("secretRef").Require(addon.SecretRef != "", "the name of a Secret that holds manifests")
		c.From(yamldoc.Index("spec.addons", i), at.Child("secretRef"))
		c.Spec.Addons = append(c.Spec.Addons, v1alpha1.Addon{
			Name: strings.ReplaceAll(addon.SecretRef, ".", "-"), SecretRef: &v1alpha1.SecretReference{Name: addon.SecretRef},
		})
	}
}

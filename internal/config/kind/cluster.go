// Package kind converts kind's v1alpha4 Cluster to a native one.
package kind

import (
	"cmp"
	"maps"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/config/source"
	"slipway.dev/slipway/internal/config/yamldoc"
)

// Group is kind's API group.
const Group = "kind.x-k8s.io"

type converter struct {
	source.Cluster
	in        v1alpha4.Cluster
	doc       *source.Document
	overrides source.Overrides
	secrets   []*corev1.Secret
	// patchParser holds all the patches together to the limits on input.
	patchParser yamldoc.Parser
}

// Convert returns the native form of a kind Cluster, and Secrets for the
// registry passwords that its containerd patches hold.
func Convert(doc *source.Document, overrides source.Overrides) (source.Cluster, []*corev1.Secret) {
	c := &converter{Cluster: source.NewCluster(doc, metav1.ObjectMeta{}), doc: doc, overrides: overrides}
	doc.Decode(yamldoc.Decoder{}, &c.in)
	c.Spec.Provider.Docker = &v1alpha1.DockerProvider{}
	c.From("spec.provider", doc.At("apiVersion"))
	c.name()
	c.network()
	c.features()
	c.nodes()
	c.containerd()
	return c.Cluster, c.secrets
}

var clusterName = regexp.MustCompile(`^[a-z0-9.-]+$`)

func (c *converter) name() {
	at, name := c.doc.At("name"), cmp.Or(c.in.Name, "kind")
	c.From("metadata", at)
	c.Name = strings.ReplaceAll(name, ".", "-")
	if !clusterName.MatchString(name) {
		at.Errorf("Invalid value: %q: must be lower-case letters, digits, hyphens and dots", name)
		c.Name = "kind" // Secrets are named after it.
	} else if c.Name != name {
		at.Notef("%q becomes %q, because a cluster's name has no dots", name, c.Name)
	}
}

func (c *converter) features() {
	c.Spec.FeatureGates = c.in.FeatureGates
	c.Copied("spec.featureGates", c.doc.At("featureGates"))
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(c.in.RuntimeConfig)) {
		pairs = append(pairs, key+"="+c.in.RuntimeConfig[key])
	}
	if len(pairs) > 0 {
		source.Put(&c.Spec.ControlPlane.APIServer.ExtraArgs, "runtime-config", strings.Join(pairs, ","))
		c.From("spec.controlPlane.apiServer", c.doc.At("runtimeConfig"))
	}
}

func (c *converter) network() {
	in, out, at := c.in.Networking, &c.Spec.Network, c.doc.At("networking")
	source.OneOf(at.Child("ipFamily"), in.IPFamily, "ipv4", "ipv6", "dual")
	if in.IPFamily == v1alpha4.IPv6Family || in.IPFamily == v1alpha4.DualStackFamily {
		at.Child("ipFamily").Unsupportedf("clusters are IPv4 only")
	}
	c.podSubnet(at.Child("podSubnet"), in.PodSubnet)
	c.serviceSubnet(at.Child("serviceSubnet"), in.ServiceSubnet)

	address := cmp.Or(in.APIServerAddress, "127.0.0.1")
	c.From("spec.controlPlane.endpoint", at.Child("apiServerAddress"))
	c.Spec.ControlPlane.Endpoint = net.JoinHostPort(address, strconv.Itoa(int(hostPort(at.Child("apiServerPort"), in.APIServerPort))))

	if in.DisableDefaultCNI {
		// Your own pod network was chosen to work with kind's default.
		out.CNI, out.KubeProxy = v1alpha1.CNINone, v1alpha1.KubeProxyIPTables
	} else {
		at.Notef("Slipway's own pod network takes the place of kindnetd, with kube-proxy in nftables mode unless kubeProxyMode is set")
	}
	c.proxyMode(at.Child("kubeProxyMode"), string(in.KubeProxyMode))
	switch search := at.Child("dnsSearch"); {
	case in.DNSSearch == nil:
	case len(*in.DNSSearch) == 0:
		search.Notef("is left out; nodes keep the resolver settings that Slipway gives them")
	default:
		search.Unsupportedf("nodes take no DNS search domains; set dnsConfig on the pods that need them")
	}
}

// hostPort turns kind's two spellings of "any free port" into one.
func hostPort(at source.Place, port int32) int32 {
	if port < -1 || port > 65535 {
		at.Errorf("Invalid value: %d: must be a port up to 65535, or 0 or -1 for a free one", port)
		return 0
	}
	return max(port, 0)
}

func (c *converter) podSubnet(at source.Place, ranges string) {
	c.Spec.Network.Pods = c.ipv4Of(at, ranges)
	c.From("spec.network.pods", at)
	c.From("spec.network.nodePrefixLength", at)
}

func (c *converter) serviceSubnet(at source.Place, ranges string) {
	c.Spec.Network.Services = c.ipv4Of(at, ranges)
	c.From("spec.network.services", at)
}

// ipv4Of checks a list of ranges against the IP family, and returns its IPv4 one.
func (c *converter) ipv4Of(at source.Place, ranges string) (ipv4 string) {
	if ranges == "" {
		return ""
	}
	family := cmp.Or(c.in.Networking.IPFamily, v1alpha4.IPv4Family)
	seen := map[v1alpha4.ClusterIPFamily]bool{}
	for cidr := range strings.SplitSeq(ranges, ",") {
		prefix, err := netip.ParsePrefix(cidr)
		own := v1alpha4.IPv6Family
		if prefix.Addr().Is4() {
			own, ipv4 = v1alpha4.IPv4Family, source.IPv4Range(at, cidr)
		}
		if err != nil || seen[own] || own != family && family != v1alpha4.DualStackFamily {
			at.Errorf("Invalid value: %q: must be %s", ranges, rangesOf(family))
			return ""
		}
		seen[own] = true
	}
	return ipv4
}

func rangesOf(family v1alpha4.ClusterIPFamily) string {
	switch family {
	case v1alpha4.IPv6Family:
		return "one IPv6 range, such as fd00:10::/112, because ipFamily is ipv6"
	case v1alpha4.DualStackFamily:
		return "at most one IPv4 and one IPv6 range, with only a comma between them"
	default:
		return "one IPv4 range, such as 10.244.0.0/16, unless ipFamily says otherwise"
	}
}

func (c *converter) proxyMode(at source.Place, mode string) {
	source.OneOf(at, mode, "iptables", "nftables", "ipvs", "none")
	c.From("spec.network.kubeProxy", at)
	if mode == "ipvs" {
		at.Unsupportedf("kube-proxy runs in nftables or iptables mode, not ipvs")
	} else if mode != "" {
		c.Spec.Network.KubeProxy = v1alpha1.KubeProxyMode(mode)
	}
}

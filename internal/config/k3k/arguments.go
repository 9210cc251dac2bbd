package k3k

import (
	"slices"
	"strings"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/config/source"
	"slipway.dev/slipway/internal/config/yamldoc"
)

// argument is one K3s flag. Its value is never shown, because it may be a token.
type argument struct {
	at          source.Place
	name, value string
}

// parseArguments reads flags as the shell of k3k's pods does: a value follows
// an equals sign or a space, in the same entry or the next.
func parseArguments(list source.Place, entries []string) []argument {
	var args []argument
	for i, entry := range entries {
		for _, word := range words(entry) {
			last := len(args) - 1
			switch {
			case last >= 0 && args[last].value == "" && strings.HasSuffix(args[last].name, "-arg"):
				args[last].value = word // A component's own flag, which may have dashes.
			case strings.HasPrefix(word, "-"):
				name, value, _ := strings.Cut(strings.TrimLeft(word, "-"), "=")
				args = append(args, argument{list.Index(i), name, value})
			case last >= 0 && args[last].value == "":
				args[last].value = word
			default:
				list.Index(i).Errorf("must be a flag such as --tls-san=api.example.com")
			}
		}
	}
	return args
}

// words splits at spaces that are outside quotes.
func words(text string) []string {
	var quote rune
	return strings.FieldsFunc(strings.Map(func(r rune) rune {
		switch {
		case quote == 0 && (r == '"' || r == '\''):
			quote = r
			return -1
		case r == quote:
			quote = 0
			return -1
		case quote == 0 && (r == ' ' || r == '\t' || r == '\n'):
			return 0
		}
		return r
	}, text), func(r rune) bool { return r == 0 })
}

func (c *converter) argument(native string, group *v1alpha1.NodeGroup, arg argument) {
	cp, network := &c.Spec.ControlPlane, &c.Spec.Network
	pair := func(path string, into *map[string]string) {
		key, value, hasValue := strings.Cut(strings.TrimLeft(arg.value, "-"), "=")
		if !hasValue && arg.name != "node-label" {
			value = "true"
		}
		if earlier, isSet := (*into)[key]; isSet && earlier != value && arg.name != "node-label" {
			arg.at.Unsupportedf("%s is given again, and a component takes each argument once; join the values with commas, or keep one", key)
		}
		source.Put(into, key, value)
		c.From(yamldoc.Index(path, key), arg.at)
	}
	text := func(path string, into *string, value string) {
		*into = value
		c.From(path, arg.at)
	}
	switch arg.name {
	case "tls-san":
		for name := range strings.SplitSeq(arg.value, ",") {
			if !slices.Contains(cp.CertSANs, name) {
				c.From(yamldoc.Index("spec.controlPlane.certSANs", len(cp.CertSANs)), arg.at)
				cp.CertSANs = append(cp.CertSANs, name)
			}
		}
	case "kube-apiserver-arg":
		pair("spec.controlPlane.apiServer.extraArgs", &cp.APIServer.ExtraArgs)
	case "kube-controller-manager-arg", "kube-controller-arg":
		pair("spec.controlPlane.controllerManager.extraArgs", &cp.ControllerManager.ExtraArgs)
	case "kube-scheduler-arg":
		pair("spec.controlPlane.scheduler.extraArgs", &cp.Scheduler.ExtraArgs)
	case "kubelet-arg":
		pair(native+".kubelet.extraArgs", &group.Kubelet.ExtraArgs)
	case "service-node-port-range":
		arg.value = arg.name + "=" + arg.value
		pair("spec.controlPlane.apiServer.extraArgs", &cp.APIServer.ExtraArgs)
	case "node-label":
		for arg.value = range strings.SplitSeq(arg.value, ",") {
			pair(native+".labels", &group.Labels)
		}
	case "node-taint":
		for taint := range strings.SplitSeq(arg.value, ",") {
			c.AddTaint(native, group, arg.at, source.ParseTaint(taint))
		}
	case "cluster-domain":
		text("spec.network.dnsDomain", &network.DNSDomain, arg.value)
	case "cluster-cidr":
		text("spec.network.pods", &network.Pods, ipv4Of(arg.at, arg.value))
	case "service-cidr":
		text("spec.network.services", &network.Services, ipv4Of(arg.at, arg.value))
	default:
		c.otherArgument(arg)
	}
}

func (c *converter) otherArgument(arg argument) {
	switch {
	case arg.name == "flannel-backend" && arg.value == "none":
		c.Spec.Network.CNI = v1alpha1.CNINone
	case arg.name == "disable-kube-proxy" && arg.value != "false":
		c.Spec.Network.KubeProxy = v1alpha1.KubeProxyNone
	case arg.name == "disable" && slices.Contains(strings.Split(arg.value, ","), "coredns"):
		arg.at.Unsupportedf("every cluster has CoreDNS")
	case !changesTheCluster(arg.name):
		arg.at.Notef("--%s is left out, because it means nothing without K3s", arg.name)
	default:
		arg.at.Unsupportedf("Slipway has nothing in the place of K3s's --%s", arg.name)
	}
}

// changesTheCluster reports whether leaving a flag out would change where data
// is kept, how it is protected, or where images come from.
func changesTheCluster(name string) bool {
	return slices.ContainsFunc([]string{
		"secrets-encryption", "datastore-", "etcd-", "private-registry", "system-default-registry", "kube-proxy-arg",
		"protect-kernel-defaults", "selinux", "cluster-dns", "resolv-conf", "disable-apiserver", "disable-controller-manager", "disable-scheduler", "disable-etcd",
	}, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

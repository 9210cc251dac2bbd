package kubeadmpatch

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"

	"slipway.dev/slipway/api/v1alpha1"
)

// Cluster API's limits on kubeadm's arguments and other lists.
const (
	MaxItems         = 100
	MaxArgumentName  = 256
	MaxArgumentValue = 1024
)

// Owned is a field that Slipway sets, and that no patch may.
type Owned struct {
	// Path is the field's dotted path in its document.
	Path string
	// Instead says what to do.
	Instead string
}

// Harmless reports whether a cluster works the same when a peer's value for the field is left out.
func (o Owned) Harmless(value string) bool {
	switch o.Path {
	case "cgroupDriver": // A peer's value only matches that peer's containerd.
		return true
	case "nodeRegistration.criSocket":
		return strings.HasSuffix(value, "/run/containerd/containerd.sock")
	case "certificatesDir":
		return value == "/etc/kubernetes/pki"
	case "imageRepository":
		return value == "registry.k8s.io" || value == "k8s.gcr.io"
	case "clusterDomain":
		return value == "cluster.local"
	default:
		return false
	}
}

// OwnedFields returns the fields of a document that no patch may change.
func OwnedFields(target v1alpha1.KubeadmPatchTarget) []Owned {
	node := []Owned{
		{"nodeRegistration.name", "a Node is named after its machine"},
		{"nodeRegistration.criSocket", "nodes run containerd"},
		{"nodeRegistration.kubeletExtraArgs.provider-id", "it ties a Node to its machine"},
		{"patches", "use a patch whose target is KubeletConfiguration, or extraArgs"},
		{"dryRun", "use slipway plan"},
	}
	switch target {
	case v1alpha1.PatchClusterConfiguration:
		return []Owned{
			{"networking", "use spec.network"},
			{"controlPlaneEndpoint", "use spec.controlPlane.endpoint"},
			{"kubernetesVersion", "use spec.kubernetesVersion"},
			{"clusterName", "use metadata.name"},
			{"etcd.external", "use spec.etcd"},
			{"proxy", "use spec.network.kubeProxy"},
			{"dns.disabled", "every cluster has CoreDNS"},
			{"certificatesDir", "certificates are in /etc/kubernetes/pki"},
			{"imageRepository", "images come from the bundle; for your own, use spec.registryMirrors"},
		}
	case v1alpha1.PatchInitConfiguration:
		return append(node,
			Owned{"localAPIEndpoint", "use spec.controlPlane.endpoint"},
			Owned{"bootstrapTokens", "each machine gets a token of its own"},
			Owned{"certificateKey", "certificates reach each machine in its boot data"})
	case v1alpha1.PatchJoinConfiguration:
		return append(node,
			Owned{"discovery.bootstrapToken", "use spec.controlPlane.endpoint"},
			Owned{"discovery.file", "use spec.controlPlane.endpoint"},
			Owned{"discovery.tlsBootstrapToken", "each machine gets a token of its own"},
			Owned{"controlPlane", "use spec.controlPlane"})
	case v1alpha1.PatchKubeletConfiguration:
		return []Owned{
			{"providerID", "it ties a Node to its machine"},
			{"cgroupDriver", "it must match the node's containerd"},
			{"clusterDomain", "use spec.network.dnsDomain"},
		}
	default:
		return []Owned{
			{"mode", "use spec.network.kubeProxy"},
			{"clusterCIDR", "use spec.network.pods"},
		}
	}
}

func checkOwned(target v1alpha1.KubeadmPatchTarget, touched object) error {
	var errs []error
	for _, owned := range OwnedFields(target) {
		if _, ok := get(touched, dotted(owned.Path)); ok {
			errs = append(errs, fmt.Errorf("%s: Slipway sets this; %s", owned.Path, owned.Instead))
		}
	}
	return errors.Join(errs...)
}

// CheckArgument returns what is wrong with a command-line flag, or nil.
func CheckArgument(name, value string) error {
	switch {
	case strings.HasPrefix(name, "-"):
		return fmt.Errorf("write the name without dashes, as %q", strings.TrimLeft(name, "-"))
	case name == "" || len(name) > MaxArgumentName || strings.ContainsAny(name, "= \t\r\n"):
		return fmt.Errorf("the name must have 1 to %d characters, and no space or =", MaxArgumentName)
	case len(value) > MaxArgumentValue:
		return fmt.Errorf("the value may have at most %d characters", MaxArgumentValue)
	default:
		return nil
	}
}

// checkLimits finds what Cluster API's schema would refuse.
func checkLimits(doc any) error {
	switch doc := doc.(type) {
	case *bootstrapv1.ClusterConfiguration:
		errs := []error{
			checkComponent("apiServer", doc.APIServer.ExtraArgs, doc.APIServer.ExtraVolumes),
			checkComponent("controllerManager", doc.ControllerManager.ExtraArgs, doc.ControllerManager.ExtraVolumes),
			checkComponent("scheduler", doc.Scheduler.ExtraArgs, doc.Scheduler.ExtraVolumes),
			checkComponent("etcd.local", doc.Etcd.Local.ExtraArgs, nil),
		}
		if sans := doc.APIServer.CertSANs; len(sans) > MaxItems || slices.Contains(sans, "") {
			errs = append(errs, fmt.Errorf("apiServer.certSANs: takes at most %d names, none of them empty", MaxItems))
		}
		if doc.CertificateValidityPeriodDays > 1095 {
			errs = append(errs, errors.New("certificateValidityPeriod: may be at most 1095 days (26280h)"))
		}
		if doc.CACertificateValidityPeriodDays > 36500 {
			errs = append(errs, errors.New("caCertificateValidityPeriod: may be at most 36500 days (876000h)"))
		}
		return errors.Join(errs...)
	case *bootstrapv1.InitConfiguration:
		return checkComponent("nodeRegistration", doc.NodeRegistration.KubeletExtraArgs, nil)
	case *bootstrapv1.JoinConfiguration:
		return checkComponent("nodeRegistration", doc.NodeRegistration.KubeletExtraArgs, nil)
	default:
		return nil
	}
}

func checkComponent(path string, args []bootstrapv1.Arg, volumes []bootstrapv1.HostPathMount) error {
	var errs []error
	if len(args) > MaxItems || len(volumes) > MaxItems {
		errs = append(errs, fmt.Errorf("%s: takes at most %d arguments and %[2]d volumes", path, MaxItems))
	}
	for _, arg := range args {
		if arg.Value == nil {
			continue // It was no scalar, and decoding has said so.
		}
		if err := CheckArgument(arg.Name, *arg.Value); err != nil {
			errs = append(errs, fmt.Errorf("%s: argument %q: %w", path, arg.Name, err))
		}
	}
	for i, volume := range volumes {
		if volume.Name == "" || volume.HostPath == "" || volume.MountPath == "" {
			errs = append(errs, fmt.Errorf("%s.extraVolumes[%d]: needs name, hostPath and mountPath", path, i))
		}
	}
	return errors.Join(errs...)
}

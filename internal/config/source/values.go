package source

import (
	"net/netip"
	"path/filepath"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/config/yamldoc"
	"slipway.dev/slipway/internal/spec"
)

// Embedded reads an object that is written as a string of YAML. It returns nil if it cannot.
func Embedded(at Place, text string) *runtime.RawExtension {
	node, err := yamldoc.ParseOne(text)
	if err != nil {
		at.Errorf("%v", err)
		return nil
	}
	return &runtime.RawExtension{Raw: yamldoc.JSON(node)}
}

// HostPath makes a mount's path absolute, from the working folder.
func HostPath(at Place, path string) string {
	if path == "" {
		return ""
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		at.Errorf("%q cannot be made absolute: %v", path, err)
	}
	if strings.HasPrefix(path, "~") || strings.HasPrefix(path, "$") {
		at.Notef("%q is read as %s, because ~ and variables are not expanded", path, absolute)
	}
	return absolute
}

// IPv4Range returns a peer's address range as Slipway takes it. It returns ""
// for an IPv6 one, and leaves text that is no range to the native rules.
func IPv4Range(at Place, cidr string) string {
	prefix, err := netip.ParsePrefix(cidr)
	switch {
	case err != nil:
		return cidr
	case !prefix.Addr().Is4():
		at.Unsupportedf("%s is an IPv6 range, and clusters are IPv4 only", cidr)
		return ""
	case prefix != prefix.Masked():
		at.Notef("%s is read as %s", cidr, prefix.Masked())
	}
	return prefix.Masked().String()
}

// AddTaint adds a peer's taint to the group at a native path. The taint that
// keeps pods off the control plane becomes spec.controlPlane.schedulable.
func (c Cluster) AddTaint(native string, group *v1alpha1.NodeGroup, at Place, taint corev1.Taint) {
	isRole := taint.Key == spec.ControlPlaneTaint || taint.Key == "node-role.kubernetes.io/master"
	switch {
	case isRole && group == &c.Spec.ControlPlane.NodeGroup && taint.Effect == corev1.TaintEffectNoSchedule:
		c.Spec.ControlPlane.Schedulable = new(false)
	case spec.ReservedTaint(taint.Key):
		at.Unsupportedf("the taint %s is reserved for Kubernetes' own use", taint.Key)
	default:
		// A taint may also come from an argument, which has no fields to point at.
		c.Origins[yamldoc.Index(native+".taints", len(group.Taints))] = origin{at, at.Child("key").Written()}
		group.Taints = append(group.Taints, v1alpha1.Taint{Key: taint.Key, Value: taint.Value, Effect: taint.Effect})
	}
	if taint.TimeAdded != nil {
		at.Child("timeAdded").Notef("is left out; Kubernetes sets it")
	}
}

// ParseTaint reads key[=value]:effect, and leaves judging it to the native rules.
func ParseTaint(text string) corev1.Taint {
	pair, effect, _ := strings.Cut(strings.TrimSpace(text), ":")
	key, value, _ := strings.Cut(pair, "=")
	return corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffect(effect)}
}

// Put sets a key of a map that may be nil.
func Put(m *map[string]string, key, value string) {
	if *m == nil {
		*m = map[string]string{}
	}
	(*m)[key] = value
}

// Login returns a Secret that holds a user name and password.
func Login(name, username, password string) *corev1.Secret {
	secret := &corev1.Secret{Data: map[string][]byte{"username": []byte(username), "password": []byte(password)}}
	secret.APIVersion, secret.Kind, secret.Name = "v1", "Secret", name
	return secret
}

// Package translate turns a tenant's objects into their copies on the host, and
// what the host reports into what the tenant sees. It calls no API.
package translate

import (
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/virtual"
)

const (
	// privatePrefix starts the keys that stand for a tenant's own, and those of the agent's notes.
	privatePrefix = "tenant.slipway.dev/"

	// namespaceLabel is the tenant's namespace of a host pod.
	namespaceLabel = privatePrefix + "namespace"

	nameAnnotation      = privatePrefix + "name"
	namespaceAnnotation = privatePrefix + "namespace"
	uidAnnotation       = privatePrefix + "uid"
	// passedAnnotation lists the tenant's annotations on a copy, to tell them from the host's.
	passedAnnotation = privatePrefix + "passed"

	// DigestAnnotation sums up what a copy was last given.
	DigestAnnotation = privatePrefix + "digest"
)

// Tenant translates for one virtual cluster.
type Tenant struct{ virtual.KubeletConfig }

// Refusal says why an object is kept from the host.
type Refusal struct{ Reason, Message string }

func (r *Refusal) Error() string { return r.Message }

// The reasons of a Refusal.
const (
	ReasonPodSecurity = "PodSecurity"
	ReasonUnsupported = "Unsupported"
	ReasonNotSynced   = "NotSynced"
	ReasonWaiting     = "WaitingForHost"
	ReasonHostRefused = "HostRefused"
)

// Refuse returns a *Refusal.
func Refuse(reason, format string, args ...any) error {
	return &Refusal{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Hash returns 80 bits of the parts' hash, as characters that any name may have.
func Hash(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return strings.ToLower(base32.StdEncoding.EncodeToString(sum[:10]))
}

// label returns a DNS-1035 label that starts with as much of hint as fits.
func label(hint, hash string) string {
	hint = strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return '-'
	}, strings.ToLower(hint))
	if hint == "" || hint[0] < 'a' {
		hint = "x" + hint
	}
	room := validation.DNS1035LabelMaxLength - len(hash) - 1
	return strings.TrimRight(hint[:min(len(hint), room)], "-") + "-" + hash
}

// Name returns the name of an object's copy.
func (t Tenant) Name(namespace, name string) string {
	return label(name+"-"+namespace, Hash(t.ID, namespace, name))
}

// key returns what stands for a label's or an annotation's key.
func (t Tenant) key(key string) string { return privatePrefix + label(key, Hash(t.ID, key)) }

// Marks returns the labels that every copy has.
func (t Tenant) Marks() map[string]string {
	return map[string]string{virtual.TenantLabel: t.ID, virtual.RoleLabel: virtual.RoleWorkload}
}

// Owners returns the owner references of the agent's objects.
func (t Tenant) Owners() []metav1.OwnerReference {
	owner := t.Owner
	owner.BlockOwnerDeletion = nil
	return []metav1.OwnerReference{owner}
}

func (t Tenant) meta(origin metav1.Object) metav1.ObjectMeta {
	meta := metav1.ObjectMeta{
		Name:   t.Name(origin.GetNamespace(), origin.GetName()),
		Labels: t.Marks(),
		Annotations: map[string]string{
			nameAnnotation:      origin.GetName(),
			namespaceAnnotation: origin.GetNamespace(),
			uidAnnotation:       string(origin.GetUID()),
		},
	}
	// What has no namespace cannot have an owner that has one.
	if origin.GetNamespace() != "" {
		meta.Namespace, meta.OwnerReferences = t.Namespace, t.Owners()
	}
	return meta
}

// annotatedMeta also passes annotations on. They instruct the host's controllers, which
// can read any Secret of the namespace, so only a privileged tenant passes more than the harmless.
func (t Tenant) annotatedMeta(origin metav1.Object, harmless []string) (meta metav1.ObjectMeta, withheld []string) {
	meta = t.meta(origin)
	var passed []string
	for _, key := range slices.Sorted(maps.Keys(origin.GetAnnotations())) {
		domain, _, _ := strings.Cut(key, "/")
		switch {
		case strings.HasSuffix(domain, "slipway.dev"), domain == "kubectl.kubernetes.io", domain == "meta.helm.sh":
		case t.privileged() || slices.Contains(harmless, key):
			meta.Annotations[key] = origin.GetAnnotations()[key]
			passed = append(passed, key)
		default:
			withheld = append(withheld, "annotation "+key)
		}
	}
	if len(passed) > 0 {
		meta.Annotations[passedAnnotation] = strings.Join(passed, ",")
	}
	return meta, withheld
}

// Origin returns the key and the UID of the tenant's object that a copy stands for.
func Origin(onHost metav1.Object) (types.NamespacedName, types.UID) {
	notes := onHost.GetAnnotations()
	return types.NamespacedName{Namespace: notes[namespaceAnnotation], Name: notes[nameAnnotation]}, types.UID(notes[uidAnnotation])
}

// StandsFor reports whether onHost was made for this very object, and not for a namesake.
func StandsFor(onHost, origin metav1.Object) bool {
	_, uid := Origin(onHost)
	return uid == origin.GetUID()
}

// MergeMeta gives a copy the wanted labels and annotations, and keeps those that the host added.
func MergeMeta(onHost, want metav1.Object) {
	passed := strings.Split(onHost.GetAnnotations()[passedAnnotation], ",")
	merge := func(have, want map[string]string, ours []string) map[string]string {
		merged := maps.Clone(want)
		for key, value := range have {
			if _, set := want[key]; !set && !strings.HasPrefix(key, privatePrefix) && !slices.Contains(ours, key) {
				merged[key] = value
			}
		}
		return merged
	}
	onHost.SetLabels(merge(onHost.GetLabels(), want.GetLabels(), nil))
	onHost.SetAnnotations(merge(onHost.GetAnnotations(), want.GetAnnotations(), passed))
}

// Enabled reports whether a rule copies anything.
func Enabled(rule v1alpha1.SyncRule) bool { return isTrue(rule.Enabled) }

func covers(rule v1alpha1.SyncRule, object metav1.Object) bool {
	return Enabled(rule) && labels.SelectorFromSet(rule.MatchLabels).Matches(labels.Set(object.GetLabels()))
}

func (t Tenant) privileged() bool { return t.PodSecurityLevel == v1alpha1.PodSecurityPrivileged }

package tenancy

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/virtual"
	"slipway.dev/slipway/internal/virtual/fit"
	"slipway.dev/slipway/internal/virtual/keys"
	"slipway.dev/slipway/internal/virtual/member"
	"slipway.dev/slipway/internal/virtual/objects"
)

// scope is what one reconcile has seen and done.
type scope struct {
	now     time.Time
	cluster *v1alpha1.Cluster
	memory  *memory
	host    *virtual.Host
	// accepted is nil until a spec has been.
	accepted *virtual.Accepted
	// pods are the servers and agents, by group and ordinal.
	pods []corev1.Pod

	// in has the spec in force, which is the last accepted one if there is a refusal.
	in        objects.Input
	refusal   error
	policy    string
	hostNodes []corev1.Node

	authorities keys.Files
	endpoint    string
	groups      []*group
	// applied has what is wanted on the host. The rest is pruned.
	applied map[objectKey]bool
	// members has what each server that answers says, by name.
	members map[string]member.State
	// memberCount is how many servers there are to be at this step.
	memberCount int

	// tenant and nodes are nil unless the tenant's API answers.
	tenant client.Client
	nodes  map[string]*corev1.Node

	// pending says what each condition waits for, besides pods.
	pending map[string]string
	// hostSays is its latest warning about a pod that does not start.
	hostSays string
	// addonsErr is errNoAPI until they have been tried.
	addonsErr error
	problem   error
}

// group is the servers, or a group of agents, and what the host has of it.
type group struct {
	objects.Group

	// One of these is set once it has been applied.
	set    *appsv1.StatefulSet
	daemon *appsv1.DaemonSet
}

func (r *reconciler) observe(ctx context.Context, cluster *v1alpha1.Cluster) (s *scope, err error) {
	s = &scope{
		now: time.Now(), cluster: cluster, memory: r.memory.of(cluster.UID),
		applied: map[objectKey]bool{}, pending: map[string]string{}, addonsErr: errNoAPI,
	}
	if s.host, err = virtual.ReadHost(ctx, r.client); err != nil {
		return nil, err
	}
	if s.accepted, err = virtual.ReadAccepted(ctx, r.client, client.ObjectKeyFromObject(cluster)); err != nil {
		return nil, err
	}
	// One that a namesake left is about to be collected.
	if s.accepted != nil && s.accepted.UID != cluster.UID {
		s.accepted = nil
	}
	var pods corev1.PodList
	if err := r.client.List(ctx, &pods, s.parts(virtual.RoleServer, virtual.RoleAgent)...); err != nil {
		return nil, err
	}
	s.pods = slices.SortedFunc(slices.Values(pods.Items), func(a, b corev1.Pod) int {
		return strings.Compare(sortKey(&a), sortKey(&b))
	})
	return s, nil
}

func sortKey(pod *corev1.Pod) string {
	agent := strconv.FormatBool(pod.Labels[virtual.RoleLabel] == virtual.RoleAgent)
	return agent + pod.Labels[v1alpha1.GroupLabel] + "/" + strings.Repeat("0", max(0, 64-len(pod.Name))) + pod.Name
}

// id is the accepted one, whatever has since become of the annotation. Before that the cluster has no parts, and so borrows nobody's.
func (s *scope) id() string {
	if s.accepted != nil {
		return s.accepted.ID
	}
	// The record may go first, as with its namespace.
	return ptr.Deref(s.cluster.Status.Virtual, v1alpha1.VirtualStatus{}).ID
}

// parts selects the cluster's objects on the host, of some roles or else of all.
func (s *scope) parts(roles ...string) []client.ListOption {
	selector := labels.SelectorFromSet(labels.Set{virtual.TenantLabel: s.id()})
	if role, err := labels.NewRequirement(virtual.RoleLabel, selection.In, roles); err == nil {
		selector = selector.Add(*role)
	}
	return []client.ListOption{client.InNamespace(s.cluster.Namespace), client.MatchingLabelsSelector{Selector: selector}}
}

func (s *scope) names() virtual.Names { return virtual.NamesOf(s.cluster.Name) }

func (s *scope) servers() *group { return s.groups[0] }

func (s *scope) shared() bool { return objects.IsShared(s.in.Cluster) }

func (s *scope) podsOf(group string) []corev1.Pod {
	return slices.DeleteFunc(slices.Clone(s.pods), func(pod corev1.Pod) bool { return pod.Labels[v1alpha1.GroupLabel] != group })
}

func (s *scope) paused() bool {
	_, paused := s.cluster.Annotations[v1alpha1.PausedAnnotation]
	return paused
}

func (s *scope) asleep() bool {
	return s.cluster.Annotations[v1alpha1.PowerAnnotation] == v1alpha1.PowerOff
}

func (s *scope) restoring() bool {
	_, restoring := s.cluster.Annotations[v1alpha1.RestoringAnnotation]
	return restoring
}

// expires goes by the accepted spec, so that an edit which is refused deletes nothing.
func (s *scope) expires() *metav1.Time {
	if s.accepted != nil {
		return fit.Expires(s.accepted.Over(s.cluster))
	}
	return fit.Expires(s.cluster)
}

// expired spares a cluster whose time was put off at the last moment, in an edit that is yet to be accepted.
func (s *scope) expired() bool {
	return fit.HasExpired(s.expires(), s.now) && fit.HasExpired(fit.Expires(s.cluster), s.now)
}

// wait notes what a condition waits for, unless it has an earlier reason.
func (s *scope) wait(condition, reason string) {
	if s.pending[condition] == "" {
		s.pending[condition] = reason
	}
}

func (s *scope) group(name string) *group {
	if i := slices.IndexFunc(s.groups, func(g *group) bool { return g.Name == name }); i >= 0 {
		return s.groups[i]
	}
	return nil
}

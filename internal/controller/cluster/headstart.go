package cluster

import (
	"context"
	"errors"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// headStart is how far a new cluster's scheduler is with its early rights.
//
// A new API server serves for over a second before it makes the default roles. The scheduler is refused meanwhile,
// and backs off for up to five seconds, in which no node gets its pod network. So it is lent, until kubeadm has
// finished, the rights to read that its own role is about to give it.
type headStart int

const (
	headStartUnknown headStart = iota
	headStartGiven
	headStartOver
)

const headStartName = "slipway:scheduler-head-start"

// wantedHeadStart is headStartUnknown where there is nothing to do.
func (s *scope) wantedHeadStart() headStart {
	switch {
	case s.nodes == nil || s.controlPlane == nil || s.cluster.Status.ReadyGeneration > 0 && s.memory.headStart != headStartGiven:
		return headStartUnknown
	case ptr.Deref(s.controlPlane.Status.Initialization.ControlPlaneInitialized, false):
		return headStartOver
	default:
		return headStartGiven
	}
}

// tendHeadStart never fails, because the cluster comes up without it.
func (r *Reconciler) tendHeadStart(ctx context.Context, s *scope) {
	wanted := s.wantedHeadStart()
	if wanted == headStartUnknown || wanted == s.memory.headStart {
		return
	}
	remote, err := r.Remotes.GetUncachedClient(ctx, s.key())
	if err != nil {
		return
	}
	for _, object := range headStartObjects() {
		if wanted == headStartGiven {
			err = errors.Join(err, client.IgnoreAlreadyExists(remote.Create(ctx, object)))
		} else {
			err = errors.Join(err, client.IgnoreNotFound(remote.Delete(ctx, object)))
		}
	}
	if err != nil {
		ctrl.LoggerFrom(ctx).Info("Could not change the scheduler's early rights", "err", err.Error())
		return
	}
	s.memory.headStart = wanted
}

func headStartObjects() []client.Object {
	read := func(group string, resources ...string) rbacv1.PolicyRule {
		return rbacv1.PolicyRule{Verbs: []string{"list", "watch"}, APIGroups: []string{group}, Resources: resources}
	}
	meta := metav1.ObjectMeta{Name: headStartName}
	return []client.Object{
		&rbacv1.ClusterRole{ObjectMeta: meta, Rules: []rbacv1.PolicyRule{
			read("", "namespaces", "nodes", "persistentvolumeclaims", "persistentvolumes", "pods", "replicationcontrollers", "services"),
			read("apps", "replicasets", "statefulsets"),
			read("policy", "poddisruptionbudgets"),
			read("resource.k8s.io", "deviceclasses", "resourceclaims", "resourceslices"),
			read("storage.k8s.io", "csidrivers", "csinodes", "csistoragecapacities", "storageclasses", "volumeattachments"),
		}},
		&rbacv1.ClusterRoleBinding{
			ObjectMeta: meta,
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: headStartName},
			Subjects:   []rbacv1.Subject{{APIGroup: rbacv1.GroupName, Kind: rbacv1.UserKind, Name: "system:kube-scheduler"}},
		},
	}
}

package workflow

import (
	"context"
	"errors"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootdata"
	"slipway.dev/slipway/internal/inventory"
	"slipway.dev/slipway/internal/node/seed"
	"slipway.dev/slipway/internal/plan"
)

// seedFirstMember hands the snapshot to the first machine that holds etcd, whose boot waits for it.
func (s *restoration) seedFirstMember(ctx context.Context) error {
	var first inventory.Machine
	err := s.awaitMachine(ctx, s.cluster.Spec.EtcdHolders(), func(m inventory.Machine) bool {
		first = m
		return m.Message == bootdata.AwaitingSnapshot && m.Address != ""
	})
	if err != nil {
		return err
	}
	machines, err := s.reachMachines(ctx)
	if err != nil {
		return err
	}
	snapshot, err := s.file.Snapshot()
	if err != nil {
		return err
	}
	if _, err := machines.output(ctx, first.Name, snapshot, bootdata.SlipwayPath, "role", seed.Role, first.Name, first.Address); err != nil {
		return err
	}
	// No other member is made before this one serves, so none is held, and all of them join it.
	err = s.editCluster(ctx, func(cluster *v1alpha1.Cluster) {
		delete(cluster.Annotations, v1alpha1.RestoringAnnotation)
		delete(cluster.Annotations, v1alpha1.PortsAnnotation)
	})
	if err != nil {
		return err
	}
	_, err = machines.output(ctx, first.Name, nil, "rm", bootdata.HoldPath)
	return err
}

// awaitMachine returns once a machine of the group is as wanted.
func (s *restoration) awaitMachine(ctx context.Context, group string, wanted func(inventory.Machine) bool) error {
	return s.watch(ctx, func(cluster *v1alpha1.Cluster, machines inventory.Machines) (bool, error) {
		if cluster.Status.Phase == v1alpha1.ClusterFailed {
			return false, failure(cluster, machines)
		}
		return slices.ContainsFunc(machines.InGroup(group), wanted), nil
	})
}

// removeStale removes the old machines' traces once the API answers. Left to
// Kubernetes, their pods would wait minutes to be made anew.
func (s *restoration) removeStale(ctx context.Context) error {
	if err := s.awaitMachine(ctx, v1alpha1.ControlPlaneGroup, func(m inventory.Machine) bool { return m.Booted }); err != nil {
		return err
	}
	api, err := workloadClient(s.folder)
	if err != nil {
		return err
	}
	var nodes *corev1.NodeList
	err = s.persist(ctx, "read the Nodes", func(ctx context.Context) (err error) {
		nodes, err = api.CoreV1().Nodes().List(ctx, metav1.ListOptions{Limit: 1})
		return err
	})
	if err != nil {
		return err
	}
	// Had the first machine been replaced meanwhile, its successor would have begun with an empty etcd.
	if revision, err := strconv.ParseInt(nodes.ResourceVersion, 10, 64); err != nil || revision < seed.RevisionBump {
		return errors.New("the new control plane does not serve the backup's data; run the restore again")
	}
	return s.persist(ctx, "remove the old nodes", func(ctx context.Context) error { return s.deleteStale(ctx, api) })
}

func (s *restoration) deleteStale(ctx context.Context, api kubernetes.Interface) error {
	all := metav1.ListOptions{}
	nodes, nodesErr := api.CoreV1().Nodes().List(ctx, all)
	pods, podsErr := api.CoreV1().Pods("").List(ctx, all)
	leases, leasesErr := api.CoordinationV1().Leases("").List(ctx, all)
	// The machines come last, so that one which has just joined is not taken for an old one.
	current, err := s.machineNames(ctx)
	if err := errors.Join(nodesErr, podsErr, leasesErr, err); err != nil {
		return err
	}
	stale := func(node string) bool { return node != "" && !current.Has(node) }
	var errs []error
	remove := func(object metav1.Object, remove func(context.Context, string, metav1.DeleteOptions) error) {
		// No kubelet is left to confirm, and a successor may have taken the name.
		options := metav1.NewPreconditionDeleteOptions(string(object.GetUID()))
		options.GracePeriodSeconds = new(int64(0))
		errs = append(errs, client.IgnoreNotFound(remove(ctx, object.GetName(), *options)))
	}
	for _, node := range nodes.Items {
		if stale(node.Name) {
			remove(&node, api.CoreV1().Nodes().Delete)
		}
	}
	for _, pod := range pods.Items {
		if stale(pod.Spec.NodeName) {
			remove(&pod, api.CoreV1().Pods(pod.Namespace).Delete)
		}
	}
	for _, lease := range leases.Items {
		ofKubelet := lease.Namespace == corev1.NamespaceNodeLease && stale(lease.Name)
		ofAPIServer := lease.Labels["apiserver.kubernetes.io/identity"] == "kube-apiserver" && stale(lease.Labels[corev1.LabelHostname])
		if ofKubelet || ofAPIServer {
			remove(&lease, api.CoordinationV1().Leases(lease.Namespace).Delete)
		}
	}
	return errors.Join(errs...)
}

func (s *restoration) machineNames(ctx context.Context) (sets.Set[string], error) {
	instances, err := s.instances(ctx)
	names := sets.New[string]()
	for _, instance := range instances {
		names.Insert(instance.Name)
	}
	return names, err
}

// lostClaims names, as namespace/name, the claims whose volumes are tied to a machine that is gone.
func (s *restoration) lostClaims(ctx context.Context) ([]string, error) {
	workloads, err := s.readWorkloads(ctx)
	if err != nil {
		return nil, err
	}
	current, err := s.machineNames(ctx)
	return claimsOn(workloads.Volumes, func(node string) bool { return node != "" && !current.Has(node) }), err
}

// claimsOn names the claims of some volumes, chosen by the node that each is tied to, which may be none.
func claimsOn(volumes []corev1.PersistentVolume, chosen func(node string) bool) (claims []string) {
	for _, volume := range volumes {
		if claim := volume.Spec.ClaimRef; claim != nil && chosen(plan.OnlyNodeOf(&volume)) {
			claims = append(claims, claim.Namespace+"/"+claim.Name)
		}
	}
	slices.Sort(claims)
	return claims
}

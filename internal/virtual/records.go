package virtual

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/kubeversion"
	"slipway.dev/slipway/internal/node/record"
)

// Where the controller is on a host. Its Deployment and the ConfigMap with the Host have one name.
const (
	SystemNamespace = "slipway-system"
	ControllerName  = "slipway-virtual"
)

// recordKey is the one key of a ConfigMap that holds a record.
const recordKey = "data.json"

// Host says what a cluster has been given to run virtual clusters. Every user of it may read that.
type Host struct {
	driver.Owner

	// Release is the version of the Slipway that installed the controller, and Revision that of its CRDs.
	Release  string `json:"release"`
	Revision int    `json:"revision"`
	// Registry is empty if the images are on the nodes.
	Registry string `json:"registry,omitempty"`
	// Shared and Virtual are the Kubernetes versions whose images are there, for each mode.
	Shared  kubeversion.Set `json:"shared,omitempty"`
	Virtual kubeversion.Set `json:"virtual,omitempty"`
	// PodRanges hold the host's pods. With none, its Nodes' own ranges do.
	PodRanges []netip.Prefix `json:"podRanges,omitempty"`
}

// Versions returns those that a cluster of one mode can have.
func (h *Host) Versions(mode v1alpha1.VirtualMode) kubeversion.Set {
	if mode == v1alpha1.VirtualModeVirtual {
		return h.Virtual
	}
	return h.Shared
}

// Offer records that a version's images are there. Those of virtual mode include shared mode's.
func (h *Host) Offer(mode v1alpha1.VirtualMode, version kubeversion.Version) {
	with := func(set kubeversion.Set) kubeversion.Set {
		return slices.Compact(slices.SortedFunc(slices.Values(append(slices.Clone(set), version)), kubeversion.Version.Compare))
	}
	if h.Shared = with(h.Shared); mode == v1alpha1.VirtualModeVirtual {
		h.Virtual = with(h.Virtual)
	}
}

// ErrNoHost is returned for a cluster that has not been prepared for virtual clusters.
var ErrNoHost = errors.New("it has no controller for virtual clusters")

// ReadHost returns a cluster's Host.
func ReadHost(ctx context.Context, c client.Reader) (*Host, error) {
	host := &Host{}
	err := readRecord(ctx, c, client.ObjectKey{Namespace: SystemNamespace, Name: ControllerName}, host)
	if apierrors.IsNotFound(err) {
		err = ErrNoHost
	}
	if err != nil {
		return nil, err
	}
	return host, nil
}

// Accepted is what a virtual cluster is running as. Most hosts have no webhook
// to refuse an edit, so the controller judges each against this.
type Accepted struct {
	// UID is the Cluster's, and ID the value of TenantLabel.
	UID types.UID `json:"uid"`
	ID  string    `json:"id"`
	// Spec has no add-ons, which may be large.
	Spec v1alpha1.ClusterSpec `json:"spec"`
	// Pins is the value of the annotation slipway.dev/pins.
	Pins string `json:"pins"`
	// HostServiceRange is the tenant's own too in shared mode.
	HostServiceRange netip.Prefix `json:"hostServiceRange"`
}

// ReadAccepted returns nil for a cluster of which no spec has been accepted.
func ReadAccepted(ctx context.Context, c client.Reader, cluster client.ObjectKey) (*Accepted, error) {
	accepted := &Accepted{}
	if err := readRecord(ctx, c, client.ObjectKey{Namespace: cluster.Namespace, Name: NamesOf(cluster.Name).Accepted()}, accepted); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return accepted, nil
}

// Over returns a copy of a Cluster that has the accepted spec, and its own add-ons.
func (a *Accepted) Over(cluster *v1alpha1.Cluster) *v1alpha1.Cluster {
	was := cluster.DeepCopy()
	addons := was.Spec.Addons
	a.Spec.DeepCopyInto(&was.Spec)
	if was.Annotations == nil {
		was.Annotations = map[string]string{}
	}
	was.Spec.Addons, was.Annotations[v1alpha1.IDAnnotation], was.Annotations[v1alpha1.PinsAnnotation] = addons, a.ID, a.Pins
	return was
}

func readRecord(ctx context.Context, c client.Reader, key client.ObjectKey, into any) error {
	stored := &corev1.ConfigMap{}
	if err := c.Get(ctx, key, stored); err != nil {
		return err
	}
	if err := record.Unmarshal([]byte(stored.Data[recordKey]), into); err != nil {
		return fmt.Errorf("read the ConfigMap %s: %w", key, err)
	}
	return nil
}

// RecordData returns the data of the ConfigMap that holds a record.
func RecordData(value any) map[string]string {
	data, _ := record.Marshal(value) // These types always encode.
	return map[string]string{recordKey: string(data)}
}

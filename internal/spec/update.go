package spec

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/kubeversion"
)

// ValidateUpdate returns the changes between two defaulted Clusters that a
// running cluster cannot make. Check the updated one with Validate and Blockers too.
func ValidateUpdate(old, updated *v1alpha1.Cluster) field.ErrorList {
	c, was, now := &checker{}, &old.Spec, &updated.Spec
	fixed(c, field.NewPath("metadata", "name"), old.Name, updated.Name)
	if id := old.Annotations[v1alpha1.IDAnnotation]; id != "" {
		fixed(c, field.NewPath("metadata", "annotations").Key(v1alpha1.IDAnnotation), id, updated.Annotations[v1alpha1.IDAnnotation])
	}
	c.providerUpdate(was.Provider, now.Provider)
	movedOnly(c, specPath("management", "mode"), was.Management.Mode, now.Management.Mode)
	if !IsVirtual(old) { // Its host is wherever the object is.
		movedOnly(c, specPath("management", "cluster"), was.Management.Cluster, now.Management.Cluster)
	}
	fixed(c, specPath("controlPlane", "endpoint"), was.ControlPlane.Endpoint, now.ControlPlane.Endpoint)
	fixed(c, specPath("controlPlane", "loadBalancer"), was.ControlPlane.LoadBalancer, now.ControlPlane.LoadBalancer)
	c.forbid(specPath("etcd"), (was.Etcd == nil) != (now.Etcd == nil), "cannot change between stacked and external etcd; "+makeAnother)
	fixed(c, specPath("network", "pods"), was.Network.Pods, now.Network.Pods)
	fixed(c, specPath("network", "services"), was.Network.Services, now.Network.Services)
	fixed(c, specPath("network", "nodePrefixLength"), was.Network.NodePrefixLength, now.Network.NodePrefixLength)
	fixed(c, specPath("network", "dnsDomain"), was.Network.DNSDomain, now.Network.DNSDomain)
	fixed(c, specPath("network", "cni"), was.Network.CNI, now.Network.CNI)
	fixed(c, specPath("network", "kubeProxy"), was.Network.KubeProxy, now.Network.KubeProxy)

	if !RollsBack(updated) {
		c.versionsUpdate(was, now)
	}
	c.templatesUpdate(old, updated)
	c.gitOpsUpdate(old, updated)
	return c.errs
}

// RollsBack reports whether a virtual cluster is being restored in place. Its etcd is replaced, so it may take an older version.
func RollsBack(cluster *v1alpha1.Cluster) bool {
	_, restoring := cluster.Annotations[v1alpha1.RestoringAnnotation]
	return restoring && IsVirtual(cluster)
}

func (c *checker) versionsUpdate(was, now *v1alpha1.ClusterSpec) {
	c.noDowngrade(specPath("kubernetesVersion"), was.KubernetesVersion, now.KubernetesVersion)
	for i, w := range now.Workers {
		j := slices.IndexFunc(was.Workers, func(before v1alpha1.WorkerGroup) bool { return before.Name == w.Name })
		if j >= 0 && (w.KubernetesVersion != "" || was.Workers[j].KubernetesVersion != "") {
			c.noDowngrade(specPath("workers").Index(i).Child("kubernetesVersion"),
				cmp.Or(was.Workers[j].KubernetesVersion, was.KubernetesVersion), cmp.Or(w.KubernetesVersion, now.KubernetesVersion))
		}
	}
}

const makeAnother = "put it back, or create another cluster"

func fixed[T comparable](c *checker, path *field.Path, was, now T) {
	if was != now {
		c.invalid(path, now, "cannot change from %#v; "+makeAnother, was)
	}
}

func movedOnly[T comparable](c *checker, path *field.Path, was, now T) {
	if was != now {
		c.invalid(path, now, "cannot change from %#v; put it back, or run `slipway move` first", was)
	}
}

func (c *checker) providerUpdate(was, now v1alpha1.Provider) {
	path := specPath("provider", string(was.Name()))
	switch {
	case was.Name() != now.Name():
		fixed(c, specPath("provider"), was.Name(), now.Name())
	case was.Docker != nil:
		fixed(c, path.Child("subnet"), was.Docker.Subnet, now.Docker.Subnet)
	case was.VSphere != nil:
		fixed(c, path.Child("server"), was.VSphere.Server, now.VSphere.Server)
		fixed(c, path.Child("datacenter"), was.VSphere.Datacenter, now.VSphere.Datacenter)
	case was.Nutanix != nil:
		fixed(c, path.Child("server"), was.Nutanix.Server, now.Nutanix.Server)
	case was.Virtual != nil:
		fixed(c, path.Child("mode"), was.Virtual.Mode, now.Virtual.Mode)
		fixed(c, path.Child("storage", "type"), was.Virtual.Storage.Type, now.Virtual.Storage.Type)
		fixed(c, path.Child("storage", "storageClassName"), was.Virtual.Storage.StorageClassName, now.Virtual.Storage.StorageClassName)
		c.forbid(path.Child("certificateAuthorities"), !equality.Semantic.DeepEqual(was.Virtual.CertificateAuthorities, now.Virtual.CertificateAuthorities),
			"cannot change, since all that trusts the old ones would be cut off; "+makeAnother)
	case was.Local != nil && now.Local != nil:
		fixed(c, path.Child("subnet"), was.Local.Subnet, now.Local.Subnet)
	}
}

// noDowngrade lets a bare minor stand for any of its patches.
func (c *checker) noDowngrade(path *field.Path, was, now string) {
	from, errFrom := kubeversion.Parse(was)
	to, errTo := kubeversion.Parse(now)
	if errFrom == nil && errTo == nil && to.Compare(from) < 0 && !to.Admits(from) {
		c.invalid(path, now, "is older than %s, and Kubernetes cannot be downgraded; use %[1]s or newer", was)
	}
}

//go:build linux

package fleet

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/components"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/inventory"
	"slipway.dev/slipway/internal/move"
	"slipway.dev/slipway/internal/plane"
	"slipway.dev/slipway/internal/site"
	"slipway.dev/slipway/internal/state"
	"slipway.dev/slipway/internal/testkit/must"
)

const embedded = "embedded"

func (d *desk) owners(name string) (owners []driver.Owner) {
	d.t.Helper()
	must.Succeed(d.t, host{d.world}.Owners(name, &owners))
	return owners
}

func (d *desk) owner(name string) driver.Owner {
	d.t.Helper()
	owners := d.owners(name)
	if len(owners) != 1 {
		d.t.Fatalf("the marks of %s are %v, want one", name, owners)
	}
	return owners[0]
}

func (d *desk) api(name string) *apiServer {
	d.t.Helper()
	return d.cluster(d.owner(name)).api
}

func (d *desk) machines(owner driver.Owner) (names []string) {
	d.t.Helper()
	instances, err := d.List(d.t.Context(), owner)
	must.Succeed(d.t, err)
	for _, instance := range instances {
		names = append(names, instance.Name)
	}
	return names
}

// planes returns every plane that could hold something of a cluster, by name: the desk's management clusters, and its embedded one.
func (d *desk) planes(name string) (planes map[string]client.Client, done func()) {
	d.t.Helper()
	planes, done = map[string]client.Client{}, func() {}
	for _, hub := range []string{"hub", "annex", name} {
		for _, owner := range d.owners(hub) {
			if cluster := d.cluster(owner); cluster != nil && cluster.serves() {
				if _, err := components.ReadRecord(d.t.Context(), cluster.api.client); err == nil {
					planes[hub] = cluster.api.client
				}
			}
		}
	}
	folder := state.Home(d.home()).Cluster(name)
	if _, err := os.Stat(folder.PlaneDir()); err == nil {
		opened, err := plane.Open(d.t.Context(), plane.Options{Site: &site.Site{Binary: d.binary}, Folder: folder, Bundle: d.bundle})
		must.Succeed(d.t, err)
		planes[embedded], done = opened.Client, opened.Close
	}
	return planes, done
}

// objects names all that a plane has of a cluster.
func (d *desk) objects(c client.Client, key client.ObjectKey) []string {
	d.t.Helper()
	cluster := &v1alpha1.Cluster{}
	err := c.Get(d.t.Context(), key, cluster)
	must.Succeed(d.t, client.IgnoreNotFound(err))
	parts, partsErr := move.Parts(d.t.Context(), c, key)
	must.Succeed(d.t, partsErr)
	if err == nil {
		parts = append(parts, "the Cluster")
	}
	return parts
}

// auditWhole checks that one plane has the cluster, Ready and not paused, that its
// machines are exactly that plane's, and that no more than born were ever made.
func (d *desk) auditWhole(name, holder string, born int) {
	t := d.t
	t.Helper()
	owner := d.owner(name)
	key := client.ObjectKey{Namespace: d.cluster(owner).namespace, Name: name}
	planes, done := d.planes(name)
	defer done()
	if planes[holder] == nil {
		t.Fatalf("there is no plane %s, only %v", holder, slices.Collect(maps.Keys(planes)))
	}
	for other, c := range planes {
		if other != holder {
			must.Match(t, "what "+other+" has of "+name, d.objects(c, key), nil)
		}
	}
	must.Match(t, "whether an embedded plane is left", planes[embedded] != nil, holder == embedded)

	cluster, capiCluster := &v1alpha1.Cluster{}, &clusterv1.Cluster{}
	must.Succeed(t, planes[holder].Get(t.Context(), key, cluster))
	must.Succeed(t, planes[holder].Get(t.Context(), key, capiCluster))
	machines, err := inventory.Read(t.Context(), planes[holder], key)
	must.Succeed(t, err)
	must.Match(t, "the move", move.ProgressOf(cluster), move.Progress{})
	must.Match(t, "whether it is Ready", meta.IsStatusConditionTrue(cluster.Status.Conditions, v1alpha1.ReadyCondition), true)
	must.Match(t, "whether Cluster API is paused", ptr.Deref(capiCluster.Spec.Paused, false), false)
	must.Match(t, "the paused machines", machines.Where(func(m inventory.Machine) bool { return m.Paused }).Names(), nil)
	must.Match(t, "the driver's machines", d.machines(owner), machines.Names())
	must.Match(t, "who may touch them", d.managerOf(owner).Name, strings.TrimSuffix(holder, embedded))
	d.auditHistory(name, born)
}

func (d *desk) auditHistory(name string, born int) {
	d.t.Helper()
	d.mu.Lock()
	defer d.mu.Unlock()
	must.Succeed(d.t, d.trespasses[name])
	if born >= 0 {
		must.Match(d.t, "the number of machines ever made", d.born[name], born)
	}
}

// auditGone checks that nothing is left of a cluster at the driver, on any plane, or on the desk.
func (d *desk) auditGone(name, namespace string) {
	t := d.t
	t.Helper()
	must.Match(t, "the marks that are left", d.owners(name), nil)
	folders, err := filepath.Glob(filepath.Join(d.home(), "clusters", name+"*"))
	must.Succeed(t, err)
	must.Match(t, "the folders that are left", slices.DeleteFunc(folders, func(path string) bool { return state.Home("").Cluster(filepath.Base(path)).Name != name }), nil)
	planes, done := d.planes(name)
	defer done()
	for hub, c := range planes {
		must.Match(t, "what "+hub+" has of "+name, d.objects(c, client.ObjectKey{Namespace: namespace, Name: name}), nil)
	}
	if config, _ := os.ReadFile(d.kubeconfig()); strings.Contains(string(config), "slipway-"+name+"\n") {
		t.Fatalf("the context of %s is left", name)
	}
	d.auditHistory(name, -1)
}

package workflow

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/components"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/inventory"
	"slipway.dev/slipway/internal/kubeversion"
	"slipway.dev/slipway/internal/plan"
	"slipway.dev/slipway/internal/preflight"
	"slipway.dev/slipway/internal/release"
	"slipway.dev/slipway/internal/spec"
	"slipway.dev/slipway/internal/state"
	"slipway.dev/slipway/internal/vmimage"
)

// ComponentsPlan is what upgrading a management cluster's components does. Its JSON form is printed.
type ComponentsPlan struct {
	Cluster string `json:"cluster"`
	From    string `json:"from"`
	To      string `json:"to"`
	// Managed lists, as namespace/name, the clusters that get the new manager.
	Managed []string `json:"managed"`
	// Changes is what the new manager would do to machines that the old one is content with.
	Changes []plan.Change `json:"changes"`
}

// UpgradeComponents gives a management cluster this Slipway as its manager. confirm is shown the plan, and may end it there.
func (r *Runner) UpgradeComponents(ctx context.Context, name string, confirm func(*ComponentsPlan) (bool, error)) error {
	ctx, o, err := r.begin(ctx, "upgrade management-components", name)
	if err != nil {
		return err
	}
	defer o.end()
	o.ignoreSkew = true
	if err := o.load(ctx); err != nil {
		return err
	}
	if err := o.requireWhole(); err != nil {
		return err
	}
	switch {
	case o.manager == nil:
		return fmt.Errorf("the cluster %q has no management components: its embedded plane always runs the Slipway that you do", name)
	case !o.record.ManagesItself():
		return fmt.Errorf("the cluster %q has no management components of its own; upgrade those of %q", name, o.manager.Name)
	}
	if err := o.link.installed.CheckUpgrade(release.Version()); err != nil {
		return err
	}
	p, err := o.planComponents(ctx)
	if err != nil {
		return err
	}
	if goOn, err := confirm(p); !goOn || err != nil {
		return err
	}
	if len(p.Changes) > 0 {
		return fmt.Errorf("this Slipway would %s %s, which an upgrade must never do; nothing was changed", p.Changes[0].Action, p.Changes[0].Machine)
	}
	if err := o.requireMachines(); err != nil {
		return err
	}
	wasReady := isReady(o.record.Cluster)
	return o.run(ctx, state.Journal{},
		step{name: "components", title: "Installing the CRDs and the manager", run: func(ctx context.Context) error {
			return o.installComponents(ctx, o.plane.Client, o.plane.Client, o.record.Cluster)
		}},
		step{name: "leader", title: "Waiting for the new manager to take over", run: func(ctx context.Context) error {
			if err := o.writePaused(ctx, func() error { return o.requestLook(ctx) }); err != nil {
				return err
			}
			return o.watch(ctx, func(cluster *v1alpha1.Cluster, _ inventory.Machines) (bool, error) {
				return cluster.Status.ManagementComponentsVersion == p.To && (isReady(cluster) || !wasReady), nil
			})
		}},
	)
}

// planComponents renders every settled cluster by this Slipway's rules, which must ask for the machines that it has.
func (o *operation) planComponents(ctx context.Context) (*ComponentsPlan, error) {
	p := &ComponentsPlan{
		Cluster: o.folder.Name, From: cmp.Or(o.record.Cluster.Status.ManagementComponentsVersion, o.link.installed.Version), To: release.Version(),
		Changes: []plan.Change{},
	}
	var all v1alpha1.ClusterList
	if err := o.plane.Client.List(ctx, &all); err != nil {
		return nil, err
	}
	for i := range all.Items {
		cluster := &all.Items[i]
		key := client.ObjectKeyFromObject(cluster)
		if p.Managed = append(p.Managed, key.String()); spec.IsVirtual(cluster) || !isReady(cluster) || cluster.Status.ObservedGeneration != cluster.Generation {
			continue
		}
		machines, err := inventory.Read(ctx, o.plane.Client, key)
		if err != nil {
			return nil, err
		}
		unchanged, err := plan.Compute(plan.Input{Old: cluster, New: cluster, Machines: machines, Now: time.Now()})
		if err != nil {
			return nil, fmt.Errorf("this Slipway cannot manage %s: %w", key, err)
		}
		p.Changes = append(p.Changes, unchanged.Changes...)
	}
	return p, nil
}

// installComponents puts this Slipway's components on a cluster whose objects are on source, and waits until they serve.
func (o *operation) installComponents(ctx context.Context, source client.Reader, itself client.Client, cluster *v1alpha1.Cluster) error {
	capiCluster := &clusterv1.Cluster{}
	if err := source.Get(ctx, o.key(), capiCluster); err != nil {
		return err
	}
	wanted := components.Spec{Cluster: cluster, Endpoint: capiCluster.Spec.ControlPlaneEndpoint, Version: release.Version()}
	if err := o.host(ctx, &wanted); err != nil {
		return err
	}
	o.midway()
	if err := retryPassing(ctx, writePatience, func() error { return components.Install(ctx, itself, wanted, func(string) { o.midway() }) }); err != nil {
		return err
	}
	return o.persist(ctx, "see the manager serve", func(ctx context.Context) error { return components.CheckServing(ctx, itself) })
}

// host gives the control-plane machines this Slipway as the manager's program, and the manager a way to its machines.
func (o *operation) host(ctx context.Context, wanted *components.Spec) (err error) {
	if o.onVMs() {
		wanted.Image, err = o.hostOnVMs(ctx)
		wanted.Hosting.ProgramDir = wanted.Image.Dir()
		return err
	}
	provider := wanted.Cluster.Spec.Provider.Name()
	host, ok := o.Site.Drivers[provider].(driver.Host)
	if !ok {
		return fmt.Errorf("the provider %s cannot run a manager in a cluster", provider)
	}
	wanted.Bundles = o.Site.Bundles.Store.Catalog()
	wanted.Hosting, err = host.OpenEndpoint(ctx, driver.OwnerOf(wanted.Cluster))
	return err
}

// hostOnVMs puts this Slipway's image on every control-plane machine, where the manager and new VMs find it.
func (o *operation) hostOnVMs(ctx context.Context) (vmimage.Image, error) {
	if err := preflight.NeedsLinux(runtime.GOOS, "making this Slipway the manager", "run this command on Linux").Err(); err != nil {
		return vmimage.Image{}, err
	}
	from, err := o.Site.Bundles.Ensure(ctx, kubeversion.Default(), o.Display.Detail)
	if err != nil {
		return vmimage.Image{}, err
	}
	image, err := o.Site.MakeImage(from)
	if err != nil {
		return image, err
	}
	machines, err := o.reachMachines(ctx)
	if err != nil {
		return image, err
	}
	pushes, ctx := errgroup.WithContext(ctx)
	for _, instance := range machines.instances {
		if instance.Group != v1alpha1.ControlPlaneGroup {
			continue
		}
		pushes.Go(func() error {
			if _, err := machines.output(ctx, instance.Name, nil, "test", "-x", image.Dir()+"/slipway"); err == nil {
				return nil
			}
			archive, err := os.Open(o.Site.Shelf().Archive(image.Digest))
			if err != nil {
				return err
			}
			defer archive.Close()
			if _, err := machines.output(ctx, instance.Name, archive, "sh", "-c", image.ReceiveScript()); err != nil {
				return fmt.Errorf("put Slipway's image on %s: %w", instance.Name, err)
			}
			return nil
		})
	}
	return image, pushes.Wait()
}

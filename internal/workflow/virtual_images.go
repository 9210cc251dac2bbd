package workflow

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bundle"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/image"
	"slipway.dev/slipway/internal/inventory"
	"slipway.dev/slipway/internal/kubeversion"
	"slipway.dev/slipway/internal/preflight"
	"slipway.dev/slipway/internal/spec"
	"slipway.dev/slipway/internal/virtual"
)

// imagesOf returns the images that a host's record promises, each with the version of a bundle that has it.
func imagesOf(host *virtual.Host) map[string]kubeversion.Version {
	images := map[string]kubeversion.Version{}
	if host == nil {
		return images
	}
	for _, version := range host.Shared {
		for _, name := range append(image.ControlPlane(version.String()), image.Virtual) {
			images[name] = version
		}
	}
	for _, version := range host.Virtual {
		images[image.Node(version.String())] = version
	}
	return images
}

// supplyImages makes a host's record true before it is stored. It loads the
// images into a Slipway cluster's nodes, and on any other host checks those that are new.
func (o *operation) supplyImages(ctx context.Context, l *link, host *virtual.Host, renew bool) error {
	wanted := imagesOf(host)
	added := maps.Clone(wanted)
	if l.host != nil && l.host.Registry == host.Registry {
		promised := imagesOf(l.host)
		maps.DeleteFunc(added, func(name string, _ kubeversion.Version) bool { return promised[name] != kubeversion.Version{} })
	}
	if host.Registry == "" {
		nodes, err := o.reachHost(ctx, l, len(added) > 0 || renew)
		if err != nil && len(added) > 0 {
			return fmt.Errorf("the host lacks images, and its nodes cannot be reached to load them: %w", err)
		}
		if err == nil && nodes != nil {
			return o.loadImages(ctx, l.Client, nodes, wanted, renew, o.show)
		}
	}
	if len(added) == 0 {
		return nil
	}
	return o.show(ctx, "Checking the host's images", func(ctx context.Context) error {
		findings, err := o.checkImages(ctx, l.Client, host.Registry, added)
		return errors.Join(err, o.unskipped(findings).Err())
	})
}

// reachHost returns the way into a host's nodes, or nil if it is not Slipway's.
// Going through its manager takes an administrator, and is tried only if there is need.
func (o *operation) reachHost(ctx context.Context, l *link, needed bool) (*reach, error) {
	if own := o.own(l.manager.Owner); own != nil && !spec.IsVirtual(own.record.Cluster) {
		return o.In(Scope{folder: &own.folder}).reach(ctx, own.folder.Name)
	}
	if l.isManager() && needed {
		return o.In(Scope{manager: &l.manager}).reach(ctx, l.installed.Name)
	}
	return nil, nil
}

// loadImages gives each node the images that it lacks. With renew, Slipway's own count as lacking.
func (r *Runner) loadImages(ctx context.Context, host client.Client, machines *reach, wanted map[string]kubeversion.Version, renew bool,
	show func(context.Context, string, func(context.Context) error) error,
) error {
	type load struct {
		node  string
		names []string
	}
	loads := map[kubeversion.Version][]load{}
	for _, node := range machines.instances {
		if node.Group == v1alpha1.EtcdGroup || !node.Running {
			continue
		}
		held, err := machines.output(ctx, node.Name, nil, ctrImages("list", "--quiet")...)
		if err != nil {
			return fmt.Errorf("list the images of %s: %w", node.Name, err)
		}
		missing := map[kubeversion.Version][]string{}
		for _, name := range slices.Sorted(maps.Keys(wanted)) {
			if renew && strings.HasPrefix(name, image.Repository+"/") || !slices.Contains(strings.Fields(string(held)), name) {
				missing[wanted[name]] = append(missing[wanted[name]], name)
			}
		}
		for version, names := range missing {
			loads[version] = append(loads[version], load{node.Name, names})
		}
	}
	for _, version := range slices.SortedFunc(maps.Keys(loads), kubeversion.Version.Compare) {
		source, err := r.Bundle(ctx, version)
		if err != nil {
			return err
		}
		err = show(ctx, "Loading the images of Kubernetes "+version.String()+" into the host's nodes", func(ctx context.Context) error {
			imports, ctx := errgroup.WithContext(ctx)
			imports.SetLimit(4)
			for _, l := range loads[version] {
				imports.Go(func() error { return r.importImages(ctx, machines, l.node, source, l.names) })
			}
			return imports.Wait()
		})
		if err != nil {
			return err
		}
	}
	if len(loads) == 0 {
		return nil
	}
	return retryImageless(ctx, host)
}

func (r *Runner) importImages(ctx context.Context, machines *reach, node string, source *bundle.Bundle, names []string) error {
	archive, writer := io.Pipe()
	defer archive.Close()
	go func() { writer.CloseWithError(source.WriteNamedImages(writer, r.Site.Binary, names)) }()
	if _, err := machines.output(ctx, node, archive, ctrImages("import", "-")...); err != nil {
		return fmt.Errorf("load the images into %s: %w", node, err)
	}
	// They cannot be pulled again, so kubelet must not collect them.
	for _, name := range names {
		if _, err := machines.output(ctx, node, nil, ctrImages("label", name, "io.cri-containerd.pinned=pinned")...); err != nil {
			return fmt.Errorf("pin %s on %s: %w", name, node, err)
		}
	}
	return nil
}

// retryImageless replaces the servers and agents that never started for want of an image, which kubelet is slow to try again.
func retryImageless(ctx context.Context, host client.Client) error {
	var pods corev1.PodList
	errs := []error{host.List(ctx, &pods, client.HasLabels{virtual.TenantLabel, v1alpha1.GroupLabel}, client.MatchingFields{"status.phase": string(corev1.PodPending)})}
	for i, pod := range pods.Items {
		if slices.ContainsFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool {
			return c.State.Waiting != nil && c.State.Waiting.Reason == "ErrImageNeverPull"
		}) {
			errs = append(errs, client.IgnoreNotFound(host.Delete(ctx, &pods.Items[i])))
		}
	}
	return errors.Join(errs...)
}

func (r *Runner) checkImages(ctx context.Context, host client.Reader, registry string, wanted map[string]kubeversion.Version) (findings preflight.Findings, err error) {
	names := slices.Sorted(maps.Keys(wanted))
	version := "--kubernetes-version " + wanted[names[0]].String()
	if registry != "" {
		pushed, err := bundle.OpenRegistry(registry, bundle.RegistryOptions{})
		if err != nil {
			return nil, err
		}
		ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
		defer cancel()
		// It is the nodes that must reach it.
		if missing, err := pushed.Lacks(ctx, names); err != nil {
			r.Display.Notef("warning: %s cannot be asked from here whether it has the images: %v", registry, err)
		} else if len(missing) > 0 {
			findings.Addf("images", "run `slipway bundle push "+registry+" "+version+"`", "the registry lacks %s", strings.Join(missing, ", "))
		}
		return findings, nil
	}
	var nodes corev1.NodeList
	if err := host.List(ctx, &nodes); err != nil {
		return nil, err
	}
	for _, node := range nodes.Items {
		missing := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			return slices.ContainsFunc(node.Status.Images, func(held corev1.ContainerImage) bool { return slices.Contains(held.Names, name) })
		})
		if len(missing) > 0 {
			findings.Addf("images",
				"run `slipway bundle push REGISTRY "+version+"`, then `slipway prepare host --registry REGISTRY`; or import the archive of `slipway bundle push --to-file` "+
					"on every node. A Node takes a minute to report an image, and lists only its 50 largest: if they are there, pass --skip-checks images",
				"the host has no registry, and its node %s does not report %s", node.Name, strings.Join(missing, ", "))
			break
		}
	}
	return findings, nil
}

// awaitSupplying waits until the cluster is Ready. If it is a host, each new node gets the images of its
// virtual clusters at once: until an evicted server runs there, its disruption budget holds up the next drain.
func (o *operation) awaitSupplying(ctx context.Context) error {
	var host *link
	if !o.isVirtual() && o.reachesMachines() {
		host, _ = dialCluster(ctx, o.folder.KubeconfigPath(), "") // One that is down is left to `prepare host`.
	}
	if host == nil || host.host == nil || host.host.Registry != "" {
		return o.await(ctx, isReady)
	}
	supplied, judge := sets.New[string](), until(isReady)
	var failure error
	err := o.watch(ctx, func(cluster *v1alpha1.Cluster, machines inventory.Machines) (bool, error) {
		if fresh := sets.New(machines.InPhase(inventory.Ready).Names()...).Difference(supplied); fresh.Len() > 0 {
			var nodes *reach
			if nodes, failure = o.reachMachines(ctx); failure == nil {
				nodes.instances = slices.DeleteFunc(nodes.instances, func(i driver.Instance) bool { return !fresh.Has(i.Name) })
				failure = o.loadImages(ctx, host.Client, nodes, imagesOf(host.host), false, o.showDetail)
			}
			if failure == nil {
				supplied = supplied.Union(fresh)
			}
		}
		return judge(cluster, machines)
	})
	if failure != nil {
		o.Display.Notef("warning: new machines may lack the images of the virtual clusters; run `slipway prepare host %s`: %v", o.folder.Name, failure)
	}
	return err
}

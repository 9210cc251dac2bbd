package workflow

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/support"
)

const (
	// sourceTimeout is how long one source may take, so that a dead one leaves time for the rest.
	sourceTimeout = 10 * time.Second
	// logTail is how much of the end of each of the plane's logs is kept.
	logTail = 2 << 20
	// tailLogs prints the ends of a machine's own logs, and of its system pods'.
	tailLogs = "for log in /var/log/*.log /var/log/pods/kube-system_*/*/*.log; do test ! -f $log || tail -v -n 300 $log; done"
)

// Support writes a cluster's support bundle. It changes nothing and waits for no
// other command, since the one that is stuck may be the reason.
func (r *Runner) Support(ctx context.Context, name, path string) (err error) {
	o := &operation{Runner: r, command: "generate support-bundle", folder: r.Site.Home.Cluster(name), joinAny: true}
	if o.record, err = o.folder.Record(); err != nil {
		return err
	}
	defer o.closePlane()
	return r.show(ctx, "Collecting objects, events and logs", func(ctx context.Context) error {
		return o.writeSupport(ctx, path, o.openPlane(ctx), nil)
	})
}

// leaveEvidence collects a support bundle after a step has failed, from whatever is up.
func (o *operation) leaveEvidence(ctx context.Context, failure error) {
	if ctx.Err() != nil || o.record == nil {
		return
	}
	var planeErr error
	if o.plane == nil {
		planeErr = errors.New("it was not running")
	}
	path := filepath.Join(o.folder.Dir(), "support.tar.gz")
	if err := o.writeSupport(ctx, path, planeErr, failure); err == nil {
		o.Display.Notef("A support bundle is in %s", path)
	}
}

func (o *operation) writeSupport(ctx context.Context, path string, planeErr, failure error) error {
	view, err := o.Inspect(ctx, o.folder.Name, true)
	if err != nil {
		return err
	}
	b := &support.Bundle{Taken: time.Now(), Cluster: view.Cluster, Machines: view.Machines, Journal: view.Journal, Failure: failure}
	if planeErr == nil {
		planeErr = o.collectPlane(ctx, b)
	}
	b.Add("plane", nil, planeErr)
	b.Add("cluster", nil, o.collectCluster(ctx, b))
	b.Add("machines", nil, o.collectMachines(ctx, b))
	logs, _ := filepath.Glob(filepath.Join(o.folder.LogDir(), "*.log")) // At worst there are none.
	for _, log := range logs {
		content, err := os.ReadFile(log)
		b.Add("plane/"+filepath.Base(log), content[max(0, len(content)-logTail):], err)
	}
	return b.Write(path)
}

func (o *operation) collectPlane(ctx context.Context, b *support.Bundle) error {
	ctx, cancel := context.WithTimeout(ctx, sourceTimeout)
	defer cancel()
	namespace := client.InNamespace(o.key().Namespace)
	var secrets corev1.SecretList
	if err := o.plane.Client.List(ctx, &secrets, namespace); err != nil {
		return err
	}
	b.Secrets = secrets.Items
	for name, list := range map[string]client.ObjectList{
		"clusters": &clusterv1.ClusterList{}, "controlplanes": &controlplanev1.KubeadmControlPlaneList{},
		"machinedeployments": &clusterv1.MachineDeploymentList{}, "machinesets": &clusterv1.MachineSetList{},
		"machines": &clusterv1.MachineList{}, "machinehealthchecks": &clusterv1.MachineHealthCheckList{},
		"slipwaymachines": &v1alpha1.SlipwayMachineList{}, "events": &corev1.EventList{},
	} {
		b.AddYAML("plane/"+name+".yaml", list, errors.Join(o.plane.Client.List(ctx, list, namespace), strip(list)))
	}
	return nil
}

func strip(list runtime.Object) error {
	return meta.EachListItem(list, func(item runtime.Object) error {
		support.Strip(item.(metav1.Object))
		if controlPlane, ok := item.(*controlplanev1.KubeadmControlPlane); ok {
			controlPlane.Spec.KubeadmConfigSpec = bootstrapv1.KubeadmConfigSpec{} // It has the user's patches applied.
		}
		return nil
	})
}

func (o *operation) collectCluster(ctx context.Context, b *support.Bundle) error {
	ctx, cancel := context.WithTimeout(ctx, sourceTimeout)
	defer cancel()
	api, err := workloadClient(o.folder)
	if err != nil {
		return err
	}
	nodes, err := api.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	b.AddYAML("cluster/nodes.yaml", nodes, strip(nodes))
	events, err := api.CoreV1().Events(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{})
	b.AddYAML("cluster/events.yaml", events, errors.Join(err, strip(events)))
	pods, err := api.CoreV1().Pods("").List(ctx, metav1.ListOptions{})
	if err == nil {
		b.Pods = pods.Items
	}
	return err
}

func (o *operation) collectMachines(ctx context.Context, b *support.Bundle) error {
	machines, err := o.reach(ctx, o.folder.Name)
	if err != nil {
		return err
	}
	for _, instance := range machines.instances {
		reading, cancel := context.WithTimeout(ctx, sourceTimeout)
		logs, err := machines.output(reading, instance.Name, nil, "sh", "-c", tailLogs)
		cancel()
		b.Add("machines/"+instance.Name+".log", logs, err)
	}
	return nil
}

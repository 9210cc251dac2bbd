//go:build linux

package fleet

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/internal/loopback"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/fluxkit"
)

// runFlux plays the kubelet for Flux's Deployments: it runs the real controllers, each as its own account.
func (w *world) runFlux(api *apiServer, name string) {
	var running sync.WaitGroup
	defer running.Wait()
	stops := map[types.UID]context.CancelFunc{}
	wait.UntilWithContext(api.powered, func(ctx context.Context) {
		var deployments appsv1.DeploymentList
		if api.client.List(ctx, &deployments, client.MatchingLabels{"app.kubernetes.io/part-of": "flux"}) != nil {
			return
		}
		present := map[types.UID]bool{}
		for i := range deployments.Items {
			d := &deployments.Items[i]
			if present[d.UID] = true; stops[d.UID] == nil {
				wanted, stop := context.WithCancel(ctx)
				stops[d.UID] = stop
				controller := d.DeepCopy()
				running.Go(func() {
					if err := w.runController(wanted, api, name, controller); wanted.Err() == nil {
						w.report(err)
					}
				})
			}
			if d.Status.AvailableReplicas == 0 {
				d.Status = appsv1.DeploymentStatus{Replicas: 1, ReadyReplicas: 1, AvailableReplicas: 1}
				_ = api.client.Status().Update(ctx, d) // It is tried again.
			}
		}
		for uid, stop := range stops {
			if !present[uid] {
				stop()
			}
		}
	}, 300*time.Millisecond)
}

func (w *world) runController(ctx context.Context, api *apiServer, name string, d *appsv1.Deployment) error {
	kubeconfig, err := api.kubeconfigOf(client.ObjectKey{Namespace: d.Namespace, Name: d.Spec.Template.Spec.ServiceAccountName})
	port, portErr := loopback.FreePort()
	scratch, dirErr := os.MkdirTemp(api.root, d.Name)
	if err := errors.Join(err, portErr, dirErr); err != nil {
		return err
	}
	args := []string{"--metrics-addr=0", "--health-addr=0"}
	if address := fmt.Sprint("127.0.0.1:", port); d.Name == "source-controller" {
		args = append(args, "--storage-path="+scratch, "--storage-addr="+address, "--storage-adv-addr="+address)
	}
	cmd := w.command(ctx, name+"-"+d.Name, fluxkit.Binary(d.Name), args...)
	cmd.Env = append(cmd.Env, "KUBECONFIG="+kubeconfig, "RUNTIME_NAMESPACE="+d.Namespace, "HOME="+scratch, "TMPDIR="+scratch)
	return fmt.Errorf("%s ended: %w", d.Name, testkit.RunTied(cmd))
}

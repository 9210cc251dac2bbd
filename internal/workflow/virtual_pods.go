package workflow

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/client-go/util/exec"
	"k8s.io/streaming/pkg/httpstream"

	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/inventory"
	"slipway.dev/slipway/internal/virtual/objects"
)

// podExecutor runs commands in one container of a virtual cluster's pods.
type podExecutor struct {
	host                 *rest.Config
	namespace, container string
}

type exitError struct{ exec.ExitError }

func (e exitError) ExitCode() int { return e.ExitStatus() }

func (e podExecutor) Exec(ctx context.Context, _ driver.Owner, pod string, command driver.Command) error {
	api, err := kubernetes.NewForConfig(e.host)
	if err != nil {
		return err
	}
	url := api.CoreV1().RESTClient().Post().Namespace(e.namespace).Resource("pods").Name(pod).SubResource("exec").VersionedParams(&corev1.PodExecOptions{
		Container: e.container, Command: command.Args, Stdin: command.Stdin != nil, Stdout: command.Stdout != nil, Stderr: command.Stderr != nil,
	}, scheme.ParameterCodec).URL()
	sockets, socketsErr := remotecommand.NewWebSocketExecutor(e.host, http.MethodGet, url.String())
	spdy, spdyErr := remotecommand.NewSPDYExecutor(e.host, http.MethodPost, url)
	if err := errors.Join(socketsErr, spdyErr); err != nil {
		return err
	}
	executor, err := remotecommand.NewFallbackExecutor(sockets, spdy, func(err error) bool { return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err) })
	if err != nil {
		return err
	}
	// Each stream is copied by a goroutine of its own, which callers of os/exec need not allow for.
	if command.Stdout != nil && command.Stdout == command.Stderr {
		shared := &lockedWriter{to: command.Stdout}
		command.Stdout, command.Stderr = shared, shared
	}
	err = executor.StreamWithContext(ctx, remotecommand.StreamOptions{Stdin: command.Stdin, Stdout: command.Stdout, Stderr: command.Stderr})
	if exit, ok := errors.AsType[exec.ExitError](err); ok {
		return exitError{exit}
	}
	return err
}

type lockedWriter struct {
	mu sync.Mutex
	to io.Writer
}

func (w *lockedWriter) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.to.Write(data)
}

// reachPods is reachMachines for one container of a virtual cluster's pods.
func (o *operation) reachPods(ctx context.Context, container string) (*reach, error) {
	if err := o.connect(ctx); err != nil {
		return nil, err
	}
	if container == objects.NodeContainer && objects.IsShared(o.record.Cluster) {
		return nil, fmt.Errorf("%q is in shared mode, and has no nodes of its own: its pods and their images are those of %s", o.folder.Name, describePlane(o.manager))
	}
	pods := &reach{Executor: podExecutor{o.plane.Config, o.key().Namespace, container}}
	for _, m := range o.record.Machines {
		pods.instances = append(pods.instances, driver.Instance{Name: m.Name, Group: m.Group, Running: m.Phase == inventory.Ready || m.Phase == inventory.NotReady})
	}
	return pods, nil
}

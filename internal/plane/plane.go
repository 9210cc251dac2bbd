// Package plane runs an embedded management plane: etcd, kube-apiserver and the
// manager, as children that die with the command that started them. A management
// cluster is used through the same type.
package plane

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/internal/bundle"
	"slipway.dev/slipway/internal/controller"
	"slipway.dev/slipway/internal/filelock"
	"slipway.dev/slipway/internal/site"
	"slipway.dev/slipway/internal/state"
)

// OldestMinor is the oldest API server that Cluster API supports.
const OldestMinor = 33

// Options says where a plane lives and what it is made of.
type Options struct {
	Site *site.Site
	// Folder is the cluster's part of the state folder.
	Folder state.Folder
	// Bundle supplies kube-apiserver and kube-controller-manager.
	Bundle *bundle.Bundle
	// Purpose is the command that wants the plane, for others who wait for it.
	Purpose string
	// Waiting, if set, is told who has the plane while Open waits.
	Waiting func(holder string)
	// Admit, if set, is asked once the plane is free, and may refuse to start it.
	Admit func() error
	// JoinAny joins the plane of any command, which may end it at any time.
	JoinAny bool
	// Alone waits for a plane that is served, instead of joining it.
	Alone bool
	// ManagerLog, if set, gets a copy of the manager's log.
	ManagerLog io.Writer
}

// Plane is a running management plane.
type Plane struct {
	Config *rest.Config
	Client client.Client

	options Options
	// lock is nil for a plane that another process serves.
	lock       *filelock.Lock
	children   []*child
	hasManager bool

	alive context.Context
	died  context.CancelCauseFunc
}

// Open starts the plane's API, without a manager. If `slipway serve` has the
// plane, Open joins it; if another command has, Open waits.
func Open(ctx context.Context, options Options) (*Plane, error) {
	p := &Plane{options: options}
	p.alive, p.died = context.WithCancelCause(context.Background())

	var err error
	p.lock, err = lock(ctx, options, p.joinCheck(ctx, joinPatience))
	if errors.Is(err, errJoinable) {
		p.hasManager = true
		return p, p.join()
	}
	if err != nil {
		return nil, err
	}
	if err := p.startAPI(ctx); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// InCluster returns the plane that a management cluster is. It sends no request.
func InCluster(config *rest.Config) (*Plane, error) {
	p := &Plane{Config: rest.CopyConfig(config), hasManager: true, alive: context.Background(), died: func(error) {}}
	p.Config.QPS, p.Config.WarningHandler = -1, rest.NoWarnings{}
	p.Config.Dial = (&net.Dialer{Timeout: 5 * time.Second, KeepAlive: 15 * time.Second}).DialContext
	// Unlike a watch, a request must not wait for a server that has been replaced.
	impatient := rest.CopyConfig(p.Config)
	impatient.Timeout = 30 * time.Second
	var err error
	p.Client, err = client.New(impatient, client.Options{Scheme: controller.Scheme()})
	return p, err
}

// Exclude waits until nothing runs the plane, and keeps it so until the lock is released.
func Exclude(ctx context.Context, options Options) (*filelock.Lock, error) {
	return lock(ctx, options, func(string) error { return nil })
}

// lock waits for the plane's lock, until check returns an error about its holder.
func lock(ctx context.Context, options Options, check func(holder string) error) (*filelock.Lock, error) {
	return filelock.Acquire(ctx, options.Folder.PlaneLockPath(), options.Purpose, func(held *filelock.HeldError) error {
		if err := check(held.Holder); err != nil {
			return err
		}
		if options.Waiting != nil {
			options.Waiting(held.Holder)
		}
		return nil
	})
}

// The files in a plane's folder that exist only while it runs.
const (
	kubeconfigFile = "kubeconfig"
	servedFile     = "served"
)

// Kubeconfig returns the credentials of a cluster's plane, if it runs.
func Kubeconfig(folder state.Folder) ([]byte, error) {
	if lock, err := filelock.Try(folder.PlaneLockPath(), "get kubeconfig"); err == nil {
		lock.Release()
		return nil, fmt.Errorf("the management plane of %q runs only while a command does; keep it up with `slipway serve`", folder.Name)
	}
	return os.ReadFile(filepath.Join(folder.PlaneDir(), kubeconfigFile))
}

func (p *Plane) path(name string) string { return filepath.Join(p.options.Folder.PlaneDir(), name) }

func (p *Plane) connect() (err error) {
	if p.Config, err = restConfig(p.path(kubeconfigFile)); err != nil {
		return err
	}
	p.Client, err = client.New(p.Config, client.Options{Scheme: controller.Scheme()})
	return err
}

func restConfig(kubeconfig string) (*rest.Config, error) {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return nil, fmt.Errorf("read the management plane's credentials: %w", err)
	}
	// The server is this cluster's alone.
	config.QPS = -1
	config.WarningHandler = rest.NoWarnings{}
	return config, nil
}

// HasManager reports whether anything acts on what is written to the plane.
func (p *Plane) HasManager() bool { return p.hasManager }

// Joined reports whether another process runs the plane.
func (p *Plane) Joined() bool { return p.lock == nil }

// Share lets other commands join the plane, which has its manager.
func (p *Plane) Share() error { return os.WriteFile(p.path(servedFile), nil, 0o600) }

// While returns a context that also ends, with the reason, if a part of the plane dies.
func (p *Plane) While(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(p.alive, func() { cancel(context.Cause(p.alive)) })
	return ctx, func() { stop(); cancel(nil) }
}

// Close stops what Open and StartManager started. All of it is safe to kill: etcd
// has synced what it acknowledged, and every controller resumes from that.
func (p *Plane) Close() {
	p.died(errors.New("the management plane was closed"))
	if p.lock == nil {
		return
	}
	p.removeRuntimeFiles()
	for _, c := range slices.Backward(p.children) {
		c.kill()
	}
	for _, c := range p.children {
		<-c.exited
	}
	p.lock.Release()
	p.lock, p.children = nil, nil
}

func (p *Plane) removeRuntimeFiles() {
	for _, name := range []string{servedFile, kubeconfigFile, etcdSocket, etcdPeerSocket} {
		_ = os.Remove(p.path(name)) // Mostly they are not there.
	}
}

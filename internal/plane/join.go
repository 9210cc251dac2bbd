package plane

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// joinPatience is how long a plane that is offered for joining may fail to answer.
const joinPatience = time.Minute

var errJoinable = errors.New("the plane can be joined")

// joinCheck returns a check, for each time the lock is found held, that gives errJoinable once the plane can be joined.
// Its files do not tell: a killed command leaves them, and its children hold the lock until they have died too.
func (p *Plane) joinCheck(ctx context.Context, patience time.Duration) func(holder string) error {
	sign := servedFile
	if p.options.JoinAny {
		sign = kubeconfigFile
	}
	offered := func() bool { _, err := os.Stat(p.path(sign)); return err == nil && !p.options.Alone }
	deadline := time.Now().Add(patience)
	return func(holder string) error {
		if !offered() {
			deadline = time.Now().Add(patience)
			return nil
		}
		err := p.ping(ctx, patience)
		switch {
		case err == nil:
			return errJoinable
		case time.Now().Before(deadline):
			return nil
		default:
			return fmt.Errorf("the management plane that %s runs has not answered for %s; end that command and run this one again: %w",
				holder, patience, err)
		}
	}
}

func (p *Plane) ping(ctx context.Context, timeout time.Duration) error {
	config, err := restConfig(p.path(kubeconfigFile))
	if err != nil {
		return err
	}
	config.Timeout = timeout
	api, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	return api.RESTClient().Get().AbsPath("/version").MaxRetries(0).Do(ctx).Error()
}

// join connects to a plane that another process serves, which dies when that one's API server stops listening.
func (p *Plane) join() error {
	if err := p.connect(); err != nil {
		return err
	}
	go wait.UntilWithContext(p.alive, func(ctx context.Context) {
		err := p.Client.Get(ctx, client.ObjectKey{Name: metav1.NamespaceDefault}, &corev1.Namespace{})
		if utilnet.IsConnectionRefused(err) {
			p.died(errors.New("the management plane has stopped with the command that ran it; run this one again"))
		}
	}, time.Second)
	return nil
}

package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"

	"slipway.dev/slipway/internal/components"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/kubeconfig"
	"slipway.dev/slipway/internal/plane"
	"slipway.dev/slipway/internal/spec"
	"slipway.dev/slipway/internal/state"
	"slipway.dev/slipway/internal/virtual"
)

// link is a management cluster, or a host of virtual clusters, that has answered.
type link struct {
	*plane.Plane

	manager state.Manager
	// installed is zero unless it is a management cluster, and host nil unless it runs virtual clusters.
	installed components.Record
	host      *virtual.Host
	// namespace is the kubeconfig context's.
	namespace string
}

func (l *link) isManager() bool { return l.installed.Name != "" }

func (l *link) notManager() error {
	return fmt.Errorf("the context %s: %w; give that of a cluster with `spec.management.mode: self`", l.manager.Context, components.ErrNotInstalled)
}

// checkSkew says so if this Slipway must not change the clusters there.
func (l *link) checkSkew() error {
	switch {
	case l.isManager():
		return l.installed.CheckSkew()
	case l.host != nil:
		return components.CheckHostSkew(l.host)
	default:
		return nil
	}
}

// stoppedError says that none of a cluster's machines runs.
type stoppedError struct{ name string }

func (e *stoppedError) Error() string {
	return fmt.Sprintf("the cluster %q is stopped; start it first with `slipway start cluster %[1]s`", e.name)
}

func clientConfig(path, context string) clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules = path, nil
	if users, err := kubeconfig.Users(); err == nil && !slices.Contains(rules.Precedence, users.Path) {
		rules.Precedence = append([]string{users.Path}, rules.Precedence...) // Under sudo, it is the caller's.
	}
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: context})
}

// dialAny reaches the management cluster or host of a kubeconfig's context. For a virtual cluster, any cluster will do.
func (r *Runner) dialAny(ctx context.Context, path, contextName string) (*link, error) {
	l, err := dialCluster(ctx, path, contextName)
	switch {
	case err != nil || l.isManager() || l.host != nil:
		return l, err
	case !r.Scope.virtual:
		return nil, l.notManager()
	}
	l.manager.Owner = r.identifyHost(l)
	return l, nil
}

// dialCluster reaches the cluster of a kubeconfig's context. Either may be empty, for the usual one.
func dialCluster(ctx context.Context, path, contextName string) (l *link, err error) {
	loader := clientConfig(path, contextName)
	raw, err := loader.RawConfig()
	if err != nil {
		return nil, fmt.Errorf("read the kubeconfig: %w", err)
	}
	l = &link{manager: state.Manager{Context: cmp.Or(contextName, raw.CurrentContext)}}
	if raw.Contexts[l.manager.Context] == nil {
		return nil, fmt.Errorf("%s has no context %q; name a management cluster's, or a host's, with --context", cmp.Or(path, "the kubeconfig"), l.manager.Context)
	}
	config, err := loader.ClientConfig()
	if err == nil && path != "" {
		l.manager.Kubeconfig, err = filepath.Abs(path)
	}
	if err == nil {
		l.Plane, err = plane.InCluster(config)
	}
	if err != nil {
		return nil, fmt.Errorf("use the context %s: %w", l.manager.Context, err)
	}
	l.namespace = cmp.Or(raw.Contexts[l.manager.Context].Namespace, metav1.NamespaceDefault)

	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	if l.installed, err = components.ReadRecord(ctx, l.Client); err == nil || errors.Is(err, components.ErrNotInstalled) {
		l.host, err = virtual.ReadHost(ctx, l.Client)
	}
	if err != nil && !errors.Is(err, virtual.ErrNoHost) {
		return nil, fmt.Errorf("the management cluster of the context %s does not answer: %w", l.manager.Context, err)
	}
	if l.manager.Owner, l.manager.HostOnly = l.installed.Owner, !l.isManager(); l.manager.HostOnly && l.host != nil {
		l.manager.Owner = l.host.Owner
	}
	return l, nil
}

// dialScope reaches the one management cluster that the scope is about. It returns nil if there is no such one.
func (r *Runner) dialScope(ctx context.Context) (*link, error) {
	switch {
	case r.Scope.manager != nil:
		return r.dial(ctx, r.Scope.manager)
	case r.Scope.NamesManager():
		return r.dialAny(ctx, r.Scope.Kubeconfig, r.Scope.Context)
	default:
		return nil, nil
	}
}

// dial reaches a management cluster that has been reached before.
func (r *Runner) dial(ctx context.Context, manager *state.Manager) (*link, error) {
	path, contextName := manager.Kubeconfig, manager.Context
	own := r.own(manager.Owner)
	// A cluster on VMs can be used while its provider cannot, so that is asked only to explain a silence.
	onVMs := own != nil && spec.OnVMs(own.record.Cluster)
	if own != nil && !onVMs && !spec.IsVirtual(own.record.Cluster) {
		if err := r.checkPowered(ctx, *own); err != nil {
			return nil, err
		}
	}
	if own != nil {
		if err := renewExpiredKubeconfig(*own); err != nil {
			return nil, err
		}
		path, contextName = own.folder.KubeconfigPath(), ""
	}
	l, err := r.dialAny(ctx, path, contextName)
	if err != nil && onVMs {
		limited, cancel := context.WithTimeout(ctx, 5*time.Second)
		defer cancel()
		if stopped, ok := errors.AsType[*stoppedError](r.checkPowered(limited, *own)); ok {
			return nil, stopped
		}
	}
	if err != nil {
		return nil, err
	}
	// A host may have been one before it managed itself.
	if l.manager.Owner != manager.Owner && (l.host == nil || l.host.Owner != manager.Owner) {
		return nil, fmt.Errorf("the context %s no longer leads to the management cluster %q with the ID %s; give its kubeconfig with --kubeconfig",
			l.manager.Context, manager.Name, manager.ID)
	}
	l.manager = *manager
	return l, nil
}

func (r *Runner) checkPowered(ctx context.Context, own known) error {
	d, err := r.driverIn(own.folder, own.record.Cluster)
	if err != nil {
		return err
	}
	instances, err := d.List(ctx, driver.OwnerOf(own.record.Cluster))
	if err == nil && !slices.ContainsFunc(instances, func(i driver.Instance) bool { return i.Running }) {
		err = &stoppedError{own.folder.Name}
	}
	return err
}

// own returns the folder of a cluster that was made with this state folder, which then has its machines.
func (r *Runner) own(owner driver.Owner) *known {
	namesakes, _ := r.known(owner.Name) // What cannot be read is nobody's.
	for _, k := range namesakes {
		if k.record != nil && k.isOwn() && driver.OwnerOf(k.record.Cluster) == owner {
			return &k
		}
	}
	return nil
}

// dialNamed finds a management cluster by its name: in the state folder, or else in the user's kubeconfig.
func (r *Runner) dialNamed(ctx context.Context, name string) (*link, error) {
	namesakes, err := r.known(name)
	if err != nil {
		return nil, err
	}
	for _, k := range namesakes {
		if k.record != nil && k.isOwn() && k.record.ManagesItself() {
			return r.dial(ctx, k.record.Manager)
		}
	}
	for _, k := range namesakes {
		if k.record != nil && k.isOwn() && r.Scope.virtual {
			return r.dial(ctx, &state.Manager{Owner: driver.OwnerOf(k.record.Cluster), Context: ContextName(k.record), HostOnly: true})
		}
	}
	if slices.ContainsFunc(namesakes, known.isOwn) {
		return nil, fmt.Errorf("the cluster %q does not manage itself, and so manages no other; finish creating it, or run `slipway move cluster %[1]s --to self`", name)
	}
	raw, _ := clientConfig("", "").RawConfig() // A kubeconfig that cannot be read has no context.
	contextName := kubeconfig.ContextName(name)
	if raw.Contexts[contextName] == nil {
		return nil, fmt.Errorf("the management cluster %q is not in %s, and your kubeconfig has no context %s; "+
			"create it first, or give its kubeconfig with --kubeconfig", name, r.Site.Home, contextName)
	}
	return r.dialAny(ctx, "", contextName)
}

// dialKnown reaches the state folder's management clusters, and that of the current
// context if Slipway wrote it. Any other context is none of Slipway's business.
func (r *Runner) dialKnown(ctx context.Context) []*link {
	var links []*link
	add := func(l *link, err error) {
		if err == nil && !slices.ContainsFunc(links, func(other *link) bool { return other.manager.Owner == l.manager.Owner }) {
			links = append(links, l)
		}
	}
	all, _ := r.known("") // Whoever needs the folder reports that.
	raw, _ := clientConfig("", "").RawConfig()
	isOthers := strings.HasPrefix(raw.CurrentContext, kubeconfig.ContextName(""))
	for _, k := range all {
		if k.record == nil || !k.isOwn() {
			continue
		}
		isOthers = isOthers && raw.CurrentContext != kubeconfig.ContextName(aliasOf(k.record))
		if k.record.ManagesItself() {
			l, err := r.dial(ctx, k.record.Manager)
			if add(l, err); err != nil {
				r.Display.Notef("warning: the clusters that %q manages are out of sight: %v", k.folder.Name, err)
			}
		}
	}
	if isOthers {
		add(r.dialAny(ctx, "", "")) // Mostly it is no management cluster.
	}
	return links
}

package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"slipway.dev/slipway/internal/identity"
	"slipway.dev/slipway/internal/kubeconfig"
	"slipway.dev/slipway/internal/state"
)

// ContextName returns the name of a cluster's context in the user's kubeconfig.
func ContextName(record *state.Record) string { return kubeconfig.ContextName(aliasOf(record)) }

// contextName is ContextName for a cluster that may have no record.
func (o *operation) contextName() string {
	if o.record == nil {
		return kubeconfig.ContextName(o.folder.Name)
	}
	return ContextName(o.record)
}

func aliasOf(record *state.Record) string { return cmp.Or(record.Alias, record.Cluster.Name) }

// freeAlias returns what must stand for the cluster's name in its context, or nothing if no namesake has taken that.
func (o *operation) freeAlias() string {
	namesakes, _ := o.known(o.folder.Name) // What cannot be read has taken nothing.
	if slices.ContainsFunc(namesakes, func(k known) bool {
		return k.folder != o.folder && k.record != nil && k.isOwn() && k.record.Alias == ""
	}) {
		if o.folder.Key == o.folder.Name {
			return o.folder.Name + "." + identity.NewID()
		}
		return o.folder.Key
	}
	return ""
}

// kubeconfigSteps returns the step that ends a create. A cluster that was made elsewhere has none.
func (o *operation) kubeconfigSteps() []step {
	if o.record != nil && o.record.Borrowed {
		return nil
	}
	return []step{{name: "kubeconfig", title: "Adding the context " + o.contextName(), run: o.addContext}}
}

func (o *operation) addContext(ctx context.Context) error {
	if err := o.saveKubeconfig(ctx); err != nil {
		return err
	}
	if o.hasMachines() {
		if err := o.awaitDefaultAccount(ctx); err != nil {
			return err
		}
	} else if o.isVirtual() && !needsTunnel(o.record.Cluster) {
		// The host takes a moment to route to a new pod, and may never do so from here.
		limited, cancel := context.WithTimeout(ctx, 10*time.Second)
		defer cancel()
		if err := o.awaitDefaultAccount(limited); err != nil {
			o.Display.Notef("warning: %s does not answer from this computer; give an address that does to `slipway get kubeconfig --server`, "+
				"or expose the cluster by ClusterIP to go through its host's API.", o.record.Cluster.Status.Endpoint)
		}
	}
	data, err := readKubeconfig(o.folder)
	if err != nil {
		return err
	}
	file, err := kubeconfig.Users()
	if err != nil {
		return err
	}
	// Recorded first, so that delete finds the entry whenever a kill comes.
	err = o.updateRecord(func(record *state.Record) {
		if !slices.Contains(record.Kubeconfigs, file.Path) {
			record.Kubeconfigs = append(record.Kubeconfigs, file.Path)
		}
	})
	if err != nil {
		return err
	}
	o.midway()
	// The current context may be all that leads the next command to the management cluster.
	if !o.hasMachines() {
		return file.AddAside(data)
	}
	return file.Add(data)
}

// awaitDefaultAccount makes sure that the user's very next command can run a pod.
func (o *operation) awaitDefaultAccount(ctx context.Context) error {
	api, err := workloadClient(o.folder)
	if err != nil {
		return err
	}
	var last error
	err = wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		_, last = api.CoreV1().ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{})
		return last == nil, nil
	})
	if err != nil {
		return fmt.Errorf("the cluster cannot run pods yet: %w", errors.Join(context.Cause(ctx), last))
	}
	return nil
}

func (o *operation) removeContext() error {
	var files []kubeconfig.File
	alias := o.folder.Name
	// Whoever borrowed a cluster that managed itself had its context from elsewhere.
	if o.record != nil && (!o.record.Borrowed || !o.record.ManagesItself()) {
		alias = aliasOf(o.record)
		for _, path := range o.record.Kubeconfigs {
			files = append(files, kubeconfig.At(path))
		}
	} else if file, err := kubeconfig.Users(); err == nil && o.freeAlias() == "" {
		files = append(files, file)
	}
	var errs []error
	for _, file := range files {
		errs = append(errs, file.Remove(alias))
	}
	return errors.Join(errs...)
}

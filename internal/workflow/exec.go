package workflow

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/virtual/objects"
)

// reach is a way into a cluster's machines.
type reach struct {
	driver.Executor

	owner     driver.Owner
	instances []driver.Instance
}

func (r *Runner) reach(ctx context.Context, name string) (*reach, error) {
	o, err := r.look(ctx, "exec", name)
	if err != nil {
		return nil, err
	}
	return o.reachMachines(ctx)
}

func (o *operation) reachMachines(ctx context.Context) (*reach, error) {
	if o.isVirtual() {
		return o.reachPods(ctx, objects.NodeContainer)
	}
	d, err := o.driver(ctx)
	if err != nil {
		return nil, err
	}
	executor, ok := d.(driver.Executor)
	if !ok {
		return nil, fmt.Errorf("the provider %s cannot run commands in its machines", o.record.Cluster.Spec.Provider.Name())
	}
	instances, err := o.instances(ctx)
	return &reach{Executor: executor, owner: driver.OwnerOf(o.record.Cluster), instances: instances}, err
}

// output runs a command in a machine, and returns what it printed.
func (r *reach) output(ctx context.Context, machine string, stdin io.Reader, args ...string) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	if err := r.Exec(ctx, r.owner, machine, driver.Command{Args: args, Stdin: stdin, Stdout: &stdout, Stderr: &stderr}); err != nil {
		return nil, fmt.Errorf("%w\n%s", err, strings.TrimSpace(stderr.String()))
	}
	return stdout.Bytes(), nil
}

// Exec runs a command inside one of a cluster's machines.
func (r *Runner) Exec(ctx context.Context, cluster, machine string, command driver.Command) error {
	machines, err := r.reach(ctx, cluster)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(machines.instances, func(i driver.Instance) bool { return i.Name == machine }) {
		return fmt.Errorf("the cluster %q has no machine %q; `slipway get machines --cluster %[1]s` lists them", cluster, machine)
	}
	return machines.Exec(ctx, machines.owner, machine, command)
}

// LoadImage imports an image archive into every node, and returns how many there were.
func (r *Runner) LoadImage(ctx context.Context, cluster string, archive *os.File) (int, error) {
	machines, err := r.reach(ctx, cluster)
	if err != nil {
		return 0, err
	}
	info, err := archive.Stat()
	if err != nil {
		return 0, err
	}
	nodes := slices.DeleteFunc(machines.instances, func(i driver.Instance) bool { return i.Group == v1alpha1.EtcdGroup })
	if len(nodes) == 0 || slices.ContainsFunc(nodes, func(i driver.Instance) bool { return !i.Running }) {
		return 0, fmt.Errorf("not every node of %q is running; see `slipway describe cluster %[1]s`", cluster)
	}
	return len(nodes), r.show(ctx, "Loading "+info.Name(), func(ctx context.Context) error {
		imports, ctx := errgroup.WithContext(ctx)
		imports.SetLimit(4)
		for _, node := range nodes {
			imports.Go(func() error {
				var output bytes.Buffer
				err := machines.Exec(ctx, machines.owner, node.Name, driver.Command{
					Args:  ctrImages("import", "-"),
					Stdin: io.NewSectionReader(archive, 0, info.Size()), Stdout: &output, Stderr: &output,
				})
				if err != nil {
					return fmt.Errorf("%s did not take %s, which must be an archive from `docker save` or in OCI layout: %w\n%s",
						node.Name, archive.Name(), err, strings.TrimSpace(output.String()))
				}
				// ctr imports an image with no name without a word, and no pod could use it.
				if !strings.Contains(output.String(), "unpacking") {
					return fmt.Errorf("%s holds no named image; save it by name and tag, as in `docker save app:1.0`", archive.Name())
				}
				return nil
			})
		}
		return imports.Wait()
	})
}

func ctrImages(args ...string) []string {
	return append([]string{"ctr", "--namespace=k8s.io", "images"}, args...)
}

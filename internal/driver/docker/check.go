package docker

import (
	"context"
	"net"
	"runtime"
	"slices"
	"time"

	"github.com/moby/moby/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/driver/publish"
	"slipway.dev/slipway/internal/driver/room"
	"slipway.dev/slipway/internal/preflight"
	"slipway.dev/slipway/internal/spec"
)

// Check reports all that keeps the engine from running a cluster.
func (d *Driver) Check(ctx context.Context, cluster *v1alpha1.Cluster) preflight.Findings {
	if f := judgePlace(runtime.GOOS, d.options.Host); len(f) > 0 {
		return f
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	// The client words its errors for itself, and hides their causes.
	conn, err := new(net.Dialer).DialContext(ctx, "unix", d.socket())
	if err != nil {
		return judgeSilence(d.socket(), err)
	}
	conn.Close()

	s, err := d.site(driver.OwnerToCheck(cluster))
	if err != nil {
		return preflight.Findings{{Check: "cluster", Problem: err.Error(), Remedy: "mend that and try again"}}
	}
	findings, err := s.check(ctx, cluster)
	if err != nil {
		return append(findings, judgeSilence(d.socket(), err)...)
	}
	return findings
}

func (s site) check(ctx context.Context, cluster *v1alpha1.Cluster) (preflight.Findings, error) {
	ping, err := s.api.Ping(ctx, client.PingOptions{})
	if err != nil {
		return nil, err
	}
	if f := judgeVersion(ping.APIVersion); len(f) > 0 {
		return f, nil
	}
	engine, err := s.api.Info(ctx, client.InfoOptions{})
	if err != nil {
		return nil, err
	}
	all, err := s.boxes(ctx)
	if err != nil {
		return nil, err
	}
	subnet, err := s.checkSubnet(ctx, &cluster.Spec, all)
	var mounts preflight.Findings
	for _, group := range spec.MachineGroups(&cluster.Spec) {
		mounts = append(mounts, judgeMounts(group.Machine)...)
	}
	return slices.Concat(
		slices.Compact(mounts),
		judgeEngine(engine.Info),
		room.Measure(engine.Info.DockerRootDir).Judge(&cluster.Spec, s.instances(all), "free some space there, for example with `docker image prune --all`"),
		subnet,
		checkPorts(cluster, all),
	), err
}

func (s site) checkSubnet(ctx context.Context, spec *v1alpha1.ClusterSpec, all boxes) (f preflight.Findings, err error) {
	subnet, err := subnetOf(all)
	if err != nil {
		return nil, err
	}
	if !subnet.IsValid() {
		around, err := s.survey(ctx)
		if err != nil {
			return nil, err
		}
		if subnet, err = chooseSubnet(spec, around); err != nil {
			f.Addf("subnet", subnetRemedy, "%v", err)
			return f, nil
		}
	}
	const helpers = 3 // Two gateways and an endpoint.
	if _, machines := room.MachineCounts(spec); int64(capacity(subnet)) < machines+helpers {
		f.Addf("subnet", "set spec.provider.docker.subnet to a larger range", "the subnet %s holds %d machines, and the cluster has %d",
			subnet, capacity(subnet)-helpers, machines)
	}
	return f, nil
}

func checkPorts(cluster *v1alpha1.Cluster, all boxes) (f preflight.Findings) {
	ports, err := publish.PortsOf(&cluster.Spec)
	if err != nil {
		f.Addf("port", "write it like 127.0.0.1:6443", "%v", err)
	}
	ports = publish.AskAgain(ports, cluster)
	var held []publish.Port
	for _, b := range all.ofPart(gatewayPart, portsPart) {
		if orders, err := b.orders(); err == nil && !b.halfMade() {
			if ports = publish.KeepPicked(ports, orders.Ports); b.running() {
				held = append(held, orders.Ports...)
			}
		}
	}
	return append(f, publish.Explain(publish.FindBusy(ports, held))...)
}
